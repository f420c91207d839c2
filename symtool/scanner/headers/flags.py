"""The include directories and defines that a package's headers start with."""

import glob
import os
import re
from collections.abc import Iterator, Sequence

from symtool.scanner.files import stays_inside
from symtool.scanner.headers import modules, pkgconf
from symtool.scanner.headers.confinement import is_system_directory, is_within
from symtool.scanner.headers.files import HeaderFiles

# A package's other options could make clang load or write files.
_HARMLESS = re.compile(r"-[DUI][^\0\n]+|-pthread")
_TRIPLET = "*-*-gnu*"
# Each target has its own, which must keep their place after the C++ library's.
_STANDARD_DIRECTORY = re.compile(r"-I/usr/include(/\w+-\w+-gnu\w*)?/?")


def initial(files: HeaderFiles, dependencies: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """Return the flags, and the required modules that pkgconf lacks.

    `dependencies` are folders that stand for /. The headers' own directories come first, then
    those, and only then what is installed.
    """
    flags = [f"-I{directory}" for directory in _with_multiarch(files.directories)]
    flags += [f"-isystem{directory}" for directory in standard_directories(dependencies)]
    own = modules.in_use(files.modules)
    required = {name for module in own for name in module.requires}
    required -= {*(module.name for module in own), *files.failures}
    of_others, unmet = pkgconf.cflags(
        [n.removesuffix(".pc") for n in sorted(required)], dependencies
    )
    for flag in (*(flag for module in own for flag in module.flags), *of_others):
        if _HARMLESS.fullmatch(flag) and not _STANDARD_DIRECTORY.fullmatch(flag):
            found = list(_in_roots(flag, files.roots, dependencies))
            flags += found or ([flag] if _is_allowed(flag, (*files.roots, *dependencies)) else [])
    return list(dict.fromkeys(flags)), unmet


def standard_directories(roots: Sequence[str]) -> list[str]:
    """Return the directories that a compiler would search if these folders were /."""
    return _with_multiarch([top for root in roots if os.path.isdir(top := f"{root}/usr/include")])


def _is_allowed(flag: str, roots: Sequence[str]) -> bool:
    """Whether a package may give clang this flag.

    clang sees each directory that is named, so a package may name only those of headers.
    """
    if not flag.startswith("-I"):
        return True
    path = os.path.normpath(flag[2:])
    is_packaged = any(is_within(path, [root]) and stays_inside(path, root) for root in roots)
    return is_packaged or is_system_directory(flag[2:])


def _with_multiarch(directories: Sequence[str]) -> list[str]:
    multiarch = (
        path for top in directories for path in glob.glob(f"{glob.escape(top)}/{_TRIPLET}")
    )
    return [*directories, *sorted(multiarch)]


def _in_roots(flag: str, roots: Sequence[str], dependencies: Sequence[str]) -> Iterator[str]:
    if flag.startswith("-I/"):
        for option, tops in (("-I", roots), ("-isystem", dependencies)):
            directories = (os.path.normpath(top + os.path.normpath(flag[2:])) for top in tops)
            yield from (option + path for path in directories if os.path.isdir(path))
        # The .pc file of an install prefix names the place where it was meant to be installed.
        if below := re.search(r"/include(/.*)?$", os.path.normpath(flag[2:])):
            yield from (f"-I{top}{below[0]}" for top in roots if os.path.isdir(top + below[0]))
