"""check, update, init and history: sets each package's builds against its symbols file."""

import dataclasses
import os
from collections.abc import Collection, Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.model.names import conventional_development_package
from symtool.project import grouping, pairing
from symtool.project.request import Request
from symtool.reader.template import Template
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import history
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Release
from symtool.reconciler.proposals.libraries import TRANSITION_HINT
from symtool.results import Reconciliation, Result
from symtool.scanner.scanning import ErrorHandler, reraise
from symtool.system.errors import SymtoolError, located

_NO_LIBRARY = "no public shared library found in the builds"


class _Comparisons:
    """Gathers comparisons, and what is worth saying beside them."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.comparisons: list[Comparison] = []
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.notes: list[str] = []

    def compare(self, release: Release, matching: Matching, evidence: Evidence) -> None:
        pairings = matching.pairings
        templates = list(dict.fromkeys(paired.template for paired in pairings))
        self.warnings += [warning for template in templates for warning in template.warnings()]
        fields = (s.fields for template in templates for s in template.sections.values())
        named = next(filter(None, (f.get("Build-Depends-Package") for f in fields)), None)
        release.development_package = named or release.development_package
        comparison = Comparison(release, matching, evidence)
        self.comparisons.append(comparison)
        self._note_gaps(comparison, templates)

    def start_file(self, release: Release, builds: Sequence[Build], dev: str | None = None) -> None:
        template = pairing.blank(release.package, self.request)
        release.development_package = dev or release.development_package
        if not release.development_package:
            release.development_package = conventional_development_package(release.package)
            guess = f"Build-Depends-Package is a guess: {release.development_package}"
            self.warnings.append(located(guess, template.path))
        self.compare(release, Matching([Pairing(build, template) for build in builds]), Evidence())

    def note_unbuilt(self, built: Collection[str]) -> None:
        """Say which of the source package's other files no build speaks for."""
        request, packages = self.request, self.request.source.packages
        if request.file is None and not request.package and not packages.keys().isdisjoint(built):
            others = (p for p in packages.values() if p.name not in built)
            names = [p.name for p in others if request.source.template(p.name, request.host)]
            self.notes += [f"{' '.join(names)}: not given, so not checked"] if names else []

    def result(self) -> Reconciliation:
        aside = Result(self.changes, self.warnings, self.notes)
        return Reconciliation(self.request, self.comparisons, aside)

    def _note_gaps(self, comparison: Comparison, templates: Sequence[Template]) -> None:
        package, pairings = comparison.release.package, comparison.matching.pairings
        given = {paired.build.architecture for paired in pairings}
        unverified = [a for a in self.request.architectures_of(package) if a not in given]
        if unverified and not any(template.root.is_packed for template in templates):
            self.notes.append(f"{package} is unverified on {' '.join(unverified)}")
        if any(paired.build.kind == "library" for paired in pairings):
            unseen = {s for template in templates for s in template.sections} - set(
                comparison.matching.views
            )
            if unseen := unseen - comparison.matching.lost_sonames:
                self.notes.append(f"{' '.join(sorted(unseen))}: not given, so not checked")
        if (
            len({version.without_revision(p.build.version) for p in pairings if p.build.version})
            > 1
        ):
            self.warnings.append(f"the builds of {package} are of different upstream versions")


def reconcile(
    request: Request,
    builds: Sequence[Build],
    baselines: Sequence[Build] = (),
    users: Users | None = None,
    on_error: ErrorHandler = reraise,
) -> Reconciliation:
    survey = _Comparisons(request)
    collector = EvidenceCollector(request, builds, baselines, users or Users())
    has_failed = False
    packages = grouping.by_package(builds, request)
    survey.note_unbuilt(packages)
    for package, own in packages.items():
        try:
            _compare_package(survey, collector, package, grouping.one_per_architecture(own))
        except SymtoolError as error:
            has_failed = True
            on_error(error)
    if not survey.comparisons and not survey.changes and not has_failed:
        raise SymtoolError(next(iter(survey.warnings), f"{_NO_LIBRARY}, and no symbols file"))
    if survey.comparisons:
        collector.require_baseline_used()
    survey.warnings += collector.gaps()
    survey.notes += collector.notes
    return survey.result()


