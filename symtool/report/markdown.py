"""The report for a merge request or an upstream bug.

All text from a header or a package goes into code spans and blocks. A backslash would not keep a
forge from turning @name into a mention, or a line that starts with a slash into a command.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from symtool.commands.audit import Audit
from symtool.report import auditing, details, findings, text
from symtool.report.findings import Reported
from symtool.results import Result
from symtool.system.text import printable

# How many findings of one rule, and how many symbols of one finding, are shown without --all.
_MOST = 10


def of_result(result: Result, closing: Sequence[str], expand: bool) -> str:
    """Return the report in Markdown. `closing` is the advice that follows the findings."""
    blocks = [f"## Verdict: {result.verdict}"]
    blocks += _releases(result)
    blocks += [f"Compared on {_span(' '.join(result.covered))}."] if result.covered else []
    blocks += [f"Left out: {_span(' '.join(result.left_out))}."] if result.left_out else []
    blocks += [findings.WITHOUT_HEADERS] if result.lacks_headers else []
    blocks += _findings(result, findings.of(result.changes), expand, "###")
    if names := ", ".join(map(_span, result.uninstallable)):
        blocks.append(f"The upload makes these uninstallable: {names}.")
    blocks += ["### What to do", _block(closing)] if closing else []
    return "\n\n".join(blocks) + "\n"


def of_audit(audit: Audit, expand: bool) -> str:
    blocks = [f"## Verdict: {audit.verdict}", _block([auditing.heading(audit)])]
    for one in auditing.listed(audit, expand):
        versions = f"{_span(one.previous_version)} to {_span(one.version)}"
        blocks.append(f"### {one.result.verdict}: {_span(one.source)}, from {versions}")
        blocks.append(_block([one.command]))
        shown = [f for f in findings.of(one.result.changes) if f.fails or expand]
        blocks += _findings(one.result, shown, expand, "####")
    return "\n\n".join(blocks) + "\n"


def _releases(result: Result) -> Iterator[str]:
    for release in result.releases:
        new = f"{release.package} {release.version}".strip()
        old = f"{release.previous_package} {release.previous_version}".strip()
        yield f"{_span(new)}, against {_span(old) if old != new else 'the previous release'}."


def _findings(result: Result, found: Sequence[Reported], expand: bool, level: str) -> Iterator[str]:
    most = None if expand else _MOST
    successors = {c.symbol: c for c in result.changes if c.kind == "added" and c.counterpart}
    for (label, rule), alike in groupby(found, lambda finding: (finding.label, finding.rule)):
        group = list(alike)
        for finding in group[:most]:
            yield f"{level} {label}: {_span(details.title(finding))}"
            yield f"Rule {_span(rule)}" + (f", id {_span(finding.id)}." if finding.id else ".")
            said = details.lines(finding, most, successors, True)
            yield _block(line for detail in said for line in _lines(detail))
            yield from _witness(finding)
        if rest := sum(finding.size for finding in group[most or len(group) :]):
            yield f"Also {findings.counted_as(rule, rest)} (`--all` lists them)."
    for gap in result.unchecked:
        yield f"{level} unchecked: {_span(gap.what)}"
        yield _block(text.wrapped(f"Not compared: {gap.reason}. To mend that: {gap.remedy}."))


def _lines(detail: details.Detail) -> list[str]:
    whole = detail.text + detail.end
    return text.wrapped(whole) if detail.is_prose else [whole]


def _witness(finding: Reported) -> Iterator[str]:
    programs = (one.witness for one in (finding.decided, *finding.changes))
    if finding.has_witness and (program := next(filter(None, programs), "")):
        yield "<details><summary>A program that works only with the previous release</summary>"
        yield _block(program.rstrip("\n").split("\n"), "cpp")
        yield "</details>"


def _span(content: str) -> str:
    ticks, padding = _ticks(content, 1), " " * ("`" in content)
    return f"{ticks}{padding}{printable(content)}{padding}{ticks}"


def _block(lines: Iterable[str], language: str = "text") -> str:
    content = "\n".join(map(printable, lines))
    fence = _ticks(content, 3)
    return f"{fence}{language}\n{content}\n{fence}"


def _ticks(content: str, fewest: int) -> str:
    """Return more backticks than the content has in a row, so that it cannot close them."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", content))])
