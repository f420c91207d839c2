"""Compares the members of a class or enum as they are written."""

from collections.abc import Iterator

from symtool.reconciler.types import pairing
from symtool.scanner.headers.items import HeaderItem


def differing(old: HeaderItem, new: HeaderItem) -> tuple[list[HeaderItem], list[HeaderItem]]:
    """Return the members of each that the other lacks in that order.

    An enum may grow at its end.
    """
    before, after = _keys(old), _keys(new)
    if before == after or (old.kind == "enum" and before == after[: len(before)]):
        return [], []
    shared = set(before) & set(after)
    kept = [[key for key in side if key in shared] for side in (before, after)]
    shared -= {key for pair in zip(*kept, strict=False) if pair[0] != pair[1] for key in pair}
    return (
        [member for member, key in zip(old.members, before, strict=True) if key not in shared],
        [member for member, key in zip(new.members, after, strict=True) if key not in shared],
    )


def conditional(old: HeaderItem, new: HeaderItem) -> Iterator[tuple[HeaderItem, HeaderItem]]:
    """Yield the members that are written alike in both, under an #if of their own."""
    depth = len(old.conditions)
    if any(member.conditions[depth:] for member in old.members):
        after = dict(zip(_keys(new), new.members, strict=True))
        for member, key in zip(old.members, _keys(old), strict=True):
            if member.conditions[depth:] and key in after:
                yield member, after[key]


def namesakes(old: HeaderItem, new: HeaderItem) -> Iterator[tuple[HeaderItem, HeaderItem]]:
    """Yield both items, and each of their members that kept its name."""
    yield old, new
    after = {member.path: member for member in new.members}
    yield from ((member, after[member.path]) for member in old.members if member.path in after)


def _keys(holder: HeaderItem) -> list[object]:
    depth = len(holder.conditions)
    return [(m.conditions[depth:], pairing.content(m._replace(parts=()))) for m in holder.members]
