"""Works out who allocates each struct of the old release: programs, or perhaps only the library."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from symtool.model.types import RECORDS, Type, TypeTable
from symtool.reconciler.types import layout


class _Use(NamedTuple):
    type: Type
    is_to_library: bool
    is_indirect: bool = False


class Usage:
    def __init__(
        self, table: TypeTable, declarations: Iterable[Type], is_opaque: Callable[[Type], bool]
    ) -> None:
        self._table = table
        self._is_opaque = is_opaque
        self._allocated: set[str] = set()
        self._passed: set[str] = set()
        self._given: set[str] = set()
        self._handed_out: set[str] = set()
        pending = [_Use(declared, is_to_library=False) for declared in declarations]
        seen = set(pending)
        while pending:
            for use in self._parts(*pending.pop()):
                if use not in seen:
                    seen.add(use)
                    pending.append(use)

    def is_handed_out(self, record: Type) -> bool:
        return record.qualified in self._handed_out

    def is_held_by_value(self, record: Type) -> bool:
        """Whether a parameter, a variable, an array or another struct has room for one."""
        return record.qualified in self._allocated

    def is_passed_by_value(self, record: Type) -> bool:
        return record.qualified in self._passed

    def is_allocated_by_programs(self, record: Type) -> bool:
        """Whether old programs surely hold its size. False means that nobody can tell."""
        name = record.qualified
        if any(method.is_constructor and not method.is_private for method in record.methods):
            return True
        is_only_given = name in self._given and name not in self._handed_out
        return not name or name in self._allocated or is_only_given

    def _parts(self, type_: Type, is_to_library: bool, is_indirect: bool) -> Iterator[_Use]:
        bare = self._table.defined(type_.bare)
        if bare.kind == "pointer":
            yield _Use(bare.target, is_to_library, is_indirect=True)
            # The library answers through a pointer to a pointer.
            if bare.element.kind == "pointer":
                yield _Use(bare.target, is_to_library=False)
        elif bare.kind == "array":
            yield _Use(bare.target, is_to_library)
        elif bare.kind == "function":
            # The side that is given a function calls it.
            arguments = list(filter(None, (bare.this, *bare.parameters)))
            yield from (_Use(argument, not is_to_library) for argument in arguments)
            results = [bare.result] if layout.may_fit_registers(bare.result) else []
            self._pass([*results, *bare.parameters])
            returned = pointee(bare.result)
            if not (returned and arguments and returned == pointee(arguments[0])):
                yield _Use(bare.result, is_to_library)
        elif bare.kind in RECORDS:
            (self._given if is_to_library else self._handed_out).add(bare.qualified)
            if not is_indirect:
                self._allocated.add(bare.qualified)
            elif self._is_opaque(bare):
                return
            for member in (*bare.bases, *bare.members):
                # A union may have room for its member to grow.
                is_shared = bare.kind == "union" and member.type.bare.kind in RECORDS
                yield _Use(member.type, is_to_library, is_indirect=is_shared)
                if is_shared:
                    self._handed_out.add(member.type.bare.qualified)
            yield from (_Use(argument, is_to_library, True) for argument in bare.arguments)
            yield from (_Use(m.type, False) for m in bare.methods if m.slot is not None)

    def _pass(self, pending: list[Type]) -> None:
        while pending:
            bare = pending.pop().bare
            if bare.kind in RECORDS and (not bare.name or bare.qualified not in self._passed):
                self._passed.add(bare.qualified)
                # What always travels in memory does so whatever its parts are like.
                parts = () if bare.is_trivial is False else (*bare.bases, *bare.members)
                pending += [layout.item(part.type) for part in parts]


def pointee(type_: Type) -> str:
    return type_.bare.element.qualified if type_.bare.kind == "pointer" else ""
