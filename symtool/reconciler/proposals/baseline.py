"""Proposals from the previous release: what names alone cannot show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from symtool.model import version
from symtool.model.build import Export, Library
from symtool.model.causes import Cause, TypeChanges, effect_of, identify
from symtool.model.changes import ChangeKind
from symtool.model.names import without_node
from symtool.reader.entry import TemplateEntry
from symtool.reconciler import dependency
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import causes, raising
from symtool.reconciler.proposals.causes import Decisions
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.types import former_ids

# ELF types that a program cannot tell apart are one. NOTYPE says nothing either way.
_NATURE = {"FUNC": "FUNC", "IFUNC": "FUNC", "OBJECT": "OBJECT", "COMMON": "OBJECT", "TLS": "TLS"}
_WORDS = {"FUNC": "a function", "OBJECT": "a variable", "TLS": "a thread-local variable"}


class _SymbolChange(NamedTuple):
    kind: ChangeKind
    symbol: str
    reason: str
    view: View
    entry: TemplateEntry | None
    causes: tuple[Cause, ...] = ()
    # Where the causes hold: the view's architecture, and those that were predicted.
    arches: Set[str] = frozenset()


def propose(context: Context) -> None:
    grouped: dict[tuple[ChangeKind, str], list[_SymbolChange]] = defaultdict(list)
    unreached: dict[Cause, list[str]] = defaultdict(list)
    decisions = Decisions(context)
    # What the headers show of the architectures that were not built goes with the first that was.
    unbuilt = sorted(decisions.types.keys() - {view.arch for view in context.views if view.library})
    for view in context.views:
        old = context.evidence.baseline(view.arch, context.soname)
        if view.library and old:
            types = {a: decisions.types[a] for a in (view.arch, *unbuilt) if a in decisions.types}
            unbuilt = []
            for change in _changes(context, decisions, view, (old, view.library), types):
                grouped[change.kind, change.symbol].append(change)
            for arch, shown in types.items():
                for cause in shown.unreached:
                    unreached[decisions.applied_to(cause, arch)].append(arch)
    context.demangler.learn(symbol for _, symbol in grouped)
    raised: dict[tuple[TemplateEntry, View], dict[str, str]] = defaultdict(dict)
    for (kind, symbol), changes in sorted(grouped.items()):
        reason, view, entry = changes[0].reason, changes[0].view, changes[0].entry
        arches = {arch for change in changes for arch in change.arches or [change.view.arch]}
        reached = [decisions.placed(cause) for change in changes for cause in change.causes]
        details: dict[str, Any] = causes.details(reached) if reached else {"notes": (reason,)}
        is_due = kind != "changed" and (not reached or needs_this_release(reached))
        if (
            is_due
            and entry
            and _may_be_imported(context.judge(symbol))
            and _is_satisfied(context, view, entry)
        ):
            details["rule"] = "minimum-version-too-low"
        details |= {} if view.section else {"file": None}
        if kind == "changed":
            minver = entry.spec.minver if entry else None
            context.report(kind, symbol, arches, minver, entry=entry, **details)
        elif not any(map(_needs_decision, grouped.get(("changed", symbol), ()))):
            context.report(kind, symbol, arches, context.release.minver, entry=entry, **details)
            if entry:
                raised[entry, view][symbol] = context.release.minver
    for (entry, view), wanted in raised.items():
        raising.set_versions(context, view, entry, wanted)
    context.proposals.changes += [
        causes.without_symbol(context, decisions.placed(cause), set(arches))
        for cause, arches in unreached.items()
    ]


def needs_this_release(reached: Iterable[Cause]) -> bool:
    """Whether any program that is built now fails with the previous release."""
    return any(
        cause.effect in ("break", "undecided") if cause.accepted else cause.rule == "version-passed"
        for cause in reached
    )


def is_relied_on(judgement: Judgement) -> bool:
    """Whether old programs depend on the symbol's types. They hold copies of inline code."""
    return judgement.category == "interface" or judgement.declared == "inline"


def successors(old: Library, new: Library) -> dict[str, str]:
    """Return what the loader binds old programs to, for each old export that still serves them."""
    kept = {symbol: symbol for symbol in old.exports if symbol in new.exports}
    return kept | new.versions_for(old.exports.keys() - kept.keys())


