"""Holds one symbols file without losing a byte, and without following its includes."""

import re
from collections.abc import Callable
from functools import cached_property

from symtool.model import version
from symtool.model.distribution import of_this_system
from symtool.reader.lines import Line, Spec
from symtool.reader.syntax import ignored_part, parse_line, plain_columns, plain_spec
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.text import decode


class Document:
    """`texts` holds each line as written, and `lines` what it says."""

    def __init__(self, path: str, text: str, stored: bytes | None = None) -> None:
        if text.count("\n") > limits.TEMPLATE_LINES:
            raise SymtoolError(f"more than the limit of {limits.TEMPLATE_LINES:,} lines", path)
        self.path = path
        # The bytes on disk when it was read; None for a file that is not there.
        self.stored = stored
        # A built package's own file, which has lost its tags; and one inside a .deb.
        self.is_shipped = self.is_packed = False
        # Whose compiler its (subst) placeholders are for. Finding out is slow and seldom needed.
        self.distribution: Callable[[], str] = of_this_system
        self.texts = split_lines(text)
        self._columns = plain_columns(text)
        # For each row, the name on it if it is a plain line with no tag, or else "".
        self.plain_names = [columns[0] for columns in self._columns]
        minvers = {columns[2] for columns in self._columns}
        self.plain_minvers = set(filter(version.is_valid, minvers))
        # Line index -> why stock dpkg would misread that line.
        self.dpkg_misreadings: dict[int, str] = {}
        # Line index -> what dpkg, and so symtool, passes over in that line.
        self.ignored: dict[int, str] = {}
        # Line index -> what it says. Only these are read at once; the plain ones when needed.
        self.unusual: dict[int, Line] = {}
        for row in [r for r, c in enumerate(self._columns) if c[2] not in self.plain_minvers]:
            line, misreading = parse_line(self.texts[row])
            self.unusual[row], self.plain_names[row] = line, ""
            if misreading:
                self.dpkg_misreadings[row] = misreading
            if ignored := ignored_part(self.texts[row], line):
                self.ignored[row] = ignored

    @classmethod
    def from_bytes(cls, path: str, stored: bytes) -> "Document":
        return cls(path, decode(streams.unpack(stored, limits.TEMPLATE_BYTES, path)), stored)

    @classmethod
    def read(cls, path: str) -> "Document":
        return cls.from_bytes(path, streams.read_file(path, limits.TEMPLATE_BYTES))

    @cached_property
    def lines(self) -> list[Line]:
        return [self.unusual.get(row) or plain_spec(c) for row, c in enumerate(self._columns)]

    def spec(self, row: int) -> Spec:
        """Return what the symbol line in this row says."""
        line = self.unusual.get(row)
        return line if isinstance(line, Spec) else plain_spec(self._columns[row])

    @property
    def text(self) -> str:
        return "".join(self.texts)


def split_lines(text: str) -> list[str]:
    """Split at line feeds alone, keeping them."""
    return re.findall(r".*\n|.+", text)
