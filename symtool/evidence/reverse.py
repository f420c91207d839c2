"""Finds a library's reverse dependencies, and which of them the upload can still meet."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from symtool.evidence import fetched
from symtool.evidence.apt import Apt
from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import without_node
from symtool.model.upload import ReverseDependency
from symtool.project import grouping
from symtool.project.project import Project
from symtool.reconciler.evidence import ReverseDependencies
from symtool.scanner import inputs
from symtool.scanner.control import names_release, provided_versions, related_packages, shuts_out
from symtool.system import limits
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, some

_NAMES_SHOWN = 5
_MOST = "SYMTOOL_REVERSE_DEPENDENCIES"


def given(paths: Sequence[str]) -> ReverseDependencies:
    """Return the programs and libraries that --used-by names."""
    files = (file for path in paths for file in inputs.expand(path))
    read = [pair for file in files for pair in inputs.read_importers(file)]
    if paths and not read:
        raise SymtoolError("no program or library found in it", paths[0])
    return ReverseDependencies(
        [importer for importer, _ in read], [library for _, library in read if library]
    )


class Search:
    """Looks in the archive. `upload` are all the builds that were given."""

    def __init__(
        self,
        project: Project,
        upload: Sequence[Build],
        apt: Apt,
        cache: Cache,
        diagnostics: Diagnostics,
    ) -> None:
        self._project, self._apt, self._cache = project, apt, cache
        self._diagnostics = diagnostics
        self._upload = {grouping.name_of(build): build for build in upload}

    def added_to(
        self, rdepends: ReverseDependencies, builds: Sequence[Build]
    ) -> ReverseDependencies:
        """Return `rdepends` with the packages that depend on these, on the architectures that were
        built.
        """
        wanted: dict[Archive, set[Offer]] = defaultdict(set)
        dependents, releases = list[ReverseDependency](), self._apt.releases(builds)
        for archive, build, release in releases:
            found = list(self._dependents(archive, build, release))
            dependents += (dependent for _, dependent in found)
            wanted[archive].update(
                o for o, d in found if d.is_installable and o.architecture != "all"
            )
            count = counted(len(found), "reverse dependency", "reverse dependencies")
            names = some([offer.package for offer, _ in found], _NAMES_SHOWN, " ")
            said = f"apt offers {count} of {release.package} on {archive.arch}: {names}"
            self._diagnostics.note(said.removesuffix(": "))
        if not all(self._is_within_limits(archive, offers) for archive, offers in wanted.items()):
            return rdepends
        self._diagnostics.searched.update(build.package for _, build, _ in releases)
        paths = [path for a, offers in wanted.items() for path in a.download(sorted(offers))]
        read = fetched.importers(paths, self._project.options, self._cache)
        importers = [*rdepends.importers, *(importer for importer, _ in read)]
        return ReverseDependencies(
            importers, [*rdepends.libraries, *(lib for _, lib in read if lib)], dependents
        )

    def on_all_architectures(
        self, rdepends: ReverseDependencies, builds: Sequence[Build]
    ) -> ReverseDependencies:
        """Return them with their versions on the architectures that were not built.

        A binNMU can give a package another version on each. Ubuntu makes none.
        """
        if self._project.distribution.startswith("ubuntu") or not self._diagnostics.searched:
            return rdepends
        dependents, built = list(rdepends.dependents), {build.architecture for build in builds}
        for _, build, release in self._apt.releases(builds):
            for arch in sorted(set(self._project.architectures_of(build.package)) - built):
                try:
                    found = self._dependents(self._apt.archive(arch), build, release)
                    dependents += (dependent for _, dependent in found)
                except SymtoolError as error:
                    what = f"the reverse dependencies on {arch}"
                    self._diagnostics.skip(what, error.message, "mend or drop that source of apt's")
        return ReverseDependencies(rdepends.importers, rdepends.libraries, dependents)

    def _dependents(
        self, archive: Archive, build: Build, release: Offer
    ) -> Iterator[tuple[Offer, ReverseDependency]]:
        names = {release.package, *release.provides}
        installed, absent = self._after_upload(archive, build, release)
        for offer in sorted({offer for name in names for offer in archive.candidates(name)}):
            if names.isdisjoint(related_packages(offer.relations)) or offer.package in names:
                continue
            is_installable = not shuts_out(offer.depends, installed, absent)
            # The upload brings its own packages along, where they need this very version.
            just_above = {release.package: f"{release.version}+"}
            is_tied = shuts_out(offer.depends, just_above, ())
            if offer.source != release.source or (is_installable and not is_tied):
                versions = frozenset(
                    (archive.arch, o.version) for o in archive.in_suite(offer.package)
                )
                has_headers = offer.package in self._upload and bool(
                    self._upload[offer.package].headers
                )
                facts = versions, is_installable, has_headers
                yield offer, ReverseDependency(offer.package, build.package, *facts)

    def _after_upload(
        self, archive: Archive, build: Build, release: Offer
    ) -> tuple[dict[str, str], set[str]]:
        """The names and versions that the upload installs, and the names that it takes away."""
        own = {name: other.version for name, other in self._upload.items() if other.version}
        # Before dh_gencontrol, nobody knows what a substitution variable provides.
        if not build.version or "${" in build.provides:
            return own, set()
        installed = own | provided_versions(build.provides) | {build.package: build.version}
        if release.package not in installed and not names_release(
            self._project.breaks(build), release.package, release.version
        ):
            # The old package can stay beside the new one.
            return {}, set()
        alone = (name for name in release.provides if archive.providers(name) == [release.package])
        elsewhere = {
            name for other in self._upload.values() for name in related_packages(other.provides)
        }
        return installed, {release.package, *alone} - elsewhere

    def _is_within_limits(self, archive: Archive, offers: Collection[Offer]) -> bool:
        size = sum(offer.size for offer in offers)
        is_usual = len(offers) <= limits.APT_RDEPENDS and size <= limits.APT_RDEPENDS_BYTES
        if is_usual or len(offers) <= (limits.from_environment(_MOST) or 0):
            return True
        offered = f"{len(offers):,} on {archive.arch}, of {size // limits.MIB:,} MiB"
        limit = f"{limits.APT_RDEPENDS:,} packages and {limits.size(limits.APT_RDEPENDS_BYTES)}"
        reason = f"apt offers {offered}, and the limit is {limit}"
        remedy = f"set {_MOST}={len(offers)} to fetch them all"
        if not self._project.is_for_upload:
            raise SymtoolError(f"too many reverse dependencies: {reason}; {remedy}")
        self._diagnostics.skip("the reverse dependencies", reason, remedy)
        return False


def at_risk(
    rdepends: ReverseDependencies,
    builds: Sequence[Build],
    previous: Sequence[Build],
    project: Project,
) -> ReverseDependencies:
    """Return `rdepends` without the packages that cannot be installed with these builds of one
    package.
    """
    if not rdepends.importers and not rdepends.dependents:
        return rdepends
    fields = {build.architecture: project.breaks(build) for build in builds}
    known: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for importer in (importer for importer in rdepends.importers if importer.version):
        known[importer.package].update((arch, importer.version) for arch in fields)
    for dependent in rdepends.dependents:
        known[dependent.package] |= dependent.builds
    broken = {
        package
        for package, built in known.items()
        if all(names_release(fields.get(a, max(fields.values())), package, v, a) for a, v in built)
    }
    own = [
        d for d in rdepends.dependents if d.library == builds[0].package and d.package not in broken
    ]
    importers = [importer for importer in rdepends.importers if importer.package not in broken]
    exports = {without_node(s) for old in previous for lib in old.libraries for s in lib.exports}
    importing = {u.package for u in importers if any(name in exports for name, *_ in u.imports)}
    others = (d for d in own if d.package not in importing)
    silent = [d for d in others if d.is_installable and not d.is_development]
    return ReverseDependencies(importers, rdepends.libraries, own, silent)
