"""Finds a way for clang to read each header."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set
from functools import partial

from symtool.cxx.names import STANDARD_NAMESPACES
from symtool.model.build import Library
from symtool.model.interface import QualifiedName, Unread
from symtool.model.names import without_node
from symtool.scanner.headers import conditions, text
from symtool.scanner.headers.demands import Demands
from symtool.scanner.headers.job import ClangError, Parse
from symtool.scanner.headers.search import IncludeSearch
from symtool.scanner.headers.sources import Sources
from symtool.scanner.headers.units import Parser, Reading, Unit, merged

_MOST_PARSES = 24
_MOST_VARIANTS = 3
_UNKNOWN = re.compile(
    r"(?:type name|identifier|template named|incomplete type) '(?:\w+[ :]+)*(\w+)"
)
_C_PRELUDE = "stdint.h stdarg.h stdio.h stdlib.h string.h math.h time.h sys/types.h"
_CXX_PRELUDE = "string vector map set list memory iostream functional"
_FEATURE_MACROS = ("-D_GNU_SOURCE=1",)
# Each is tried only after an error that it might mend.
_OTHER_STANDARDS = {
    "gnu++14": r"C\+\+17|namespace 'std'|ambiguous",
    "gnu++20": r"(?i)C\+\+ ?2|namespace 'std'|concept|requires|char8_t|const(eval|init)|'operator",
}


def read(
    parser: Parser,
    sources: Sources,
    search: IncludeSearch,
    libraries: Sequence[Library],
    exported: Set[QualifiedName],
) -> Reading:
    """Parse the headers in as many ways as it takes to read them.

    `exported` is what the headers will be asked about.
    """
    attempts = _Attempts(parser, sources, search, libraries)
    attempts.read_all()
    attempts.read_as_built({without_node(s) for lib in libraries for s in lib.exports}, exported)
    attempts.read_switched_off(exported)
    return attempts.reading()


class _Attempts:
    def __init__(
        self, parser: Parser, sources: Sources, search: IncludeSearch, libraries: Sequence[Library]
    ) -> None:
        self._parser = parser
        self._sources = sources
        self._search = search
        self._demands = Demands(sources)
        # By the option that an #error asks for, the headers that led to it.
        self._demanded: dict[str, set[str]] = {}
        starts = {symbol[:4] for library in libraries for symbol in library.exports}
        self._is_cxx = any(start.startswith("_Z") for start in starts)
        self._replaces_allocator = not starts.isdisjoint(("_Znw", "_Zna", "_Zdl", "_Zda"))
        self._unknown: Counter[str] = Counter()
        self._budget = _MOST_PARSES
        self._units: list[tuple[Unit, Parse]] = []
        self._read: set[str] = set()
        self._causes = {path: Unread(why) for path, why in self._sources.oversized.items()}
        # By path, clang's own words for the first error.
        self._errors: dict[str, str] = {}
        # Those that no other way of including can mend.
        self._hopeless = set(self._sources.oversized)
        self._missing = dict.fromkeys(parser.files.names[p] for p in self._sources.oversized)

    def reading(self) -> Reading:
        untried = Unread(f"not tried: {_MOST_PARSES} runs of clang were spent on the others")
        unread = (path for path in self._sources.headers if path not in self._read)
        causes = {path: self._causes.get(path, untried) for path in unread}
        units, missing = tuple(self._units), tuple(self._missing)
        return Reading(self._parser, self._sources, units, causes, missing)

    def read_all(self) -> None:
        c, cxx = self._parser.target.c_standard, self._parser.target.cxx_standard
        first, other = (cxx, c) if self._is_cxx else (c, cxx)
        plain = Unit((), first, ("new",) if self._replaces_allocator else ())
        self._try(plain)
        self._try_demanded(plain)
        helped = Unit((), first, self._prelude(first), _FEATURE_MACROS)
        self._try_in_context(helped)
        self._try(Unit((), other, self._prelude(other), _FEATURE_MACROS))
        for standard, hint in _OTHER_STANDARDS.items():
            if any(re.search(hint, self._errors.get(path, "")) for path in self._pending()):
                self._try(Unit((), standard, self._prelude(standard)))
        self._try(helped._replace(bodies=False))

    def read_as_built(self, symbols: Set[str], exported: Set[QualifiedName]) -> None:
        """Define a macro that picks a typedef, if only then do the mangled names agree."""
        for macro in self._variant_macros(symbols, exported)[:_MOST_VARIANTS]:
            parser = self._parser._replace(flags=(*self._parser.flags, f"-D{macro}=1"))
            units = [(unit, parser.run(parser.job(unit))) for unit, _ in self._units]
            agrees = _declared(units) & symbols > _declared(self._units) & symbols
            pairs = zip(units, self._units, strict=True)
            if agrees and all(u.faults(a).keys() <= u.faults(b).keys() for (u, a), (_, b) in pairs):
                self._parser, self._units = parser, units

    def _variant_macros(self, symbols: Set[str], exported: Set[QualifiedName]) -> list[str]:
        """Return the macros around the typedefs in functions that are exported with other
        parameters.
        """
        typedefs = {
            typedef
            for declaration in merged(parse for _, parse in self._units).values()
            if declaration.key.path in exported and symbols.isdisjoint(declaration.symbols)
            for typedef in declaration.typedefs
        }
        paths = {name: path for path, name in self._parser.files.names.items()}
        macros: set[str] = set()
        for name, header, _, line in typedefs:
            code = self._sources.texts.get(paths.get(header, ""), "")
            around = (block for block in conditions.blocks(code) if line in block.lines)
            macros.update(*(b.tested & conditions.switches_for(code, {name}) for b in around))
        return sorted(macros)

    def read_switched_off(self, exported: Set[QualifiedName]) -> None:
        """Read again with the macros that may keep the declarations of exports out of sight."""
        # A missing header may be the one that defines the macro before each class's name.
        annotations = self._sources.undefined_annotations if self._missing else []
        # By language, the files whose macros an earlier unit has tried.
        tried: dict[bool, set[str]] = {False: set(), True: set()}
        undeclared, wanted = self._undeclared(exported)
        for index, (unit, parse) in enumerate(list(self._units)):
            switches = self._sources.switches_for(parse.files - tried[unit.is_cxx], wanted)
            tried[unit.is_cxx] |= parse.files - unit.faults(parse).keys()
            macros = switches.union(annotations if index == 0 else ())
            if macros and self._budget:
                unit = unit._replace(defines=(*unit.defines, *(f"-D{m}" for m in sorted(macros))))
                is_useful = partial(_declares_any, undeclared)
                if is_useful(parse := self._parse(unit, is_useful)):
                    self._units.append((unit, parse))
                    undeclared, wanted = self._undeclared(exported)

    def _undeclared(
        self, exported: Set[QualifiedName]
    ) -> tuple[Set[QualifiedName], set[tuple[str, str]]]:
        """Return the exports that no unit declares, and the class and name of each.

        A macro may open a namespace, so its name need not be in the text.
        """
        declared = {d.key.path for _, parse in self._units for d in parse.declarations}
        records = {record.key.path for _, parse in self._units for record in parse.records}
        namespaces = {(), *(path[:-1] for path in declared | records)} - records
        undeclared = exported - declared
        own = (path for path in undeclared if path[0] not in STANDARD_NAMESPACES)
        return undeclared, {("" if p[:-1] in namespaces else p[-2], p[-1]) for p in own}

    def _prelude(self, standard: str) -> tuple[str, ...]:
        # C++'s own headers take longer than most C libraries'.
        is_of_use = "++" in standard and (self._is_cxx or "std" in self._sources.words)
        return (*_C_PRELUDE.split(), *(_CXX_PRELUDE.split() if is_of_use else ()))

    def _pending(self) -> list[str]:
        headers = self._sources.headers
        return [path for path in headers if path not in self._read and path not in self._hopeless]

    def _try_demanded(self, start: Unit) -> None:
        """Define a macro only for the headers that ask for it, since it could change what the
        others show.
        """
        while len(self._demanded) > len(start.defines):
            start = start._replace(defines=tuple(sorted(self._demanded)))
            self._try(start, among=set().union(*self._demanded.values()))

    def _try_in_context(self, start: Unit) -> None:
        """Try the unread headers after the others, and after those that define what is unknown."""
        definers: list[str] = []
        while self._pending():
            names = (name for name, _ in self._unknown.most_common())
            wanted = dict.fromkeys(filter(None, map(self._sources.definers.get, names)))
            more = [path for path in wanted if path not in definers and path not in self._hopeless]
            if definers and not more:
                return
            definers += more
            first = (h for unit, _ in self._units[:1] for h in unit.headers if h in self._read)
            self._try(start._replace(headers=(*first, *definers)))
            if not definers:
                return

    def _try(self, start: Unit, among: Iterable[str] | None = None) -> None:
        """Add the unread headers to `start`, and again for as long as that reads more of them."""
        among = self._pending() if among is None else among
        failed: set[str] = set()
        # As C, a C++ header hides behind __cplusplus or gives errors, in which clang can hang.
        fitting = {path for path in among if start.is_cxx or not text.is_named_as_cxx(path)}
        while pending := [path for path in self._pending() if path in fitting]:
            before = len(self._read)
            # Headers that exclude each other fail together, and the later ones succeed alone.
            remaining = [path for path in pending if path not in failed]
            untried = [path for path in remaining if path not in self._causes]
            chosen = self._sources.outermost(untried or remaining)
            if not chosen or not self._budget:
                return
            reached = self._attempt(start, chosen)
            if len(self._read) == before:
                failed |= {*chosen, *reached}

    def _attempt(self, start: Unit, chosen: Sequence[str]) -> frozenset[str]:
        unit = start._replace(headers=tuple(dict.fromkeys((*start.headers, *chosen))))
        unread = frozenset(self._sources.texts.keys() - self._read if self._units else ())
        parse = self._parse(unit, partial(self._newly_read, unit), unread)
        if parse.failure:
            half = len(chosen) // 2
            if half and self._budget > 1 and not parse.has_hung:
                return self._attempt(start, chosen[:half]) | self._attempt(start, chosen[half:])
            self._causes |= dict.fromkeys(chosen, Unread(parse.failure))
            self._hopeless.update(chosen)
            return frozenset()
        faults = unit.faults(parse)
        for path, problem in faults.items():
            if path not in self._read and path not in self._causes:
                self._causes[path] = self._parser.explained(problem)
                self._errors[path] = problem.message
        self._note_missing(parse, unit)
        self._note_demands(parse, faults)
        self._unknown.update(name for p in parse.problems for name in _UNKNOWN.findall(p.message))
        if (newly_read := self._newly_read(unit, parse)) or not self._units:
            self._read |= newly_read
            # Each unit is parsed again for every architecture.
            self._units = [u for u in self._units if not self._supersedes((unit, parse), u)]
            self._units.append((unit, parse))
        return parse.files

    def _newly_read(self, unit: Unit, parse: Parse) -> Set[str]:
        return (parse.files & self._sources.texts.keys()) - unit.faults(parse).keys() - self._read

    def _supersedes(self, later: tuple[Unit, Parse], earlier: tuple[Unit, Parse]) -> bool:
        (unit, parse), (earlier_unit, earlier_parse) = later, earlier
        added = (re.split("^-D|=", d)[1] for d in unit.defines if d not in earlier_unit.defines)
        return (
            all(map(self._demands.is_inert, added))
            and (unit.standard, unit.bodies) == (earlier_unit.standard, earlier_unit.bodies)
            and earlier_parse.files & self._sources.texts.keys() <= parse.files
            and unit.faults(parse).keys() & earlier_parse.files
            <= earlier_unit.faults(earlier_parse).keys()
        )

    def _note_missing(self, parse: Parse, unit: Unit) -> None:
        for problem in parse.problems:
            if include := _missing_include(problem, unit):
                self._missing[include] = None
                for path in set(problem.through) - self._hopeless:
                    self._hopeless.add(path)
                    self._causes[path] = self._parser.explained(
                        problem, self._search.holder(include)
                    )

    def _note_demands(self, parse: Parse, faults: Mapping[str, ClangError]) -> None:
        paths = {name: path for path, name in self._parser.files.names.items()}
        for problem in set(faults.values()):
            path = paths.get(problem.file, problem.file)
            if path in parse.files and (define := self._demands.define_for(path, problem.line)):
                self._demanded.setdefault(define, set()).update(problem.through)

    def _parse(
        self, unit: Unit, is_useful: Callable[[Parse], object], sought: frozenset[str] = frozenset()
    ) -> Parse:
        """Parse a unit, and add include directories as clang asks for them."""

        def is_kept(parse: Parse) -> bool:
            return not self._flags_to_add(unit, parse) and bool(not self._units or is_useful(parse))

        while True:
            self._budget = max(self._budget - 1, 0)
            parse = self._parser.run(self._parser.job(unit)._replace(sought=sought), is_kept)
            if not (new := self._flags_to_add(unit, parse)):
                return parse
            self._parser = self._parser._replace(flags=(*self._parser.flags, *new))

    def _flags_to_add(self, unit: Unit, parse: Parse) -> list[str]:
        includes = filter(None, (_missing_include(p, unit) for p in parse.problems))
        flags = dict.fromkeys(f for name in includes for f in self._search.flags_for(name))
        return [flag for flag in flags if flag not in self._parser.flags and self._budget]


def _declared(units: Iterable[tuple[Unit, Parse]]) -> set[str]:
    return {symbol for _, parse in units for d in parse.declarations for symbol in d.symbols}


def _declares_any(names: Container[QualifiedName], parse: Parse) -> bool:
    return any(declaration.key.path in names for declaration in parse.declarations)


def _missing_include(problem: ClangError, unit: Unit) -> str:
    # C cannot see <vector>.
    return problem.missing if unit.is_cxx or "." in problem.missing else ""
