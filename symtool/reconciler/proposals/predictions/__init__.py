"""Proposals for the architectures that were not built. They follow those for the real builds."""

from collections.abc import Mapping, Sequence

from symtool.model.changes import Change, UpdateOptions
from symtool.model.prediction import Prediction
from symtool.reader.template import Template
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals


def propose(
    comparison: Comparison,
    prediction: Prediction,
    readers: Mapping[str, tuple[Template, bool]],
    options: UpdateOptions,
    earlier: Sequence[Change],
) -> Proposals:
    return Proposals()
