"""Decides each finding's outcome, the verdict and the exit status. Nothing else does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symtool.model.causes import OUTCOME_OF
from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.model.diagnostics import NO_BASELINE, Diagnostics
from symtool.model.rules import OUTCOMES, RULES, Outcome
from symtool.model.upload import Assessment, ComparedRelease, UploadVerdict
from symtool.planning import affected
from symtool.project.project import Project
from symtool.reconciler.evidence import ReverseDependencies
from symtool.reconciler.proposals.comparison import Comparison

NEEDS_MAINTAINER = 1
BAD_INPUT = 2
_FAILING = ("breaks", "review")
_CHECK_LEVEL = re.compile(r"CHECK_LEVEL\s*[:?]?=\s*(\d)|(?:makeshlibs|gensymbols).* -c ?(\d)")
# The level from which dpkg-gensymbols fails on each edit that is due. --strict is above them all.
_STRICT = 10
_FAILS_FROM = {"added": 2, "arch": 2, "library-added": 4, "bump": _STRICT}


def decide(
    project: Project,
    diagnostics: Diagnostics,
    comparisons: Sequence[Comparison],
    changes: Sequence[Change],
    is_applied: bool,
) -> tuple[list[Change], Assessment]:
    """Return the changes with their outcomes, and the verdict.

    If `is_applied`, the edits that may be made count as made.
    """
    rdepends = {c.release.package: c.evidence.rdepends for c in comparisons}
    level, nobody = 1 if is_applied else _check_level(project), ReverseDependencies()
    # No old program loads a library that has a new SONAME.
    renamed = {change.counterpart for change in changes if change.rule == "soname-raised"}
    judged = [
        _judged(c, rdepends.get(c.package, nobody), level, is_applied, c.soname in renamed)
        for c in changes
    ]
    worst = _worst(change.outcome for change in judged)
    unchecked, covered = tuple(dict.fromkeys(diagnostics.unchecked)), diagnostics.covered
    if not covered and not unchecked and project.is_for_upload:
        # The archive has nothing to break, and only the symbols files could fail.
        covered = {build.architecture for c in comparisons for build in c.builds}
        covered.update(*(c.prediction.targets for c in comparisons if c.prediction))
    elif not covered and not unchecked:
        unchecked = (NO_BASELINE,)
    verdict: UploadVerdict = "unchecked" if unchecked else "safe"
    verdict = "breaks" if worst == "breaks" else "review" if worst == "review" else verdict
    # --for-upload asks for all evidence, so any gap counts.
    is_asked = project.options.strict and any(gap.asked for gap in unchecked)
    fails = verdict in _FAILING or is_asked or (verdict == "unchecked" and project.is_for_upload)
    is_unpredicted = not (fails or is_applied or diagnostics.is_complete)
    breaking = [change for change in judged if change.outcome == "breaks"]
    return judged, Assessment(
        verdict=verdict,
        status=BAD_INPUT if diagnostics.has_bad_input or is_unpredicted else int(fails),
        unchecked=unchecked,
        affected=tuple(affected.packages(judged, rdepends)),
        uninstallable=affected.uninstallable(rdepends),
        covered=tuple(sorted(covered)),
        left_out=tuple(sorted(diagnostics.left_out - covered)),
        lacks_headers=diagnostics.lacks_headers,
        releases=tuple(dict.fromkeys(_releases(project, comparisons))),
        is_searched=all(change.package in diagnostics.searched for change in breaking),
        for_upload=project.is_for_upload,
        details=tuple(diagnostics.notes),
    )


def _judged(
    change: Change, rdepends: ReverseDependencies, level: int, is_applied: bool, is_renamed: bool
) -> Change:
    used_by = affected.importers_of(change, rdepends)
    # No decision of the maintainer's mends a package that needs what is gone.
    is_needed = change.was_released and any(importer.version for importer in used_by)
    if is_needed and change.accepted:
        change = replace(change, accepted=None, is_allowed=False, is_recorded=not change.is_allowed)
    outcome = _outcome(change)
    if outcome == "harmless" and change.has_failing_line:
        change, outcome = replace(change, rule="symbol-missing", id=None), "review"
    if outcome == "breaks" and (is_renamed or change.doubt):
        outcome = "review"
    if outcome == "advice" and change.file and _FAILS_FROM.get(change.kind, _STRICT + 1) <= level:
        outcome = "review"
    fails = outcome in _FAILING
    is_open = any(cause.needs_decision for cause in change.causes)
    is_left = change.blocked or (fails and change.kind == "packaging")
    blocked = is_open or (is_left and outcome != "harmless")
    if is_applied and blocked and not fails:
        outcome = "review"
    elif is_applied and fails and not (blocked or is_needed):
        outcome = "advice"
        if change.rule == "symbol-removed" and rdepends.silent:
            change, outcome = replace(change, rule="removal-not-cleared", doubt=""), "review"
    names = tuple(sorted({affected.name(importer) for importer in used_by}))
    return replace(change, outcome=outcome, fails=fails, blocked=blocked, used_by=names)


def _outcome(change: Change) -> Outcome:
    rule = RULES[change.rule]
    if not change.causes or rule.name == "minimum-version-too-low":
        return "harmless" if change.accepted and rule.can_be_allowed else rule.outcome
    outcomes = [OUTCOME_OF[cause.effect] for cause in change.causes if not cause.accepted]
    return _worst([*outcomes, "advice" if change.kind == "bump" else "harmless"])


def _worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=OUTCOMES.index, default="harmless")


def _check_level(project: Project) -> int:
    """The level that debian/rules sets is among the evidence that --for-upload asks for."""
    if project.options.strict:
        return _STRICT
    rules = project.source.rules if project.is_for_upload else ""
    return int(max(map("".join, _CHECK_LEVEL.findall(rules)), default=1))


def _releases(project: Project, comparisons: Sequence[Comparison]) -> Iterator[ComparedRelease]:
    for comparison in comparisons:
        release, suite = comparison.release, "" if project.options.baseline else project.suite
        for old in list(comparison.evidence.baselines.values())[:1]:
            version = release.version.replace(UNKNOWN_VERSION, "")
            yield ComparedRelease(release.package, version, old.package, old.version, suite)
