"""Libraries on disk, and where dpkg-gensymbols looks for them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from symtool.model import architecture, dpkg
from symtool.model.build import Library, Origin
from symtool.scanner import elf
from symtool.system import streams
from symtool.system.errors import os_errors
from symtool.system.text import decode

_LOADER_CONFIGURATION = "/etc/ld.so.conf"
_DEFAULT_DIRECTORY = r"(usr/(local/)?)?lib(32|64|[nox]32)?(/[^/]+-(linux|gnu|kfreebsd)[^/]*)?"
HEAD_BYTES = 64


def has_library_name(path: str) -> bool:
    name = os.path.basename(path)
    return name.endswith(".so") or ".so." in name


def is_public_directory(directory: str) -> bool:
    """Whether some architecture's loader searches this directory of a package by default."""
    return bool(re.fullmatch(_DEFAULT_DIRECTORY, directory))


def head_of(path: str) -> bytes:
    with streams.opened(path) as stream:
        return stream.read(HEAD_BYTES)


@contextmanager
def open_elf(path: str) -> Iterator[elf.ElfFile]:
    with streams.opened(path) as stream, elf.opened(stream, Origin(path)) as file:
        yield file


def read_library(path: str) -> Library | None:
    if not elf.is_library_file(head_of(path), Origin(path)):
        return None
    with open_elf(path) as file:
        return file.library()


def stays_inside(path: str, tree: str) -> bool:
    """Whether the path stays in the tree, and no symlink leads to the host's own files."""
    return os.path.realpath(path).startswith(os.path.join(os.path.realpath(tree + "/"), ""))


def search_tree(tree: str, directories: Iterable[str]) -> Iterator[str]:
    """Yield each name that could be a library in `directories`, in the order dpkg meets them."""
    root = os.path.realpath(tree + "/").rstrip("/")
    for directory in directories:
        folder = tree + directory
        # dpkg skips a directory that is, or is below, a symlink.
        if os.path.isdir(folder) and os.path.realpath(folder) == os.path.normpath(root + directory):
            with os_errors("read", folder):
                paths = [os.path.join(folder, name) for name in os.listdir(folder)]
            for path in paths:
                if has_library_name(path) and os.path.isfile(path) and stays_inside(path, tree):
                    yield path


def library_directories(host: str, build: str) -> list[str]:
    """The directories that count as public on this machine, when building for `host`."""
    directories = [
        path.rstrip("/")
        for path in os.environ.get("LD_LIBRARY_PATH", "").split(":")
        if path.startswith("/")
    ]
    foreign = architecture.multiarch(host) if host != build else _compiler_target()
    if foreign:
        directories += [f"/lib/{foreign}", f"/usr/lib/{foreign}"]
    directories += ["/lib", "/usr/lib", *_configured(_LOADER_CONFIGURATION, set())]
    return list(dict.fromkeys([*directories, "/lib32", "/usr/lib32", "/lib64", "/usr/lib64"]))


def _compiler_target() -> str | None:
    target = os.environ.get("DEB_TARGET_GNU_TYPE")
    if not target or target == os.environ.get("DEB_BUILD_GNU_TYPE"):
        return None
    if dpkg.has(dpkg.NO_COMPILER_TARGET):
        return None
    cpu, _, system = target.partition("-")
    return f"i386-{system}" if cpu in ("i486", "i586", "i686", "i786") else target


def _configured(path: str, seen: set[str]) -> Iterator[str]:
    if path in seen or not os.path.isfile(path):
        return
    seen.add(path)
    with streams.opened(path) as stream:
        lines = [decode(line).strip() for line in stream]
    for line in lines:
        if line.startswith("/"):
            yield line.rstrip("/")
        elif line.startswith("include"):
            for pattern in line.split()[1:]:
                for included in sorted(glob.glob(pattern)):
                    yield from _configured(included, seen)
