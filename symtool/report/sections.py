"""Sorts changes under the report's headings. The closing counts are of these same lists."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from symtool.model.causes import Cause
from symtool.model.changes import Change


class Heading(NamedTuple):
    title: str
    sign: str
    style: str
    # For the summary.
    label: str


HEADINGS = {
    "library-removed": Heading("Library removed", "-", "red", "library removed"),
    "changed": Heading("Changed incompatibly", "!", "red", "changed incompatibly"),
    "undecided": Heading("May break old programs", "?", "yellow", "that may break old programs"),
    "removed": Heading("Removed", "-", "red", "removed"),
    "library-added": Heading("New library", "+", "green", "new library"),
    "bump": Heading("New minimum version", "^", "yellow", "with a new minimum version"),
    "arch": Heading("Differs between architectures", "~", "yellow", "differing by architecture"),
    "added": Heading("Added", "+", "green", "added"),
    "tag": Heading("Tagged", "~", "yellow", "with other tags"),
    "accepted": Heading("Accepted", "=", "dim", "accepted"),
}
_BY_EFFECT = {"break": "changed", "undecided": "undecided", "extension": "bump"}


class ReportSection(NamedTuple):
    """What stands under one heading for one library. Each cause and each change is one item."""

    key: str
    causes: Mapping[Cause, Sequence[Change]]
    changes: Sequence[Change]


def by_library(changes: Sequence[Change]) -> list[list[Change]]:
    return [list(group) for _, group in groupby(changes, key=lambda c: (c.package, c.soname))]


def of(changes: Sequence[Change]) -> Iterator[ReportSection]:
    """`changes` are of one library."""
    lost = {change.symbol for change in changes if change.kind == "removed" and change.counterpart}
    causes: dict[str, dict[Cause, list[Change]]] = defaultdict(lambda: defaultdict(list))
    plain: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        for cause in change.causes:
            causes["accepted" if cause.accepted else _BY_EFFECT[cause.effect]][cause].append(change)
        # A new signature is shown on the line of the one that it replaces.
        is_successor = change.kind == "added" and change.counterpart in lost
        if not change.causes and not is_successor:
            is_partial = change.kind == "added" and change.absent_on
            plain["arch" if is_partial else change.kind].append(change)
    for key in HEADINGS:
        if causes[key] or plain[key]:
            yield ReportSection(key, causes[key], one_per_name(plain[key]))


def count(changes: Sequence[Change]) -> int:
    listed = (section for group in by_library(changes) for section in of(group))
    return sum(len(section.causes) + len(section.changes) for section in listed)


def summary(changes: Sequence[Change]) -> str:
    listed = [section for group in by_library(changes) for section in of(group)]
    parts = []
    for key, heading in HEADINGS.items():
        group = [change for section in listed if section.key == key for change in section.changes]
        total = len(group) + sum(len(section.causes) for section in listed if section.key == key)
        label = heading.label.replace("library", "libraries") if total > 1 else heading.label
        asides = {
            "not interface": sum(change.category != "interface" for change in group),
            "predicted": sum(bool(change.predicted_on) for change in group),
        }
        aside = ", ".join(f"{number:,} {words}" for words, number in asides.items() if number)
        if total:
            parts.append(f"{total:,} {label}" + (f" ({aside})" if aside else ""))
    return f"{', '.join(parts) or 'No differences'}."


def one_per_name(changes: Iterable[Change]) -> list[Change]:
    """A constructor is exported in variants that read alike."""
    unique: dict[object, Change] = {}
    for change in changes:
        unique.setdefault((change.demangled, change.architectures, change.reason), change)
    return list(unique.values())
