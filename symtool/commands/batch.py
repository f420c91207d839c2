"""check on many .debs outside a source package, where each is set against its own symbols file.

A worker does a package's whole job and keeps nothing of one that matches. A package that differs
comes back whole, since the others may hold evidence about it.
"""

import dataclasses
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from symtool.commands import compare
from symtool.model.build import Build
from symtool.project.request import Request
from symtool.results import Result
from symtool.scanner import scanning
from symtool.scanner.scanning import ErrorHandler
from symtool.system import workers
from symtool.system.errors import SymtoolError


class Batch(NamedTuple):
    # What is still to be compared.
    builds: list[Build]
    # What was said about the rest, and whether any of that had a symbols file.
    said: Result
    has_compared: bool = False


class _Finished(NamedTuple):
    """`names` are those by which another build may refer to it: package, source and SONAMEs."""

    names: frozenset[str]
    packages: frozenset[str]
    said: Result
    has_compared: bool


class _Unfinished(NamedTuple):
    builds: list[Build]
    errors: list[SymtoolError]
    may_have_losses: bool = True


def separate_debs(request: Request, given: Sequence[str | Build]) -> list[str]:
    """All that was given, if nothing ties it together and each core gets a package; or nothing."""
    wants_headers = request.headers or request.cflags or request.needs_headers
    wants_prediction = request.predict or request.targets
    if (
        request.file
        or request.package
        or request.source.exists
        or wants_headers
        or wants_prediction
    ):
        return []
    paths = (item for item in given if isinstance(item, str))
    debs = [path for path in paths if path.endswith((".deb", ".ddeb")) and os.path.isfile(path)]
    is_worthwhile = len(_by_file_name(debs)) >= max(request.jobs, 2)
    return debs if len(debs) == len(given) and is_worthwhile else []


def check(request: Request, paths: Sequence[str], on_error: ErrorHandler) -> Batch:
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
    ordered = sorted(outcomes.items())
    finished = {group: own for group, own in ordered if isinstance(own, _Finished)}
    unfinished = [own for _, own in ordered if isinstance(own, _Unfinished)]
    for error in (error for own in unfinished for error in own.errors):
        on_error(error)
    builds = [build for own in unfinished for build in own.builds]
    wanted = _wanted(unfinished, list(finished.values()))
    related = {p for own in finished.values() if wanted & own.names for p in own.packages}
    again = [group for group, own in finished.items() if related & own.packages]
    builds += scanning.scan_all([p for group in again for p in group], request.jobs, on_error)
    for group in again:
        del finished[group]
    warnings = (warning for own in finished.values() for warning in own.said.warnings)
    notes = (note for own in finished.values() for note in own.said.notes)
    has_compared = any(own.has_compared for own in finished.values())
    return Batch(builds, Result((), warnings, notes), has_compared)


def _by_file_name(paths: Sequence[str]) -> list[tuple[str, ...]]:
    """A package's architectures go together. A misleading name costs only a second reading."""
    groups = defaultdict(list)
    for path in dict.fromkeys(paths):
        groups[os.path.basename(path).partition("_")[0]].append(path)
    return list(map(tuple, groups.values()))


def _check(request: Request, paths: Sequence[str]) -> _Finished | _Unfinished:
    errors: list[SymtoolError] = []
    builds = scanning.scan_all(paths, on_error=errors.append)
    is_evidence = any(b.headers or b.debug_files or not b.libraries for b in builds)
    # An error is reported when the comparison is made again.
    with suppress(SymtoolError):
        if not errors and not is_evidence:
            comparisons = compare.compared(request, builds)
            result = comparisons.reconciliation()
            if result.changes:
                has_losses = any(c.kind not in ("added", "library-added") for c in result.changes)
                return _Unfinished(builds, errors, has_losses)
            packages = frozenset(build.package for build in builds)
            names = {lib.soname for build in builds for lib in build.libraries}
            names.update(build.source for build in builds)
            said = Result((), result.warnings, result.notes)
            return _Finished(packages | names, packages, said, bool(comparisons.compared))
    return _Unfinished(builds, errors)


def _wanted(unfinished: Sequence[_Unfinished], finished: Sequence[_Finished]) -> set[str]:
    """The names of what has to be compared together with the unfinished, or with itself."""
    counts = Counter(package for own in finished for package in own.packages)
    wanted = {package for package, count in counts.items() if count > 1}
    has_headers = any(build.headers for own in unfinished for build in own.builds)
    for builds, _, may_have_losses in unfinished:
        wanted.update(build.package for build in builds)
        # Headers are read for a whole source, and a lost symbol may have moved to a dependency.
        for build in builds if has_headers or may_have_losses else ():
            for library in build.libraries:
                wanted.update((build.source, *library.needed))
    return wanted
