"""Asks the compiler whether a program could have used each lost or resized symbol."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from symtool.evidence import witnesses
from symtool.model.causes import Cause
from symtool.model.changes import Change
from symtool.model.witness import Witness
from symtool.planning.inputs import Inputs
from symtool.reconciler.proposals.comparison import Comparison

# By package, SONAME and symbol.
Witnesses = Mapping[tuple[str, str, str | None], Witness]


def of_losses(inputs: Inputs, comparison: Comparison, changes: Sequence[Change]) -> Witnesses:
    """Return the witnesses of the symbols that were lost or resized.

    There are none without the previous release's headers.
    """
    evidence, package = comparison.evidence, comparison.release.package
    own = (change for change in changes if change.package == package)
    lost = [c for c in own if c.rule == "symbol-removed" or any(map(_is_resizing, c.causes))]
    if not lost or not evidence.old_headers:
        return {}
    headers = inputs.collector.headers.of_baselines(list(evidence.baselines.values()))
    assert headers
    demangler = comparison.matching.demangler
    # A (c++) line stands for the exports that read like it.
    exports: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for arch, soname in {(arch, change.soname) for change in lost for arch in change.architectures}:
        old = evidence.baseline(arch, soname)
        demangler.learn(old.exports if old else ())
        for symbol in old.exports if old else ():
            for name in {symbol, demangler(symbol)}:
                exports[arch, soname, name].append(symbol)
    found: dict[tuple[str, str, str | None], list[Witness]] = defaultdict(list)
    for arch in sorted({arch for arch, _, _ in exports}):
        asked = {
            c: exports[arch, c.soname, c.symbol or ""] for c in lost if arch in c.architectures
        }
        answers = witnesses.of_lost(
            headers, sorted({s for each in asked.values() for s in each}), arch
        )
        for change, symbols in asked.items():
            old = evidence.baseline(arch, change.soname)
            found[package, change.soname, change.symbol] += (
                witnesses.of_size(answers[s], s, old.exports[s].size)
                if old and change.causes
                else answers[s]
                for s in symbols
            )
    order = ("proved", "unknown", "ruled-out")
    return {
        key: min(each, key=lambda w: order.index(w.status)) for key, each in found.items() if each
    }


def settled(change: Change, witnesses: Witnesses) -> Change:
    """Return the change as its witness settles it. An import by a real program is proof too."""
    witness = witnesses.get((change.package, change.soname, change.symbol))
    if witness and change.causes:
        causes = (_resized(c, witness, change) if _is_resizing(c) else c for c in change.causes)
        return replace(change, causes=tuple(causes))
    if not witness or change.rule != "symbol-removed":
        return change
    if witness.status == "proved" or change.users:
        return replace(change, witness=witness.program)
    notes = tuple(filter(None, (*change.notes, witness.reason)))
    change = replace(
        change, notes=notes, reason="; ".join(filter(None, (change.reason, witness.reason)))
    )
    if witness.status == "unknown":
        return replace(change, doubt=change.doubt or "no-witness")
    return replace(change, rule="unusable-symbol-removed", was_released=False, doubt="")


def _is_resizing(cause: Cause) -> bool:
    return cause.rule == "variable-resized" and cause.effect == "break"


def _resized(cause: Cause, witness: Witness, change: Change) -> Cause:
    if witness.status == "proved" or change.users:
        return replace(cause, witness=witness.program)
    return replace(cause, effect="undecided", doubt="no-witness")
