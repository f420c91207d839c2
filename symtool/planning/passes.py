"""Real builds come first. Predictions then work on the file that those leave."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from symtool.model.changes import UpdateOptions
from symtool.model.prediction import Prediction
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.prediction import proposals as predictions
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals
from symtool.writer.draft import Draft


class Compared(NamedTuple):
    """One package's comparison and, if one was asked for, its prediction."""

    comparison: Comparison
    prediction: Prediction | None = None

    @property
    def package(self) -> str:
        return self.comparison.release.package


def report(compared: Sequence[Compared], draft: Draft | None) -> Proposals:
    """What differs from the files as they are. Predictions need the `draft` of those."""
    first = [one.comparison.propose(UpdateOptions()) for one in compared]
    options = {one.package: UpdateOptions() for one in compared}
    return _joined([*first, *(_predicted(compared, first, draft, options) if draft else ())])


def edit(
    compared: Sequence[Compared], draft: Draft, options: Mapping[str, UpdateOptions]
) -> tuple[Proposals, Draft]:
    """What differs, and the files after the edits that each package's `options` allow."""
    version = compared[0].comparison.release.version if compared else ""
    first = [one.comparison.propose(options[one.package]) for one in compared]
    draft = draft.edited(_joined(first).edits, version)
    second = _predicted(compared, first, draft, options)
    return _joined([*first, *second]), draft.edited(_joined(second).edits, version)


def _predicted(
    compared: Sequence[Compared],
    first: Sequence[Proposals],
    draft: Draft,
    options: Mapping[str, UpdateOptions],
) -> list[Proposals]:
    found = []
    for one, earlier in zip(compared, first, strict=True):
        comparison, prediction = one
        if prediction:
            before = comparison.matching.pairings
            now = [pairing._replace(template=draft.current(pairing.template)) for pairing in before]
            if now != before:
                comparison = Comparison(comparison.release, Matching(now), comparison.evidence)
            files = {
                arch: (served.template.checked(), draft.is_architecture_specific(served))
                for served in draft.served
                if served.package == one.package
                for arch in served.architectures.intersection(prediction.targets)
            }
            own = options[one.package]
            found.append(predictions.propose(comparison, prediction, files, own, earlier.changes))
    return found


def _joined(parts: Iterable[Proposals]) -> Proposals:
    whole = Proposals()
    for part in parts:
        whole.changes += part.changes
        whole.warnings += part.warnings
        whole.edits.include(part.edits)
    return whole
