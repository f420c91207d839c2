"""Translation units: groups of headers, each with the options under which clang reads it."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from symtool.model import architecture
from symtool.model.interface import Declaration, Key, Unread, as_included
from symtool.scanner.headers.branches import OTHER_SYSTEM
from symtool.scanner.headers.cached import CachedClang
from symtool.scanner.headers.clang import Clang
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.job import MAIN_FILE, ClangError, Job, Parse
from symtool.scanner.headers.sources import Sources
from symtool.scanner.headers.targets import Target

_ALWAYS = (
    *("-fPIC", "-Wno-everything", "-ferror-limit=0", "-fno-spell-checking", "-fno-builtin"),
    # GCC's default, which clang shares only from version 19.
    "-fsized-deallocation",
)
# The macros by which compilers tell the system and the processor.
PLATFORM_MACRO = re.compile(
    rf"{OTHER_SYSTEM}|__(linux|unix"
    r"|x86(_64)?|amd64|i[3-6]86|arm(64)?|aarch64|(ppc|PPC|powerpc)(64)?|s390x?|mips(64)?|ia64"
    r"|riscv(_xlen)?|loongarch(64)?|sparc(v9|64)?|alpha|hppa|m68k|sh|wasm(32)?)(__)?"
)
_LONG = re.compile(r"\blong(?: long)?\b(?! double)")


class Unit(NamedTuple):
    # Real paths, in the order of inclusion.
    headers: tuple[str, ...]
    # As -std takes it.
    standard: str
    # Headers of the system that come first, for those that do not include what they use.
    prelude: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    # Whether the bodies of functions are read. No layout depends on an error in one.
    bodies: bool = True

    @property
    def is_cxx(self) -> bool:
        return "++" in self.standard

    def faults(self, parse: Parse) -> dict[str, ClangError]:
        """Return by path the first error in each header, or in what it includes."""
        if parse.failure:
            return dict.fromkeys(self.headers, ClangError(parse.failure))
        faults: dict[str, ClangError] = {}
        by_line = dict(enumerate(self.headers, len(self.prelude) + 1))
        for problem in parse.problems:
            header = by_line.get(problem.line, "") if problem.file == MAIN_FILE else ""
            if header and (header in problem.message or header in faults):
                # clang refused the file as a whole, as for its encoding.
                message = problem.message.replace(header, os.path.basename(header))
                faults.setdefault(header, ClangError(message))
                continue
            # An error outside every header, such as a brace left open, may be anyone's.
            for path in problem.through or self.headers:
                faults.setdefault(path, problem)
        return faults


class Parser(NamedTuple):
    """All that is needed to parse a release's headers for one target. Thread-safe."""

    clang: CachedClang
    files: HeaderFiles
    target: Target
    flags: tuple[str, ...]
    # The words in the libraries' exports, which select declarations in other headers.
    wanted: frozenset[str]
    # Folders that stand for /, with other packages' headers.
    dependencies: tuple[str, ...] = ()
    with_types: bool = False

    @property
    def compiler(self) -> Clang:
        return self.clang.compiler

    def job(self, unit: Unit) -> Job:
        lines = [f"#include <{name}>" for name in unit.prelude]
        lines += [f'#include "{path}"' for path in unit.headers]
        flags = (
            *("-x", "c++" if unit.is_cxx else "c", f"-std={unit.standard}", *_ALWAYS),
            f"-resource-dir={self.compiler.resource_directory}",
            *self.target.flags,
            *(f for f in self.flags if not f.startswith("-std=") or ("++" in f) == unit.is_cxx),
            *unit.defines,
        )
        source = "\n".join([*lines, ""])
        job = Job(source, flags, self.files.names, self.wanted, unit.bodies)
        return job._replace(packaged=self.files.folders, dependencies=self.dependencies)

    def included(self, path: str) -> str:
        """The name under which a program includes the header at this real path."""
        directories = [flag[2:] for flag in self.flags if flag.startswith("-I")]
        names = (path.removeprefix(f"{d}/") for d in directories if path.startswith(f"{d}/"))
        for name in sorted(names, key=len):
            # A short name may lead to a namesake in an earlier directory.
            holders = [d for d in directories if os.path.isfile(f"{d}/{name}")]
            if holders and os.path.realpath(f"{holders[0]}/{name}") == path:
                return name
        return as_included(path)

    def explained(self, problem: ClangError, holder: str = "") -> Unread:
        """Return the cause and the remedy of an error.

        `holder` is a directory of this machine that has the header which is missing.
        """
        if name := as_included(problem.missing):
            remedy = f"install the package with {name}, or ship it if it is this source's own"
            remedy = f"add --cflags=-I{holder}" if holder else remedy
            return Unread(f"{name} was not found", remedy)
        if not problem.file:
            return Unread(str(problem))
        cause = str(problem._replace(file=self.included(self.files.path_of(problem.file))))
        return Unread(cause, "pass the options that it needs with --cflags")

    def run(self, job: Job, is_kept: Callable[[Parse], bool] = lambda _: True) -> Parse:
        return self.clang.run(job, lambda parse: self.with_types and is_kept(parse))


