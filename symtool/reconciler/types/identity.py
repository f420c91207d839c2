"""The ids of changes to types. Users store them, so what goes into one must never change."""

from collections.abc import Iterable

from symtool.model.causes import identify
from symtool.model.types import RECORDS, TAGGED, Type
from symtool.reconciler.types import layout, vtables
from symtool.reconciler.types.differences import Difference, Fact, Pair

_DEEPEST = 6
# Each of these explains the later ones.
OF_LAYOUT = {"moved": "member-moved", "resized": "size-changed", "gained": "member-added"}


def identity(pair: Pair, differences: Iterable[Difference]) -> str:
    """The same from either source, and on each architecture where the same rules apply."""
    facts = {(d.fact[0], d.rule, *d.fact[1:]) for d in differences}
    return identify("rules", *subject_and_facts(pair, facts))


def subject_and_facts(pair: Pair, facts: set[Fact]) -> tuple[object, ...]:
    if pair.old.kind in RECORDS:
        # Which members an edit pushes aside varies by architecture; whether it does is enough.
        kinds = {kind for kind, *_ in facts}
        gravest = next((kind for kind in OF_LAYOUT if kind in kinds), "")
        facts = {fact for fact in facts if fact[0] not in OF_LAYOUT} | {(gravest,)}
    return pair.old.path, _declared(pair.old), _declared(pair.new), sorted(facts, key=repr)


def of_instances(ids: set[str]) -> str:
    """Return one id for all the instances of a template."""
    return identify(sorted(ids)) if len(ids) > 1 else min(ids)


def _declared(type_: Type) -> object:
    """Return what its declaration says, without the named types that are compared apart."""
    if type_.kind == "enum":
        return sorted(type_.enumerators.items())
    if type_.kind not in RECORDS:
        return _written(type_.target if type_.kind == "typedef" else type_)
    bases = [(base.type.bare.path, base.is_virtual) for base in type_.bases]
    members = [
        (member.name, _written(member.type), layout.is_packed(member))
        for member in layout.fields(type_, {base.name for base in type_.bases})
    ]
    virtuals = [method.name for method in vtables.declared(type_)]
    return bases, members, virtuals


def _written(type_: Type, depth: int = 0) -> object:
    if depth > _DEEPEST:
        return None
    if type_.kind == "pointer":
        return "*", _written(type_.target, depth + 1)
    if type_.kind == "array":
        return list(type_.dimensions), _written(type_.target, depth + 1)
    if type_.kind == "function":
        parts = [_written(part, depth + 1) for part in (type_.result, *type_.parameters)]
        return parts, type_.is_variadic, type_.this is None
    if type_.kind in ("integer", "float"):
        return " ".join(sorted(set(type_.name.replace("_Bool", "bool").split()) - {"int"}))
    return type_.path[-1]


def laid_out(type_: Type) -> object:
    """Return what it is to the machine, without the named types that are compared apart."""
    if type_.kind == "enum":
        return type_.size, sorted(type_.enumerators.items())
    if type_.kind not in RECORDS:
        return _shape(type_)
    members = [(f.name, f.offset, f.type.size, _shape(f.type)) for f in layout.fields(type_)]
    slots = sorted((slot, method.mangled) for slot, method in vtables.slots(type_).items())
    return type_.size, members, slots, [(_shape(b.type), b.is_virtual) for b in type_.bases]


def _shape(type_: Type, depth: int = 0) -> object:
    bare = type_.bare
    if depth > _DEEPEST:
        return None
    if bare.kind == "pointer":
        return "*", _shape(bare.target, depth + 1)
    if bare.kind == "array":
        return bare.length, _shape(bare.target, depth + 1)
    if bare.kind == "function":
        parts = [_shape(part, depth + 1) for part in (bare.result, *bare.parameters)]
        return parts, bare.is_variadic, bare.this is None
    if bare.kind in TAGGED:
        return bare.kind, bare.path[-1]
    return bare.kind, bare.size, bare.is_unsigned
