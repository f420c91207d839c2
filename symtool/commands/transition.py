"""transition: carries symbols files over a change of SONAME or package name, a split or a merge."""

import dataclasses
from collections.abc import Iterator, Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.model.changes import Change, UpdateOptions
from symtool.planning import passes
from symtool.planning.comparisons import Comparisons
from symtool.planning.reshaping import Reshaping
from symtool.project.request import Request
from symtool.reconciler.evidence import Users
from symtool.reconciler.matching.package import Matching
from symtool.results import Update
from symtool.writer.plan import Plan


def transition(
    request: Request,
    builds: Sequence[Build],
    keep_versions: bool = False,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
) -> Update:
    """Rename, move and reset in memory, then bring those files up to the builds as update would."""
    shape = Reshaping(request, builds, keep_versions)
    with EvidenceCollector(request, builds, (), Users()) as collector:
        comparisons = Comparisons(request, collector)
        for package, release in shape.releases.items():
            if pairings := shape.pairings(package):
                matching = Matching(pairings)
                comparisons.add(release, matching, collector.evidence_for(matching))
    options = {
        package: UpdateOptions(
            accept_removals=True,
            prune=True,
            protected=shape.still_loaded(package),
            subst=subst,
            **request.marking(package, mark_optional, mark_private),
        )
        for package in shape.releases
    }
    found, draft = passes.edit(comparisons.compared, shape.draft, options)
    plan = Plan(
        draft,
        [*_moved(shape), *(dataclasses.replace(change, line=None) for change in found.changes)],
        {one.package: one.comparison.matching for one in comparisons.compared},
        updates=True,
        restarted=frozenset(shape.renamings),
        sonames={old: new for own in shape.renamings.values() for old, new in own.sonames.items()},
    )
    notes = [f"{old} is now {new}" for old, new in plan.sonames.items()]
    paths = [(r.document.path, r.path) for r in draft.rewrites if r.document.stored is not None]
    for old, new, *_ in (*paths, *draft.links):
        notes += [f"{old} is now {new}" if new else f"{old} is deleted"] if old != new else []
    for package, release in shape.releases.items() if not keep_versions else ():
        if package in shape.renamings or any(move.package == package for move in shape.moves):
            notes.append(f"minimum versions start again at {release.minver}")
    aside = comparisons.aside()
    return Update(plan, [*aside.warnings, *found.warnings], [*notes, *aside.notes])


def _moved(shape: Reshaping) -> Iterator[Change]:
    for move in shape.moves:
        giver = shape.holder_of(move)
        reason = f"its lines move to the file of {move.package}"
        yield Change(kind="library-removed", package=giver, soname=move.soname, reason=reason)
        reason = f"its lines come from the file of {move.owner}"
        yield Change(
            kind="library-added", package=move.package, soname=move.new_soname, reason=reason
        )
