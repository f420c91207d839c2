"""Compares two releases as one source shows them: their debug information, or their headers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from symtool.model.causes import TypeChanges
from symtool.model.types import Type, TypeTable
from symtool.reconciler.types import layout
from symtool.reconciler.types.comparison import ChangedType, TypeComparison
from symtool.reconciler.types.constants import ConstantComparison, of_other
from symtool.reconciler.types.differences import Pair, describe, found
from symtool.reconciler.types.exposure import DebugExposures, PublicHeaders
from symtool.reconciler.types.handing import Handing, changed_constants
from symtool.reconciler.types.summary import summarise
from symtool.reconciler.types.surface import Surface
from symtool.reconciler.types.versions import Versions
from symtool.scanner.headers.inline import InlineCode
from symtool.scanner.headers.passing import registers
from symtool.scanner.headers.units import Reading

Tables = tuple[TypeTable, TypeTable]
# It passes every struct on the stack. No other has registers for one of more bits than this.
_WITHOUT_REGISTERS, _MOST_IN_REGISTERS = ("i386",), 1024


class HeaderTexts(NamedTuple):
    """What the tables do not hold."""

    old: Reading
    new: Reading
    code: tuple[InlineCode, InlineCode]
    # Whether the libraries of both releases show no trace of C++.
    is_c_library: bool
    versions: Versions


def of_debug_information(
    tables: Tables,
    headers: tuple[PublicHeaders, PublicHeaders],
    symbols: Mapping[str, str],
    classes: Mapping[str, str],
    arch: str,
    is_only_source: bool,
) -> TypeComparison:
    """Compare the types in two releases' debug information.

    `symbols` gives the old name of each new one. `classes` gives each vtable's class.
    """
    old, new = (table.declarations for table in tables)
    roots = {s: Pair(old[was], new[s]) for s, was in symbols.items() if was in old and s in new}
    roots |= _class_roots(tables, classes)
    return TypeComparison(tables, roots, DebugExposures(tables, headers), arch, is_only_source)


class HeaderComparison:
    """Compares the headers on one architecture, for all the libraries that share them."""

    def __init__(
        self,
        tables: Tables,
        built: Tables,
        texts: HeaderTexts,
        names: Set[str],
        classes: Mapping[str, str],
        arch: str,
        is_only_source: bool,
    ) -> None:
        """`names` are what both releases export on the architecture of the `built` tables."""
        old, new = map(_respelled, built, tables)
        shared = sorted(name for name in names if name in old and name in new)
        before, after = (table.declarations for table in tables)
        roots = {name: Pair(before[old[name]], after[new[name]]) for name in shared}
        code, exports = texts.code, {name: pair.old for name, pair in roots.items()}
        surface = Surface(texts.old, tables[0], exports.values())
        self._texts, self._arch, all_roots = texts, arch, roots | _class_roots(tables, classes)
        comparison = TypeComparison(
            tables, all_roots, surface, arch, is_only_source, code[0], self._is_passed_alike
        )
        had = self._handing = Handing(code[0], exports)
        self._changes = [_followed(c, had, texts.is_c_library) for c in comparison.changes()]
        renamed = [found("parameters-changed", "mangled")]
        said = {changed.pair for changed in self._changes if changed.effect == "break"}
        self._changes += (
            ChangedType(roots[name], renamed, frozenset([name]))
            for name in shared
            if old[name] != new[name] and name.startswith("_Z") and roots[name] not in said
        )
        constants = ConstantComparison(*tables, code[1].macros)
        has = Handing(code[1], {name: pair.new for name, pair in roots.items()})
        self._of_constants = [(c, had.receivers(c.names)) for c in constants.causes]
        for was, now in constants.others:
            known_as = {was.name, was.alias_of if was.alias_of == now.alias_of else ""} - {""}
            values = str(was.value), str(now.value)
            is_version = any(self.is_version(name, was.file, *values) for name in known_as)
            self._of_constants.append((of_other(was, now, is_version), frozenset()))
        reported = {name for cause in constants.causes for name in cause.names}
        reported.update(name for changed in self._changes for name in changed.renumbered)
        self._of_constants += has.causes(changed_constants(tables, code, reported))

    def is_version(self, name: str, file: str, old: str, new: str) -> bool:
        """Whether a constant holds the release's version or date, and the library never gets it."""
        words = self._texts.code[0].macros.mentions
        is_plain = self._texts.versions.holds(name, file, (old, new), words)
        return is_plain and not self._handing.receivers([name])

    def _is_passed_alike(self, old: Type, new: Type) -> bool:
        """Whether both structs are passed in the same registers.

        The compiler is asked only if the numbers and pointers in them differ.
        """
        if self._arch in _WITHOUT_REGISTERS or old.size > _MOST_IN_REGISTERS:
            return True
        before, after = (
            [
                (part.offset, describe(part.type))
                for part in layout.values(layout.fields(side)) or ()
            ]
            for side in (old, new)
        )
        if before == after or not old.name:
            return True
        was = registers(self._texts.old, old.file, describe(old))
        return was is not None and was == registers(self._texts.new, new.file, describe(new))

    def summary(
        self,
        symbols: Mapping[str, str],
        with_unreached: bool,
        include_name: Callable[[str], str],
        from_debug: Iterable[ChangedType] = (),
    ) -> TypeChanges:
        """Return the changes for one library, whose `symbols` are given by name."""

        def own(names: Set[str]) -> frozenset[str]:
            return frozenset(symbols[name] for name in names if name in symbols)

        def is_its(names: Set[str]) -> bool:
            return not symbols.keys().isdisjoint(names) if names else with_unreached

        changes = [c._replace(symbols=own(c.symbols)) for c in self._changes if is_its(c.symbols)]
        constants = [(cause, own(names)) for cause, names in self._of_constants if is_its(names)]
        return summarise(changes, from_debug, constants, include_name)


