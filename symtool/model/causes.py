"""Why symbols changed between two releases. One cause can reach many symbols."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from symtool.model.rules import RULES, Outcome
from symtool.model.witness import Claim

# An extension harms no old program, though a new one may need it.
Effect = Literal["break", "undecided", "extension", "harmless"]
EFFECTS: tuple[Effect, ...] = ("break", "undecided", "extension", "harmless")
OUTCOME_OF: Mapping[Effect, Outcome] = {
    "break": "breaks",
    "undecided": "review",
    "extension": "advice",
    "harmless": "harmless",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """One change to a type, a signature, a constant or a variable. See docs/json.md."""

    rule: str
    effect: Effect
    # It rests on the rule and the facts, never on the wording, the outcome or the place.
    id: str
    # Such as "struct foo" and "grew from 16 to 24 bytes".
    subject: str
    detail: str
    header: str | None = None
    header_line: int | None = None
    # A key of DOUBTS: why it needs review although its rule can be a break.
    doubt: str = ""
    # The maintainer's reason, if debian/symtool.toml accepts it, and whether an [[allow]] does.
    accepted: str | None = None
    is_allowed: bool = False
    # The lines for that file that would accept it.
    to_accept: tuple[str, ...] = ()
    # Whether a program can meet it without importing a symbol that it reaches.
    is_compiled_in: bool = False
    # A program that succeeds when it is built against the old release, and not against the new.
    witness: str = ""
    # The lines of the headers that differ, each after "- " or "+ ".
    excerpt: tuple[str, ...] = ()
    text: str = field(init=False)
    # The JSON leaves out the rest. An [[allow]] must cover the other rules that apply too.
    other_rules: tuple[str, ...] = field(default=(), repr=False)
    # What the keys `type` and `symbol` of an [[allow]] match, beside the symbols that it reaches.
    type_name: str = field(default="", repr=False)
    names: tuple[str, ...] = field(default=(), repr=False)
    # What could prove a break: any of these claims, or both builds' debug information.
    claims: tuple[Claim, ...] = field(default=(), repr=False, compare=False)
    is_in_debug_information: bool = field(default=False, repr=False, compare=False)
    # The ids that earlier releases of symtool printed for it.
    former_ids: frozenset[str] = field(default=frozenset(), repr=False, compare=False)

    def __post_init__(self) -> None:
        place = f" ({self.header}:{self.header_line})" if self.header else ""
        object.__setattr__(self, "text", f"{self.subject} {self.detail}{place}")

    @property
    def needs_decision(self) -> bool:
        return self.effect in ("break", "undecided") and not self.accepted


class TypeChanges(NamedTuple):
    """The causes that two releases of one library show on one architecture."""

    by_symbol: Mapping[str, tuple[Cause, ...]]
    # Those that no export names: of constants, inline code, public types and the whole library.
    unreached: tuple[Cause, ...] = ()

    @property
    def causes(self) -> list[Cause]:
        """All its causes. One is listed once for each symbol that it reaches."""
        return [cause for causes in (*self.by_symbol.values(), self.unreached) for cause in causes]

    def with_unreached(self, causes: Iterable[Cause]) -> "TypeChanges":
        return self._replace(unreached=(*self.unreached, *causes))


def effect_of(rule: str, doubt: str = "") -> Effect:
    """The rule's own, unless a doubt lowers a break."""
    effect = next(effect for effect in EFFECTS if OUTCOME_OF[effect] == RULES[rule].outcome)
    return "undecided" if doubt and effect == "break" else effect


def identify(*facts: object) -> str:
    """The id of a finding. Users store it, so the same facts must always give the same one."""
    import hashlib
    import json

    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]
