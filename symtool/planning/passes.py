"""Real builds come first. Predictions then work on the file that those leave."""

from collections.abc import Iterable, Mapping, Sequence

from symtool.model.changes import UpdateOptions
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.prediction import proposals as predictions
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals
from symtool.writer.draft import Draft


def report(comparisons: Sequence[Comparison], draft: Draft | None) -> Proposals:
    """Return what differs from the files as they are. Predictions need the `draft` of those."""
    first = [c.propose(UpdateOptions()) for c in comparisons]
    options = {c.release.package: UpdateOptions() for c in comparisons}
    return _joined([*first, *(_predicted(comparisons, first, draft, options) if draft else ())])


def edit(
    comparisons: Sequence[Comparison], draft: Draft, options: Mapping[str, UpdateOptions]
) -> tuple[Proposals, Draft]:
    """Return what differs, and the files after the edits that each package's `options` allow."""
    version = comparisons[0].release.version if comparisons else ""
    first = [c.propose(options[c.release.package]) for c in comparisons]
    draft = draft.edited(_joined(first).edits, version)
    second = _predicted(comparisons, first, draft, options)
    return _joined([*first, *second]), draft.edited(_joined(second).edits, version)


def _predicted(
    comparisons: Sequence[Comparison],
    first: Sequence[Proposals],
    draft: Draft,
    options: Mapping[str, UpdateOptions],
) -> list[Proposals]:
    second = []
    for comparison, earlier in zip(comparisons, first, strict=True):
        package, prediction = comparison.release.package, comparison.prediction
        if prediction:
            before = comparison.matching.pairings
            now = [pairing._replace(template=draft.current(pairing.template)) for pairing in before]
            if now != before:
                comparison = Comparison(comparison.release, Matching(now), comparison.evidence)
            files = {
                arch: (served.template.checked(), draft.is_architecture_specific(served))
                for served in draft.served
                if served.package == package
                for arch in served.architectures.intersection(prediction.targets)
            }
            second.append(
                predictions.propose(
                    comparison, prediction, files, options[package], earlier.changes
                )
            )
    return second


def _joined(parts: Iterable[Proposals]) -> Proposals:
    whole = Proposals()
    for part in parts:
        whole.changes += part.changes
        whole.warnings += part.warnings
        whole.edits.include(part.edits)
    return whole
