"""Finds lost and new symbols that only the previous release or a reverse dependency shows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from symtool.model import version
from symtool.model.build import Library
from symtool.reader.entry import TemplateEntry
from symtool.reader.lines import Spec
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import raising
from symtool.reconciler.proposals.context import Context
from symtool.system.groups import grouped
from symtool.system.text import excerpt


class _Loss(NamedTuple):
    symbol: str
    reason: str
    view: View
    entry: TemplateEntry | None
    # "" for the usual one.
    rule: str = ""


def propose(context: Context) -> None:
    found = (loss for view in context.views for loss in _losses(context, view))
    by_symbol = grouped(found, lambda loss: loss.symbol)
    context.demangler.learn(by_symbol)
    for _, losses in sorted(by_symbol.items()):
        _propose_removal(context, losses[0], sorted({loss.view.arch for loss in losses}))


def propose_additions(context: Context) -> None:
    """Report the symbols that the previous release lacks, for a package with no symbols file."""
    arches = defaultdict(set)
    for view in context.views:
        if old := context.evidence.baseline(view.arch, context.soname):
            for symbol in set(view.new) - old.exports.keys():
                arches[symbol].add(view.arch)
    context.demangler.learn(arches)
    for symbol, present in arches.items():
        absent = tuple(sorted(context.arches - present))
        context.report(
            "added", symbol, present, context.release.minver, absent_on=absent, file=None
        )


def has_accepted_loss(view: View, old: Library | None) -> bool:
    """Whether the previous release exports something that the file records as #MISSING."""
    covered = view.matcher.cover(_gone(view, set(old.exports)))[0] if old else {}
    return any(entry.spec.missing for entry in covered.values())


def _gone(view: View, expected: set[str]) -> list[str]:
    if not view.library:
        return []
    gone = expected - view.library.exports.keys()
    gone.difference_update(internal_symbols(gone, view.section), view.library.versions_for(gone))
    return sorted(gone)


def _losses(context: Context, view: View) -> Iterator[_Loss]:
    """Yield the lost symbols whose line, if they have one, is still satisfied."""
    old = context.evidence.baseline(view.arch, context.soname)
    if not view.section and not old:
        return
    expected = context.evidence.rdepends.versioned_imports(context.soname)
    covered, unlisted = view.matcher.cover(_gone(view, expected.union(old.exports if old else ())))
    for symbol, entry in covered.items():
        if entry.spec.missing and context.evidence.rdepends.packages(context.importers_of(symbol)):
            yield _Loss(symbol, "its removal is on record, but it is still in use", view, entry)
        elif (
            entry.spec.missing
            and context.evidence.rdepends.silent
            and _is_declared(context, symbol)
        ):
            yield _Loss(symbol, "its removal is on record", view, entry, "removal-not-cleared")
        elif not entry.spec.missing and (entry not in view.lost or _hides(context, entry, symbol)):
            is_pattern = entry.kind != "exact"
            hidden_by = f"the pattern {excerpt(entry.name)}" if is_pattern else "its tags"
            yield _Loss(symbol, f"its loss is hidden by {hidden_by}", view, entry)
    for symbol in unlisted:
        yield _Loss(symbol, "the file does not list it" if view.section else "", view, None)


def _hides(context: Context, entry: TemplateEntry, symbol: str) -> bool:
    """Whether an optional pattern that no longer matches anything hides a needed symbol's loss."""
    return entry.is_optional and entry.kind == "generic" and _is_needed(context, symbol)


def _is_declared(context: Context, symbol: str) -> bool:
    """Whether a header may declare the symbol. Without headers, all of the interface may be."""
    return context.judge(symbol).category == "interface" and not context.is_private_node(symbol)


def _is_needed(context: Context, symbol: str) -> bool:
    return bool(context.importers_of(symbol)) or context.judge(symbol).declared == "public"


def _propose_removal(context: Context, loss: _Loss, arches: list[str]) -> None:
    symbol, reason, view, entry, rule = loss
    judgement, options = context.judge(symbol), context.options
    if entry:
        is_excused = entry.is_optional and entry.kind != "symver"
    else:
        is_excused = judgement.category != "interface" or context.is_private_node(symbol)
    if is_excused and judgement.category == "volatile" and view.section:
        return
    is_required = not is_excused or _is_needed(context, symbol) or bool(rule)
    may_be_optional = options.marks(judgement.tag)
    can_record = view.section is not None and not (entry and entry.spec.missing)
    is_recorded = can_record and (context.may_remove(symbol) or may_be_optional)
    minver = entry.spec.minver if entry else None
    context.report(
        "removed",
        symbol,
        arches,
        minver,
        entry=entry,
        notes=[reason, *context.circumstances(symbol)],
        is_required=is_required,
        blocked=is_required and not is_recorded,
        file=(entry.place.file if entry else view.template.path) if view.section else None,
        is_recorded=view.section is not None and not can_record and not rule,
        rule=rule,
    )
    # A line of its own records the decision; one that lives on elsewhere must keep its pattern.
    is_gone = all(symbol not in other.covered for other in context.views)
    if not is_required or not is_recorded or not is_gone or (entry and entry.kind == "exact"):
        return
    line = raising.own_line(entry, symbol, minver) if entry and minver else _line(context, loss)
    if may_be_optional:
        context.insert(view, line._replace(tags=(*line.tags, ("optional", judgement.tag))))
    elif not options.prune or not entry:
        context.insert(view, line._replace(missing=context.release.version))


def _line(context: Context, loss: _Loss) -> Spec:
    """Return a line for a symbol that the file never listed, dated by the previous release."""
    previous = context.evidence.baselines.get(loss.view.arch)
    return Spec(loss.symbol, version.minimum_version((previous and previous.version) or "0"))
