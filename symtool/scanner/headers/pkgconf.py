"""Asks pkgconf for the flags that a package's .pc files give to programs."""

import glob
import os
import re
import shlex
import tempfile
from collections.abc import Sequence

from symtool.system import limits, programs, streams
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode

_SECONDS = 10
_RELATION = re.compile(rb"(?mi)^[ \t]*(?=Requires|Conflicts)(?=[\w.]+[ \t]*:)")
# pkgconf ignores a file that lacks one of these.
_REQUIRED_FIELDS = b"Name: module\nDescription: module\nVersion: 0\n"


def cflags(modules: Sequence[str], roots: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the flags of other packages' modules, and those modules that pkgconf lacks.

    `roots` stand for /, and are searched first.
    """
    patterns = (f"{glob.escape(root)}/usr/{d}/pkgconfig" for root in roots for d in ("*", "lib/*"))
    search = [f"--with-path={folder}" for pattern in patterns for folder in glob.glob(pattern)]
    flags, unmet = [], []
    for module in modules:
        # pkgconf takes such a name for a file's.
        if "/" in module or module.endswith(".pc"):
            unmet.append(module)
            continue
        try:
            flags += _ask(*search, "--cflags", "--", module)
        except SymtoolError:
            unmet.append(module)
    return flags, unmet


def read(path: str) -> tuple[list[str], list[str]]:
    """Return a .pc file's own Cflags and -l options, and the modules that it requires."""
    content = _REQUIRED_FIELDS + streams.read_file(path, limits.LINE_BYTES)
    location = f"--define-variable=pcfiledir={os.path.abspath(os.path.dirname(path))}"
    with os_errors("copy", path), tempfile.NamedTemporaryFile(suffix=".pc", buffering=0) as copy:
        copy.write(content)
        requires = ("--print-requires", "--print-requires-private", "--maximum-traverse-depth=1")
        modules = [line.split()[0] for line in _run(*requires, copy.name).split("\n") if line]
        # pkgconf gives no flags at all while one relation is unmet.
        copy.seek(0)
        copy.write(_RELATION.sub(b"Ignored-", content))
        return _ask(location, "--cflags", "--libs-only-l", copy.name), modules


def _ask(*arguments: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"(?<!\S)(-I|-isystem)\s*", "-I", _run(*arguments)))
    except ValueError as error:
        raise SymtoolError(f"cannot split them into words: {error}") from error


def _run(*arguments: str) -> str:
    done = programs.run(["pkgconf", *arguments], seconds=_SECONDS, confined=True)
    if done.returncode:
        raise SymtoolError(f"pkgconf failed: {decode(done.stderr).strip().partition(chr(10))[0]}")
    return re.sub(r"(?m)^\s+", "", decode(done.stdout))
