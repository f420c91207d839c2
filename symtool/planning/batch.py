"""Checks many .debs outside a source package, each against the symbols file that it ships.

A worker checks one package and hands back only the result. If other packages may hold evidence
about it, it is then compared again together with them.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from symtool.model.build import Build
from symtool.planning import packages, run
from symtool.planning.inputs import gathered
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.results import Result
from symtool.scanner import scanning
from symtool.system import workers
from symtool.system.errors import SymtoolError

_Group = tuple[str, ...]
# Any other option may tie the packages together.
_HARMLESS = (
    "builds",
    "version",
    "architecture",
    "minver",
    "strict",
    "source_dir",
    "jobs",
    "on_progress",
    "on_error",
)


class _Finished(NamedTuple):
    packages: set[str]
    # The source names and SONAMEs that it has, and those that it needs from other builds.
    names: set[str]
    needs: set[str]
    result: Result
    has_compared: bool


class _Unfinished(NamedTuple):
    builds: list[Build]
    errors: list[SymtoolError]


def separate_debs(options: Options) -> list[str]:
    """The given .debs, if each can be checked alone and every core gets one. Otherwise none."""
    bare = Options().updated({name: getattr(options, name) for name in _HARMLESS})
    if (
        replace(options, predict=bool(options.predict), for_upload=bool(options.for_upload)) != bare
        or Project(options).source.exists
    ):
        return []
    paths = (item for item in options.builds or () if isinstance(item, str))
    debs = [path for path in paths if path.endswith((".deb", ".ddeb")) and os.path.isfile(path)]
    is_worthwhile = len(_by_file_name(debs)) >= max(options.jobs, 2)
    return debs if len(debs) == len(options.builds or ()) and is_worthwhile else []


def compare(options: Options, paths: Sequence[str]) -> Result:
    outcomes = sorted(_outcomes(options, paths).items())
    finished = {group: outcome for group, outcome in outcomes if isinstance(outcome, _Finished)}
    unfinished = [outcome for _, outcome in outcomes if isinstance(outcome, _Unfinished)]
    builds = [build for outcome in unfinished for build in outcome.builds]
    again = _related(builds, finished)
    done = [outcome for group, outcome in finished.items() if group not in again]
    given: list[str | Build] = [*builds, *(path for group in again for path in group)]
    with gathered(Project(replace(options, builds=given))) as inputs:
        for error in (error for outcome in unfinished for error in outcome.errors):
            inputs.diagnostics.fail(error)
        for outcome in done:
            inputs.diagnostics.unchecked += outcome.result.unchecked
            inputs.diagnostics.warn(*outcome.result.warnings)
            inputs.diagnostics.note(*outcome.result.notes)
        rest = packages.compared(inputs, may_be_empty=any(o.has_compared for o in done))
        changes = [change for outcome in done for change in outcome.result.changes]
        return run.result(replace(rest, changes=[*changes, *rest.changes]))


def _by_file_name(paths: Sequence[str]) -> list[_Group]:
    """Group the paths by the package that their names begin with.

    A package's architectures go together. A misleading name costs only a second reading.
    """
    groups = defaultdict(list)
    for path in dict.fromkeys(paths):
        groups[os.path.basename(path).partition("_")[0]].append(path)
    return list(map(tuple, groups.values()))


def _outcomes(options: Options, paths: Sequence[str]) -> dict[_Group, _Finished | _Unfinished]:
    # The largest go first, so that no core is left alone with one at the end.
    groups = sorted(_by_file_name(paths), key=lambda group: -sum(map(os.path.getsize, group)))
    job = partial(_check, replace(options, on_progress=None, on_error=None, jobs=1))
    with workers.results(job, groups, options.jobs, options.progress("Checking")) as results:
        return dict(zip(groups, results, strict=True))


def _check(options: Options, paths: Sequence[str]) -> _Finished | _Unfinished:
    errors: list[SymtoolError] = []
    builds = scanning.scan_all(paths, on_error=errors.append)
    is_evidence = any(b.headers or b.debug_files or not b.libraries for b in builds)
    # An error is reported when the comparison is made again.
    with suppress(SymtoolError):
        if not errors and not is_evidence:
            with gathered(Project(replace(options, builds=builds))) as inputs:
                compared = packages.compared(inputs, may_be_empty=True)
                result = run.result(compared)
            if all(change.kind in ("added", "library-added") for change in result.changes):
                names = {library.soname for build in builds for library in build.libraries}
                return _Finished(
                    {build.package for build in builds},
                    names | {build.source for build in builds},
                    _needs(builds) if result.changes else set(),
                    result,
                    bool(compared.comparisons),
                )
    return _Unfinished(builds, errors)


def _needs(builds: Sequence[Build]) -> set[str]:
    """Return the packages and sources that these builds must be compared beside.

    Headers are read for a whole source, and a lost symbol may have moved to a dependency.
    """
    needed = {name for build in builds for lib in build.libraries for name in lib.needed}
    # A package that ships a symbols file but no library may have symlinks into a sibling.
    return needed | {build.source for build in builds if build.libraries or build.shipped}


def _related(builds: Sequence[Build], finished: dict[_Group, _Finished]) -> dict[_Group, _Finished]:
    """The finished packages that must be compared again with `builds`, or with each other."""
    wanted = _needs(builds)
    # Only headers can change how a new symbol is judged.
    if any(build.headers for build in builds):
        wanted.update(*(outcome.needs for outcome in finished.values()))
    counts = Counter(package for outcome in finished.values() for package in outcome.packages)
    related = {package for package, count in counts.items() if count > 1}
    related.update(build.package for build in builds)
    related.update(*(outcome.packages for outcome in finished.values() if wanted & outcome.names))
    return {group: outcome for group, outcome in finished.items() if related & outcome.packages}
