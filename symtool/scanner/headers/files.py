"""A package's headers, as files that clang can open."""

import os
import posixpath
import shutil
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.model.build import Build
from symtool.scanner import files
from symtool.scanner.members import members
from symtool.scanner.package import include_root
from symtool.system.errors import SymtoolError, os_errors


class HeaderFiles(NamedTuple):
    # By real path, the name that reports give each.
    names: Mapping[str, str]
    # The include directories that hold them.
    directories: tuple[str, ...]
    # The folders that stand for /.
    roots: tuple[str, ...] = ()
    pkg_config_files: tuple[str, ...] = ()


def in_directories(directories: Sequence[str]) -> HeaderFiles:
    names: dict[str, str] = {}
    for directory in directories:
        if not os.path.isdir(directory):
            raise SymtoolError("not a directory of headers", directory)
        found = {os.path.realpath(path): os.path.normpath(path) for path in _files_in(directory)}
        if not found:
            raise SymtoolError("no header found in it", directory)
        names |= found
    return HeaderFiles(names, tuple(map(os.path.realpath, directories)))


def in_packages(builds: Sequence[Build], scratch: str) -> HeaderFiles:
    """Trees are read where they are, and .debs are unpacked into the empty folder `scratch`."""
    trees = [build.origin for build in builds if build.kind == "tree"]
    if debs := [build.origin for build in builds if build.kind == "deb"]:
        _unpack(debs, scratch)
        trees.append(scratch)
    names: dict[str, str] = {}
    directories: dict[str, None] = {}
    pkg_config_files = []
    for tree in trees:
        for path in _files_in(os.path.join(tree, "usr")):
            name = os.path.relpath(path, tree)
            if not files.stays_inside(path, tree):
                continue
            if root := include_root(name):
                real = os.path.realpath(path)
                if real not in names or not os.path.islink(path):
                    names[real] = f"/{name}" if tree == scratch else os.path.normpath(path)
                directories[os.path.realpath(os.path.join(tree, root))] = None
            elif _is_pkg_config(name):
                pkg_config_files.append(path)
    roots = tuple(map(os.path.realpath, trees))
    return HeaderFiles(names, tuple(directories), roots, tuple(pkg_config_files))


def _is_pkg_config(name: str) -> bool:
    return name.endswith(".pc") and posixpath.dirname(name).endswith("/pkgconfig")


def _files_in(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))


def _unpack(debs: Sequence[str], scratch: str) -> None:
    """A member's name has no "..", and each link that is made leads to a name in `scratch`."""
    links = {}
    for deb in debs:
        for member in members(deb):
            if not include_root(f"{member.name}/") and not _is_pkg_config(member.name):
                continue
            path = os.path.join(scratch, member.name)
            if member.link:
                links[path] = os.path.join(scratch, member.link)
                continue
            with os_errors("unpack", str(member.origin)):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with member.open() as source, open(path, "wb") as target:
                    shutil.copyfileobj(source, target)
    for path, destination in links.items():
        if os.path.exists(destination) and not os.path.lexists(path):
            with os_errors("unpack", debs[0]):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.symlink(destination, path)
