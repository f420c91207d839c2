"""Replaces several files as one step: afterwards all are new, or all are as they were."""

import fcntl
import os
import signal
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Replacement(NamedTuple):
    path: str
    # The content of a file, or the target of a symlink.
    content: bytes | str
    # The file whose place and permissions it takes; None for a new one.
    succeeds: str | None


def replace_all(
    replacements: Sequence[Replacement], deleted: Sequence[str], expected: Mapping[str, bytes]
) -> None:
    """Apply all the replacements and deletions, or none.

    `expected` is what each file that the edit depends on held when it was read. If one has changed
    since, nothing is written.
    """
    paths = [*expected, *(replacement.path for replacement in replacements)]
    with _locked(paths), _uninterrupted(), ExitStack() as cleanup:

        def scratch(beside: str) -> str:
            cleanup.callback(_discard, name := _scratch_name(beside))
            return name

        # A file, its rename, and the rename that undoes it. What takes space is written first.
        steps = []
        for path, content, succeeds in replacements:
            target = os.path.realpath(path) if isinstance(content, bytes) else path
            with os_errors("write", path):
                _write(new := scratch(target), content, succeeds, durable=True)
                undo = (target, new)
                if succeeds == path:
                    old = expected[path] if isinstance(content, bytes) else os.readlink(path)
                    _write(backup := scratch(target), old, path, durable=False)
                    undo = (backup, target)
                elif os.path.lexists(path):
                    raise SymtoolError("already exists; nothing was written", path)
            steps.append((path, (new, target), undo))
        renamed = (old for path, _, old in replacements if old and old != path)
        for path in (*renamed, *deleted):
            aside = scratch(path)
            steps.append((path, (path, aside), (aside, path)))
        for path, data in expected.items():
            if streams.read_file(path, limits.TEMPLATE_BYTES) != data:
                raise SymtoolError("changed since it was read; nothing was written", path)
        with ExitStack() as rollback:
            for path, step, undo in steps:
                with os_errors("replace", path):
                    os.replace(*step)
                rollback.callback(os.replace, *undo)
            rollback.pop_all()


def overwrite(path: str, data: bytes) -> None:
    """Write a command's output, which may be the very template that it has just read."""
    with os_errors("write", path):
        if not os.path.isfile(path) or path.startswith(("/dev/", "/proc/")):
            with open(path, "wb") as stream:
                stream.write(data)
            return
        target = os.path.realpath(path)
        scratch = _scratch_name(target)
        try:
            _write(scratch, data, path, durable=False)
            os.replace(scratch, target)
        finally:
            _discard(scratch)


@contextmanager
def _locked(paths: Iterable[str]) -> Iterator[None]:
    """Keep a second symtool out. The lock is on the folders, since the files get replaced."""
    with ExitStack() as stack:
        for folder in sorted({os.path.dirname(os.path.realpath(path)) for path in paths}):
            with os_errors("write in", folder):
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _scratch_name(beside: str) -> str:
    return os.path.join(os.path.dirname(beside), f".symtool-{os.urandom(6).hex()}.tmp")


def _write(path: str, content: bytes | str, model: str | None, durable: bool) -> None:
    if isinstance(content, str):
        os.symlink(content, path)
        return
    with open(path, "xb") as stream:
        if model and os.path.exists(model):
            status = os.stat(model)
            # Only root can give a file away; anyone else makes it their own, as editors do.
            with suppress(PermissionError):
                os.chown(path, status.st_uid, status.st_gid)
            os.chmod(path, stat.S_IMODE(status.st_mode))
        stream.write(content)
        stream.flush()
        if durable:
            os.fsync(stream.fileno())


def _discard(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
