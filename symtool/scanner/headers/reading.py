"""Finds a way for clang to read each header, and builds the model of the interface."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from functools import cached_property

from symtool.cxx import names
from symtool.model.build import Library
from symtool.model.interface import Instantiation, Interface, Key, QualifiedName, Record
from symtool.scanner.headers import conditions, flags, text
from symtool.scanner.headers.clang import Clang
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.job import ClangError, Parse
from symtool.scanner.headers.units import HANG, HeaderSet, Unit, merged
from symtool.system import limits
from symtool.system.errors import SymtoolError

_MOST_PARSES = 24
_NOT_FOUND = re.compile(r"'(.+)' file not found")
_C, _CXX = "gnu17", "gnu++17"
_C_PRELUDE = "stdint.h stdarg.h stdio.h stdlib.h string.h math.h time.h sys/types.h"
_CXX_PRELUDE = "string vector map set list memory iostream functional"
_FEATURE_MACROS = ("-D_GNU_SOURCE=1", "-D_FILE_OFFSET_BITS=64")
# Each is tried only after an error that it might mend.
_OTHER_STANDARDS = {
    "gnu++14": r"C\+\+17|namespace 'std'|ambiguous",
    "gnu++20": r"(?i)C\+\+ ?2|namespace 'std'|concept|requires|char8_t|const(eval|init)|'operator",
}


def read(
    compiler: Clang,
    found: HeaderFiles,
    libraries: Sequence[Library],
    exports: Collection[str],
    cflags: Sequence[str] = (),
) -> tuple[HeaderSet, Interface]:
    """`exports` are the demangled names that the headers will be asked about."""
    if len(found.names) > limits.HEADERS:
        raise SymtoolError(f"more than {limits.HEADERS:,} headers; name fewer with --headers")
    wanted = frozenset(text.words(" ".join(exports)))
    headers = HeaderSet(compiler, found, (*flags.initial(found), *cflags), wanted)
    reading = _Reading(headers, libraries)
    reading.read_all()
    reading.read_switched_off({names.entity(name).path for name in exports})
    return reading.headers, reading.interface()


class _Reading:
    def __init__(self, headers: HeaderSet, libraries: Sequence[Library]) -> None:
        self.headers = headers
        self._names = headers.files.names
        self._texts = {path: text.read(path) for path in self._names}
        self._named_texts = {self._names[path]: content for path, content in self._texts.items()}
        self._search = flags.IncludeSearch(
            headers.files, (s for lib in libraries for s in lib.needed)
        )
        starts = {symbol[:4] for library in libraries for symbol in library.exports}
        self._is_cxx = any(start.startswith("_Z") for start in starts)
        self._replaces_allocator = not starts.isdisjoint(("_Znw", "_Zna", "_Zdl", "_Zda"))
        # Neither a quote nor a line break can stand in an #include.
        includable = (path for path in self._texts if not re.search(r'["\n\r]', path))
        self._all = [path for path in includable if text.is_header(path, self._texts[path])]
        self._budget = _MOST_PARSES
        self._read: dict[str, None] = {}
        self._causes: dict[str, str] = {}
        # Those that no other way of including can mend.
        self._hopeless: set[str] = set()
        self._missing: dict[str, None] = {}

    @property
    def _parses(self) -> list[Parse]:
        return [parse for _, parse in self.headers.units]

    def read_all(self) -> None:
        first, other = (_CXX, _C) if self._is_cxx else (_C, _CXX)
        self._try(Unit((), first, ("new",) if self._replaces_allocator else ()))
        self._try(Unit((), first, _prelude(first), _FEATURE_MACROS), is_after_the_rest=True)
        self._try(Unit((), other, _prelude(other), _FEATURE_MACROS))
        for standard, hint in _OTHER_STANDARDS.items():
            if any(re.search(hint, self._causes.get(path, "")) for path in self._pending()):
                self._try(Unit((), standard, _prelude(standard)))

    def read_switched_off(self, exported: Set[QualifiedName]) -> None:
        """Read again with the macros that may keep the declarations of exports out of sight."""
        # A missing header may be the one that defines the macro before each class's name.
        annotations = (
            conditions.undefined_annotations(self._texts.values()) if self._missing else []
        )
        for unit, parse in self.headers.units:
            undeclared = exported - {key.path for key in merged(self._parses)}
            mentions = {path[-1] for path in undeclared}
            own = (self._texts[path] for path in parse.files if path in self._texts)
            macros = set().union(*(conditions.switches_for(content, mentions) for content in own))
            macros.update(annotations if unit is self.headers.units[0][0] else ())
            if macros and self._budget:
                unit = unit._replace(defines=(*unit.defines, *(f"-D{m}" for m in sorted(macros))))
                parse = self._parse(unit)
                if any(found.key.path in undeclared for found in parse.declarations):
                    self.headers = self.headers._replace(units=(*self.headers.units, (unit, parse)))

    def interface(self) -> Interface:
        records: dict[Key, Record] = {}
        for record in (record for parse in self._parses for record in parse.records):
            if record.key not in records or not records[record.key].is_valid:
                records[record.key] = record
        dependencies = {path for parse in self._parses for path in parse.files} - self._names.keys()
        untried = f"not tried: {_MOST_PARSES} runs of clang were spent on the others"
        return Interface(
            tuple(merged(self._parses).values()),
            tuple(records.values()),
            tuple(self._instantiations()),
            text.vocabulary(self._texts.values(), dependencies),
            tuple(self._names[path] for path in self._all if path in self._read),
            {
                self._names[p]: self._causes.get(p, untried)
                for p in self._all
                if p not in self._read
            },
            tuple(self._missing),
            conditions.configured_lines(self._named_texts),
        )

    def _instantiations(self) -> Iterator[Instantiation]:
        parsed = dict.fromkeys(found for parse in self._parses for found in parse.instantiations)
        places = {(found.key.header, found.key.line) for found in parsed}
        written = text.instantiations(self._named_texts)
        yield from parsed
        yield from (found for found in written if (found.key.header, found.key.line) not in places)

    def _pending(self) -> list[str]:
        return [path for path in self._all if path not in self._read and path not in self._hopeless]

    def _try(self, start: Unit, is_after_the_rest: bool = False) -> None:
        """Add the unread headers to `start`, and again for as long as that reads more of them."""
        if is_after_the_rest and self.headers.units:
            rest = (path for path in self.headers.units[0][0].headers if path in self._read)
            start = start._replace(headers=tuple(rest))
        failed: set[str] = set()
        while pending := self._pending():
            before = len(self._read)
            # Headers that exclude each other fail together, and the later ones succeed alone.
            chosen = self._outermost([path for path in pending if path not in failed])
            if not chosen or not self._budget:
                return
            reached = self._attempt(start, chosen)
            if len(self._read) == before:
                failed |= {*chosen, *reached}

    def _attempt(self, start: Unit, chosen: Sequence[str]) -> frozenset[str]:
        unit = start._replace(headers=(*start.headers, *chosen))
        parse = self._parse(unit)
        if parse.failure:
            half = len(chosen) // 2
            if half and self._budget > 1 and not parse.failure.startswith(HANG):
                return self._attempt(start, chosen[:half]) | self._attempt(start, chosen[half:])
            self._causes |= dict.fromkeys(chosen, parse.failure)
            self._hopeless.update(chosen)
            return frozenset()
        faulty: dict[str, ClangError] = {}
        for problem in parse.problems:
            # An error outside every header, such as a brace left open, may be anyone's.
            for path in problem.through or chosen:
                faulty.setdefault(path, problem)
        for path, problem in faulty.items():
            if path not in self._read:
                self._causes.setdefault(path, _explained(problem))
        self._note_missing(parse, unit)
        newly_read = (parse.files & self._names.keys()) - faulty.keys() - self._read.keys()
        if newly_read or not self._parses:
            self._read |= dict.fromkeys(newly_read)
            self.headers = self.headers._replace(units=(*self.headers.units, (unit, parse)))
        return parse.files

    def _note_missing(self, parse: Parse, unit: Unit) -> None:
        for problem in parse.problems:
            missing = _NOT_FOUND.match(problem.message)
            # C cannot see <vector>.
            if missing and (unit.is_cxx or "." in missing[1]):
                self._missing[missing[1]] = None
                for path in set(problem.through) - self._hopeless:
                    self._hopeless.add(path)
                    self._causes[path] = _explained(problem)

    def _parse(self, unit: Unit) -> Parse:
        """Include directories are added as clang asks for them."""
        while True:
            self._budget = max(self._budget - 1, 0)
            parse = self.headers.parse(unit)
            missing = (_NOT_FOUND.match(problem.message) for problem in parse.problems)
            names = dict.fromkeys(m[1] for m in missing if m and (unit.is_cxx or "." in m[1]))
            more = dict.fromkeys(flag for name in names for flag in self._search.flags_for(name))
            new = [flag for flag in more if flag not in self.headers.flags]
            if not new or not self._budget:
                return parse
            self.headers = self.headers._replace(flags=(*self.headers.flags, *new))

    def _outermost(self, headers: Sequence[str]) -> list[str]:
        """Umbrellas first, without the headers that they bring."""
        chosen: list[str] = []
        brought: set[str] = set()
        for path in sorted(headers, key=lambda path: -len(self._reach[path])):
            if path not in brought:
                chosen.append(path)
                brought |= self._reach[path]
        return chosen

    @cached_property
    def _reach(self) -> dict[str, set[str]]:
        """For each header, those that its text seems to include, directly or not."""
        by_name = defaultdict(list)
        for path in self._texts:
            by_name[os.path.basename(path)].append(path)

        def meant(include: str, includer: str) -> list[str]:
            beside = os.path.normpath(os.path.join(os.path.dirname(includer), include))
            named = by_name.get(os.path.basename(include), [])
            return (
                [beside] if beside in named else [p for p in named if p.endswith(f"/{include}")][:1]
            )

        direct = {
            path: {other for include in text.includes(content) for other in meant(include, path)}
            for path, content in self._texts.items()
        }
        reach = {}
        for path in self._all:
            reach[path], frontier = {path}, {path}
            while frontier := {p for outer in frontier for p in direct[outer]} - reach[path]:
                reach[path] |= frontier
        return reach


def _prelude(standard: str) -> tuple[str, ...]:
    return (*_C_PRELUDE.split(), *(_CXX_PRELUDE.split() if "++" in standard else ()))


def _explained(problem: ClangError) -> str:
    if missing := _NOT_FOUND.match(problem.message):
        return f"{missing[1]} is not installed; install the package that has it, or use --cflags=-I"
    return f"{problem}; --cflags can pass what it needs"
