"""Whether the headers define a function or variable for programs, and where."""

import ctypes
import re
from functools import cache
from pathlib import Path

from symtool.model.interface import Body
from symtool.scanner.headers import libclang
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.libclang import Cursor, CursorKind, LibClang, Location
from symtool.system.text import decode

# A storage class. Of a member's declarations, only the one in its class has it.
_STATIC = 3


class Bodies:
    def __init__(self, clang: LibClang, job: Job) -> None:
        self._clang = clang
        self._job = job

    def is_inline(self, cursor: Cursor, is_template: bool) -> bool:
        clang = self._clang
        if (
            clang.CXXMethod_isDefaulted(cursor)
            or clang.getCursorAvailability(cursor) == libclang.DELETED
        ):
            return True
        definition = clang.getCursorDefinition(cursor)
        if clang.Cursor_isNull(definition):
            return not self._job.bodies and bool(clang.Cursor_isFunctionInlined(cursor))
        if cursor.kind == CursorKind.VARIABLE:
            return not self._is_constant_member(definition)
        return is_template or bool(clang.Cursor_isFunctionInlined(definition))

    def _is_constant_member(self, definition: Cursor) -> bool:
        """Whether it is a constexpr member that does not say `inline`.

        Before C++17, a program imports such a member.
        """
        clang = self._clang
        if clang.Cursor_getStorageClass(definition) != _STATIC:
            return False
        source, offset = source_at(clang, clang.getCursorLocation(definition))
        return not re.search(rb"\binline\b[^;{}]*$", source[max(offset - 200, 0) : offset])

    def of(self, cursor: Cursor) -> Body:
        clang = self._clang
        definition = clang.getCursorDefinition(cursor)
        # One that is defaulted has none until it is used.
        definition = cursor if clang.Cursor_isNull(definition) else definition
        end = clang.getRangeEnd(clang.getCursorExtent(definition))
        (file, line), (source, offset) = clang.place(end), source_at(clang, end)
        body = Body(self._job.own.get(file, file), line)
        if cursor.kind == CursorKind.VARIABLE or source.endswith((b"}", b"default"), 0, offset):
            return body
        start = source_at(clang, clang.getCursorLocation(definition))[1]
        return body._replace(
            macros=frozenset(
                re.findall(r"\w+", decode(source[start : offset + 80]).partition(";")[0])
            )
        )


def source_at(clang: LibClang, location: Location) -> tuple[bytes, int]:
    """The file's content, and the offset in it."""
    offset = ctypes.c_uint()
    clang.getExpansionLocation(location, None, None, None, ctypes.byref(offset))
    return _source(clang.place(location)[0]), offset.value


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes() if Path(path).is_file() else b""