def _changes(
    context: Context,
    decisions: Decisions,
    view: View,
    libraries: tuple[Library, Library],
    types: Mapping[str, TypeChanges],
) -> Iterator[_SymbolChange]:
    old, new = libraries
    formers = {symbol: former for former, symbol in successors(old, new).items()}
    for symbol, export in new.exports.items():
        entry = view.covered.get(symbol)
        can_rise = entry and not entry.spec.missing and context.release.predates(entry.spec.minver)
        if symbol not in old.exports and entry and can_rise and _is_backdated(context, view, entry):
            reason = f"the previous release lacks it, yet its line says {entry.spec.minver}"
            kind: ChangeKind = "bump" if entry.kind == "exact" else "added"
            yield _SymbolChange(kind, symbol, reason, view, entry)
        if symbol not in formers:
            continue
        shown = {arch: changes.by_symbol.get(symbol, ()) for arch, changes in types.items()}
        known = shown.get(view.arch, ())
        shown[view.arch] = known + _in_symbol_table(
            context, symbol, old.exports[formers[symbol]], export, known
        )
        if any(shown.values()) and context.is_in_optional_node(symbol, entry):
            shown = {a: tuple(_doubted(c, "optional-node") for c in shown[a]) for a in shown}
        reached = [
            (decisions.applied_to(c, arch, symbol), arch) for arch in shown for c in shown[arch]
        ]
        # New programs need an accepted change too. To accept an extension is to decline that.
        is_needed = any((c.effect == "extension") != bool(c.accepted) for c, _ in reached)
        is_bump = is_needed and not any(c.needs_decision for c, _ in reached)
        is_bump &= bool(can_rise) or not view.section
        if kept := [(c, arch) for c, arch in reached if is_bump or c.effect != "extension"]:
            kind = "bump" if is_bump else "changed"
            arches = {arch for _, arch in kept}
            yield _SymbolChange(kind, symbol, "", view, entry, tuple(c for c, _ in kept), arches)


def _may_be_imported(judgement: Judgement) -> bool:
    """Whether a program may import the symbol.

    A program can declare a private function by itself, but has its own copy of inline code.
    """
    return judgement.category == "interface" or judgement.declared == "private"


def _doubted(cause: Cause, doubt: str) -> Cause:
    return replace(cause, effect="undecided", doubt=doubt) if cause.effect == "break" else cause


def _needs_decision(change: _SymbolChange) -> bool:
    return any(cause.needs_decision for cause in change.causes)


def _in_symbol_table(
    context: Context, symbol: str, old: Export, new: Export, known: Sequence[Cause]
) -> tuple[Cause, ...]:
    """Return a change of the symbol's size or kind, unless the `known` causes explain it."""
    was, now = _NATURE.get(old.type), _NATURE.get(new.type)
    if not was or not now or (was == now and (was == "FUNC" or old.size == new.size)):
        return ()
    if not is_relied_on(judgement := context.judge(symbol)):
        return ()
    facts: tuple[str | int, str | int] = (was, now)
    rule, detail, doubt = "symbol-kind-changed", f"was {_WORDS[was]} and is now {_WORDS[now]}", ""
    if was == now:
        facts = old.size, new.size
        rule, detail = "variable-resized", f"changed size from {old.size} to {new.size} bytes"
        is_extensible = symbol.startswith(("_ZTV", "_ZTT", "_ZTC", "_ZTI")) and new.size > old.size
        doubt = "extensible" if is_extensible else ""
        if any(cause.effect in ("break", effect_of(rule, doubt)) for cause in known):
            return ()
    cause = Cause(
        rule=rule,
        effect=effect_of(rule, doubt),
        id=identify(rule, symbol, *facts),
        subject=without_node(context.demangler(symbol)),
        detail=detail,
        doubt=doubt,
        former_ids=former_ids.of_export(symbol, *facts),
    )
    is_unproved = context.evidence.old_headers and not (
        judgement.declared or context.importers_of(symbol)
    )
    return (_doubted(cause, "undeclared") if is_unproved else cause,)


def _is_backdated(context: Context, view: View, entry: TemplateEntry) -> bool:
    """Whether the line lets the previous release satisfy a symbol that it lacks."""
    if entry.is_optional and entry.kind != "symver":
        return False
    previous = context.evidence.baselines[view.arch].version
    if previous:
        return version.compare(entry.spec.minver, previous) <= 0
    # With no version to go by, only a pattern that the release already used shows its age.
    return entry.is_symver_or_regex and entry in context.old_matches(view)


def _is_satisfied(context: Context, view: View, entry: TemplateEntry) -> bool:
    """Whether the previous release meets the whole dependency that the line gives."""
    old, release = context.evidence.baselines[view.arch], context.release
    assert view.section
    if not old.version:
        return True
    field = dependency.implied(view.section, [entry], release.package, view.arch)
    field = field.replace("#CURVER#", f"(= {release.version})")
    return dependency.is_met_by(field, old, view.build)
