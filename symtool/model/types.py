"""The types of one release on one architecture, from its debug information or from its headers.

Sizes and offsets are in bits. A fact that a source does not give is None. Only a producer
assigns to a Type: types lead back to themselves, so they cannot be made in one step.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

# An unknown type is one that clang could not read. Nothing is concluded from it.
TypeKind = Literal[
    "unknown", "void", "integer", "float", "pointer", "array",
    "struct", "union", "enum", "function", "typedef",
]  # fmt: skip
RECORDS = ("struct", "union")
TAGGED = (*RECORDS, "enum")
LONGEST_CHAIN = 200


class DataMember(NamedTuple):
    """A data member or base class."""

    name: str
    offset: int
    type: "Type"
    is_private: bool = False
    is_virtual: bool = False
    # Of a bit-field; 0 for any other member.
    width: int | None = None
    # Of its type, as Type.spelling is.
    spelling: str = ""


class Method(NamedTuple):
    name: str
    # Tells overloads apart: the mangled name, where there is one.
    mangled: str
    type: "Type"
    # In the vtable. Debug information gives none for a destructor.
    slot: int | None
    is_constructor: bool
    is_destructor: bool
    is_private: bool


class Constant(NamedTuple):
    """A macro or a `const` variable whose whole number is compiled into programs."""

    name: str
    value: int
    file: str
    line: int
    # What a macro's text is, if that is one name.
    alias_of: str = ""


@dataclass(eq=False, repr=False)
class Type:
    """A function's or variable's declaration counts as its type."""

    kind: TypeKind
    name: str = ""
    scope: tuple[str, ...] = ()
    file: str = ""
    line: int = 0
    # The C or C++ library's, or a dependency's.
    is_foreign: bool = False
    # Without a definition it has no size and no parts.
    is_defined: bool = True
    # Use `size`, which typedefs and arrays have too.
    bits: int = 0
    alignment: int | None = None
    # For witnesses, how a program can write the type of a declaration. Headers give it.
    spelling: str = ""

    # Headers give them. Of a pointer: `const` and `volatile` on what it points to. Of a function
    # or class: what it promises, such as `noexcept` or `final`.
    qualifiers: frozenset[str] = frozenset()

    # Of a number.
    is_unsigned: bool = False
    is_complex: bool = False
    # long double, where another format of its size exists.
    is_extended: bool = False

    # Of a pointer, array, typedef or variable.
    refers_to: "Type | None" = None
    # 0 stands for an unknown length.
    dimensions: Sequence[int] = ()
    is_variable: bool = False
    is_read_only: bool = False

    # Of a struct, union or enum. Without a tag, its name is that of a typedef.
    has_tag: bool = False
    is_class: bool = False
    # Of an enum that becomes an int only by a cast. Debug information does not tell.
    is_scoped: bool = False
    members: Sequence[DataMember] = ()
    bases: Sequence[DataMember] = ()
    # At least the virtual ones, and the constructors and destructors that somebody wrote.
    methods: Sequence[Method] = ()
    enumerators: Mapping[str, int] = field(default_factory=dict)
    # The types among a template's arguments, where its members do not lead to them.
    arguments: Sequence["Type"] = ()
    # Whether it may be passed and returned in registers, as far as its constructors go.
    is_trivial: bool | None = None
    # Of a base class: whether GCC keeps its tail padding from the members of a derived class.
    is_pod: bool = False
    # Whether it has `= default` on a constructor or destructor.
    has_defaults: bool = False
    # Where a derived class's members begin, if clang was asked.
    data_size: int | None = None

    # Of a function, whose result is what it refers to. `this` and `...` are no parameters.
    parameters: Sequence["Type"] = ()
    parameter_names: tuple[str, ...] = ()
    # For each parameter, its length if it is written as an array, or else 0. Headers give them.
    bounds: Sequence[int] = ()
    this: "Type | None" = None
    is_variadic: bool = False
    # clang's number for it.
    convention: int | None = None

    @property
    def target(self) -> "Type":
        return self.refers_to or VOID

    result = target

    @cached_property
    def bare(self) -> "Type":
        """The type that is left when every typedef has been followed."""
        type_ = self
        for _ in range(LONGEST_CHAIN):
            if type_.kind != "typedef":
                return type_
            type_ = type_.target
        return VOID

    @property
    def element(self) -> "Type":
        return self.target.bare

    @property
    def qualified(self) -> str:
        return "::".join((*self.scope, self.name)) if self.name else ""

    @property
    def path(self) -> tuple[str, ...]:
        """Return its scope and name, without template arguments."""
        return tuple(part.partition("<")[0] for part in (*self.scope, self.name))

    def enumerator(self, name: str) -> str:
        """Return the name by which a program knows one of its enumerators."""
        return "::".join((*self.scope, *[self.name] * self.is_scoped, name))

    @property
    def length(self) -> int:
        count = 1
        for dimension in self.dimensions:
            count *= dimension
        return count

    @cached_property
    def size(self) -> int:
        bare = self.bare
        return bare.length * bare.element.size if bare.kind == "array" else bare.bits

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only its kind. Its table holds the rest, so that pickle need not recurse."""
        return Type, (self.kind,)


