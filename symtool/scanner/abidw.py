"""Gets a library's types from its debug information, through libabigail's abidw."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from xml.etree import ElementTree

from symtool.model.build import Library, Origin
from symtool.model.types import TypeTable
from symtool.scanner import corpus, elf, members
from symtool.system import limits, programs
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, excerpt

_FORMATS = (2, 3)
_FEW = 3


def lacking(library: Library, debug_files: Iterable[Origin]) -> str:
    """Return why its types cannot be read, if so."""
    if not library.has_debug_info and not _detached(library, debug_files):
        return "a release has no debug information or -dbgsym package"
    if not shutil.which("abidw"):
        return "abidw is not installed (package abigail-tools)"
    return ""


def read_types(library: Library, debug_files: Sequence[Origin], is_everything: bool) -> TypeTable:
    """Return a library's types. `is_everything` adds those that no export reaches."""
    detached = _detached(library, debug_files)
    # Version 3 leaves locations out unless asked, with an option that version 2 rejects.
    options = ["--show-locs"] if _format_version() >= 3 else []
    options += ["--load-all-types"] if is_everything else []
    with os_errors("write", tempfile.gettempdir()), tempfile.TemporaryDirectory() as scratch:
        path = os.path.abspath(library.origin.path)
        if library.origin.member:
            path = os.path.join(scratch, "library.so")
            members.copy_out(library.origin, path)
        # dh_dwz moves what several files share into one more file.
        shared = [
            f for f in debug_files if "/.dwz/" in str(f) and _beside(f, detached or library.origin)
        ]
        for origin in filter(None, (detached, *shared)):
            _file_by_build_id(origin, scratch)
        command = ["abidw", *options, "--debug-info-dir", scratch, path]
        done = programs.run(command, seconds=limits.ABIDW_SECONDS)
    try:
        root = ElementTree.fromstring(done.stdout)
    except ElementTree.ParseError as error:
        cause = decode(done.stderr).strip().partition("\n")[0] or str(error)
        raise SymtoolError(f"abidw cannot read it: {cause}", str(library.origin)) from error
    _known_format(root.get("version", ""))
    table = corpus.type_table(root)
    # With -g1, every function looks like void f(void), as only a few can really be.
    is_empty = not table.declarations or (not table.has_types and len(library.exports) > _FEW)
    # Debug information describes neither an indirect function nor the resolver that GCC writes.
    is_expected = any(
        export.size and export.type != "IFUNC" and ".resolver@" not in symbol
        for symbol, export in library.exports.items()
        # Nor does it know an alias that is kept for an old version node.
        if symbol not in library.hidden
    )
    if done.returncode or (is_empty and is_expected):
        cause = decode(done.stderr).strip().partition("\n")[0] or "it gives no export a type"
        raise SymtoolError(f"abidw cannot read its debug information: {cause}", str(library.origin))
    return table


@cache
def _format_version() -> int:
    said = programs.run(["abidw", "--abixml-version"], seconds=limits.ABIDW_SECONDS).stdout
    return _known_format(decode(said).strip().rpartition(" ")[2])


def _known_format(version: str) -> int:
    major = re.fullmatch(r"(\d{1,3})\.\d+", version)
    if not major or int(major[1]) not in _FORMATS:
        known = " and ".join(map(str, _FORMATS))
        raise SymtoolError(f"abidw writes ABIXML {excerpt(version)}; this symtool reads {known}")
    return int(major[1])


def _detached(library: Library, debug_files: Iterable[Origin]) -> Origin | None:
    tail = f"/{library.build_id[:2]}/{library.build_id[2:]}.debug"
    return next((file for file in debug_files if str(file).endswith(tail)), None)


def _beside(debug_file: Origin, other: Origin) -> bool:
    """Whether they are in one package."""
    package = debug_file.path.partition("/usr/lib/debug/")[0]
    return other.path == package or other.path.startswith(f"{package}/")


def _file_by_build_id(origin: Origin, scratch: str) -> None:
    """Put a debug file where elfutils looks for it, under a name that we choose."""
    copy = os.path.join(scratch, "copy")
    if origin.member:
        members.copy_out(origin, copy)
    else:
        shutil.copyfile(origin.path, copy)
    with open(copy, "rb") as stream, elf.opened(stream, origin) as file:
        build_id = file.build_id
    os.renames(copy, os.path.join(scratch, ".build-id", build_id[:2], f"{build_id[2:]}.debug"))
