"""Makes the table of types from all that the library's own headers declare."""

import re
from ctypes import c_void_p
from functools import partial

from symtool.model.types import Constant, Type, TypeTable
from symtool.scanner.headers import libclang, text
from symtool.scanner.headers.converter import Converter
from symtool.scanner.headers.job import Job, Parse
from symtool.scanner.headers.libclang import Cursor, CursorKind, LibClang
from symtool.scanner.headers.questions import Questions

_SCOPES = {CursorKind.UNEXPOSED, CursorKind.LINKAGE_SPECIFICATION, CursorKind.NAMESPACE}
_TAGS = {CursorKind.STRUCT, CursorKind.UNION, CursorKind.CLASS, CursorKind.ENUM}
_ALIASES = {CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS}
_SYMBOLS = {
    *(CursorKind.FUNCTION, CursorKind.VARIABLE, CursorKind.METHOD),
    *(CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR, CursorKind.CONVERSION),
}
_OF_INTEREST = _TAGS | _ALIASES | _SYMBOLS
_NO_NUMBER = re.compile(r'[{};"]|__(attribute|declspec|LINE|COUNTER)|_Pragma|^\s*$')


def type_table(
    clang: LibClang, job: Job, unit: c_void_p, parse: Parse, questions: Questions
) -> TypeTable:
    target = c_void_p(clang.getTranslationUnitTargetInfo(unit))
    pointer_size = clang.TargetInfo_getPointerWidth(target)
    converter = Converter(clang, job, parse.problems, questions, pointer_size)
    collector = _Collector(clang, job, converter)
    collector.visit_members(clang.getTranslationUnitCursor(unit))
    converter.fill_in()
    for path in sorted(parse.files & job.own.keys()):
        collector.ask_for_macros(path, questions)
    questions.ask()
    converter.finish()
    return TypeTable(pointer_size, converter.types, collector.declarations, collector.constants)


class _Collector:
    def __init__(self, clang: LibClang, job: Job, converter: Converter) -> None:
        self._clang = clang
        self._job = job
        self._converter = converter
        self.declarations: dict[str, Type] = {}
        self.constants: dict[str, Constant] = {}

    def visit_members(self, parent: Cursor) -> None:
        clang = self._clang
        for cursor in clang.children(parent):
            kind = cursor.kind
            if kind == CursorKind.FRIEND or (kind in _SCOPES and kind != CursorKind.NAMESPACE):
                self.visit_members(cursor)
            elif (kind in _OF_INTEREST or kind in _SCOPES) and self._is_ours(cursor):
                self._visit(cursor)

    def ask_for_macros(self, path: str, questions: Questions) -> None:
        for line, macro in text.numbered(text.DEFINITION.finditer(text.read(path))):
            if not macro[2] and not _NO_NUMBER.search(macro[3]):
                take = partial(self._add_macro, macro, self._job.own[path], line)
                questions.value(macro[1], take, macro=macro[1])

    def _is_ours(self, cursor: Cursor) -> bool:
        return self._clang.place(self._clang.getCursorLocation(cursor))[0] in self._job.own

    def _visit(self, cursor: Cursor) -> None:
        clang, kind = self._clang, cursor.kind
        if kind == CursorKind.NAMESPACE:
            self.visit_members(cursor)
        elif clang.isInvalidDeclaration(cursor):
            return
        elif kind in _SYMBOLS:
            self._add_symbol(cursor)
        else:
            self._converter.type_of(clang.getCursorType(cursor))
            if kind in _TAGS and kind != CursorKind.ENUM:
                self.visit_members(cursor)

    def _add_symbol(self, cursor: Cursor) -> None:
        clang = self._clang
        if self._converter.naming.is_in_template(cursor):
            return
        name = clang.spelling(cursor)
        if cursor.kind == CursorKind.VARIABLE:
            self._add_if_constant(name, cursor)
        if clang.getCursorLinkage(cursor) != libclang.EXTERNAL_LINKAGE:
            return
        # An asm label, which only C functions tend to have, can give any name.
        word = "operator" if name.startswith("operator") else name.removeprefix("~")
        if word.partition("<")[0] in self._job.wanted or clang.Cursor_hasAttrs(cursor):
            symbols = clang.manglings(cursor)
            if symbols[0] not in self.declarations:
                self.declarations |= dict.fromkeys(symbols, self._converter.declaration(cursor))

    def _add_if_constant(self, name: str, variable: Cursor) -> None:
        clang = self._clang
        is_const = clang.isConstQualifiedType(clang.getCanonicalType(clang.getCursorType(variable)))
        is_public = clang.getCXXAccessSpecifier(variable) != libclang.PRIVATE
        if is_const and is_public and (value := clang.integer(variable)) is not None:
            placed = self._converter.naming.named(Type("integer"), name, variable)
            constant = Constant(placed.qualified, value, placed.file, placed.line)
            self.constants.setdefault(constant.name, constant)

    def _add_macro(self, macro: re.Match[str], file: str, line: int, value: int) -> None:
        name, body = macro[1], macro[3].strip("() \t")
        constant = Constant(name, value, file, line, body if body.isidentifier() else "")
        self.constants.setdefault(name, constant)
