"""Turns the arguments that the API's functions share into a request and builds."""

import dataclasses
import os
from collections.abc import Callable, Iterable

from symtool.model.build import Build
from symtool.project.request import Request
from symtool.project.source import Source
from symtool.scanner import scanning
from symtool.scanner.scanning import ErrorHandler, reraise

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Builds = Path | Build | Iterable[Path | Build]
Names = str | Iterable[str]
# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


def paths(given: Paths) -> list[str]:
    return [os.fspath(p) for p in ([given] if isinstance(given, str | os.PathLike) else given)]


def names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def folder(given: Path | None) -> str | None:
    return None if given is None else os.fspath(given)


def scanned(given: object, request: Request, on_error: ErrorHandler = reraise) -> list[Build]:
    items = flattened(given)
    files = [item for item in items if isinstance(item, str)]
    read = scanning.scan_all(files, request.jobs, on_error, request.progress("Scanning"))
    return [*(item for item in items if isinstance(item, Build)), *read]


def with_builds(
    request: Request, given: object, on_error: ErrorHandler = reraise
) -> tuple[Request, list[Build]]:
    """The builds, by default the source package's trees, and the request in their light."""
    if given is None:
        if request.source_dir is None and not request.source.exists:
            request = dataclasses.replace(request, source_dir=os.curdir)
        given = request.default_builds()
    builds = scanned(given, request, on_error)
    if request.path and request.source_dir is None and not request.source.exists:
        # A tree in a debian/ folder has its name and version from there.
        trees = (os.path.normpath(build.origin) for build in builds if build.kind == "tree")
        if source := next(filter(None, map(Source.around, trees)), None):
            request = dataclasses.replace(request, source_dir=source.path(os.pardir))
    return request, builds


def with_any_builds(request: Request, given: object) -> tuple[Request, list[Build]]:
    """For the commands that can do without a build."""
    return with_builds(request, request.source.trees() if given is None else given)


def flattened(given: object) -> list[str | Build]:
    if isinstance(given, Build):
        return [given]
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    if not isinstance(given, Iterable):
        raise TypeError(f"expected builds or paths, not {type(given).__name__}")
    return [item for part in given for item in flattened(part)]
