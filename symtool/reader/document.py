"""One physical symbols file, flat and lossless."""

import io
from typing import cast

from symtool.reader.lines import Line
from symtool.reader.syntax import ignored_part, parse_line, parse_plain
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.text import decode


class Document:
    """`texts` holds each line as written, and `lines` what it says."""

    __slots__ = (
        "dpkg_misreadings",
        "ignored",
        "is_packed",
        "is_shipped",
        "lines",
        "path",
        "stored",
        "texts",
        "unusual_rows",
    )

    def __init__(self, path: str, text: str, stored: bytes | None = None) -> None:
        if text.count("\n") > limits.TEMPLATE_LINES:
            raise SymtoolError(f"more than the limit of {limits.TEMPLATE_LINES:,} lines", path)
        self.path = path
        # The bytes on disk when it was read; None for a file that is not there.
        self.stored = stored
        # A built package's own file, which has lost its tags; and one inside a .deb.
        self.is_shipped = self.is_packed = False
        self.texts = split_lines(text)
        lines = parse_plain(text)
        # Line index -> why stock dpkg would misread that line.
        self.dpkg_misreadings: dict[int, str] = {}
        # Line index -> what dpkg, and so symtool, passes over in that line.
        self.ignored: dict[int, str] = {}
        # The rows of all but the plainest symbol lines.
        self.unusual_rows = [index for index, line in enumerate(lines) if line is None]
        for index in self.unusual_rows:
            line_text = self.texts[index]
            line, misreading = parse_line(line_text)
            lines[index] = line
            if misreading:
                self.dpkg_misreadings[index] = misreading
            if ignored := ignored_part(line_text, line):
                self.ignored[index] = ignored
        self.lines = cast(list[Line], lines)

    @classmethod
    def from_bytes(cls, path: str, stored: bytes) -> "Document":
        return cls(path, decode(streams.unpack(stored, limits.TEMPLATE_BYTES, path)), stored)

    @classmethod
    def read(cls, path: str) -> "Document":
        return cls.from_bytes(path, streams.read_file(path, limits.TEMPLATE_BYTES))

    @property
    def text(self) -> str:
        return "".join(self.texts)


def split_lines(text: str) -> list[str]:
    """Split at line feeds alone, keeping them."""
    return io.StringIO(text, newline="\n").readlines()
