"""The first step of every command that reads builds: it scans them and fetches their baselines."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from symtool.evidence.collector import EvidenceCollector, collect
from symtool.evidence.published import Published
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.planning.predictor import Predictor
from symtool.planning.types import TypeReader
from symtool.project import grouping
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.system.cache import Cache

NO_LIBRARY = "no public shared library found in the builds"


@dataclass(frozen=True)
class Inputs:
    project: Project
    builds: Sequence[Build]
    baselines: Sequence[Build]
    collector: EvidenceCollector
    types: TypeReader
    predictor: Predictor
    diagnostics: Diagnostics
    cache: Cache

    @cached_property
    def packages(self) -> dict[str, list[Build]]:
        return grouping.by_package(self.builds, self.project, self.baselines)


def scanned_builds(options: Options, are_needed: bool) -> tuple[Project, list[Build]]:
    """Reads the builds alone, for a command that compares them with nothing."""
    with Cache() as cache:
        return Published(Project(options), cache).project().with_builds(are_needed)


@contextmanager
def gathered(project: Project, needs_builds: bool = True) -> Iterator[Inputs]:
    """Scan the builds and fetch their baselines.

    The inputs are valid only inside the `with` statement, which holds the cache.
    """
    diagnostics = Diagnostics(project.options.on_error)
    with Cache(is_kept=project.options.keeps_cache) as cache:
        project = Published(project, cache).project()
        project, builds = project.with_builds(needs_builds, diagnostics.fail, cache)
        _skip_if_stale(project, builds, diagnostics)
        collector = collect(project, builds, diagnostics, cache)
        baselines, headers = collector.baselines, collector.headers
        types = TypeReader(project, builds, baselines, headers, diagnostics)
        predictor = Predictor(project, headers, diagnostics)
        yield Inputs(project, builds, baselines, collector, types, predictor, diagnostics, cache)


def _skip_if_stale(project: Project, builds: Sequence[Build], diagnostics: Diagnostics) -> None:
    """Record a gap if the trees in debian/ were built before the changelog's newest entry."""
    source, options = project.source, project.options
    if options.builds is not None or options.version or not source.has_changelog:
        return
    built = [build.source_version for build in builds if build.source_version]
    if built and version.compare(newest := version.highest(built), source.version) < 0:
        reason = f"the trees in debian/ were built as {newest}"
        diagnostics.skip(f"version {source.version}", reason, "build the package again")
