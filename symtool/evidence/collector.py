"""Collects the evidence beside the builds: headers, the previous release and users."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symtool.evidence.headers import HeaderReader
from symtool.model import architecture
from symtool.model.build import Build, Library, Origin
from symtool.model.diagnostics import Diagnostics
from symtool.project import grouping
from symtool.project.grouping import stems
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.matching.package import Matching
from symtool.scanner import files, inputs
from symtool.system.errors import SymtoolError


def read_users(paths: Sequence[str], fetched: Sequence[str] = ()) -> Users:
    """`fetched` are packages in apt's cache, of which some may hold no program."""
    expanded = (file for path in paths for file in inputs.expand(path))
    read = [pair for file in expanded for pair in inputs.read_importers(file)]
    if paths and not read:
        raise SymtoolError("no program or library found in it", paths[0])
    for path in fetched:
        cache = os.path.join(os.path.dirname(path), "")
        for user, library in inputs.read_importers(path):
            read.append((user._replace(label=user.label.removeprefix(cache)), library))
    return Users([user for user, _ in read], [library for _, library in read if library])


class EvidenceCollector:
    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        users: Users,
        diagnostics: Diagnostics,
    ) -> None:
        self.headers = HeaderReader(project, builds, baselines, diagnostics)
        self.was_baseline_used = False
        self._users = users
        self._libraries = {
            (build.architecture, library.soname): library
            for build in reversed(builds)
            for library in reversed(build.libraries)
        }
        self._users_libraries = {library.soname: library for library in reversed(users.libraries)}
        self._baselines_by_stem = defaultdict(list)
        for old in baselines:
            old.require_exports()
            for key in stems(old):
                self._baselines_by_stem[key].append(old)

    def previous(self, builds: Sequence[Build]) -> list[Build]:
        """The previous release of those of one package's builds that have one."""
        previous = []
        for build in builds:
            related = [old for key in stems(build) for old in self._baselines_by_stem[key]]
            related = [old for old in related if old.package == build.package] or related
            previous += grouping.one_per_architecture(related)
        self.was_baseline_used |= bool(previous)
        return previous

    def evidence_of(self, builds: Sequence[Build]) -> Evidence:
        """Enough to judge the exports of one package's builds, with no symbols file."""
        baselines = {old.architecture: old for old in self.previous(builds)}
        return self._with_headers(Evidence(baselines, users=self._users), builds)

    def evidence_for(
        self, matching: Matching, previous: Sequence[Build], has_types: bool
    ) -> Evidence:
        """Headers are read only where they can have a say."""
        builds = [pairing.build for pairing in matching.pairings]
        lost = {
            soname: frozenset(entry.name_on(view.arch) for view in views for entry in view.lost)
            for soname, views in matching.views.items()
        }
        baselines = {old.architecture: old for old in previous}
        evidence = Evidence(baselines, users=self._users, lost=lost)
        is_changed = any(_exports(baselines.get(b.architecture, b)) != _exports(b) for b in builds)
        if matching.has_differences or is_changed or has_types or self.headers.are_needed(builds):
            return self._with_headers(evidence, builds)
        return self._with_needed(evidence, builds) if self._users.importers else evidence

    def _with_headers(self, evidence: Evidence, builds: Sequence[Build]) -> Evidence:
        new, old = self.headers.of_both(builds, list(evidence.baselines.values()))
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

    def _needed_by(self, library: Library, arch: str) -> Iterator[Library]:
        for soname in library.needed:
            given = self._libraries.get((arch, soname)) or self._users_libraries.get(soname)
            if needed := given or _installed(soname, arch, library.origin):
                yield needed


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
