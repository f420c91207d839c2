"""New text for a file, and the patch that shows it."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symtool.reader.document import Document
from symtool.system import programs, streams
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, encode

DELETED = ""


class Rewrite(NamedTuple):
    document: Document
    text: str
    # Differs from the document's own path when the file is renamed, or DELETED.
    path: str


class Relink(NamedTuple):
    """A symlink that follows a renamed file."""

    old_path: str
    path: str
    target: str


def patch(changed: Sequence[Rewrite], links: Sequence[Relink]) -> str:
    """Return a patch for `patch -p1` or `git apply`, run in the current directory."""
    if links:
        raise SymtoolError("a patch cannot rename a symlink; leave out --diff", links[0].old_path)
    return "".join(_file_patches(changed))


def unified_diff(old: str, new: str, old_label: str, new_label: str, context: int = 3) -> str:
    """Return the output of diff(1). difflib is quadratic, and picks other hunks than dpkg."""
    with os_errors("write", tempfile.gettempdir()), tempfile.NamedTemporaryFile() as before:
        before.write(encode(old))
        before.flush()
        command = ["diff", f"-aU{context}", "-L", old_label, "-L", new_label, before.name, "-"]
        done = programs.run(command, encode(new))
    if done.returncode > 1:
        raise SymtoolError(f"diff failed: {decode(done.stderr).strip()}")
    return decode(done.stdout)


def _file_patches(changed: Sequence[Rewrite]) -> Iterator[str]:
    for document, text, path in changed:
        if document.is_packed or streams.compression(document.stored, path):
            raise SymtoolError("a patch cannot change a compressed or packed file", path)
        if path != document.path:
            yield unified_diff(document.text, "", _label("a", document.path), "/dev/null")
        if path == DELETED:
            continue
        if path != document.path or document.stored is None:
            yield unified_diff("", text, "/dev/null", _label("b", path))
        else:
            yield unified_diff(document.text, text, _label("a", path), _label("b", path))


def _label(side: str, path: str) -> str:
    # Neither tool patches through a symlink, and a tab ends a name that holds spaces.
    name = os.path.relpath(os.path.realpath(path))
    return f"{side}/{name}\t" if " " in name else f"{side}/{name}"
