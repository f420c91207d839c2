"""Fetches the headers that a release's own include, so that none need be installed."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from symtool.evidence import siblings
from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model.build import Build
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.scanner.control import related_packages
from symtool.scanner.headers.files import unpacked, unpacked_earlier
from symtool.scanner.headers.search import Installation
from symtool.system import limits, workers
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError

# The sources of the toolchain, whose headers must be those of the compiler and its target.
_TOOLCHAIN = re.compile(r"glibc|linux|gcc-(\d+|defaults)")


class DependencyTrees:
    """Unpacks dependencies once. It is thread-safe, since both releases are read side by side."""

    def __init__(self, archive: Archive, options: Options, cache: Cache) -> None:
        self.archive = archive
        self._options = options
        self._cache = cache
        self._roots: dict[Offer, str] = {}
        self._lock = threading.Lock()

    def of(self, offers: Sequence[Offer], jobs: int) -> tuple[str, ...]:
        """Return a folder that stands for / for each package."""
        if sum(offer.size for offer in offers) > limits.APT_RDEPENDS_BYTES:
            limit = limits.size(limits.APT_RDEPENDS_BYTES)
            raise SymtoolError(f"the headers depend on packages of more than the limit of {limit}")
        with self._lock:
            for offer in set(offers) - self._roots.keys():
                self._roots[offer] = unpacked_earlier(offer.sha256, self._cache)
            new = sorted({o for o in offers if not self._roots[o]}, key=lambda offer: -offer.size)
            debs = [[deb] for deb in self.archive.download(new)]
            progress = self._options.progress("Unpacking dependencies")
            with workers.results(
                partial(unpacked, cache=self._cache), debs, jobs, progress
            ) as roots:
                self._roots.update(zip(new, roots, strict=True))
        return tuple(self._roots[offer] for offer in offers)


class Dependencies:
    def __init__(self, trees: DependencyTrees, project: Project, release: Sequence[Build]) -> None:
        """`release` are all its packages that were given."""
        self._trees = trees
        self._archive = trees.archive
        self._project = project
        self._release = release
        self._given = {build.package for build in release}

    def added_to(self, installation: Installation, depends: Sequence[str]) -> Installation:
        """Return the installation with what the Depends fields of its packages lead to."""
        jobs = self._project.options.jobs
        return installation._replace(
            dependencies=cache(lambda: self._trees.of(self._closure(depends), jobs)),
            # It is called among threads, where starting a copy of this process is not safe.
            linked=lambda: self._trees.of(self._closure(self._of_linked_libraries()), jobs=1),
        )

    def _closure(self, depends: Iterable[str]) -> list[Offer]:
        """The development packages that these Depends fields lead to, the nearest first.

        Versions are ignored: the upload may be built for a newer suite than the archive has.
        """
        offers: dict[str, Offer] = {}
        groups = [group for field in depends for group in field.split(",")]
        for group in groups:
            names = related_packages(group)
            if any(name in self._given or name in offers for name in names):
                continue
            offer = next(filter(None, map(self._archive.candidate, names)), None)
            if offer and _may_hold_headers(offer) and offer.package not in self._given:
                groups += offer.depends.split(",") if offer.package not in offers else []
                offers[offer.package] = offer
        return list(offers.values())

    def _of_linked_libraries(self) -> Iterator[str]:
        built = (build for build in self._release if build.libraries)
        names = {name for build in built for name in self._project.depends(build)} - self._given
        for name in sorted(names):
            library = self._archive.candidate(name) or self._of_other_soname(name)
            if library and not _TOOLCHAIN.fullmatch(library.source):
                offers = siblings.development_packages(self._archive, library)
                yield from (offer.package for offer in offers)

    def _of_other_soname(self, name: str) -> Offer | None:
        same = self._archive.namesakes(name)
        return same[0] if len(same) == 1 else None


def _may_hold_headers(offer: Offer) -> bool:
    return siblings.is_development(offer) and not _TOOLCHAIN.fullmatch(offer.source)
