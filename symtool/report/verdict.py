"""The report's closing lines: the counts, what was not compared, and the verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from symtool.model.diagnostics import NO_BASELINE, Unchecked
from symtool.report import sections
from symtool.results import Result
from symtool.system.text import printable, some

_GAPS_SHOWN = 5
_NAMES_ONLY = "Only names were compared; --for-upload compares types too."
_MEANINGS = {
    "breaks": "old programs can fail",
    "review": "it needs a decision or an update",
    "unchecked": "not everything was compared",
    "safe": "no old program breaks",
}


def summary(result: Result, expand: bool = False) -> Iterator[str]:
    counts = sections.summary(result.changes)
    gaps = [gap for gap in result.unchecked if gap.asked or result.for_upload]
    if not gaps:
        if NO_BASELINE in result.unchecked:
            yield f"{counts} {_NAMES_ONLY}" if result.ok else counts
        else:
            yield (
                "No difference in what was given."
                if result.unchecked and not result.changes
                else counts
            )
        return
    groups = _grouped(gaps)
    start = f"{counts[:-1]}; " if result.changes else "No difference in what was compared; "
    for gap in groups if expand else groups[:_GAPS_SHOWN]:
        yield printable(f"{start}{gap}.")
        yield printable(f"  To mend that: {gap.remedy}.")
        start = "Also, "
    if not expand and (rest := len(groups[_GAPS_SHOWN:])):
        yield f"{rest:,} more were not compared (--all lists them)."


def line(result: Result, verdict: str = "") -> str:
    """`verdict` stands in for the result's, which knows nothing of --strict."""
    verdict = verdict or result.verdict
    covered = f" Compared on {' '.join(result.covered)}." if result.covered else ""
    left_out = f" Left out: {' '.join(result.left_out)}." if result.left_out else ""
    return printable(f"Verdict: {verdict} ({_MEANINGS[verdict]}).{covered}{left_out}")


def _grouped(gaps: Sequence[Unchecked]) -> list[Unchecked]:
    """One for each cause, since a missing header is missing for every library and architecture."""
    subjects = defaultdict(list)
    for gap in gaps:
        subjects[gap.reason, gap.remedy].append(gap.what)
    return [Unchecked(some(whats, 1), *cause) for cause, whats in subjects.items()]
