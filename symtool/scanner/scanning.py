"""Reads many builds, on several cores if asked."""

from collections.abc import Callable, Sequence
from functools import partial

from symtool.model.build import Build
from symtool.scanner import inputs
from symtool.system import workers
from symtool.system.cache import Cache, file_digest
from symtool.system.errors import SymtoolError

ErrorHandler = Callable[[SymtoolError], None]


def reraise(error: SymtoolError) -> None:
    raise error


def scan_all(
    paths: Sequence[str],
    jobs: int = 1,
    on_error: ErrorHandler = reraise,
    on_progress: Callable[[int, int], None] | None = None,
    cache: Cache | None = None,
) -> list[Build]:
    """Read the builds at these paths.

    With a `cache`, a .deb that has been read before is not unpacked again.
    """
    files = []
    for path in paths:
        try:
            files += inputs.expand(path)
        except SymtoolError as error:
            on_error(error)
    files = list(dict.fromkeys(files))
    builds = []
    # Only a .deb is slow enough to be worth a worker process, and a worker cannot read our pipes.
    debs = [path for path in files if path.endswith("deb")]
    with workers.results(partial(_read, cache=cache), debs, jobs) as unpacked:
        for done, path in enumerate(files, 1):
            result = next(unpacked) if path.endswith("deb") else _read(path)
            if isinstance(result, SymtoolError):
                on_error(result)
            else:
                builds += result
            if on_progress:
                on_progress(done, len(files))
    return builds


def _read(path: str, cache: Cache | None = None) -> list[Build] | SymtoolError:
    try:
        if cache and (checksum := file_digest(path)):
            return cache.kept(partial(inputs.read_builds, path), "builds", path, checksum)
        return inputs.read_builds(path)
    except SymtoolError as error:
        return error
