"""Chooses, among what apt offers, the previous release and the library's users."""

import functools
import re
from collections.abc import Collection, Iterator, Sequence

from symtool.evidence.archive import Archive
from symtool.evidence.lists import PackageIndex
from symtool.evidence.records import Offer
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import PACKAGE, conventional_development_package
from symtool.project import grouping
from symtool.project.project import Project
from symtool.system import limits
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, some

_NAMED_USERS = 5


class Apt:
    def __init__(self, project: Project, cache: Cache, diagnostics: Diagnostics) -> None:
        self._project = project
        self._diagnostics = diagnostics
        self.archive = functools.cache(
            lambda arch: Archive(
                arch, project.suite, cache, project.options.on_progress, diagnostics
            )
        )

    def baselines(self, builds: Sequence[Build]) -> list[str]:
        """Each library package's release, with its -dbgsym and -dev packages."""
        paths = []
        for archive, build, release in self._releases(builds):
            debug, development = (
                _debug_packages(archive, release),
                siblings(archive, release, "-dev"),
            )
            paths += archive.download([release, *debug, *development])
            names = " and ".join(offer.package for offer in (*debug, *development))
            chosen = f"the baseline on {archive.arch} is {release} from apt"
            self._diagnostics.note(f"{chosen}, with {names}" if names else chosen)
            if not debug and not development:
                self._diagnostics.warn(_no_debug_package(archive, release))
            if build.version and version.compare(release.version, build.version) > 0:
                self._diagnostics.warn(
                    f"apt offers only {release}, which is newer than {build.version}"
                )
        return list(dict.fromkeys(paths))

    def earlier_releases(self, build: Build) -> list[str]:
        """The package as every suite has it, up to this version."""
        archive = self.archive(build.architecture)
        offers = {offer.version: offer for offer in archive.versions(build.package)}.values()
        return archive.download(
            [o for o in offers if version.compare(o.version, build.version) < 0]
        )

    def ports(self, baseline: Build, arches: Sequence[str]) -> list[str]:
        """The same release on other architectures, where apt has it."""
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

    def users(self, builds: Sequence[Build]) -> list[str]:
        """The packages that depend on a library package."""
        wanted: dict[Archive, dict[Offer, None]] = {}
        for archive, build, release in self._releases(builds):
            self._diagnostics.searched.add(build.package)
            users = _users(archive, release)
            wanted.setdefault(archive, {}).update(dict.fromkeys(users))
            names = some([user.package for user in users], _NAMED_USERS, " ")
            count = f"{counted(len(users), 'user')} of {release.package} on {archive.arch}"
            self._diagnostics.note(f"apt offers {count}: {names}".removesuffix(": "))
        chosen = {
            archive: self._within_limits(archive, offers) for archive, offers in wanted.items()
        }
        return [path for archive, offers in chosen.items() for path in archive.download(offers)]

    def _within_limits(self, archive: Archive, users: Collection[Offer]) -> list[Offer]:
        size = sum(user.size for user in users)
        if len(users) <= limits.APT_USERS and size <= limits.APT_USERS_BYTES:
            return list(users)
        offered = f"{counted(len(users), 'user')} on {archive.arch}, of {size // limits.MIB:,} MiB"
        limit = f"{limits.APT_USERS:,} packages and {limits.size(limits.APT_USERS_BYTES)}"
        reason = f"apt offers {offered}, and the limit is {limit}"
        remedy = "take every symbol to be in use, or name some users with --used-by"
        if not self._project.is_for_upload:
            raise SymtoolError(f"{reason}; {remedy}")
        self._diagnostics.skip("the reverse dependencies", reason, remedy)
        self._diagnostics.searched.clear()
        return []

    def _releases(self, builds: Sequence[Build]) -> list[tuple[Archive, Build, Offer]]:
        releases, unknown, is_for_upload = [], [], self._project.is_for_upload
        packages = grouping.by_package(builds, self._project)
        for package, built in packages.items():
            # A package that has lost its last library still has users.
            is_library = is_for_upload and grouping.is_named_as_library(package)
            by_arch = {
                b.architecture: b for b in built if is_library or grouping.has_public_library(b)
            }
            for arch, build in sorted(by_arch.items()):
                archive = self.archive(arch)
                if is_for_upload and self._project.suite and not archive.has_suite:
                    self._skip_suite(archive)
                    continue
                current = self._project.release(package, [build]).version
                build = build._replace(version=current if version.is_valid(current) else "")
                if package in self._project.source.packages:
                    build = build._replace(source=build.source or self._project.source.name)
                if offers := _predecessors(
                    archive, build, {*packages, *self._project.source.packages}
                ):
                    releases += [(archive, build, offer) for offer in offers]
                else:
                    unknown.append(f"apt offers no {package} for {arch}")
        if is_for_upload:
            self._diagnostics.note(*(f"{text}, so it has nothing to break" for text in unknown))
        elif releases:
            self._diagnostics.warn(*unknown)
        else:
            cause = unknown[0] if unknown else "no public shared library found in the builds"
            raise SymtoolError("; ".join([cause, *dict.fromkeys(self._diagnostics.warnings)]))
        return releases

    def _skip_suite(self, archive: Archive) -> None:
        suite = self._project.suite
        indexes = [index for index in archive.indexes if not index.is_flat]
        mirror = next((i.repo_uri.rstrip("/") for i in indexes if "-" not in i.release), "MIRROR")
        remedy = f"add to apt's sources: deb {mirror} {suite} main"
        if others := sorted({index.release for index in indexes if "-" not in index.release}):
            remedy += f"; or give --suite {' or '.join(others)}"
        self._diagnostics.skip("the previous release", f"apt's sources lack {suite}", remedy)


