"""What follows from a run's changes, beside the edits: remedies and notes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symtool.model.changes import Change
from symtool.planning import sonames
from symtool.project.project import Project
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.proposals.comparison import Comparison


def with_remedy(change: Change, project: Project) -> Change:
    if change.rule == "soname-changed" and change.counterpart and change.id:
        return replace(
            change,
            remedy=sonames.renaming(
                change.package, change.soname, change.counterpart, project.source
            ),
        )
    return change


def rebuilds(comparisons: Sequence[Comparison]) -> Iterator[str]:
    for comparison in comparisons:
        for old, new in sonames.replaced(comparison):
            yield from sonames.rebuilds(old, new, comparison.evidence.rdepends)


def unverified(
    comparisons: Sequence[Comparison], changes: Sequence[Change], project: Project
) -> Iterator[str]:
    """The architectures on which a new line could be wrong, since nobody has seen them."""
    by_package = {
        comparison.release.package: comparison for comparison in comparisons if comparison.has_file
    }
    compared = (change for change in changes if change.package in by_package and change.file)
    for package in sorted(
        {c.package for c in compared if _may_differ(c, by_package[c.package].matching)}
    ):
        prediction, pairings = by_package[package].prediction, by_package[package].matching.pairings
        known = {paired.build.architecture for paired in pairings}
        known.update(prediction.targets if prediction else ())
        others = [arch for arch in project.architectures_of(package) if arch not in known]
        if others and not all(paired.is_architecture_specific for paired in pairings):
            yield f"this run did not check the lines of {package} on {' '.join(others)}"


def _may_differ(change: Change, matching: Matching) -> bool:
    """Whether the line for it could be wrong on an architecture that nobody has seen."""
    if change.kind == "library-added":
        views = matching.views.get(change.soname, ())
        names = {frozenset(view.new) for view in views}
        return len(names) > 1 or any(name.startswith("_Z") for new in names for name in new)
    is_cpp = change.symbol != change.demangled
    return change.kind == "arch" or (change.kind == "added" and (is_cpp or bool(change.absent_on)))
