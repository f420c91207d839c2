"""Turns what abidw writes, ABIXML 2 or 3, into a table of types."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from symtool.cxx.names import STANDARD_NAMESPACES
from symtool.model import types
from symtool.model.names import without_node
from symtool.model.types import (
    LONGEST_CHAIN,
    TAGGED,
    DataMember,
    Method,
    Type,
    TypeKind,
    TypeTable,
)
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

_KINDS: dict[str, TypeKind] = {
    "type-decl": "void",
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
    "var-decl": "typedef",
}
_SCOPES = ("namespace-decl", "class-decl", "union-decl")
_SYSTEM_HEADER = re.compile(r"/usr/(lib/|(local/|[^/]+-linux-[^/]+/)?include/)")


def type_table(root: Element) -> TypeTable:
    return _Corpus(root).table()


class _Corpus:
    def __init__(self, root: Element) -> None:
        self._root = root
        sizes = (_number(p, "size-in-bits") for p in root.iter("pointer-type-def"))
        unit = root.find("abi-instr")
        stated = 0 if unit is None else _number(unit, "address-size")
        self._pointer_size = stated or max(sizes, default=0) or 64
        self._void = Type("void", "void")
        self._elements: dict[Type, Element] = {}
        self._by_id: dict[str, Type] = {}
        self._qualifiers: dict[str, Element] = {}
        # libabigail repeats a class to add the functions that another source file defines.
        self._methods: dict[str, list[Element]] = defaultdict(list)
        self._declarations: dict[str, Type] = {}
        self._unattached: dict[str, Type] = {}
        for element, scope in _scoped(root):
            self._add(element, scope)
        for typedef in (t for t in self._by_id.values() if t.kind == "typedef"):
            named = self._listed(self._elements[typedef])
            if not named.name and named.kind in TAGGED:
                named.name, named.scope = typedef.name, typedef.scope
        self._named = types.by_name(t for t in self._by_id.values() if t.kind in TAGGED)

    def table(self) -> TypeTable:
        self._attach_symbols()
        listed = dict.fromkeys((*self._by_id.values(), *self._declarations.values()))
        for type_ in listed:
            self._link(type_)
        methods: list[Type] = []
        for record in (type_ for type_ in listed if type_.kind in types.RECORDS):
            self._link_parts(record)
            methods += (method.type for method in record.methods)
        return TypeTable(self._pointer_size, [self._void, *listed, *methods], self._declarations)

    def _add(self, element: Element, scope: tuple[str, ...]) -> None:
        key = element.get("id", "")
        if element.tag == "qualified-type-def":
            self._qualifiers[key] = element
        elif element.tag in ("function-decl", "var-decl"):
            if symbol := element.get("elf-symbol-id"):
                self._declarations.setdefault(_export_name(symbol), self._new(element, scope))
            elif element.tag == "function-decl" and element.get("filepath"):
                name = element.get("mangled-name") or element.get("name", "")
                self._unattached.setdefault(name, self._new(element, scope))
        elif element.tag in _KINDS:
            type_ = self._new(element, scope)
            if type_.has_tag and element.tag in _SCOPES:
                self._methods[type_.qualified] += element.findall("member-function")
            # Of a class that is repeated, the first definition has the layout.
            if key not in self._by_id or not self._by_id[key].is_defined:
                self._by_id[key] = type_

    def _new(self, element: Element, scope: tuple[str, ...]) -> Type:
        """Return a new type, with the facts that do not depend on other types."""
        name = "" if element.get("is-anonymous") == "yes" else element.get("name", "")
        kind, bits = _KINDS[element.tag], _number(element, "size-in-bits")
        if element.tag == "type-decl" and bits:
            type_ = types.number(name, bits)
        else:
            # libabigail gives some pointers no size.
            bits = bits or (self._pointer_size if kind == "pointer" else 0)
            type_ = Type(kind, name, scope, bits=bits)
        type_.file, type_.line = element.get("filepath", ""), _number(element, "line")
        is_standard = bool(scope) and scope[0] in STANDARD_NAMESPACES
        type_.is_foreign = is_standard or bool(_SYSTEM_HEADER.match(os.path.normpath(type_.file)))
        type_.is_defined = element.get("is-declaration-only") != "yes"
        type_.has_tag = bool(name) and "naming-typedef-id" not in element.attrib
        type_.is_class = kind == "struct" and element.get("is-struct") != "yes"
        type_.is_variable = element.tag == "var-decl"
        self._elements[type_] = element
        return type_

    def _link(self, type_: Type) -> Type:
        element = self._elements[type_]
        if type_.kind == "function":
            self._link_signature(type_, element)
        elif type_.kind == "enum":
            type_.bits = self._type_of(element.find("underlying-type")).bits
            type_.enumerators = {
                item.get("name", ""): _integer(item.get("value", "0"))
                for item in element.findall("enumerator")
            }
        elif type_.kind in ("pointer", "array", "typedef"):
            type_.refers_to = self._type_of(element)
            type_.dimensions = [_number(part, "length") for part in element.findall("subrange")]
            type_.is_read_only = type_.is_variable and self._is_const(element)
        return type_

    def _link_signature(self, function: Type, element: Element) -> None:
        # In ABIXML 3 the functions of one type share one signature, and so one list of names.
        is_shared = "type-id" in element.attrib
        signature = self._elements.get(self._type_of(element), element) if is_shared else element
        written = []
        for parameter in signature.findall("parameter"):
            if parameter.get("is-variadic") == "yes":
                function.is_variadic = True
            elif parameter.get("is-artificial") != "yes":
                written.append(parameter)
            elif function.this is None:
                function.this = self._type_of(parameter)
        function.parameters = list(map(self._type_of, written))
        function.parameter_names = () if is_shared else tuple(p.get("name", "") for p in written)
        function.refers_to = self._type_of(signature.find("return"))

    def _link_parts(self, record: Type) -> None:
        element = self._elements[record]
        record.members = [
            self._member(holder, variable.get("name", ""), variable)
            for holder in element.findall("data-member")
            if holder.get("static") != "yes"
            for variable in holder.findall("var-decl")
        ]
        record.bases = [
            self._member(base, self._type_of(base).bare.qualified, base)
            for base in element.findall("base-class")
        ]
        if record.name and self._named[record.qualified] is not record and not record.is_defined:
            return
        methods: dict[str, Method] = {}
        for holder in self._methods.get(record.qualified) or element.findall("member-function"):
            for function in holder.findall("function-decl"):
                name, slot = function.get("name", ""), holder.get("vtable-offset", "")
                mangled, is_destructor = function.get("mangled-name", name), name.startswith("~")
                has_slot = slot.isdecimal() and not is_destructor
                if has_slot or mangled not in methods:
                    methods[mangled] = Method(
                        name,
                        mangled,
                        self._link(self._new(function, (*record.scope, record.name))),
                        _integer(slot) if has_slot else None,
                        name == record.path[-1],
                        is_destructor,
                        holder.get("access") == "private",
                    )
        record.methods = list(methods.values())

    def _member(self, holder: Element, name: str, typed: Element) -> DataMember:
        offset, type_ = _number(holder, "layout-offset-in-bits"), self._type_of(typed)
        flags = holder.get("access") == "private", holder.get("is-virtual") == "yes"
        return DataMember(name, offset, type_, *flags)

    def _type_of(self, holder: Element | None) -> Type:
        type_ = self._listed(holder)
        return type_ if type_.is_defined else self._named.get(type_.qualified, type_)

    def _listed(self, holder: Element | None) -> Type:
        key = "" if holder is None else holder.get("type-id", "")
        for _ in range(LONGEST_CHAIN):
            if key not in self._qualifiers:
                break
            key = self._qualifiers[key].get("type-id", "")
        return self._by_id.get(key, self._void)

    def _is_const(self, holder: Element) -> bool:
        for _ in range(LONGEST_CHAIN):
            key = holder.get("type-id", "")
            if key in self._qualifiers:
                holder = self._qualifiers[key]
            elif key in self._by_id and self._by_id[key].kind in ("typedef", "array"):
                holder = self._elements[self._by_id[key]]
            else:
                break
            if holder.get("const") == "yes":
                return True
        return False

    def _attach_symbols(self) -> None:
        declarations = self._declarations
        for listed in self._root.iter("elf-symbol"):
            main = f"{listed.get('name')}@{listed.get('version') or 'Base'}"
            names = [main, *map(_export_name, filter(None, listed.get("alias", "").split(",")))]
            known = [declarations[name] for name in names if name in declarations]
            # A function that the compiler merged with an identical one has only a declaration.
            if not known and listed.get("is-default-version") != "no":
                known = list(filter(None, [self._unattached.get(without_node(main))]))
            for name in names if known else ():
                declarations.setdefault(name, known[0])


def _scoped(root: Element) -> Iterator[tuple[Element, tuple[str, ...]]]:
    """Yield each element in the document's order, with the namespaces and classes around it."""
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
