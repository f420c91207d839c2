"""What comparing one pair of types yields, and how types are named in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from symtool.model.causes import EFFECTS, Effect, effect_of
from symtool.model.types import TAGGED, Type
from symtool.system.text import some

_DEEPEST = 6
_LONGEST_LIST = 3

Fact = tuple[object, ...]

# For each kind of fact, what follows the name of the type or function.
_WORDS = {
    "resized": "changed size from {old} to {new} bytes",
    "gained": "gained {names}",
    "lost": "lost {what}",
    "changed": "changed {0} from {old} to {new}",
    "moved": "moved {what} from {unit} {old} to {new}",
    "retyped": "changed {what} from {old} to {new}",
    "replaced": "replaced its member {old} with {new}",
    "width": "changed its member {0} from {old} to {new} bits",
    "bit-field": "changed its member {0} from {old} to {new} bits",
    "alignment": "changed its alignment from {old} to {new} bytes",
    "attribute": "changed its alignment from {old} to {new} bytes",
    "read-only": "became const",
    "hidden": "is no longer defined in the headers",
    "registers": "is now passed in other registers",
    "destructor": "{0} a destructor or copy constructor, which changes how it is passed",
    "copying": "can {now} be passed in registers",
    "copying of a part": "can {now} be passed in registers",
    "virtual bases": "reordered its virtual base classes",
    "base virtual": "changed whether its base class {base} is virtual",
    "base lost": "lost its base class {base}",
    "base replaced": "replaced its base class {base} with {new}",
    "destructor slot": "{verb} its virtual destructor",
    "virtual moved": "moved its virtual function {0} from slot {old} to {new}",
    "virtual lost": "lost its virtual function {0}",
    "virtual replaced": "gave the slot of its virtual function {0} to {new}",
    "virtual appended": "gained the virtual function {names}",
    "this": "is {now} static",
    "variadic": "is {now} variadic",
    "convention": "changed its calling convention",
    "reordered": "reordered its parameters to ({0})",
    "parameters": "changed its number of parameters from {old} to {new}",
    "bound": "now takes {2} items in its parameter {0}, not {1}",
    "result": "now returns {new}",
    "qualifier": "is {now} {0}",
    "target": "changed {0}, which {now} points to {1}",
    "bases": "changed its base classes from ({old}) to ({new})",
    "data size": "now uses {new} bytes, not {old}, so it fills padding that a derived class uses",
    "renamed": "gave the value of {0} to {new}",
    "mangled": "has another mangled name, as a parameter is now another type",
}


class Difference(NamedTuple):
    rule: str
    # Such as ("lost", "x"). It is the same on every architecture. Ids rest on it, so it stays.
    fact: Fact
    # The other facts, which only the words need.
    values: Mapping[str, object]
    # A key of DOUBTS.
    doubt: str = ""

    @property
    def effect(self) -> Effect:
        return effect_of(self.rule, self.doubt)

    @property
    def words(self) -> str:
        return _WORDS[str(self.fact[0])].format(*self.fact[1:], **self.values)


def found(rule: str, *fact: object, doubt: str = "", **values: object) -> Difference:
    return Difference(rule, fact, values, doubt)


def resized(old: Type, new: Type, doubt: str = "") -> Difference:
    return found("size-changed", "resized", old=old.size // 8, new=new.size // 8, doubt=doubt)


def now(is_so: object) -> str:
    return "now" if is_so else "no longer"


class Pair(NamedTuple):
    """Two types that stand in the same place, and have yet to be compared."""

    old: Type
    new: Type
    # Reached through a pointer, so that programs need not know its layout.
    is_indirect: bool = False
    # Reached only through a type that programs may never have seen.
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
