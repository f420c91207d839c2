"""Compares what a declaration promises beyond its layout. Only headers show it."""

from collections.abc import Iterator

from symtool.model.types import LONGEST_CHAIN, RECORDS, Type
from symtool.reconciler.types import layout
from symtool.reconciler.types.differences import Difference, found, now

_RULE = "qualifier-changed"


def compare(old: Type, new: Type, is_exported: bool) -> Iterator[Difference]:
    """Yield the changes of qualifiers. `is_exported` marks a function that programs only call."""
    if old.kind == "typedef":
        yield from _of_target("its type", old.target, new.target)
        if old.target.kind == new.target.kind == "function":
            yield from compare(old.target, new.target, False)
        elif old.bare.element.kind == new.bare.element.kind == "function":
            yield from compare(old.bare.element, new.bare.element, False)
    elif old.kind == "function":
        for number, types in enumerate(zip(old.parameters, new.parameters, strict=False), 1):
            yield from _of_target(f"its parameter {number}", *types, may_gain=is_exported)
        yield from _of_target("its result", old.result, new.result)
    elif old.kind in RECORDS:
        after = {member.name: member for member in layout.fields(new, _bases(new))}
        for member in layout.fields(old, _bases(old)):
            if member.name in after and not member.is_private and not layout.is_reserved(member):
                what = f"its member {member.name}"
                yield from _of_target(what, member.type, after[member.name].type)
    for word in sorted(old.qualifiers ^ new.qualifiers):
        # Old programs rely on what the library promised. An override makes no promise of its own.
        is_gained = word in new.qualifiers
        if is_gained == (word == "final") or (is_gained and not is_exported):
            yield found(_RULE, "qualifier", word, now=now(is_gained))


def _bases(record: Type) -> set[str]:
    return {base.name for base in record.bases}


def _of_target(what: str, old: Type, new: Type, may_gain: bool = False) -> Iterator[Difference]:
    """Compare the qualifiers of what a pointer leads to."""
    for _ in range(LONGEST_CHAIN):
        # A typedef answers for itself.
        if old.kind == new.kind == "typedef" and old.qualified == new.qualified:
            return
        old, new = old.bare, new.bare
        if old.kind != new.kind or old.kind not in ("pointer", "array"):
            return
        for word in sorted(old.qualifiers ^ new.qualifiers):
            if word in old.qualifiers or not may_gain:
                yield found(_RULE, "target", what, word, now=now(word in new.qualifiers))
        old, new = old.target, new.target
