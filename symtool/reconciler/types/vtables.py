"""Compares the slots of a class's virtual functions."""

from collections.abc import Iterator

from symtool.model.types import LONGEST_CHAIN, Method, Type
from symtool.reconciler.types.differences import Difference, Pair, found, listed
from symtool.reconciler.types.layout import is_reserved_name

_RULE = "virtual-slot-changed"


def compare(old: Type, new: Type) -> Iterator[Difference | Pair]:
    results = list(_functions(old, new))
    yield from results
    was, now = _destructor_slot(old), _destructor_slot(new)
    is_said = any(isinstance(r, Difference) and r.effect == "break" for r in results)
    if was is not None and was != now and not is_said:
        yield found(_RULE, "destructor slot", verb="lost" if now is None else "moved")


def _functions(old: Type, new: Type) -> Iterator[Difference | Pair]:
    before, after = slots(old), slots(new)
    old_places = {method.mangled: slot for slot, method in before.items()}
    places = {method.mangled: slot for slot, method in after.items()}
    old_names, names = ({method.name for method in side.values()} for side in (before, after))
    # A base class that the debug information only names has slots that we cannot see.
    is_whole = all(ancestor.is_defined for side in (old, new) for ancestor in _lineage(side))
    for was, method in _declared_slots(old):
        # It gives way to a real one, or is numbered anew.
        if is_reserved_name(method.name) and (
            method.name not in names or method.name[-1].isdigit()
        ):
            continue
        heir = after.get(was)
        if (slot := places.get(method.mangled, was)) != was:
            yield found(_RULE, "virtual moved", method.name, old=was, new=slot)
        elif heir is None:
            if is_whole:
                yield found(_RULE, "virtual lost", method.name)
        elif heir.name != method.name and (heir.name in old_names or method.name in names):
            yield found(_RULE, "virtual replaced", method.name, new=heir.name)
        else:
            # It is called through a pointer.
            yield Pair(method.type, heir.type, is_indirect=True)
    appended = [
        method.name
        for slot, method in _declared_slots(new)
        if method.mangled not in old_places and slot not in before and is_whole
    ]
    if appended:
        yield found("virtual-function-added", "virtual appended", names=listed(appended))


def declared(record: Type) -> list[Method]:
    """The virtual functions that it declares itself, but for its destructor, by slot."""
    return [method for _, method in _declared_slots(record)]


def slots(record: Type) -> dict[int, Method]:
    """Return its primary vtable, with what it inherits."""
    return dict(
        pair for ancestor in reversed(_lineage(record)) for pair in _declared_slots(ancestor)
    )


def length(record: Type) -> int:
    """Return how many slots its primary vtable has. A destructor takes two."""
    methods = (method for ancestor in _lineage(record) for method in ancestor.methods)
    return max((m.slot + 1 + m.is_destructor for m in methods if m.slot is not None), default=0)


def _declared_slots(record: Type) -> list[tuple[int, Method]]:
    virtual = ((m.slot, m) for m in record.methods if m.slot is not None and not m.is_destructor)
    return sorted(virtual, key=lambda pair: pair[0])


def _destructor_slot(record: Type) -> int | None:
    methods = (method for ancestor in _lineage(record) for method in ancestor.methods)
    return next((m.slot for m in methods if m.is_destructor and m.slot is not None), None)


def _lineage(record: Type) -> list[Type]:
    """The class, and the bases that share its vtable pointer."""
    lineage: list[Type] = []
    pending = [record]
    while pending and len(lineage) < LONGEST_CHAIN:
        lineage.append(pending.pop())
        pending += [b.type.bare for b in lineage[-1].bases if not b.offset and not b.is_virtual]
    return lineage
