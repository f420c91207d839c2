"""Translation units: groups of headers, each with the options under which clang reads it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from symtool.model.interface import Declaration, Key
from symtool.scanner.headers import clang
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.job import Job, Parse
from symtool.scanner.headers.targets import Target
from symtool.system import programs

_ALWAYS = (
    *("-fPIC", "-w", "-ferror-limit=0", "-fno-spell-checking", "-fno-builtin"),
    # GCC's default, which clang shares only from version 19.
    "-fsized-deallocation",
)
HANG = "clang did not finish"


class Unit(NamedTuple):
    # Real paths, in the order of inclusion.
    headers: tuple[str, ...]
    # As -std takes it.
    standard: str
    # Headers of the system that come first, for those that do not include what they use.
    prelude: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()

    @property
    def is_cxx(self) -> bool:
        return "++" in self.standard


class HeaderSet(NamedTuple):
    """Headers, and all that is needed to parse them again."""

    compiler: clang.Clang
    files: HeaderFiles
    flags: tuple[str, ...]
    # The words in the libraries' exports, which select declarations in other headers.
    wanted: frozenset[str]
    # The ways of reading them that worked, each with its result on this machine.
    units: tuple[tuple[Unit, Parse], ...] = ()

    def parse_for(self, target: Target) -> list[Parse]:
        """Thread-safe."""
        units = self._telling_units()
        if target.is_native:
            return [parse for _, parse in units]
        # Neither this machine's C library nor a directory of ours may come before the target's.
        flags = (
            f for f in self.flags if not re.fullmatch(r"-I/usr/include(/\w+-\w+-gnu\w*)?/?", f)
        )
        foreign = self._replace(flags=(*target.flags, *flags))
        return [foreign.parse(unit, bodies=False) for unit, _ in units]

    def _telling_units(self) -> list[tuple[Unit, Parse]]:
        """Without those that declare nothing more of what the libraries export."""
        known: set[Key] = set()
        units: list[tuple[Unit, Parse]] = []
        for unit, parse in self.units:
            keys = {
                found.key
                for found in parse.declarations
                if found.is_valid and not found.is_inline and found.key.path[-1] in self.wanted
            }
            if not units or keys - known:
                units.append((unit, parse))
                known |= keys
        return units

    def parse(self, unit: Unit, *, bodies: bool = True) -> Parse:
        lines = [f"#include <{name}>" for name in unit.prelude]
        lines += [f'#include "{path}"' for path in unit.headers]
        flags = (
            *("-x", "c++" if unit.is_cxx else "c", f"-std={unit.standard}", *_ALWAYS),
            f"-resource-dir={self.compiler.resource_directory}",
            *(f for f in self.flags if not f.startswith("-std=") or ("++" in f) == unit.is_cxx),
            *unit.defines,
        )
        source = "\n".join([*lines, ""])
        job = Job(self.compiler.library, source, flags, self.files.names, self.wanted, bodies)
        try:
            return clang.run(job)
        except programs.Timeout:
            return Parse(failure=f"{HANG} in {clang.SECONDS} seconds")


def merged(parses: Iterable[Parse]) -> dict[Key, Declaration]:
    """Each declaration from the first unit in which it is valid."""
    found: dict[Key, Declaration] = {}
    for declaration in (declaration for parse in parses for declaration in parse.declarations):
        if declaration.key not in found or not found[declaration.key].is_valid:
            found[declaration.key] = declaration
    return found
