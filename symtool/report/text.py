"""The report that people read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.linter.base import Finding
from symtool.model.causes import Cause
from symtool.model.changes import Change
from symtool.report import sections
from symtool.report.sections import HEADINGS, Heading
from symtool.system.errors import located
from symtool.system.text import counted, printable

_LONGEST_NOISE = 5
_LONGEST_ADDITIONS = 20
_STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
_LEGEND = "(x built, p predicted, . absent)"
_LONGEST_REACH = 3
_SEVERITIES = {"error": "red", "warning": "yellow", "info": "dim"}


class Report:
    """Every piece of users' text passes through `paint`, which escapes it."""

    def __init__(
        self,
        colour: Callable[[str, str], str] | None = None,
        expand: bool = False,
        accepting: Callable[[str], str] | None = None,
    ) -> None:
        """`colour` gives a text a style: bold, dim or the name of a colour.

        `accepting` gives the command that accepts the finding with some id.
        """
        self._accepting = accepting
        self._colour = colour
        self._expand = expand

    def paint(self, text: str, style: str = "") -> str:
        text = printable(text)
        return self._colour(text, style) if self._colour and style and text else text

    def changes(self, changes: Sequence[Change]) -> Iterator[str]:
        libraries = sections.by_library(changes)
        for listed in sorted(
            libraries, key=lambda listed: not any(change.fails for change in listed)
        ):
            yield self.paint(
                f"{listed[0].soname} in {listed[0].package}".removesuffix(" in "), "bold"
            )
            yield from self._library(listed)
            yield ""

    def findings(self, findings: Sequence[Finding]) -> Iterator[str]:
        for finding in findings:
            severity = self.paint(finding.severity, _SEVERITIES[finding.severity])
            place = self.paint(located("", finding.file, finding.line))
            yield f"{place}{severity}: {self.paint(finding.message)} [{finding.check}]"
        counts: Counter[str] = Counter(finding.severity for finding in findings)
        parts = [
            counted(counts[s], s, "info" if s == "info" else "") for s in _SEVERITIES if counts[s]
        ]
        yield f"{', '.join(parts) or 'No findings'}."
        if fixable := sum(finding.fixable for finding in findings):
            yield f"'symtool lint --fix' fixes {fixable:,} of them."

    def _library(self, changes: Sequence[Change]) -> Iterator[str]:
        successors = {c.symbol: c for c in changes if c.kind == "added" and c.counterpart}
        for key, causes, listed in sections.of(changes):
            heading = HEADINGS[key]
            title = self.paint(heading.title, heading.style)
            if key.startswith("library"):
                yield from (f"  {title}: {self.paint(c.reason)}{self._place(c)}" for c in listed)
                yield from self._acceptances(listed)
                continue
            yield f"  {title}"
            for cause, reached in causes.items():
                yield from self._cause(heading, cause, reached)
            shown, folded = self._fold(listed)
            yield from self._table(shown) if key == "arch" else self._list(shown, successors)
            for label, count in folded.items():
                yield "    " + self.paint(f"{count:,} {label} (--all lists them)", "dim")
            yield from self._acceptances(listed)

    def _cause(self, heading: Heading, cause: Cause, reached: Sequence[Change]) -> Iterator[str]:
        names = sorted({_shortened(change.demangled) for change in reached if change.demangled})
        reach = f"; reaches {counted(len(names), 'symbol')}" if len(names) > 1 else ""
        raised = {change.minver for change in reached if change.kind == "bump" and change.minver}
        version = f"  {min(raised)}" if raised else ""
        yield "    " + self.paint(f"{heading.sign} {cause.text}{reach}{version}", heading.style)
        is_folded = len(names) > _LONGEST_REACH + 1 and not self._expand
        lines = names[:_LONGEST_REACH] if is_folded else names
        if is_folded:
            lines.append(f"and {len(names) - len(lines):,} more (--all lists them)")
        if cause.accepted:
            lines.append(f"because: {cause.accepted}")
        elif cause.to_accept and (self._expand or cause.effect != "extension"):
            lines.append(self._acceptance(cause.id))
        yield from (f"        {self.paint(line, 'dim')}" for line in lines)

    def _acceptance(self, key: str) -> str:
        return f"To accept it: {self._accepting(key)}" if self._accepting else f"id: {key}"

    def _acceptances(self, changes: Sequence[Change]) -> Iterator[str]:
        for key in dict.fromkeys(change.id for change in changes if change.id and change.fails):
            yield f"    {self.paint(self._acceptance(key), 'dim')}"

    def _fold(self, changes: Sequence[Change]) -> tuple[Sequence[Change], Counter[str]]:
        def noise(change: Change) -> str:
            if change.category != "interface" and change.kind != "changed":
                # Each private name has a reason of its listed.
                is_private = change.declared == "private"
                reason = "in no public header" if is_private else change.category_reason
                return f"{change.category}: {reason}"
            if change.kind == "removed" and change.counterpart and not change.fails:
                return f"renamed: {'; '.join(change.notes)}"
            return ""

        if self._expand:
            return changes, Counter()
        counts = Counter(filter(None, map(noise, changes)))
        failing = {noise(change) for change in changes if change.fails}
        most = {label: _LONGEST_NOISE if label in failing else 1 for label in counts}
        folded = Counter({label: n for label, n in counts.items() if n > most[label]})
        shown = [change for change in changes if noise(change) not in folded]
        twins = [change for change in shown if _is_twin(change) and change.kind != "removed"]
        added = [c for c in shown if c.kind == "added" and not _is_twin(c) and not c.absent_on]
        for routine, longest, label in (
            (twins, _LONGEST_NOISE, "that are only spelled differently, and need no decision"),
            (added, _LONGEST_ADDITIONS, "new symbols, which need no decision"),
        ):
            if len(routine) > longest:
                folded[label] = len(routine)
                hidden = set(map(id, routine))
                shown = [change for change in shown if id(change) not in hidden]
        return shown, folded

    def _list(
        self, changes: Iterable[Change], successors: Mapping[str | None, Change]
    ) -> Iterator[str]:
        by_scope = defaultdict(list)
        for change in changes:
            is_noise = change.category != "interface"
            scope = cxx_names.split(change.demangled or "").scope if not is_noise else ""
            by_scope[is_noise, scope].append(change)
        for (_, scope), listed in sorted(by_scope.items()):
            indent = "      " if scope else "    "
            if scope:
                yield f"    {self.paint(scope, 'bold')}"
            for change in sorted(listed, key=lambda change: change.demangled or ""):
                heading, name, reason = HEADINGS[change.kind], change.demangled, change.reason
                if change.kind == "removed" and (successor := successors.get(change.counterpart)):
                    name = f"{name} -> {successor.demangled}"
                    reason = "; ".join(filter(None, (*change.notes, change.category_reason)))
                if change.kind in ("added", "bump") and change.minver:
                    name = f"{name}  {change.minver}"
                line = self.paint(f"{heading.sign} {name}", heading.style)
                yield f"{indent}{line}{self._place(change)}"
                if remark := _remark(change, reason):
                    yield f"{indent}    {self.paint(remark, 'dim')}"

    def _table(self, changes: Sequence[Change]) -> Iterator[str]:
        arches = sorted({a for c in changes for a in (*c.architectures, *c.absent_on)})
        if changes:
            yield f"    {self.paint(' '.join(arches), 'bold')}  {self.paint(_LEGEND, 'dim')}"
        lacking = {change.symbol: change.absent_on for change in changes}
        for change in sorted(changes, key=lambda c: (_is_twin(c), c.demangled)):
            is_predicted_twin = change.predicted_on and change.twin
            elsewhere = (*change.predicted_on, *lacking.get(change.twin, ()))
            marks = dict.fromkeys(elsewhere if is_predicted_twin else (), "p")
            marks |= dict.fromkeys(change.absent_on, ".")
            marks |= {a: "p" if a in change.predicted_on else "x" for a in change.architectures}
            cells = " ".join(marks.get(arch, "").center(len(arch)) for arch in arches)
            kind = "twin" if _is_twin(change) else "new" if change.kind == "added" else ""
            name = self.paint(change.demangled or "", "red" if change.fails and not kind else "")
            source = "predicted" if change.twin or change.absent_on else "not predictable"
            remark = ", ".join(filter(None, (kind, source if change.predicted_on else "")))
            aside = self.paint(remark and f"  ({remark})", "dim")
            yield f"    {cells}  {name}{aside}{self._place(change)}"

    def _place(self, change: Change) -> str:
        return "  " + self.paint(f"{change.file}:{change.line}", "dim") if change.line else ""


def _shortened(name: str) -> str:
    return name.replace(_STRING, "std::string")


def _remark(change: Change, reason: str) -> str:
    if change.header:
        where = located("", change.header, change.header_line).removesuffix(": ")
        # The category's reason comes last, unless users have taken its place.
        reason += f"; declared in {where}" if change.users else f" in {where}"
    parts = [reason if change.category == "interface" else f"{change.category}: {reason}"]
    if change.predicted_on:
        parts.append(f"predicted for {' '.join(change.predicted_on)}")
    return "; ".join(filter(None, parts))


def _is_twin(change: Change) -> bool:
    return change.twin is not None