class Reading(NamedTuple):
    """A release's headers, as one architecture's compiler sees them."""

    parser: Parser
    sources: Sources
    # The ways of reading them that worked. A unit may hold errors in some of its headers.
    units: tuple[tuple[Unit, Parse], ...]
    # By path, why a header was not read.
    causes: Mapping[str, Unread]
    # What they include but nobody has.
    missing: tuple[str, ...] = ()

    @property
    def target(self) -> Target:
        return self.parser.target

    @property
    def files(self) -> HeaderFiles:
        return self.parser.files

    @property
    def parses(self) -> list[Parse]:
        return [parse for _, parse in self.units]

    @property
    def unread(self) -> dict[str, Unread]:
        """Return why each header was not read, by the name under which a program includes it."""
        return {self.parser.included(path): cause for path, cause in self.causes.items()}

    def repeated_for(self, target: Target, with_declarations: bool) -> "Reading":
        """The same units as another architecture's compiler sees them, without bodies."""
        # A .pc file may name the processor that it was made for.
        flags = (f for f in self.parser.flags if not PLATFORM_MACRO.fullmatch(f[2:].split("=")[0]))
        parser = self.parser._replace(target=target, flags=tuple(flags))
        is_narrower = architecture.bits(target.arch) < architecture.bits(self.target.arch)

        def repeated(unit: Unit, parse: Parse) -> Parse:
            job = parser.job(unit._replace(bodies=False))
            asked = _for_32_bits(parse.questions) if is_narrower else parse.questions
            parse = parser.run(job._replace(declarations=with_declarations, questions=asked))
            return self._without_intrinsics(parse)

        units = tuple((unit, repeated(unit, parse)) for unit, parse in self.units)
        causes = dict(self.causes)
        read: set[str] = set()
        for unit, parse in units:
            faults = unit.faults(parse)
            causes = {path: parser.explained(fault) for path, fault in faults.items()} | causes
            read |= parse.files - faults.keys()
        unread = (path for path in self.sources.headers if path in causes and path not in read)
        return self._replace(parser=parser, units=units, causes={p: causes[p] for p in unread})

    def _without_intrinsics(self, parse: Parse) -> Parse:
        """Return the parse without the errors in the compiler's headers of intrinsics.

        A configuration header that was made for this processor includes them on any other too.
        """
        of_compiler = os.path.realpath(f"{self.parser.compiler.resource_directory}/include") + "/"
        problems = (
            problem
            for problem in parse.problems
            if problem.missing or not problem.file.startswith(of_compiler)
        )
        return parse._replace(problems=tuple(problems))


def _for_32_bits(questions: Sequence[str]) -> tuple[str, ...]:
    """Add guesses at how int64_t and size_t are spelled there. A miss costs a second parse."""
    guesses = (_LONG.sub(s, q) for q in questions if "long" in q for s in ("long long", "int"))
    return tuple(dict.fromkeys((*questions, *guesses)))


def merged(parses: Iterable[Parse]) -> dict[Key, Declaration]:
    """Return each declaration from the first unit in which it is valid."""
    declarations: dict[Key, Declaration] = {}
    for declaration in (declaration for parse in parses for declaration in parse.declarations):
        if declaration.key not in declarations or not declarations[declaration.key].is_valid:
            declarations[declaration.key] = declaration
    return declarations
