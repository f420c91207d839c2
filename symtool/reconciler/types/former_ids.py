"""The ids that earlier releases of symtool printed. They go on accepting what they accepted."""

import re
from collections.abc import Iterable, Sequence, Set
from typing import TYPE_CHECKING

from symtool.model.causes import identify
from symtool.reconciler.types import layout
from symtool.reconciler.types.differences import Difference, Fact, Pair, found
from symtool.reconciler.types.identity import identity, laid_out, of_instances, subject_and_facts

if TYPE_CHECKING:
    from symtool.reconciler.types.comparison import ChangedType

# How the first ids spelled what only headers show.
_FIRST_WORDING = {
    "width": "changed its member {} from {} to {} bits",
    "alignment": "changed its alignment from {} to {} bytes",
    "destructor": "{} a destructor or copy constructor, which changes how it is passed",
    "convention": "changed its calling convention",
    "reordered": "reordered its parameters to ({})",
}
# What those ids were blind to. A change that has any of it was not the one accepted.
_UNSEEN_AT_FIRST = {"bit-field", "attribute", "copying", "read-only", "destructor slot", "bound"}
_NATURES = {"FUNC": "a function", "OBJECT": "a variable", "TLS": "a thread-local variable"}


def of_types(
    instances: Sequence["ChangedType"],
    in_headers: Sequence["ChangedType"],
    in_debug_information: Sequence[tuple[Pair, Sequence[Difference]]],
) -> frozenset[str]:
    """Return the ids that earlier releases of symtool printed for a changed type.

    The first ids had the layout from either source. The second had the declarations.
    """
    guessed = list(map(_with_guessed_registers, instances))
    generations = (
        {_first(changed.pair, changed.differences) for changed in in_headers},
        {_first(*view) for view in in_debug_information},
        *({_second_id(changed) for changed in each} for each in (instances, guessed)),
        {identity(changed.pair, changed.differences) for changed in guessed},
    )
    return frozenset(of_instances(ids) for ids in generations if ids)


def of_constants(facts: object) -> frozenset[str]:
    return frozenset([identify("constants", facts)])


def of_losses(soname: str, symbols: Set[str], harmless: Iterable[str]) -> set[str]:
    """Return the ids that earlier releases of symtool printed for these losses.

    A lost name that ends as Fortran's do once counted as interface, even for a variable.
    """
    counted = {*symbols, *(symbol for symbol in harmless if re.match(r"[a-z]\w*_@", symbol))}
    return {identify("lost", soname, sorted(lost)) for lost in (symbols, counted)}


def of_export(symbol: str, old: str | int, new: str | int) -> frozenset[str]:
    """Return the earlier id of a change to a symbol's ELF type or size."""
    return frozenset([identify(symbol, _NATURES.get(str(old), old), _NATURES.get(str(new), new))])


def _first(pair: Pair, differences: Sequence[Difference]) -> str:
    beyond_layout = sorted(
        _FIRST_WORDING.get(str(kind), str(kind)).format(*details)
        for kind, *details in (difference.fact for difference in differences)
        if kind in _FIRST_WORDING or kind in _UNSEEN_AT_FIRST
    )
    return identify("::".join(pair.old.path), laid_out(pair.old), laid_out(pair.new), beyond_layout)


def _with_guessed_registers(changed: "ChangedType") -> "ChangedType":
    """Return the change as earlier releases of symtool saw it.

    Earlier releases guessed at the registers, and did not ask the compiler.
    """
    old, new, moved = changed.pair.old, changed.pair.new, found("passing-changed", "registers")
    others = [difference for difference in changed.differences if difference.fact != moved.fact]
    is_guessed = old.size == new.size and not layout.has_same_floating_words(old, new)
    return changed._replace(differences=[*others, moved]) if is_guessed else changed


def _second_id(changed: "ChangedType") -> str:
    return identify(*subject_and_facts(changed.pair, set(map(_second, changed.differences))))


def _second(difference: Difference) -> Fact:
    """Return a fact as the second generation of ids had it.

    A change of type had its severity in the id, and the last word for its place.
    """
    kind, *names = difference.fact
    effect = "undecided" if difference.rule == "type-reinterpreted" else "break"
    if kind == "retyped":
        word = str(difference.values["what"]).rpartition(" ")[2]
        return kind, "" if (*names, word) == ("typedef", "type") else word, effect
    return (kind, *names, effect) if kind == "replaced" else difference.fact
