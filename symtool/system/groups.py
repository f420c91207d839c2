"""Sorts items into groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> defaultdict[_Key, list[_Item]]:
    """Group the items by key. The groups, and the items in each, keep their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
