"""Reads many builds, on several cores if asked."""

import signal
from collections.abc import Callable, Iterator, Sequence

from symtool.model.build import Build
from symtool.scanner import inputs
from symtool.system.errors import SymtoolError

ErrorHandler = Callable[[SymtoolError], None]


def reraise(error: SymtoolError) -> None:
    raise error


def scan_all(
    paths: Sequence[str],
    jobs: int = 1,
    on_error: ErrorHandler = reraise,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Build]:
    files = []
    for path in paths:
        try:
            files += inputs.expand(path)
        except SymtoolError as error:
            on_error(error)
    files = list(dict.fromkeys(files))
    builds = []
    for done, result in enumerate(_results(files, jobs), 1):
        if isinstance(result, SymtoolError):
            on_error(result)
        else:
            builds += result
        if on_progress:
            on_progress(done, len(files))
    return builds


def _read(path: str) -> list[Build] | SymtoolError:
    try:
        return inputs.read_builds(path)
    except SymtoolError as error:
        return error


def _results(paths: Sequence[str], jobs: int) -> Iterator[list[Build] | SymtoolError]:
    # Only unpacking is slow enough to pay for a process, and pipes belong to this one.
    debs = [path for path in paths if path.endswith("deb")]
    if jobs < 2 or len(debs) < 2:
        yield from map(_read, paths)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    quiet_interrupt = (signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(min(jobs, len(debs)), None, signal.signal, quiet_interrupt)
    try:
        pending = {path: pool.submit(_read, path) for path in debs}
        for path in paths:
            yield pending.pop(path).result() if path in pending else _read(path)
    except BrokenProcessPool as error:
        raise SymtoolError("a worker process was killed, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)
