"""The lines that stand below a finding's title."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.model.causes import Cause
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.model.rules import DOUBTS, RULES
from symtool.report import findings
from symtool.report.findings import Reported
from symtool.system.text import some

_STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
_LEGEND = "(x built, p predicted, . absent)"
_SIGNS = {"removed": "-", "added": "+", "bump": "^", "tag": "~"}
_NAMES_SHOWN, _EXCERPT = 3, 6
LISTED_BY_ALL = "(--all lists them)"


class Detail(NamedTuple):
    """Prose is wrapped. A line of a list is cut short instead, and keeps its `end`."""

    text: str
    end: str = ""
    is_prose: bool = True


def title(finding: Reported) -> str:
    cause, first = finding.cause, finding.changes[0]
    if cause:
        return _shortened(cause.subject) + _place(cause.header, cause.header_line)
    if not first.symbol:
        return " in ".join(filter(None, (first.soname, first.package)))
    noise = sum(change.category != "interface" for change in finding.changes)
    aside = f" ({noise:,} internal or inline)" if noise and finding.label != "harmless" else ""
    return f"{findings.counted_as(finding.rule, finding.size)} in {first.soname}{aside}"


def lines(
    finding: Reported, most: int | None, successors: Mapping[str | None, Change], with_harm: bool
) -> Iterator[Detail]:
    """Yield the lines below a finding's title.

    `most` limits each list. `with_harm` adds how old programs meet the change.
    """
    cause, changes, decided = finding.cause, finding.changes, finding.decided
    said = [RULES[finding.rule].harm] if with_harm and finding.fails else []
    if decided.doubt and finding.label == "review":
        said = [DOUBTS[decided.doubt]]
    if cause:
        yield Detail(f"{'They' if cause.names[1:] else 'It'} {_shortened(cause.detail)}.")
        shown_lines = cause.excerpt[: most and min(max(most // 2 * 2, 2), _EXCERPT)]
        yield from (Detail(f"  {line}", is_prose=False) for line in shown_lines)
    elif not changes[0].symbol:
        yield from (Detail(_sentence(change.reason), _line(change)) for change in changes)
    else:
        shown = changes[:most]
        # What holds for all of several is said once.
        shared = [n for n in shown[0].notes if changes[1:] and all(n in c.notes for c in changes)]
        is_table = findings.is_uneven(changes[0])
        yield from _table(shown) if is_table else _list(shown, successors, shared)
        if rest := len(changes) - len(shown):
            yield Detail(f"and {rest:,} more {LISTED_BY_ALL}")
        yield from [Detail(f"For each: {'; '.join(shared)}.")] if shared and not is_table else ()
    said += _reach(cause, changes, most) if cause else []
    rdepends = sorted({rdepend for change in changes for rdepend in change.used_by})
    if rdepends and finding.fails:
        said.append(f"Used by {some(rdepends, _NAMES_SHOWN if most else len(rdepends))}.")
    if reason := decided.accepted:
        said.append(f"{'Allowed' if decided.is_allowed else 'Accepted'}: {reason}")
    yield from [Detail(" ".join(said))] if said else ()
    for other in finding.variants:
        assert other.cause
        yield Detail(f"Also, {other.rule} {other.id}: it {_shortened(other.cause.detail)}.")


def _reach(cause: Cause, changes: Sequence[Change], most: int | None) -> Iterator[str]:
    names = {_shortened(without_node(c.demangled)) for c in changes if c.demangled}
    listed = some(sorted(names, key=lambda name: (len(name), name)), 2 if most else len(names))
    if raised := {change.minver for change in changes if change.kind == "bump" and change.minver}:
        yield f"Programs that use {listed} need version {min(raised)}."
    elif not names:
        yield from ["No exported symbol names it."] if not cause.names else ()
    elif len(names) > 1 or min(names).partition("(")[0] != cause.subject.removesuffix("()"):
        yield f"It reaches {listed}."


def _list(
    changes: Sequence[Change], successors: Mapping[str | None, Change], shared: Sequence[str]
) -> Iterator[Detail]:
    for change in changes:
        name, notes = change.demangled, [note for note in change.notes if note not in shared]
        if change.kind == "removed" and (successor := successors.get(change.counterpart)):
            name = f"{name} -> {successor.demangled}"
        elif not change.notes and not change.category_reason:
            notes = [change.reason]
        end = _place(change.header, change.header_line)
        end += f"  {change.minver}" if change.kind in ("added", "bump") and change.minver else ""
        yield Detail(f"{_SIGNS[change.kind]} {_shortened(name or '')}", end + _line(change), False)
        if change.category != "interface":
            notes.append(f"{change.category}: {change.category_reason}")
        elif change.used_by and len(changes) > 1:
            notes.append(f"imported by {some(change.used_by, _NAMES_SHOWN)}")
        elif not change.used_by and not change.header:
            notes.append(change.category_reason)
        notes += [f"predicted for {' '.join(change.predicted_on)}"] if change.predicted_on else []
        if remark := "; ".join(filter(None, notes)):
            yield Detail(f"    {remark}", is_prose=False)


def _table(changes: Sequence[Change]) -> Iterator[Detail]:
    arches = sorted({arch for c in changes for arch in (*c.architectures, *c.absent_on)})
    yield Detail(f"{' '.join(arches)}  {_LEGEND}", is_prose=False)
    lacking = {change.symbol: change.absent_on for change in changes}
    for change in changes:
        elsewhere = (*change.predicted_on, *lacking.get(change.twin, ()))
        marks = dict.fromkeys(elsewhere if change.predicted_on and change.twin else (), "p")
        marks |= dict.fromkeys(change.absent_on, ".")
        marks |= {a: "p" if a in change.predicted_on else "x" for a in change.architectures}
        cells = " ".join(marks.get(arch, "").center(len(arch)) for arch in arches)
        source = "predicted" if change.twin or change.absent_on else "not predictable"
        remark = ", ".join(
            ["spelled otherwise elsewhere"] * bool(change.twin)
            + [source] * bool(change.predicted_on)
        )
        name = _shortened(change.demangled or "")
        yield Detail(f"{cells}  {name}", (remark and f"  ({remark})") + _line(change), False)


def _shortened(name: str) -> str:
    return name.replace(_STRING, "std::string")


def _sentence(text: str) -> str:
    """Return the text as a sentence. A name at its start keeps its case."""
    return f"{text[0].upper()}{text[1:]}." if text.partition(" ")[0].isalpha() else f"{text}."


def _place(header: str | None, line: int | None) -> str:
    return f" ({header}:{line})" if header else ""


def _line(change: Change) -> str:
    # The folder of a .deb says nothing, least of all one in the cache.
    file = re.sub(r".*/(?=[^/]+deb:DEBIAN/)", "", change.file or "")
    return f"  {file}:{change.line}" if change.line else ""
