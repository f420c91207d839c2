"""Sets each package's builds against its symbols file."""

from collections.abc import Sequence
from dataclasses import replace

from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.planning import comparing
from symtool.planning.inputs import NO_LIBRARY, Inputs
from symtool.planning.run import Run, completed
from symtool.planning.transition import moves
from symtool.project import grouping, makeshlibs, pairing
from symtool.reader.template import Template
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import libraries
from symtool.reconciler.proposals.comparison import Comparison
from symtool.system.errors import SymtoolError, located


def compared(inputs: Inputs, may_be_empty: bool = False) -> Run:
    """Compare every package of the builds. It is an error if there is nothing to compare."""
    project, diagnostics = inputs.project, inputs.diagnostics
    comparisons, changes = list[Comparison](), list[Change]()
    if not inputs.builds and not diagnostics.is_complete:
        return Run(inputs, comparisons)
    _note_unbuilt(inputs)
    moved = moves.find(project, inputs.packages, {})
    for builds in inputs.packages.values():
        for build in builds:
            diagnostics.unchecked += makeshlibs.unchecked(build, inputs.baselines)
        try:
            more, others = _compare_package(inputs, grouping.one_per_architecture(builds), moved)
            comparisons += more
            changes += others
        except SymtoolError as error:
            diagnostics.fail(error)
    built = (build for builds in inputs.packages.values() for build in builds)
    public = sorted({build.package for build in built if grouping.has_public_library(build)})
    is_given = project.options.baseline and not project.asks_apt_for_baseline
    if public and is_given and not inputs.collector.predecessors.was_baseline_used:
        message = "it shares no library and architecture with the builds"
        raise SymtoolError(f"cannot be the baseline: {message}", inputs.baselines[0].origin)
    is_compared = comparisons or changes or may_be_empty or (public and project.is_for_upload)
    if diagnostics.is_complete and not is_compared:
        raise SymtoolError(
            _lacks_file(public[0]) if public else f"{NO_LIBRARY}, and no symbols file"
        )
    return completed(inputs, comparisons, changes)


def _lacks_file(package: str) -> str:
    return f"{package} has a public library but no symbols file; 'symtool init' writes one"


def _note_unbuilt(inputs: Inputs) -> None:
    """Say which of the source package's other library packages no build speaks for."""
    project, stanzas = inputs.project, inputs.project.source.packages
    is_chosen = (project.options.file or project.options.package) and not project.is_for_upload
    if is_chosen or stanzas.keys().isdisjoint(inputs.packages):
        return
    arches = {build.architecture for builds in inputs.packages.values() for build in builds}
    others = [
        name
        for name in stanzas.keys() - inputs.packages.keys()
        if any(map(stanzas[name].builds_on, arches))
        if project.file_for(name, project.host)
        or (project.is_for_upload and grouping.is_named_as_library(name))
    ]
    inputs.diagnostics.not_given(others)


def _compare_package(
    inputs: Inputs, builds: Sequence[Build], moved: Sequence[moves.Move]
) -> tuple[list[Comparison], list[Change]]:
    project, diagnostics, package = inputs.project, inputs.diagnostics, builds[0].package
    moved_from = {move.new_soname: move.owner for move in moved if move.package == package}
    moved_to = {move.soname: move.package for move in moved if move.owner == package}
    is_empty = not any(build.libraries or not build.lists_exports for build in builds)
    if is_empty and project.template and project.package_of(project.template) != package:
        raise SymtoolError(
            f"{package} has no library, and the file is not its own", project.options.path
        )
    pairs = [(build, pairing.pair(build, project)) for build in builds]
    pairings = [paired for _, paired in pairs if paired]
    bare = [build for build, paired in pairs if not paired and grouping.has_public_library(build)]
    has_previous, changes = inputs.baselines or project.is_for_upload, []
    if orphans := pairing.orphan_for(bare, project):
        changes = _left_behind(package, bare, orphans[0])
    elif bare and moved_from:
        # Against the file that it would get, each of its libraries is new, and some have moved.
        blank = pairing.blank(package, project)
        pairings += [Pairing(build, blank) for build in bare]
    elif bare and not has_previous:
        diagnostics.warn(_lacks_file(f"{package} ({' '.join(b.architecture for b in bare)})"))
        diagnostics.skip(package, "it has no symbols file", "give --for-upload", asked=False)
    filed = {paired.build.architecture for paired in pairings}
    others = [build for build in builds if build.architecture not in filed]
    comparisons = comparing.without_file(inputs, others) if others and has_previous else []
    for template in dict.fromkeys(paired.template for paired in pairings):
        stale = makeshlibs.foreign_headers(template, package, project.source)
        diagnostics.warn(*(located(m, s.header.file, s.header.line) for s, m in stale))
    if pairings:
        comparisons.append(comparing.compare(inputs, pairings))
        comparisons[-1].release = replace(comparisons[-1].release, moves=moved_from | moved_to)
    return comparisons, changes


def _left_behind(package: str, builds: Sequence[Build], orphan: Template) -> list[Change]:
    """Report a symbols file that is not named after its package.

    dh_makeshlibs would not find this file, and the package would ship none.
    """
    reason = f"{orphan.path} is not named after {package}, which would ship no symbols file"
    facts = {
        "reason": f"{reason}; {libraries.TRANSITION_HINT}",
        "file": orphan.path,
        "blocked": True,
    }
    arches = [build.architecture for build in builds]
    built = {lib.soname for build in builds for lib in build.libraries if lib.public}
    return [libraries.change("file-misnamed", package, name, arches, **facts) for name in built] + [
        libraries.change("library-missing", package, soname, arches, line=s.header.line, **facts)
        for soname, s in orphan.sections.items()
        if soname not in built
    ]
