"""Names the edit that upstream made to a struct, class or enum, from which the rest follows."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from symtool.model.types import RECORDS, Type
from symtool.reconciler.types import layout, vtables
from symtool.reconciler.types.differences import listed

_SHOWN = 2


def between(old: Type, new: Type) -> str:
    """Return words such as "gained `when` before `tag`", or "" if no part came, went or moved."""
    if old.kind == "enum":
        edits = [*of_names(list(old.enumerators), list(new.enumerators))]
    elif old.kind in RECORDS and not old.is_foreign:
        parts = zip(_parts(old), _parts(new), ("the base class ", "", "the virtual "), strict=True)
        edits = [edit for part in parts for edit in of_names(*part)]
    else:
        edits = []
    return ", ".join(edits[:_SHOWN]) + (", and so on" if len(edits) > _SHOWN else "")


def of_names(before: Sequence[str], after: Sequence[str], what: str = "") -> Iterator[str]:
    had, has = set(before), set(after)
    position = 0
    for is_new, run in groupby(after, lambda name: name not in had):
        names = list(run)
        position += len(names)
        if is_new:
            place = f"before `{after[position]}`" if position < len(after) else "at its end"
            yield f"gained {what}{_quoted(names)}" + (f" {place}" if had & has else "")
    if lost := [name for name in before if name not in has]:
        yield f"lost {what}{_quoted(lost)}"
    kept = zip((n for n in before if n in has), (n for n in after if n in had), strict=False)
    if swapped := next(((was, now) for was, now in kept if was != now), None):
        yield f"now has {what}`{swapped[1]}` before `{swapped[0]}`"


def _parts(record: Type) -> tuple[list[str], ...]:
    bases = [base.name for base in record.bases]
    members = [member.name for member in layout.fields(record, bases) if member.name]
    return bases, members, [f"{method.name}()" for method in vtables.declared(record)]


def _quoted(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names])
