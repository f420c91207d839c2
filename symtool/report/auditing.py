"""Puts an audit into words: the counts, and one line for each source that needs attention."""

from collections.abc import Iterator

from symtool.commands.audit import Audit, AuditedSource
from symtool.report import findings
from symtool.system.text import counted, printable, some


def heading(audit: Audit) -> str:
    suites = f"{audit.old_suite} and {audit.new_suite} on {audit.architecture}"
    total = counted(len(audit.sources), "source package")
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in audit.counts.items())
    return f"The libraries of {total} differ between {suites}: {counts}."


def listed(audit: Audit, expand: bool) -> list[AuditedSource]:
    return [one for one in audit.sources if expand or one.result.verdict != "safe"]


def summary(one: AuditedSource) -> str:
    """The source, its two versions and the reason for its verdict."""
    result = one.result
    worst = [f for f in findings.of(result.changes) if f.label == result.verdict]
    reasons = [str(gap) for gap in result.unchecked]
    reason = some(findings.counts(worst), 2) if worst else some(reasons, 1)
    if rdepends := [rdepend.package for rdepend in result.affected if rdepend.is_certain]:
        reason += f"; used by {some(list(dict.fromkeys(rdepends)), 2)}"
    return f"{one.source} {one.previous_version} -> {one.version}{reason and ': '}{reason}"


def lines(audit: Audit, expand: bool) -> Iterator[str]:
    yield printable(heading(audit))
    if shown := listed(audit, expand):
        yield ""
        for one in shown:
            yield printable(f"{one.result.verdict}: {summary(one)}")
            yield printable(f"  {one.command}")
        yield ""
    yield f"Verdict: {audit.verdict}."
