"""Recognises what kind of build a path is, and reads it."""

import os
import sys

from symtool.model.build import Build, Importer, Library, Origin
from symtool.scanner import control, elf, files, package
from symtool.scanner.members import DEB_MAGIC
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors

STDIN = "-"
_DEB_SUFFIXES = (".deb", ".ddeb", ".udeb")
_TOP_FOLDERS = {"DEBIAN", "usr", "lib", "lib64", "include"}
_OUTSIDE_PREFIX = ("etc", "var")


def expand(path: str) -> list[str]:
    """Replaces a .changes file by the .debs that it lists. A source upload lists none."""
    if not path.endswith(".changes"):
        return [path]
    stanzas = control.read_stanzas(streams.read_file(path, limits.TEMPLATE_BYTES))
    # A signature makes stanzas of its own.
    listed = [word for stanza in stanzas for word in stanza.get("files", "").split()]
    debs = [os.path.basename(name) for name in listed if name.endswith((".deb", ".ddeb"))]
    has_other_files = any(name.endswith((".dsc", ".udeb")) for name in listed)
    if not (debs or has_other_files) or "\0" in "".join(debs):
        raise SymtoolError("it lists no .deb, or is damaged", path)
    return [os.path.join(os.path.dirname(path), name) for name in debs]


def field_of(changes: str, name: str) -> str:
    """Return the first word of a field in a .changes file, or ""."""
    stanzas = control.read_stanzas(streams.read_file(changes, limits.TEMPLATE_BYTES))
    return next((word for s in stanzas for word in s.get(name, "").split()), "")


def read_builds(path: str) -> list[Build]:
    if os.path.isdir(path):
        return [package.read_package(_installed_in(path), is_tree=True)]
    if path == STDIN:
        return _read_log(sys.stdin.fileno(), "standard input")
    if not os.path.isfile(path):
        # A pipe can be read once only, so it has to be a log.
        return _read_log(path, path)
    head = files.head_of(path)
    if _is_deb(path, head):
        return [package.read_package(path, is_tree=False)]
    if elf.is_library_file(head, Origin(path)):
        with files.open_elf(path) as file:
            library = file.library()
            if library is None:
                raise SymtoolError("it has no SONAME, so no symbols file can describe it", path)
            return [Build(path, "library", architecture=file.architecture, libraries=(library,))]
    if path.endswith(".so"):
        raise SymtoolError("not an ELF library; it may be a linker script", path)
    return _read_log(path, path)


def read_importers(path: str) -> list[tuple[Importer, Library | None]]:
    if os.path.isdir(path) or _is_deb(path, files.head_of(path)):
        return package.read_importers(path)
    with files.open_elf(path) as file:
        return [(file.importer(path), file.library())]


def _installed_in(tree: str) -> str:
    """The folder that holds usr/ or lib/. In a DESTDIR with another prefix, it lies deeper."""
    for folder, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name not in _OUTSIDE_PREFIX] or folders
        if _TOP_FOLDERS.intersection(folders):
            return folder
        if names or len(folders) != 1:
            break
    return tree


def _is_deb(path: str, head: bytes) -> bool:
    if path.endswith(_DEB_SUFFIXES) and not head.startswith(DEB_MAGIC):
        raise SymtoolError("damaged .deb: it does not begin as an ar archive", path)
    return head.startswith(DEB_MAGIC)


def _read_log(file: str | int, name: str) -> list[Build]:
    from symtool.scanner.logs.reading import read_log

    with os_errors("read", name), open(file, "rb", closefd=isinstance(file, str)) as stream:
        return read_log(stream, name)
