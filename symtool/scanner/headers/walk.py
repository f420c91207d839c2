"""Collects the declarations of a parsed translation unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symtool.cxx.names import STANDARD_NAMESPACES
from symtool.model.interface import (
    CONVERSION,
    Declaration,
    Instantiation,
    Key,
    QualifiedName,
    Record,
    Typedef,
)
from symtool.scanner.headers import libclang
from symtool.scanner.headers.bodies import Bodies
from symtool.scanner.headers.job import MAIN_FILE, ClangError, Job
from symtool.scanner.headers.libclang import Cursor, CursorKind, CXType, LibClang

_CLASS_TEMPLATES = {CursorKind.CLASS_TEMPLATE, CursorKind.PARTIAL_SPECIALISATION}
_RECORDS = {
    CursorKind.STRUCT,
    CursorKind.UNION,
    CursorKind.CLASS,
    CursorKind.ENUM,
    *_CLASS_TEMPLATES,
}
_METHODS = {CursorKind.METHOD, CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION}
_SYMBOLS = {CursorKind.FUNCTION, CursorKind.FUNCTION_TEMPLATE, CursorKind.VARIABLE, *_METHODS}
# Before clang 17, extern "C" is not exposed.
_TRANSPARENT = {CursorKind.UNEXPOSED, CursorKind.LINKAGE_SPECIFICATION}
_NAMED = {CursorKind.NAMESPACE, *_RECORDS, *_SYMBOLS}


class _Scope(NamedTuple):
    path: QualifiedName = ()
    is_template: bool = False
    is_valid: bool = True
    # Those in the template arguments of the specialisations among its classes.
    typedefs: tuple[Typedef, ...] = ()


class Walk:
    def __init__(self, clang: LibClang, job: Job, problems: Sequence[ClangError]) -> None:
        self._clang = clang
        self._job = job
        self._bodies = Bodies(clang, job)
        self._own = {**job.own, MAIN_FILE: MAIN_FILE}
        self._error_lines = defaultdict(list)
        for problem in problems:
            self._error_lines[problem.file].append(problem.line)
        self._seen: Counter[Key] = Counter()
        self._scopes: dict[int, _Scope] = {}
        self._typedefs: dict[int, tuple[Typedef, ...]] = {}
        self.declarations: list[Declaration] = []
        self.records: list[Record] = []
        self.instantiations: list[Instantiation] = []

    def visit_members(self, parent: Cursor) -> None:
        for cursor in self._clang.children(parent):
            self._visit(cursor)

    def _visit(self, cursor: Cursor, friend_of: str = "") -> None:
        """Record what a cursor declares.

        `friend_of` is the class template in which `cursor` is a friend.
        """
        kind = cursor.kind
        if kind in _TRANSPARENT:
            self.visit_members(cursor)
        if kind not in _NAMED:
            return
        file, line = self._clang.place(self._clang.getCursorLocation(cursor))
        is_own, name = file in self._own, self._name(cursor)
        if not is_own and not self._is_wanted(name):
            return
        if kind == CursorKind.NAMESPACE:
            if name:
                self.visit_members(cursor)
            return
        scope = self._scope(self._clang.getCursorSemanticParent(cursor))
        key = Key(self._own.get(file, file), line, (*scope.path, name))
        self._seen[key] += 1
        key = key._replace(ordinal=self._seen[key] - 1)
        if kind in _RECORDS:
            self._add_record(cursor, key, is_own)
        else:
            is_template = scope.is_template or kind == CursorKind.FUNCTION_TEMPLATE
            scope = scope._replace(is_template=is_template or bool(friend_of))
            self._add_declaration(cursor, key, is_own, scope, friend_of)

    def _is_wanted(self, name: str) -> bool:
        word = "operator" if name.startswith("operator") else name.removeprefix("~")
        # The standard library's names tell what they are, and walking it takes most of the time.
        return word in self._job.wanted and word not in STANDARD_NAMESPACES

    def _name(self, cursor: Cursor) -> str:
        clang, kind = self._clang, cursor.kind
        if kind == CursorKind.FUNCTION_TEMPLATE:
            kind = clang.getTemplateCursorKind(cursor)
        if kind == CursorKind.CONVERSION:
            return CONVERSION
        name = clang.spelling(cursor)
        if not name and kind in _RECORDS:
            # A typedef may have named it.
            name = clang.canonical_spelling(clang.getCursorType(cursor)).rpartition("::")[2]
        if kind in _RECORDS and not name.isidentifier():
            return ""
        return (
            name.partition("<")[0]
            if kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
            else name
        )

    def _scope(self, cursor: Cursor) -> _Scope:
        kind, identity = cursor.kind, cursor.data[0]
        if kind not in _NAMED and kind not in _TRANSPARENT:
            return _Scope()
        if identity not in self._scopes:
            outer = self._scope(self._clang.getCursorSemanticParent(cursor))
            self._scopes[identity] = _Scope(
                outer.path if kind in _TRANSPARENT else (*outer.path, self._name(cursor)),
                outer.is_template or kind in _CLASS_TEMPLATES,
                outer.is_valid and not self._clang.isInvalidDeclaration(cursor),
                outer.typedefs + self._typedefs_in_arguments(cursor),
            )
        return self._scopes[identity]

    def _add_record(self, cursor: Cursor, key: Key, is_own: bool) -> None:
        clang, scope = self._clang, self._scope(cursor)
        is_defined = bool(clang.isCursorDefinition(cursor))
        members = clang.children(cursor) if is_defined else []
        is_specialised = not clang.Cursor_isNull(clang.getSpecializedCursorTemplate(cursor))
        if is_specialised and not any(
            m.kind in _NAMED or m.kind == CursorKind.BASE for m in members
        ):
            if is_own and is_defined and not scope.is_template:
                arguments = frozenset(self._argument_names(clang.getCursorType(cursor)))
                self.instantiations.append(Instantiation(key, arguments))
            return
        last_line = clang.place(clang.getRangeEnd(clang.getCursorExtent(cursor)))[1]
        has_error = any(key.line <= line <= last_line for line in self._error_lines[key.header])
        bases = tuple(
            (clang.canonical_spelling(clang.getCursorType(m)), bool(clang.isVirtualBase(m)))
            for m in members
            if m.kind == CursorKind.BASE
        )
        has_key_function = any(map(self._is_key_function, members))
        is_valid = scope.is_valid and not has_error
        flags = is_defined, is_own, scope.is_template, has_key_function, is_valid
        self.records.append(Record(key, *flags, bases))
        for member in members:
            if member.kind != CursorKind.FRIEND:
                self._visit(member)
                continue
            for friend in clang.children(member):
                if friend.kind in (CursorKind.FUNCTION, CursorKind.FUNCTION_TEMPLATE):
                    self._visit(friend, key.path[-1] if scope.is_template else "")

    def _argument_names(self, type_: CXType) -> Iterator[str]:
        """Yield the names of the types among the template arguments, but no values."""
        clang, type_ = self._clang, self._clang.getCanonicalType(type_)
        for index in range(clang.Type_getNumTemplateArguments(type_)):
            argument = clang.Type_getTemplateArgumentAsType(type_, index)
            if argument.kind:
                spelled = clang.canonical_spelling(argument).partition("<")[0]
                yield from re.findall(r"[A-Za-z_]\w*", spelled)
                yield from self._argument_names(argument)

    def _is_key_function(self, cursor: Cursor) -> bool:
        clang = self._clang
        return (
            cursor.kind in _METHODS
            and clang.CXXMethod_isVirtual(cursor)
            and not clang.CXXMethod_isPureVirtual(cursor)
            and not self._bodies.is_inline(cursor, is_template=False)
        )

    def _add_declaration(
        self, cursor: Cursor, key: Key, is_own: bool, scope: _Scope, friend_of: str
    ) -> None:
        clang, is_template = self._clang, scope.is_template
        if not is_template and clang.getCursorLinkage(cursor) != libclang.EXTERNAL_LINKAGE:
            return
        is_inline = self._bodies.is_inline(cursor, is_template)
        is_valid = scope.is_valid and not clang.isInvalidDeclaration(cursor)
        # Asking for the name of a template, or of an invalid declaration, crashes clang.
        symbols = clang.manglings(cursor) if is_valid and not is_template else []
        count = clang.Cursor_getNumArguments(cursor)
        parameters = [clang.Cursor_getArgument(cursor, index) for index in range(count)]
        is_virtual = cursor.kind in _METHODS and bool(clang.CXXMethod_isVirtual(cursor))
        is_mangled = any(symbol.startswith("_Z") for symbol in symbols)
        typedefs: tuple[Typedef, ...] = ()
        if is_mangled and not is_inline:
            typedefs = scope.typedefs + self._typedefs_in_arguments(cursor)
            typedefs += self._typedefs_in(parameters)
        self.declarations.append(
            Declaration(
                key,
                tuple(symbols),
                # C's inline functions are defined in the library too, and called there at -O0.
                is_inline and (is_mangled or is_template),
                is_own,
                is_template,
                is_virtual,
                is_valid,
                self._parameter_count(cursor),
                typedefs,
                is_private=clang.getCXXAccessSpecifier(cursor) == libclang.PRIVATE,
                is_protected=clang.getCXXAccessSpecifier(cursor) == libclang.PROTECTED,
                is_copy=bool(
                    clang.CXXConstructor_isCopyConstructor(cursor)
                    or clang.CXXConstructor_isMoveConstructor(cursor)
                ),
                body=self._bodies.of(cursor) if is_inline and is_own and self._job.bodies else None,
                friend_of="" if is_inline else friend_of,
            )
        )

    def _parameter_count(self, cursor: Cursor) -> int | None:
        type_ = self._clang.getCursorType(cursor)
        count: int = self._clang.getNumArgTypes(type_)
        can_vary = "..." in self._clang.text(self._clang.getTypeSpelling(type_))
        return None if count < 0 or can_vary else count

    def _typedefs_in_arguments(self, cursor: Cursor) -> tuple[Typedef, ...]:
        """Return the typedefs in a specialisation's arguments, which are part of its name."""
        clang = self._clang
        if clang.Cursor_isNull(clang.getSpecializedCursorTemplate(cursor)):
            return ()
        written = (c for c in clang.children(cursor) if c.kind == CursorKind.TYPE_REFERENCE)
        return tuple(typedef for child in written for typedef in self._typedefs_behind(child))

    def _typedefs_in(self, cursors: Sequence[Cursor]) -> tuple[Typedef, ...]:
        children = (child for cursor in cursors for child in self._clang.children(cursor))
        return tuple(dict.fromkeys(t for child in children for t in self._typedefs_behind(child)))

    def _typedefs_behind(self, cursor: Cursor) -> tuple[Typedef, ...]:
        """The one that it names, and those that this leads to."""
        clang = self._clang
        if cursor.kind == CursorKind.PARAMETER:
            return self._typedefs_in([cursor])
        is_reference = cursor.kind == CursorKind.TYPE_REFERENCE
        named = clang.getCursorReferenced(cursor) if is_reference else cursor
        if named.kind not in (CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS):
            return ()
        identity = named.data[0]
        if identity not in self._typedefs:
            file, line = clang.place(clang.getCursorLocation(named))
            typedef = Typedef(clang.spelling(named), self._own.get(file, file), line=line)
            self._typedefs[identity] = (typedef,)
            if inner := self._typedefs_in([named]):
                self._typedefs[identity] += inner
            elif not clang.children(named):
                builtin = clang.canonical_spelling(clang.getCursorType(named))
                self._typedefs[identity] = (typedef._replace(builtin=builtin),)
        return self._typedefs[identity]
