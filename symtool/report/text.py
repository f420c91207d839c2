"""The report that people read. By default it fits one screen."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, groupby

from symtool.linter.base import Finding
from symtool.model.diagnostics import NO_BASELINE
from symtool.report import details, findings
from symtool.report.details import LISTED_BY_ALL, Detail
from symtool.report.findings import Reported
from symtool.results import Result, Update
from symtool.system.errors import located
from symtool.system.text import counted, printable, some

MOST_LINES, WIDEST = 60, 160
_PROSE, _RULE_ENDS_AT = 120, 86
# How many examples of each rule are tried, until the report fits.
_EXAMPLES = (10, 5, 3, 2, 1)
_COLOURS = {"breaks": "red", "review": "yellow", "unchecked": "yellow", "advice": "green"}
_COLOURS |= {"error": "red", "warning": "yellow", "safe": "green", "edited": "green"}


def wrapped(text: str, indent: str = "", width: int = _PROSE) -> list[str]:
    """Escape the text and break it between clauses, so that a command stays in one piece."""
    lines: list[str] = []
    for clause in re.split(r"(?<=[.;:]) ", printable(text)):
        if lines and len(indent + lines[-1] + clause) < width:
            lines[-1] += f" {clause}"
        else:
            lines += textwrap.wrap(clause, WIDEST - len(indent) - 8, break_on_hyphens=False)
    # The start of a line must not turn users' text into a command to a CI service.
    return [indent + printable(line) for line in lines]


class Report:
    """Every piece of users' text is escaped on its way."""

    def __init__(
        self,
        colour: Callable[[str, str], str] | None = None,
        expand: bool = False,
        verbose: bool = False,
    ) -> None:
        """`colour` gives a text a style: bold, dim or the name of a colour."""
        self._colour = colour
        self._expand = expand
        self._verbose = verbose

    def lines(
        self, result: Result, closing: Sequence[str], is_brief: bool = False, taken: int = 0
    ) -> list[str]:
        """Return the report's lines.

        `closing` follows the findings, and `taken` lines are used for warnings already. A report
        that `is_brief` only counts the findings that do not fail.
        """
        found = findings.of(result.changes)
        is_listed = [self._is_listed(finding, is_brief) for finding in found]
        listed = list(compress(found, is_listed))
        others = list(compress(found, (not one for one in is_listed)))
        hidden = () if self._verbose else set(result._assessment.details)
        notes = [line for n in result.notes if n not in hidden for line in wrapped(f"Note: {n}.")]
        # With no release to name at the top, the counts sum the findings up.
        is_total = not result.releases and not isinstance(result, Update)
        counts = findings.counts(found if is_total else others)
        said = [f"{'Also ' if listed and not is_total else ''}{some(counts, 3)}."] if counts else []
        if names := result.uninstallable:
            shown = some(names, len(names) if self._expand else 3)
            said.append(f"The upload makes {shown} uninstallable.")
        notes += wrapped(" ".join(said), width=WIDEST) if said else ()
        top, end = self._releases(result), [*notes, *closing]
        room = MOST_LINES - taken - len(top) - len(end) - 1
        for most in [None] if self._expand else _EXAMPLES:
            blocks = list(self._blocks(result, listed, most))
            if not most or sum(len(block) + 1 for block in blocks) <= room:
                break
        else:
            total = len(blocks)
            while len(blocks) > 1 and sum(len(block) + 1 for block in blocks) > room - 2:
                blocks.pop()
            blocks.append(
                [f"{counted(total - len(blocks), 'more kind')} of finding {LISTED_BY_ALL}."]
            )
        body = [line for block in blocks for line in (*block, "")]
        return [*top, *([""] if top and body else ()), *body, *end]

    def verdict(self, result: Result) -> str:
        parts = [f"Verdict: {self._paint(result.verdict, _COLOURS[result.verdict])}."]
        if result.verdict == "safe" and not result.changes:
            parts.append("No public symbol or type was removed or changed.")
        parts += [f"Compared on {' '.join(result.covered)}."] if result.covered else []
        parts += [f"Left out: {' '.join(result.left_out)}."] if result.left_out else []
        parts += [findings.WITHOUT_HEADERS] if result.lacks_headers else []
        if NO_BASELINE in result.unchecked:
            parts.append("Only names were compared; --for-upload compares types too.")
        return " ".join(parts)

    def lint_findings(self, found: Sequence[Finding]) -> Iterator[str]:
        for finding in found:
            severity = self._paint(finding.severity, _COLOURS.get(finding.severity, "dim"))
            place = printable(located("", finding.file, finding.line))
            yield f"{place}{severity}: {printable(finding.message)} [{finding.check}]"
        counts: Counter[str] = Counter(finding.severity for finding in found)
        plurals = {"error": "errors", "warning": "warnings", "info": "info"}
        parts = [counted(counts[s], s, plural) for s, plural in plurals.items() if counts[s]]
        yield f"{', '.join(parts) or 'No findings'}."
        if fixable := sum(finding.fixable for finding in found):
            yield f"'symtool lint --fix' fixes {fixable:,} of them."

    def _is_listed(self, finding: Reported, is_brief: bool) -> bool:
        """Whether the finding gets lines of its own, and is not only counted."""
        is_explained = finding.label == "harmless" and finding.cause
        return finding.fails or self._expand or not (is_brief or is_explained)

    def _paint(self, text: str, style: str) -> str:
        return self._colour(text, style) if self._colour else text

    def _releases(self, result: Result) -> list[str]:
        if not result.releases:
            return []
        first, names = result.releases[0], list(dict.fromkeys(r.package for r in result.releases))
        former = first.previous_package if first.previous_package != first.package else ""
        old = f"{former} {first.previous_version}".strip() or "the previous release"
        new = f"{first.package} {first.version}".strip()
        others = f", and {counted(len(names) - 1, 'more package')}" if names[1:] else ""
        line = new + (f" for {first.suite}" if first.suite else "") + f", against {old}{others}"
        return [self._paint(printable(line), "bold")]

    def _blocks(
        self, result: Result, listed: Sequence[Reported], most: int | None
    ) -> Iterator[list[str]]:
        yield from self._findings(result, [finding for finding in listed if finding.fails], most)
        yield from self._gaps(result, most)
        yield from self._findings(result, [f for f in listed if not f.fails], most)

    def _findings(
        self, result: Result, listed: Sequence[Reported], most: int | None
    ) -> Iterator[list[str]]:
        successors = {c.symbol: c for c in result.changes if c.kind == "added" and c.counterpart}
        for (label, rule), alike in groupby(listed, lambda finding: (finding.label, finding.rule)):
            group = list(alike)
            if label == "advice" and isinstance(result, Update):
                label = "edited"
            shown = group[: most and (most + 1) // 2]
            for finding in shown:
                lines = details.lines(finding, most, successors, finding is group[0])
                block = [self._title(label, details.title(finding), rule, finding.id)]
                block += (line for detail in lines for line in self._indented(detail))
                if finding is shown[-1] and (rest := group[len(shown) :]):
                    count = findings.counted_as(rule, sum(other.size for other in rest))
                    block.append(f"  Also {count} {LISTED_BY_ALL}.")
                yield block

    def _gaps(self, result: Result, most: int | None) -> Iterator[list[str]]:
        """Yield one block for each cause, since a missing header is missing for every library."""
        subjects = defaultdict(list)
        for gap in (gap for gap in result.unchecked if gap != NO_BASELINE):
            subjects[gap.reason, gap.remedy].append(gap.what)
        for (reason, remedy), whats in list(subjects.items())[:most]:
            title = self._title("unchecked", some(whats, 1 if most else len(whats)))
            lines = Detail(f"Not compared: {reason}."), Detail(f"To mend that: {remedy}.")
            yield [title, *(line for detail in lines for line in self._indented(detail))]
        if most and (rest := len(subjects) - most) > 0:
            yield [f"{counted(rest, 'more gap')} {LISTED_BY_ALL}."]

    def _title(self, label: str, title: str, rule: str = "", key: str = "") -> str:
        name = f"{rule}  {key}".strip()
        title = self._cut(printable(f": {title}"), len(label) + len(name) + 2)
        gap = " " * max(_RULE_ENDS_AT - len(label) - len(title) - len(rule), 2) if rule else ""
        painted = self._paint(label, _COLOURS.get(label, "dim")) + self._paint(title, "bold")
        return painted + (gap + self._paint(name, "dim") if rule else "")

    def _indented(self, detail: Detail) -> list[str]:
        if not detail.is_prose:
            end = printable(detail.end)
            return [f"  {self._cut(printable(detail.text), len(end) + 2)}{end}"]
        lines = wrapped(detail.text + detail.end, "  ")
        # Names of templates can fill pages.
        return lines if self._expand or len(lines) <= 4 else [*lines[:3], f"{lines[3]} ..."]

    def _cut(self, text: str, taken: int) -> str:
        room = max(WIDEST - taken, 40)
        return text if self._expand or len(text) <= room else f"{text[: room - 3]}..."
