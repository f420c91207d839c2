"""Tells the structs that a library was designed to let change."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

from symtool.model.types import Type, TypeTable
from symtool.reconciler.types import layout
from symtool.reconciler.types.differences import Difference
from symtool.reconciler.types.numbering import words
from symtool.reconciler.types.usage import Usage, pointee
from symtool.scanner.headers.inline import InlineCode

# The keys of DOUBTS that headers alone can give, and that debug information cannot overrule.
DESIGNS = frozenset(("sized", "passed-with-size", "handle", "opaque", "private-data"))
# A name only ever chooses between a break and a review.
_SIZES = {"size", "sizeof", "sz"}
_OF_ITSELF = {"cb", "st", "struct", "abi", "api"}
_LEADING_MEMBERS = 3


class Growth:
    """Judges by the declarations of the old release."""

    def __init__(
        self, table: TypeTable, exports: Iterable[Type], usage: Usage, code: InlineCode | None
    ) -> None:
        """`code` is None where the types come from debug information."""
        self._table = table
        self._usage = usage
        self._code = code
        self._made: set[str] = set()
        # By struct, each function that takes a pointer to it, and where.
        self._takers: dict[str, list[tuple[Type, int]]] = defaultdict(list)
        for function in exports:
            self._made.add(pointee(function.result))
            for index, parameter in enumerate(function.parameters):
                self._takers[pointee(parameter)].append((function, index))
                self._made.add(pointee(parameter.bare.target))

    def excused(self, old: Type, new: Type, difference: Difference) -> Difference:
        """Return the difference with its doubt, if the struct was meant to change like this."""
        if difference.rule.startswith("member-") and self._is_private(old, difference):
            return difference._replace(doubt="private-data")
        is_shared = not old.name or old.methods or self._usage.is_held_by_value(old)
        if new.size <= old.size or is_shared:
            return difference
        if difference.rule == "size-changed" and _carries_size(old):
            return difference._replace(doubt="sized")
        if difference.rule == "size-changed" and self._is_passed_with_size(old):
            return difference._replace(doubt="passed-with-size")
        if difference.rule in ("size-changed", "member-moved") and self._is_handle(old):
            return difference._replace(doubt="handle")
        return difference

    def _is_private(self, record: Type, difference: Difference) -> bool:
        """Whether the member points to a struct that programs can neither open nor hand over."""
        if not self._code or difference.effect != "break":
            return False
        members = (field for field in layout.fields(record) if field.name == difference.fact[1])
        member = next((m for m in members if m.type.bare.kind == "pointer"), None)
        if not member or member.name in self._code.members:
            return False
        target = self._table.defined(member.type.bare.element)
        is_undefined = target.kind == "struct" and not target.is_defined and not target.is_foreign
        name = target.qualified
        return is_undefined and name not in self._made and not self._takers[name]

    def _is_passed_with_size(self, record: Type) -> bool:
        def has_size(function: Type, index: int) -> bool:
            named = list(zip(function.parameters, function.parameter_names, strict=False))
            return any(
                parameter.bare.kind == "integer" and not _SIZES.isdisjoint(words(name))
                for parameter, name in named[index + 1 : index + 2]
            )

        takers = self._takers[record.qualified]
        if takers:
            return all(has_size(*taker) for taker in takers)
        holders = self._holders[record.qualified]
        return bool(holders) and all(_has_size_of(record, holder) for holder in holders)

    @cached_property
    def _holders(self) -> dict[str, list[Type]]:
        """By struct, those with a member that points to it."""
        holders = defaultdict(list)
        for holder in self._table.tagged:
            for member in holder.members:
                holders[pointee(member.type)].append(holder)
        return holders

    def _is_handle(self, record: Type) -> bool:
        """The library makes it, works on it and frees it. A mere result is only made and freed."""
        name, code = record.qualified, self._code
        takers = {function for function, _ in self._takers[name]}
        can_be_freed = any(len(function.parameters) == 1 for function in takers)
        if not code or name not in self._made or len(takers) < 2 or not can_be_freed:
            return False
        aliases = (t.name for t in self._table.typedefs if t.bare.qualified == name)
        members = (field.name.partition(".")[0] for field in layout.fields(record))
        return code.members.isdisjoint(members) and not code.mentions([record.name, *aliases])


def _carries_size(record: Type) -> bool:
    """Whether a number at its start is its own size or version. A buffer's follows a pointer."""
    leading = record.members[:_LEADING_MEMBERS]
    own = _SIZES | _OF_ITSELF | set(words(record.name))
    for member in takewhile(lambda member: member.type.bare.kind in ("integer", "enum"), leading):
        *before, last = words(member.name) or [""]
        if last == "version" or (last in _SIZES and own.issuperset(before)):
            return True
    return False


def _has_size_of(record: Type, holder: Type) -> bool:
    """Whether a number in the holder is named after the record and its size, as `item_size` is."""
    own = words(record.name)
    for member in (member for member in holder.members if member.type.bare.kind == "integer"):
        *before, last = words(member.name) or [""]
        if before and last in _SIZES and all(any(o.startswith(w) for o in own) for w in before):
            return True
    return False
