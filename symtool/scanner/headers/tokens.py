"""Has clang's lexer split the text of headers into tokens, under every #if."""

import ctypes
import re
import struct
from collections.abc import Iterator, Sequence
from ctypes import c_uint, c_void_p

from symtool.scanner.headers.libclang import LibClang
from symtool.system.text import decode, encode

# Each token of a line, with the number of the physical line on which it stands.
Line = list[tuple[str, int]]
# Stands for a parenthesis that makes a macro take parameters.
PARAMETERS = "#("

_FILE = "/symtool-tokens"
# Inside a raw string, the preprocessor obeys none of a header's directives.
_OPEN, _CLOSE = b'R"symtool-header(\n', b'\n)symtool-header"\n'
# The kind, position and length in a CXToken. A call for each is 20 times slower.
_TOKEN = struct.Struct("IIIIP")
_COMMENT = 4
_CONTINUATION = re.compile(rb"\\[ \t]*\n")


def lines_in(clang: LibClang, texts: Sequence[str]) -> Iterator[list[Line]]:
    """Yield the lines of each text, without comments. A continued line counts as one."""
    contents = list(map(encode, texts))
    source = b"#if 0\n" + b"".join(_OPEN + content + _CLOSE for content in contents) + b"#endif\n"
    unit = clang.parse(_FILE, decode(source), ("-x", "c++", "-std=gnu++17"), bodies=False)
    if unit is None:
        raise SystemExit("while it read the headers' tokens")
    file, offset = c_void_p(clang.getFile(unit, encode(_FILE))), len(b"#if 0\n")
    for content in contents:
        offset += len(_OPEN)
        start, end = (clang.getLocationForOffset(unit, file, offset + n) for n in (0, len(content)))
        array, count = c_void_p(), c_uint()
        clang.tokenize(unit, clang.getRange(start, end), ctypes.byref(array), ctypes.byref(count))
        packed = ctypes.string_at(array, count.value * _TOKEN.size) if count.value else b""
        yield _lines(content, packed, start.offset)
        offset += len(content) + len(_CLOSE)


def _lines(content: bytes, packed: bytes, base: int) -> list[Line]:
    lines: list[Line] = [[]]
    number, end = 1, 0
    for kind, position, length, _, _ in _TOKEN.iter_unpack(packed):
        start = position - base
        gap, token, end = content[end:start], content[start : start + length], start + length
        if b"\n" in gap:
            number += gap.count(b"\n")
            lines += [[]] if b"\n" in _CONTINUATION.sub(b"", gap) else ()
        breaks, line = token.count(b"\n"), lines[-1]
        text = decode(_CONTINUATION.sub(b"", token) if breaks else token)
        if (
            text == "("
            and not gap
            and len(line) == 3
            and (line[0][0], line[1][0]) == ("#", "define")
        ):
            text = PARAMETERS
        # C++98 needed a space between the brackets that end two templates.
        if text == ">>":
            line += [(">", number)] * 2
        elif text and kind != _COMMENT:
            line.append((text, number))
        number += breaks
    return list(filter(None, lines))
