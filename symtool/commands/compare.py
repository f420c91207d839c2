"""check and update: sets each package's builds against its symbols file."""

import dataclasses
from collections.abc import Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.planning import moves
from symtool.planning.comparisons import NO_LIBRARY, Comparisons
from symtool.planning.reconciliation import Reconciliation
from symtool.project import grouping, makeshlibs, pairing
from symtool.project.request import Request
from symtool.reader.template import Template
from symtool.reconciler.evidence import Users
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.libraries import TRANSITION_HINT
from symtool.results import Result
from symtool.scanner.scanning import ErrorHandler, reraise
from symtool.system.errors import SymtoolError, located


def reconcile(
    request: Request,
    builds: Sequence[Build],
    baselines: Sequence[Build] = (),
    users: Users | None = None,
    on_error: ErrorHandler = reraise,
    is_complete: bool = True,
    said: Result | None = None,
    may_be_empty: bool = False,
) -> Reconciliation:
    """`is_complete` is false where some of the builds could not be read."""
    failed: list[SymtoolError] = []

    def pass_on(error: SymtoolError) -> None:
        failed.append(error)
        on_error(error)

    comparisons = compared(request, builds, baselines, users, pass_on, said)
    is_complete = is_complete and not failed
    if comparisons.compared:
        comparisons.collector.require_baseline_used()
    elif is_complete and not comparisons.changes and not may_be_empty:
        raise SymtoolError(next(iter(comparisons.warnings), f"{NO_LIBRARY}, and no symbols file"))
    return comparisons.reconciliation(is_complete)


def compared(
    request: Request,
    builds: Sequence[Build],
    baselines: Sequence[Build] = (),
    users: Users | None = None,
    on_error: ErrorHandler = reraise,
    said: Result | None = None,
) -> Comparisons:
    packages = grouping.by_package(builds, request, baselines)
    with EvidenceCollector(request, builds, baselines, users or Users()) as collector:
        comparisons = Comparisons(request, collector)
        comparisons.notes += said.notes if said else ()
        comparisons.warnings += said.warnings if said else ()
        comparisons.note_unbuilt(packages)
        moved = moves.find(request, packages, {})
        for package, own in packages.items():
            try:
                _compare_package(comparisons, package, grouping.one_per_architecture(own), moved)
            except SymtoolError as error:
                on_error(error)
    return comparisons


def _compare_package(
    comparisons: Comparisons, package: str, builds: Sequence[Build], moved: Sequence[moves.Move]
) -> None:
    request = comparisons.request
    givers = {move.new_soname: move.owner for move in moved if move.package == package}
    takers = {move.soname: move.package for move in moved if move.owner == package}
    is_empty = not any(build.libraries or not build.lists_exports for build in builds)
    if is_empty and request.template and request.package_of(request.template) != package:
        raise SymtoolError(f"{package} has no library, and the file is not its own", request.path)
    found = [(build, pairing.pair(build, request)) for build in builds]
    bare = [build for build, paired in found if not paired and grouping.has_public_library(build)]
    if orphans := pairing.orphan_for(bare, request):
        comparisons.changes += _left_behind(package, bare, orphans[0])
    elif bare and givers:
        # Against the file that it would get, each of its libraries is new, and some have moved.
        blank = pairing.blank(package, request)
        found += [(build, Pairing(build, blank)) for build in bare]
    elif bare:
        arches = " ".join(build.architecture for build in bare)
        message = f"{package} ({arches}) has a public library but no symbols file"
        comparisons.warnings.append(f"{message}; 'symtool init' writes one")
    if pairings := [paired for _, paired in found if paired]:
        builds = [paired.build for paired in pairings]
        for template in dict.fromkeys(paired.template for paired in pairings):
            stale = makeshlibs.foreign_headers(template, package, request.source)
            comparisons.warnings += [located(m, s.header.file, s.header.line) for s, m in stale]
        matching = Matching(pairings)
        evidence = comparisons.collector.evidence_for(matching)
        earlier = [old.version for old in evidence.baselines.values() if old.version]
        release = request.release(package, builds, earlier)
        comparisons.add(dataclasses.replace(release, moves=givers | takers), matching, evidence)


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
