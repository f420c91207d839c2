"""Compares the values of enumerators."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence

from symtool.model.types import Constant, Type
from symtool.reconciler.types import numbering
from symtool.reconciler.types.differences import Difference, found, listed, resized
from symtool.reconciler.types.layout import is_reserved_name


def compare(old: Type, new: Type, constants: Mapping[str, Constant]) -> Iterator[Difference]:
    """Compare the enumerators of an enum.

    `constants` are the new release's: an enumerator may have become a macro.
    """
    before, after = old.enumerators, new.enumerators
    if old.size != new.size:
        yield resized(old, new)
    added = sorted(value for name, value in after.items() if name not in before)
    kept = {value for name, value in after.items() if before.get(name, value) == value}
    numbers = numbering.Numbers(before, old.name)
    last = set(list(before)[-1:]) & set(list(after)[-1:])
    settings, meaningful = set(numbering.settings(old)), set()
    for name, value in before.items():
        now = after.get(name, constants[name].value if name in constants else None)
        if name in settings:
            continue
        has_made_way = now is not None and _has_made_way(value, now, added)
        if (now is None or has_made_way) and numbers.is_bound(name):
            continue
        if is_reserved_name(name) and (now is None or name[-1].isdigit()):
            continue
        if now is not None and numbering.is_wider_mask(name, value, now):
            continue
        meaningful.add(value)
        if now is None:
            if value not in kept:
                yield found("enumerator-removed", "lost", name, what=name)
        elif not numbering.are_alike(value, now):
            is_mask = (
                value > 0 and value.bit_count() > 1 and value & now == value and numbers.are_flags
            )
            is_end = has_made_way and numbers.may_be_bound(name)
            # Values may come in several ranges, and then only its place shows that it is last.
            is_end |= (
                name in last and now > value and bool(added) and numbering.is_named_as_end(name)
            )
            doubt = "mask" if is_mask else "end-marker" if is_end else ""
            doubt = doubt or ("placeholder" if "obsolete" in numbering.words(name) else "")
            yield found("enumerator-changed", "changed", name, old=value, new=now, doubt=doubt)
    if gained := [n for n, value in after.items() if n not in before and value not in meaningful]:
        yield found("enumerator-added", "gained", names=listed(gained))


def markers(old: Type, new: Type) -> Iterator[Difference]:
    """The counts and masks that `compare` passes over. Only their names say that they are such.

    They are a finding of their own, so that allowing them hides no other.
    """
    before, after = old.enumerators, new.enumerators
    added = sorted(value for name, value in after.items() if name not in before)
    numbers, settings = numbering.Numbers(before, old.name), set(numbering.settings(old))
    for name, value in before.items():
        if (now := after.get(name, value)) == value or name in settings:
            continue
        is_end = _has_made_way(value, now, added) and numbers.is_bound(name)
        if is_end or numbering.is_wider_mask(name, value, now):
            doubt = "end-marker" if is_end else "mask"
            yield found("enumerator-changed", "changed", name, old=value, new=now, doubt=doubt)


def reused(old: Type, new: Type) -> Iterator[Difference]:
    """The lost enumerators whose value a new one has, unless that is plainly the same, renamed."""
    before, after = old.enumerators, new.enumerators
    added = {name: value for name, value in after.items() if name not in before}
    kept = {value for name, value in after.items() if before.get(name) == value}
    heirs = {value: name for name, value in added.items() if value not in kept}
    numbers = numbering.Numbers(before, old.name)
    lost = [name for name in before if name not in after and before[name] in heirs]
    for name in (
        name for name in lost if not is_reserved_name(name) and not numbers.is_bound(name)
    ):
        if added.get(numbering.successor(name, added)) != before[name]:
            yield found("enumerator-removed", "renamed", name, new=heirs[before[name]])


def _has_made_way(was: int, now: int, added: Sequence[int]) -> bool:
    """Whether it has moved on past new enumerators, or to the newest."""
    is_onwards = (now - was) * numbering.direction(was) > 0
    return is_onwards and bisect_left(added, min(was, now)) < bisect_right(added, max(was, now))
