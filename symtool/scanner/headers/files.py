"""A package's headers, as files that clang can open."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from symtool.model.build import Build
from symtool.scanner import files
from symtool.scanner.headers import modules, text
from symtool.scanner.headers.modules import Module
from symtool.scanner.members import members
from symtool.scanner.package import include_root
from symtool.system import limits
from symtool.system.cache import Cache, file_digest
from symtool.system.errors import SymtoolError, os_errors


class HeaderFiles(NamedTuple):
    # By real path, the name that reports give each.
    names: Mapping[str, str]
    # The include directories that hold them.
    directories: tuple[str, ...]
    # The folders that stand for /.
    roots: tuple[str, ...] = ()
    modules: tuple[Module, ...] = ()
    # By the name of a .pc file that could not be read, the cause.
    failures: Mapping[str, str] = {}

    def path_of(self, name: str) -> str:
        """The real path of the header that reports name so. Another library's is its own name."""
        return next((path for path, known in self.names.items() if known == name), name)

    @property
    def folders(self) -> tuple[str, ...]:
        """The folders that hold all the files which a header may include of its own package."""
        return self.roots or self.directories

    def placeless(self, path: str) -> str:
        """Return a path or flag without the folder in which this release happens to lie."""
        return re.sub("|".join(map(re.escape, self.folders)), "", path)


def in_directories(directories: Sequence[str]) -> HeaderFiles:
    names: dict[str, str] = {}
    for directory in directories:
        if not os.path.isdir(directory):
            raise SymtoolError("not a directory of headers", directory)
        paths = list(islice(files_in(directory), limits.HEADERS + 1))
        if not paths:
            raise SymtoolError("no header found in it", directory)
        _refuse_too_many(len(names) + len(paths))
        for path in paths:
            if any(files.stays_inside(path, given) for given in directories):
                names[os.path.realpath(path)] = os.path.normpath(path)
            elif text.is_header(path, ""):
                message = "it links out of the directories of headers; give its target's too"
                raise SymtoolError(message, path)
    return HeaderFiles(names, tuple(map(os.path.realpath, directories)))


def in_packages(builds: Sequence[Build], cache: Cache) -> HeaderFiles:
    """Return the packages' headers. Trees are read where they are, and .debs are unpacked."""
    _refuse_too_many(max(len(build.headers) for build in builds))
    trees = [build.origin for build in builds if build.kind == "tree"]
    debs = [build.origin for build in builds if build.kind == "deb"]
    from_debs = [unpacked(debs, cache)] if debs else []
    names: dict[str, str] = {}
    directories: dict[str, None] = {}
    inside = {
        tree: [path for path in files_in(tree) if _may_be_wanted(path, tree)]
        for tree in (*trees, *from_debs)
    }
    described = [path for paths in inside.values() for path in paths if _is_build_file(path)]
    found, failures = modules.in_files(described)
    named = {os.path.normpath(f[2:]) for module in found for f in module.flags if f[:2] == "-I"}
    for tree, paths in inside.items():
        for path in (path for path in paths if not _is_build_file(path)):
            name = os.path.relpath(path, tree)
            leading = (folder[1:] for folder in named if f"/{name}".startswith(f"{folder}/"))
            if not (root := include_root(name) or max(leading, key=len, default="")):
                continue
            real = os.path.realpath(path)
            if real not in names or not os.path.islink(path):
                names[real] = f"/{name}" if tree in from_debs else os.path.normpath(path)
            if files.stays_inside(directory := os.path.join(tree, root), tree):
                directories[os.path.realpath(directory)] = None
            _refuse_too_many(len(names))
    return HeaderFiles(
        names,
        tuple(directories),
        tuple(map(os.path.realpath, (*trees, *from_debs))),
        tuple(found),
        failures,
    )


def unpacked(debs: Sequence[str], cache: Cache) -> str:
    """Return a folder that stands for /, with these packages' headers, .pc and CMake files."""
    return cache.tree(("unpacked", *map(file_digest, debs)), partial(_unpack, debs))


def unpacked_earlier(sha256: str, cache: Cache) -> str:
    """The same for the one .deb with that checksum, or ""."""
    return cache.known_tree(("unpacked", sha256))


def files_in(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))


def _refuse_too_many(count: int) -> None:
    if count > limits.HEADERS:
        raise SymtoolError(f"more than {limits.HEADERS:,} headers; name fewer with --headers")


def _is_pkg_config(name: str) -> bool:
    return name.endswith(".pc") and posixpath.dirname(name).endswith("/pkgconfig")


def _is_build_file(name: str) -> bool:
    return _is_pkg_config(name) or name.endswith(".cmake")


def _is_wanted(name: str) -> bool:
    """Whether to unpack the file. A .pc or CMake file can lead to a header that lies anywhere."""
    is_header = text.is_header(name, "") and not name.startswith("usr/share/doc/")
    return bool(include_root(f"{name}/")) or _is_build_file(name) or is_header


def _may_be_wanted(path: str, tree: str) -> bool:
    return _is_wanted(os.path.relpath(path, tree)) and files.stays_inside(path, tree)


def _unpack(debs: Sequence[str], root: str) -> None:
    """Unpack the headers and build files of some .debs into `root`.

    A member's name has no "..", and each link that is made leads to a name in `root`.
    """
    links = {}
    for deb in debs:
        for member in members(deb):
            name, path = member.name, os.path.join(root, member.name)
            is_wanted = _is_wanted(name)
            if not is_wanted and not name.endswith(".so"):
                continue
            if is_wanted and member.link:
                links[path] = os.path.join(root, member.link)
                continue
            with os_errors(f"unpack it into {os.path.dirname(root)}", str(member.origin)):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as target:
                    # Of a library, the name is enough.
                    if is_wanted:
                        with member.open() as source:
                            shutil.copyfileobj(source, target)
    for path, destination in links.items():
        if os.path.exists(destination) and not os.path.lexists(path):
            with os_errors("unpack", debs[0]):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                # Relative, since the folder moves once it is whole.
                folder = os.path.realpath(os.path.dirname(path))
                os.symlink(os.path.relpath(os.path.realpath(destination), folder), path)
