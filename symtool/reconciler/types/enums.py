"""Compares the values of enumerators."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

from symtool.model.causes import Effect
from symtool.model.types import Constant, Type
from symtool.reconciler.types import numbering
from symtool.reconciler.types.differences import Difference, listed
from symtool.reconciler.types.layout import is_reserved_name


def compare(old: Type, new: Type, constants: Mapping[str, Constant]) -> Iterator[Difference]:
    """`constants` are the new release's: an enumerator may have become a macro."""
    before, after = old.enumerators, new.enumerators
    if old.size != new.size:
        text = f"changed size from {old.size // 8} to {new.size // 8} bytes"
        yield Difference("break", text, ("resized",))
    added = sorted(value for name, value in after.items() if name not in before)
    kept = {value for name, value in after.items() if before.get(name, value) == value}
    run = numbering.Run(before, old.name)
    settings, meaningful = set(numbering.settings(old)), set()
    for name, value in before.items():
        now = after.get(name, constants[name].value if name in constants else None)
        if name in settings:
            continue
        if run.is_bound(name):
            # It has made way for new enumerators, follows the newest, or is gone.
            first = bisect_left(added, value)
            if now is None or (value < now and first < len(added) and added[first] <= now):
                continue
        if is_reserved_name(name) and (now is None or name[-1].isdigit()):
            continue
        if now is not None and numbering.is_wider_mask(name, value, now):
            continue
        meaningful.add(value)
        if now is None:
            if value not in kept:
                yield Difference("undecided", f"lost {name}", ("lost", name))
        elif not numbering.are_alike(value, now):
            effect: Effect = "undecided" if value < now and run.may_be_bound(name) else "break"
            yield Difference(effect, f"changed {name} from {value} to {now}", ("changed", name))
    if gained := [n for n, value in after.items() if n not in before and value not in meaningful]:
        yield Difference("extension", f"gained {listed(gained)}", ("gained",))
