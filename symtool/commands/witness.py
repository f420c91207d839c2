"""witness: a short program that works with the previous release, and not with this one."""

from symtool.commands.check import reconciled
from symtool.project.options import Builds, File, Options, Path, Paths, Progress, Words
from symtool.project.project import Project
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt


def witness(
    id: str,
    builds: Builds | None = None,
    *,
    file: File | None = None,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    for_upload: bool | None = None,
    suite: str | None = None,
    baseline: Builds = (),
    used_by: Paths = (),
    baseline_from_apt: bool = False,
    users_from_apt: bool = False,
    headers: Paths = (),
    baseline_headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Words = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> str:
    """Give a finding's witness as C or C++. Pass the keywords with which `reconcile` found it."""
    changes = reconciled(Project(Options.of(locals()))).changes
    programs = [change.witness for change in changes if change.id == id]
    programs += [cause.witness for change in changes for cause in change.causes if cause.id == id]
    if not programs:
        advice = "give the builds and flags with which 'symtool check' showed it"
        raise SymtoolError(f"no finding has the id {excerpt(id)}; {advice}")
    if not any(programs):
        raise SymtoolError(f"{id} has no witness: no program was found that shows the change")
    return min(filter(None, programs), key=len)
