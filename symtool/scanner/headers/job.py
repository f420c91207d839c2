"""What passes between symtool and the process that runs libclang."""

import pickle
import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar, cast

from symtool.model.interface import Declaration, Instantiation, Record, References, as_included
from symtool.model.types import TypeTable
from symtool.scanner.headers.items import HeaderItem

# The file that includes the headers. It exists in memory only.
MAIN_FILE = "/symtool-headers"
_Value = TypeVar("_Value")


class Job(NamedTuple):
    source: str
    flags: tuple[str, ...]
    # By real path, the name that reports give each of the library's own headers.
    own: Mapping[str, str]
    # Of other headers, only declarations whose names are all among these are wanted.
    wanted: frozenset[str]
    # Without bodies a parse is quicker, but cannot tell which templates the headers define.
    bodies: bool = True
    # False if only types and errors are wanted.
    declarations: bool = True
    # With any, declarations are wanted only if one of these files is read without an error.
    sought: frozenset[str] = frozenset()
    # What another architecture's Parse asked. Asking it at once spares a second parse.
    questions: tuple[str, ...] = ()
    # The folders that hold the library's own files, and those unpacked from its dependencies.
    packaged: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()
    # The names whose occurrences are counted. With any, References are collected.
    traced: frozenset[str] = frozenset()
    # Whether only the lines that the preprocessor skips are wanted.
    skips: bool = False
    # With any, only the items in these texts are wanted.
    texts: tuple[str, ...] = ()


class ClangError(NamedTuple):
    """An error of clang's."""

    message: str
    file: str = ""
    line: int = 0
    # The real paths of the library's own headers that led to it, nearest first.
    through: tuple[str, ...] = ()

    @property
    def missing(self) -> str:
        """The name in the #include that it could not resolve, or ""."""
        return found[1] if (found := re.match(r"'(.+)' file not found", self.message)) else ""

    def __str__(self) -> str:
        said = re.sub(r"(?<![\w.])/[^\s'\":]+", lambda path: as_included(path[0]), self.message)
        return f"{as_included(self.file)}:{self.line}: {said}" if self.file else said


class Packed(Generic[_Value]):
    """Stays compressed until it is needed. Much of what clang gives only passes into the cache."""

    def __init__(self, value: _Value) -> None:
        self._pickled = zlib.compress(pickle.dumps(value), 1)

    def __getstate__(self) -> dict[str, bytes]:
        return {"_pickled": self._pickled}

    @cached_property
    def value(self) -> _Value:
        return cast(_Value, pickle.loads(zlib.decompress(self._pickled)))


class Declared(NamedTuple):
    declarations: Sequence[Declaration] = ()
    records: Sequence[Record] = ()
    instantiations: Sequence[Instantiation] = ()
    references: References = References()


class Parse(NamedTuple):
    packed: Packed[Declared] = Packed(Declared())
    problems: tuple[ClangError, ...] = ()
    # The real path of every file that was read.
    files: frozenset[str] = frozenset()
    # Why there is no result at all.
    failure: str = ""
    has_hung: bool = False
    packed_types: Packed[TypeTable] | None = None
    questions: tuple[str, ...] = ()
    # If it is in the cache, a digest of all that it depends on.
    origin: str = ""
    # The answers to a Job's `skips`, by real path, and to its `texts`.
    skipped: Mapping[str, frozenset[int]] = {}
    items: Sequence[Sequence[HeaderItem]] = ()

    @property
    def declarations(self) -> Sequence[Declaration]:
        return self.packed.value.declarations

    @property
    def records(self) -> Sequence[Record]:
        return self.packed.value.records

    @property
    def instantiations(self) -> Sequence[Instantiation]:
        return self.packed.value.instantiations
