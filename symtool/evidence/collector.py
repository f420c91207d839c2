"""Collects the evidence beside the builds: the previous release, its types and the users."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from symtool.model import architecture
from symtool.model.build import Build, Library, Origin
from symtool.model.names import soname_stem
from symtool.project import grouping
from symtool.project.request import Request
from symtool.reconciler.evidence import Evidence, TypeChange, Users
from symtool.scanner import files, inputs
from symtool.system.errors import SymtoolError
from symtool.system.text import counted


def read_users(paths: Sequence[str]) -> Users:
    expanded = (file for path in paths for file in inputs.expand(path))
    found = [pair for file in expanded for pair in inputs.read_importers(file)]
    if paths and not found:
        raise SymtoolError("no program or library found in it", paths[0])
    return Users([user for user, _ in found], [library for _, library in found if library])


class EvidenceCollector:
    def __init__(
        self,
        request: Request,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        users: Users,
    ) -> None:
        self._builds = builds
        self._baselines = [grouping.with_architecture(build, request) for build in baselines]
        for build in baselines:
            if build.kind == "log":
                raise SymtoolError("cannot be compared: a log lists no exports", build.origin)
        self._users = users
        self.notes: list[str] = []
        self._gaps: list[str] = []
        self._was_baseline_used = False

    def evidence_for(self, builds: Sequence[Build]) -> Evidence:
        """`builds` are one package's, one for each architecture."""
        compared = builds if self._baselines else ()
        return self.evidence_between([(self._baseline_for(build), build) for build in compared])

    def evidence_between(self, pairs: Sequence[tuple[Build | None, Build]]) -> Evidence:
        baselines = {}
        types = {}
        for old, build in pairs:
            arch = build.architecture
            if old:
                baselines[arch] = old
                for library in build.libraries:
                    if before := old.library(library.soname):
                        types[arch, library.soname] = self._compare_types(before, library, arch)
                    elif library.public:
                        self._gaps.append(f"the baseline has no {library.soname}")
            elif grouping.has_public_library(build):
                cause = "is a log" if build.kind == "log" else "has no baseline"
                self._gaps.append(f"{build.package} on {arch} {cause}")
        return Evidence(baselines, types, self._users, self._needed_by)

    def require_baseline_used(self) -> None:
        if self._baselines and not self._was_baseline_used:
            message = "it shares no library and architecture with the builds"
            raise SymtoolError(f"cannot be the baseline: {message}", self._baselines[0].origin)

    def gaps(self) -> list[str]:
        """At most one warning, however many libraries went uncompared."""
        gaps = list(dict.fromkeys(self._gaps))
        more = f" (and {len(gaps) - 1} more)" if len(gaps) > 1 else ""
        return [f"types were not compared: {gaps[0]}{more}"] if gaps else []

    def _baseline_for(self, build: Build) -> Build | None:
        stems = {soname_stem(library.soname) for library in build.libraries}
        related = [
            old
            for old in self._baselines
            if old.architecture == build.architecture
            and any(soname_stem(library.soname) in stems for library in old.libraries)
        ]
        related = [old for old in related if old.package == build.package] or related
        self._was_baseline_used = self._was_baseline_used or bool(related)
        return grouping.one_per_architecture(related)[0] if related else None

    def _compare_types(self, old: Library, new: Library, arch: str) -> dict[str, TypeChange]:
        from symtool.reconciler.interface.types import TypeComparison
        from symtool.scanner.abidw import NoTypes, read_types

        try:
            before, after = (read_types(lib, self._debug_files) for lib in (old, new))
        except NoTypes as missing:
            self._gaps.append(str(missing))
            return {}
        headers = {name for build in (*self._builds, *self._baselines) for name in build.headers}
        comparison = TypeComparison(before, after, headers)
        shared = old.exports.keys() & new.exports.keys()
        count = len(shared & comparison.compared)
        total = counted(len(shared), "symbol")
        self.notes.append(f"{new.soname} on {arch}: debug information covers {count:,} of {total}")
        if comparison.opaque:
            names = ", ".join(sorted(comparison.opaque)[:5])
            self.notes.append(f"{new.soname}: {names} changed, but is taken to be opaque to users")
        return comparison.changes()

    @cached_property
    def _debug_files(self) -> list[Origin]:
        """From the -dbgsym packages that were given, or that lie beside a given .deb."""
        builds = [*self._builds, *self._baselines]
        given = {os.path.realpath(build.origin) for build in builds}
        for build in list(builds):
            folder, name = os.path.split(build.origin)
            package, _, rest = os.path.splitext(name)[0].partition("_")
            for suffix in (".deb", ".ddeb") if build.kind == "deb" else ():
                path = os.path.join(folder, f"{package}-dbgsym_{rest}{suffix}")
                if os.path.isfile(path) and os.path.realpath(path) not in given:
                    builds += inputs.read_builds(path)
        return [origin for build in builds for origin in build.debug_files]

    def _needed_by(self, library: Library, arch: str) -> Iterator[Library]:
        same = (build for build in self._builds if build.architecture == arch)
        given = [lib for build in same for lib in build.libraries]
        given += self._users.libraries
        for soname in library.needed:
            candidates = (lib for lib in given if lib.soname == soname)
            if found := next(candidates, None) or _installed(soname, arch, library.origin):
                yield found


def _installed(soname: str, arch: str, neighbour: Origin) -> Library | None:
    """A library beside a bare one, or on this machine. It only ever adds a remark."""
    triplet = architecture.multiarch(arch)
    paths = [f"{root}/{soname}" for root in (f"/usr/lib/{triplet}", f"/lib/{triplet}")]
    folder = os.path.dirname(os.path.abspath(neighbour.path))
    if not neighbour.member and files.stays_inside(os.path.join(folder, soname), folder):
        paths.insert(0, os.path.join(folder, soname))
    for path in filter(os.path.isfile, paths if "/" not in soname else ()):
        with suppress(SymtoolError):
            return files.read_library(path)
    return None
