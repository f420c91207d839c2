"""Compares how a function is called."""

from collections.abc import Iterator

from symtool.model.types import Type
from symtool.reconciler.types.differences import Difference, Pair, describe
from symtool.reconciler.types.values import Values


def compare(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Difference | Pair]:
    """`is_callback`: programs may define it as well as call it."""
    if (old.this is None) != (new.this is None):
        yield Difference("break", "is no longer static" if new.this else "became static", ("this",))
    elif old.this and new.this:
        yield from values.match(old.this, new.this).pairs if not is_callback else ()
    # In C, empty parentheses say nothing about the parameters.
    if not any(side.is_variadic and not side.parameters for side in (old, new)):
        yield from _parameters(old, new, values, is_callback)
    if old.convention != new.convention:
        yield Difference("break", "changed its calling convention", ("convention",))
    before, after = old.parameter_names, new.parameter_names
    if all(before) and before != after and sorted(before) == sorted(after) and not is_callback:
        names = ", ".join(after)
        yield Difference(
            "undecided", f"reordered its parameters to ({names})", ("reordered", names)
        )
    yield from _result(old.result, new.result, values, is_callback)


def _parameters(
    old: Type, new: Type, values: Values, is_callback: bool
) -> Iterator[Difference | Pair]:
    before, after = old.parameters, new.parameters
    if old.is_variadic != new.is_variadic:
        text = "became variadic" if new.is_variadic else "is no longer variadic"
        yield Difference("break", text, ("variadic",))
    if len(before) != len(after):
        # Whoever is called can overlook arguments at the end.
        is_ignorable = is_callback or len(after) < len(before)
        text = f"changed its number of parameters from {len(before)} to {len(after)}"
        yield Difference("undecided" if is_ignorable else "break", text, ("parameters",))
    for number, (was, now) in enumerate(zip(before, after, strict=False), 1):
        yield from values.passed(f"its parameter {number} ", was, now)
    for number, (had, has) in enumerate(zip(old.bounds, new.bounds, strict=False), 1):
        if 0 < had < has:
            text = f"now takes {has} items in its parameter {number}, not {had}"
            yield Difference("undecided", text, ("bound", number, had, has))


def _result(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Difference | Pair]:
    in_register = new.bare.kind in ("integer", "enum", "pointer")
    if old.bare.kind == "void" and in_register and not is_callback:
        yield Difference("extension", f"now returns {describe(new)}", ("result",))
    else:
        yield from values.passed("its return type ", old, new, is_result=True)
