"""Groups changes into the report's findings: one for each cause, and one for each other rule."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symtool.model.causes import OUTCOME_OF, Cause
from symtool.model.changes import Change
from symtool.model.rules import OUTCOMES, RULES
from symtool.system.groups import grouped
from symtool.system.text import some

WITHOUT_HEADERS = "Without headers, constants and inline code were not compared."
LABELS = ("breaks", "review", "advice", "accepted", "harmless")


class Reported(NamedTuple):
    """One finding of the report. `label` is its outcome, or "accepted"."""

    label: str
    rule: str
    id: str
    cause: Cause | None
    changes: Sequence[Change]
    # What the same edit does on other architectures, or to other parts of the type.
    variants: Sequence["Reported"] = ()

    @property
    def fails(self) -> bool:
        return self.label in LABELS[:2]

    @property
    def size(self) -> int:
        if self.changes[0].kind == "packaging":
            return max(len(self.changes[0].notes), 1)
        return 1 if self.cause else len(self.changes)

    @property
    def has_witness(self) -> bool:
        return self.label == "breaks" and any(one.witness for one in (self.decided, *self.changes))

    @property
    def decided(self) -> Cause | Change:
        """The cause or change that holds the maintainer's reason."""
        return self.cause or self.changes[0]


def of(changes: Sequence[Change]) -> list[Reported]:
    """Group the changes into findings, the worst first."""
    lost = {change.symbol for change in changes if change.kind == "removed" and change.counterpart}
    groups: dict[object, list[tuple[Change, Cause | None]]] = defaultdict(list)
    for change in changes:
        for cause in change.causes:
            # The packages of one source share their headers, but not their minimum versions.
            package = "" if cause.needs_decision else change.package
            groups[package, cause.id, cause.effect, cause.accepted].append((change, cause))
        # A new signature is shown on the line of the one that it replaces.
        if not change.causes and not (change.kind == "added" and change.counterpart in lost):
            library, is_partial = (change.package, change.soname), is_uneven(change)
            decision = change.id, change.accepted, change.doubt
            groups[library, change.rule, change.outcome, decision, is_partial].append(
                (change, None)
            )
    order = list(RULES)
    findings = (
        _reported([change for change, _ in group], group[0][1]) for group in groups.values()
    )
    ranked = sorted(findings, key=lambda f: (LABELS.index(f.label), order.index(f.rule), _rank(f)))
    return [first._replace(variants=others) for first, *others in grouped(ranked, _edit).values()]


def each(changes: Sequence[Change]) -> list[Reported]:
    """Return the findings with their variants listed separately, since each has an id."""
    return [one for finding in of(changes) for one in (finding, *finding.variants)]


def is_uneven(change: Change) -> bool:
    """Whether it is about the architectures that have a symbol."""
    return change.kind == "arch" or (change.kind == "added" and bool(change.absent_on))


def counted_as(rule: str, count: int) -> str:
    """Return words such as "3 new symbols"."""
    noun = RULES[rule].noun
    if count == 1:
        # The verb follows too: "that are" and "that differ" are written for many.
        noun = re.sub(r"\((e?s)\)", "", noun).replace("that are", "that is")
        return "1 " + re.sub(r"that (differ|need)\b", r"that \1s", noun)
    return f"{count:,} " + re.sub(r"\((e?s)\)", r"\1", noun.replace("y(s)", "ies"))


def counts(findings: Iterable[Reported]) -> list[str]:
    """Return words for each rule, such as "3 new symbols" or "1 resized type (accepted)"."""
    said = []
    for (rule, aside), alike in grouped(findings, lambda f: (f.rule, _aside(f))).items():
        count = counted_as(rule, sum(finding.size for finding in alike))
        said.append(f"{count} ({aside})" if aside else count)
    return said


def _aside(finding: Reported) -> str:
    if finding.decided.accepted:
        return "covered by [[allow]]" if finding.decided.is_allowed else "accepted"
    first = finding.changes[0]
    return some([os.path.basename(p) for p in first.notes], 2) if first.kind == "packaging" else ""


def _reported(changes: Sequence[Change], cause: Cause | None) -> Reported:
    first = changes[0]
    label: str = min((change.outcome for change in changes), key=OUTCOMES.index)
    if not cause:
        # A constructor is exported in variants that read alike.
        unique = {(c.demangled, c.architectures, c.reason): c for c in reversed(changes)}
        listed = sorted(unique.values(), key=_importance)
        is_accepted = first.accepted and label == "harmless"
        return Reported(
            "accepted" if is_accepted else label, first.rule, first.id or "", None, listed
        )
    if cause.needs_decision:
        label = max(label, OUTCOME_OF[cause.effect], key=LABELS.index)
    elif not any(change.kind == "bump" for change in changes):
        label = "accepted" if cause.accepted else OUTCOME_OF[cause.effect]
    elif low := [change for change in changes if change.rule == "minimum-version-too-low"]:
        return Reported(label, low[0].rule, "", cause, changes)
    return Reported(label, cause.rule, cause.id, cause, changes)


def _edit(finding: Reported) -> object:
    """Return a key that the failing findings about one declaration share."""
    cause = finding.cause
    if not cause or not cause.header or not finding.fails:
        return id(finding)
    return cause.subject, cause.header, cause.header_line


def _importance(change: Change) -> tuple[object, ...]:
    is_noise = change.category != "interface"
    return not change.users, is_noise, change.twin is not None, change.demangled or ""


def _rank(finding: Reported) -> tuple[int, int]:
    rdepends = {rdepend for change in finding.changes for rdepend in change.used_by}
    return -len(rdepends), -len(finding.changes)
