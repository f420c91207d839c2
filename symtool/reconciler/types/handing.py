"""Follows constants to the exports that the headers' own code hands them to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set

from symtool.model.causes import Cause, effect_of, identify
from symtool.model.types import Type, TypeTable
from symtool.scanner.headers.inline import InlineCode, Snippet
from symtool.system.text import some

_RULE = "version-passed"
_SHOWN = 2


class Handing:
    """Knows which exports are handed which constants in one release."""

    def __init__(self, code: InlineCode, exports: Mapping[str, Type]) -> None:
        self._code = code
        self._declarations = exports
        self._exports = defaultdict(set)
        for symbol, declaration in exports.items():
            if declaration.kind == "function":
                self._exports[declaration.name].add(symbol)

    def receivers(self, constants: Iterable[str]) -> frozenset[str]:
        """The exports that are handed any of them."""
        return frozenset().union(*(to for name in constants for _, to in self._handed(name)))

    def can_bypass(self, enum: Type, reached: Set[str]) -> bool:
        """Whether a program can use an enumerator with the library, yet import none of these."""
        others = (d for symbol, d in self._declarations.items() if symbol not in reached)
        return self._code.mentions(enum.enumerators) or any(map(_has_numbers, others))

    def causes(self, changed: Mapping[str, object]) -> Iterator[tuple[Cause, frozenset[str]]]:
        """Yield a cause for each snippet that hands on any of these, which come with their new
        values.
        """
        handed: dict[tuple[Snippet, frozenset[str]], list[str]] = defaultdict(list)
        for name in sorted(changed):
            for route in self._handed(name):
                handed[route].append(name)
        for (snippet, symbols), names in handed.items():
            values = some([f"{name} (now {changed[name]})" for name in names], _SHOWN)
            cause = Cause(
                rule=_RULE,
                effect=effect_of(_RULE),
                id=identify(_RULE, snippet.name, [(name, changed[name]) for name in names]),
                subject=snippet.name,
                detail=f"passes {values} to the library",
                header=snippet.file,
                header_line=snippet.line,
                names=tuple(names),
            )
            yield cause, symbols

    def _handed(self, constant: str) -> Iterator[tuple[Snippet, frozenset[str]]]:
        for snippet, called in self._code.handing_on(constant.rpartition("::")[2]):
            if symbols := frozenset(s for name in called for s in self._exports.get(name, ())):
                yield snippet, symbols


def _has_numbers(declaration: Type) -> bool:
    """Whether it takes or gives anything that could hold a plain number."""
    parts = (declaration.result, *declaration.parameters, *filter(None, [declaration.this]))
    kinds = {part.bare.kind for part in parts}
    return declaration.is_variadic or bool(kinds - {"void", "float", "enum"})


def changed_constants(
    tables: tuple[TypeTable, TypeTable], code: tuple[InlineCode, InlineCode], reported: Set[str]
) -> dict[str, object]:
    """The new value of each number or string that has another, but for those `reported`."""
    old, new = map(_values, tables, code)
    return {
        name: value
        for name, value in new.items()
        if old.get(name, value) != value and name not in reported
    }


def _values(table: TypeTable, code: InlineCode) -> dict[str, object]:
    values: dict[str, object] = {
        name: " or ".join(sorted(macro.body for macro in forms))
        for name, forms in code.macros.own.items()
        if all(macro.parameters is None and macro.body.startswith('"') for macro in forms)
    }
    for enum in (enum for enum in table.tagged if not enum.is_foreign):
        values |= {enum.enumerator(name): value for name, value in enum.enumerators.items()}
    return values | {name: constant.value for name, constant in table.constants.items()}
