"""Runs clang only on what it has not parsed before, in this run or an earlier one."""

import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from typing import NamedTuple, TypeVar, cast

from symtool.scanner.headers import clang
from symtool.scanner.headers.job import Job, Parse
from symtool.scanner.headers.pool import Pool
from symtool.system.cache import Cache, digest, file_digest, own_code

NOT_FOUND = re.compile(r"'(.+)' file not found")
# Where clang looks unasked, for headers and for the newest GCC.
_DEFAULT_DIRECTORIES = ("/usr/local/include", "/usr/include", "/usr/lib/gcc", "/usr/lib/gcc-cross")
_PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_DIRECTORY_FLAG = re.compile(r"-I|-i(system|dirafter|quote)|-resource-dir=|--sysroot=|(?!-)")
# The old one and the new one are read side by side.
_RELEASES = 2
_Value = TypeVar("_Value")


class _Entry(NamedTuple):
    parse: Parse
    # By path, a digest of each file that was read, and "" for each that was missed.
    contents: Mapping[str, str]
    # By directory, a digest of the names under it: they decide every #include and __has_include.
    listings: Mapping[str, str]


class CachedClang:
    """Thread-safe. Make one for each run: it takes files to stay as it first saw them."""

    def __init__(self, compiler: clang.Clang, store: Cache, jobs: int) -> None:
        self.compiler = compiler
        self.store = store
        self._pool = Pool(compiler.library, started=min(jobs, _RELEASES))
        store.on_close(self._pool.close)
        self._started = time.time()
        self._parses: dict[str, Parse] = {}
        self._locks: dict[str, threading.Lock] = {}
        self.content = cache(file_digest)
        self._listings: dict[str, str] = {}
        self._listing_lock = threading.Lock()

    def run(self, job: Job, wants_types: Callable[[Parse], bool]) -> Parse:
        library = os.stat(self.compiler.library)
        installation = (library.st_ino, library.st_size, library.st_mtime_ns, own_code())
        key = digest(self.compiler, installation, sorted(_search_path(job)), _ordered(job))
        with self._locks.setdefault(key, threading.Lock()):
            parse = self._parses.get(key) or self._recall(key)
            if not parse or (not parse.packed_types and not parse.failure and wants_types(parse)):
                parse = self._stored(key, job, self._pool.run(job, wants_types))
            self._parses[key] = parse
            return parse

    def derived(
        self, compute: Callable[[], _Value], readings: Sequence[Sequence[Parse]], *more: object
    ) -> _Value:
        """What `compute` makes of these parses, the files that they read, and `more`."""
        origins = [[parse.origin for parse in parses] for parses in readings]
        if not all(group and all(group) for group in origins):
            return compute()
        key = digest(origins, more)
        if (value := self.store.load(key)) is None:
            self.store.store(key, value := compute())
        return cast(_Value, value)

    def _recall(self, key: str) -> Parse | None:
        entry = self.store.load(key)
        if isinstance(entry, _Entry) and self._inputs(*entry[1:]) == entry[1:]:
            return entry.parse
        return None

    def _stored(self, key: str, job: Job, parse: Parse) -> Parse:
        # A failure may be this moment's, and so may a file that is being edited.
        if parse.failure or any(map(self._is_fresh, parse.files)):
            return parse
        directories = {*_search_path(job), *map(os.path.dirname, parse.files)}
        inputs = self._inputs(sorted({*parse.files, *_missed(parse)}), sorted(directories))
        entry = _Entry(parse._replace(origin=digest(key, *inputs)), *inputs)
        self.store.store(key, entry)
        return entry.parse

    def _is_fresh(self, path: str) -> bool:
        return not os.path.isfile(path) or self._started < os.path.getmtime(path) <= time.time()

    def _inputs(
        self, files: Iterable[str], directories: Iterable[str]
    ) -> tuple[dict[str, str], dict[str, str]]:
        with self._listing_lock:
            listings = {path: self._listing(os.path.realpath(path)) for path in directories}
        return {path: self.content(path) for path in files}, listings

    def _listing(self, directory: str) -> str:
        if directory not in self._listings:
            # It ends a cycle of links.
            self._listings[directory] = ""
            if os.path.isdir(directory) and os.access(directory, os.R_OK):
                items = list(os.scandir(directory))
                others = (item for item in items if not item.is_file(follow_symlinks=False))
                names = "/".join(sorted([item.name for item in items]))
                self._listings[directory] = digest(names, sorted(map(self._described, others)))
        return self._listings[directory]

    def _described(self, item: os.DirEntry[str]) -> tuple[str, str, str]:
        if not item.is_symlink():
            return item.name, "", self._listing(item.path)
        target = os.path.realpath(item.path)
        return item.name, target if os.path.exists(target) else "", self._listing(target)


def _search_path(job: Job) -> set[str]:
    named = [flag[option.end() :] for flag in job.flags if (option := _DIRECTORY_FLAG.match(flag))]
    for variable in filter(os.environ.get, _PATH_VARIABLES):
        named += [part or "." for part in os.environ[variable].split(":")]
    return {*_DEFAULT_DIRECTORIES, *(os.path.abspath(d) for d in named if os.path.isdir(d))}


def _missed(parse: Parse) -> Iterator[str]:
    """A name with ".." in it, or a whole path, can lead out of every include directory."""
    for problem in parse.problems:
        if missing := NOT_FOUND.match(problem.message):
            includers = (problem.file, *problem.through[:1])
            yield from (os.path.join(os.path.dirname(path), missing[1]) for path in includers)


def _ordered(job: Job) -> list[object]:
    fields: list[object] = [os.environ.get(variable) for variable in _PATH_VARIABLES]
    return fields + [sorted(field) if isinstance(field, Set) else field for field in job]
