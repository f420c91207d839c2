"""Collects the evidence beside the builds: headers, the previous release and importers."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symtool.evidence import fetched, reverse
from symtool.evidence.apt import Apt
from symtool.evidence.headers import HeaderReader
from symtool.evidence.predecessors import Predecessors
from symtool.model import architecture
from symtool.model.build import Build, Library, Origin
from symtool.model.diagnostics import Diagnostics
from symtool.project import grouping
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence, ReverseDependencies
from symtool.reconciler.matching.package import Matching
from symtool.scanner import files
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError


def collect(
    project: Project, builds: Sequence[Build], diagnostics: Diagnostics, cache: Cache
) -> "EvidenceCollector":
    """Reads the previous release and the reverse dependencies that were given or asked for."""
    options = project.options

    @functools.cache
    def apt() -> Apt:
        return Apt(project, cache, diagnostics)

    baselines = project.scan(options.baseline)
    if builds and project.asks_apt_for_baseline:
        given = [grouping.with_architecture(old, project) for old in baselines]
        earlier = Predecessors(project, builds, given, Diagnostics())
        served = {build.package for build in builds if earlier.previous([build])}
        baselines += fetched.builds(apt().baselines(builds, served), options, cache)
    baselines = [grouping.with_architecture(old, project) for old in baselines]
    collector = EvidenceCollector(project, builds, baselines, diagnostics, cache, apt)
    collector.rdepends = reverse.given(options.used_by)
    if builds and options.users_from_apt:
        collector.rdepends = collector.search.added_to(collector.rdepends, builds)
    return collector


class EvidenceCollector:
    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        diagnostics: Diagnostics,
        cache: Cache,
        apt: Callable[[], Apt],
    ) -> None:
        self._project, self._diagnostics, self._cache = project, diagnostics, cache
        self._builds = builds
        self.apt, self.baselines, self.rdepends = apt, baselines, ReverseDependencies()
        self.predecessors = Predecessors(project, builds, baselines, diagnostics)
        uses_archive = project.is_for_upload or project.options.is_from_apt
        self.headers = HeaderReader(
            project,
            builds,
            baselines,
            diagnostics,
            cache=cache,
            baseline_directories=project.options.baseline_headers,
            archive_for=apt().archive if uses_archive else None,
        )
        self._read_library = functools.cache(files.read_library)
        self._libraries = {
            (build.architecture, library.soname): library
            for build in reversed(builds)
            for library in reversed(build.libraries)
        }

    @property
    def search(self) -> reverse.Search:
        return reverse.Search(
            self._project, self._builds, self.apt(), self._cache, self._diagnostics
        )

    def with_other_builds(self, evidence: Evidence, arches: Sequence[str]) -> Evidence:
        """Return the evidence with the previous release's builds for these architectures, where apt
        has them.
        """
        baseline = next(iter(evidence.baselines.values()))
        wanted = [arch for arch in arches if baseline.version and arch not in evidence.other_builds]
        other_builds = fetched.builds(
            self.apt().other_builds(baseline, wanted), self._project.options, self._cache
        )
        return replace(
            evidence,
            other_builds={**evidence.other_builds, **{b.architecture: b for b in other_builds}},
        )

    def evidence_of(self, builds: Sequence[Build]) -> Evidence:
        """Return enough evidence to judge the exports of one package's builds, with no symbols
        file.
        """
        baselines = {old.architecture: old for old in self.predecessors.previous(builds)}
        return self._with_headers(Evidence(baselines, rdepends=self.rdepends), builds)

    def evidence_for(
        self, matching: Matching, previous: Sequence[Build], has_types: bool
    ) -> Evidence:
        """Return the evidence for one package.

        Its headers are read only where they can have a say.
        """
        builds = [pairing.build for pairing in matching.pairings]
        baselines = {old.architecture: old for old in previous}
        names = {build.package for build in (*builds, *previous)}
        related = (old for old in self.baselines if old.libraries and old.package in names)
        other_builds = {
            old.architecture: old for old in related if old.architecture not in baselines
        }
        rdepends = reverse.at_risk(self.rdepends, builds, previous, self._project)
        evidence = Evidence(baselines, other_builds, rdepends=rdepends).with_lost(matching)
        is_changed = any(_exports(baselines.get(b.architecture, b)) != _exports(b) for b in builds)
        if matching.has_differences or is_changed or has_types or self.headers.are_needed(builds):
            return self._with_headers(evidence, builds)
        return self._with_needed(evidence, builds) if self.rdepends.importers else evidence

    def _with_headers(self, evidence: Evidence, builds: Sequence[Build]) -> Evidence:
        new, old = self.headers.of_both(builds, list(evidence.baselines.values()))
        evidence = replace(
            evidence,
            headers=new.declarations if new else None,
            old_headers=old.declarations if old else None,
        )
        is_needed = (
            new or evidence.baselines or any(evidence.lost.values()) or self.rdepends.importers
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
            of_importers = (lib for lib in self.rdepends.libraries if lib.soname == soname)
            given = self._libraries.get((arch, soname)) or next(of_importers, None)
            if needed := given or self.installed(soname, arch, library.origin):
                yield needed

    def installed(self, soname: str, arch: str, neighbour: Origin) -> Library | None:
        """Return a library beside a bare one, or on this machine. It never weakens a check."""
        triplet = architecture.multiarch(arch)
        paths = [f"{root}/{soname}" for root in (f"/usr/lib/{triplet}", f"/lib/{triplet}")]
        folder = os.path.dirname(os.path.abspath(neighbour.path))
        if not neighbour.member and files.stays_inside(os.path.join(folder, soname), folder):
            paths.insert(0, os.path.join(folder, soname))
        for path in filter(os.path.isfile, paths if "/" not in soname else ()):
            with suppress(SymtoolError):
                return self._read_library(path)
        return None


def _exports(build: Build) -> object:
    return [library.exports for library in build.libraries]
