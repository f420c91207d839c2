"""Fetches the headers that a release's own include, so that none need be installed."""

import glob
import re
import threading
from collections.abc import Iterable, Iterator, Sequence

from symtool.evidence.apt import namesakes, siblings
from symtool.evidence.archive import Archive, Offer
from symtool.model.build import Build
from symtool.project.project import Project
from symtool.scanner.control import related_packages
from symtool.scanner.headers.files import unpacked
from symtool.scanner.headers.search import Installation
from symtool.system import limits, workers
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError

# The sources of the toolchain, whose headers must be those of the compiler and its target.
_TOOLCHAIN = re.compile(r"glibc|linux|gcc-(\d+|defaults)")
# Both releases are read side by side, and often want the same packages.
_FETCHING = threading.Lock()


class Dependencies:
    def __init__(
        self, archive: Archive, project: Project, cache: Cache, release: Sequence[Build]
    ) -> None:
        """`release` are all its packages that were given."""
        self._archive = archive
        self._project = project
        self._cache = cache
        self._release = release
        self._given = {build.package for build in release}

    def added_to(
        self, installation: Installation, depends: Sequence[str], is_upload: bool
    ) -> Installation:
        """`depends` are the Depends fields of the packages that hold the headers."""
        offers = self._closure(depends)
        roots = self._fetch(offers)
        sources = {build.source or build.package for build in self._release if is_upload}
        stand_ins = {
            root: offer.package
            for root, offer in zip(roots, offers, strict=True)
            # One with a library of its own is checked with that.
            if offer.source in sources and not glob.glob("**/*.so", root_dir=root, recursive=True)
        }
        return installation._replace(
            dependencies=roots,
            linked=lambda: self._fetch(self._closure(self._of_linked_libraries())),
            stand_ins=stand_ins,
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
                yield from (offer.package for offer in siblings(self._archive, library, "-dev"))

    def _of_other_soname(self, name: str) -> Offer | None:
        same = namesakes(self._archive, name)
        return same[0] if len(same) == 1 else None

    def _fetch(self, offers: Sequence[Offer]) -> tuple[str, ...]:
        """For each package, a folder that stands for /."""
        if sum(offer.size for offer in offers) > limits.APT_USERS_BYTES:
            limit = limits.size(limits.APT_USERS_BYTES)
            raise SymtoolError(f"the headers depend on packages of more than the limit of {limit}")
        options = self._project.options
        on_progress = options.progress("Unpacking dependencies")
        with _FETCHING:
            debs = self._archive.download(offers)
            return tuple(workers.in_threads(self._unpacked, debs, options.jobs, on_progress))

    def _unpacked(self, deb: str) -> str:
        return unpacked([deb], self._cache)


def _may_hold_headers(offer: Offer) -> bool:
    is_named_so = offer.package.endswith(("-dev", "-headers"))
    is_development = is_named_so or offer.section.endswith("libdevel")
    return is_development and not _TOOLCHAIN.fullmatch(offer.source)
