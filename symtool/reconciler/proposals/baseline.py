"""Proposals from the previous release and the library's users: what names alone cannot show."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from symtool.model import version
from symtool.model.build import Export, Library
from symtool.model.changes import Kind
from symtool.reader.entry import Entry
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import raising
from symtool.reconciler.proposals.context import Context
from symtool.system.text import excerpt

# Types that a user cannot tell apart share a word. NOTYPE says nothing either way.
_NATURE = {
    "FUNC": "a function",
    "IFUNC": "a function",
    "OBJECT": "a variable",
    "COMMON": "a variable",
    "TLS": "a thread-local variable",
}


class _Difference(NamedTuple):
    kind: Kind
    symbol: str
    reason: str
    view: View
    entry: Entry | None


def propose(context: Context) -> None:
    grouped: dict[tuple[Kind, str], list[_Difference]] = defaultdict(list)
    for view in context.views:
        if view.library and view.section:
            old = context.evidence.baseline(view.arch, context.soname)
            found = [*_hidden_removals(context, view, view.library, old)]
            found += _differences(context, view, view.library, old) if old else ()
            for finding in found:
                grouped[finding.kind, finding.symbol].append(finding)
    context.demangler.learn(symbol for _, symbol in grouped)
    raised: dict[tuple[Entry, View], dict[str, str]] = defaultdict(dict)
    for (kind, symbol), findings in sorted(grouped.items()):
        _, _, reason, view, entry = findings[0]
        arches = [finding.view.arch for finding in findings]
        minver = entry.spec.minver if entry else None
        if kind == "removed":
            _propose_removal(context, findings[0], arches)
        elif kind == "changed":
            notes = [reason, "the SONAME probably has to change"]
            context.report(
                kind, symbol, arches, minver, entry=entry, notes=notes, fails=True, blocked=True
            )
        elif entry and ("changed", symbol) not in grouped:
            context.report(
                kind, symbol, arches, context.release.minver, entry=entry, notes=[reason]
            )
            raised[entry, view][symbol] = context.release.minver
    for (entry, view), wanted in raised.items():
        raising.set_versions(context, view, entry, wanted)


def _hidden_removals(
    context: Context, view: View, new: Library, old: Library | None
) -> Iterator[_Difference]:
    """Lost symbols whose line, if they have one, is still satisfied."""
    expected = context.evidence.users.versioned_imports(context.soname)
    gone = expected.union(old.exports if old else ()) - new.exports.keys()
    gone.difference_update(internal_symbols(gone, view.section))
    covered, unlisted = view.matcher.cover(sorted(gone))
    for symbol, entry in covered.items():
        if entry not in view.lost and not entry.spec.missing:
            is_pattern = entry.kind != "exact"
            hidden_by = f"the pattern {excerpt(entry.name)}" if is_pattern else "its tags"
            yield _Difference("removed", symbol, f"its loss is hidden by {hidden_by}", view, entry)
    for symbol in unlisted:
        yield _Difference("removed", symbol, "the file does not list it", view, None)


def _differences(context: Context, view: View, new: Library, old: Library) -> Iterator[_Difference]:
    types = context.evidence.types.get((view.arch, context.soname), {})
    for symbol, export in new.exports.items():
        entry = view.covered.get(symbol)
        can_rise = entry and not entry.spec.missing and context.release.predates(entry.spec.minver)
        before, change = old.exports.get(symbol), types.get(symbol)
        if before is None:
            if entry and can_rise and _is_backdated(context, view, entry):
                reason = f"the previous release lacks it, yet its line says {entry.spec.minver}"
                kind: Kind = "bump" if entry.kind == "exact" else "added"
                yield _Difference(kind, symbol, reason, view, entry)
        elif change and not change.is_compatible:
            yield _Difference("changed", symbol, change.reason, view, entry)
        elif before is not export and (reason := _incompatibility(before, export)):
            yield _Difference("changed", symbol, reason, view, entry)
        elif change and can_rise:
            yield _Difference("bump", symbol, change.reason, view, entry)


def _incompatibility(old: Export, new: Export) -> str:
    was, now = _NATURE.get(old.type), _NATURE.get(new.type)
    if was and now and was != now:
        return f"it was {was} and is now {now}"
    if was and now and was != "a function" and old.size != new.size:
        return f"its size changed from {old.size} to {new.size} bytes"
    return ""


def _is_backdated(context: Context, view: View, entry: Entry) -> bool:
    """Whether the line lets the previous release satisfy a symbol that it lacks."""
    if entry.is_optional and entry.kind != "symver":
        return False
    previous = context.evidence.baselines[view.arch].version
    if previous:
        return version.compare(entry.spec.minver, previous) <= 0
    # With no version to go by, only a pattern that the release already used shows its age.
    return entry.is_symver_or_regex and entry in context.old_matches(view)


def _propose_removal(context: Context, finding: _Difference, arches: list[str]) -> None:
    _, symbol, reason, view, entry = finding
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
