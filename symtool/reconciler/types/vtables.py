"""Compares the slots of a class's virtual functions."""

from collections.abc import Iterator

from symtool.reconciler.types.findings import Finding, Pair, listed
from symtool.reconciler.types.layout import is_reserved_name
from symtool.scanner.corpus import LONGEST_CHAIN, Method, Type


def compare(old: Type, new: Type) -> Iterator[Finding | Pair]:
    before, after = slots(old), slots(new)
    old_places = {method.mangled: slot for slot, method in before.items()}
    places = {method.mangled: slot for slot, method in after.items()}
    old_names, names = ({method.name for method in side.values()} for side in (before, after))
    # A base class that the debug information only names has slots that we cannot see.
    is_whole = all(found.is_defined for side in (old, new) for found in _lineage(side))
    for method in old.methods:
        if method.slot is None or is_reserved_name(method.name):
            continue
        what, heir = f"its virtual function {method.name}", after.get(method.slot)
        if (slot := places.get(method.mangled, method.slot)) != method.slot:
            yield Finding("break", f"moved {what} from slot {method.slot} to {slot}")
        elif heir is None:
            yield from [Finding("break", f"lost {what}")] if is_whole else ()
        elif heir.name != method.name and (heir.name in old_names or method.name in names):
            yield Finding("break", f"gave the slot of {what} to {heir.name}")
        else:
            yield Pair(method.type, heir.type)
    gained = [m for m in new.methods if m.slot is not None and m.mangled not in old_places]
    if appended := [method.name for method in gained if method.slot not in before and is_whole]:
        text = f"gained the virtual function {listed(appended)}, which programs' subclasses lack"
        yield Finding("undecided", text)


def slots(record: Type) -> dict[int, Method]:
    """Its primary vtable, with what it inherits."""
    return {
        method.slot: method
        for ancestor in reversed(_lineage(record))
        for method in ancestor.methods
        if method.slot is not None
    }


def _lineage(record: Type) -> list[Type]:
    """The class, and the bases that share its vtable pointer."""
    found: list[Type] = []
    pending = [record]
    while pending and len(found) < LONGEST_CHAIN:
        found.append(pending.pop())
        pending += [b.type.bare for b in found[-1].bases if not b.offset and not b.is_virtual]
    return found
