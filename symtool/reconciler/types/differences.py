"""What comparing one pair of types yields, and how types are named in words."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symtool.model.causes import EFFECTS, Effect
from symtool.model.types import TAGGED, Type
from symtool.system.text import some

_DEEPEST = 6
_LONGEST_LIST = 3

Fact = tuple[object, ...]


class Difference(NamedTuple):
    effect: Effect
    # What follows the name of the type or function, such as "lost its member x".
    text: str
    # The same without wording or anything that varies by architecture, such as ("lost", "x").
    # Ids are made of it, so it must never change.
    fact: Fact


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


def listed(names: Sequence[str]) -> str:
    return some(names, _LONGEST_LIST)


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
    if bare.kind not in TAGGED or (bare.name and not bare.has_tag):
        return bare.qualified or ("?" if bare.kind == "unknown" else "a pointer to a member")
    keyword = "class" if bare.is_class else bare.kind
    return f"{keyword} {bare.qualified}" if bare.name else f"an unnamed {keyword}"


def callback_of(holder: Type, callback: Type) -> str:
    names = [m.name for m in holder.members if callback in (m.type.bare, m.type.bare.element)]
    return (
        f"the callback {listed(names)} of {subject(holder)}"
        if names
        else f"a callback of {subject(holder)}"
    )


def subject(type_: Type) -> str:
    if type_.kind == "function":
        return f"{type_.qualified}()" if type_.name else f"the callback {describe(type_)}"
    return type_.qualified if type_.kind == "typedef" else describe(type_)
