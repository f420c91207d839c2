"""How the types that a symbol reaches differ between two releases."""

from typing import NamedTuple


class TypeChange(NamedTuple):
    is_compatible: bool
    reason: str
