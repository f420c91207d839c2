"""Compiles small pieces of a program after some headers, and tells which symbols each needs.

Nothing is linked or run.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory
from typing import NamedTuple

from symtool.cxx import names, uses
from symtool.cxx.demangle import Demangler
from symtool.model.interface import Use
from symtool.scanner.headers import clang
from symtool.scanner.headers.confinement import confined
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.macros import reachable
from symtool.scanner.headers.units import Reading, Unit
from symtool.system import programs
from symtool.system.text import decode, encode

EMPTY_MAIN = "int main(void) { return 0; }"
_FILE = "symtool-probe"
# GCC takes this attribute in more places than clang, which ignores one that it does not know.
_FLAGS = (
    "-Dnodiscard=symtool_nodiscard",
    "-S",
    "-emit-llvm",
    "-fno-crash-diagnostics",
    "-o",
    "-",
    "-",
)
# In LLVM's text: a function with its body, or a line that declares one or gives a variable.
_GLOBAL = re.compile(r"^(?:define .*\n(?:.*\n)*?}|declare .*|@.*)", re.MULTILINE)
_SYMBOL = re.compile(r'@"?(?:\\01)?([\w.$]+)')
_IMPORT = re.compile(r"declare (?!extern_weak)|\S+ = external |(define|\S+ =) available_externally")
_WEAK_IMPORT = re.compile(r"(declare|\S+ =) extern_weak")
# One error costs all the output, so the pieces that caused it are dropped and the rest tried again.
_ATTEMPTS = 6
# How many headers share a program. A witness shows them all, and should stay short.
_FEWEST_TOGETHER, _MOST_TOGETHER = 3, 20


class Opening(NamedTuple):
    """How a program begins."""

    # Its #define and #include lines.
    text: str
    # As -std takes it.
    standard: str

    @property
    def is_cxx(self) -> bool:
        return "++" in self.standard


class Needs(NamedTuple):
    """The symbols that one piece leads to, directly or through inline code."""

    defined: frozenset[str]
    undefined: frozenset[str]


def openings(reading: Reading, *headers: str) -> list[Opening]:
    """Return the ways to include these headers, the shortest first. An unread header has none."""
    paths = tuple(map(reading.files.path_of, headers))
    found = []
    for unit, parse in reading.units:
        faults = unit.faults(parse).keys()
        if parse.files.issuperset(paths) and faults.isdisjoint(paths):
            # An error shows only in the first header that brings it in.
            faulty = reading.sources.including(faults)
            sound = tuple(h for h in unit.headers if h not in faulty)
            if not reading.sources.reach(sound).issuperset(paths):
                sound = tuple(h for h in unit.headers if h not in faults)
            alone = paths if all(path in reading.files.names for path in paths) else sound
            umbrellas = ((h,) for h in sound if reading.sources.reach([h]).issuperset(paths))
            plain = Unit((), unit.standard)
            ways = ((plain, alone), (plain, next(umbrellas, alone)), (unit, alone), (unit, sound))
            found.append([_opening(reading, way._replace(headers=own)) for way, own in ways])
    return list(dict.fromkeys(way for ways in zip(*found, strict=True) for way in ways))


def groups(reading: Reading, headers: Iterable[str]) -> list[tuple[str, ...]]:
    """Return those of the headers that are worth including in one program.

    A C++ header takes seconds, and most of that goes to what the others include too.
    """
    pending = {reading.files.path_of(header): header for header in sorted(headers)}
    found: list[tuple[str, ...]] = []
    for unit, parse in reading.units:
        faulty = reading.sources.including(unit.faults(parse))
        read = (parse.files & reading.files.names.keys()) - faulty
        own = [pending.pop(path) for path in list(pending) if path in read]
        if unit.is_cxx and len(own) >= _FEWEST_TOGETHER:
            count = math.ceil(len(own) / _MOST_TOGETHER)
            found += (tuple(own[start::count]) for start in range(count))
    return found


def compiled(
    reading: Reading, opening: Opening, pieces: Sequence[str], flags: Sequence[str] = ()
) -> list[Needs | None] | None:
    """Return what each piece needs.

    It is None for a piece that clang refuses, and for a refused opening.

    It raises Timeout, which must not be taken for a refusal.
    """
    parser = reading.parser
    job = parser.job(Unit((), opening.standard, defines=("-O0", *flags)))
    job = job._replace(source=opening.text)

    def compile_all() -> tuple[list[Needs | None] | None]:
        return (_compiled(parser.compiler.program, job, pieces),)

    inputs = "probe", reading.sources.digest, job.source, job.flags, pieces
    return parser.clang.derived(compile_all, [reading.parses], *inputs)[0]


def module(reading: Reading, opening: Opening, piece: str) -> str:
    """Return LLVM's text for one piece, or "" if clang refuses it."""
    job = reading.parser.job(Unit((), opening.standard, defines=("-O0",)))
    return decode(_run(reading.parser.compiler.program, job, opening.text + piece).stdout)


