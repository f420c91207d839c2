"""The API's functions that look at builds, or at symbols files, alone."""

import os
from collections.abc import Callable, Iterable, Sequence

from symtool.api import arguments
from symtool.api.arguments import Builds, Names, Path, Paths, Progress
from symtool.api.files import File, SymbolsFile, document_of
from symtool.commands import lint as fixing
from symtool.commands import scan as listing
from symtool.commands.hide import Hiding
from symtool.commands.hide import hide as _hide
from symtool.commands.scan import Listing
from symtool.linter.base import Finding
from symtool.linter.run import Linter
from symtool.model.build import Build
from symtool.project.request import Request
from symtool.results import Result
from symtool.scanner import scanning


def scan(
    paths: Paths,
    *,
    jobs: int = 1,
    on_error: scanning.ErrorHandler = scanning.reraise,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Build]:
    """Read libraries, package trees, .debs, .changes files and build logs."""
    return scanning.scan_all(arguments.paths(paths), jobs, on_error, on_progress)


class Classified(Result):
    """The exports of builds, each with its category."""

    def __init__(self, listings: Sequence[Listing], result: Result) -> None:
        super().__init__((), result.warnings, result.notes)
        self._listings = tuple(listings)

    @property
    def listings(self) -> Sequence[Listing]:
        return list(self._listings)


def classify(
    builds: Builds,
    *,
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Classified:
    """What `symtool scan` shows: every export, and whether it is interface."""
    request = Request(
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        jobs=jobs,
        on_progress=on_progress,
    )
    return Classified(*listing.scan(*arguments.with_builds(request, builds)))


def hide(
    builds: Builds | None = None,
    *,
    package: str | None = None,
    soname: str | None = None,
    used_by: Paths = (),
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Hiding:
    """For each library, a linker version script that exports only its interface."""
    request = Request(
        package=package,
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        jobs=jobs,
        on_progress=on_progress,
    )
    return _hide(*arguments.with_builds(request, builds), arguments.paths(used_by), soname)


def lint(
    files: File | Iterable[File] = (),
    *,
    select: Names = (),
    ignore: Names = (),
    source_dir: Path | None = None,
) -> list[Finding]:
    """Check files without a build; given none, those in debian/. Bad lines are findings."""
    linter = _linter(files, select, ignore, source_dir)
    return linter.findings(linter.templates)


def fix(
    files: File | Iterable[File] = (),
    *,
    select: Names = (),
    ignore: Names = (),
    source_dir: Path | None = None,
) -> fixing.Fixes:
    """Apply the safe fixes for what `lint` finds."""
    return fixing.fix(_linter(files, select, ignore, source_dir))


def _linter(
    files: File | Iterable[File], select: Names, ignore: Names, source_dir: Path | None
) -> Linter:
    given = [files] if isinstance(files, SymbolsFile | str | os.PathLike) else files
    source = Request(source_dir=arguments.folder(source_dir)).source
    documents = [document for document in map(document_of, given) if document is not None]
    return Linter(documents, arguments.names(select), arguments.names(ignore), source)
