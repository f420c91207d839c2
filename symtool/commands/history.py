"""history: sets each minimum version from a series of past releases."""

import dataclasses
import os
from collections.abc import Sequence

from symtool.model.build import Build
from symtool.planning import comparing, run
from symtool.planning.inputs import NO_LIBRARY, Inputs, gathered
from symtool.project import grouping, pairing
from symtool.project.options import Builds, File, Options, Path, Progress
from symtool.project.project import Project
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import history as releases
from symtool.reconciler.proposals.comparison import Comparison
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped


def history(
    file: File | None,
    builds: Builds,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    accept_removals: bool = False,
    prune: bool = False,
    mark_optional: bool | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Set each minimum version from a series of past releases. It may lower them."""
    options = Options.of(locals(), may_create=True)
    with gathered(Project(options)) as inputs:
        for build in inputs.builds:
            if build.kind not in ("deb", "tree") or not build.version:
                raise SymtoolError(
                    "history needs a .deb, or a tree with DEBIAN/control", build.origin
                )
        comparisons = [
            _compare(inputs, package, _one_per_release(built))
            for package, built in inputs.packages.items()
            if any(map(grouping.has_public_library, built))
        ]
        if not comparisons:
            raise SymtoolError(NO_LIBRARY)
        return run.update(run.completed(inputs, comparisons), options)


def _one_per_release(builds: Sequence[Build]) -> list[Build]:
    by_version = grouped(builds, lambda build: build.version)
    return [build for same in by_version.values() for build in grouping.one_per_architecture(same)]


def _compare(inputs: Inputs, package: str, builds: Sequence[Build]) -> Comparison:
    project, latest = inputs.project, releases.newest(builds)
    release = project.release(package, latest, [build.version for build in builds])
    release = dataclasses.replace(release, runs=releases.runs(builds))
    pairs = (pairing.pair(build._replace(shipped=None), project) for build in latest)
    pairings = [paired for paired in pairs if paired]
    if not pairings and os.path.exists(path := pairing.blank(package, project).path):
        pairings = [Pairing(build, project.load(path)) for build in latest]
    if pairings:
        return comparing.compare(inputs, pairings, release)
    return comparing.with_first_file(inputs, release, latest)
