"""The third step: fetches the large downloads, but only where they can change a finding."""

from collections.abc import Sequence
from dataclasses import replace

from symtool.model.changes import Change
from symtool.planning import sonames
from symtool.planning.inputs import Inputs
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.unlisted import has_accepted_loss


def with_more_evidence(
    inputs: Inputs, comparisons: Sequence[Comparison], changes: Sequence[Change]
) -> list[Comparison]:
    """With reverse dependencies and other architectures. `changes` were found without them."""
    collector, users = inputs.collector, inputs.collector.users
    at_stake = [build for c in comparisons if _needs_users(c, changes) for build in c.builds]
    if at_stake and not inputs.project.options.users_from_apt:
        users = collector.read_users(at_stake)
    completed = []
    for comparison in comparisons:
        evidence = comparison.evidence
        if users is not collector.users:
            evidence = replace(evidence, users=collector.unbroken(users, comparison.builds))
        if comparison.prediction and _needs_ports(comparison, changes):
            evidence = collector.with_ports(evidence, comparison.prediction.targets)
        completed.append(comparison.with_evidence(evidence))
    return completed


def _needs_users(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether what they import could change the verdict, or the advice."""
    evidence = comparison.evidence
    if not evidence.baselines:
        return False
    views = ((s, view) for s, views in comparison.matching.views.items() for view in views)
    return (
        any(sonames.replaced(comparison))
        or any(has_accepted_loss(view, evidence.baseline(view.arch, s)) for s, view in views)
        or any(_may_reach_users(c) for c in changes if c.package == comparison.release.package)
    )


def _needs_ports(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether the previous release's other architectures could settle a prediction."""
    views = (view for views in comparison.matching.views.values() for view in views)
    doubted = (c.package for c in changes if c.predicted_on and c.rule.startswith("symbol-missing"))
    return bool(comparison.evidence.baselines) and (
        not all(view.section for view in views) or comparison.release.package in doubted
    )


def _may_reach_users(change: Change) -> bool:
    # A program can declare a private function by itself, but has its own copy of inline code.
    if change.kind == "removed":
        return change.category == "interface" or change.declared == "private"
    return change.kind == "library-removed" or any(c.needs_decision for c in change.causes)
