"""Proposals from the previous release: what names alone cannot show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symtool.model import version
from symtool.model.build import Export, Library
from symtool.model.causes import Cause, Effect, identify
from symtool.model.changes import ChangeKind
from symtool.model.names import without_node
from symtool.reader.entry import TemplateEntry
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import causes, raising
from symtool.reconciler.proposals.causes import Decisions
from symtool.reconciler.proposals.context import Context

# Types that a user cannot tell apart share a word. NOTYPE says nothing either way.
_NATURE = {
    "FUNC": "a function",
    "IFUNC": "a function",
    "OBJECT": "a variable",
    "COMMON": "a variable",
    "TLS": "a thread-local variable",
}


class _Difference(NamedTuple):
    kind: ChangeKind
    symbol: str
    reason: str
    view: View
    entry: TemplateEntry | None
    causes: tuple[Cause, ...] = ()


def propose(context: Context) -> None:
    grouped: dict[tuple[ChangeKind, str], list[_Difference]] = defaultdict(list)
    unreached: dict[Cause, list[str]] = defaultdict(list)
    decisions = Decisions(context)
    for view in context.views:
        if view.library and view.section:
            old = context.evidence.baseline(view.arch, context.soname)
            for finding in _differences(context, decisions, view, view.library, old) if old else ():
                grouped[finding.kind, finding.symbol].append(finding)
            if types := context.evidence.types.get((view.arch, context.soname)):
                for cause in types.unreached:
                    unreached[decisions.applied_to(cause, view.arch)].append(view.arch)
    context.demangler.learn(symbol for _, symbol in grouped)
    raised: dict[tuple[TemplateEntry, View], dict[str, str]] = defaultdict(dict)
    for (kind, symbol), findings in sorted(grouped.items()):
        _, _, reason, view, entry, _ = findings[0]
        arches = {finding.view.arch for finding in findings}
        reached = [decisions.placed(cause) for finding in findings for cause in finding.causes]
        details = causes.details(reached) if reached else {"notes": (reason,)}
        if kind == "changed":
            minver = entry.spec.minver if entry else None
            context.report(kind, symbol, arches, minver, entry=entry, **details)
        elif entry and not any(map(_fails, grouped.get(("changed", symbol), ()))):
            context.report(kind, symbol, arches, context.release.minver, entry=entry, **details)
            raised[entry, view][symbol] = context.release.minver
    for (entry, view), wanted in raised.items():
        raising.set_versions(context, view, entry, wanted)
    context.proposals.changes += [
        causes.without_symbol(context, decisions.placed(cause), own)
        for cause, own in unreached.items()
    ]


def is_relied_on(judgement: Judgement) -> bool:
    """Whether old programs depend on the symbol's types. They hold copies of inline code."""
    return judgement.category == "interface" or judgement.declared == "inline"


def successors(old: Library, new: Library) -> dict[str, str]:
    """For each old export that still serves old programs, what the loader binds them to."""
    found = {symbol: symbol for symbol in old.exports if symbol in new.exports}
    return found | new.versions_for(old.exports.keys() - found.keys())


def _differences(
    context: Context, decisions: Decisions, view: View, new: Library, old: Library
) -> Iterator[_Difference]:
    types = context.evidence.types.get((view.arch, context.soname))
    formers = {symbol: former for former, symbol in successors(old, new).items()}
    for symbol, export in new.exports.items():
        entry = view.covered.get(symbol)
        can_rise = entry and not entry.spec.missing and context.release.predates(entry.spec.minver)
        if symbol not in old.exports and entry and can_rise and _is_backdated(context, view, entry):
            reason = f"the previous release lacks it, yet its line says {entry.spec.minver}"
            kind: ChangeKind = "bump" if entry.kind == "exact" else "added"
            yield _Difference(kind, symbol, reason, view, entry)
        if symbol not in formers:
            continue
        found = types.by_symbol.get(symbol, ()) if types else ()
        found += _in_symbol_table(context, symbol, old.exports[formers[symbol]], export, found)
        if reached := tuple(decisions.applied_to(cause, view.arch) for cause in found):
            difference = _Difference("changed", symbol, "", view, entry, reached)
            # New programs need an accepted change too. To accept an extension is to decline that.
            is_needed = any((c.effect == "extension") != bool(c.accepted) for c in reached)
            if can_rise and is_needed and not _fails(difference):
                yield difference._replace(kind="bump")
            elif kept := tuple(c for c in reached if c.effect != "extension"):
                yield difference._replace(causes=kept)


def _fails(difference: _Difference) -> bool:
    return any(map(causes.needs_decision, difference.causes))


def _in_symbol_table(
    context: Context, symbol: str, old: Export, new: Export, known: Sequence[Cause]
) -> tuple[Cause, ...]:
    """What needs no debug information, unless the causes that are `known` explain it."""
    was, now = _NATURE.get(old.type), _NATURE.get(new.type)
    if not was or not now or (was == now and (was == "a function" or old.size == new.size)):
        return ()
    if not is_relied_on(context.judge(symbol)):
        return ()
    name = without_node(context.demangler(symbol))
    if was != now:
        return (Cause("break", f"{name} was {was} and is now {now}", identify(symbol, was, now)),)
    # A class may gain virtual functions or bases that no old program misses.
    is_extensible = symbol.startswith(("_ZTV", "_ZTT", "_ZTC", "_ZTI")) and new.size > old.size
    effect: Effect = "undecided" if is_extensible else "break"
    if any(cause.effect in ("break", effect) for cause in known):
        return ()
    text = f"{name} changed size from {old.size} to {new.size} bytes"
    return (Cause(effect, text, identify(symbol, old.size, new.size)),)


def _is_backdated(context: Context, view: View, entry: TemplateEntry) -> bool:
    """Whether the line lets the previous release satisfy a symbol that it lacks."""
    if entry.is_optional and entry.kind != "symver":
        return False
    previous = context.evidence.baselines[view.arch].version
    if previous:
        return version.compare(entry.spec.minver, previous) <= 0
    # With no version to go by, only a pattern that the release already used shows its age.
    return entry.is_symver_or_regex and entry in context.old_matches(view)
