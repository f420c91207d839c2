"""Chooses, among what apt offers, the previous release and the library's users."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from symtool.evidence.archive import Archive, Offer
from symtool.evidence.lists import PackageIndex
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import PACKAGE, conventional_development_package
from symtool.project import grouping
from symtool.project.project import Project
from symtool.system import limits
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, some

_NAMED_USERS = 5


class Apt:
    def __init__(self, project: Project, diagnostics: Diagnostics) -> None:
        self._project = project
        self._diagnostics = diagnostics
        self.archive = cache(
            lambda arch: Archive(arch, project.suite, project.options.on_progress, diagnostics)
        )

    def baselines(self, builds: Sequence[Build]) -> list[str]:
        """Each library package's release, with its -dbgsym and -dev packages."""
        paths = []
        for archive, build, release in self._releases(builds):
            debug = _debug_packages(archive, release)
            companions = [*debug, *siblings(archive, release, "-dev")]
            paths += archive.download([release, *companions])
            names = " and ".join(offer.package for offer in companions)
            chosen = f"the baseline on {archive.arch} is {release} from apt"
            self._diagnostics.note(f"{chosen}, with {names}" if names else chosen)
            if not debug:
                self._diagnostics.warn(_no_debug_package(archive, release))
            if build.version and version.compare(release.version, build.version) > 0:
                self._diagnostics.warn(
                    f"apt offers only {release}, which is newer than {build.version}"
                )
        return list(dict.fromkeys(paths))

    def users(self, builds: Sequence[Build]) -> list[str]:
        """The packages that depend on a library package."""
        wanted: dict[Archive, dict[Offer, None]] = {}
        for archive, _, release in self._releases(builds):
            users = _users(archive, release)
            wanted.setdefault(archive, {}).update(dict.fromkeys(users))
            names = some([user.package for user in users], _NAMED_USERS, " ")
            count = f"{counted(len(users), 'user')} of {release.package} on {archive.arch}"
            self._diagnostics.note(f"apt offers {count}: {names}".removesuffix(": "))
        for archive, offers in wanted.items():
            _refuse_too_many(archive, offers)
        return [path for archive, offers in wanted.items() for path in archive.download([*offers])]

    def _releases(self, builds: Sequence[Build]) -> list[tuple[Archive, Build, Offer]]:
        releases, unknown = [], []
        for package, own in grouping.by_package(builds, self._project).items():
            by_arch = {b.architecture: b for b in own if grouping.has_public_library(b)}
            for arch, build in sorted(by_arch.items()):
                current = self._project.release(package, [build]).version
                build = build._replace(version=current if version.is_valid(current) else "")
                if release := _release(self.archive(arch), build):
                    releases.append((self.archive(arch), build, release))
                else:
                    unknown.append(f"apt offers no {package} for {arch}")
        if not releases:
            cause = unknown[0] if unknown else "no public shared library found in the builds"
            raise SymtoolError("; ".join([cause, *dict.fromkeys(self._diagnostics.warnings)]))
        self._diagnostics.warn(*unknown)
        return releases


def _release(archive: Archive, build: Build) -> Offer | None:
    stem = conventional_development_package(build.package).removesuffix("-dev")
    related = archive.candidates(stem)
    same = [offer for offer in related if offer.package == build.package]
    # This upload may rename the package, for a new SONAME or a new time_t.
    renamed = [
        offer
        for offer in related
        if conventional_development_package(offer.package) == f"{stem}-dev"
        and offer.package != stem
        and build.source in ("", offer.source)
    ]
    offer = max(same or renamed, key=lambda offer: version.order(offer.version), default=None)
    if offer and build.version and version.compare(offer.version, build.version) > 0:
        offered = archive.versions(offer.package)
        return next((o for o in offered if version.compare(o.version, build.version) <= 0), offer)
    return offer


def _debug_packages(archive: Archive, release: Offer) -> list[Offer]:
    """Its -dbgsym package, or else the -dbg package that some sources still make themselves."""
    offered = archive.versions(f"{release.package}-dbgsym")
    automatic = [offer for offer in offered if offer.version == release.version]
    return automatic[:1] or siblings(archive, release, "-dbg")


def siblings(archive: Archive, release: Offer, suffix: str) -> list[Offer]:
    """The source's packages of this kind that depend on the library, and on which those do."""
    candidates = archive.candidates(release.source)
    names = (o.package for o in candidates if o.source == release.source)
    # Headers can be in an Architecture: all package, which a binNMU does not rebuild.
    versions = (release.version, re.sub(r"\+b\d+$", "", release.version))
    own = {
        offer.package: offer
        for name in names
        if name.endswith(suffix)
        for offer in archive.versions(name)
        if offer.version in versions
    }
    direct = [offer for offer in own.values() if release.package in dict(_relations(offer))]
    needed = [own[name] for offer in direct for name, _ in _relations(offer) if name in own]
    return list(dict.fromkeys([*direct, *needed]))


def _users(archive: Archive, release: Offer) -> list[Offer]:
    names = {release.package, *release.provides}
    # One that needs this exact version cannot be installed with the next.
    found = {
        offer
        for name in names
        for offer in archive.candidates(name)
        if offer.architecture != "all"
        and any(other in names and not is_exact for other, is_exact in _relations(offer))
    }
    return sorted(found)


def _relations(offer: Offer) -> Iterator[tuple[str, bool]]:
    """Each package that it names, and whether it asks for one exact version."""
    for relation in re.split("[,|]", offer.relations):
        if parts := re.match(rf"\s*({PACKAGE})(?::\S+)?\s*(\(\s*=)?", relation):
            yield parts[1], bool(parts[2])


def _refuse_too_many(archive: Archive, users: Collection[Offer]) -> None:
    size = sum(user.size for user in users)
    if len(users) > limits.APT_USERS or size > limits.APT_USERS_BYTES:
        found = f"{counted(len(users), 'user')} on {archive.arch}, of {size // limits.MIB:,} MiB"
        limit = f"{limits.APT_USERS:,} packages and {limits.size(limits.APT_USERS_BYTES)}"
        raise SymtoolError(
            f"apt offers {found}, and the limit is {limit}; take every symbol to be in use, or "
            "name some users with --used-by"
        )


def _no_debug_package(archive: Archive, release: Offer) -> str:
    message = f"apt offers no {release.package}-dbgsym {release.version}"
    line = _debug_source(archive.index_of(release))
    return f"{message}, which types need; add to apt's sources: {line}"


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
