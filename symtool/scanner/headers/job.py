"""What passes between symtool and the process that runs libclang."""

from collections.abc import Mapping
from typing import NamedTuple

from symtool.model.interface import Declaration, Instantiation, Record
from symtool.model.types import TypeTable

# The file that includes the headers. It exists in memory only.
MAIN_FILE = "/symtool-headers"


class Job(NamedTuple):
    libclang: str
    source: str
    flags: tuple[str, ...]
    # By real path, the name that reports give each of the library's own headers.
    own: Mapping[str, str]
    # Of other headers, only declarations whose names are all among these are wanted.
    wanted: frozenset[str]
    # Without bodies a parse is quicker, but cannot tell which templates the headers define.
    bodies: bool = True
    # Whether to make the table of types too.
    types: bool = False
    # What another architecture's Parse asked. Asking it at once spares a second parse.
    questions: tuple[str, ...] = ()


class ClangError(NamedTuple):
    """An error of clang's."""

    message: str
    file: str = ""
    line: int = 0
    # The real paths of the library's own headers that led to it, nearest first.
    through: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


class Parse(NamedTuple):
    declarations: tuple[Declaration, ...] = ()
    records: tuple[Record, ...] = ()
    instantiations: tuple[Instantiation, ...] = ()
    problems: tuple[ClangError, ...] = ()
    # The real path of every file that was read.
    files: frozenset[str] = frozenset()
    # Why there is no result at all.
    failure: str = ""
    types: TypeTable | None = None
    questions: tuple[str, ...] = ()
