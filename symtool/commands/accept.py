"""accept: records in debian/symtool.toml that findings are intended."""

from collections import Counter
from collections.abc import Iterator, Sequence

from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.model.settings import Acceptance
from symtool.planning import packages, run
from symtool.planning.inputs import gathered
from symtool.project.options import Builds, File, Options, Path, Paths, Progress, Words, flattened
from symtool.project.project import Project
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, excerpt
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan


def accept(
    ids: Words,
    reason: str,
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
) -> Update:
    """Record findings as intended. Pass the keywords with which `reconcile` showed them."""
    options = Options.of(locals())
    if not reason.strip():
        raise SymtoolError("give a --reason: say why the change is acceptable")
    if not (wanted := dict.fromkeys(flattened(ids))):
        raise SymtoolError("give the id of a finding, as 'symtool check' prints it")
    with gathered(Project(options)) as inputs:
        project, compared = inputs.project, packages.compared(inputs)
        if not project.source.exists:
            raise SymtoolError("there is no debian/ directory here; run this in the source package")
        findings = list(_findings(compared, run.result(compared).changes, reason.strip()))
    known = {a.id for package in inputs.packages for a in project.settings(package).accept}
    if unknown := wanted.keys() - known - {finding.id for finding in findings}:
        advice = "give the builds and flags with which 'symtool check' showed it"
        raise SymtoolError(f"no finding has the id {excerpt(min(unknown))}; {advice}")
    new = {(f.library, f.id): f for f in reversed(findings) if f.id in wanted}
    notes = [f"accepted for {finding.library}: {finding.change}" for finding in new.values()]
    notes += [f"{i} is accepted already" for i in wanted.keys() - {i for _, i in new}]
    edit = project.settings_edit({}, [new[key] for key in sorted(new)])
    return Update(Plan(Draft.of(()), settings=edit), (), notes)


def _findings(compared: run.Run, changes: Sequence[Change], reason: str) -> Iterator[Acceptance]:
    releases = {c.release.package: c.release.version for c in compared.comparisons}
    losses = Counter(change.id for change in changes)
    for change in changes:
        texts = {cause.id: cause.text for cause in change.causes if not cause.accepted}
        if change.id and not change.accepted and not change.is_recorded and change.fails:
            others = losses[change.id] - 1
            more = f", with {counted(others, 'other symbol')}" if others else ""
            texts[change.id] = f"{change.demangled or change.soname} is gone{more}"
        release = releases.get(change.package, "").replace(UNKNOWN_VERSION, "")
        for key, text in texts.items():
            yield Acceptance(
                library=change.soname, id=key, reason=reason, change=text, release=release
            )
