"""Keeps values and unpacked trees between runs, in one folder of limited size.

There are two ways to cache. `Cache.kept` keeps a value under a key, and `Cache.tree` a folder.
`load` and `store` are the two halves of `kept`, and a `Memo` is one value that grows.
"""

import fcntl
import glob
import hashlib
import os
import pickle
import re
import shutil
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from typing import Self, TypeVar, cast

from symtool.system import limits, ownership
from symtool.system.errors import os_errors
from symtool.system.text import encode

_DEFAULT_LIMIT = 4 * limits.GIB
_FOLDERS = ("values", "trees", "apt")
# Each match is kept or removed as a whole.
_ENTRIES = ("values/*", "trees/*", "apt/packages/*", "apt/lists/*", "apt/tmp*")
_Value = TypeVar("_Value")


def directory() -> str:
    """Return the cache's folder, or "" if there is no home. A relative path does not count."""
    homes = (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"))
    return next((os.path.join(home, "symtool") for home in homes if os.path.isabs(home)), "")


def digest(*parts: object) -> str:
    """Return a digest of values whose repr() is the same in every run, which a set's is not."""
    return hashlib.sha256(encode(repr(parts))).hexdigest()


def file_digest(path: str) -> str:
    """Return a digest of the file's content, or "" if it is no readable regular file."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with os_errors("read", path), open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _own_code() -> str:
    """Return a digest of the sizes and times of symtool's modules, which shows a change."""
    folders = os.walk(os.path.dirname(os.path.dirname(__file__)))
    paths = sorted(f"{top}/{n}" for top, _, names in folders for n in names if n.endswith(".py"))
    return digest(sys.version, paths, [(s.st_size, s.st_mtime_ns) for s in map(os.stat, paths)])


def _entry_name(key: object) -> str:
    return digest(_own_code(), key)


class Memo:
    """Many small answers that follow from the same inputs, in one entry of the cache."""

    def __init__(self, answers: dict[Hashable, object]) -> None:
        self.answers = answers
        self.has_grown = False

    def get(self, question: Hashable, compute: Callable[[], _Value]) -> _Value:
        """Return the answer, computed once. It must follow from the question and the memo's key."""
        if question not in self.answers:
            self.answers[question], self.has_grown = compute(), True
        return cast(_Value, self.answers[question])


class Cache:
    """The cache, for a `with` statement. No run removes an entry while another holds it.

    It outlasts the run only if it `is_kept`, and no other user can change its folder. Its pickles
    and its apt configuration are trusted like programs.
    """

    def __init__(self, is_kept: bool = True) -> None:
        self._is_kept = is_kept
        self._cleanup = ExitStack()
        self._opening = threading.Lock()
        self._path = ""
        # Why something could not be stored. No result depends on that.
        self.failure = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()
        self._path = ""

    def __getstate__(self) -> str:
        """Pickle only the path, so that a worker process uses the folder that this one holds."""
        return self.path

    def __setstate__(self, path: str) -> None:
        vars(self).update(vars(Cache()), _path=path)

    def on_close(self, release: Callable[[], None]) -> None:
        self._cleanup.callback(release)

    @property
    def path(self) -> str:
        with self._opening:
            self._path = self._path or self._open()
        return self._path

    def kept(self, compute: Callable[[], _Value], *inputs: object) -> _Value:
        """Return the value under the key `inputs`, which is computed and stored if need be."""
        if (value := self.load(inputs)) is None:
            self.store(inputs, value := compute())
        return cast(_Value, value)

    def memo(self, *inputs: object) -> Memo:
        """Return the memo under the key `inputs`. It is stored when the cache is closed."""
        memo = Memo(cast(dict[Hashable, object], self.load(inputs) or {}))
        self.on_close(lambda: self.store(inputs, memo.answers) if memo.has_grown else None)
        return memo

    def load(self, key: object) -> object:
        """Return the stored value, or None if it is absent, damaged or open to another user.

        The key must hold all that the value depends on, except symtool's code.
        """
        path = os.path.join(self.path, "values", name := _entry_name(key))
        try:
            with open(path, "rb") as stream:
                if not ownership.is_private(os.fstat(stream.fileno())):
                    return None
                # The name inside shows an entry that was misplaced, and zlib's checksum the rest.
                stored_name, _, pickled = zlib.decompress(stream.read()).partition(b"\n")
            os.utime(path)
        except (OSError, zlib.error):
            return None
        return pickle.loads(pickled) if stored_name == encode(name) else None

    def store(self, key: object, value: object) -> None:
        folder, name = os.path.join(self.path, "values"), _entry_name(key)
        try:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as stream:
                # For the checksum alone: parses come compressed, and twice would slow each load.
                stream.write(zlib.compress(encode(f"{name}\n") + pickle.dumps(value), 0))
            os.replace(stream.name, os.path.join(folder, name))
        except OSError as error:
            self.failure = f"cannot write to the cache {self.path}: {error.strerror}"

    def is_in_tree(self, path: str) -> bool:
        """Whether the path is within a folder from `tree`, whose name stands for its content."""
        return path.startswith(f"{self.path}/trees/") and "/../" not in path

    def known_tree(self, key: object) -> str:
        """Return the folder that `tree` made earlier, or "" if it is gone or has changed."""
        trees = os.path.join(self.path, "trees")
        with os_errors("write to the cache", self.path):
            match self.load(key):
                case (str(name), str(stamp)) if _stamp(os.path.join(trees, name)) == stamp:
                    os.utime(os.path.join(trees, name))
                    return os.path.join(trees, name)
        return ""

    def tree(self, key: object, fill: Callable[[str], None]) -> str:
        """Return a folder that `fill` has filled, now or earlier. Equal contents share one."""
        if path := self.known_tree(key):
            return path
        trees = os.path.join(self.path, "trees")
        with (
            os_errors("write to the cache", self.path),
            tempfile.TemporaryDirectory(dir=trees) as scratch,
        ):
            filled = os.path.join(scratch, "filled")
            os.mkdir(filled)
            fill(filled)
            name, stamp = _seal(filled), _stamp(filled)
            path = os.path.join(trees, name)
            with open(os.path.join(trees, ".lock"), "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if os.path.lexists(path) and _stamp(path) != stamp:
                    os.rename(path, os.path.join(scratch, "damaged"))
                if not os.path.lexists(path):
                    os.rename(filled, path)
        self.store(key, (name, stamp))
        return path

    def _open(self) -> str:
        if self._is_kept and (path := directory()):
            with suppress(OSError):
                if not (obstacle := _prepare(path)):
                    return self._hold(os.path.realpath(path))
                remedy = "set XDG_CACHE_HOME to another folder"
                self.failure = f"the cache is not used, since {obstacle}; {remedy}"
        with os_errors("write", "a temporary folder"):
            parent = None if _is_plain(tempfile.gettempdir()) else "/tmp"
            temporary = tempfile.TemporaryDirectory(prefix="symtool-", dir=parent)
            scratch = self._cleanup.enter_context(temporary)
            for folder in _FOLDERS:
                os.mkdir(os.path.join(scratch, folder))
            return self._hold(os.path.realpath(scratch))

    def _hold(self, path: str) -> str:
        limit = _limit()
        lock = os.open(os.path.join(path, "lock"), os.O_RDWR | os.O_CREAT, 0o600)
        self._cleanup.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_SH)
        self._cleanup.callback(_trim, path, lock, limit)
        return path


def _prepare(path: str) -> str:
    """Create the cache's folders. Return why they cannot be used, or else ""."""
    if not _is_plain(path):
        return f"apt or clang cannot take the path {path}"
    for folder in ("", *_FOLDERS):
        if shared := ownership.make_private_folder(os.path.join(path, folder)):
            return f"another user can write to {shared}"
    return ""


def _is_plain(folder: str) -> bool:
    """Whether its path can stand in an #include, and in the lines of UTF-8 that apt exchanges."""
    return not re.search('["\0-\x1f\udc80-\udcff]', os.path.realpath(folder))


def _limit() -> int:
    given = limits.from_environment("SYMTOOL_CACHE_MIB")
    return _DEFAULT_LIMIT if given is None else given * limits.MIB


def fullness() -> float:
    """The size of the kept cache, as a share of its limit. Other runs may be changing it."""
    top, total = directory(), 0
    for entry in _ENTRIES if top else ():
        for name in glob.glob(entry, root_dir=top):
            with suppress(OSError):
                total += _size(os.path.join(top, name))
    return total / (_limit() or 1)


def _trim(top: str, lock: int, limit: int) -> None:
    """Remove what was used longest ago, unless another run holds the cache and will do that."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    paths = (os.path.join(top, n) for entry in _ENTRIES for n in glob.glob(entry, root_dir=top))
    total = 0
    with os_errors("trim the cache", top):
        for path in sorted(paths, key=lambda path: -os.lstat(path).st_mtime):
            total += _size(path)
            if total > limit:
                (shutil.rmtree if os.path.isdir(path) else os.remove)(path)


def _size(path: str) -> int:
    _, sealed, size = os.path.basename(path).partition("+")
    if sealed and size.isdecimal():
        return int(size)
    return os.lstat(path).st_size + sum(status.st_size for _, status in _files_in(path))


def _seal(tree: str) -> str:
    """Date every file alike, so that a change shows. Return a name for the content and size."""
    contents = []
    for name, _ in _files_in(tree):
        path = os.path.join(tree, name)
        os.utime(path, (0, 0), follow_symlinks=False)
        contents.append((name, os.readlink(path) if os.path.islink(path) else file_digest(path)))
    return f"{digest(contents)[:32]}+{_size(tree)}"


def _stamp(tree: str) -> str:
    files = [(name, status.st_size, status.st_mtime) for name, status in _files_in(tree)]
    return digest(os.path.isdir(tree), files)


def _files_in(top: str, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    if not os.path.isdir(top):
        return
    for item in sorted(os.scandir(top), key=lambda item: item.name):
        if item.is_dir(follow_symlinks=False):
            yield from _files_in(item.path, f"{prefix}{item.name}/")
        else:
            yield prefix + item.name, item.stat(follow_symlinks=False)
