"""Gets a library's types from its debug information, through libabigail's abidw."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from xml.etree import ElementTree

from symtool.model.build import Library, Origin
from symtool.scanner import elf, members
from symtool.scanner.corpus import Corpus
from symtool.system import limits, programs
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode


class NoTypes(Exception):
    """Why a library's types cannot be had."""


def read_types(library: Library, debug_files: Iterable[Origin]) -> Corpus:
    """`debug_files` are the contents of -dbgsym packages; the build ID picks among them."""
    debug_files = list(debug_files)
    tail = f"/{library.build_id[:2]}/{library.build_id[2:]}.debug"
    detached = next((file for file in debug_files if str(file).endswith(tail)), None)
    if not library.has_debug_info and not detached:
        raise NoTypes(f"{library.origin} has no debug information, and no -dbgsym package fits it")
    if not shutil.which("abidw"):
        raise NoTypes("abidw is not installed; install the package abigail-tools")
    with os_errors("write", tempfile.gettempdir()), tempfile.TemporaryDirectory() as scratch:
        path = os.path.abspath(library.origin.path)
        if library.origin.member:
            path = os.path.join(scratch, "library.so")
            members.copy_out(library.origin, path)
        if detached:
            # dh_dwz moves what several files share into one more file.
            shared = [f for f in debug_files if "/.dwz/" in str(f) and _beside(f, detached)]
            for origin in (detached, *shared):
                _file_by_build_id(origin, scratch)
        command = ["abidw", "--no-corpus-path", "--debug-info-dir", scratch, path]
        done = programs.run(command, seconds=limits.ABIDW_SECONDS)
    try:
        corpus = ElementTree.fromstring(done.stdout)
    except ElementTree.ParseError as error:
        cause = decode(done.stderr).strip().partition("\n")[0] or str(error)
        raise SymtoolError(f"abidw cannot read it: {cause}", str(library.origin)) from error
    if corpus.find("abi-instr") is None:
        raise NoTypes(f"the debug information of {library.origin} describes no types")
    return Corpus(corpus)


def _beside(one: Origin, other: Origin) -> bool:
    return one.path.partition("/usr/lib/debug/")[0] == other.path.partition("/usr/lib/debug/")[0]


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
