"""Fetches the releases that the user names as apt:NAME=VERSION or apt:NAME/SUITE."""

import re
from collections.abc import Iterable
from functools import cache as memoised
from functools import partial

from symtool.evidence import fetched, siblings
from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import PACKAGE, checked_suite
from symtool.project.grouping import is_named_as_library
from symtool.project.project import Project
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

PREFIX = "apt:"
_NAME = re.compile(rf"{PREFIX}(src:)?({PACKAGE})(?:=(.+)|/(.+))")


class Published:
    """The packages that it gives can be read until the cache is closed."""

    def __init__(self, project: Project, cache: Cache) -> None:
        self._project, self._cache = project, cache
        self.archive = memoised(self._open)
        # The suites that the releases came from, in the order in which they were asked for.
        self._suites: list[str] = []

    def resolved(self, given: Iterable[str | Build]) -> list[str | Build]:
        """Replaces each name from apt by its packages, with their -dev and -dbgsym packages."""
        items = list(given)
        names = [item for item in items if isinstance(item, str) and item.startswith(PREFIX)]
        builds = {build.origin: build for name in names for build in self._fetch(name)}
        return [*builds.values(), *(item for item in items if item not in names)]

    def project(self) -> Project:
        """The project, with packages in place of the names from apt among its two releases."""
        options = self._project.options
        builds = options.builds and self.resolved(options.builds)
        names_suite = bool(self._suites)
        baseline = self.resolved(options.baseline)
        sides = (*options.baseline, *(options.builds or ())) if options.baseline else ()
        named = (item for item in sides if isinstance(item, str))
        if not self._suites:
            return self._project
        suite = options.suite or (self._suites[0] if names_suite or not self._project.suite else "")
        return self._project.with_options(
            builds=builds,
            baseline=baseline,
            suite=suite or None,
            is_from_apt=True,
            has_whole_baseline=any(n.startswith(f"{PREFIX}src:") for n in named),
        )

    def _open(self, suite: str) -> Archive:
        """Opens the suite itself, without its security and updates pockets."""
        options, diagnostics = self._project.options, Diagnostics()
        arch = options.architecture or self._project.host
        archive = Archive(arch, suite, self._cache, options.on_progress, diagnostics, is_exact=True)
        if suite and not archive.has_suite:
            listed = sorted({index.release for index in archive.indexes if not index.is_flat})
            message = f"apt's sources have no packages of {suite} for {arch}"
            raise SymtoolError(f"{message}; they have {', '.join(listed) or 'no suite'}")
        if suite and diagnostics.unchecked:
            raise SymtoolError(f"cannot tell what {suite} holds now: {archive.failure}")
        return archive

    def _fetch(self, text: str) -> list[Build]:
        if not (parts := _NAME.fullmatch(text)):
            raise SymtoolError(f"{excerpt(text)} is neither apt:NAME=VERSION nor apt:NAME/SUITE")
        is_source, name, wanted, suite = parts.groups("")
        archive = self.archive(suite and checked_suite(suite))
        if is_source:
            known = archive.versions_from(name)
            offers = archive.built_from(name) if suite else known
            releases = libraries_among(o for o in offers if wanted in ("", o.source_version))
            versions = [offer.source_version for offer in known if may_hold_library(offer)]
        else:
            known = archive.versions(name)
            offers = archive.in_suite(name) if suite else known
            releases = [offer for offer in offers if wanted in ("", offer.version)][:1]
            versions = [offer.version for offer in known]
        if not releases:
            what = f"library package of {name}" if is_source else name
            where = f"in {suite}" if suite else wanted
            others = ", ".join(sorted(set(versions), key=version.order)) or "no version"
            message = f"apt offers no {what} {where} for {archive.arch}; it knows {others}"
            raise SymtoolError(message, details=[*filter(None, [archive.failure])])
        index = None if suite else archive.index_of(releases[0])
        self._suites.append(index.release if index and not index.is_flat else suite)
        read = partial(fetched.offered, archive, options=self._project.options, cache=self._cache)
        others_needed = (
            offer
            for release in releases
            for offer in (
                *siblings.debug_packages(archive, release),
                *siblings.header_packages(archive, release, (), read),
            )
        )
        return list(read([*releases, *others_needed]).values())


def may_hold_library(offer: Offer) -> bool:
    """Judges by the package's name and section, so that nothing has to be downloaded."""
    is_likely = is_named_as_library(offer.package) or offer.section.endswith("libs")
    return is_likely and offer.architecture != "all" and not siblings.is_development(offer)


def libraries_among(offers: Iterable[Offer]) -> list[Offer]:
    """The library packages of one source's newest upload. A suite may keep some of older ones."""
    libraries = sorted(filter(may_hold_library, offers), key=lambda o: version.order(o.version))
    newest = max((o.source_version for o in libraries), key=version.order, default="")
    return sorted({o.package: o for o in libraries if o.source_version == newest}.values())