def _followed(changed: ChangedType, handing: Handing, is_c_library: bool) -> ChangedType:
    """Return the change with what the headers show of how a program meets it."""
    old, symbols = changed.pair.old, changed.symbols | handing.receivers(changed.renumbered)
    # C cannot name a class that has its own constructor, so no void pointer can bring it there.
    is_cxx_class = bool(old.methods) and (old.is_class or bool(old.scope))
    is_unreachable = is_c_library and is_cxx_class and not symbols
    changed = changed._replace(symbols=symbols, is_unreachable=is_unreachable)
    if old.kind == "enum":
        return changed._replace(is_compiled_in=handing.can_bypass(old, symbols))
    return changed


def has_all(old: TypeTable, new: TypeTable) -> bool:
    """Whether everything of the library's own that the old table has is in the new."""
    return _contents(old) <= _contents(new)


def _contents(table: TypeTable) -> set[str]:
    ours = [t for t in (*table.tagged, *table.typedefs) if t.is_defined and not t.is_foreign]
    names = {
        name for type_ in ours for name in (f"{type_.kind} {type_.qualified}", *type_.enumerators)
    }
    return {*names, *table.declarations, *table.constants}


def _class_roots(tables: Tables, classes: Mapping[str, str]) -> dict[str, Pair]:
    # c++filt and the sources space template arguments differently.
    old, new = ({n.replace(" ", ""): t for n, t in table.named.items()} for table in tables)
    names = {symbol: spaced.replace(" ", "") for symbol, spaced in classes.items()}
    return {
        symbol: Pair(old[name], new[name], is_indirect=True)
        for symbol, name in names.items()
        if name in old and name in new
    }


def _respelled(built: TypeTable, other: TypeTable) -> dict[str, str]:
    """Map each name that one architecture has to that of the same declaration on another."""
    there = {place: name for name, place in _places(other.declarations)}
    return {
        name: name if name in other.declarations else there[place]
        for name, place in _places(built.declarations)
        if name in other.declarations or place in there
    }


def _places(declarations: Mapping[str, Type]) -> Iterator[tuple[str, object]]:
    seen: Counter[object] = Counter()
    for name, declaration in declarations.items():
        place = declaration.file, declaration.line, declaration.path
        seen[place] += 1
        yield name, (place, seen[place])
