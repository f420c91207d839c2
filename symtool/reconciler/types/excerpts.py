"""Picks the few lines of a header that show how a declaration or a macro differs."""

import difflib
from collections.abc import Sequence

from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.written import Written
from symtool.system.text import shared_start

_LONGEST_DIFF, _LINES_KEPT, _WIDEST, _CONTEXT = 400, 20, 120, 30


def lines_of(written: Written, item: HeaderItem | None, are_same: bool) -> list[str]:
    """Return the lines to show of an item.

    `are_same` says that both releases have the same tokens, so that only an #if can differ.
    """
    if not item:
        return []
    lines = written.seen_lines(item) if item.has_inner_if and are_same else written.lines(item)
    lines = [*(" ".join(m.head) for m in item.members if m.name == "#pragma"), *lines]
    conditions = [f"#if {condition}" for condition in item.conditions]
    return [*(" ".join(words) for line in lines if (words := line.split())), *conditions]


def excerpt(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
    """The lines that differ, each after its sign. A long one begins near the difference."""
    pairs = zip(before, after, strict=False)
    start = next((n for n, (was, now) in enumerate(pairs) if was != now), 0)
    before, after = before[start : start + _LONGEST_DIFF], after[start : start + _LONGEST_DIFF]
    lines: list[str] = []
    for kind, *spans in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lost, gained = before[spans[0] : spans[1]], after[spans[2] : spans[3]]
        cut = shared_start(lost[0], gained[0]) - _CONTEXT if len(lost) == len(gained) == 1 else 0
        for sign, side in (("-", lost), ("+", gained)) if kind != "equal" else ():
            is_cut = cut > 0 and max(map(len, (*lost, *gained))) > _WIDEST
            lines += (f"{sign} ...{line[cut:]}" if is_cut else f"{sign} {line}" for line in side)
    return tuple(line[: 2 * _WIDEST] for line in lines[:_LINES_KEPT])
