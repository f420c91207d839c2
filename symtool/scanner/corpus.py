"""One library's types, as abidw describes them in ABIXML 2 or 3. Sizes and offsets are in bits."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from symtool.model.names import without_node
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

Kind = Literal[
    "void", "integer", "float", "pointer", "array", "struct", "union", "enum", "function", "typedef"
]
RECORDS = ("struct", "union")
LONGEST_CHAIN = 200

_KINDS: dict[str, Kind] = {
    "pointer-type-def": "pointer",
    "reference-type-def": "pointer",
    "pointer-to-member-type": "integer",
    "array-type-def": "array",
    "class-decl": "struct",
    "union-decl": "union",
    "enum-decl": "enum",
    "function-decl": "function",
    "function-type": "function",
    "typedef-decl": "typedef",
}
_SCOPES = ("namespace-decl", "class-decl", "union-decl")
_TAGGED = ("class-decl", "union-decl", "enum-decl")


class Member(NamedTuple):
    """A data member or base class."""

    name: str
    offset: int
    type: "Type"
    is_private: bool = False
    is_virtual: bool = False


class Method(NamedTuple):
    name: str
    mangled: str
    type: "Type"
    # In the vtable. None for a destructor too, whose slots the compiler does not record.
    slot: int | None
    is_constructor: bool
    is_destructor: bool
    is_private: bool


class Type:
    """Qualifiers are left out. A function's or variable's declaration counts as its type."""

    def __init__(self, corpus: "Corpus", element: Element, scope: tuple[str, ...] = ()) -> None:
        self._corpus = corpus
        self._element = element
        self.scope = scope
        self.name = "" if element.get("is-anonymous") == "yes" else element.get("name", "")
        # False where the name is that of a typedef.
        self.has_tag = bool(self.name) and "naming-typedef-id" not in element.attrib
        self.is_defined = element.get("is-declaration-only") != "yes"
        self.file = element.get("filepath", "")
        self.line = _number(element, "line")

    @cached_property
    def kind(self) -> Kind:
        if self._element.tag != "type-decl":
            return _KINDS.get(self._element.tag, "typedef")
        if not _number(self._element, "size-in-bits"):
            return "void"
        is_float = any(word in self.name.lower() for word in ("float", "double", "decimal"))
        return "float" if is_float else "integer"

    @property
    def is_variable(self) -> bool:
        return self._element.tag == "var-decl"

    @property
    def is_class(self) -> bool:
        return self.kind == "struct" and self._element.get("is-struct") != "yes"

    @property
    def qualified(self) -> str:
        return "::".join((*self.scope, self.name)) if self.name else ""

    @property
    def path(self) -> tuple[str, ...]:
        """Its scope and name, without template arguments."""
        return tuple(part.partition("<")[0] for part in (*self.scope, self.name))

    @cached_property
    def size(self) -> int:
        bare = self.bare
        if bare.kind == "enum":
            return self._corpus.type_of(bare._element.find("underlying-type")).size
        if bare.kind == "array":
            return (bare.length or 0) * bare.element.size
        # libabigail gives some pointers no size.
        default = self._corpus.pointer_size if bare.kind == "pointer" else 0
        return _number(bare._element, "size-in-bits") or default

    @cached_property
    def target(self) -> "Type":
        """Of a pointer, array, typedef or variable."""
        return self._corpus.type_of(self._element)

    @cached_property
    def bare(self) -> "Type":
        """Past every typedef."""
        found = self
        for _ in range(LONGEST_CHAIN):
            if found.kind != "typedef":
                return found
            found = found.target
        return self._corpus.void

    @property
    def element(self) -> "Type":
        return self.target.bare

    @cached_property
    def dimensions(self) -> list[int]:
        """0 stands for an unknown length."""
        return [_number(subrange, "length") for subrange in self._element.findall("subrange")]

    @property
    def length(self) -> int:
        count = 1
        for dimension in self.dimensions:
            count *= dimension
        return count

    @cached_property
    def members(self) -> list[Member]:
        return [
            self._member(holder, variable.get("name", ""), variable)
            for holder in self._element.findall("data-member")
            if holder.get("static") != "yes"
            for variable in holder.findall("var-decl")
        ]

    @cached_property
    def bases(self) -> list[Member]:
        return [
            self._member(base, self._corpus.type_of(base).bare.qualified, base)
            for base in self._element.findall("base-class")
        ]

    @cached_property
    def methods(self) -> list[Method]:
        """The virtual ones, and those that the library has code for."""
        found = {}
        for holder in self._corpus.methods_of(self) or self._element.findall("member-function"):
            for function in holder.findall("function-decl"):
                name, slot = function.get("name", ""), holder.get("vtable-offset", "")
                is_destructor = name.startswith("~")
                method = Method(
                    name,
                    function.get("mangled-name", name),
                    Type(self._corpus, function, (*self.scope, self.name)),
                    _integer(slot) if slot.isdecimal() and not is_destructor else None,
                    name == self.name.partition("<")[0],
                    is_destructor,
                    holder.get("access") == "private",
                )
                if method.mangled not in found or method.slot is not None:
                    found[method.mangled] = method
        return list(found.values())

    @cached_property
    def enumerators(self) -> dict[str, int]:
        listed = self._element.findall("enumerator")
        return {item.get("name", ""): _integer(item.get("value", "0")) for item in listed}

    @cached_property
    def parameters(self) -> list["Type"]:
        """Without `this` and `...`."""
        return list(map(self._corpus.type_of, self._written_parameters))

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """Empty in ABIXML 3, where the functions of one type share one list of names."""
        is_own = self._signature is self._element
        return tuple(item.get("name", "") for item in self._written_parameters) if is_own else ()

    @cached_property
    def this(self) -> "Type | None":
        artificial = self._signature.find("parameter[@is-artificial='yes']")
        return None if artificial is None else self._corpus.type_of(artificial)

    @property
    def is_variadic(self) -> bool:
        return self._signature.find("parameter[@is-variadic='yes']") is not None

    @property
    def result(self) -> "Type":
        return self._corpus.type_of(self._signature.find("return"))

    @cached_property
    def _signature(self) -> Element:
        return self.target._element if "type-id" in self._element.attrib else self._element

    @property
    def _written_parameters(self) -> list[Element]:
        listed = self._signature.findall("parameter")
        return [p for p in listed if "yes" not in (p.get("is-artificial"), p.get("is-variadic"))]

    def _member(self, holder: Element, name: str, typed: Element) -> Member:
        offset, type_ = _number(holder, "layout-offset-in-bits"), self._corpus.type_of(typed)
        flags = holder.get("access") == "private", holder.get("is-virtual") == "yes"
        return Member(name, offset, type_, *flags)


class Corpus:
    """One library's types, and the declaration behind each symbol."""

    def __init__(self, root: Element) -> None:
        self.void = Type(self, Element("type-decl", name="void"))
        sizes = (_number(p, "size-in-bits") for p in root.iter("pointer-type-def"))
        unit = root.find("abi-instr")
        stated = 0 if unit is None else _number(unit, "address-size")
        self.pointer_size = stated or max(sizes, default=0) or 64
        self.declarations: dict[str, Type] = {}
        self.typedefs: list[Type] = []
        self._types: dict[str, Type] = {}
        self._qualified: dict[str, str] = {}
        self._methods: dict[str, list[Element]] = defaultdict(list)
        self._unattached: dict[str, Type] = {}
        for element, scope in _scoped(root):
            self._add(element, scope)
        for typedef in self.typedefs:
            named = self._listed(typedef._element)
            if not named.name and named.kind in (*RECORDS, "enum"):
                named.name, named.scope = typedef.name, typedef.scope
        self.tagged = [t for t in self._types.values() if t._element.tag in _TAGGED]
        # A definition overrules a mere declaration.
        ordered = sorted(self.tagged, key=lambda found: not found.is_defined)
        self.named = {found.qualified: found for found in reversed(ordered) if found.name}
        self.has_types = any(t.kind not in ("void", "function") for t in self._types.values())
        self._attach_symbols(root)

    def type_of(self, holder: Element | None) -> Type:
        found = self._listed(holder)
        return found if found.is_defined else self.named.get(found.qualified, found)

    def methods_of(self, record: Type) -> list[Element]:
        """libabigail repeats a class to add the functions that another source file defines."""
        return self._methods.get(record.qualified, [])

    def _listed(self, holder: Element | None) -> Type:
        key = "" if holder is None else holder.get("type-id", "")
        for _ in range(LONGEST_CHAIN):
            if key not in self._qualified:
                break
            key = self._qualified[key]
        return self._types.get(key, self.void)

    def _add(self, element: Element, scope: tuple[str, ...]) -> None:
        key = element.get("id", "")
        if element.tag == "qualified-type-def":
            self._qualified[key] = element.get("type-id", "")
        elif element.tag in ("function-decl", "var-decl"):
            if symbol := element.get("elf-symbol-id"):
                self.declarations.setdefault(_export_name(symbol), Type(self, element, scope))
            elif element.tag == "function-decl" and element.get("filepath"):
                name = element.get("mangled-name") or element.get("name", "")
                self._unattached.setdefault(name, Type(self, element, scope))
        elif element.tag in _KINDS or element.tag == "type-decl":
            found = Type(self, element, scope)
            if found.has_tag and element.tag in _SCOPES:
                self._methods[found.qualified] += element.findall("member-function")
            # Of a class that is repeated, the first definition has the layout.
            if key not in self._types or not self._types[key].is_defined:
                self._types[key] = found
                self.typedefs += [found] if element.tag == "typedef-decl" else []

    def _attach_symbols(self, root: Element) -> None:
        for listed in root.iter("elf-symbol"):
            main = f"{listed.get('name')}@{listed.get('version') or 'Base'}"
            names = [main, *map(_export_name, filter(None, listed.get("alias", "").split(",")))]
            known = [self.declarations[name] for name in names if name in self.declarations]
            # A function that the compiler merged with an identical one has only a declaration.
            if not known and listed.get("is-default-version") != "no":
                known = list(filter(None, [self._unattached.get(without_node(main))]))
            for name in names if known else ():
                self.declarations.setdefault(name, known[0])


def _scoped(root: Element) -> Iterator[tuple[Element, tuple[str, ...]]]:
    """Each element in the document's order, with the namespaces and classes around it."""
    pending: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while pending:
        element, scope = pending.pop()
        yield element, scope
        if element.tag in _SCOPES and element.get("is-anonymous") != "yes":
            scope = (*scope, element.get("name", ""))
        if element.tag not in ("function-decl", "function-type", "enum-decl"):
            pending += [(child, scope) for child in reversed(element)]


def _number(element: Element, attribute: str) -> int:
    text = element.get(attribute, "")
    return _integer(text) if text.isdecimal() else 0


def _integer(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise SymtoolError(f"abidw gave {excerpt(text)} where a number belongs") from None


def _export_name(symbol_id: str) -> str:
    return symbol_id.replace("@@", "@") if "@" in symbol_id else f"{symbol_id}@Base"
