"""check on many .debs outside a source package, where each is set against its own symbols file.

A worker does a package's whole job and hands back only the result. The few packages about which
others may hold evidence are then compared together with those.
"""

import dataclasses
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from symtool.commands import compare
from symtool.model.build import Build
from symtool.planning.reconciliation import Reconciliation
from symtool.project.request import Request
from symtool.results import Result, Update
from symtool.scanner import scanning
from symtool.scanner.scanning import ErrorHandler
from symtool.system import workers
from symtool.system.errors import SymtoolError

_Group = tuple[str, ...]


class _Finished(NamedTuple):
    packages: set[str]
    # What other builds know it by, and what it knows them by: sources and SONAMEs.
    names: set[str]
    needs: set[str]
    result: Result
    has_compared: bool


class _Unfinished(NamedTuple):
    builds: list[Build]
    errors: list[SymtoolError]


class _Batch(Reconciliation):
    """It holds no builds, so an edit has to read them again."""

    def __init__(
        self, request: Request, paths: Sequence[str], result: Result, is_complete: bool
    ) -> None:
        super().__init__(request, (), result, is_complete)
        self._paths = paths

    def apply(self, **flags: Any) -> Update:
        # What cannot be read has been reported.
        builds = scanning.scan_all(self._paths, self._request.jobs, lambda _: None)
        whole = compare.compared(self._request, builds, on_error=lambda _: None)
        return whole.reconciliation(self._is_complete).apply(**flags)


def separate_debs(request: Request, given: Sequence[str | Build]) -> list[str]:
    """All that was given, if nothing ties it together and each core gets a package; or nothing."""
    is_named = request.file or request.package or request.source.exists
    wants_headers = request.headers or request.cflags or request.needs_headers
    if is_named or wants_headers or request.predict or request.targets:
        return []
    paths = (item for item in given if isinstance(item, str))
    debs = [path for path in paths if path.endswith((".deb", ".ddeb")) and os.path.isfile(path)]
    is_worthwhile = len(_by_file_name(debs)) >= max(request.jobs, 2)
    return debs if len(debs) == len(given) and is_worthwhile else []


def reconcile(request: Request, paths: Sequence[str], on_error: ErrorHandler) -> Reconciliation:
    outcomes = sorted(_outcomes(request, paths).items())
    finished = {group: own for group, own in outcomes if isinstance(own, _Finished)}
    unfinished = [own for _, own in outcomes if isinstance(own, _Unfinished)]
    errors = [error for own in unfinished for error in own.errors]
    for error in errors:
        on_error(error)
    builds = [build for own in unfinished for build in own.builds]
    again = _related(builds, finished)
    builds += scanning.scan_all([path for group in again for path in group], request.jobs)
    done = [own for group, own in finished.items() if group not in again]
    warnings = [warning for own in done for warning in own.result.warnings]
    said = Result((), warnings, (note for own in done for note in own.result.notes))
    has_compared = any(own.has_compared for own in done)

    def pass_on(error: SymtoolError) -> None:
        errors.append(error)
        on_error(error)

    rest = compare.reconcile(request, builds, (), None, pass_on, not errors, said, has_compared)
    changes = [*rest.changes, *(change for own in done for change in own.result.changes)]
    return _Batch(request, paths, Result(changes, rest.warnings, rest.notes), not errors)


def _by_file_name(paths: Sequence[str]) -> list[_Group]:
    """A package's architectures go together. A misleading name costs only a second reading."""
    groups = defaultdict(list)
    for path in dict.fromkeys(paths):
        groups[os.path.basename(path).partition("_")[0]].append(path)
    return list(map(tuple, groups.values()))


def _outcomes(request: Request, paths: Sequence[str]) -> dict[_Group, _Finished | _Unfinished]:
    # The largest go first, so that no core is left alone with one at the end.
    groups = sorted(_by_file_name(paths), key=lambda own: -sum(map(os.path.getsize, own)))
    job = partial(_check, dataclasses.replace(request, on_progress=None, jobs=1))
    progress = request.progress("Checking")
    outcomes = {}
    with workers.results(job, groups, request.jobs) as results:
        for group, outcome in zip(groups, results, strict=True):
            outcomes[group] = outcome
            if progress:
                progress(len(outcomes), len(groups))
    return outcomes


def _check(request: Request, paths: Sequence[str]) -> _Finished | _Unfinished:
    errors: list[SymtoolError] = []
    builds = scanning.scan_all(paths, on_error=errors.append)
    is_evidence = any(b.headers or b.debug_files or not b.libraries for b in builds)
    # An error is reported when the comparison is made again.
    with suppress(SymtoolError):
        if not errors and not is_evidence:
            comparisons = compare.compared(request, builds)
            found = comparisons.reconciliation()
            if all(change.kind in ("added", "library-added") for change in found.changes):
                names = {library.soname for build in builds for library in build.libraries}
                return _Finished(
                    {build.package for build in builds},
                    names | {build.source for build in builds},
                    _needs(builds) if found.changes else set(),
                    Result(found.changes, found.warnings, found.notes),
                    bool(comparisons.compared),
                )
    return _Unfinished(builds, errors)


def _needs(builds: Sequence[Build]) -> set[str]:
    """Headers are read for a whole source, and a lost symbol may have moved to a dependency."""
    return {name for b in builds for lib in b.libraries for name in (b.source, *lib.needed)}


def _related(builds: Sequence[Build], finished: dict[_Group, _Finished]) -> dict[_Group, _Finished]:
    """Those that have to be compared together with `builds`, or with each other."""
    wanted = _needs(builds)
    # Only headers have a say about a new symbol.
    if any(build.headers for build in builds):
        wanted.update(*(own.needs for own in finished.values()))
    counts = Counter(package for own in finished.values() for package in own.packages)
    packages = {package for package, count in counts.items() if count > 1}
    packages.update(build.package for build in builds)
    packages.update(*(own.packages for own in finished.values() if wanted & own.names))
    return {group: own for group, own in finished.items() if packages & own.packages}
