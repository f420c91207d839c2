"""check and update: compare symbols files with builds, and work out the edits that follow."""

from dataclasses import replace

from symtool.planning import batch, packages, run
from symtool.planning.inputs import gathered
from symtool.project.options import Builds, File, Options, Path, Paths, Progress, Words
from symtool.project.project import Project
from symtool.results import Result, Update
from symtool.scanner.scanning import ErrorHandler, reraise


class Reconciliation(Result):
    """The result of comparing symbols files with builds."""

    def __init__(self, result: Result, options: Options, compared: run.Run | None) -> None:
        """Without `compared`, `apply` compares the builds again."""
        super().__init__(result.changes, result.warnings, result.notes, result._assessment)
        self._options, self._compared = options, compared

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
        """Work out the edits, with the flags of `symtool update`. For None, the settings decide."""
        options, compared = self._options.updated(locals()), self._compared
        again, is_marking = options, bool(mark_private or mark_existing)
        if compared:
            is_read = all(c.evidence.headers for c in compared.comparisons if c.has_file)
            if is_read or options.require_headers or not is_marking:
                with compared.inputs.cache:
                    return run.update(compared, options)
            again = replace(compared.inputs.project.options, builds=compared.inputs.builds)
        again = replace(again, require_headers=again.require_headers or is_marking)
        with gathered(Project(again)) as inputs:
            return run.update(packages.compared(inputs), options)


def reconciled(project: Project) -> Reconciliation:
    with gathered(project) as inputs:
        compared = packages.compared(inputs)
        return Reconciliation(run.result(compared), project.options, compared)


def reconcile(
    file: File | None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    for_upload: bool | None = None,
    strict: bool = False,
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
    """Compare builds with `file`. If that is None, each package's own symbols file is used."""
    options = Options.of(locals())
    if debs := batch.separate_debs(options):
        return Reconciliation(batch.compare(options, debs), options, None)
    return reconciled(Project(options))
