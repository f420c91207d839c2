"""What a comparison of types is given, and what it finds."""

from typing import NamedTuple


class TypeChange(NamedTuple):
    is_compatible: bool
    reason: str


class HeaderTypes(NamedTuple):
    """What the old release's public headers show. Names have no scope or template arguments."""

    # Structs, classes, unions and enums with a body.
    defined: frozenset[str]
    # Those that some header declares without one.
    declared: frozenset[str]
    # Exports that no header declares.
    private: frozenset[str] = frozenset()
    # Whether every header was read.
    is_whole: bool = False