def program(reading: Reading, opening: Opening, piece: str, body: Sequence[str] = ()) -> str:
    """The whole of one that holds the piece. `body` has the lines of main(), if any."""
    is_usual = opening.standard in (reading.target.c_standard, reading.target.cxx_standard)
    option = "" if is_usual else f", with -std={opening.standard}"
    comment = f"/* Compile as {'C++' if opening.is_cxx else 'C'}{option}. */"
    lines = "".join(f"    {line}\n" for line in body)
    main = f"int main(void)\n{{\n{lines}}}" if body else EMPTY_MAIN
    code = f"{piece}\n\n{main}".lstrip().replace(uses.NAME, "witness")
    return f"{comment}\n{opening.text}\n{code}\n"


def carried(reading: Reading, header: str, asked: Collection[Use]) -> frozenset[Use]:
    """Return the uses that a program has its own copy of, if it includes only `header`.

    Whatever does not compile is left out, and so stays required.
    """
    path = reading.files.path_of(header)
    units = (unit for unit, parse in reading.units if unit.is_cxx and path in parse.files)
    if path in reading.causes or not (unit := next(units, None)):
        return frozenset()
    pieces = [p for use in sorted(asked) for p in uses.of(names.entity(use[0]), use.is_member)]
    opening = _opening(reading, unit._replace(headers=(path,)))
    try:
        results = compiled(reading, opening, pieces, ["-fno-access-control"]) or ()
    except programs.Timeout:
        return frozenset()
    symbols = {symbol for needs in results if needs for symbol in needs.defined}
    defined = set(map(names.plain, Demangler().learn(symbols).values()))
    return frozenset(use for use in asked if use.signature in defined)


def _opening(reading: Reading, unit: Unit) -> Opening:
    definitions = (define.removeprefix("-D").partition("=") for define in unit.defines)
    lines = [
        f"#define {name} {value if has_value else 1}" for name, has_value, value in definitions
    ]
    lines += (f"#include <{name}>" for name in unit.prelude)
    lines += (f"#include <{reading.parser.included(path)}>" for path in unit.headers)
    return Opening("".join(f"{line}\n" for line in lines), unit.standard)


def _compiled(program: str, job: Job, pieces: Sequence[str]) -> list[Needs | None] | None:
    lines = [
        piece.replace("\n", " ").replace(uses.NAME, f"symtool_{number}_")
        for number, piece in enumerate(pieces)
    ]
    for _ in range(_ATTEMPTS):
        done = _run(program, job, f'{job.source}#line 1 "{_FILE}"\n' + "\n".join(lines))
        if not done.returncode:
            return list(_needs(decode(done.stdout), lines))
        errors = re.split(r"(?m)^(?=.*\berror: )", decode(done.stderr))[1:]
        blamed = [set(map(int, re.findall(rf"(?m)^{_FILE}:(\d+):", error))) for error in errors]
        # The first error is then the opening's own.
        if not blamed or not blamed[0]:
            break
        faulty = set().union(*blamed)
        lines = ["" if number in faulty else line for number, line in enumerate(lines, 1)]
        if all(blamed) and not any(lines):
            return [None] * len(lines)
    return None


def _run(program: str, job: Job, source: str) -> CompletedProcess[bytes]:
    with TemporaryDirectory(prefix="symtool-") as scratch:
        command = [program, *confined(job, scratch).flags, *_FLAGS]
        return programs.run(command, encode(source), seconds=clang.SECONDS)


def _needs(module: str, lines: Sequence[str]) -> Iterator[Needs | None]:
    refers_to, roots, undefined = {}, defaultdict(list), set()
    for text in _GLOBAL.findall(re.sub(r'\bc"[^"\n]*"', "", module)):
        symbol, *others = _SYMBOL.findall(text) or [""]
        if _WEAK_IMPORT.match(text):
            continue
        refers_to[symbol] = others
        if _IMPORT.match(text):
            undefined.add(symbol)
        elif own := re.search(r"symtool_(\d+)_", symbol):
            roots[int(own[1])].append(symbol)
    for number, line in enumerate(lines):
        reached = reachable(roots[number], lambda symbol: refers_to.get(symbol, ()))
        defined = (reached & refers_to.keys()) - undefined
        yield Needs(frozenset(defined), frozenset(reached & undefined)) if line else None
