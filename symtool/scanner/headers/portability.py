"""Finds in the headers' text what a build on another machine may see otherwise than clang did."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Set

from symtool.model.prediction import HeaderLine, Portability
from symtool.model.time64 import OFF_T_NAMES, TIME_T_NAMES
from symtool.scanner.headers import conditions
from symtool.scanner.headers.text import DEFINITION, read, words
from symtool.scanner.headers.units import Reading
from symtool.system import limits

_OF_EXPRESSION = frozenset(["decltype", "typeof", "__typeof", "__typeof__"])
_INTEGER_WORDS = frozenset(["signed", "unsigned", "int", "long"])
_LONGEST_CHAIN = 4
_STATEMENT = re.compile(r"[^;{}\s][^;{}]*")
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)


def examine(built: Reading, target: Reading) -> Portability:
    texts = {built.files.names[path]: text for path, text in built.sources.texts.items()}
    definitions = [
        (name, parameters + body)
        for text in (*texts.values(), *_borrowed(built, target))
        for name, parameters, body in DEFINITION.findall(text)
    ]
    blocks = {header: list(conditions.blocks(text)) for header, text in texts.items()}
    every_block = [block for of_header in blocks.values() for block in of_header]
    of_machine = _machine_macros(every_block)
    plain: set[str] = set()
    conditional: set[str] = set()
    for block in every_block:
        (plain if of_machine.isdisjoint(block.tested) else conditional).update(words(block.text))

    def under(macros: Set[str]) -> Iterator[HeaderLine]:
        for header, of_header in blocks.items():
            tested = (block for block in of_header if not macros.isdisjoint(block.tested))
            yield from ((header, line) for block in tested for line in block.lines)

    def mentioning(names: Set[str]) -> Iterator[HeaderLine]:
        if used := [name for name in names if name in plain or name in conditional]:
            mention = re.compile(rf"\b(?:{'|'.join(used)})\b")
            for header, text in texts.items():
                yield from ((header, line) for line in _statement_lines(text, mention))

    # To bring a declaration in, the reading may have defined these for every architecture.
    forced = {option.removeprefix("-D") for unit, _ in built.units for option in unit.defines}
    return Portability(
        frozenset(under(_measurements(definitions) | (forced & of_machine))),
        frozenset(mentioning(_OF_EXPRESSION | _integer_macros(definitions))),
        frozenset([*under(OFF_T_NAMES), *mentioning(OFF_T_NAMES)]),
        frozenset([*under(TIME_T_NAMES), *mentioning(TIME_T_NAMES)]),
        frozenset(plain),
        frozenset(conditional - plain),
    )


def _borrowed(built: Reading, target: Reading) -> Iterator[str]:
    """Yield the texts of the other libraries' headers that both architectures read."""
    here, there = (
        {path for p in reading.parses for path in p.files} for reading in (built, target)
    )
    of_compiler = os.path.realpath(built.parser.compiler.resource_directory)
    for path in sorted((here & there) - built.files.names.keys()):
        if not path.startswith(of_compiler) and os.path.getsize(path) <= limits.HEADER_BYTES:
            yield read(path)


def _machine_macros(blocks: Collection[conditions.Block]) -> set[str]:
    """Return the tested macros that are the compiler's, or are defined from those."""
    tested = {macro for block in blocks for macro in block.tested} - {"__cplusplus"}
    macros = {name for name in tested if name[0] == "_" or conditions.describes_machine(name)}
    for _ in range(_LONGEST_CHAIN):
        texts = [block.text for block in blocks if not macros.isdisjoint(block.tested)]
        macros |= tested.intersection(name for name, *_ in DEFINITION.findall("\n".join(texts)))
    return macros


def _measurements(definitions: Collection[tuple[str, str]]) -> set[str]:
    """The macros that hold what a configure step found out about the machine."""
    counts = Counter(name for name, _ in definitions)
    # One that is worked out from the compiler's macros names them, or has several definitions.
    constants = (name for name, body in definitions if counts[name] == 1 and not words(body))
    return set(filter(conditions.describes_machine, constants))


def _integer_macros(definitions: Collection[tuple[str, str]]) -> set[str]:
    """Return the macros that stand for `long`, or for `int` where it could be that, directly or
    not.
    """
    bodies = [(name, set(body.split())) for name, body in definitions if body.strip()]
    known = set(_INTEGER_WORDS)
    for _ in range(_LONGEST_CHAIN):
        known |= {name for name, body in bodies if body <= known}
    return known - _INTEGER_WORDS


def _statement_lines(text: str, mention: re.Pattern[str]) -> Iterator[int]:
    """Yield every line of each statement that holds a match."""
    line, position = 1, 0
    code = _DIRECTIVE.sub("", text) if mention.search(text) else ""
    for statement in _STATEMENT.finditer(code):
        if mention.search(statement[0]):
            line, position = line + code.count("\n", position, statement.start()), statement.start()
            yield from range(line, line + statement[0].count("\n") + 1)
