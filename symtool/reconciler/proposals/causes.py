"""Turns causes into what a change reports, with the maintainer's acceptances applied."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from symtool.model.causes import EFFECTS, Cause
from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.model.settings import Acceptance
from symtool.reconciler.proposals.context import Context

_CAUSES_IN_REASON = 3
_VERDICTS = {"break": "the SONAME probably has to change", "undecided": "it may break old programs"}


class Decisions:
    def __init__(self, context: Context) -> None:
        release = context.release.version.replace(UNKNOWN_VERSION, "")
        self._blank = Acceptance(library=context.soname, id="", reason="", release=release)
        self.types = {
            arch: changes
            for (arch, soname), changes in context.evidence.types.items()
            if soname == context.soname
        }
        accepted = context.release.accepted
        self._reasons = {a.id: a.reason for a in accepted if a.library == context.soname}
        for changes in self.types.values():
            for current, formers in changes.former_ids.items():
                for former in sorted(formers & self._reasons.keys()):
                    self._reasons.setdefault(current, self._reasons[former])
        self._applied: dict[str, Cause] = {}
        self._arches: dict[str, set[str]] = defaultdict(set)
        built = {a for a in context.arches if context.evidence.baseline(a, context.soname)}
        self._compared = built | self.types.keys()

    def applied_to(self, cause: Cause, arch: str) -> Cause:
        """With the reason for which it is accepted, or else the lines that would accept it."""
        self._arches[cause.id].add(arch)
        if cause.id not in self._applied:
            reason = self._reasons.get(cause.id)
            lines = () if reason else replace(self._blank, id=cause.id, change=cause.text).as_toml()
            self._applied[cause.id] = replace(cause, accepted=reason, to_accept=lines)
        return self._applied[cause.id]

    def placed(self, cause: Cause) -> Cause:
        """With its architectures, unless it holds on all. Ask once each has been applied."""
        arches = self._arches[cause.id]
        others = self._compared - arches
        if not others:
            return cause
        is_most = 2 * len(others) < len(arches)
        place = ["all but", *sorted(others)] if is_most else sorted(arches)
        return replace(cause, text=f"{cause.text} on {' '.join(place)}")


def needs_decision(cause: Cause) -> bool:
    return cause.effect != "extension" and not cause.accepted


def details(causes: Iterable[Cause]) -> dict[str, Any]:
    """The fields of a change that has these causes."""
    ordered = sorted(set(causes), key=lambda c: (bool(c.accepted), EFFECTS.index(c.effect), c.text))
    first, fails = ordered[0], needs_decision(ordered[0])
    notes = [f"accepted: {c.text}" if c.accepted else c.text for c in ordered[:_CAUSES_IN_REASON]]
    notes += [_VERDICTS[first.effect]] if fails else []
    return {
        "notes": tuple(notes),
        "cause": first.text,
        "causes": tuple(ordered),
        "fails": fails,
        "blocked": fails,
    }


def without_symbol(context: Context, cause: Cause, arches: Iterable[str]) -> Change:
    """For a public type that no export names."""
    fields = details([cause])
    return Change(
        kind="changed",
        package=context.release.package,
        soname=context.soname,
        architectures=tuple(sorted(arches)),
        reason="; ".join(fields["notes"]),
        file=context.views[0].template.path,
        **fields,
    )
