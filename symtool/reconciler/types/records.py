"""Compares the layout of a struct, class or union that programs can see."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from symtool.model.types import DataMember, Type
from symtool.reconciler.types import layout, vtables
from symtool.reconciler.types.differences import Difference, Pair, describe, found, listed, resized
from symtool.reconciler.types.usage import Usage
from symtool.reconciler.types.values import Position, Values

_OF_BASES = "base-class-changed"


class RecordComparison:
    def __init__(self, old: Type, new: Type, values: Values, usage: Usage) -> None:
        self._old, self._new = old, new
        self._values = values
        self._usage = usage
        shared = {base.name for base in old.bases} & {base.name for base in new.bases}
        self._before, self._after = (_by_name(side, shared) for side in (old, new))
        self._is_displaced = self._is_displaced_by_member() or self._is_displaced_by_clang()

    def changes(self) -> Iterator[Difference | Pair]:
        if self._old.size != self._new.size and not self._is_displaced:
            is_allocated = self._usage.is_allocated_by_programs(self._old)
            yield resized(self._old, self._new, "" if is_allocated else "allocation")
        yield from self._members()
        yield from self._virtual_bases()
        yield from vtables.compare(self._old, self._new)

    def _is_displaced_by_member(self) -> bool:
        """Whether it is declared as before, around a member whose own change explains the rest."""
        if self._old.kind == "union" or list(self._before) != list(self._after):
            return False
        members = zip(self._before.values(), self._after.values(), strict=True)
        resized = [(a.type, b.type) for a, b in members if a.type.size != b.type.size]
        matches = [self._values.match(*types) for types in resized]
        return bool(matches) and all(match.pairs and not match.effect for match in matches)

    def _is_displaced_by_clang(self) -> bool:
        """Whether only clang lays it out differently.

        Before version 16, clang reuses the padding of a base that has `= default`. GCC does not.
        """
        before, after = (
            [(name, m.type.size, m.width) for name, m in members.items()]
            for members in (self._before, self._after)
        )
        bases = zip(self._old.bases, self._new.bases, strict=False)
        return before == after and any(
            old.has_defaults != new.has_defaults
            and all(t.is_pod and not any(m.is_private for m in t.members) for t in (old, new))
            for old, new in ((a.type.bare, b.type.bare) for a, b in bases)
        )

    def _members(self) -> Iterator[Difference | Pair]:
        before, after = self._before, self._after
        used = {name: member for name, member in before.items() if not layout.is_reserved(member)}
        staying = _Offsets(
            [m for name, m in after.items() if name not in used or used[name].offset == m.offset]
        )
        heirs: set[str] = set()
        for name, member in used.items():
            if name in after:
                results = list(self._kept(member, after[name]))
            else:
                successors = staying.overlapping(member)
                heirs.update(successor.name for successor in successors)
                results = list(self._renamed(member, successors))
            for item in results:
                if isinstance(item, Difference) and member.is_private:
                    yield item._replace(doubt="private")
                elif isinstance(item, Difference) and name.startswith("__"):
                    yield item._replace(doubt=item.doubt or "reserved-name")
                elif isinstance(item, Pair) and member.is_private:
                    yield item._replace(is_doubtful=item.is_indirect)
                else:
                    yield item
        for name in (name for name in before if name in after and name not in used):
            if not _has_given_way(before[name], after[name]):
                kept = self._kept(before[name], after[name])
                yield from (d._replace(doubt="reserved") for d in kept if isinstance(d, Difference))
        gained = [
            name
            for name, member in after.items()
            if name not in used and name not in heirs and not layout.is_reserved(member)
        ]
        if gained and not all(after[name].is_private for name in gained):
            yield found("member-added", "gained", names=f"the member {listed(gained)}")

    def _kept(self, old: DataMember, new: DataMember) -> Iterator[Difference | Pair]:
        what = Position("member-retyped", _key(old), _called(old))
        if old.offset != new.offset and not self._is_displaced:
            unit, size = ("bit", 1) if old.offset % 8 or new.offset % 8 else ("byte", 8)
            was, now = old.offset // size, new.offset // size
            yield found(
                "member-moved", "moved", what.key, what=what.words, unit=unit, old=was, new=now
            )
        yield from self._values.changes(what, old.type, new.type)

    def _renamed(
        self, old: DataMember, successors: list[DataMember]
    ) -> Iterator[Difference | Pair]:
        twins = [new for new in successors if (new.offset, new.type.size) == _extent(old)]
        for new in (new for new in twins if not layout.is_reserved(new)):
            effect, pairs = self._values.match(old.type, new.type)
            if not effect:
                yield from pairs
                return
        effect, pairs = self._values.overlay([old], successors)
        yield from pairs
        if effect and len(twins) == 1:
            rule = "member-retyped" if effect == "break" else "type-reinterpreted"
            was, now = (f"{describe(member.type)} {member.name}" for member in (old, *twins))
            yield found(rule, "replaced", _key(old), old=was, new=now)
        elif effect:
            doubt = "" if effect == "break" else "reused"
            yield found("member-removed", "lost", _key(old), what=_called(old), doubt=doubt)

    def _virtual_bases(self) -> Iterator[Difference | Pair]:
        after = {base.name: base for base in self._new.bases}
        was, now = ([b.name for b in side.bases if b.is_virtual] for side in (self._old, self._new))
        if was != now and sorted(was) == sorted(now):
            yield found(_OF_BASES, "virtual bases")
        for base in self._old.bases:
            other = after.get(base.name)
            if other and base.is_virtual != other.is_virtual:
                yield found(_OF_BASES, "base virtual", _key(base), base=base.name)
            elif other and base.is_virtual:
                yield Pair(base.type.bare, other.type.bare)
            elif not other and base.is_virtual and base.name in _virtual_ancestors(self._new):
                continue
            elif not other and (base.is_virtual or vtables.slots(base.type.bare)):
                yield from self._lost_base(base)

    def _lost_base(self, base: DataMember) -> Iterator[Difference | Pair]:
        """Compare the vtable of a base class that is gone.

        Its data members are compared elsewhere.
        """
        place = base.offset, base.is_virtual
        heirs = [b for b in self._new.bases if (b.offset, b.is_virtual) == place]
        if not heirs:
            yield found(_OF_BASES, "base lost", _key(base), base=base.name)
            return
        before, after = (vtables.slots(side.type.bare) for side in (base, heirs[0]))
        for slot, method in before.items():
            if slot in after and after[slot].name == method.name:
                yield Pair(method.type, after[slot].type)
            else:
                yield found(
                    _OF_BASES, "base replaced", _key(base), base=base.name, new=heirs[0].name
                )
                return


def of_derivation(old: Type, new: Type) -> Iterator[Difference]:
    """Yield what matters to a program that derives from a class, or converts it to a base."""
    was, now = (sorted(base.name for base in side.bases) for side in (old, new))
    if was != now:
        yield found("declaration-changed", "bases", old=", ".join(was), new=", ".join(now))
    used = new.size if new.data_size is None else new.data_size
    constructors = [method for method in old.methods if method.is_constructor]
    can_derive = not constructors or not all(method.is_private for method in constructors)
    if old.data_size is not None and old.data_size < used and can_derive and old.size == new.size:
        doubt = "" if vtables.length(old) else "derivation"
        sizes = {"old": old.data_size // 8, "new": used // 8}
        yield found("data-size-changed", "data size", doubt=doubt, **sizes)


class _Offsets:
    """Finds the members that share bytes with another."""

    def __init__(self, members: list[DataMember]) -> None:
        self._members = sorted(members, key=lambda member: member.offset)
        self._starts = [member.offset for member in self._members]
        self._farthest = list(accumulate(map(_end, self._members), max))

    def overlapping(self, member: DataMember) -> list[DataMember]:
        first = bisect_right(self._farthest, member.offset)
        near = self._members[first : bisect_left(self._starts, _end(member))]
        return [other for other in near if _end(other) > member.offset]


def _by_name(record: Type, whole_bases: set[str]) -> dict[str, DataMember]:
    bases = [
        base._replace(name=f"base class {base.name}", is_private=False)
        for base in record.bases
        if base.name in whole_bases and not base.is_virtual
    ]
    members: dict[str, DataMember] = {}
    for member in (*bases, *layout.fields(record, whole_bases)):
        # Two base classes can each have a member of one name.
        is_taken = not member.name or member.name in members
        name = f"{member.name} at bit {member.offset}".strip() if is_taken else member.name
        members[name] = member._replace(name=name)
    return members


def _virtual_ancestors(record: Type) -> set[str]:
    """The virtual bases that it has, be it through other bases."""
    seen, pending = set(record.bases), list(record.bases)
    while pending:
        inherited = set(pending.pop().type.bare.bases) - seen
        seen |= inherited
        pending += inherited
    return {base.name for base in seen if base.is_virtual}


def _has_given_way(old: DataMember, new: DataMember) -> bool:
    """Whether it behaves as space that is held does: it shrinks, or is one of a numbered row.

    A `padding` that moves as it is, or takes another type, may well be a real member.
    """
    is_marked = old.name[-1].isdigit() or old.name.startswith("_") or "." in old.name
    is_smaller = (new.width or new.type.size) < (old.width or old.type.size)
    is_bit_field = old.width or old.offset % 8 or new.offset % 8
    is_filler = old.type.bare.kind == "array" or old.type.bare.element.kind == "function"
    return bool(is_marked or is_smaller or is_bit_field or is_filler)


def _key(member: DataMember) -> str:
    """Return its name, without what the sources and architectures spell differently."""
    return member.name.partition("<")[0].partition(" at bit ")[0]


def _called(member: DataMember) -> str:
    if member.name.startswith("base class "):
        return f"its {member.name}"
    return f"its {'private ' if member.is_private else ''}member {member.name}"


def _extent(member: DataMember) -> tuple[int, int]:
    return member.offset, member.type.size


def _end(member: DataMember) -> int:
    return member.offset + max(member.type.size, 1)
