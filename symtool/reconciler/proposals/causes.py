"""Turns causes into what a change reports, with the maintainer's decisions applied."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from symtool.model.causes import EFFECTS, Cause
from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.model.settings import Acceptance
from symtool.reconciler.proposals import allowances
from symtool.reconciler.proposals.context import Context

_CAUSES_IN_REASON = 3


class Decisions:
    def __init__(self, context: Context) -> None:
        self._context = context
        release = context.release.version.replace(UNKNOWN_VERSION, "")
        self._blank = Acceptance(library=context.soname, id="", reason="", release=release)
        self.types = {
            arch: changes
            for (arch, soname), changes in context.evidence.types.items()
            if soname == context.soname
        }
        accepted = context.release.accepted
        self._reasons = {a.id: a.reason for a in accepted if a.library == context.soname}
        # A former id can differ between architectures, and accepts the change on all.
        for changes in self.types.values() if self._reasons else ():
            for cause in changes.causes:
                self._migrate(cause)
        self._applied: dict[tuple[str, str], Cause] = {}
        self._arches: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._built = {a for a in context.arches if context.evidence.baseline(a, context.soname)}
        self._compared = self._built | self.types.keys()

    def applied_to(self, cause: Cause, arch: str, symbol: str = "") -> Cause:
        """Return the cause with the reason for which it is accepted, or with the lines that would
        accept it.
        """
        key = cause.id, cause.effect
        self._arches[key].add(arch)
        if key not in self._applied:
            self._migrate(cause)
            reason = self._reasons.get(cause.id)
            lines = () if reason else replace(self._blank, id=cause.id, change=cause.text).as_toml()
            self._applied[key] = replace(cause, accepted=reason, to_accept=lines)
        cause = self._applied[key]
        if not cause.accepted and (reason := self._allowance(cause, symbol)):
            return replace(cause, accepted=reason, is_allowed=True, to_accept=())
        return cause

    def placed(self, cause: Cause) -> Cause:
        """Name the cause's architectures, unless it holds on all.

        Call it after `applied_to` for each.
        """
        arches = self._arches[cause.id, cause.effect]
        # Only what the headers show can be known for an architecture that was not built.
        others = (self._compared if cause.header else self._built) - arches
        if not others:
            return cause
        is_most = 2 * len(others) < len(arches)
        place = ["all but", *sorted(others)] if is_most else sorted(arches)
        return replace(cause, detail=f"{cause.detail} on {' '.join(place)}")

    def _migrate(self, cause: Cause) -> None:
        for former in sorted(cause.former_ids & self._reasons.keys()):
            self._reasons.setdefault(cause.id, self._reasons[former])

    def _allowance(self, cause: Cause, symbol: str) -> str | None:
        allowed = self._context.release.allowed
        if cause.effect == "extension":
            # To allow an extension is to decline its minimum version, which takes its rule's name.
            allowed = [one for one in allowed if one.globs.get("rule") == cause.rule]
        if not allowed:
            return None
        names = allowances.names(symbol, self._context.demangler(symbol), cause.header)
        names["type"] = [cause.type_name, cause.type_name.partition("<")[0]]
        rules = [cause.rule, *cause.other_rules]
        # Each of a family of constants must be allowed.
        each = [{**names, "symbol": [name]} for name in cause.names] or [names]
        reasons = [allowances.reason(allowed, rules, known) for known in each]
        return reasons[0] if all(reasons) else None


def details(causes: Iterable[Cause]) -> dict[str, Any]:
    """The fields of a change that has these causes."""
    ordered = sorted(set(causes), key=lambda c: (bool(c.accepted), EFFECTS.index(c.effect), c.text))
    notes = [f"accepted: {c.text}" if c.accepted else c.text for c in ordered[:_CAUSES_IN_REASON]]
    first = ordered[0]
    return {
        "rule": first.rule,
        "notes": tuple(notes),
        "cause": first.text,
        "causes": tuple(ordered),
    }


def without_symbol(context: Context, cause: Cause, arches: Iterable[str]) -> Change:
    """Return the change for a cause that reaches no symbol."""
    fields = details([cause])
    return Change(
        kind="changed",
        package=context.release.package,
        soname=context.soname,
        architectures=tuple(sorted(arches)),
        reason="; ".join(fields["notes"]),
        file=context.views[0].template.path if context.sections else None,
        **fields,
    )
