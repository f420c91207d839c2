"""Why symbols changed between two releases. One cause can reach many symbols."""

from collections.abc import Mapping, Set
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
    # Whether a program can meet it without importing a symbol that it reaches.
    is_compiled_in: bool = False


class TypeChanges(NamedTuple):
    """The causes that two releases of one library show on one architecture."""

    by_symbol: Mapping[str, tuple[Cause, ...]]
    # In constants, and in public types that no export names.
    unreached: tuple[Cause, ...] = ()
    # By id, those under which earlier releases of symtool had users accept the same change.
    former_ids: Mapping[str, Set[str]] = {}


def identify(*facts: object) -> str:
    """A Cause's id. Users store it, so the same facts must always give the same one."""
    import hashlib
    import json

    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]
