"""transition: carries symbols files over a change of SONAME or package name, a split or a merge."""

import dataclasses
from collections.abc import Iterator

from symtool.model.changes import Change
from symtool.planning import comparing, passes, run, sonames
from symtool.planning.inputs import Inputs, gathered
from symtool.planning.transition.reshaping import Reshaping
from symtool.project import grouping
from symtool.project.options import Builds, File, Options, Path, Paths, Progress, Words
from symtool.project.project import Project
from symtool.reconciler.proposals import libraries
from symtool.results import Update
from symtool.writer.plan import Plan


def transition(
    file: File | None = None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    for_upload: bool | None = None,
    suite: str | None = None,
    keep_versions: bool = False,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
    headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Words = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Carry symbols files over a change of SONAME or package name."""
    options = Options.of(
        locals(), accept_removals=True, prune=True, require_headers=bool(mark_private)
    )
    with gathered(Project(options)) as inputs:
        return _transition(inputs, keep_versions)


def _transition(inputs: Inputs, keep_versions: bool) -> Update:
    """Rename, move and reset the files in memory, then update them from the builds."""
    project, comparisons = inputs.project, []
    shape = Reshaping(project, inputs.builds, keep_versions)
    for package, release in shape.releases.items():
        if pairings := shape.pairings(package):
            comparisons.append(comparing.compare(inputs, pairings, release))
    # The verdict is on the whole upload.
    for package, built in inputs.packages.items() if project.is_for_upload else ():
        if package not in shape.releases:
            comparisons += comparing.without_file(inputs, grouping.one_per_architecture(built))
    compared = run.completed(inputs, comparisons, draft=shape.draft)
    allowed = {
        package: dataclasses.replace(
            project.options.for_update(project.stored.of(package)),
            protected=shape.still_loaded(package) if package in shape.releases else frozenset(),
        )
        for package in {*shape.releases, *inputs.packages}
    }
    proposals, draft = passes.edit(compared.comparisons, shape.draft, allowed)
    changes, warnings, remarks, assessment = run.judged(compared, proposals, is_applied=True)
    plan = Plan(
        draft,
        [*_moved(shape), *(dataclasses.replace(change, line=None) for change in changes)],
        compared.matchings,
        updates=True,
        restarted=frozenset(shape.renamings),
        sonames={old: new for r in shape.renamings.values() for old, new in r.sonames.items()},
    )
    notes = [f"{old} is now {new}" for old, new in plan.sonames.items()]
    paths = [(r.document.path, r.path) for r in draft.rewrites if r.document.stored is not None]
    for old, new, *_ in (*paths, *draft.links):
        notes += [f"{old} is now {new}" if new else f"{old} is deleted"] if old != new else []
    for package, release in shape.releases.items() if not keep_versions else ():
        if package in shape.renamings or any(move.package == package for move in shape.moves):
            notes.append(f"minimum versions start again at {release.minver}")
    warnings += () if inputs.baselines else _kept_names(shape, project)
    return Update(plan, warnings, [*notes, *remarks], assessment)


def _kept_names(shape: Reshaping, project: Project) -> Iterator[str]:
    for package, renaming in shape.renamings.items():
        if renaming.sonames and not renaming.packages and package in project.source.packages:
            soname, successor = min(renaming.sonames.items())
            remedy = sonames.renaming(package, soname, successor, project.source)
            effect = "so its reverse dependencies will not start"
            yield f"{package} keeps its name without {soname}, {effect}. {remedy}"


def _moved(shape: Reshaping) -> Iterator[Change]:
    for move in shape.moves:
        holder = shape.holder_of(move)
        reason = f"its lines move to the file of {move.package}"
        yield libraries.change("library-missing", holder, move.soname, (), reason=reason)
        reason = f"its lines come from the file of {move.owner}"
        yield libraries.change("library-added", move.package, move.new_soname, (), reason=reason)
