"""Lost symbols that dpkg would not miss: only the previous release or a user shows them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from symtool.reader.entry import TemplateEntry
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import raising
from symtool.reconciler.proposals.context import Context
from symtool.system.text import excerpt


class _Loss(NamedTuple):
    symbol: str
    reason: str
    view: View
    entry: TemplateEntry | None


def propose(context: Context) -> None:
    by_symbol = defaultdict(list)
    for view in context.views:
        for loss in _losses(context, view):
            by_symbol[loss.symbol].append(loss)
    context.demangler.learn(by_symbol)
    for _, losses in sorted(by_symbol.items()):
        _propose_removal(context, losses[0], sorted({loss.view.arch for loss in losses}))


def _losses(context: Context, view: View) -> Iterator[_Loss]:
    """Lost symbols whose line, if they have one, is still satisfied."""
    if not view.library or not view.section:
        return
    old = context.evidence.baseline(view.arch, context.soname)
    expected = context.evidence.users.versioned_imports(context.soname)
    gone = expected.union(old.exports if old else ()) - view.library.exports.keys()
    gone.difference_update(internal_symbols(gone, view.section), view.library.versions_for(gone))
    covered, unlisted = view.matcher.cover(sorted(gone))
    for symbol, entry in covered.items():
        if entry not in view.lost and not entry.spec.missing:
            is_pattern = entry.kind != "exact"
            hidden_by = f"the pattern {excerpt(entry.name)}" if is_pattern else "its tags"
            yield _Loss(symbol, f"its loss is hidden by {hidden_by}", view, entry)
    for symbol in unlisted:
        yield _Loss(symbol, "the file does not list it", view, None)


def _propose_removal(context: Context, loss: _Loss, arches: list[str]) -> None:
    symbol, reason, view, entry = loss
    judgement, options = context.judge(symbol), context.options
    if entry:
        is_excused = entry.is_optional and entry.kind != "symver"
    else:
        is_excused = judgement.category != "interface"
    if is_excused and judgement.category == "volatile":
        return
    fails = not is_excused or bool(context.users(symbol))
    notes = [reason, *context.circumstances(symbol)]
    may_be_optional = options.marks(judgement.tag)
    blocked = fails and not options.accept_removals and not may_be_optional
    minver = entry.spec.minver if entry else None
    context.report(
        "removed", symbol, arches, minver, entry=entry, notes=notes, fails=fails, blocked=blocked
    )
    # A line of its own records the decision; one that lives on elsewhere must keep its pattern.
    is_gone = all(symbol not in other.covered for other in context.views)
    if fails and not blocked and is_gone and entry and entry.kind != "exact":
        line = raising.own_line(entry, symbol, entry.spec.minver)
        if may_be_optional:
            context.insert(view, line._replace(tags=(*line.tags, ("optional", judgement.tag))))
        elif not options.prune:
            context.insert(view, line._replace(missing=context.release.version))
