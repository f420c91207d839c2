"""check and update: symbols files set against builds, and the update that follows from that."""

from dataclasses import replace

from symtool.planning import batch, packages
from symtool.planning.run import Run
from symtool.project.options import Builds, File, Options, Path, Paths, Progress, Words
from symtool.results import Result, Update
from symtool.scanner.scanning import ErrorHandler, reraise


class Reconciliation(Result):
    """Symbols files set against builds."""

    def __init__(self, run: Run, options: Options, is_batch: bool = False) -> None:
        result = run.result()
        super().__init__(result.changes, result.warnings, result.notes, result._assessment)
        self._run, self._options, self._is_batch = run, options, is_batch

    @property
    def ok(self) -> bool:
        """False if something that users rely on is lost or has changed, or could not be read."""
        return self._run.diagnostics.is_complete and super().ok

    def apply(
        self,
        *,
        accept_removals: bool = False,
        prune: bool = False,
        mark_optional: bool | None = None,
        subst: bool = False,
        mark_private: bool | None = None,
        mark_existing: bool = False,
    ) -> Update:
        """Work out the edits. The flags are those of `symtool update`; None asks the settings."""
        options, run = self._options.updated(locals()), self._run
        is_unread = not options.require_headers and not all(
            c.evidence.headers for c in run.comparisons
        )
        if mark_private or mark_existing:
            options = replace(options, require_headers=True)
        if self._is_batch:
            # A batch keeps no builds.
            run = packages.compared(Run.of(options))
        elif is_unread and options.require_headers:
            run = packages.compared(
                Run.of(replace(run.project.options, builds=run.builds, require_headers=True))
            )
        return run.update(options)


def reconcile(
    file: File | None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    for_upload: bool | None = None,
    suite: str | None = None,
    baseline: Builds = (),
    used_by: Paths = (),
    on_error: ErrorHandler = reraise,
    baseline_from_apt: bool = False,
    users_from_apt: bool = False,
    headers: Paths = (),
    baseline_headers: Paths = (),
    cflags: str = "",
    require_headers: bool = False,
    predict: bool | None = None,
    targets: Words = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Reconciliation:
    """Set builds against `file` or, given None, against each package's own."""
    options = Options.of(locals())
    if debs := batch.separate_debs(options):
        return Reconciliation(batch.compare(options, debs), options, is_batch=True)
    return Reconciliation(packages.compared(Run.of(options)), options)
