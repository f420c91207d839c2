"""Makes one cause of each change, whichever source and however many instances show it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, replace

from symtool.model.causes import EFFECTS, Cause, TypeChanges, effect_of
from symtool.model.rules import RULES
from symtool.reconciler.types import claims, edits, former_ids
from symtool.reconciler.types.comparison import ChangedType
from symtool.reconciler.types.differences import Difference, callback_of, subject
from symtool.reconciler.types.growth import DESIGNS
from symtool.reconciler.types.identity import OF_LAYOUT, identity, of_instances
from symtool.system.text import counted, some

_DIFFERENCES_SHOWN = 2
_INSTANCES_TRIED = 3
_UNREACHABLE = "unreachable-type-changed"


@dataclass
class _Sighted:
    """One change, as the headers show it if they do."""

    changed: ChangedType
    in_headers: bool
    in_debug_information: list[ChangedType]

    @property
    def views(self) -> list[ChangedType]:
        return [self.changed, *self.in_debug_information]


def summarise(
    from_headers: Iterable[ChangedType],
    from_debug_information: Iterable[ChangedType],
    constants: Iterable[tuple[Cause, Set[str]]] = (),
    include_name: Callable[[str], str] = os.path.basename,
) -> TypeChanges:
    """Return one cause for each change. `constants` come with the symbols that they reach."""
    groups: dict[object, list[tuple[Cause, _Sighted]]] = defaultdict(list)
    for sighted in _joined(from_headers, from_debug_information):
        cause, old = _cause(sighted), sighted.changed.pair.old
        # The instances of a template change together.
        is_instance = "<" in old.qualified and cause.effect != "extension"
        kind = _are_markers(sighted.changed), sighted.changed.is_separate
        groups[(old.path, kind) if is_instance else cause.id].append((cause, sighted))
    reaching = list(constants)
    for group in groups.values():
        cause, sightings = _merged([cause for cause, _ in group]), [s for _, s in group]
        cause = replace(cause, former_ids=_former_ids(sightings))
        symbols = {symbol for s in sightings for view in s.views for symbol in view.symbols}
        reaching.append((cause, symbols))
    by_symbol: dict[str, list[Cause]] = defaultdict(list)
    unreached = []
    for cause, reached in reaching:
        header = cause.header and include_name(cause.header)
        cause = replace(cause, header=header)
        for symbol in reached:
            by_symbol[symbol].append(cause)
        if not reached and cause.effect != "extension":
            unreached.append(replace(cause, is_compiled_in=cause.needs_decision))
    return TypeChanges({s: tuple(causes) for s, causes in by_symbol.items()}, tuple(unreached))


def _joined(
    from_headers: Iterable[ChangedType], from_debug_information: Iterable[ChangedType]
) -> list[_Sighted]:
    """Pair the changes that both sources show.

    Debug information adds a change where it shows something that the headers do not.
    """
    by_path: dict[object, list[_Sighted]] = defaultdict(list)
    for changed in from_headers:
        by_path[changed.pair.old.path].append(_Sighted(changed, True, []))
    others = []
    for changed in from_debug_information:
        rivals = by_path.get(changed.pair.old.path, ())
        covering = (s for s in rivals if _facts(changed) <= _facts(s.changed))
        cause_id = identity(changed.pair, changed.differences)
        if same := max(covering, key=lambda s: _id(s.changed) == cause_id, default=None):
            same.in_debug_information.append(changed)
        else:
            others.append(_Sighted(changed, False, [changed]))
    return [sighted for rivals in by_path.values() for sighted in rivals] + others


def _facts(changed: ChangedType) -> set[object]:
    return {(difference.rule, difference.fact) for difference in changed.differences}


def _id(changed: ChangedType) -> str:
    return identity(changed.pair, changed.differences)


def _cause(sighted: _Sighted) -> Cause:
    (old, new, *_), holder = sighted.changed.pair, sighted.changed.holder
    differences = sorted(sighted.changed.differences, key=_gravity)
    is_designed = any(difference.doubt in DESIGNS for difference in differences)
    views = [sighted.changed] if is_designed else sighted.views
    gravest = min((d for view in views for d in view.differences), key=_gravity)
    words = dict.fromkeys(d.words for d in differences if d.effect == differences[0].effect)
    edit = edits.between(old, new) if new.is_defined and gravest.effect != "extension" else ""
    rules = {d.rule for d in differences if d.effect != "extension"} - {gravest.rule}
    if gravest.rule == OF_LAYOUT["moved"]:
        rules -= set(OF_LAYOUT.values())
    place, named = holder or new, holder or old
    cause = Cause(
        rule=gravest.rule,
        effect=gravest.effect,
        id=_id(sighted.changed),
        subject=callback_of(holder, new) if holder else subject(old),
        detail="; it ".join(filter(None, (edit, some(list(words), _DIFFERENCES_SHOWN)))),
        header=place.file if place.file and place.line else None,
        header_line=place.line or None,
        doubt=gravest.doubt if RULES[gravest.rule].outcome == "breaks" else "",
        is_compiled_in=sighted.changed.is_compiled_in,
        other_rules=tuple(sorted(rules)),
        type_name=named.qualified if named.kind != "function" else "::".join(named.scope),
        names=tuple(sighted.changed.renumbered) if _are_markers(sighted.changed) else (),
        claims=claims.of_change(sighted.changed) if sighted.in_headers else (),
        is_in_debug_information=any(c.effect == "break" for c in sighted.in_debug_information),
    )
    if (
        sighted.changed.is_unreachable
        and cause.needs_decision
        and not any(v.symbols for v in views)
    ):
        effect = effect_of(_UNREACHABLE)
        return replace(cause, rule=_UNREACHABLE, effect=effect, doubt="", other_rules=())
    return cause


def _are_markers(changed: ChangedType) -> bool:
    doubts = {d.doubt for d in changed.differences if d.effect != "extension"}
    return bool(doubts) and doubts <= {"end-marker", "mask"}


def _gravity(difference: Difference) -> tuple[int, int]:
    return EFFECTS.index(difference.effect), list(RULES).index(difference.rule)


def _merged(causes: list[Cause]) -> Cause:
    first = min(causes, key=lambda c: (EFFECTS.index(c.effect), len(c.text), c.text))
    first = replace(
        first,
        claims=tuple(
            dict.fromkeys(claim for c in (first, *causes[:_INSTANCES_TRIED]) for claim in c.claims)
        ),
        is_in_debug_information=any(cause.is_in_debug_information for cause in causes),
    )
    ids = {cause.id for cause in causes}
    if len(ids) == 1:
        return first
    rules = {rule for cause in causes for rule in (cause.rule, *cause.other_rules)} - {first.rule}
    detail = f"{first.detail}, with {counted(len(ids) - 1, 'more instance')} of its template"
    return replace(first, detail=detail, id=of_instances(ids), other_rules=tuple(sorted(rules)))


def _former_ids(sightings: Sequence[_Sighted]) -> frozenset[str]:
    if sightings[0].changed.is_separate:
        return frozenset()
    return former_ids.of_types(
        [s.changed for s in sightings],
        [s.changed for s in sightings if s.in_headers],
        [(view.pair, s.changed.differences) for s in sightings for view in s.in_debug_information],
    )
