"""Why symbols changed between two releases. One cause can reach many symbols."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

# An extension harms no old program, though a new one may need it.
Effect = Literal["break", "undecided", "extension"]
EFFECTS: tuple[Effect, ...] = ("break", "undecided", "extension")


@dataclass(frozen=True, slots=True)
class Cause:
    """One change to a type, a signature or a variable."""

    effect: Effect
    # Such as "struct foo grew from 16 to 24 bytes (foo.h:12)".
    text: str
    # Depends on what changed from and to what, never on the wording or the place.
    id: str
    # The maintainer's reason, if debian/symtool.toml accepts it.
    accepted: str | None = None
    # The lines for that file that would accept it.
    to_accept: tuple[str, ...] = ()


class TypeChanges(NamedTuple):
    """The causes that two releases of one library show."""

    by_symbol: Mapping[str, tuple[Cause, ...]]
    # In public types that no export names.
    unreached: tuple[Cause, ...] = ()


def identify(*facts: object) -> str:
    """A Cause's id. Users store it, so the same facts must always give the same one."""
    import hashlib
    import json

    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]
