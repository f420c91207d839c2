"""Compares how a function is called."""

from collections.abc import Iterator

from symtool.reconciler.types.findings import Finding, Pair, describe
from symtool.reconciler.types.values import Values
from symtool.scanner.corpus import Type


def compare(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Finding | Pair]:
    """`is_callback`: programs may define it as well as call it."""
    if (old.this is None) != (new.this is None):
        yield Finding("break", "is no longer static" if new.this else "became static")
    elif old.this and new.this:
        yield from values.match(old.this, new.this).pairs if not is_callback else ()
    # In C, empty parentheses say nothing about the parameters.
    if not any(side.is_variadic and not side.parameters for side in (old, new)):
        yield from _parameters(old, new, values, is_callback)
    yield from _result(old.result, new.result, values, is_callback)


def _parameters(
    old: Type, new: Type, values: Values, is_callback: bool
) -> Iterator[Finding | Pair]:
    before, after = old.parameters, new.parameters
    if old.is_variadic != new.is_variadic:
        yield Finding("break", "became variadic" if new.is_variadic else "is no longer variadic")
    if len(before) != len(after):
        # Whoever is called can overlook arguments at the end.
        is_ignorable = is_callback or len(after) < len(before)
        text = f"changed its number of parameters from {len(before)} to {len(after)}"
        yield Finding("undecided" if is_ignorable else "break", text)
    for number, (one, other) in enumerate(zip(before, after, strict=False), 1):
        yield from values.changes(f"its parameter {number} ", one, other)


def _result(old: Type, new: Type, values: Values, is_callback: bool) -> Iterator[Finding | Pair]:
    in_register = new.bare.kind in ("integer", "enum", "pointer")
    if old.bare.kind == "void" and in_register and not is_callback:
        yield Finding("extension", f"now returns {describe(new)}")
    else:
        yield from values.changes("its return type ", old, new)
