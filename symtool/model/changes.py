"""What a reconciliation reports, and what the maintainer lets it do."""

from dataclasses import dataclass, field, replace
from typing import Literal

from symtool.model.causes import Cause
from symtool.model.rules import Outcome

ChangeKind = Literal[
    "library-removed", "changed", "removed", "packaging", "library-added", "bump", "arch", "added",
    "tag",
]  # fmt: skip
Category = Literal["interface", "incidental", "volatile"]
Declared = Literal["public", "inline", "private"]

# Stands for the package version when nothing gave it. It is an error only if it must be written.
UNKNOWN_VERSION = "?"


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One difference between a symbols file and the builds. docs/json.md describes the fields."""

    kind: ChangeKind
    rule: str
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
    # Only planning/verdict.py sets these three.
    outcome: Outcome = "advice"
    fails: bool = False
    used_by: tuple[str, ...] = ()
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
    # For a loss: what `symtool accept` and `symtool witness` take.
    id: str | None = None
    # The maintainer's reason, if debian/symtool.toml accepts it, and whether an [[allow]] does.
    accepted: str | None = None
    is_allowed: bool = False
    # For a loss: whether the symbols file already has it as #MISSING.
    is_recorded: bool = False
    # What mends it, where no command does.
    remedy: str = ""
    # For a loss: a program that needs the symbol, or else why none is known.
    witness: str = ""
    doubt: str = ""
    # The JSON leaves these out. Whether the file or a program needs a name that some build
    # lacks, and whether dpkg-gensymbols fails on its line.
    is_required: bool = field(default=False, repr=False)
    has_failing_line: bool = field(default=False, repr=False)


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