def _predecessors(archive: Archive, build: Build, current: Collection[str]) -> list[Offer]:
    """The package itself, or those whose libraries it may take over from outside `current`."""
    same = archive.candidate(build.package)
    if same and same.package == build.package:
        return [_not_newer(archive, same, build)]
    # This upload may rename the package, for a new SONAME or a new time_t, or split it off.
    stem = conventional_development_package(build.package).removesuffix("-dev")
    renamed = [
        offer
        for offer in namesakes(archive, build.package)
        if offer.package != stem and build.source in ("", offer.source)
    ]
    if renamed:
        return [_not_newer(archive, max(renamed, key=lambda o: version.order(o.version)), build)]
    of_source = archive.built_from(build.source) if build.source else []
    dropped = (o for o in of_source if o.package not in current)
    return [offer for offer in dropped if grouping.is_named_as_library(offer.package)]


def namesakes(archive: Archive, package: str) -> list[Offer]:
    """Those whose names differ from it in the SONAME's number at most."""
    development = conventional_development_package(package)
    return archive.candidates(
        f"Package: {development.removesuffix('-dev')}",
        lambda name: conventional_development_package(name) == development,
    )


def _not_newer(archive: Archive, offer: Offer, build: Build) -> Offer:
    if not build.version or version.compare(offer.version, build.version) <= 0:
        return offer
    offered = archive.versions(offer.package)
    return next((o for o in offered if version.compare(o.version, build.version) <= 0), offer)


def _debug_packages(archive: Archive, release: Offer) -> list[Offer]:
    """Its -dbgsym package, or else the -dbg package that some sources still make themselves."""
    offered = archive.versions(f"{release.package}-dbgsym")
    automatic = [offer for offer in offered if offer.version == release.version]
    return automatic[:1] or siblings(archive, release, "-dbg")


def siblings(archive: Archive, release: Offer, suffix: str) -> list[Offer]:
    """The source's packages of this kind that depend on the library, and on which those do."""
    names = (offer.package for offer in archive.built_from(release.source))
    # Headers can be in an Architecture: all package, which a binNMU does not rebuild.
    versions = (release.version, re.sub(r"\+b\d+$", "", release.version))
    by_name = {
        offer.package: offer
        for name in names
        if name.endswith(suffix)
        for offer in archive.versions(name)
        if offer.version in versions
    }
    direct = [offer for offer in by_name.values() if release.package in dict(_relations(offer))]
    needed = [by_name[name] for offer in direct for name, _ in _relations(offer) if name in by_name]
    # A -dev package may reach the library only through another one.
    is_indirect = suffix == "-dev" and not direct
    return list(by_name.values() if is_indirect else dict.fromkeys([*direct, *needed]))


def _users(archive: Archive, release: Offer) -> list[Offer]:
    names = {release.package, *release.provides}
    # One that needs this exact version cannot be installed with the next.
    users = {
        offer
        for name in names
        for offer in archive.candidates(name)
        if offer.architecture != "all"
        and any(other in names and not is_exact for other, is_exact in _relations(offer))
    }
    return sorted(users)


def _relations(offer: Offer) -> Iterator[tuple[str, bool]]:
    """Each package that it names, and whether it asks for one exact version."""
    for relation in re.split("[,|]", offer.relations):
        if parts := re.match(rf"\s*({PACKAGE})(?::\S+)?\s*(\(\s*=)?", relation):
            yield parts[1], bool(parts[2])


def _no_debug_package(archive: Archive, release: Offer) -> str:
    message = f"apt offers no {release.package}-dbgsym {release.version}"
    line = _debug_source(archive.index_of(release))
    return f"{message} and no headers, one of which types need; add to apt's sources: {line}"


def _debug_source(index: PackageIndex) -> str:
    """Where Debian, Ubuntu and Launchpad keep the -dbgsym packages of an archive."""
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
