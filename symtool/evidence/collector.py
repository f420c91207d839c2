"""Collects the evidence beside the builds: headers, the previous release, types and users."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from symtool.evidence.headers import HeaderReader, Headers
from symtool.evidence.types import TypeReader
from symtool.model import architecture
from symtool.model.build import Build, Library, Origin
from symtool.model.names import soname_stem
from symtool.project import grouping
from symtool.project.request import Request
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.matching.package import Matching
from symtool.scanner import files, inputs
from symtool.system.errors import SymtoolError


def read_users(paths: Sequence[str], fetched: Sequence[str] = ()) -> Users:
    """`fetched` are packages in apt's cache, of which some may hold no program."""
    expanded = (file for path in paths for file in inputs.expand(path))
    found = [pair for file in expanded for pair in inputs.read_importers(file)]
    if paths and not found:
        raise SymtoolError("no program or library found in it", paths[0])
    for path in fetched:
        cache = os.path.join(os.path.dirname(path), "")
        for user, library in inputs.read_importers(path):
            found.append((user._replace(label=user.label.removeprefix(cache)), library))
    return Users([user for user, _ in found], [library for _, library in found if library])


class EvidenceCollector:
    """Use it in a `with` statement: headers from a .deb are unpacked for as long."""

    def __init__(
        self,
        request: Request,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        users: Users,
    ) -> None:
        self._request = request
        self._libraries = {
            (build.architecture, library.soname): library
            for build in reversed(builds)
            for library in reversed(build.libraries)
        }
        self._users_libraries = {library.soname: library for library in reversed(users.libraries)}
        self._baselines = [grouping.with_architecture(build, request) for build in baselines]
        for build in baselines:
            if not build.lists_exports:
                raise SymtoolError("cannot be compared: a log lists no exports", build.origin)
        self._baselines_by_stem: dict[tuple[str, str], set[int]] = defaultdict(set)
        for index, old in enumerate(self._baselines):
            for key in _stems(old):
                self._baselines_by_stem[key].add(index)
        self._users = users
        self._types = TypeReader(builds, self._baselines)
        self._headers = HeaderReader(request, builds, self._baselines)
        self._gaps = self._types.gaps
        self._was_baseline_used = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._headers.close()

    @property
    def notes(self) -> list[str]:
        return [*self._headers.notes, *self._types.notes]

    def headers_for(self, matching: Matching) -> Headers | None:
        return self._headers.of_builds([pairing.build for pairing in matching.pairings])

    def evidence_of(self, builds: Sequence[Build]) -> Evidence:
        """Enough to judge the exports of one package's builds, with no symbols file."""
        found = ((build.architecture, self._baseline_for(build)) for build in builds)
        baselines = {arch: old for arch, old in found if old}
        return self._with_headers(Evidence(baselines, users=self._users), builds)

    def evidence_for(self, matching: Matching) -> Evidence:
        builds = [pairing.build for pairing in matching.pairings] if self._baselines else []
        return self.evidence_between(matching, [(self._baseline_for(b), b) for b in builds])

    def evidence_between(
        self, matching: Matching, pairs: Sequence[tuple[Build | None, Build]]
    ) -> Evidence:
        """`pairs` are each build with its previous release."""
        baselines = {}
        comparable = []
        for old, build in pairs:
            arch = build.architecture
            if old:
                baselines[arch] = old
                for library in build.libraries:
                    if before := old.library(library.soname):
                        if self._types.can_compare(before, library):
                            comparable.append((before, library, arch))
                    elif library.public:
                        self._gaps.append(f"the baseline has no {library.soname}")
            elif grouping.has_public_library(build):
                cause = "has no baseline" if build.lists_exports else "is a log"
                self._gaps.append(f"{build.package} on {arch} {cause}")
        lost = {
            soname: frozenset(entry.name_on(view.arch) for view in views for entry in view.lost)
            for soname, views in matching.views.items()
        }
        evidence = Evidence(baselines, users=self._users, lost=lost)
        builds = [pairing.build for pairing in matching.pairings]
        is_changed = bool(comparable) or any(
            old and _exports(old) != _exports(build) for old, build in pairs
        )
        if matching.has_differences or is_changed or self._headers.are_needed(builds):
            evidence = self._with_headers(evidence, builds)
        elif self._users.importers:
            evidence = self._with_needed(evidence, builds)
        types = {
            (arch, new.soname): self._types.compare(old, new, arch, evidence)
            for old, new, arch in comparable
        }
        return replace(evidence, types=types)

    def _with_headers(self, evidence: Evidence, builds: Sequence[Build]) -> Evidence:
        new = self._headers.of_builds(builds)
        old = self._headers.of_baselines(list(evidence.baselines.values()))
        evidence = replace(
            evidence,
            headers=new.declarations if new else None,
            old_headers=old.declarations if old else None,
        )
        is_needed = (
            new or evidence.baselines or any(evidence.lost.values()) or self._users.importers
        )
        return self._with_needed(evidence, builds) if is_needed else evidence

    def _with_needed(self, evidence: Evidence, builds: Sequence[Build]) -> Evidence:
        needed = {
            (build.architecture, library.soname): list(self._needed_by(library, build.architecture))
            for build in builds
            for library in build.libraries
        }
        return replace(evidence, needed=needed)

    def require_baseline_used(self) -> None:
        if self._baselines and not self._was_baseline_used:
            message = "it shares no library and architecture with the builds"
            raise SymtoolError(f"cannot be the baseline: {message}", self._baselines[0].origin)

    def gaps(self) -> list[str]:
        """Warnings: about unread headers, and one however many libraries went uncompared."""
        gaps = list(dict.fromkeys(self._gaps))
        more = f" (and {len(gaps) - 1} more)" if len(gaps) > 1 else ""
        uncompared = [f"types were not compared: {gaps[0]}{more}"] if gaps else []
        return [*self._headers.warnings, *uncompared]

    def _baseline_for(self, build: Build) -> Build | None:
        indexes = {index for key in _stems(build) for index in self._baselines_by_stem[key]}
        related = [self._baselines[index] for index in sorted(indexes)]
        related = [old for old in related if old.package == build.package] or related
        self._was_baseline_used = self._was_baseline_used or bool(related)
        return grouping.one_per_architecture(related)[0] if related else None

    def _needed_by(self, library: Library, arch: str) -> Iterator[Library]:
        for soname in library.needed:
            given = self._libraries.get((arch, soname)) or self._users_libraries.get(soname)
            if found := given or _installed(soname, arch, library.origin):
                yield found


def _stems(build: Build) -> set[tuple[str, str]]:
    return {(build.architecture, soname_stem(library.soname)) for library in build.libraries}


def _exports(build: Build) -> object:
    return [library.exports for library in build.libraries]


def _installed(soname: str, arch: str, neighbour: Origin) -> Library | None:
    """A library beside a bare one, or on this machine. It never weakens a check."""
    triplet = architecture.multiarch(arch)
    paths = [f"{root}/{soname}" for root in (f"/usr/lib/{triplet}", f"/lib/{triplet}")]
    folder = os.path.dirname(os.path.abspath(neighbour.path))
    if not neighbour.member and files.stays_inside(os.path.join(folder, soname), folder):
        paths.insert(0, os.path.join(folder, soname))
    for path in filter(os.path.isfile, paths if "/" not in soname else ()):
        with suppress(SymtoolError):
            return files.read_library(path)
    return None
