"""Lets a change to a type or constant stand as a break only where something proves it."""

from collections.abc import Iterable
from dataclasses import replace

from symtool.evidence import witnesses
from symtool.evidence.readings import Headers
from symtool.model.causes import Cause, TypeChanges, effect_of

_UNPROVED = "unproved"


class TypeWitnesses:
    def __init__(self, old: Headers, new: Headers) -> None:
        self._old, self._new = old, new
        # By id, which is the same where an edit has the same effect. One architecture's will do.
        self._programs: dict[str, str] = {}
        self._tried: set[str] = set()

    def settled(self, changes: TypeChanges, arch: str) -> TypeChanges:
        """Return the changes with a witness for each break.

        One that has none is lowered to a review.
        """
        breaks = {cause.id: cause for cause in changes.causes if cause.effect == "break"}
        if not breaks:
            return changes
        self._prove((cause for cause in breaks.values() if cause.id not in self._tried), arch)
        self._tried.update(breaks)
        settled = {cause.id: self._settled(cause) for cause in breaks.values()}

        def each(causes: Iterable[Cause]) -> tuple[Cause, ...]:
            return tuple(settled[c.id] if c.effect == "break" else c for c in causes)

        by_symbol = {symbol: each(causes) for symbol, causes in changes.by_symbol.items()}
        return TypeChanges(by_symbol, each(changes.unreached))

    def _prove(self, causes: Iterable[Cause], arch: str) -> None:
        claims = [claim._replace(finding=cause.id) for cause in causes for claim in cause.claims]
        found = witnesses.of_assertions(self._old, self._new, claims, arch)
        for claim, witness in zip(claims, found, strict=True):
            if witness.status == "proved":
                self._programs.setdefault(claim.finding, witness.program)

    def _settled(self, cause: Cause) -> Cause:
        if cause.id in self._programs or cause.is_in_debug_information:
            return replace(cause, witness=self._programs.get(cause.id, ""))
        return replace(cause, doubt=_UNPROVED, effect=effect_of(cause.rule, _UNPROVED))
