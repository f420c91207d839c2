"""What a reconciliation reports, and what the maintainer lets it do."""

from dataclasses import dataclass, replace
from typing import Literal

from symtool.model.causes import Cause

ChangeKind = Literal[
    "added", "removed", "bump", "changed", "arch", "library-added", "library-removed", "tag"
]
Category = Literal["interface", "incidental", "volatile"]
Declared = Literal["public", "inline", "private"]

# Stands for the package version when nothing gave it. It is an error only if it must be written.
UNKNOWN_VERSION = "?"


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One difference between a symbols file and the builds. docs/json.md describes the fields."""

    kind: ChangeKind
    package: str
    soname: str
    symbol: str | None = None
    demangled: str | None = None
    minver: str | None = None
    architectures: tuple[str, ...] = ()
    absent_on: tuple[str, ...] = ()
    category: Category = "interface"
    reason: str = ""
    file: str | None = None
    line: int | None = None
    counterpart: str | None = None
    twin: str | None = None
    users: tuple[str, ...] = ()
    fails: bool = False
    blocked: bool = False
    # The parts of `reason`, but for what `counterpart` says.
    notes: tuple[str, ...] = ()
    category_reason: str = ""
    declared: Declared | None = None
    header: str | None = None
    header_line: int | None = None
    predicted_on: tuple[str, ...] = ()
    cause: str | None = None
    causes: tuple[Cause, ...] = ()
    # For a loss: whether programs that were built against the previous release can rely on it.
    was_released: bool = False
    # What `symtool accept` takes, for a loss that no symbols file can record.
    id: str | None = None
    # What mends it, where no command does.
    remedy: str = ""


def is_break(change: Change) -> bool:
    """Whether programs that were built against the previous release are known to be at risk."""
    if change.causes:
        return any(cause.effect == "break" and not cause.accepted for cause in change.causes)
    return change.fails and change.was_released


@dataclass(frozen=True)
class UpdateOptions:
    """What the maintainer allows beyond the edits that are always safe."""

    accept_removals: bool = False
    prune: bool = False
    subst: bool = False
    mark_optional: bool = False
    mark_private: bool = False
    mark_existing: bool = False
    # The SONAMEs from which no removal is accepted, whatever `accept_removals` says.
    protected: frozenset[str] = frozenset()

    def for_library(self, soname: str) -> "UpdateOptions":
        if soname in self.protected:
            return replace(self, accept_removals=False, prune=False)
        return self

    def marks(self, reason: str) -> bool:
        """Whether a symbol may be tagged (optional=REASON) for this reason."""
        return self.mark_private if reason == "private" else self.mark_optional and bool(reason)
