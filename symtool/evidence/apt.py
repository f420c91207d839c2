"""Chooses, among what apt offers, the previous release."""

import functools
import re
from collections.abc import Collection, Sequence

from symtool.evidence import fetched, siblings
from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.evidence.released import Released, adding
from symtool.evidence.suites import PackageIndex
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.model.distribution import UNKNOWN
from symtool.project import grouping
from symtool.project.project import Project
from symtool.scanner.control import Upload, read_changelog
from symtool.system import limits, streams
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError


class Apt:
    def __init__(self, project: Project, cache: Cache, diagnostics: Diagnostics) -> None:
        self._project = project
        self._diagnostics = diagnostics
        self._cache = cache
        self.archive = functools.cache(self._open)
        self._builds: dict[Offer, Build] = {}

    def baselines(self, builds: Sequence[Build], served: Collection[str]) -> list[str]:
        """Return each library package's previous release, with its headers and debug information.

        The `served` packages have one already.
        """
        paths = []
        with_headers = {grouping.name_of(build) for build in builds if build.headers}
        for archive, build, release in self.releases(builds, True, served):
            if not self._project.suite:
                self._follow(archive.index_of(release).distribution)
            debug = siblings.debug_packages(archive, release)
            read = functools.partial(self._read_all, archive)
            development = siblings.header_packages(archive, release, with_headers, read)
            paths += archive.download([release, *debug, *development])
            names = " and ".join(offer.package for offer in (*debug, *development))
            chosen = f"the baseline on {archive.arch} is {release} from apt"
            self._diagnostics.note(f"{chosen}, with {names}" if names else chosen)
            if not debug and not development and not self._read(archive, release).headers:
                self._diagnostics.warn(_no_debug_package(archive, release))
            if build.version and version.compare(release.version, build.version) > 0:
                self._diagnostics.warn(
                    f"apt offers only {release}, which is newer than {build.version}"
                )
        return list(dict.fromkeys(paths))

    def earlier_releases(self, build: Build) -> list[str]:
        """Downloads the package's earlier versions, from every suite."""
        archive = self.archive(build.architecture)
        offers = {offer.version: offer for offer in archive.versions(build.package)}.values()
        return archive.download(
            [o for o in offers if version.compare(o.version, build.version) < 0]
        )

    def other_builds(self, baseline: Build, arches: Sequence[str]) -> list[str]:
        """Downloads the same release for the other architectures on which apt has it."""
        paths, upstream = [], version.without_revision(baseline.version)
        for arch in arches:
            try:
                archive = self.archive(arch)
                offers = archive.versions(baseline.package)
                same = [o for o in offers if version.without_revision(o.version) == upstream]
                paths += archive.download(same[:1])
            except SymtoolError as error:
                self._diagnostics.warn(f"{arch} is predicted without its previous release: {error}")
        return paths

    def read(self, arch: str, name: str) -> Build | None:
        """The suite's package of that name, or one that provides it."""
        offer = self.archive(arch).candidate(name)
        return offer and self._read(self.archive(arch), offer)

    def _open(self, arch: str) -> Archive:
        project = self._project
        on_progress = project.options.on_progress
        archive = Archive(arch, project.suite, self._cache, on_progress, self._diagnostics)
        if archive.has_suite:
            self._follow(archive.suite.distribution)
        return archive

    def _follow(self, distribution: str) -> None:
        """Before an upload, take the distribution from the Release file, whatever the suite."""
        if self._project.is_for_upload and distribution != UNKNOWN:
            self._project.source.distribution = distribution

    def _read(self, archive: Archive, offer: Offer) -> Build:
        return self._read_all(archive, [offer])[offer]

    def _read_all(self, archive: Archive, offers: Sequence[Offer]) -> dict[Offer, Build]:
        new = [offer for offer in offers if offer not in self._builds]
        self._builds |= fetched.offered(archive, new, self._project.options, self._cache)
        return {offer: self._builds[offer] for offer in offers}

    def releases(
        self, builds: Sequence[Build], is_for_baseline: bool = False, served: Collection[str] = ()
    ) -> list[tuple[Archive, Build, Offer]]:
        """The packages in the archive that each library package among the builds replaces."""
        releases, unknown, is_for_upload = [], [], self._project.is_for_upload
        packages = grouping.by_package(builds, self._project)
        current = {*packages, *self._project.source.packages}
        for package, built in (item for item in packages.items() if item[0] not in served):
            # A package that has lost its last library still has reverse dependencies.
            is_library = is_for_upload and grouping.is_named_as_library(package)
            by_arch = {
                b.architecture: b for b in built if is_library or grouping.has_public_library(b)
            }
            for arch, build in sorted(by_arch.items()):
                archive = self.archive(arch)
                if is_for_upload and self._project.suite and not archive.has_suite:
                    self._skip_suite(archive, build)
                    continue
                build = self._described(build)
                read = functools.partial(self._read, archive)
                is_new = is_for_baseline and self._project.options.has_whole_baseline
                changelog = self._changelog(build)
                released = Released(archive, build, changelog, current, read, is_new)
                offers, gap = released.offers, released.gap() if is_for_baseline else None
                releases += [(archive, build, offer) for offer in offers]
                if gap and not grouping.has_only_modules(build, builds, self._project):
                    self._diagnostics.skip(gap.what, gap.reason, gap.remedy)
                if not offers and not (is_for_upload and (gap or not is_for_baseline)):
                    earlier = "earlier " if archive.in_suite(package) else ""
                    unknown.append(f"apt offers no {earlier}{package} for {arch}")
        if is_for_upload:
            self._diagnostics.note(*(f"{text}, so it has nothing to break" for text in unknown))
        elif releases or served:
            self._diagnostics.warn(*unknown)
        else:
            cause = unknown[0] if unknown else "no public shared library found in the builds"
            raise SymtoolError("; ".join([cause, *dict.fromkeys(self._diagnostics.warnings)]))
        return releases

    def _described(self, build: Build) -> Build:
        """Fills in from debian/ what a tree without a control file does not say."""
        source = self._project.source
        current = self._project.release(build.package, [build]).version
        current = current if version.is_valid(current) else ""
        source_version = build.source_version if current == build.version else ""
        build = build._replace(version=current, source_version=source_version or current)
        if not (stanza := source.packages.get(build.package)):
            return build
        return build._replace(
            source=build.source or source.name,
            section=build.section or stanza.section,
            provides=build.provides or stanza.provided,
            replaces=build.replaces or stanza.replaces,
            breaks=build.breaks or stanza.breaks,
        )

    def _changelog(self, build: Build) -> list[Upload]:
        source = self._project.source
        if not source.has_changelog or not self._project.is_ours(build.package):
            text = streams.unpack(build.changelog, limits.TEMPLATE_BYTES, build.origin)
            return read_changelog(text)
        # Salsa CI adds a suffix to the version, which must not make its entry an earlier upload.
        built = build.source_version.partition("+salsaci")[0]
        return [
            upload._replace(version=build.source_version) if upload.version == built else upload
            for upload in source.changelog
        ]

    def _skip_suite(self, archive: Archive, build: Build) -> None:
        suite = archive.suite
        reason = f"apt's sources lack {suite.name}"
        if lines := suite.lacking(self._described(build).section, *suite.needed_pockets):
            remedy = adding(lines)
        else:
            reason = f"apt's sources have no packages of {suite.name} for {archive.arch}"
            remedy = f"add a source that has {archive.arch}"
        if suite.others:
            remedy += f"; or give --suite {' or '.join(suite.others)}"
        self._diagnostics.skip("the previous release", reason, remedy)


def _no_debug_package(archive: Archive, release: Offer) -> str:
    message = f"apt offers no {release.package}-dbgsym {release.version}"
    line = _debug_source(archive.index_of(release))
    return f"{message} and no headers, one of which types need; add to apt's sources: {line}"


def _debug_source(index: PackageIndex) -> str:
    """Return where Debian, Ubuntu and Launchpad keep the -dbgsym packages of an archive."""
    address, suite, component = index.repo_uri.rstrip("/"), index.release, index.component
    if index.is_flat:
        # A flat repository tells nothing of its neighbours.
        address, suite, component = "MIRROR/debian", "SUITE", "main"
    if "://ppa." in address:
        return f"deb {address} {suite} {component}/debug"
    if ubuntu := re.match(r"(\w+://)[^/]*\.(ubuntu\.\w+)", address):
        return f"deb {ubuntu[1]}ddebs.{ubuntu[2]} {suite} {component}"
    # Debian has no debug suite for stable-updates; they pass through proposed-updates.
    suite = re.sub("(?<!-proposed)-updates$", "-proposed-updates", suite)
    return f"deb {address}-debug {suite}-debug {component}"
