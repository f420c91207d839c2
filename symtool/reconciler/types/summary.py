"""Makes one cause of each change, whichever source and however many instances show it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from symtool.model.causes import EFFECTS, Cause, TypeChanges, identify
from symtool.model.types import RECORDS
from symtool.reconciler.types import edits, vtables
from symtool.reconciler.types.comparison import ChangedType
from symtool.reconciler.types.differences import callback_of, subject, worst
from symtool.reconciler.types.identity import former_identity, identity
from symtool.system.text import counted, some

_DIFFERENCES_SHOWN = 2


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
    constants: Sequence[Cause] = (),
) -> TypeChanges:
    groups: dict[object, list[tuple[Cause, _Sighted]]] = defaultdict(list)
    for sighted in _joined(from_headers, from_debug_information):
        cause, old = _cause(sighted), sighted.changed.pair.old
        # The instances of a template change together.
        is_instance = "<" in old.qualified and cause.effect != "extension"
        groups[old.path if is_instance else cause.id].append((cause, sighted))
    by_symbol: dict[str, list[Cause]] = defaultdict(list)
    unreached, former_ids = list(constants), {}
    for group in groups.values():
        cause, sightings = _merged([cause for cause, _ in group]), [s for _, s in group]
        symbols = {symbol for s in sightings for view in s.views for symbol in view.symbols}
        for symbol in symbols:
            by_symbol[symbol].append(cause)
        if not symbols and cause.effect != "extension":
            unreached.append(replace(cause, is_compiled_in=True))
        former_ids[cause.id] = _former_ids(sightings)
    return TypeChanges(
        {s: tuple(causes) for s, causes in by_symbol.items()}, tuple(unreached), former_ids
    )


def _joined(
    from_headers: Iterable[ChangedType], from_debug_information: Iterable[ChangedType]
) -> list[_Sighted]:
    """Debug information adds a change where it shows something that the headers do not."""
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
    return {difference.fact for difference in changed.differences}


def _id(changed: ChangedType) -> str:
    return identity(changed.pair, changed.differences)


def _cause(sighted: _Sighted) -> Cause:
    (old, new, *_), differences = sighted.changed.pair, sighted.changed.differences
    effect = worst(view.effect for view in sighted.views) or "break"
    gravest = worst(difference.effect for difference in differences)
    texts = dict.fromkeys(d.text for d in differences if d.effect == gravest)
    holder = sighted.changed.holder
    name = callback_of(holder, new) if holder else subject(old)
    text = f"{name} {some(list(texts), _DIFFERENCES_SHOWN)}"
    if effect != "extension":
        file, line = (holder or new).file, (holder or new).line
        place = f" ({os.path.basename(file)}:{line})" if file and line else ""
        edit = edits.between(old, new) if new.is_defined else ""
        text = f"{name} {edit}{place}; {text}" if edit else text + place
    # An enumerator can travel as an int, and a virtual function is called without a symbol.
    is_compiled_in = old.kind == "enum" or (old.kind in RECORDS and bool(vtables.slots(old)))
    is_compiled_in |= old.kind == "function" and sighted.changed.pair.is_indirect
    return Cause(effect, text, _id(sighted.changed), is_compiled_in=is_compiled_in)


def _merged(causes: list[Cause]) -> Cause:
    first = min(causes, key=lambda c: (EFFECTS.index(c.effect), len(c.text), c.text))
    ids = {cause.id for cause in causes}
    if len(ids) == 1:
        return first
    others = counted(len(ids) - 1, "more instance")
    return replace(first, text=f"{first.text}, with {others} of its template", id=_of_all(ids))


def _former_ids(sightings: Sequence[_Sighted]) -> set[str]:
    """Those ids had the layout from debug information, and the rest from the headers."""
    by_headers = {
        former_identity(s.changed.pair, s.changed.differences) for s in sightings if s.in_headers
    }
    by_debug_information = {
        former_identity(view.pair, s.changed.differences)
        for s in sightings
        for view in s.in_debug_information
    }
    return {_of_all(ids) for ids in (by_headers, by_debug_information) if ids}


def _of_all(ids: set[str]) -> str:
    return identify(sorted(ids)) if len(ids) > 1 else min(ids)
