"""transition: carries symbols files over a change of SONAME or package name, a split or a merge."""

import dataclasses
from collections.abc import Iterator

from symtool.model.changes import Change
from symtool.planning import passes, sonames
from symtool.planning.run import Run
from symtool.planning.transition.reshaping import Reshaping
from symtool.project import grouping
from symtool.project.options import (
    Builds,
    File,
    Options,
    Path,
    Paths,
    Progress,
    Words,
)
from symtool.project.project import Project
from symtool.reconciler.matching.package import Matching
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
    return _transition(Run.of(options), keep_versions)


def _transition(run: Run, keep_versions: bool) -> Update:
    """Rename, move and reset in memory, then bring those files up to the builds as update would."""
    project = run.project
    shape = Reshaping(project, run.builds, keep_versions)
    run.draft = shape.draft
    with run:
        for package, release in shape.releases.items():
            if pairings := shape.pairings(package):
                matching = Matching(pairings)
                run.compare(release, matching, run.evidence(matching))
        # The verdict is on the whole upload.
        for package, built in run.packages.items() if project.is_for_upload else ():
            if package not in shape.releases:
                run.compare_unfiled(package, grouping.one_per_architecture(built))
    allowed = {
        package: dataclasses.replace(
            project.options.for_update(project.stored.of(package)),
            protected=shape.still_loaded(package),
        )
        for package in shape.releases
    }
    proposals, draft = passes.edit(run.comparisons, shape.draft, allowed)
    changes, warnings, remarks, assessment = run.outcome(proposals, is_applied=True)
    plan = Plan(
        draft,
        [*_moved(shape), *(dataclasses.replace(change, line=None) for change in changes)],
        run.matchings,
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
    warnings += () if run.baselines else _kept_names(shape, project)
    return Update(plan, warnings, [*notes, *remarks], assessment)


def _kept_names(shape: Reshaping, project: Project) -> Iterator[str]:
    for package, renaming in shape.renamings.items():
        if renaming.sonames and not renaming.packages and package in project.source.packages:
            soname, successor = min(renaming.sonames.items())
            remedy = sonames.renaming(package, soname, successor, project.source)
            yield f"{package} keeps its name without {soname}, so its users will not load. {remedy}"


def _moved(shape: Reshaping) -> Iterator[Change]:
    for move in shape.moves:
        holder = shape.holder_of(move)
        reason = f"its lines move to the file of {move.package}"
        yield Change(kind="library-removed", package=holder, soname=move.soname, reason=reason)
        reason = f"its lines come from the file of {move.owner}"
        yield Change(
            kind="library-added", package=move.package, soname=move.new_soname, reason=reason
        )
