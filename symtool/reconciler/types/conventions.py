"""What abidw leaves out, from the headers if clang read both: alignment, and how values travel."""

from collections.abc import Iterator

from symtool.model.interface import Layout
from symtool.reconciler.types import layout
from symtool.reconciler.types.exposure import Exposures, HeaderIndex
from symtool.reconciler.types.findings import Finding
from symtool.reconciler.types.usage import Usage
from symtool.scanner.corpus import Type

_IN_REGISTERS = 128


class Conventions:
    def __init__(self, exposures: Exposures, usage: Usage, pointer_size: int) -> None:
        self._sides = exposures.old, exposures.new
        self._usage = usage
        self._pointer_size = pointer_size
        self._alignments: dict[Type, int] = {}
        self._calls = [
            {symbol: found for found in side.interface.declarations for symbol in found.symbols}
            for side in self._sides
            if side.interface
        ]

    def of_record(self, old: Type, new: Type) -> Iterator[Finding]:
        before, after = map(_layout, self._sides, (old, new))
        if before and after:
            alignments = before.alignment, after.alignment
            is_trivial = before.is_trivial, after.is_trivial
            widths = dict(after.bit_fields)
            for name, width in before.bit_fields:
                if widths.get(name, width) != width and not layout.is_reserved_name(name):
                    text = f"changed its member {name} from {width} to {widths[name]} bits"
                    yield Finding("break", text, is_from_headers=True)
        else:
            alignments = self._alignment(old), self._alignment(new)
            is_trivial = _seems_trivial(old), _seems_trivial(new)
        # Where the size differs too, that says enough.
        if alignments[0] != alignments[1] and old.size == new.size:
            is_sure = alignments[0] < alignments[1] and self._usage.is_allocated_by_programs(old)
            text = "changed its alignment from {} to {} bytes".format(*alignments)
            yield Finding("break" if is_sure else "undecided", text, is_from_headers=True)
        if not self._usage.is_passed_by_value(old):
            return
        if old.size == new.size and _floating_words(old) != _floating_words(new):
            yield Finding("break", "is now passed in other registers")
        if is_trivial[0] != is_trivial[1]:
            verb = "gained" if is_trivial[0] else "lost"
            text = f"{verb} a destructor or copy constructor, which changes how it is passed"
            # Without headers, one that is inline in the other release goes unseen.
            yield Finding("break" if before and after else "undecided", text, is_from_headers=True)

    def of_function(self, symbol: str, old: Type, new: Type) -> Iterator[Finding]:
        declared = [side[symbol] for side in self._calls if symbol in side]
        if len({found.convention for found in declared}) > 1:
            yield Finding("break", "changed its calling convention", is_from_headers=True)
        names = [found.parameter_names for found in declared if any(found.parameter_names)]
        before, after = names if len(names) == 2 else (old.parameter_names, new.parameter_names)
        if all(before) and before != after and sorted(before) == sorted(after):
            text = f"reordered its parameters to ({', '.join(after)})"
            yield Finding("undecided", text, is_from_headers=True)

    def _alignment(self, record: Type) -> int:
        natural = layout.natural_alignment(record, self._alignments)
        # 32-bit architectures differ in how they align what is wider than a pointer.
        return (natural if self._pointer_size > 32 else min(natural, 32)) // 8


def _layout(headers: HeaderIndex, record: Type) -> Layout | None:
    found = {definition.layout for definition in headers.definitions(record)}
    return found.pop() if len(found) == 1 else None


def _floating_words(record: Type) -> set[int]:
    """Which of a small struct's 64-bit words hold floating-point numbers and nothing else."""
    found = layout.values(layout.fields(record)) if record.size <= _IN_REGISTERS else None
    floating = {value.offset // 64 for value in found or () if value.type.bare.kind == "float"}
    return floating - {
        value.offset // 64 for value in found or () if value.type.bare.kind != "float"
    }


def _seems_trivial(record: Type) -> bool:
    def is_copy(parameters: list[Type]) -> bool:
        return len(parameters) == 1 and parameters[0].bare.element.qualified == record.qualified

    return not any(
        method.is_destructor or (method.is_constructor and is_copy(method.type.parameters))
        for method in record.methods
    )
