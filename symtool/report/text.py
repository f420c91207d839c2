"""The report that people read."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.linter.base import Finding
from symtool.model.changes import Change
from symtool.system.errors import located
from symtool.system.text import counted, printable

_LONGEST_NOISE = 5
_LONGEST_TABLE = 20
_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "31", "32", "33"
_SEVERITIES = {"error": _RED, "warning": _YELLOW, "info": _DIM}


class _Look(NamedTuple):
    heading: str
    sign: str
    colour: str
    # For the summary.
    label: str


_LOOKS = {
    "library-removed": _Look("Library removed", "-", _RED, "library removed"),
    "changed": _Look("Changed incompatibly", "!", _RED, "changed incompatibly"),
    "removed": _Look("Removed", "-", _RED, "removed"),
    "library-added": _Look("New library", "+", _GREEN, "new library"),
    "bump": _Look("New minimum version", "^", _YELLOW, "with a new minimum version"),
    "arch": _Look("Differs between architectures", "~", _YELLOW, "differing by architecture"),
    "added": _Look("Added", "+", _GREEN, "added"),
}


class Report:
    """Every piece of users' text passes through `paint`, which escapes it."""

    def __init__(self, colour: bool = False, expand: bool = False) -> None:
        self._colour = colour
        self._expand = expand

    def paint(self, text: str, colour: str = "") -> str:
        text = printable(text)
        return f"\033[{colour}m{text}\033[0m" if self._colour and colour and text else text

    def changes(self, changes: Sequence[Change]) -> Iterator[str]:
        libraries = [list(own) for _, own in groupby(changes, key=lambda c: (c.package, c.soname))]
        for own in sorted(libraries, key=lambda own: not any(change.fails for change in own)):
            yield self.paint(f"{own[0].soname} in {own[0].package}".removesuffix(" in "), _BOLD)
            yield from self._library(own)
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
        by_kind: dict[str, list[Change]] = defaultdict(list)
        for change in changes:
            is_partial = change.kind == "added" and change.absent_on
            if change.kind != "added" or not change.counterpart:
                by_kind["arch" if is_partial else change.kind].append(change)
        for kind, look in _LOOKS.items():
            own = _one_per_name(by_kind[kind])
            if own and own[0].symbol is None:
                for change in own:
                    heading = self.paint(look.heading, look.colour)
                    yield f"  {heading}: {self.paint(change.reason)}{self._place(change)}"
            elif own:
                yield f"  {self.paint(look.heading, look.colour)}"
                shown, folded = self._fold(own)
                yield from self._table(shown) if kind == "arch" else self._list(shown, successors)
                for label, count in folded.items():
                    yield "    " + self.paint(f"{count:,} {label} (--all lists them)", _DIM)

    def _fold(self, changes: list[Change]) -> tuple[list[Change], Counter[str]]:
        def noise(change: Change) -> str:
            if change.category != "interface" and change.kind != "changed":
                return f"{change.category}: {change.reason.rpartition('; ')[2]}"
            return ""

        counts = Counter(filter(None, map(noise, changes)))
        folded = Counter({label: n for label, n in counts.items() if n > _LONGEST_NOISE})
        if self._expand:
            return changes, Counter()
        shown = [change for change in changes if noise(change) not in folded]
        twins = [change for change in shown if _is_twin(change)]
        if len(twins) > _LONGEST_TABLE:
            folded["more that are only spelled differently"] = len(twins) - _LONGEST_TABLE
            shown = [change for change in shown if not _is_twin(change)] + twins[:_LONGEST_TABLE]
        return shown, folded

    def _list(
        self, changes: Iterable[Change], successors: dict[str | None, Change]
    ) -> Iterator[str]:
        by_scope = defaultdict(list)
        for change in changes:
            is_noise = change.category != "interface"
            scope = cxx_names.split(change.demangled or "").scope if not is_noise else ""
            by_scope[is_noise, scope].append(change)
        for (_, scope), own in sorted(by_scope.items()):
            indent = "      " if scope else "    "
            if scope:
                yield f"    {self.paint(scope, _BOLD)}"
            for change in sorted(own, key=lambda change: change.demangled or ""):
                look, name, reason = _LOOKS[change.kind], change.demangled, change.reason
                if change.kind == "removed" and (successor := successors.get(change.counterpart)):
                    name, reason = f"{name} -> {successor.demangled}", reason.partition("; ")[2]
                if change.kind in ("added", "bump") and change.minver:
                    name = f"{name}  {change.minver}"
                yield indent + self.paint(f"{look.sign} {name}", look.colour) + self._place(change)
                if change.category != "interface":
                    reason = f"{change.category}: {reason}"
                if reason:
                    yield f"{indent}    {self.paint(reason, _DIM)}"

    def _table(self, changes: Sequence[Change]) -> Iterator[str]:
        arches = sorted({a for c in changes for a in (*c.architectures, *c.absent_on)})
        if changes:
            yield f"    {self.paint(' '.join(arches), _BOLD)}"
        for change in sorted(changes, key=lambda c: (_is_twin(c), c.demangled)):
            marks = {
                **dict.fromkeys(change.absent_on, "."),
                **dict.fromkeys(change.architectures, "x"),
            }
            cells = " ".join(marks.get(arch, "").center(len(arch)) for arch in arches)
            remark = "twin" if _is_twin(change) else "new" if change.kind == "added" else ""
            name = self.paint(change.demangled or "", _RED if change.fails and not remark else "")
            aside = self.paint(remark and f"  ({remark})", _DIM)
            yield f"    {cells}  {name}{aside}{self._place(change)}"

    def _place(self, change: Change) -> str:
        return "  " + self.paint(f"{change.file}:{change.line}", _DIM) if change.line else ""


def summary(changes: Sequence[Change]) -> str:
    parts = []
    for kind, look in _LOOKS.items():
        own = [change for change in changes if change.kind == kind]
        noise = sum(change.category != "interface" for change in own)
        label = look.label.replace("library", "libraries") if len(own) > 1 else look.label
        if own:
            parts.append(f"{len(own):,} {label}" + (f" ({noise:,} not interface)" if noise else ""))
    return f"{', '.join(parts) or 'No differences'}."


def next_steps(changes: Sequence[Change], arguments: Sequence[str], is_done: bool) -> list[str]:
    """What to run next. `arguments` repeat the builds and options; `is_done`: update has run."""

    def command(*words: str) -> str:
        return printable(shlex.join(["symtool", *words, *arguments]))

    blocked = [change for change in changes if change.blocked]
    if any(change.kind == "library-added" for change in blocked):
        return [f"Next: {command('transition')}"]
    steps = []
    lost = [change for change in blocked if change.kind != "changed"]
    if len(lost) < len(blocked):
        steps.append(
            "Programs built against the old library may break: the SONAME probably has to change."
        )
    flags = ["--mark-optional"] if any(change.category != "interface" for change in lost) else []
    if any(change.category == "interface" for change in lost):
        steps.append("A removal breaks the programs that use it, and calls for a new SONAME.")
        steps.append(f"If none does: {command('update', *flags, '--accept-removals')}")
    elif flags or (not is_done and any(map(_is_edit, changes))):
        steps.append(f"Next: {command('update', *flags)}")
    return steps


def _is_edit(change: Change) -> bool:
    return not change.blocked and change.kind != "removed"


def _is_twin(change: Change) -> bool:
    return change.twin is not None


def _one_per_name(changes: Iterable[Change]) -> list[Change]:
    """A constructor is exported in variants that read alike."""
    unique = {(c.demangled, c.architectures, c.reason): c for c in reversed(list(changes))}
    return list(reversed(unique.values()))