VOID = Type("void", "void")


def number(name: str, bits: int) -> Type:
    """Return a built-in type, from GCC's name for it."""
    is_float = any(word in name.lower() for word in ("float", "double", "decimal"))
    return Type(
        "float" if is_float else "integer",
        name,
        bits=bits,
        is_unsigned="unsigned" in name or name in ("bool", "_Bool"),
        is_complex="complex" in name,
        is_extended=is_float and "long" in name and bits > 64,
    )


@dataclass(eq=False, repr=False)
class TypeTable:
    pointer_size: int
    # All that the rest leads to.
    types: Sequence[Type]
    # By `name@version` from debug information, and by name alone from headers.
    declarations: Mapping[str, Type]
    # Debug information has none.
    constants: Mapping[str, Constant] = field(default_factory=dict)

    @cached_property
    def tagged(self) -> list[Type]:
        return [type_ for type_ in self.types if type_.kind in TAGGED]

    @cached_property
    def typedefs(self) -> list[Type]:
        return [t for t in self.types if t.kind == "typedef" and not t.is_variable]

    @cached_property
    def named(self) -> dict[str, Type]:
        return by_name(self.tagged)

    @property
    def has_types(self) -> bool:
        """Whether it describes any type. Debug information from -g1 does not."""
        return any(t.kind not in ("void", "function") and not t.is_variable for t in self.types)

    def defined(self, type_: Type) -> Type:
        """Return the type's definition, which may be in another source file or header."""
        return type_ if type_.is_defined else self.named.get(type_.qualified, type_)

    def __reduce__(self) -> tuple[Any, ...]:
        facts = [vars(type_) for type_ in self.types]
        return _unpickled, (facts, self.pointer_size, self.types, self.declarations, self.constants)


def _unpickled(facts: list[dict[str, object]], *parts: Any) -> TypeTable:
    table = TypeTable(*parts)
    for type_, attributes in zip(table.types, facts, strict=True):
        vars(type_).update(attributes)
    return table


def by_name(tagged: Iterable[Type]) -> dict[str, Type]:
    """Return each name's first definition, or else its first declaration."""
    ordered = sorted(tagged, key=lambda type_: not type_.is_defined)
    return {type_.qualified: type_ for type_ in reversed(ordered) if type_.name}


def reached(start: Iterable[Type]) -> set[Type]:
    """Return these, and all the types that they lead to."""
    seen = set(start)
    pending = list(seen)
    while pending:
        type_ = pending.pop()
        parts = {type_.target, type_.this or VOID, *type_.parameters, *type_.arguments}
        parts.update(member.type for member in (*type_.bases, *type_.members))
        parts.update(method.type for method in type_.methods)
        pending += parts - seen
        seen |= parts
    return seen


def joined(tables: Sequence[TypeTable]) -> TypeTable:
    """Return one table for several translation units. The first to have a name decides."""
    return TypeTable(
        max((table.pointer_size for table in tables), default=0),
        [type_ for table in tables for type_ in table.types],
        {name: d for table in reversed(tables) for name, d in table.declarations.items()},
        {name: c for table in reversed(tables) for name, c in table.constants.items()},
    )
