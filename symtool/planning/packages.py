"""Sets each package's builds against its symbols file."""

import dataclasses
from collections.abc import Sequence

from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.planning.run import NO_LIBRARY, Run
from symtool.planning.transition import moves
from symtool.project import grouping, makeshlibs, pairing
from symtool.reader.template import Template
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.libraries import TRANSITION_HINT
from symtool.system.errors import SymtoolError, located


def compared(run: Run, may_be_empty: bool = False) -> Run:
    with run:
        compare(run, may_be_empty)
    return run


def compare(run: Run, may_be_empty: bool = False) -> None:
    project, diagnostics = run.project, run.diagnostics
    if not run.builds and not diagnostics.is_complete:
        return
    _note_unbuilt(run)
    moved = moves.find(project, run.packages, {})
    for package, builds in run.packages.items():
        for build in builds:
            diagnostics.unchecked += makeshlibs.unchecked(build, run.baselines)
        try:
            _compare_package(run, package, grouping.one_per_architecture(builds), moved)
        except SymtoolError as error:
            diagnostics.fail(error)
    has_library = any(
        grouping.has_public_library(b) for builds in run.packages.values() for b in builds
    )
    if (
        has_library
        and project.options.baseline
        and not run.collector.predecessors.was_baseline_used
    ):
        message = "it shares no library and architecture with the builds"
        raise SymtoolError(f"cannot be the baseline: {message}", run.baselines[0].origin)
    is_compared = run.comparisons or run.unfiled or run.changes or may_be_empty
    if diagnostics.is_complete and not is_compared and not (has_library and project.is_for_upload):
        causes = (text for text in diagnostics.warnings if "but no symbols file" in text)
        raise SymtoolError(next(causes, f"{NO_LIBRARY}, and no symbols file"))


def _note_unbuilt(run: Run) -> None:
    """Say which of the source package's other library packages no build speaks for."""
    project, stanzas = run.project, run.project.source.packages
    is_chosen = (project.options.file or project.options.package) and not project.is_for_upload
    if is_chosen or stanzas.keys().isdisjoint(run.packages):
        return
    arches = {build.architecture for builds in run.packages.values() for build in builds}
    others = [
        name
        for name in stanzas.keys() - run.packages.keys()
        if any(map(stanzas[name].builds_on, arches))
        if project.file_for(name, project.host)
        or (project.is_for_upload and grouping.is_named_as_library(name))
    ]
    run.diagnostics.not_given(others)


def _compare_package(
    run: Run, package: str, builds: Sequence[Build], moved: Sequence[moves.Move]
) -> None:
    project = run.project
    moved_from = {move.new_soname: move.owner for move in moved if move.package == package}
    moved_to = {move.soname: move.package for move in moved if move.owner == package}
    is_empty = not any(build.libraries or not build.lists_exports for build in builds)
    if is_empty and project.template and project.package_of(project.template) != package:
        raise SymtoolError(
            f"{package} has no library, and the file is not its own", project.options.path
        )
    pairs = [(build, pairing.pair(build, project)) for build in builds]
    bare = [build for build, paired in pairs if not paired and grouping.has_public_library(build)]
    if orphans := pairing.orphan_for(bare, project):
        run.changes += _left_behind(package, bare, orphans[0])
    elif bare and moved_from:
        # Against the file that it would get, each of its libraries is new, and some have moved.
        blank = pairing.blank(package, project)
        pairs += [(build, Pairing(build, blank)) for build in bare]
    elif bare and not (run.baselines or project.is_for_upload):
        arches = " ".join(build.architecture for build in bare)
        reason = f"{package} ({arches}) has a public library but no symbols file"
        run.diagnostics.warn(f"{reason}; 'symtool init' writes one")
        run.diagnostics.skip(package, "it has no symbols file", "give --for-upload", asked=False)
    filed = {paired.build.architecture for _, paired in pairs if paired}
    if (run.baselines or project.is_for_upload) and (
        unfiled := [b for b in builds if b.architecture not in filed]
    ):
        run.compare_unfiled(package, unfiled)
    if pairings := [paired for _, paired in pairs if paired]:
        builds = [paired.build for paired in pairings]
        for template in dict.fromkeys(paired.template for paired in pairings):
            stale = makeshlibs.foreign_headers(template, package, project.source)
            run.diagnostics.warn(*(located(m, s.header.file, s.header.line) for s, m in stale))
        matching = Matching(pairings)
        evidence = run.evidence(matching)
        earlier = [old.version for old in evidence.baselines.values() if old.version]
        release = project.release(package, builds, earlier)
        run.compare(dataclasses.replace(release, moves=moved_from | moved_to), matching, evidence)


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