def _compare_package(
    survey: _Comparisons, collector: EvidenceCollector, package: str, builds: Sequence[Build]
) -> None:
    request = survey.request
    is_empty = not any(build.libraries or build.kind == "log" for build in builds)
    if is_empty and request.template and request.package_of(request.template) != package:
        raise SymtoolError(f"{package} has no library, and the file is not its own", request.path)
    found = [(build, pairing.pair(build, request)) for build in builds]
    bare = [build for build, paired in found if not paired and grouping.has_public_library(build)]
    if orphans := pairing.orphan_for(bare, request):
        survey.changes += _left_behind(package, bare, orphans[0])
    elif bare:
        arches = " ".join(build.architecture for build in bare)
        message = f"{package} ({arches}) has a public library but no symbols file"
        survey.warnings.append(f"{message}; 'symtool init' writes one")
    if pairings := [paired for _, paired in found if paired]:
        builds = [paired.build for paired in pairings]
        matching = Matching(pairings)
        evidence = collector.evidence_for(matching)
        earlier = [old.version for old in evidence.baselines.values() if old.version]
        survey.compare(request.release(package, builds, earlier), matching, evidence)


def _left_behind(package: str, builds: Sequence[Build], orphan: Template) -> list[Change]:
    """dh_makeshlibs would not find this file, and the package would ship none."""
    reason = f"{orphan.path} is not named after {package}, which would ship no symbols file"
    common = Change(
        kind="library-added",
        package=package,
        soname="",
        architectures=tuple(build.architecture for build in builds),
        reason=f"{reason}; {TRANSITION_HINT}",
        file=orphan.path,
        fails=True,
        blocked=True,
    )
    built = {lib.soname for build in builds for lib in build.libraries if lib.public}
    return [dataclasses.replace(common, soname=soname) for soname in built] + [
        dataclasses.replace(common, kind="library-removed", soname=soname, line=s.header.line)
        for soname, s in orphan.sections.items()
        if soname not in built
    ]


def initialise(
    request: Request, builds: Sequence[Build], demangled: bool, dev: str | None
) -> Reconciliation:
    if request.template:
        raise SymtoolError("already exists; 'symtool update' keeps it current", request.path)
    survey = _Comparisons(request)
    existing = []
    for package, own in grouping.by_package(builds, request).items():
        own = list(filter(grouping.has_public_library, grouping.one_per_architecture(own)))
        paths = [request.source.template(package, build.architecture) for build in own]
        if any(paths) and not request.path:
            existing.append(next(filter(None, paths)))
            survey.notes.append(f"{existing[-1]} already exists, and is left alone")
        elif own:
            release = request.release(package, own)
            release.demangled_style = demangled
            survey.start_file(release, own, dev)
    if existing and not survey.comparisons:
        raise SymtoolError("already exists; 'symtool update' keeps it current", existing[0])
    if not any(comparison.matching.views for comparison in survey.comparisons):
        raise SymtoolError(_NO_LIBRARY)
    return survey.result()


def from_history(request: Request, builds: Sequence[Build]) -> Reconciliation:
    for build in builds:
        if build.kind == "log" or not build.version:
            raise SymtoolError("history needs a .deb, or a tree with DEBIAN/control", build.origin)
    survey = _Comparisons(request)
    for package, own in grouping.by_package(builds, request).items():
        if any(map(grouping.has_public_library, own)):
            latest = history.newest(own)
            release = request.release(package, latest, [build.version for build in own])
            release.runs = history.runs(own)
            found = (pairing.pair(build._replace(shipped=None), request) for build in latest)
            if pairings := [paired for paired in found if paired]:
                survey.compare(release, Matching(pairings), Evidence())
            elif (path := pairing.blank(package, request).path) and os.path.exists(path):
                template = request.load(path)
                survey.compare(
                    release, Matching([Pairing(build, template) for build in latest]), Evidence()
                )
            else:
                survey.start_file(release, latest)
    if not survey.comparisons:
        raise SymtoolError(_NO_LIBRARY)
    return survey.result()
