"""Runs one function on many items, on several cores if asked."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import parent_process
from typing import Generic, TypeVar

from symtool.system.errors import SymtoolError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# Is told how many items are done, of how many.
_Progress = Callable[[int, int], None] | None


@contextmanager
def results(
    function: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int,
    on_progress: _Progress = None,
) -> Iterator[Iterator[_Result]]:
    """Yield the results in the items' order. Work not done when the block ends is dropped."""
    job = partial(_job, function)
    pool = None
    if jobs > 1 and len(items) > 1:
        # A pool needs /dev/shm, which some build chroots lack.
        with suppress(OSError, NotImplementedError):
            pool = ProcessPoolExecutor(min(jobs, len(items)), initializer=_start_worker)
    if pool is None:
        yield _counted(map(job, items), len(items), on_progress)
        return
    try:
        yield _counted(pool.map(job, items), len(items), on_progress)
    except BrokenProcessPool as error:
        raise SymtoolError("a worker process was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Make this process end quietly on Ctrl-C, and with its parent however that ends."""

    def follow_parent() -> None:
        parent = parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()


def _job(function: Callable[[_Item], _Result], item: _Item) -> _Result:
    result = function(item)
    # The commands turn the collector off, so what the item left is in the youngest generation.
    gc.collect(0)
    return result


def in_threads(
    function: Callable[[_Item], _Result],
    items: Sequence[_Item],
    jobs: int,
    on_progress: _Progress = None,
) -> list[_Result]:
    """Return the results in the items' order, for work that waits on other programs."""
    with ThreadPoolExecutor(jobs) as pool:
        return list(_counted(pool.map(function, items), len(items), on_progress))


def _counted(results: Iterator[_Result], total: int, on_progress: _Progress) -> Iterator[_Result]:
    if on_progress and total:
        on_progress(0, total)
    for done, result in enumerate(results, 1):
        if on_progress:
            on_progress(done, total)
        yield result


class Once(Generic[_Result]):
    """Computes each key's value once, however many threads ask for it."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, _Result] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._values

    def get(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = compute()
            return self._values[key]
