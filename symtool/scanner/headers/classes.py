"""What C++ adds to a struct: base classes, virtual functions, and how it may be passed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from symtool.model.types import DataMember, Method, Type
from symtool.scanner.headers import libclang
from symtool.scanner.headers.libclang import Cursor, CursorKind, CXType, LibClang
from symtool.scanner.headers.naming import Naming
from symtool.scanner.headers.questions import Questions

_FUNCTIONS = {CursorKind.METHOD, CursorKind.CONVERSION, CursorKind.DESTRUCTOR}
_SPECIAL = {CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR}
_PARTS = {CursorKind.BASE, CursorKind.FIELD, CursorKind.CONSTRUCTOR, *_FUNCTIONS}
_DESTRUCTOR = "~"
_TEMPLATE_PARAMETER = re.compile(r"type-parameter-\d+-(\d+)")
# The Itanium C++ ABI's "non-trivial for the purposes of calls", negated.
_IS_TRIVIAL = (
    "__has_trivial_destructor({0}) && (__is_constructible({0}, const {0} &)"
    " ? __is_trivially_constructible({0}, const {0} &) : __is_constructible({0}, {0} &&))"
    " && __is_constructible({0}, {0} &&) == __is_trivially_constructible({0}, {0} &&)"
)
_IS_POD = "__is_pod({}) && __cplusplus < 202002L"
_OFFSET = "(char *)({base} *)({derived} *)4096 - (char *)4096"


class TypeMaker(Protocol):
    """What a class needs to have the types of its bases and methods made."""

    naming: Naming
    pointer_size: int
    unknown: Type

    def type_of(self, type_: CXType) -> Type: ...
    def declaration(self, cursor: Cursor) -> Type: ...
    def attributes(self, cursor: Cursor) -> frozenset[str]: ...
    def fill_in(self) -> None: ...


@dataclass
class _Base:
    is_virtual: bool
    # Both come from clang's answers, if at all.
    type: Type | None = None
    offset: int | None = None


@dataclass
class _Class:
    bases: list[_Base] = field(default_factory=list)
    # Each with what one that overrides it has in common with it; "" unless it is virtual.
    methods: list[tuple[str, Method]] = field(default_factory=list)
    # Its primary vtable, by the same.
    slots: dict[str, int] | None = None


class Classes:
    def __init__(self, clang: LibClang, converter: TypeMaker, questions: Questions) -> None:
        self._clang = clang
        self._converter = converter
        self._questions = questions
        self._classes: dict[Type, _Class] = {}
        self._asked: set[Type] = set()

    def add(self, record: Type, type_: CXType, cursor: Cursor) -> None:
        clang, spelling = self._clang, self.spelling(record, type_)
        parts = self._classes[record] = _Class()
        members = [member for member in clang.children(cursor) if member.kind in _PARTS]
        template = clang.getSpecializedCursorTemplate(cursor)
        # libclang shows the members of an instance only as its template has them.
        is_instance = not members and not clang.Cursor_isNull(template)
        if is_instance:
            members = clang.children(clang.getCursorDefinition(template))

        def substituted(written: CXType) -> str:
            def argument(parameter: re.Match[str]) -> str:
                given = clang.Type_getTemplateArgumentAsType(type_, int(parameter[1]))
                return clang.canonical_spelling(given)

            return _TEMPLATE_PARAMETER.sub(argument, clang.canonical_spelling(written))

        specials = (member for member in members if member.kind in _SPECIAL)
        record.has_defaults = any(map(clang.CXXMethod_isDefaulted, specials))
        for member in members:
            if member.kind == CursorKind.BASE:
                self._add_base(record, spelling, member, substituted)
            elif member.kind in _FUNCTIONS and clang.CXXMethod_isVirtual(member):
                signature = self._signature(member, substituted)
                parts.methods.append((signature, method := self._method(record, member, signature)))
                if is_instance and method.type.kind == "function":
                    method.type.spelling = substituted(clang.getCursorType(member))
            elif member.kind in _SPECIAL and not record.is_foreign and self._is_written(member):
                parts.methods.append(("", self._method(record, member, "")))
        if record.name and not record.is_foreign:
            record.qualifiers = self._converter.attributes(cursor)
            self._ask_for_data_size(record, spelling)
        # An instance that only an answer brought to light is not worth a parse of its own.
        self.ask_whether_trivial(record, spelling, is_needed=not is_instance)

    def ask_whether_trivial(self, record: Type, spelling: str, is_needed: bool = True) -> None:
        if record.name and record not in self._asked:
            self._asked.add(record)
            self._questions.value(
                _IS_TRIVIAL.format(spelling),
                lambda value: setattr(record, "is_trivial", bool(value)),
                is_needed and not record.is_foreign,
            )

    def finish(self) -> None:
        for record in self._classes:
            self._slots(record)

    def spelling(self, record: Type, type_: CXType) -> str:
        """Return its name with its keyword, since a function can have the same name."""
        keyword = "union " if record.kind == "union" else "struct "
        return (keyword if record.has_tag else "") + self._clang.canonical_spelling(type_)

    def _ask_for_data_size(self, record: Type, spelling: str) -> None:
        """Ask where a derived class's members begin, if its last member leaves room at its end."""
        ends = (
            member.offset + (member.width or member.type.bare.bits) for member in record.members
        )
        if record.kind == "struct" and max(ends, default=0) < record.bits:
            base = spelling.removeprefix("struct ")
            self._questions.value(
                "__builtin_offsetof(@derived, own)",
                lambda value: setattr(record, "data_size", value * 8),
                is_needed=False,
                before=f"struct @derived : {base} {{ char own; }};",
            )

    def _add_base(
        self, record: Type, derived: str, specifier: Cursor, substituted: Callable[[CXType], str]
    ) -> None:
        clang, written = self._clang, self._clang.getCursorType(specifier)
        base = _Base(bool(clang.isVirtualBase(specifier)))
        if clang.Type_getSizeOf(written) >= 0:
            base.type = self._converter.type_of(written).bare
            spelling = self.spelling(base.type, written)
            if not base.type.is_foreign:
                take = partial(setattr, base.type, "is_pod")
                self._questions.value(_IS_POD.format(spelling), lambda n: take(bool(n)), False)
        elif record.is_foreign:
            return
        else:
            # It depends on the template's arguments. Within a class, a base's name alone names it.
            template = clang.canonical_spelling(written).partition("<")[0].rpartition("::")[2]
            spelling = f"{derived}::{template}" if template.isidentifier() else substituted(written)
            self._questions.complete_type(spelling, partial(self._take_base, base))
        self._classes[record].bases.append(base)
        if not base.is_virtual:
            self._questions.value(
                _OFFSET.format(base=spelling, derived=derived),
                lambda value: setattr(base, "offset", value * 8),
                is_needed=not record.is_foreign,
            )

    def _take_base(self, base: _Base, type_: CXType) -> None:
        base.type = self._converter.type_of(type_).bare
        self._converter.fill_in()

    def _is_written(self, function: Cursor) -> bool:
        clang = self._clang
        is_deleted = clang.getCursorAvailability(function) == libclang.DELETED
        return not is_deleted and not clang.CXXMethod_isDefaulted(function)

    def _signature(self, function: Cursor, substituted: Callable[[CXType], str]) -> str:
        clang = self._clang
        if function.kind == CursorKind.DESTRUCTOR:
            return _DESTRUCTOR
        type_ = clang.getCanonicalType(clang.getCursorType(function))
        parameters = (clang.getArgType(type_, n) for n in range(clang.getNumArgTypes(type_)))
        qualifiers = clang.CXXMethod_isConst(function), clang.Type_getCXXRefQualifier(type_)
        return f"{clang.spelling(function)}({', '.join(map(substituted, parameters))}){qualifiers}"

    def _method(self, record: Type, function: Cursor, signature: str) -> Method:
        clang, converter = self._clang, self._converter
        is_typed = not record.is_foreign and not clang.isInvalidDeclaration(function)
        # Asking for the name of a template's member, or of an invalid one, crashes clang.
        is_mangled = is_typed and not converter.naming.is_in_template(function)
        return Method(
            clang.spelling(function).partition("<")[0],
            clang.text(clang.Cursor_getMangling(function)) if is_mangled else signature,
            converter.declaration(function) if is_typed else converter.unknown,
            None,
            function.kind == CursorKind.CONSTRUCTOR,
            function.kind == CursorKind.DESTRUCTOR,
            clang.getCXXAccessSpecifier(function) == libclang.PRIVATE,
        )

    def _slots(self, record: Type) -> dict[str, int]:
        """Give the class its bases and methods. New virtual functions follow the primary base's."""
        parts = self._classes.get(record, _Class())
        if parts.slots is not None:
            return parts.slots
        # In `Chain<T, Rest...> : Chain<Rest...>`, the base's name names the class itself.
        parts.bases = [base for base in parts.bases if base.type is not record]
        parts.slots = {}
        bases = [(base, base.type, self._slots(base.type)) for base in parts.bases if base.type]
        candidates = [slots for base, _, slots in bases if slots and not base.is_virtual]
        # A virtual base serves if it has nothing but its vtable pointer.
        candidates += [s for _, t, s in bases if s and t.bits == self._converter.pointer_size]
        slots = parts.slots = dict(candidates[0] if candidates else {})
        signatures = [signature for signature, _ in parts.methods if signature]
        signatures += [_DESTRUCTOR for _, _, inherited in bases if _DESTRUCTOR in inherited]
        for signature in signatures:
            # A destructor has two.
            slots.setdefault(signature, len(slots) + (_DESTRUCTOR in slots))
        record.methods = [method._replace(slot=slots.get(key)) for key, method in parts.methods]
        record.bases = [
            DataMember(type_.qualified, base.offset or 0, type_, False, base.is_virtual, 0)
            for base, type_, _ in bases
            if base.is_virtual or base.offset is not None
        ]
        return slots
