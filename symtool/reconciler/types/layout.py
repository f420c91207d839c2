"""Takes a type apart into the members, and the plain values, that lie at each offset."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from symtool.model.types import RECORDS, DataMember, Type

MOST_VALUES = 4096
TWO_WORDS = 128
_DEEPEST = 64
_RESERVED = re.compile(
    r"(\w*_)?(reserved|unused|spare(?![a-z])|rsvd|dummy|filler)\w*|_*(\w+__?|m)?pad(ding)?_?\d*_*",
    re.IGNORECASE,
)


def is_reserved(member: DataMember) -> bool:
    """Whether its name says that it only holds space."""
    *outer, last = member.name.split(".")
    is_handle = member.type.bare.kind == "pointer" and member.type.bare.element.kind in RECORDS
    return (is_reserved_name(last) and not is_handle) or any(map(is_reserved_name, outer))


def is_reserved_name(name: str) -> bool:
    return bool(_RESERVED.fullmatch(name))


def fields(record: Type, whole_bases: Collection[str] = (), depth: int = 0) -> Iterator[DataMember]:
    """Return its members. Those of a base class or an unnamed struct count as its own."""
    if depth > _DEEPEST:
        return
    for base in record.bases:
        if base.name not in whole_bases and not base.is_virtual:
            yield from (_inside(base, "", f) for f in fields(base.type.bare, (), depth + 1))
    for member in record.members:
        bare = member.type.bare
        if bare.kind in RECORDS and not bare.name:
            yield from (_inside(member, member.name, f) for f in fields(bare, (), depth + 1))
        else:
            yield member


def values(members: Iterable[DataMember]) -> list[DataMember] | None:
    """The numbers and pointers that they are made of; None if there are too many."""
    parts = (part for member in members for part in _parts(member, 0))
    first = list(islice(parts, MOST_VALUES + 1))
    return list(filter(None, first)) if len(first) <= MOST_VALUES else None


def item(type_: Type) -> Type:
    """Return what it holds by value: itself, unless it is an array."""
    bare = type_.bare
    return bare.element if bare.kind == "array" else bare


def may_fit_registers(result: Type) -> bool:
    """Whether some architecture may return it in registers.

    Beyond two words, only some architectures return a struct there, and only one of floats.
    """
    if result.size <= TWO_WORDS:
        return True
    parts = values([DataMember("", 0, result)]) or ()
    return bool(parts) and all(part.type.bare.kind == "float" for part in parts)


def has_same_floating_words(old: Type, new: Type) -> bool:
    """Guess whether amd64 passes both alike, for types that no compiler can be asked about."""

    def floating(record: Type) -> set[int]:
        parts = (values(fields(record)) if record.size <= TWO_WORDS else None) or ()
        words = {part.offset // 64 for part in parts if part.type.bare.kind == "float"}
        return words - {part.offset // 64 for part in parts if part.type.bare.kind != "float"}

    return floating(old) == floating(new)


def is_packed(member: DataMember) -> bool:
    """Whether a number or pointer lies where no architecture would put it of its own accord."""
    bare = member.type.bare
    is_plain = bare.kind in ("integer", "float", "pointer", "enum") and bare.size > 0
    return is_plain and member.offset % min(bare.size, 32) != 0


def natural_alignment(record: Type, known: dict[Type, int], depth: int = 0) -> int:
    """Return the alignment that its members ask for. `known` keeps the answers."""
    bare = record.bare
    if bare not in known and depth < _DEEPEST:
        known[bare] = 8
        if bare.kind == "array":
            known[bare] = natural_alignment(bare.target, known, depth + 1)
        elif bare.kind in RECORDS:
            parts = [
                natural_alignment(m.type, known, depth + 1) for m in (*bare.bases, *bare.members)
            ]
            # A packed struct's size need not be a multiple of what its members ask for.
            known[bare] = min(max(parts, default=8), bare.size & -bare.size or 8)
        else:
            known[bare] = (bare.size & -bare.size or 8) // (2 if bare.is_complex else 1)
    return known.get(bare, 8)


def _parts(member: DataMember, depth: int) -> Iterator[DataMember | None]:
    """Yield the numbers and pointers in a member.

    None stands for a struct or array, so that empty ones count towards the limit too.
    """
    bare = member.type.bare
    if depth > _DEEPEST or bare.kind not in (*RECORDS, "array") or is_reserved(member):
        yield member
        return
    yield None
    if bare.kind == "array":
        for index in range(bare.length):
            offset = member.offset + index * bare.element.size
            yield from _parts(member._replace(offset=offset, type=bare.target), depth + 1)
    else:
        for field in fields(bare):
            yield from _parts(_inside(member, member.name, field), depth + 1)


def _inside(outer: DataMember, prefix: str, inner: DataMember) -> DataMember:
    name = f"{prefix}.{inner.name}" if prefix else inner.name
    is_private = inner.is_private or (outer.is_private and bool(prefix))
    return inner._replace(name=name, offset=outer.offset + inner.offset, is_private=is_private)
