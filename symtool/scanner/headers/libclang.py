"""The part of libclang's C interface that symtool uses.

That interface is stable across releases. clang's own Python bindings are not: they fit one
release each, and a virtual environment cannot see Debian's.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_int, c_uint, c_ulong, c_void_p
from enum import IntEnum
from functools import cache
from typing import Any

from symtool.system.text import decode, encode


class CursorKind(IntEnum):
    UNEXPOSED = 1
    STRUCT = 2
    UNION = 3
    CLASS = 4
    ENUM = 5
    FIELD = 6
    ENUMERATOR = 7
    FUNCTION = 8
    VARIABLE = 9
    PARAMETER = 10
    TYPEDEF = 20
    METHOD = 21
    NAMESPACE = 22
    LINKAGE_SPECIFICATION = 23
    CONSTRUCTOR = 24
    DESTRUCTOR = 25
    CONVERSION = 26
    FUNCTION_TEMPLATE = 30
    CLASS_TEMPLATE = 31
    PARTIAL_SPECIALISATION = 32
    USING = 35
    TYPE_ALIAS = 36
    TYPE_REFERENCE = 43
    BASE = 44
    UNEXPOSED_EXPRESSION = 100
    NAME = 101
    MEMBER_NAME = 102
    PARENTHESES = 111
    UNARY_OPERATOR = 112
    BRACED_LIST = 119
    DELETE = 135
    FINAL = 404
    PURE = 409
    CONST = 410
    MACRO_USE = 502
    INCLUSION = 503
    FRIEND = 603


class ClangKind(IntEnum):
    """clang's kinds of type."""

    VOID = 2
    POINTER = 101
    REFERENCE = 103
    RVALUE_REFERENCE = 104
    RECORD = 105
    ENUM = 106
    TYPEDEF = 107
    FUNCTION_WITHOUT_PROTOTYPE = 110
    FUNCTION = 111
    ARRAY = 112
    VECTOR = 113
    INCOMPLETE_ARRAY = 114
    VARIABLE_ARRAY = 115
    MEMBER_POINTER = 117
    ELABORATED = 119
    EXTENDED_VECTOR = 176
    ATOMIC = 177


EXTERNAL_LINKAGE = 4
DELETED = 2
PROTECTED, PRIVATE = 2, 3
ERROR = 3
# The options that make clang keep each use of a macro, and what each #if skipped.
KEEP_PREPROCESSING = ("-Xclang", "-detailed-preprocessing-record")
# Leaves out the instantiation of templates at the end, which declares nothing.
_INCOMPLETE = 0x02
_SKIP_BODIES = 0x40
_KEEP_GOING = 0x200
_CONTINUE, _RECURSE = 1, 2
_INTEGER_RESULT = 1
_real_path = cache(os.path.realpath)


class Cursor(ctypes.Structure):
    _fields_ = (("kind", c_int), ("xdata", c_int), ("data", c_void_p * 3))


class CXType(ctypes.Structure):
    _fields_ = (("kind", c_int), ("data", c_void_p * 2))


class Location(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("offset", c_uint))


class Range(ctypes.Structure):
    _fields_ = (("pointers", c_void_p * 2), ("start", c_uint), ("end", c_uint))


class _Ranges(ctypes.Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(Range)))


class _String(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Strings(ctypes.Structure):
    _fields_ = (("strings", POINTER(_String)), ("count", c_uint))


class _UnsavedFile(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("content", c_char_p), ("length", c_ulong))


_ChildVisitor = ctypes.CFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
_FieldVisitor = ctypes.CFUNCTYPE(c_int, Cursor, c_void_p)
_InclusionVisitor = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Location), c_uint, c_void_p)

# Of the functions that do not return an int. Arguments need no declaring.
_RESULTS: dict[Any, str] = {
    c_void_p: "createIndex getDiagnostic getFile Cursor_Evaluate getTranslationUnitTargetInfo",
    c_char_p: "getCString",
    ctypes.c_longlong: "Type_getAlignOf Type_getSizeOf Cursor_getOffsetOfField getNumElements "
    "getEnumConstantDeclValue EvalResult_getAsLongLong",
    ctypes.c_ulonglong: "getEnumConstantDeclUnsignedValue EvalResult_getAsUnsigned",
    _String: "getCursorSpelling getTypeSpelling getFileName getDiagnosticSpelling "
    "Cursor_getMangling getCursorDisplayName getCursorUSR",
    POINTER(_Strings): "Cursor_getCXXManglings",
    Cursor: "getTranslationUnitCursor getCursorDefinition getCursorSemanticParent "
    "getCanonicalCursor "
    "getCursorReferenced getSpecializedCursorTemplate getTypeDeclaration Cursor_getArgument",
    CXType: "getCursorType getCanonicalType Type_getTemplateArgumentAsType getPointeeType "
    "getElementType getResultType getArgType Type_getNamedType Type_getValueType "
    "getTypedefDeclUnderlyingType getEnumDeclIntegerType",
    Location: "getCursorLocation getDiagnosticLocation getRangeStart getRangeEnd "
    "getLocationForOffset",
    Range: "getCursorExtent getRange",
    POINTER(_Ranges): "getAllSkippedRanges",
}


