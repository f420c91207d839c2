"""Replaces files so that each is always whole: the old one or the new one."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors


class Replacement(NamedTuple):
    """`expected` is what `path` held when it was read; None if it must not exist."""

    path: str
    data: bytes
    expected: bytes | None
    # The file that this one succeeds: it gives the permissions, and is removed at the end.
    renamed_from: str | None = None


def replace_all(replacements: Sequence[Replacement]) -> None:
    """Prepare every file before replacing any, so that a failure leaves all of them as they are."""
    drafts: list[str] = []
    try:
        for path, data, _, renamed_from in replacements:
            drafts.append(_draft_name(path))
            with os_errors("write", path):
                _write_draft(drafts[-1], data, renamed_from or path, durable=True)
        for replacement in replacements:
            _check_unchanged(replacement)
        for draft, replacement in zip(drafts, replacements, strict=True):
            with os_errors("replace", replacement.path):
                os.replace(draft, os.path.realpath(replacement.path))
    finally:
        _discard(drafts)
    for replacement in replacements:
        if replacement.renamed_from:
            with os_errors("remove", replacement.renamed_from):
                os.unlink(replacement.renamed_from)


def overwrite(path: str, data: bytes) -> None:
    """Write a command's output, which may be the very template that it has just read."""
    with os_errors("write", path):
        if not os.path.isfile(path) or path.startswith(("/dev/", "/proc/")):
            with open(path, "wb") as stream:
                stream.write(data)
            return
        draft = _draft_name(path)
        try:
            _write_draft(draft, data, path, durable=False)
            os.replace(draft, os.path.realpath(path))
        finally:
            _discard([draft])


def _draft_name(path: str) -> str:
    folder = os.path.dirname(os.path.realpath(path))
    return os.path.join(folder, f".symtool-{os.urandom(6).hex()}.tmp")


def _write_draft(draft: str, data: bytes, original: str, durable: bool) -> None:
    with open(draft, "xb") as stream:
        if os.path.exists(original):
            status = os.stat(original)
            # Only root can give a file away; anyone else makes it their own, as editors do.
            with suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
            os.chmod(draft, stat.S_IMODE(status.st_mode))
        stream.write(data)
        stream.flush()
        if durable:
            os.fsync(stream.fileno())


def _check_unchanged(replacement: Replacement) -> None:
    path, _, expected, renamed_from = replacement
    if (expected is None or renamed_from) and os.path.lexists(path):
        raise SymtoolError("already exists; nothing was written", path)
    source = renamed_from or path
    if expected is not None and streams.read_file(source, limits.TEMPLATE_BYTES) != expected:
        raise SymtoolError("changed since it was read; nothing was written", source)


def _discard(drafts: list[str]) -> None:
    for draft in drafts:
        with suppress(OSError):
            os.unlink(draft)
