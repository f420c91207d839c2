"""Runs one function on many items, on several cores if asked."""

import gc
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from symtool.system.errors import SymtoolError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def results(
    function: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> Iterator[Iterator[_Result]]:
    """In the order of the items. Work that is not done when the block ends is dropped."""
    job = partial(_job, function)
    if jobs < 2 or len(items) < 2:
        yield map(job, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    quiet_interrupt = (signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(min(jobs, len(items)), None, signal.signal, quiet_interrupt)
    try:
        yield pool.map(job, items)
    except BrokenProcessPool as error:
        raise SymtoolError("a worker process was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _job(function: Callable[[_Item], _Result], item: _Item) -> _Result:
    result = function(item)
    # The fronts turn the collector off, so what the item left is all in the youngest generation.
    gc.collect(0)
    return result
