"""Runs clang only on what it has not parsed before, in this run or an earlier one."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence, Set
from functools import cache
from typing import TypeVar, cast

from symtool.scanner.headers import clang
from symtool.scanner.headers.confinement import PATH_VARIABLES, named_by
from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.job import Job, Parse
from symtool.scanner.headers.pool import Pool
from symtool.scanner.headers.text import decoded
from symtool.system import limits, streams
from symtool.system.cache import Cache, digest, file_digest
from symtool.system.errors import SymtoolError
from symtool.system.workers import Once

# The old one and the new one are read side by side.
_RELEASES = 2
_Value = TypeVar("_Value")


class CachedClang:
    """It is thread-safe.

    Make one for each run, since it takes files to stay as it first saw them.
    """

    def __init__(self, compiler: clang.Clang, store: Cache, jobs: int) -> None:
        self.compiler = compiler
        self.store = store
        self._pool = Pool(compiler.library, started=_RELEASES if jobs > 1 else 0)
        store.on_close(self._pool.close)
        self._started = time.time()
        self._parses: Once[Parse] = Once()
        self.content = cache(file_digest)
        self._real_path = cache(os.path.realpath)
        self._set_digest = cache(lambda words: digest(sorted(words)))
        # By the digest of a file, since most are the same in both releases.
        self._items: dict[str, Sequence[HeaderItem]] = {}
        self._listings: dict[str, str] = {}
        self._listing_lock = threading.Lock()

    def run(self, job: Job, wants_types: Callable[[Parse], bool]) -> Parse:
        library = os.stat(self.compiler.library)
        installation = (library.st_ino, library.st_size, library.st_mtime_ns)
        fields = [self._set_digest(field) if isinstance(field, Set) else field for field in job]
        environment = [os.environ.get(variable) for variable in PATH_VARIABLES]
        key = digest(self.compiler, installation, sorted(named_by(job)), environment, fields)

        def parsed() -> Parse:
            return self._stored(key, job, self._pool.run(job, wants_types))

        parse = self._parses.get(key, lambda: self._recall(key, job) or parsed())
        lacks_types = not parse.packed_types and not parse.failure and wants_types(parse)
        return self._parses.get((key, "with types"), parsed) if lacks_types else parse

    def items(self, names: Mapping[str, str]) -> list[HeaderItem]:
        """Return the macros and declarations in some files, whose names are given by real path."""
        new = {self.content(p): p for p in names if self.content(p) not in self._items}

        def split() -> Sequence[Sequence[HeaderItem]]:
            texts = (decoded(streams.read_file(p, limits.HEADER_BYTES)) for p in new.values())
            job = Job("", (), {}, frozenset(), texts=tuple(texts))
            if (parse := self._pool.run(job, lambda _: False)).failure:
                raise SymtoolError(f"cannot compare the text of the headers: {parse.failure}")
            return parse.items

        if new:
            self._items.update(zip(new, self.store.kept(split, "items", list(new)), strict=True))
        return [i._replace(file=names[p]) for p in names for i in self._items[self.content(p)]]

    def derived(
        self, compute: Callable[[], _Value], readings: Sequence[Sequence[Parse]], *more: object
    ) -> _Value:
        """Return what `compute` makes of these parses, the files that they read, and `more`."""
        origins = [[parse.origin for parse in parses] for parses in readings]
        if not all(group and all(group) for group in origins):
            return compute()
        return self.store.kept(compute, origins, more)

    def _recall(self, key: str, job: Job) -> Parse | None:
        parse = cast(Parse | None, self.store.load(key))
        return parse if parse and parse.origin == self._origin(key, job, parse) else None

    def _stored(self, key: str, job: Job, parse: Parse) -> Parse:
        # A failure may be this moment's, and so may a file that is being edited.
        if parse.failure or any(map(self._is_fresh, parse.files)):
            return parse
        self.store.store(key, parse := parse._replace(origin=self._origin(key, job, parse)))
        return parse

    def _is_fresh(self, path: str) -> bool:
        return not os.path.isfile(path) or self._started < os.path.getmtime(path) <= time.time()

    def _origin(self, key: str, job: Job, parse: Parse) -> str:
        """Return a digest of all that a parse depends on.

        The names in the directories decide every #include and __has_include.
        """
        files = sorted(parse.files)
        loose = [path for path in files if not self.store.is_in_tree(path)]
        folders = {
            *named_by(job),
            *job.packaged,
            *map(os.path.dirname, parse.files.intersection(loose)),
        }
        directories = sorted(path for path in folders if not self.store.is_in_tree(path))
        with self._listing_lock:
            listings = [self._listing(self._real_path(path)) for path in directories]
        return digest(key, files, list(map(self.content, loose)), listings)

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
