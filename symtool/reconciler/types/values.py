"""Whether the bytes of a parameter, member or variable still mean the same."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from symtool.model.causes import EFFECTS, Effect
from symtool.model.types import LONGEST_CHAIN, RECORDS, TAGGED, DataMember, Type, TypeTable
from symtool.reconciler.types import layout
from symtool.reconciler.types.differences import Difference, Pair, describe, found, worst
from symtool.reconciler.types.exposure import Exposures

_WHOLE_NUMBERS = ("integer", "enum")
_AGGREGATES = (*RECORDS, "array")
_DEEPEST = 40
# These return a small struct as they would its one member. Others use memory, for some or all.
_RETURNING_IN_REGISTERS = {"amd64", "arm64", "loong64", "mips64el", "ppc64el", "riscv64", "x32"}
# Among a template's arguments.
_VALUE = re.compile(r"\b\d+")


class Match(NamedTuple):
    """`effect` is None if nothing differs outside `pairs`, which are compared in their turn."""

    effect: Effect | None = None
    pairs: tuple[Pair, ...] = ()


class Position(NamedTuple):
    """Where a value stands: the rule for a change of its type, its key in ids, and its words."""

    rule: str
    key: object
    words: str


class Values:
    def __init__(self, new: TypeTable, exposures: Exposures, arch: str) -> None:
        self._arch = arch
        self._new = new
        self._exposures = exposures
        self._replacements: dict[tuple[Type, Type, bool], Match] = {}
        self._depth = 0

    def changes(
        self, what: Position, old: Type, new: Type, is_indirect: bool = False
    ) -> Iterator[Difference | Pair]:
        effect, pairs = self.match(old, new, is_indirect)
        yield from pairs
        if effect:
            yield _retyped(effect, what, old, new)

    def passed(
        self, what: Position, old: Type, new: Type, is_result: bool = False
    ) -> Iterator[Difference | Pair]:
        """Compare a parameter or result, whose bytes must also travel the same way."""
        effect, pairs = self.match(old, new)
        yield from pairs
        if effect := worst([effect, self._travel(old.bare, new.bare, is_result)]):
            yield _retyped(effect, what, old, new)

    def _travel(self, old: Type, new: Type, is_result: bool) -> Effect | None:
        records = [side for side in (old, new) if side.kind in RECORDS]
        is_same = len(records) == 2 and not self._is_replaced(old, new)
        if not records or is_same or "unknown" in (old.kind, new.kind):
            return None
        is_trivial = {side.is_trivial if side in records else True for side in (old, new)}
        if is_trivial == {True, False}:
            return "break"
        # Debug information does not tell whether a class is copied bit by bit.
        if len(records) == 1 and None in is_trivial and (records[0].scope or records[0].methods):
            return "undecided"
        is_moved = is_result and len(records) == 1 and self._arch not in _RETURNING_IN_REGISTERS
        return "undecided" if is_moved else None

    def match(self, old: Type, new: Type, is_indirect: bool = False) -> Match:
        is_in_buffer = is_indirect
        for _ in range(LONGEST_CHAIN):
            # One change to a typedef is one cause, however many declarations use it.
            if old.kind == new.kind == "typedef" and old.qualified == new.qualified:
                return Match(pairs=(Pair(old, new, is_indirect),))
            old, new = old.bare, new.bare
            kinds = old.kind, new.kind
            if "unknown" in kinds or (is_indirect and "void" in kinds):
                return Match()
            if old.kind == new.kind == "pointer":
                is_indirect = True
            elif not (old.kind == new.kind == "array" and _are_equally_long(old, new)):
                break
            old, new, is_in_buffer = old.target, new.target, True
        if old.kind == new.kind and old.kind in (*TAGGED, "function"):
            if not self._is_replaced(old, new):
                return Match(pairs=(Pair(old, new, is_indirect),))
            return self._replacement(old, new, is_indirect)
        if old.kind in _AGGREGATES or new.kind in _AGGREGATES:
            return self._replacement(old, new, is_indirect)
        return Match(_between_scalars(old, new, is_in_buffer))

    def overlay(self, old: Iterable[DataMember], new: Iterable[DataMember]) -> Match:
        """Whether `new` has, whatever its names, each value of `old` at the same offset."""
        before, after = layout.values(old), layout.values(new)
        if before is None or after is None:
            return Match("undecided")
        by_offset, by_name = defaultdict(list), defaultdict(set)
        for value in after:
            by_offset[value.offset].append(value)
            by_name[value.name.rpartition(".")[2]].add(value.offset)
        matches = []
        for value in (value for value in before if not layout.is_reserved(value)):
            places = by_name.get(value.name.rpartition(".")[2], ())
            is_moved = len(places) == 1 and value.offset not in places and value.name
            rivals = [] if is_moved and _is_only(value, before) else by_offset[value.offset]
            options = (
                Match("undecided") if layout.is_reserved(r) else self.match(value.type, r.type)
                for r in rivals
            )
            matches.append(max(options, key=_mildness, default=Match("break")))
        pairs = tuple(pair for match in matches for pair in match.pairs)
        return Match(worst(match.effect for match in matches), pairs)

    def _is_replaced(self, old: Type, new: Type) -> bool:
        """Whether another type took its place. One that is gone may only have been renamed."""
        if old.kind == "function" or old.qualified == new.qualified:
            return False
        return old.is_foreign or new.is_foreign or old.qualified in self._new.named

    def _replacement(self, old: Type, new: Type, is_indirect: bool) -> Match:
        key = old, new, is_indirect
        if key not in self._replacements and self._depth < _DEEPEST:
            # A type that leads back to itself is judged by its other parts.
            self._replacements[key] = Match()
            self._depth += 1
            self._replacements[key] = self._compare_replacement(*key)
            self._depth -= 1
        return self._replacements.get(key, Match("undecided"))

    def _compare_replacement(self, old: Type, new: Type, is_indirect: bool) -> Match:
        if old.kind == new.kind == "enum":
            is_kept = old.enumerators.items() <= new.enumerators.items()
            return Match("break" if old.size != new.size else None if is_kept else "undecided")
        is_regrouped = min(len(old.dimensions), len(new.dimensions)) > 1
        if _points_at(old, new) or _points_at(new, old) or is_regrouped:
            return Match("break")
        if old.arguments and old.path == new.path:
            return self._instances(old, new)
        if not old.is_defined or not new.is_defined:
            is_respelled = old.is_foreign and old.path == new.path
            return Match(None if is_respelled else "undecided")
        if is_indirect and old.kind in RECORDS and self._exposures.of(old, old) == "opaque":
            return Match("undecided")
        if _is_bytes(old, is_indirect) and (is_indirect or old.size == new.size):
            return Match("undecided")
        if old.size != new.size:
            is_part = is_indirect and (_starts_with(old, new) or _starts_with(new, old))
            return Match("undecided" if is_part else "break")
        match = self.overlay([DataMember("", 0, old)], [DataMember("", 0, new)])
        # Of a dependency's template, headers give only the arguments.
        is_other = _names(old) != _names(new) or old.arguments or new.arguments
        if old.kind == new.kind and old.kind in RECORDS and is_other:
            return match._replace(effect=match.effect or "undecided")
        return match

    def _instances(self, old: Type, new: Type) -> Match:
        """Compare two instances of one template of a dependency."""
        pairs = zip(old.arguments, new.arguments, strict=False)
        matches = [self.match(was, now, is_indirect=True) for was, now in pairs]
        effects = [match.effect for match in matches]
        is_resized = old.is_defined and new.is_defined and old.size != new.size
        values = [_VALUE.findall(side.name) for side in (old, new)]
        if is_resized or len(old.arguments) != len(new.arguments) or values[0] != values[1]:
            effects.append("break")
        return Match(worst(effects), tuple(pair for match in matches for pair in match.pairs))


def _retyped(effect: Effect, what: Position, old: Type, new: Type) -> Difference:
    rule = what.rule if effect == "break" else "type-reinterpreted"
    return found(rule, "retyped", what.key, what=what.words, old=describe(old), new=describe(new))


def _between_scalars(old: Type, new: Type, is_in_buffer: bool) -> Effect | None:
    if old.size != new.size or (old.kind != new.kind and "float" in (old.kind, new.kind)):
        return "break"
    if old.kind == new.kind == "float":
        # long double and _Float128 can have one size, and so can double and complex float.
        is_alike = (old.is_complex, old.is_extended) == (new.is_complex, new.is_extended)
        return None if is_alike else "break"
    if old.kind == new.kind == "integer":
        is_text = old.size == 8 and (is_in_buffer or "char" in (old.name, new.name))
        return None if is_text or old.is_unsigned == new.is_unsigned else "undecided"
    if old.kind == new.kind or (old.kind in _WHOLE_NUMBERS and new.kind in _WHOLE_NUMBERS):
        return None
    return "undecided"


def _are_equally_long(old: Type, new: Type) -> bool:
    # [], [0] and [1] all end a struct of varying length.
    lengths = {old.length, new.length}
    return list(old.dimensions) == list(new.dimensions) or (0 in lengths and lengths <= {0, 1})


def _is_bytes(type_: Type, is_indirect: bool) -> bool:
    """Whether it is plain storage, which can hold anything."""
    unit = type_.element if type_.kind == "array" else type_ if is_indirect else None
    return unit is not None and unit.kind == "integer" and unit.size == 8


def _points_at(pointer: Type, target: Type) -> bool:
    return pointer.kind == "pointer" and describe(pointer.element) == describe(target)


def _starts_with(outer: Type, inner: Type) -> bool:
    parts = [m.type.bare for m in (*outer.bases, *outer.members) if not m.offset]
    parts += [outer.element] if outer.kind == "array" else []
    return any(describe(part) == describe(inner) for part in parts)


def _is_only(value: DataMember, among: Iterable[DataMember]) -> bool:
    name = value.name.rpartition(".")[2]
    return sum(other.name.rpartition(".")[2] == name for other in among) == 1


def _names(record: Type) -> list[str]:
    return [field.name for field in layout.fields(record)]


def _mildness(match: Match) -> int:
    return EFFECTS.index(match.effect) if match.effect else len(EFFECTS)
