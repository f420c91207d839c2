"""scan: each library's exports, with their categories."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build, Export, Library
from symtool.project.request import Request
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.classify import Judgement
from symtool.results import Result
from symtool.system.errors import SymtoolError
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


def scan(
    request: Request, builds: Sequence[Build], users: Users | None = None
) -> tuple[list[Listing], Result]:
    for build in builds:
        if not build.lists_exports:
            raise SymtoolError("a log lists no exports; 'symtool check' reads it", build.origin)
    releases = defaultdict(list)
    for build in builds:
        releases[build.package, build.version].append(build)
    listings = []
    with EvidenceCollector(request, builds, (), users or Users()) as collector:
        for build in builds:
            fellows = releases[build.package, build.version]
            evidence = collector.evidence_of(fellows) if build.libraries else Evidence()
            judged = (list(_judged(lib, build, fellows, evidence)) for lib in build.libraries)
            listings.append(Listing(build, list(zip(build.libraries, judged, strict=True))))
        return listings, Result((), collector.gaps(), collector.notes)


def _judged(
    library: Library, build: Build, fellows: Sequence[Build], evidence: Evidence
) -> Iterator[JudgedExport]:
    demangler = Demangler()
    demangler.learn(library.exports)
    found = ((fellow.architecture, fellow.library(library.soname)) for fellow in fellows)
    libraries = {arch: same for arch, same in found if same} | {build.architecture: library}
    classifier = Classifier(library.soname, libraries, evidence, demangler)
    for symbol in sorted(library.exports, key=encode):
        judgement = classifier.judge(symbol)
        yield JudgedExport(symbol, demangler(symbol), library.exports[symbol], judgement)
