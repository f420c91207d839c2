"""Finds the directory for an #include that clang could not resolve."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from symtool.scanner.headers import flags, pkgconf
from symtool.scanner.headers.files import HeaderFiles, files_in
from symtool.system import limits, programs, streams
from symtool.system.text import decode

_DIRECTORIES = (
    *("/usr/include/*", "/usr/include/*/*", "/usr/include/*/*/*"),
    *("/usr/lib/*/include", "/usr/lib/*/*/include", "/usr/lib/*/*/include/*"),
    "/usr/lib/*-*-gnu*/*",
)
# Those of compilers and kernels, and parts of the C library that no other header should name.
_NOT_A_DEPENDENCY = re.compile(r"/(c\+\+|gcc|llvm[^/]*|clang|linux|asm[^/]*|bits|sys)(/|$)")


class _Provider:
    """Another library's -dev package, fetched or installed."""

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


class Installation(NamedTuple):
    """What a user of the library would have on one architecture."""

    files: HeaderFiles
    # The names of the packages that those with the headers depend on.
    depends: frozenset[str] = frozenset()
    # Where they have been fetched: folders that stand for /.
    dependencies: tuple[str, ...] = ()
    # Fetches the same for what the libraries link to, which a -dev package often fails to name.
    linked: Callable[[], Sequence[str]] = tuple
    # By folder, the packages of the same source for which another release's has to stand in.
    stand_ins: Mapping[str, str] = {}


class IncludeSearch:
    def __init__(self, installation: Installation, sonames: Collection[str]) -> None:
        """`sonames` are what the libraries link to."""
        self._own = defaultdict(list)
        for path in installation.files.names:
            self._own[os.path.basename(path)].append(path)
        self._installation = installation
        self._sonames = sonames
        self._linked = cache(installation.linked)
        self._directories = cache(_directories_under)
        self._fetched_package = cache(lambda root: _Provider(list(files_in(root))))
        self._installed_package = cache(_installed_package)
        self.flags_for = cache(self._flags_for)

    def _flags_for(self, include: str) -> list[str]:
        """None of them can hide a header of the system."""
        directories = (
            sorted(self._in_own(include), key=lambda path: (len(path), path))[:1]
            or self._in_fetched(self._installation.dependencies, include)
            or _only_nearest(self._installed(include))
            or self._in_linked(include)
        )
        return [f"-idirafter{directory}" for directory in directories]

    def _in_own(self, include: str) -> Iterator[str]:
        namesakes = self._own.get(os.path.basename(include), ())
        if exact := [path for path in namesakes if path.endswith(f"/{include}")]:
            yield from (path.removesuffix(f"/{include}") for path in exact)
        else:
            # A name with ".." in it, or one that leads through a link.
            yield from (f for f in self._own_folders if os.path.isfile(os.path.join(f, include)))

    def _in_fetched(self, roots: Sequence[str], include: str) -> list[str]:
        """The first package that offers it decides, being the most direct dependency."""
        for root in roots:
            holders = self._holders(root, include)
            if offered := [d for d in holders if self._fetched_package(root).offers(d, include)]:
                return _only_nearest(root + directory for directory in offered)
        return []

    def _in_linked(self, include: str) -> list[str]:
        standard = flags.standard_directories(self._linked())
        if any(os.path.isfile(f"{directory}/{include}") for directory in standard):
            return standard
        holders = self._in_fetched(self._linked(), include)
        return [*holders, *standard] if holders else []

    def _installed(self, include: str) -> Iterator[str]:
        """A library that ours neither links to nor depends on is another one, however like it."""
        holders = self._holders("", include)
        for directory, package in _owners(holders, include).items():
            provider = self._installed_package(package)
            is_used = (
                package.partition(":")[0] in self._installation.depends or not provider.libraries
            )
            if (is_used or provider.is_linked(self._sonames)) and provider.offers(
                directory, include
            ):
                yield directory

    def _holders(self, root: str, include: str) -> list[str]:
        return [d for d in self._directories(root) if os.path.isfile(f"{root}{d}/{include}")]

    @cached_property
    def _own_folders(self) -> set[str]:
        return {os.path.dirname(path) for paths in self._own.values() for path in paths}


def _only_nearest(holders: Iterable[str]) -> list[str]:
    """The one that is least deep, or none where two could be meant."""
    depths = {os.path.realpath(directory): directory.count("/") for directory in holders}
    nearest = [directory for directory in depths if depths[directory] == min(depths.values())]
    return nearest if len(nearest) == 1 else []


def _directories_under(root: str) -> list[str]:
    paths = (path for d in _DIRECTORIES for path in glob.glob(f"{glob.escape(root)}{d}/"))
    directories = (path.removeprefix(root).rstrip("/") for path in paths)
    return sorted(d for d in directories if not _NOT_A_DEPENDENCY.search(d))


def _owners(directories: Sequence[str], include: str) -> dict[str, str]:
    """By directory, the installed package that has this header there; "" if none has."""
    paths = {directory: os.path.realpath(f"{directory}/{include}") for directory in directories}
    # It fails for a file that no package has, and still lists the others.
    lines = _dpkg_query("--search", *paths.values()) if paths else []
    owners = {path: names.split(", ")[0] for names, _, path in (x.partition(": ") for x in lines)}
    return {directory: owners.get(path, "") for directory, path in paths.items()}


def _installed_package(package: str) -> _Provider:
    return _Provider(_dpkg_query("--listfiles", package) if package else [])


def _dpkg_query(*arguments: str) -> list[str]:
    return decode(programs.run(["dpkg-query", *arguments]).stdout).splitlines()
