"""A release's headers as they are written, and which of that text the compiler saw."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from symtool.model.types import Type
from symtool.scanner.headers.conditions import describes_machine
from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.job import Parse
from symtool.scanner.headers.platforms import for_other_platforms
from symtool.scanner.headers.text import is_named_as_code, words
from symtool.scanner.headers.units import Reading, Unit

# A reserved name, unless it tells the compiler or the language, which all architectures share.
_OF_TARGET = re.compile(r"_(?!_(GNUC|clang|cplusplus|STDC_VERSION|has_)|MSC_VER|WIN32)")
_IF_DEFINED = re.compile(r"defined (\w+)")


class Written:
    """Files are known by the name in Type.file."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        """The `readings` are of one text, for several architectures."""
        self._readings = readings
        self._first = first = readings[0]
        self._names = first.files.names
        sources = first.sources
        read = {path for reading in readings for parse in reading.parses for path in parse.files}
        # An include directory can hold other languages too.
        code = *sources.headers, *filter(is_named_as_code, sources.texts)
        paths = sorted((sources.reach(code) | read) & sources.texts.keys())
        self._paths = {self._names[path]: path for path in paths}
        self.texts = {name: sources.texts[path] for name, path in self._paths.items()}
        self._lines = cache(lambda file: self.texts[file].split("\n"))
        self._preprocessed = cache(self._preprocess)
        self._left_out = cache(self._find_left_out)

    @cached_property
    def items(self) -> list[HeaderItem]:
        return self._first.parser.clang.items({path: name for name, path in self._paths.items()})

    @cached_property
    def unread(self) -> set[str]:
        """The files that clang could not read. Another step tells whether that matters."""
        return {self._names[path] for path in self._first.causes}

    @cached_property
    def only_for_cxx(self) -> set[str]:
        """The files that were read as C++, and could not be read as C."""
        sound: dict[bool, set[str]] = {False: set(), True: set()}
        for unit, parse in self._first.units:
            sound[unit.is_cxx] |= parse.files - unit.faults(parse).keys()
        return {self._names[path] for path in sound[True] - sound[False] if path in self._names}

    @cached_property
    def for_other_platforms(self) -> set[str]:
        paths = set.intersection(*map(for_other_platforms, self._readings))
        return {self._names[path] for path in paths}

    def lines(self, item: HeaderItem) -> list[str]:
        """Return the item's lines, without comments."""
        return self._lines(item.file)[item.first - 1 : item.last]

    def seen_lines(self, item: HeaderItem) -> list[str]:
        """Return the item's lines that the preprocessor did not skip for the first architecture."""
        path = self._paths[item.file]
        units = [unit for unit, parse in self._first.units if path in parse.files]
        skipped = self._preprocessed(0, units[0]).skipped.get(path, ()) if units else ()
        return [line for n, line in enumerate(self.lines(item), item.first) if n not in skipped]

    def is_parsed(self, file: str, item: HeaderItem) -> bool:
        """Whether some parse saw it."""
        return any(self._parses_of(file, item, str.strip))

    def is_compared(
        self, item: HeaderItem, part: HeaderItem, matters: Callable[[str], object] = str.strip
    ) -> bool:
        """Whether the item's types and values come from a parse that saw this part of it.

        `matters` tells the lines of the part that must have been seen.
        """
        marks = {(item.file, line) for line in range(item.first, item.last + 1)}
        return any(
            self._left_out(*seen).isdisjoint([item.name] if item.kind == "macro" else marks)
            for seen in self._parses_of(item.file, part, matters)
        )

    def _find_left_out(self, number: int, index: int) -> set[object]:
        """Return what a parse saw, but does not give: places, and the names of constants.

        It is invalid, or an earlier parse gives the same name, perhaps with other members.
        """
        *earlier, parse = self._readings[number].parses[: index + 1]
        # Other architectures are parsed without their declarations.
        first = self._first.parses[index]
        invalid = [d.key[:2] for d in first.declarations if not d.is_valid]
        invalid += (record.key[:2] for record in first.records if not record.is_valid)
        types = parse.packed_types.value.types if parse.packed_types else ()
        invalid += ((t.file, t.line) for t in types if t.file and _is_partly_unknown(t))
        taken = {name for other in earlier for name, _ in _given_by(other)}
        repeated = (mark for name, mark in (_given_by(parse) if taken else ()) if name in taken)
        return {*invalid, *repeated, *((p.file, p.line) for p in parse.problems)}

    def _parses_of(
        self, file: str, item: HeaderItem, matters: Callable[[str], object]
    ) -> Iterator[tuple[int, int]]:
        """Yield the number of each reading and unit that saw the item."""
        path, has_if = self._paths[file], any(word.startswith("#if") for word in item.head)
        numbered = enumerate(self._lines(file)[item.first : item.last] * has_if, item.first + 1)
        code = (n for n, line in numbered if not line.lstrip().startswith("#") and matters(line))
        lines = [item.first, *code]
        tested = words(" ".join((*item.conditions, *(item.head if has_if else ()))))
        # The others would cost a run of the preprocessor each, and mostly skip it too.
        may_vary = any(_OF_TARGET.match(word) or describes_machine(word) for word in tested)
        for number, reading in enumerate(self._readings if may_vary else self._readings[:1]):
            for index, (unit, parse) in enumerate(reading.units):
                if path not in parse.files:
                    continue
                answer = self._preprocessed(number, unit) if item.conditions or has_if else Parse()
                if not answer.failure and answer.skipped.get(path, set()).isdisjoint(lines):
                    yield number, index

    def is_unusable(self, file: str, item: HeaderItem) -> bool:
        """Whether it needs a macro with which the headers include a file that was not shipped.

        Quotes mark a file of the library's own. One in angle brackets may be a dependency's.
        """
        path = self._paths[file]
        units = [unit for unit, parse in self._first.units if path in parse.files]
        for macro in filter(None, map(_IF_DEFINED.fullmatch, item.conditions)) if units else ():
            unit = units[0]._replace(headers=(path,), defines=(f"-D{macro[1]}",))
            missing = {problem.missing for problem in self._preprocessed(0, unit).problems}
            missing -= {
                p.missing for p in self._preprocessed(0, unit._replace(defines=())).problems
            }
            if any(f'"{name}"' in self.texts[file] for name in missing - {""}):
                return True
        return False

    def _preprocess(self, number: int, unit: Unit) -> Parse:
        parser = self._readings[number].parser
        job = parser.job(unit._replace(bodies=False))
        return parser.run(job._replace(declarations=False, skips=True), lambda _: False)


def _given_by(parse: Parse) -> Iterator[tuple[object, object]]:
    """Yield each name for which the parse has a type or a value, with the marks of its item."""
    if not parse.packed_types:
        return
    table = parse.packed_types.value
    named = (t for t in (*table.named.values(), *table.typedefs) if t.is_defined)
    defined = (((t.kind, t.qualified), t) for t in named)
    yield from ((name, (t.file, t.line)) for name, t in (*defined, *table.declarations.items()))
    for name, constant in table.constants.items():
        yield from ((name, name), (name, (constant.file, constant.line)))


def _is_partly_unknown(type_: Type) -> bool:
    """Whether it is, takes or returns a type that clang could not read."""
    parts = (type_, type_.refers_to, *type_.parameters)
    return any(part and part.bare.kind == "unknown" for part in parts)
