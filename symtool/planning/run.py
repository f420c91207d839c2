"""One run of a command: its inputs, each package's comparison, and the result or the update."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

from symtool.evidence.collector import EvidenceCollector, read_users
from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import conventional_development_package
from symtool.planning import passes
from symtool.planning.predictor import Predictor
from symtool.planning.types import TypeReader
from symtool.project import grouping, pairing, served
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Release
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError, located
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan

NO_LIBRARY = "no public shared library found in the builds"


class Run:
    """Compare inside a `with` statement: headers from a .deb are unpacked for as long."""

    def __init__(self, project: Project, needs_builds: bool = True) -> None:
        options = project.options
        self.diagnostics = Diagnostics(options.on_error)
        self.project, self.builds = project.with_builds(needs_builds, self.diagnostics.fail)
        baselines, fetched_users = project.scan(options.baseline), []
        if self.builds and (options.baseline_from_apt or options.users_from_apt):
            from symtool.evidence.apt import Apt

            apt = Apt(self.project, self.diagnostics)
            baselines += project.scan(
                apt.baselines(self.builds) if options.baseline_from_apt else ()
            )
            fetched_users = apt.users(self.builds) if options.users_from_apt else []
        self.baselines = [grouping.with_architecture(old, self.project) for old in baselines]
        self.users = read_users(options.used_by, fetched_users)
        inputs = self.builds, self.baselines
        self.collector = EvidenceCollector(self.project, *inputs, self.users, self.diagnostics)
        self._types = TypeReader(self.project, *inputs, self.collector.headers, self.diagnostics)
        self._predictor = Predictor(self.project, self.collector.headers, self.diagnostics)
        self.comparisons: list[Comparison] = []
        # Those that no comparison gives.
        self.changes: list[Change] = []

    @classmethod
    def of(cls, options: Options) -> "Run":
        return cls(Project(options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.collector.headers.close()

    @cached_property
    def packages(self) -> dict[str, list[Build]]:
        return grouping.by_package(self.builds, self.project, self.baselines)

    def evidence(self, matching: Matching, baselines: Sequence[Build] | None = None) -> Evidence:
        """`baselines` stand in for those that the run was given."""
        builds = [paired.build for paired in matching.pairings]
        previous = self.collector.previous(builds) if baselines is None else baselines
        comparable = self._types.comparable(builds, previous)
        evidence = self.collector.evidence_for(matching, previous, bool(comparable))
        return replace(evidence, types=self._types.compare_all(builds, comparable, evidence))

    def compare(self, release: Release, matching: Matching, evidence: Evidence) -> None:
        templates = list(dict.fromkeys(paired.template for paired in matching.pairings))
        self.diagnostics.warn(*(text for template in templates for text in template.warnings()))
        fields = (s.fields for template in templates for s in template.sections.values())
        if named := next(filter(None, (f.get("Build-Depends-Package") for f in fields)), None):
            release = replace(release, development_package=named)
        comparison = Comparison(release, matching, evidence)
        if self.project.settings(release.package).predict:
            comparison.prediction = self._predictor.predict(comparison)
        self.comparisons.append(comparison)
        builds = [paired.build for paired in matching.pairings]
        if any(build.kind == "library" for build in builds):
            listed = {soname for template in templates for soname in template.sections}
            self.diagnostics.not_given(listed - matching.views.keys() - matching.lost_sonames)
        if len({version.without_revision(build.version) for build in builds if build.version}) > 1:
            self.diagnostics.warn(
                f"the builds of {release.package} are of different upstream versions"
            )

    def start_file(self, release: Release, builds: Sequence[Build], dev: str | None = None) -> None:
        template = pairing.blank(release.package, self.project)
        if not (dev := dev or release.development_package):
            dev = conventional_development_package(release.package)
            self.diagnostics.warn(
                located(f"Build-Depends-Package is a guess: {dev}", template.path)
            )
        matching = Matching([Pairing(build, template) for build in builds])
        self.compare(replace(release, development_package=dev), matching, self.evidence(matching))

    def result(self) -> Result:
        is_predicting = any(comparison.prediction for comparison in self.comparisons)
        proposals = passes.report(self.comparisons, self._draft if is_predicting else None)
        changes = [*self.changes, *proposals.changes]
        return Result(changes, *self.remarks(changes, proposals.warnings))

    def update(self, options: Options) -> Update:
        """The edits that `options` allow."""
        allowed = {p: options.for_update(self.project.stored.of(p)) for p in self.matchings}
        is_marking = any(flags.mark_optional or flags.mark_private for flags in allowed.values())
        if options.mark_existing and not is_marking:
            raise SymtoolError("--mark-existing needs --mark-optional or --mark-private")
        proposals, draft = passes.edit(self.comparisons, self._draft, allowed)
        changes = [*self.changes, *proposals.changes]
        may_lower = any(comparison.release.runs for comparison in self.comparisons)
        plan = Plan(draft, changes, self.matchings, updates=True, may_lower_versions=may_lower)
        return Update(plan, *self.remarks(changes, proposals.warnings))

    def remarks(
        self, changes: Sequence[Change] = (), warnings: Sequence[str] = ()
    ) -> tuple[list[str], list[str]]:
        """The warnings and the notes."""
        notes = [*self.diagnostics.notes, *self._unverified(changes)]
        return [*self.diagnostics.all_warnings, *warnings], notes

    @property
    def matchings(self) -> dict[str, Matching]:
        return {c.release.package: c.matching for c in self.comparisons}

    @cached_property
    def _draft(self) -> Draft:
        return served.draft_of(self.project, self.matchings)

    def _unverified(self, changes: Sequence[Change]) -> Iterator[str]:
        matchings = self.matchings
        compared = (change for change in changes if change.package in matchings)
        uncertain = {c.package for c in compared if _may_differ(c, matchings[c.package])}
        for comparison in (c for c in self.comparisons if c.release.package in uncertain):
            package, pairings = comparison.release.package, comparison.matching.pairings
            known = {paired.build.architecture for paired in pairings}
            known.update(comparison.prediction.targets if comparison.prediction else ())
            others = [arch for arch in self.project.architectures_of(package) if arch not in known]
            if others and not all(paired.is_architecture_specific for paired in pairings):
                yield f"{package} is unverified on {' '.join(others)}"


def _may_differ(change: Change, matching: Matching) -> bool:
    """Whether the line for it could be wrong on an architecture that nobody has seen."""
    if change.kind == "library-added":
        views = matching.views.get(change.soname, ())
        names = {frozenset(view.new) for view in views}
        return len(names) > 1 or any(name.startswith("_Z") for new in names for name in new)
    is_cpp = change.symbol != change.demangled
    return change.kind == "arch" or (change.kind == "added" and (is_cpp or bool(change.absent_on)))
