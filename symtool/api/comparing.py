"""The API's functions that compare."""

from collections.abc import Sequence
from typing import NamedTuple

from symtool.api import arguments
from symtool.api.arguments import Builds, Names, Path, Paths, Progress
from symtool.api.files import File, document_of
from symtool.commands import batch, compare
from symtool.commands import diff as diffing
from symtool.commands import explain as explaining
from symtool.commands.explain import Explanation
from symtool.evidence.collector import read_users
from symtool.model.build import Build
from symtool.planning.reconciliation import Reconciliation
from symtool.project.request import Request
from symtool.reconciler.evidence import Users
from symtool.results import Result, joined
from symtool.scanner.scanning import ErrorHandler, reraise
from symtool.system.errors import SymtoolError


class Explained(Result):
    """The symbols that `explain` found."""

    def __init__(self, symbols: Sequence[Explanation], result: Result) -> None:
        super().__init__((c for s in symbols for c in s.changes), result.warnings, result.notes)
        self._symbols = tuple(symbols)

    @property
    def symbols(self) -> Sequence[Explanation]:
        return list(self._symbols)


def reconcile(
    file: File | None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    baseline: Builds = (),
    used_by: Paths = (),
    on_error: ErrorHandler = reraise,
    baseline_from_apt: bool = False,
    users_from_apt: bool = False,
    headers: Paths = (),
    cflags: str = "",
    require_headers: bool = False,
    predict: bool | None = None,
    targets: Names = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Reconciliation:
    """Set builds against `file` or, given None, against each package's own."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        needs_headers=require_headers,
        predict=predict,
        targets=arguments.names(targets),
        jobs=jobs,
        on_progress=on_progress,
    )
    unread: list[SymtoolError] = []

    def pass_on(error: SymtoolError) -> None:
        unread.append(error)
        on_error(error)

    given = None if builds is None else arguments.flattened(builds)
    has_evidence = baseline or used_by or baseline_from_apt or users_from_apt
    if given and not has_evidence and (debs := batch.separate_debs(request, given)):
        return batch.reconcile(request, debs, on_error)
    request, new = arguments.with_builds(request, given, pass_on)
    if unread and not new:
        return Reconciliation(request, (), Result(()), is_complete=False)
    found = _evidence(request, new, baseline, used_by, baseline_from_apt, users_from_apt)
    return compare.reconcile(
        request, new, found.baselines, found.users, on_error, not unread, found.said
    )


def diff(
    old: Path | Build,
    new: Path | Build,
    companions: Builds = (),
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    used_by: Paths = (),
    users_from_apt: bool = False,
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Result:
    """Compare two builds. `companions` are the -dbgsym and -dev packages of either side."""
    request = Request(
        *(None, package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        jobs=jobs,
        on_progress=on_progress,
    )
    before, after, others = (arguments.scanned(side, request) for side in (old, new, companions))
    _, users, said = _evidence(request, before, (), used_by, False, users_from_apt)
    return joined(said, diffing.compare(request, before, after, others, users))


def explain(
    file: File | None,
    symbol: str,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    baseline: Builds = (),
    used_by: Paths = (),
    baseline_from_apt: bool = False,
    users_from_apt: bool = False,
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Explained:
    """The line that covers a symbol, its dependency, and what the evidence says."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        predict=False,
        jobs=jobs,
        on_progress=on_progress,
    )
    request, new = arguments.with_any_builds(request, builds)
    old, users, said = _evidence(request, new, baseline, used_by, baseline_from_apt, users_from_apt)
    symbols, result = explaining.explain(request, symbol, new, old, users)
    return Explained(symbols, joined(said, result))


class _Evidence(NamedTuple):
    baselines: list[Build]
    users: Users
    # What was chosen from apt.
    said: Result


def _evidence(
    request: Request,
    builds: Sequence[Build],
    baseline: Builds,
    used_by: Paths,
    baseline_from_apt: bool,
    users_from_apt: bool,
) -> _Evidence:
    given = arguments.paths(used_by)
    found = _Evidence(arguments.scanned(baseline, request), read_users(given), Result(()))
    if not (baseline_from_apt or users_from_apt):
        return found
    from symtool.evidence.apt import Apt, Fetched

    apt, nothing = Apt(request.on_progress), Fetched((), (), ())
    old = apt.baselines(builds, request) if baseline_from_apt else nothing
    users = apt.users(builds, request) if users_from_apt else nothing
    return _Evidence(
        [*found.baselines, *arguments.scanned(old.paths, request)],
        read_users(given, users.paths) if users.paths else found.users,
        Result((), [*old.warnings, *users.warnings], [*old.notes, *users.notes]),
    )
