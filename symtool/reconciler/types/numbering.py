"""Tells a number that stands for something from one that only counts or bounds the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from symtool.model.types import Type
from symtool.reconciler.types.layout import is_reserved_name

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTS = {"count", "cnt", "num", "nb", "nr", "n", "total", "max", "last", "sentinel"}
# These end many lists, but name real values too.
_ENDS = {"number", "end", "size", "limit", "len", "length", "top", "invalid", "unknown", "maximum"}
_ITEMS = {"value", "val", "enum", "type", "id", "code", "entry", "item", "index", "plus", "one"}
# Beside these, NEXT is a movement, and not the next free number.
_CURSOR = {"prev", "previous", "first", "cur", "current"}
_OPPOSITES = {"max": "min", "last": "first"}
_RELEASE = {
    *("version", "ver", "vers", "vernum", "major", "minor", "micro", "nano", "patch", "patchlevel"),
    *("revision", "rev", "release", "build", "date", "year", "month", "day", "abi", "api"),
    *("age", "current", "latest", "serial", "soversion", "subminor", "tweak", "since"),
}
_LIMITS = {
    *("max", "maximum", "min", "minimum", "limit", "default", "size", "sizeof", "len", "length"),
    *("count", "num", "number", "total", "last", "bytes", "bits", "timeout"),
}
# As in MAXPATH and BUFSIZ.
_JOINED_LIMIT = re.compile(r"^max|(max|len|size?)$")
_CHOICES = {"default", "current", "latest"}
_BITS_OF_INT = 32
# It keeps the work linear.
_RIVALS = 200


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_of_release(name: str) -> bool:
    """Whether it is named as a version, a date or a build's number."""
    return not _RELEASE.isdisjoint(words(name)) or "version" in name.lower()


def is_setting(name: str) -> bool:
    """Whether it is named as that, or as a limit or default."""
    is_limit = any(word in _LIMITS or _JOINED_LIMIT.search(word) for word in words(name))
    return is_limit or _is_of_release(name)


def is_named_as_end(name: str) -> bool:
    """Whether it is named like FOO_END_OF_LIST, FOO_LASTONE or FOO_FENCE."""
    return any(re.fullmatch(r"end|last\w*|\w*fence", word) for word in words(name))


def settings(enum: Type) -> list[str]:
    """The enumerators that stand for nothing of their own."""
    uses = Counter(enum.enumerators.values())
    is_list_of_limits = not enum.name and all(map(is_setting, enum.enumerators))
    return [
        name
        for name, value in enum.enumerators.items()
        if (uses[value] > 1 and not _CHOICES.isdisjoint(words(name)))
        or (is_list_of_limits and (_is_of_release(name) or not uses[value - 1] + uses[value + 1]))
    ]


def successor(name: str, added: Iterable[str]) -> str:
    """The new name that is most like a lost one, if any is much like it."""
    own, spelled = _letters(name), {_letters(other): other for other in added}
    holding = [other for other in spelled if other.endswith(own) or own.endswith(other)]
    like = get_close_matches(own, holding, 1, 0) or get_close_matches(
        own, list(spelled)[:_RIVALS], 1
    )
    return spelled[like[0]] if like else ""


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def direction(value: int) -> int:
    """Return the step to the next code. Error codes count downwards."""
    return -1 if value < 0 else 1


def are_alike(old: int, new: int) -> bool:
    """Whether both are the same value. An int holds -1 as it holds 0xffffffff."""
    return old == new or (min(old, new) < 0 and abs(old - new) == 1 << _BITS_OF_INT)


def is_wider_mask(name: str, old: int, new: int) -> bool:
    is_named_so = any(word == "all" or word.endswith("mask") for word in words(name))
    return is_named_so and old != new and old & new == old


class Numbers:
    """The numbers of one enum or one family of macros. A name alone never makes a count."""

    def __init__(self, values: Mapping[str, int], title: str = "") -> None:
        self._values = values
        self._names: dict[int, list[str]] = defaultdict(list)
        for name, value in values.items():
            self._names[value].append(name)
        self._words = {name: set(words(name)) for name in values}
        uses = Counter(word for name in values for word in words(name)[:-1])
        # What a count may be said to be of.
        self._counted = {*_ITEMS, *words(title), *(word for word in uses if uses[word] > 1)}
        self._has_cursor = any(not _CURSOR.isdisjoint(spelled) for spelled in self._words.values())
        self.are_flags = (
            2 * sum(value.bit_count() == 1 for value in self._names) > len(self._names) + 2
        )
        # A word that all of them have says nothing of one.
        shared = set.intersection(*self._words.values()) if len(values) > 1 else set()
        self._words = {name: spelled - shared for name, spelled in self._words.items()}

    def is_bound(self, name: str) -> bool:
        """Whether it is named as a count, and stands where one would: after all that it counts."""
        return self._is_count(name) and self._is_last(name) and not self._has_opposite(name)

    def may_be_bound(self, name: str) -> bool:
        is_named_so = not self._words[name].isdisjoint(_COUNTS | _ENDS) or is_reserved_name(name)
        later = self._names.get(self._values[name] + 1, ())
        # A dummy may follow it, as C89 allows no comma at the end.
        return is_named_so and (self._is_last(name) or all(map(is_reserved_name, later)))

    def _is_count(self, name: str) -> bool:
        """Whether it is named as a count, like NUM_KEYS and unlike KEY_NUM_LOCK."""
        spelled, last = self._words[name], "".join(words(name)[-1:])
        if spelled.isdisjoint(_COUNTS):
            is_next = "next" in spelled and (last in _ITEMS or last == "next")
            return {"number", "of"} <= spelled or (is_next and not self._has_cursor)
        return "last" in spelled or last.endswith("s") or last in self._counted | _COUNTS | _ENDS

    def _is_last(self, name: str) -> bool:
        value = self._values[name]
        # Another name for a real value marks the end of a range.
        is_alias = any(self._words[other].isdisjoint(_COUNTS) for other in self._names[value])
        is_flag = value > 2 and not value & (value - 1) and value - 1 not in self._names
        following = self._names.get(value * 2 if is_flag else value + direction(value), ())
        return (is_alias and len(self._names[value]) > 1) or all(
            not self._words[other].isdisjoint(_COUNTS | _ENDS) for other in following
        )

    def _has_opposite(self, name: str) -> bool:
        """Whether it follows its opposite. OP_MAX right after OP_MIN is an operation."""
        opposite = {_OPPOSITES.get(word, word) for word in self._words[name]}
        previous = self._names.get(self._values[name] - 1, ())
        return len(previous) == 1 and self._words[previous[0]] == opposite != self._words[name]