class LibClang:
    """Its attributes are the library's functions, without their prefix `clang_`.

    Nothing is ever freed: a process does one job and ends.
    """

    def __init__(self, path: str) -> None:
        self._library = ctypes.CDLL(path)
        self._files: dict[int | None, str] = {None: ""}
        for result, names in _RESULTS.items():
            for name in names.split():
                getattr(self, name).restype = result

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, f"clang_{name}")
        setattr(self, name, function)
        return function

    def parse(
        self, name: str, text: str, flags: Sequence[str], bodies: bool, precompiled: str = ""
    ) -> c_void_p | None:
        """Parse a text, or return None if clang fails.

        The text goes on from a unit saved as `precompiled`, whose cursors are left out.
        """
        unit, content = c_void_p(), encode(text)
        if precompiled:
            flags = (*flags, "-include-pch", precompiled, "-Xclang", "-fno-validate-pch")
        status = self.parseTranslationUnit2(
            c_void_p(self.createIndex(bool(precompiled), 0)),
            encode(name),
            (c_char_p * len(flags))(*map(encode, flags)),
            len(flags),
            ctypes.byref(_UnsavedFile(encode(name), content, len(content))),
            1,
            _INCOMPLETE | _KEEP_GOING | (0 if bodies else _SKIP_BODIES),
            ctypes.byref(unit),
        )
        return None if status else unit

    def save(self, unit: c_void_p, path: str) -> bool:
        return not self.saveTranslationUnit(unit, encode(path), 0)

    def text(self, string: _String) -> str:
        return decode(self.getCString(string) or b"")

    def spelling(self, cursor: Cursor) -> str:
        return self.text(self.getCursorSpelling(cursor))

    def canonical_spelling(self, type_: CXType) -> str:
        return self.text(self.getTypeSpelling(self.getCanonicalType(type_)))

    def manglings(self, cursor: Cursor) -> list[str]:
        """Return its symbols without thunks.

        Those need a vtable, which is cubic in a chain of bases.
        """
        has_variants = cursor.kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR)
        several = self.Cursor_getCXXManglings(cursor) if has_variants else None
        names = map(self.text, several[0].strings[: several[0].count]) if several else ()
        return list(names) or [self.text(self.Cursor_getMangling(cursor))]

    def children(self, cursor: Cursor, recursive: bool = False) -> list[Cursor]:
        children: list[Cursor] = []
        step = _RECURSE if recursive else _CONTINUE

        def visit(child: Cursor, _parent: Cursor, _data: object) -> int:
            children.append(child)
            return step

        self.visitChildren(cursor, _ChildVisitor(visit), None)
        return children

    def fields(self, record: CXType) -> list[Cursor]:
        """Return a record's fields. Unlike `children`, it sees into an instance of a template."""
        fields: list[Cursor] = []

        def visit(field: Cursor, _data: object) -> int:
            fields.append(field)
            return _CONTINUE

        self.Type_visitFields(record, _FieldVisitor(visit), None)
        return fields

    def integer(self, variable: Cursor) -> int | None:
        """Return its initial value, if that is a whole number which the compiler knows."""
        result = c_void_p(self.Cursor_Evaluate(variable))
        if not result or self.EvalResult_getKind(result) != _INTEGER_RESULT:
            return None
        is_unsigned = self.EvalResult_isUnsignedInt(result)
        read = self.EvalResult_getAsUnsigned if is_unsigned else self.EvalResult_getAsLongLong
        return int(read(result))

    def place(self, location: Location) -> tuple[str, int]:
        """The real path and the line; for what a macro wrote, where the macro was used."""
        file, line = c_void_p(), c_uint()
        self.getExpansionLocation(location, ctypes.byref(file), ctypes.byref(line), None, None)
        return self._path(file.value), line.value

    def errors(self, unit: c_void_p) -> list[tuple[str, int, str]]:
        """The file, line and message of each."""
        said = (c_void_p(self.getDiagnostic(unit, i)) for i in range(self.getNumDiagnostics(unit)))
        return [
            (*self.place(self.getDiagnosticLocation(d)), self.text(self.getDiagnosticSpelling(d)))
            for d in said
            if self.getDiagnosticSeverity(d) >= ERROR
        ]

    def skipped(self, unit: c_void_p) -> list[Range]:
        """Return the ranges that the preprocessor skipped. It needs KEEP_PREPROCESSING."""
        found = self.getAllSkippedRanges(unit)[0]
        return list(found.ranges[: found.count])

    def included(self, unit: c_void_p) -> list[tuple[str, str]]:
        """Return the path of a file and of its includer, for each time that one was read."""
        found: list[tuple[str, str]] = []

        def visit(file: int, stack: Any, depth: int, _data: object) -> None:
            found.append((self._path(file), self.place(stack[0])[0] if depth else ""))

        visitor: Callable[..., None] = _InclusionVisitor(visit)
        self.getInclusions(unit, visitor, None)
        return found

    def inclusions(self, unit: c_void_p) -> dict[str, tuple[str, ...]]:
        """Return each file that was read, with those that first led to it, nearest first."""
        stacks: dict[str, tuple[str, ...]] = {"": ()}
        for path, includer in self.included(unit):
            stacks.setdefault(path, (includer, *stacks.get(includer, ())) if includer else ())
        del stacks[""]
        return stacks

    def _path(self, file: int | None) -> str:
        if file not in self._files:
            folder, name = os.path.split(self.text(self.getFileName(c_void_p(file))))
            path = os.path.join(_real_path(folder), name)
            self._files[file] = _real_path(path) if os.path.islink(path) else path
        return self._files[file]
