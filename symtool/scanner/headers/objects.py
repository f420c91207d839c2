"""Collects where the headers may make or destroy an object unseen. It runs in the worker.

libclang shows most calls of a constructor. It does not show those for members, bases and the
elements of a braced list, nor any implicit call of a destructor. So types stand in for the calls.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_void_p
from functools import cache

from symtool.model.interface import ANY_NAME, ANYBODY, Objects
from symtool.scanner.headers import libclang, text
from symtool.scanner.headers.bodies import source_at
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.libclang import ClangKind, Cursor, CursorKind, CXType, LibClang
from symtool.scanner.headers.macros import definitions_in, reachable
from symtool.scanner.headers.text import DEFINITION

_CLASSES = {CursorKind.STRUCT, CursorKind.UNION, CursorKind.CLASS}
_CLASS_TEMPLATES = {CursorKind.CLASS_TEMPLATE, CursorKind.PARTIAL_SPECIALISATION}
_TEMPLATES = {CursorKind.FUNCTION_TEMPLATE, *_CLASS_TEMPLATES}
_FUNCTIONS = {
    *(CursorKind.FUNCTION, CursorKind.METHOD, CursorKind.CONVERSION),
    *(CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR),
}
_SCOPES = {CursorKind.UNEXPOSED, CursorKind.LINKAGE_SPECIFICATION, CursorKind.NAMESPACE}
_HOLDERS = {*_SCOPES, *_CLASSES, CursorKind.FRIEND}
_PARTS = {CursorKind.FIELD, CursorKind.BASE}
_DATA = {*_PARTS, CursorKind.VARIABLE, CursorKind.PARAMETER}
# They lead to an object that is there already, or that one of their children makes.
_MERE_USES = {
    *(CursorKind.UNEXPOSED_EXPRESSION, CursorKind.NAME, CursorKind.MEMBER_NAME),
    *(CursorKind.PARENTHESES, CursorKind.UNARY_OPERATOR),
}
_ARRAYS = {ClangKind.ARRAY, ClangKind.INCOMPLETE_ARRAY, ClangKind.VARIABLE_ARRAY}
# How clang spells a type that waits for a template's arguments.
_DEPENDENT = re.compile(r"type-parameter-|<dependent type>")
# Among a class's members, text without these has no body, initialiser or friend in it.
_MAY_BE_CODE = re.compile(r"\{|(?<![<>=!])=(?!=)|\bfriend\b")
# Not after a quote, which would make it a character.
_STRING = re.compile(r'''(?<!['\\])"(?:[^"\\\n]|\\.)*"''')


def objects_in(clang: LibClang, job: Job, unit: c_void_p) -> Objects:
    hidden = _HiddenText(clang, job, unit)
    finder = _ObjectFinder(clang, job, hidden)
    finder.visit_members(clang.getTranslationUnitCursor(unit), frozenset())
    exact, exposed = frozenset(finder.exact), frozenset(finder.exposed)
    return Objects(dict(finder.unseen), frozenset(hidden.words), exact, exposed)


class _HiddenText:
    """What a program with other options may compile, and clang did not."""

    def __init__(self, clang: LibClang, job: Job, unit: c_void_p) -> None:
        self._clang = clang
        read = sorted(clang.inclusions(unit).keys() & job.own.keys())
        code = "\n".join(map(text.read, read))
        self._macros = definitions_in(code)
        self._writes_code = cache(self._may_write_code)
        self.words = {word for found in DEFINITION.finditer(code) for word in text.words(found[3])}
        # By file, the offsets of what may be code anywhere, and of what may be so inside code.
        self._anywhere: dict[str, list[int]] = defaultdict(list)
        self._in_code: dict[str, list[int]] = defaultdict(list)
        for skipped in clang.skipped(unit):
            if clang.place(clang.getRangeStart(skipped))[0] in job.own:
                self._add(skipped)
        for cursor in clang.children(clang.getTranslationUnitCursor(unit)):
            is_use = cursor.kind in (CursorKind.MACRO_USE, CursorKind.INCLUSION)
            if is_use and clang.place(clang.getCursorLocation(cursor))[0] in job.own:
                self._add_use(cursor)
        for offsets in (*self._anywhere.values(), *self._in_code.values()):
            offsets.sort()

    def is_in(self, cursor: Cursor, is_code: bool) -> bool:
        clang = self._clang
        file, start, end = self._span(clang.getCursorExtent(cursor))
        name = source_at(clang, clang.getCursorLocation(cursor))[1]
        return _is_between(self._anywhere[file], start, end) or (
            is_code and _is_between(self._in_code[file], name + 1, end)
        )

    def _add(self, extent: libclang.Range) -> None:
        file, start, _ = self._span(extent)
        self._anywhere[file].append(start)
        self.words.update(text.words(self._text(extent)))

    def _add_use(self, cursor: Cursor) -> None:
        """Record a macro's use that may hide code.

        A macro may have another definition, or drop its arguments as assert() does.
        """
        name, extent = self._clang.spelling(cursor), self._clang.getCursorExtent(cursor)
        written = _STRING.sub("", self._text(extent))
        file, start, _ = self._span(extent)
        if cursor.kind == CursorKind.INCLUSION:
            self._anywhere[file].append(start)
        elif _MAY_BE_CODE.search(written) or self._writes_code(name):
            self._add(extent)
        elif name in self._macros or text.words(written.partition("(")[2]):
            self._in_code[file].append(start)

    def _may_write_code(self, name: str) -> bool:
        def bodies(macro: str) -> str:
            return " ".join(form.body for form in self._macros.get(macro, ()))

        reached = reachable([name], lambda macro: text.words(bodies(macro)))
        return any(_MAY_BE_CODE.search(bodies(macro)) for macro in reached)

    def _span(self, extent: libclang.Range) -> tuple[str, int, int]:
        clang = self._clang
        start, end = clang.getRangeStart(extent), clang.getRangeEnd(extent)
        return clang.place(start)[0], source_at(clang, start)[1], source_at(clang, end)[1]

    def _text(self, extent: libclang.Range) -> str:
        source, start = source_at(self._clang, self._clang.getRangeStart(extent))
        return text.code_in(source[start : self._span(extent)[2]])


def _is_between(offsets: list[int], start: int, end: int) -> bool:
    return bisect_left(offsets, start) < bisect_left(offsets, end)


class _ObjectFinder:
    def __init__(self, clang: LibClang, job: Job, hidden: _HiddenText) -> None:
        self._clang = clang
        self._job = job
        self._hidden = hidden
        self._contents: dict[int, set[str]] = {}
        self.unseen: dict[str, set[str]] = defaultdict(set)
        self.exact: set[str] = set()
        self.exposed: set[str] = set()

    def visit_members(self, parent: Cursor, around: frozenset[str]) -> None:
        """Visit the members of a scope. Their code has the rights of the classes `around` it."""
        for cursor in self._clang.children(parent):
            if cursor.kind in _SCOPES - {CursorKind.NAMESPACE} and not around:
                self.visit_members(cursor, around)
            elif not self._clang.isPreprocessing(cursor.kind) and self._is_ours(cursor):
                self._visit(cursor, parent, around)

    def _visit(self, cursor: Cursor, parent: Cursor, around: frozenset[str]) -> None:
        clang, kind = self._clang, cursor.kind
        if kind == CursorKind.NAMESPACE:
            self.visit_members(cursor, around)
            return
        around = around.union(self._scopes(cursor))
        inner = [] if kind in _HOLDERS else clang.children(cursor, recursive=True)
        is_code = any(clang.isExpression(c.kind) or clang.isStatement(c.kind) for c in inner)
        found = set()
        if (
            self._hidden.is_in(cursor, is_code)
            # libclang does not look into a variable template.
            or kind == CursorKind.UNEXPOSED
            or (kind in _TEMPLATES and not clang.Cursor_isNull(clang.getCursorDefinition(cursor)))
        ):
            found.add(ANY_NAME)
        if kind == CursorKind.FRIEND and not self._is_known_friend(cursor, parent):
            self.exposed.add(clang.spelling(parent))
        if kind in _TEMPLATES:
            named = (c for c in inner if c.kind == CursorKind.TYPE_REFERENCE)
            spelled = (clang.canonical_spelling(clang.getCursorType(c)) for c in named)
            self.unseen[ANYBODY].update(text.words(" ".join(spelled)))
        elif kind in _HOLDERS:
            self.visit_members(cursor, around)
        elif is_code or kind in _PARTS:
            is_defined = clang.isCursorDefinition(cursor)
            # A mere declaration makes nothing but its default arguments.
            parts = (c for c in inner if is_defined or c.kind != CursorKind.PARAMETER)
            found.update(name for part in (cursor, *parts) for name in self._called_by(part))
        for scope in around if found else ():
            self.unseen[scope] |= found
        self._add_exact(cursor, parent, inner)

    def _is_ours(self, cursor: Cursor) -> bool:
        return self._clang.place(self._clang.getCursorLocation(cursor))[0] in self._job.own

    def _scopes(self, cursor: Cursor) -> Iterator[str]:
        """The names under which it, or a class that it is a member of, can be a friend."""
        clang = self._clang
        while clang.isDeclaration(cursor.kind):
            if cursor.kind in _CLASSES | _FUNCTIONS | _TEMPLATES:
                yield clang.spelling(cursor)
            cursor = clang.getCursorSemanticParent(cursor)

    def _is_known_friend(self, declaration: Cursor, owner: Cursor) -> bool:
        """Whether its code is in these headers or in the library, and is no template."""
        clang = self._clang
        named = map(clang.getCursorReferenced, clang.children(declaration))
        friends = [friend for friend in named if friend.kind != CursorKind.NAMESPACE]
        return bool(friends) and all(self._is_known(friend, owner) for friend in friends)

    def _is_known(self, friend: Cursor, owner: Cursor) -> bool:
        clang = self._clang
        is_instance = not clang.Cursor_isNull(clang.getSpecializedCursorTemplate(friend))
        if is_instance or friend.kind not in _CLASSES | _FUNCTIONS:
            return False
        if not clang.Cursor_isNull(definition := clang.getCursorDefinition(friend)):
            return self._is_ours(definition)
        if friend.kind in _FUNCTIONS:
            # Programs define one that is not exported, such as main().
            return text.words(clang.spelling(friend))[0] in self._job.wanted
        # One that is merely declared in another namespace is another library's.
        return self._namespace(friend) == self._namespace(owner)

    def _namespace(self, cursor: Cursor) -> str:
        """The outermost."""
        clang, name = self._clang, ""
        while clang.isDeclaration(cursor.kind):
            name = clang.spelling(cursor) if cursor.kind == CursorKind.NAMESPACE else name
            cursor = clang.getCursorSemanticParent(cursor)
        return name

    def _called_by(self, cursor: Cursor) -> set[str]:
        """The constructors and destructors that it may call unseen."""
        clang, kind = self._clang, cursor.kind
        if not clang.isExpression(kind) and kind not in _DATA:
            return set()
        type_ = clang.getCanonicalType(clang.getCursorType(cursor))
        if type_.kind and _DEPENDENT.search(clang.canonical_spelling(type_)):
            return {ANY_NAME}
        if kind in _MERE_USES:
            return set()
        if kind == CursorKind.DELETE:
            type_ = clang.getCanonicalType(clang.getCursorType(clang.children(cursor)[0]))
            return {f"~{name}" for name in self._classes_in(clang.getPointeeType(type_))}
        classes = self._classes_in(type_)
        is_shown = type_.kind == ClangKind.RECORD and kind not in (*_PARTS, CursorKind.BRACED_LIST)
        shown = {clang.spelling(clang.getTypeDeclaration(type_))} if is_shown else set()
        return (classes - shown) | {f"~{name}" for name in classes}

    def _classes_in(self, type_: CXType) -> set[str]:
        """Find the classes of which an object of this type may hold one, including its own."""
        clang, type_ = self._clang, self._clang.getCanonicalType(type_)
        if type_.kind in _ARRAYS:
            return self._classes_in(clang.getElementType(type_))
        if type_.kind != ClangKind.RECORD:
            return set()
        record = clang.getTypeDeclaration(type_)
        if (identity := record.data[0]) not in self._contents:
            self._contents[identity] = found = {clang.spelling(record)}
            # An instance does not show its bases, so its template's and its arguments stand in.
            members = clang.children(record)
            if not clang.Cursor_isNull(template := clang.getSpecializedCursorTemplate(record)):
                members += clang.children(template)
            parts = [*clang.fields(type_), *(m for m in members if m.kind == CursorKind.BASE)]
            count = clang.Type_getNumTemplateArguments(type_)
            arguments = (clang.Type_getTemplateArgumentAsType(type_, n) for n in range(count))
            for part in (*map(clang.getCursorType, parts), *arguments):
                found |= self._classes_in(part)
        return self._contents[identity]

    def _add_exact(self, cursor: Cursor, parent: Cursor, inner: list[Cursor]) -> None:
        clang, kind = self._clang, cursor.kind
        if kind in _DATA:
            self.exact |= self._classes_in(clang.getCursorType(cursor))
        elif kind in _FUNCTIONS or kind == CursorKind.FUNCTION_TEMPLATE:
            self.exact |= self._classes_in(clang.getResultType(clang.getCursorType(cursor)))
        is_open_constructor = (
            CursorKind.CONSTRUCTOR in (kind, clang.getTemplateCursorKind(cursor))
            and clang.getCXXAccessSpecifier(cursor) != libclang.PRIVATE
            and clang.getCursorAvailability(cursor) != libclang.DELETED
        )
        is_final = any(each.kind == CursorKind.FINAL for each in (cursor, *inner))
        # A using-declaration may inherit constructors.
        if is_open_constructor or is_final or kind == CursorKind.USING:
            self.exact.add(clang.spelling(parent))
        # If it is the key function, GCC emits the vtable wherever it sees this definition.
        if kind in _FUNCTIONS and parent.kind not in _CLASSES and clang.CXXMethod_isVirtual(cursor):
            self.exact.add(clang.spelling(clang.getCursorSemanticParent(cursor)))
