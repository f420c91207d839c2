"""Compiles a program that uses some functions, to see which of them it defines for itself."""

import re
from collections.abc import Collection
from functools import partial

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.interface import Use
from symtool.scanner.headers import clang
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.units import Reading
from symtool.system import programs
from symtool.system.text import decode, encode

_FILE = "symtool-probe"
_PREAMBLE = f'template <class T> T symtool_value();\n#line 1 "{_FILE}"\n'
_FLAGS = ("-S", "-emit-llvm", "-O0", "-fno-access-control", "-fno-crash-diagnostics")
_DEFINED = re.compile(r"^(?:define (?:linkonce|weak)_odr [^@]*)?@(\w+)(?:\(| = \w+_odr )", re.M)
# An export's name is anyone's text, and must not pose as more than a name.
_SPELLABLE = re.compile(r"[\w :<>,*&()\[\]~!=+\-/%^|]+")
# One error costs all the output, so the uses that caused it are dropped and the rest tried again.
_ATTEMPTS = 3


def carried(reading: Reading, header: str, uses: Collection[Use]) -> frozenset[Use]:
    """Those that a program has its own copy of, if it includes only `header`.

    Whatever does not compile is left out, and so stays required.
    """
    parser = reading.parser
    path = next((path for path, name in reading.files.names.items() if name == header), header)
    for unit, parse in reading.units:
        if unit.is_cxx and path in parse.files and path not in reading.causes:
            job = parser.job(unit._replace(headers=(path,)))
            inputs = sorted((file, parser.clang.content(file)) for file in parse.files)
            probe = partial(_defined, parser.compiler.program, job, sorted(uses))
            defined = parser.clang.store.kept(
                probe, parser.compiler, job.source, job.flags, sorted(uses), inputs
            )
            return frozenset(use for use in uses if use.signature in defined)
    return frozenset()


def _defined(program: str, job: Job, uses: list[Use]) -> frozenset[str]:
    lines = [_line(number, use) for number, use in enumerate(uses)]
    for _ in range(_ATTEMPTS):
        source = encode(job.source + _PREAMBLE + "\n".join(lines))
        command = [program, *job.flags, *_FLAGS, "-o", "-", "-"]
        try:
            done = programs.run(command, source, seconds=clang.SECONDS)
        except programs.Timeout:
            break
        if not done.returncode:
            symbols = _DEFINED.findall(decode(done.stdout))
            return frozenset(map(names.plain, Demangler().learn(symbols).values()))
        faulty = set(map(int, re.findall(rf"^{_FILE}:(\d+):", decode(done.stderr), re.M)))
        lines = ["" if number in faulty else line for number, line in enumerate(lines, 1)]
        if not faulty or not any(lines):
            break
    return frozenset()


def _line(number: int, use: Use) -> str:
    entity, (scope, name) = names.entity(use.signature), names.split(use.signature)
    if not _SPELLABLE.fullmatch(use.signature):
        return ""
    probe, unqualified = f"symtool_probe_{number}", name.removeprefix(f"{scope}::")
    if entity.parameters is None:
        return f"const volatile void *{probe}() {{ return &{name}; }}"
    arguments = ", ".join(f"symtool_value<{t}>()" for t in entity.parameters if t != "...")
    if not use.is_member:
        # Only a name without its namespace finds a friend.
        line = f"void {probe}() {{ (void){unqualified}({arguments}); }}"
        return f"namespace {scope} {{ {line} }}" if scope else line
    if entity.path[-1] == entity.path[-2]:
        return f"void {probe}() {{ ::new {scope}({arguments}); }}"
    qualifiers = use.signature.rpartition(")")[2]
    this = f"symtool_value<{scope}{qualifiers}{'' if '&' in qualifiers else '&'}>()"
    return f"void {probe}() {{ (void){this}.{name}({arguments}); }}"
