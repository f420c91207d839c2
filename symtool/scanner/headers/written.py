"""A release's headers as they are written, and which of that text the compiler saw."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from symtool.scanner.headers.conditions import describes_machine
from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.job import Parse
from symtool.scanner.headers.platforms import for_other_platforms
from symtool.scanner.headers.text import words
from symtool.scanner.headers.units import Reading, Unit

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
        paths = sorted((sources.reach(sources.headers) | read) & sources.texts.keys())
        self._paths = {self._names[path]: path for path in paths}
        self.texts = {name: sources.texts[path] for name, path in self._paths.items()}
        self._lines = cache(lambda file: self.texts[file].split("\n"))
        self._preprocessed = cache(self._preprocess)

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

    def is_parsed(
        self, file: str, item: HeaderItem, matters: Callable[[str], object] = str.strip
    ) -> bool:
        """Whether some parse saw it, so that its types and values are compared.

        `matters` tells the lines of its declaration that must have been seen.
        """
        path, has_if = self._paths[file], any(word.startswith("#if") for word in item.head)
        numbered = enumerate(self._lines(file)[item.first : item.last] * has_if, item.first + 1)
        code = (n for n, line in numbered if not line.lstrip().startswith("#") and matters(line))
        lines = [item.first, *code]
        tested = words(" ".join((*item.conditions, *(item.head if has_if else ()))))
        # The others would cost a run of the preprocessor each, and mostly skip it too.
        may_vary = any(word[0] == "_" or describes_machine(word) for word in tested)
        for number, reading in enumerate(self._readings if may_vary else self._readings[:1]):
            for unit in (unit for unit, parse in reading.units if path in parse.files):
                if not item.conditions and not has_if:
                    return True
                answer = self._preprocessed(number, unit)
                if not answer.failure and answer.skipped.get(path, set()).isdisjoint(lines):
                    return True
        return False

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
