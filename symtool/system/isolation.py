"""Runs each job in a process of its own, so that one which hangs or dies stops no other."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing import Pipe, Process, parent_process
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from symtool.system.errors import SymtoolError
from symtool.system.text import counted

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# A longer wait overflows the system call.
_LONGEST_WAIT = 3600


def outcomes(
    function: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int,
    seconds: int,
    must_wait: Callable[[], bool],
) -> Generator[tuple[_Item, _Result | SymtoolError], None, None]:
    """Gives each item with its result or its error, as it finishes. Close it to stop the rest.

    While `must_wait` says so, no job starts until all that are running have ended.
    """
    waiting = list(reversed(items))
    running: dict[Connection, tuple[_Item, Process, float]] = {}
    try:
        while waiting or running:
            while waiting and (not running or (len(running) < jobs and not must_wait())):
                item, (reader, writer) = waiting.pop(), Pipe(duplex=False)
                with writer:
                    process = Process(target=_run, args=(function, item, writer))
                    process.start()
                running[reader] = item, process, time.monotonic() + seconds
            left = min(deadline for *_, deadline in running.values()) - time.monotonic()
            ready = wait(list(running), min(left, _LONGEST_WAIT))
            for reader, (item, process, deadline) in list(running.items()):
                if reader in ready or deadline <= time.monotonic():
                    outcome = _received(reader, seconds)
                    del running[reader]
                    _stop(process)
                    yield item, outcome
    finally:
        for _, process, _ in running.values():
            _stop(process)


def _received(reader: Connection, seconds: int) -> Any:
    with reader:
        if not reader.poll():
            return SymtoolError(f"it did not finish in {counted(seconds, 'second')}")
        try:
            return reader.recv()
        except (EOFError, OSError):
            return SymtoolError("its process died, perhaps for lack of memory")


def _stop(process: Process) -> None:
    """The programs that it has started end with it."""
    assert process.pid
    process.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.join()


def _run(function: Callable[[_Item], object], item: _Item, writer: Connection) -> None:
    os.setsid()
    # The collector would otherwise touch, and so copy, all of the parent's memory.
    gc.freeze()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        outcome = function(item)
    except SymtoolError as error:
        outcome = error
    except Exception as error:
        # Even a fault of symtool's own must cost only this job.
        outcome = SymtoolError(f"symtool failed with {error!r}")
    writer.send(outcome)


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent
    parent.join()
    os.killpg(0, signal.SIGKILL)
