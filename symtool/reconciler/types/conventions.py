"""Compares what offsets do not show: alignment, bit-fields, and how a value travels in a call."""

from collections.abc import Iterator

from symtool.model.types import Type
from symtool.reconciler.types import layout
from symtool.reconciler.types.differences import Difference, found, now
from symtool.reconciler.types.usage import Usage


class Conventions:
    def __init__(self, usage: Usage, pointer_size: int, may_guess: bool) -> None:
        """`may_guess`: at what this source does not give, as no other gives it either."""
        self._usage = usage
        self._pointer_size = pointer_size
        self._may_guess = may_guess
        self._alignments: dict[Type, int] = {}

    def of_record(self, old: Type, new: Type) -> Iterator[Difference]:
        yield from _bit_fields(old, new)
        yield from self._alignment(old, new)
        if self._usage.is_passed_by_value(old):
            yield from self._triviality(old, new)

    def _alignment(self, old: Type, new: Type) -> Iterator[Difference]:
        if old.alignment and new.alignment:
            was, now = old.alignment // 8, new.alignment // 8
        elif self._may_guess:
            was, now = self._least_alignment(old) // 8, self._least_alignment(new) // 8
        else:
            return
        # A new size says enough, unless an attribute is behind the alignment.
        is_resized = old.size != new.size
        if was != now and (not is_resized or self._has_attribute(old) or self._has_attribute(new)):
            is_sure = was < now and self._usage.is_allocated_by_programs(old)
            fact = "attribute" if is_resized else "alignment", was, now
            doubt = "" if is_sure else "allocation"
            yield found("alignment-changed", *fact, old=was, new=now, doubt=doubt)

    def _least_alignment(self, record: Type) -> int:
        natural = layout.natural_alignment(record, self._alignments)
        # 32-bit architectures differ in how they align what is wider than a pointer.
        return natural if self._pointer_size > 32 else min(natural, 32)

    def _has_attribute(self, record: Type) -> bool:
        """Whether it is more aligned than its parts ask for."""
        parts = (part.type.bare.alignment or 0 for part in (*record.bases, *record.members))
        natural = max(
            layout.natural_alignment(record, self._alignments), *parts, self._pointer_size
        )
        return (record.alignment or 0) > natural

    def of_foreign(self, old: Type, new: Type) -> Iterator[Difference]:
        """Yield a change in how a dependency's template is passed, which our types can cause."""
        if self._usage.is_passed_by_value(old) and old.arguments:
            yield from self._triviality(old, new)

    def _triviality(self, old: Type, new: Type) -> Iterator[Difference]:
        is_known = old.is_trivial is not None and new.is_trivial is not None
        was, is_now = (t.is_trivial if is_known else _seems_trivial(t) for t in (old, new))
        if was == is_now or not (is_known or self._may_guess):
            return
        doubt = "" if is_known else "inferred"
        before, after = _parts(old), _parts(new)
        if _has_copy_or_destructor(old) != _has_copy_or_destructor(new):
            yield found("passing-changed", "destructor", "gained" if was else "lost", doubt=doubt)
        # A part that has changed so answers for itself.
        elif not was or not any(before.get(name) and after[name] is False for name in after):
            is_by_part = _are_parts_trivial(old) != _are_parts_trivial(new) or not is_known
            fact = "copying of a part" if is_by_part else "copying"
            yield found("passing-changed", fact, now=now(not was), doubt=doubt)


def _bit_fields(old: Type, new: Type) -> Iterator[Difference]:
    before, after = (
        {field.name: field for field in layout.fields(side, {base.name for base in side.bases})}
        for side in (old, new)
    )
    for name in (name for name in before if name in after and not layout.is_reserved_name(name)):
        was, now = before[name], after[name]
        if was.width is None or now.width is None or was.width == now.width:
            continue
        widths = was.width or was.type.size, now.width or now.type.size
        if widths[0] != widths[1]:
            fact = "width" if was.width and now.width else "bit-field", name, was.width, now.width
            doubt = "private" if was.is_private else ""
            yield found("member-retyped", *fact, old=widths[0], new=widths[1], doubt=doubt)


def _has_copy_or_destructor(record: Type) -> bool:
    def is_copy(function: Type) -> bool:
        parameters = [parameter.bare.element.qualified for parameter in function.parameters]
        return parameters == [record.qualified]

    return any(m.is_destructor or (m.is_constructor and is_copy(m.type)) for m in record.methods)


def _parts(record: Type) -> dict[str, bool | None]:
    """Whether each type that it holds by value is trivial."""
    parts = (layout.item(part.type) for part in (*record.bases, *record.members))
    return {part.qualified: part.is_trivial for part in parts if part.name}


def _are_parts_trivial(record: Type) -> bool:
    is_dynamic = any(method.slot is not None for method in record.methods)
    return not is_dynamic and False not in _parts(record).values()


def _seems_trivial(record: Type) -> bool:
    """Whether nothing in the record shows a destructor or a copy constructor.

    Debug information leaves out inline functions, so a dependency's class may have any.
    """
    parts = (record, *(layout.item(field.type) for field in layout.fields(record)))
    return not any(_has_copy_or_destructor(p) or (p.is_foreign and p.scope) for p in parts)
