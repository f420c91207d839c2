"""Tells a number that stands for something from one that only counts or bounds the others."""

import re
from collections import defaultdict
from collections.abc import Mapping

from symtool.reconciler.types.layout import is_reserved_name

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTS = {"count", "cnt", "num", "nb", "nr", "n", "total", "max", "last", "sentinel"}
# These end many lists, but name real values too.
_ENDS = {"number", "end", "size", "limit", "len", "length", "top", "invalid", "unknown", "maximum"}
_OPPOSITES = {"max": "min", "last": "first"}
_MASKS = {"all", "mask"}
_BITS_OF_INT = 32


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def are_alike(old: int, new: int) -> bool:
    """An int holds -1 as it holds 0xffffffff."""
    return old == new or (min(old, new) < 0 and abs(old - new) == 1 << _BITS_OF_INT)


def is_wider_mask(name: str, old: int, new: int) -> bool:
    return old != new and old & new == old and not _MASKS.isdisjoint(words(name))


class Run:
    """The numbers of one enum or one family of macros. A name alone never makes a count."""

    def __init__(self, values: Mapping[str, int]) -> None:
        self._values = values
        self._names: dict[int, list[str]] = defaultdict(list)
        for name, value in values.items():
            self._names[value].append(name)
        self._words = {name: set(words(name)) for name in values}
        # A word that all of them have says nothing of one.
        shared = set.intersection(*self._words.values()) if len(values) > 1 else set()
        self._words = {name: spelled - shared for name, spelled in self._words.items()}

    def is_bound(self, name: str) -> bool:
        """Whether it is named as a count, and stands where one would: after all that it counts."""
        spelled = self._words[name]
        is_count = not spelled.isdisjoint(_COUNTS) or {"number", "of"} <= spelled
        return is_count and self._is_last(name) and not self._has_opposite(name)

    def may_be_bound(self, name: str) -> bool:
        is_named_so = not self._words[name].isdisjoint(_COUNTS | _ENDS) or is_reserved_name(name)
        return is_named_so and self._is_last(name)

    def _is_last(self, name: str) -> bool:
        value = self._values[name]
        # Another name for a real value marks the end of a range.
        is_alias = any(self._words[other].isdisjoint(_COUNTS) for other in self._names[value])
        following = self._names.get(value + 1, ())
        return (is_alias and len(self._names[value]) > 1) or all(
            not self._words[other].isdisjoint(_COUNTS | _ENDS) for other in following
        )

    def _has_opposite(self, name: str) -> bool:
        """OP_MAX right after OP_MIN is an operation."""
        opposite = {_OPPOSITES.get(word, word) for word in self._words[name]}
        previous = self._names.get(self._values[name] - 1, ())
        return len(previous) == 1 and self._words[previous[0]] == opposite != self._words[name]
