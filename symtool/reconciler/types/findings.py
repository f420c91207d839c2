"""What comparing one pair of types yields, and how types are named in words and in digests."""

from collections.abc import Iterable
from typing import NamedTuple

from symtool.model.causes import EFFECTS, Effect
from symtool.scanner.corpus import RECORDS, Type

_DEEPEST = 6
_LONGEST_LIST = 5


class Finding(NamedTuple):
    effect: Effect
    # What follows the name of the type or function, such as "lost its member x".
    text: str
    is_from_headers: bool = False


class Pair(NamedTuple):
    """Two types that stand in the same place, and have yet to be compared."""

    old: Type
    new: Type
    # Reached through a pointer, so that its users need not know its layout.
    is_indirect: bool = False
    # Reached only through a type that users may never have seen.
    is_doubtful: bool = False


def worst(effects: Iterable[Effect | None]) -> Effect | None:
    return min(filter(None, effects), key=EFFECTS.index, default=None)


def listed(names: list[str]) -> str:
    more = len(names) - _LONGEST_LIST
    return ", ".join(names[:_LONGEST_LIST]) + (f" and {more} more" if more > 0 else "")


def describe(type_: Type, depth: int = 0) -> str:
    bare = type_.bare
    if depth > _DEEPEST:
        return "..."
    if bare.kind == "pointer":
        return f"{describe(bare.target, depth + 1)} *"
    if bare.kind == "array":
        return describe(bare.target, depth + 1) + "".join(f"[{n or ''}]" for n in bare.dimensions)
    if bare.kind == "function":
        parameters = ", ".join(describe(parameter, depth + 1) for parameter in bare.parameters)
        return f"{describe(bare.result, depth + 1)} ({parameters})"
    if bare.kind not in (*RECORDS, "enum") or (bare.name and not bare.has_tag):
        return bare.qualified or "a pointer to a member"
    keyword = "class" if bare.is_class else bare.kind
    return f"{keyword} {bare.qualified}" if bare.name else f"an unnamed {keyword}"


def shape(type_: Type, depth: int = 0) -> object:
    """What a type is to the machine, spelled alike whatever the compiler and libabigail."""
    bare = type_.bare
    if depth > _DEEPEST:
        return None
    if bare.kind == "pointer":
        return "*", shape(bare.target, depth + 1)
    if bare.kind == "array":
        return bare.length, shape(bare.target, depth + 1)
    if bare.kind == "function":
        parts = [shape(part, depth + 1) for part in (bare.result, *bare.parameters)]
        return parts, bare.is_variadic, bare.this is None
    if bare.kind in (*RECORDS, "enum"):
        return bare.kind, bare.path[-1]
    return bare.kind, bare.size, is_unsigned(bare)


def is_unsigned(type_: Type) -> bool:
    return "unsigned" in type_.name or type_.name in ("bool", "_Bool")
