"""scan: lists each library's exports, with their categories."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.evidence.published import Published
from symtool.model.build import Build, Export, Library, by_architecture
from symtool.planning.inputs import gathered
from symtool.project.options import Builds, Options, Path, Paths, Progress, flattened
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.classify import Judgement
from symtool.results import Result
from symtool.scanner.scanning import ErrorHandler, reraise, scan_all
from symtool.system.cache import Cache
from symtool.system.groups import grouped
from symtool.system.text import encode


class JudgedExport(NamedTuple):
    symbol: str
    demangled: str
    export: Export
    judgement: Judgement


class Listing(NamedTuple):
    build: Build
    # Each of its libraries, with the exports in dpkg's order.
    libraries: list[tuple[Library, list[JudgedExport]]]


class Classified(Result):
    """The exports of builds, each with its category."""

    def __init__(self, listings: Sequence[Listing], result: Result) -> None:
        super().__init__((), result.warnings, result.notes)
        self._listings = tuple(listings)

    @property
    def listings(self) -> Sequence[Listing]:
        return list(self._listings)


def scan(
    paths: Paths,
    *,
    jobs: int = 1,
    on_error: ErrorHandler = reraise,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Build]:
    """Read libraries, package trees, .debs, .changes files and build logs."""
    with Cache() as cache:
        given = Published(Project(Options(jobs=jobs)), cache).resolved(flattened(paths))
    files = [item for item in given if isinstance(item, str)]
    fetched = [item for item in given if isinstance(item, Build)]
    return [*fetched, *scan_all(files, jobs, on_error, on_progress)]


def classify(
    builds: Builds,
    *,
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Classified:
    """Return every export with its category, as `symtool scan` shows it."""
    with gathered(Project(Options.of(locals()))) as inputs:
        for build in inputs.builds:
            build.require_exports()
        releases = grouped(inputs.builds, lambda build: (build.package, build.version))
        listings = []
        for build in inputs.builds:
            same_release = releases[build.package, build.version]
            evidence = inputs.collector.evidence_of(same_release) if build.libraries else Evidence()
            judged = (list(_judged(lib, build, same_release, evidence)) for lib in build.libraries)
            listings.append(Listing(build, list(zip(build.libraries, judged, strict=True))))
    return Classified(listings, Result((), inputs.diagnostics.warnings, inputs.diagnostics.notes))


def _judged(
    library: Library, build: Build, same_release: Sequence[Build], evidence: Evidence
) -> Iterator[JudgedExport]:
    demangler = Demangler()
    demangler.learn(library.exports)
    libraries = by_architecture(same_release, library.soname) | {build.architecture: library}
    classifier = Classifier(library.soname, libraries, evidence, demangler)
    for symbol in sorted(library.exports, key=encode):
        judgement = classifier.judge(symbol)
        yield JudgedExport(symbol, demangler(symbol), library.exports[symbol], judgement)
