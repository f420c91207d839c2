"""Compares how a function is called."""

from collections.abc import Iterator

from symtool.model.types import Type
from symtool.reconciler.types.differences import Difference, Pair, describe, found, now
from symtool.reconciler.types.values import Position, Values

_RULE = "parameters-changed"
_RESULT = Position("result-changed", "result", "its return type")


def compare(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Difference | Pair]:
    """Compare two signatures. `is_callback` says that programs may define the function too."""
    if (old.this is None) != (new.this is None):
        yield found(_RULE, "this", now=now(not new.this))
    elif old.this and new.this:
        yield from values.match(old.this, new.this).pairs if not is_callback else ()
    # In C, empty parentheses say nothing about the parameters.
    if not any(side.is_variadic and not side.parameters for side in (old, new)):
        yield from _parameters(old, new, values, is_callback)
    if old.convention != new.convention:
        yield found(_RULE, "convention")
    before, after = old.parameter_names, new.parameter_names
    if all(before) and before != after and sorted(before) == sorted(after) and not is_callback:
        yield found("parameters-reordered", "reordered", ", ".join(after))
    yield from _result(old.result, new.result, values, is_callback)


def _parameters(
    old: Type, new: Type, values: Values, is_callback: bool
) -> Iterator[Difference | Pair]:
    before, after = old.parameters, new.parameters
    if old.is_variadic != new.is_variadic:
        yield found(_RULE, "variadic", now=now(new.is_variadic))
    if len(before) != len(after):
        doubt = "ignorable" if is_callback or len(after) < len(before) else ""
        yield found(_RULE, "parameters", old=len(before), new=len(after), doubt=doubt)
    for number, types in enumerate(zip(before, after, strict=False), 1):
        yield from values.passed(Position(_RULE, number, f"its parameter {number}"), *types)
    for number, (had, has) in enumerate(zip(old.bounds, new.bounds, strict=False), 1):
        if 0 < had < has:
            yield found("array-parameter-grew", "bound", number, had, has)


def _result(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Difference | Pair]:
    in_register = new.bare.kind in ("integer", "enum", "pointer")
    if old.bare.kind == "void" and in_register and not is_callback:
        yield found("result-added", "result", new=describe(new))
    else:
        yield from values.passed(_RESULT, old, new, is_result=True)
