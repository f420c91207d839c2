"""Which of the other libraries' -dev packages, fetched or installed, have a header."""

import glob
import os
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

from symtool.scanner.headers import modules
from symtool.scanner.headers.files import files_in
from symtool.system import limits, programs, streams
from symtool.system.cache import Cache, Memo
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
        """Whether its header in that directory is the one that the #include means.

        A bare config.h or windows.h is seldom the one that was meant, without a reason.
        """
        stem = include.partition(".")[0].lower()
        names = map(os.path.basename, (*self.libraries, directory))
        is_namesake = any(re.sub(r"^lib|[-.\d]*(\.so)?$", "", n.lower()) == stem for n in names)
        return "/" in include or is_namesake or directory in self._advertised

    def is_linked(self, sonames: Collection[str]) -> bool:
        files = (os.path.basename(os.path.realpath(path)) for path in self.libraries)
        return any(f"{name}.".startswith(f"{soname}.") for name in files for soname in sonames)

    @cached_property
    def _advertised(self) -> set[str]:
        """The include directories that its pkg-config and CMake files give to programs."""
        described = [path for path in self._paths if path.endswith(".pc") and os.path.isfile(path)]
        flags = (flag for module in modules.in_files(described)[0] for flag in module.flags)
        named = [flag[2:] for flag in flags if flag.startswith("-I")]
        for path in self._paths:
            if path.endswith(".cmake") and os.path.isfile(path):
                content = decode(streams.read_file(path, limits.HEADER_BYTES))
                named += (f"/usr{name}" for name in re.findall(r"/include/[\w./+-]+", content))
        return set(map(os.path.normpath, named))


class Providers:
    """It is thread-safe.

    Make one for each run, since it takes packages to stay as it first saw them.
    """

    def __init__(self, store: Cache) -> None:
        self.fetched = cache(
            lambda root: Provider(store.kept(lambda: [*files_in(root)], "files", root))
        )
        self.installed = cache(lambda package: Provider(self._files(package) if package else []))
        self._store = store
        self._directories = cache(_directories_under)
        self._querying = threading.Lock()

    def holders(self, root: str, include: str) -> list[str]:
        """The directories that have it, under a folder that stands for /."""
        first = include.partition("/")[0]
        likely = [d for d, names in self._directories(root).items() if first in names]
        if os.pardir in include.split("/"):
            likely = [d for d in likely if "/include/" in os.path.normpath(f"{d}/{include}")]
        return [d for d in likely if os.path.isfile(f"{root}{d}/{include}")]

    def owners(self, include: str) -> dict[str, str]:
        """Return by directory the installed package that has this header there, or ""."""
        paths = {d: os.path.realpath(f"{d}/{include}") for d in self.holders("", include)}
        # dpkg-query takes as long for one file as for many folders.
        together = cache(lambda: _owners_under(set(map(os.path.dirname, paths.values()))))

        def owner(path: str) -> str:
            folder = os.path.dirname(path)
            return self._dpkg.get(("owners", folder), lambda: together()[folder]).get(path, "")

        with self._querying:
            return {directory: owner(path) for directory, path in paths.items()}

    def of_header(self, path: str, roots: Sequence[str]) -> Provider:
        """The package that has the header at this real path, under these roots or installed."""
        if root := next((root for root in roots if path.startswith(f"{root}/")), ""):
            return self.fetched(root)
        folder = os.path.dirname(path)
        with self._querying:
            owners = self._dpkg.get(("owners", folder), lambda: _owners_under([folder])[folder])
            return self.installed(owners.get(path, ""))

    def _files(self, package: str) -> list[str]:
        return self._dpkg.get(("files", package), lambda: _dpkg_query("--listfiles", package))

    @cached_property
    def _dpkg(self) -> Memo:
        installed = "--showformat=${binary:Package} ${Version} ${Status} ${db-fsys:Last-Modified}\n"
        return self._store.memo("dpkg", _dpkg_query("--show", installed))


def _directories_under(root: str) -> dict[str, set[str]]:
    """Return each directory with the names that a path from there can begin with."""
    paths = (path for d in _DIRECTORIES for path in glob.glob(f"{glob.escape(root)}{d}/"))
    directories = sorted(path.removeprefix(root).rstrip("/") for path in paths)
    return {
        directory: {os.curdir, os.pardir, *os.listdir(root + directory)}
        for directory in directories
        if not _NOT_A_DEPENDENCY.search(directory) and os.access(root + directory, os.R_OK)
    }


def _owners_under(folders: Collection[str]) -> Mapping[str, dict[str, str]]:
    """Return the package that owns each file, by folder and path."""
    owners: dict[str, dict[str, str]] = defaultdict(dict)
    # It fails for a folder that no package has, and still lists the others.
    for line in _dpkg_query("--search", *(f"{glob.escape(folder)}/*" for folder in folders)):
        names, _, path = line.partition(": ")
        owners[os.path.dirname(path)][path] = names.split(", ")[0]
    return owners


def _dpkg_query(*arguments: str) -> list[str]:
    return decode(programs.run(["dpkg-query", *arguments]).stdout).splitlines()
