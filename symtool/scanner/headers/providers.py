"""Which of the other libraries' -dev packages, fetched or installed, have a header."""

import glob
import os
import re
import threading
from collections.abc import Collection, Sequence
from functools import cache, cached_property

from symtool.scanner.headers import pkgconf
from symtool.scanner.headers.files import files_in
from symtool.system import limits, programs, streams
from symtool.system.text import decode

_DIRECTORIES = (
    *("/usr/include/*", "/usr/include/*/*", "/usr/include/*/*/*"),
    *("/usr/lib/*/include", "/usr/lib/*/*/include", "/usr/lib/*/*/include/*"),
    "/usr/lib/*-*-gnu*/*",
)
# Those of compilers and kernels, and parts of the C library that no other header should name.
_NOT_A_DEPENDENCY = re.compile(r"/(c\+\+|gcc|llvm[^/]*|clang|linux|asm[^/]*|bits|sys)(/|$)")


class Provider:
    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self.libraries = [path for path in paths if re.search(r"/lib[^/]+\.so$", path)]

    def offers(self, directory: str, include: str) -> bool:
        """A bare config.h or windows.h is seldom the one that was meant, without a reason."""
        stem = include.partition(".")[0].lower()
        names = map(os.path.basename, (*self.libraries, directory))
        is_namesake = any(re.sub(r"^lib|[-.\d]*(\.so)?$", "", n.lower()) == stem for n in names)
        return "/" in include or is_namesake or directory in self._advertised

    def is_linked(self, sonames: Collection[str]) -> bool:
        files = (os.path.basename(os.path.realpath(path)) for path in self.libraries)
        return any(f"{name}.".startswith(f"{soname}.") for name in files for soname in sonames)

    @cached_property
    def _advertised(self) -> set[str]:
        """The include directories that its pkg-config and CMake files give to users."""
        modules = [path for path in self._paths if path.endswith(".pc") and os.path.isfile(path)]
        named = [flag[2:] for flag in pkgconf.own_cflags(modules).flags if flag.startswith("-I")]
        for path in self._paths:
            if path.endswith(".cmake") and os.path.isfile(path):
                content = decode(streams.read_file(path, limits.HEADER_BYTES))
                named += (f"/usr{name}" for name in re.findall(r"/include/[\w./+-]+", content))
        return set(map(os.path.normpath, named))


class Providers:
    """Thread-safe. Make one for each run: it takes packages to stay as it first saw them."""

    def __init__(self) -> None:
        self.fetched = cache(lambda root: Provider(list(files_in(root))))
        self.installed = cache(_installed_package)
        self._directories = cache(_directories_under)
        # By folder and path. dpkg-query takes as long for one file as for many folders.
        self._owners: dict[str, dict[str, str]] = {}
        self._querying = threading.Lock()

    def holders(self, root: str, include: str) -> list[str]:
        """The directories that have it, under a folder that stands for /."""
        return [d for d in self._directories(root) if os.path.isfile(f"{root}{d}/{include}")]

    def owners(self, include: str) -> dict[str, str]:
        """By directory, the installed package that has this header there; "" if none has."""
        paths = {d: os.path.realpath(f"{d}/{include}") for d in self.holders("", include)}
        with self._querying:
            if folders := set(map(os.path.dirname, paths.values())) - self._owners.keys():
                self._owners |= dict.fromkeys(folders, _owners_under(folders))
        return {d: self._owners[os.path.dirname(p)].get(p, "") for d, p in paths.items()}


def _directories_under(root: str) -> list[str]:
    paths = (path for d in _DIRECTORIES for path in glob.glob(f"{glob.escape(root)}{d}/"))
    directories = (path.removeprefix(root).rstrip("/") for path in paths)
    return sorted(d for d in directories if not _NOT_A_DEPENDENCY.search(d))


def _owners_under(folders: Collection[str]) -> dict[str, str]:
    # It fails for a folder that no package has, and still lists the others.
    lines = _dpkg_query("--search", *(f"{glob.escape(folder)}/*" for folder in folders))
    return {path: names.split(", ")[0] for names, _, path in (x.partition(": ") for x in lines)}


def _installed_package(package: str) -> Provider:
    return Provider(_dpkg_query("--listfiles", package) if package else [])


def _dpkg_query(*arguments: str) -> list[str]:
    return decode(programs.run(["dpkg-query", *arguments]).stdout).splitlines()
