"""audit: checks each source package whose libraries differ between two suites."""

import re
import shlex
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar, cast, get_args

from symtool.evidence import differing
from symtool.evidence.archive import Archive
from symtool.evidence.differing import SourceUpdate
from symtool.evidence.published import Published
from symtool.model.diagnostics import Diagnostics, Unchecked
from symtool.model.names import checked_suite
from symtool.model.upload import Assessment, UploadVerdict
from symtool.planning import packages, run
from symtool.planning.inputs import gathered
from symtool.planning.verdict import NEEDS_MAINTAINER
from symtool.project import grouping
from symtool.project.options import Options, Progress, Words, flattened
from symtool.project.project import Project
from symtool.results import Result
from symtool.system import isolation, limits
from symtool.system.cache import Cache, fullness
from symtool.system.errors import SymtoolError
from symtool.system.text import encode, excerpt

VERDICTS: tuple[UploadVerdict, ...] = get_args(UploadVerdict)
# The cache can be trimmed only while no check runs. The margin keeps such pauses rare.
_FULLEST = 1.1
# Measuring the cache and saving the results so far may each take this share of the time.
_UPKEEP = 0.02
# None stands for a source that turned out to have no public library.
_Finished = dict[SourceUpdate, Result | None]
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class AuditedSource:
    """A source package, and the result of its check."""

    source: str
    previous_version: str
    version: str
    # The command that prints its full report.
    command: str
    result: Result


@dataclass(frozen=True)
class Audit:
    """The source packages whose libraries differ between two suites, the worst first."""

    old_suite: str
    new_suite: str
    architecture: str
    sources: tuple[AuditedSource, ...]

    @property
    def verdict(self) -> UploadVerdict:
        """The worst of the sources' verdicts."""
        return self.sources[0].result.verdict if self.sources else "safe"

    @property
    def counts(self) -> dict[UploadVerdict, int]:
        return {v: sum(one.result.verdict == v for one in self.sources) for v in VERDICTS}

    @property
    def ok(self) -> bool:
        return self.verdict == "safe"


def audit(
    old_suite: str,
    new_suite: str,
    sources: Words = (),
    *,
    maintainer: str = "",
    shard: str = "1/1",
    architecture: str | None = None,
    predict: bool = True,
    timeout: int = limits.AUDIT_SECONDS,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Audit:
    """Check each source package whose libraries differ between two of apt's suites."""
    options = Options.of(locals(), suite=old_suite, for_upload=True)
    number, count = _parsed_shard(shard)
    if checked_suite(new_suite) == old_suite:
        raise SymtoolError(f"both suites are {old_suite}; name two different ones")
    if timeout < 1:
        raise SymtoolError("--timeout must be at least 1 second")
    with Cache() as cache:
        published = Published(Project(options), cache)
        differences = differing.between(published, old_suite, new_suite, flattened(sources))
        archive = published.archive(new_suite)
        if differences[1:]:
            whole_suite = Archive(archive.arch, old_suite, cache, None, Diagnostics())
            for each in (archive, published.archive(old_suite), whole_suite):
                each.index_now()
        run_key = "audit", old_suite, archive.arch, predict, archive.digests
    chosen = [
        update
        for update in differences
        if maintainer.casefold() in update.maintainer.casefold()
        # Its name alone decides, so that jobs agree even if the archive changes between them.
        if zlib.crc32(encode(update.source)) % count == number - 1
    ]
    audited = [
        AuditedSource(*update[:3], _command(options, update), result)
        for update, result in _results(options, chosen, timeout, (run_key, chosen))
        if result
    ]
    audited.sort(key=lambda one: (VERDICTS.index(one.result.verdict), one.source))
    return Audit(old_suite, new_suite, archive.arch, tuple(audited))


def _parsed_shard(shard: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise SymtoolError(f"the shard {excerpt(shard)} is not K/N with K from 1 to N, as in 2/8")
    return int(parts[1]), int(parts[2])


def _results(
    options: Options, updates: Sequence[SourceUpdate], seconds: int, key: object
) -> Iterator[tuple[SourceUpdate, Result | None]]:
    """Yield each source with its result.

    It takes over the results of the same run, if that was interrupted. A run that ends keeps none,
    since a verdict also depends on what this machine has installed.
    """
    with Cache() as cache:
        finished = cast(_Finished, cache.load(key) or {})
    yield from finished.items()
    # The largest go first, so that no core is left alone with one at the end.
    left = sorted((u for u in updates if u not in finished), key=lambda update: -update.size)
    check = partial(_check, replace(options, jobs=1, on_progress=None))
    advance = options.progress("Checking sources") or (lambda done, total: None)
    advance(done := len(finished), len(updates))
    is_full, save = _seldom(lambda: fullness() > _FULLEST), _seldom(partial(_save, key, finished))
    outcomes = isolation.outcomes(check, left, options.jobs, seconds, is_full)
    with closing(outcomes):
        for update, outcome in outcomes:
            if isinstance(outcome, SymtoolError):
                outcome = _failed(outcome)
            else:
                finished[update] = outcome
            save()
            advance(done := done + 1, len(updates))
            yield update, outcome
    _save(key, {})


def _seldom(function: Callable[[], _Value]) -> Callable[[], _Value]:
    """Return a function that calls this one when that is due, and else gives its last result."""
    due, last = 0.0, list[_Value]()

    def call() -> _Value:
        nonlocal due
        if (start := time.monotonic()) >= due:
            last[:] = [function()]
            due = start + (time.monotonic() - start) / _UPKEEP
        return last[0]

    return call


def _save(key: object, finished: _Finished) -> None:
    with Cache() as cache:
        cache.store(key, finished)


def _check(options: Options, update: SourceUpdate) -> Result | None:
    """Does what the source's `_command` does in a folder with no debian/."""
    with tempfile.TemporaryDirectory() as empty:
        sides = replace(options, builds=[update.build], baseline=update.baseline, source_dir=empty)
        with gathered(Project(sides)) as inputs:
            result = run.result(compared := packages.compared(inputs, may_be_empty=True))
    is_public = any(map(grouping.has_public_library, (*inputs.builds, *inputs.baselines)))
    has_content = compared.comparisons or result.changes or result.unchecked
    return result if is_public or has_content else None


def _failed(error: SymtoolError) -> Result:
    gap = Unchecked("its libraries", str(error), "check this source by itself")
    return Result((), _assessment=Assessment(status=NEEDS_MAINTAINER, unchecked=(gap,)))


def _command(options: Options, update: SourceUpdate) -> str:
    words = ["symtool", "check", "--for-upload", "--suite", str(options.suite)]
    words += [] if options.predict else ["--no-predict"]
    words += ["--arch", options.architecture] if options.architecture else []
    words += (word for name in update.baseline for word in ("--baseline", name))
    return shlex.join([*words, update.build])
