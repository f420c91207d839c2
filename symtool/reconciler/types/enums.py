"""Compares the values of enumerators."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from symtool.reconciler.types.findings import Finding, listed
from symtool.reconciler.types.layout import is_reserved_name
from symtool.scanner.corpus import Type

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COUNTS = {"count", "cnt", "num", "number", "nb", "nr", "n", "total", "max", "last", "sentinel"}
# These end many lists, but name real values too.
_ENDS = {"end", "size", "limit", "len", "length", "top", "invalid", "unknown", "maximum"}
_MASKS = {"all", "mask"}


def compare(old: Type, new: Type) -> Iterator[Finding]:
    before, after = old.enumerators, new.enumerators
    if old.size != new.size:
        yield Finding("break", f"changed size from {old.size // 8} to {new.size // 8} bytes")
    added = sorted(value for name, value in after.items() if name not in before)
    kept = {value for name, value in after.items() if before.get(name, value) == value}
    meaningful = set()
    for name, value in before.items():
        words = {word.lower() for word in _WORD.findall(name)}
        now = after.get(name, value)
        # It has made way for new enumerators, or follows the newest.
        first = bisect_left(added, value)
        has_made_way = value < now and first < len(added) and added[first] <= now
        is_count = not words.isdisjoint(_COUNTS)
        if is_reserved_name(name) or (is_count and (has_made_way or name not in after)):
            continue
        if not words.isdisjoint(_MASKS) and now != value and now & value == value:
            continue
        meaningful.add(value)
        if now != value:
            is_end = has_made_way and not words.isdisjoint(_ENDS)
            yield Finding(
                "undecided" if is_end else "break", f"changed {name} from {value} to {now}"
            )
        elif value not in kept:
            yield Finding("undecided", f"lost {name}")
    if gained := [n for n, value in after.items() if n not in before and value not in meaningful]:
        yield Finding("extension", f"gained {listed(gained)}")
