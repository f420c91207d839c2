"""Decides the verdict, and which packages a break reaches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.model import version
from symtool.model.build import Importer
from symtool.model.changes import Change, is_break
from symtool.model.diagnostics import NO_BASELINE, Diagnostics
from symtool.model.names import without_node
from symtool.model.upload import Affected, Assessment, UploadVerdict
from symtool.planning import sonames
from symtool.project.project import Project
from symtool.reconciler.evidence import Users
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.unlisted import has_accepted_loss

_CHECK_LEVEL = re.compile(r"CHECK_LEVEL\s*[:?]?=\s*(\d)|(?:makeshlibs|gensymbols).* -c ?(\d)")
# The level from which dpkg-gensymbols fails on each.
_FAILS_FROM = {"added": 2, "arch": 2, "library-added": 4}


def assess(
    project: Project,
    diagnostics: Diagnostics,
    comparisons: Sequence[Comparison],
    changes: Sequence[Change],
    is_applied: bool,
) -> Assessment:
    """`is_applied`: the edits that may be made count as made."""
    if is_applied:
        # Consent to a removal does not mend the packages in the archive that import the symbol.
        failing = [
            c for c in changes if c.blocked or (is_break(c) and c.users and project.is_for_upload)
        ]
    else:
        levels = ["".join(pair) for pair in _CHECK_LEVEL.findall(project.source.rules)]
        level = int(max(levels, default=1)) if project.is_for_upload else 1
        failing = [
            c for c in changes if c.fails or (c.file and _FAILS_FROM.get(c.kind, 9) <= level)
        ]
    breaking = list(filter(is_break, failing))
    unchecked = tuple(dict.fromkeys(diagnostics.unchecked))
    covered = diagnostics.covered
    if project.is_for_upload and not covered and not unchecked:
        # Nothing was there to break, and only the symbols files could fail.
        covered = {build.architecture for c in comparisons for build in c.builds}
        covered.update(*(c.prediction.targets for c in comparisons if c.prediction))
    elif not covered and not unchecked:
        unchecked = (NO_BASELINE,)
    users = {c.release.package: c.evidence.users for c in comparisons}
    verdict: UploadVerdict = (
        "breaks" if breaking else "review" if failing else "unchecked" if unchecked else "safe"
    )
    return Assessment(
        verdict,
        unchecked,
        tuple(_affected(breaking, users)),
        tuple(sorted(covered)),
        tuple(sorted(diagnostics.left_out - covered)),
        project.is_for_upload,
    )


def needs_users(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether what they import could change the verdict, or the advice."""
    evidence = comparison.evidence
    if not evidence.baselines:
        return False
    views = ((s, view) for s, views in comparison.matching.views.items() for view in views)
    return (
        any(sonames.replaced(comparison))
        or any(has_accepted_loss(view, evidence.baseline(view.arch, s)) for s, view in views)
        or any(_may_reach_users(c) for c in changes if c.package == comparison.release.package)
    )


def needs_ports(comparison: Comparison, changes: Sequence[Change]) -> bool:
    """Whether the previous release's other architectures could settle a prediction."""
    is_first = any(
        not view.section for views in comparison.matching.views.values() for view in views
    )
    doubted = (c.package for c in changes if c.predicted_on and c.fails)
    return bool(comparison.evidence.baselines) and (
        is_first or comparison.release.package in doubted
    )


def _may_reach_users(change: Change) -> bool:
    # A program can declare a private function by itself, but has its own copy of inline code.
    if change.kind == "removed":
        return change.category == "interface" or change.declared == "private"
    return change.fails and change.kind in ("changed", "library-removed")


def _affected(breaking: Sequence[Change], users: Mapping[str, Users]) -> Iterator[Affected]:
    imports: dict[tuple[str, str], set[str]] = defaultdict(set)
    versions: dict[str, set[str]] = defaultdict(set)

    def reach(change: Change, user: Importer, *symbols: str) -> None:
        imports[user.package or user.label, change.package].update(symbols)
        versions[user.package or user.label].update(filter(None, [user.version]))

    whole_libraries = {}
    for change in (change for change in breaking if change.package in users):
        for user in users[change.package].labelled(change.users):
            reach(change, user, without_node(change.demangled or ""))
        causes = (c for c in change.causes if c.effect == "break" and not c.accepted)
        if not change.symbol or any(cause.is_compiled_in for cause in causes):
            whole_libraries[change.package, change.soname] = change
    for change in whole_libraries.values():
        for user in users[change.package].linked_to(change.soname):
            reach(change, user)
    for (name, library), symbols in sorted(imports.items()):
        newest = version.highest(versions[name]) if versions[name] else ""
        yield Affected(name, newest, tuple(sorted(symbols)), library)
