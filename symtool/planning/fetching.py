"""The third step: fetches the large downloads, but only where they can change a finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symtool.evidence import reverse
from symtool.model.build import Importer
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.planning import loading, providers, sonames
from symtool.planning.inputs import Inputs
from symtool.reconciler.evidence import ReverseDependencies
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.unlisted import has_accepted_loss
from symtool.scanner.inputs import read_importers


def with_more_evidence(
    inputs: Inputs, comparisons: Sequence[Comparison], changes: Sequence[Change]
) -> list[Comparison]:
    """Return the comparisons with reverse dependencies, dependencies and other architectures.

    `changes` were found without them.
    """
    rdepends, completed = _rdepends(inputs, comparisons, changes), []
    for comparison in comparisons:
        own = [change for change in changes if change.package == comparison.release.package]
        comparison = providers.with_providers(inputs, comparison, own)
        evidence = comparison.evidence
        if rdepends is not inputs.collector.rdepends:
            previous = list(evidence.baselines.values())
            at_risk = reverse.at_risk(rdepends, comparison.builds, previous, inputs.project)
            evidence = replace(evidence, rdepends=at_risk)
        if comparison.prediction and _needs_other_builds(comparison, own):
            evidence = inputs.collector.with_other_builds(evidence, comparison.prediction.targets)
        completed.append(comparison.with_evidence(evidence))
    return completed


def _rdepends(
    inputs: Inputs, comparisons: Sequence[Comparison], changes: Sequence[Change]
) -> ReverseDependencies:
    rdepends, search = inputs.collector.rdepends, inputs.collector.search
    marking = [comparison for comparison in comparisons if _marks_private(inputs, comparison)]
    at_stake = [
        c
        for c in comparisons
        if _needs_rdepends(c, changes) or c in marking or loading.needs_rdepends(inputs, c)
    ]
    builds = [build for c in at_stake if c.evidence.baselines for build in c.builds]
    if builds and not inputs.project.options.users_from_apt:
        rdepends = search.added_to(rdepends, builds)
    if builds and any(_may_need_breaks(c, changes, rdepends) for c in at_stake):
        rdepends = search.on_all_architectures(rdepends, builds)
    if siblings := list(_siblings(inputs)) if marking else []:
        rdepends = ReverseDependencies(
            [*rdepends.importers, *siblings], rdepends.libraries, rdepends.dependents
        )
    return rdepends


def _marks_private(inputs: Inputs, comparison: Comparison) -> bool:
    """Whether a new line may be tagged optional because no header declares its symbol."""
    options, settings = inputs.project.options, inputs.project.settings(comparison.release.package)
    is_marking = options.may_create or options.require_headers or settings.mark_private
    return is_marking and comparison.has_file and comparison.has_new_private_symbol


def _siblings(inputs: Inputs) -> Iterator[Importer]:
    """Yield the upload's own programs and libraries, with the new symbols that they import."""
    old = (library for build in inputs.baselines for library in build.libraries)
    had = {without_node(symbol) for library in old for symbol in library.exports}
    for build in (build for build in inputs.builds if build.kind in ("tree", "deb")):
        for importer, _ in read_importers(build.origin):
            if imports := tuple(item for item in importer.imports if item[0] not in had):
                yield Importer(importer.label, (), imports)


def _may_need_breaks(
    comparison: Comparison, changes: Sequence[Change], rdepends: ReverseDependencies
) -> bool:
    own = (change for change in changes if change.package == comparison.release.package)
    return _has_recorded_loss(comparison) or any(
        change.was_released
        or any(cause.effect == "break" and not cause.accepted for cause in change.causes)
        or (change.kind == "removed" and rdepends.of(change.symbol or "", change.soname))
        for change in own
    )


def _has_recorded_loss(comparison: Comparison) -> bool:
    views = ((soname, v) for soname, views in comparison.matching.views.items() for v in views)
    return any(has_accepted_loss(v, comparison.evidence.baseline(v.arch, s)) for s, v in views)


def _needs_rdepends(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether what they import could change the verdict, or the advice."""
    own = (change for change in changes if change.package == comparison.release.package)
    return (
        any(sonames.replaced(comparison))
        or _has_recorded_loss(comparison)
        or any(map(_may_reach_rdepends, own))
    )


def _needs_other_builds(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether the previous release's other architectures could settle a prediction."""
    views = (view for views in comparison.matching.views.values() for view in views)
    is_first = not all(view.section for view in views)
    is_doubted = any(c.predicted_on and c.is_required for c in changes)
    return bool(comparison.evidence.baselines) and (is_first or is_doubted)


def _may_reach_rdepends(change: Change) -> bool:
    # A program can declare a private function by itself, but has its own copy of inline code.
    if change.kind == "removed":
        return change.category == "interface" or change.declared == "private"
    # Imports say nothing about a doubt that reaches no symbol.
    telling = (c for c in change.causes if change.symbol or c.effect == "break")
    return change.kind == "library-removed" or any(cause.needs_decision for cause in telling)
