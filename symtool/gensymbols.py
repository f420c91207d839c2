"""Implements symtool-gensymbols, with the options, output and exit statuses of dpkg-gensymbols.

Start-up is most of its run time, so what only a changed library needs is imported late.
"""

import glob
import os
import re
import sys
from collections.abc import Iterator

from symtool import __version__
from symtool.model import architecture, version
from symtool.model.build import Build, Library
from symtool.model.names import checked_package
from symtool.project import defaults
from symtool.reader.template import Loader, Template
from symtool.reconciler.matching.verdict import Verdict
from symtool.scanner import files
from symtool.system import process, streams
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import encode, printable, printable_lines
from symtool.writer import atomic, canonical

PROGRAM = "symtool-gensymbols"
_USAGE_STATUS = 2
_FATAL_STATUS = 255
_LEVELS = ("-c", *(f"-c{digit}" for digit in range(10)))
_WITH_VALUE = ("-v", "-P", "-I", "-O", "-a")
OPTIONS = {
    "-pPACKAGE": "The binary package. Needed when debian/control has several.",
    "-PDIRECTORY": "The package tree to search. Default: debian/tmp.",
    "-eLIBRARY": "Scan this file or glob instead of searching the tree. Repeatable.",
    "-lDIRECTORY": "Also search this directory of the tree. Repeatable.",
    "-vVERSION": "The package version. Default: from debian/changelog.",
    "-aARCH": "The architecture for tags and template names. Default: the host's.",
    "-IFILE": "The template. Default: the package's file in debian/.",
    "-O[FILE]": "Write to standard output, or FILE, instead of DEBIAN/symbols.",
    "-t": "Write a template: keep tags and patterns.",
    "-V": "Also write lost symbols and, with -t, what each pattern matched.",
    "-c[0-4]": "Fail on 1 lost symbols (default), 2 new ones, 3 lost libraries, 4 new ones.",
    "-q": "Print no warnings and no diff.",
    "-d": "Print what is being read and written.",
    "-?, --help": "Show this help.",
    "--version": "Show the version.",
}


class _UsageError(SymtoolError):
    pass


class _Options:
    def __init__(self, arguments: list[str]) -> None:
        self.values: dict[str, str] = {}
        self.flags: set[str] = set()
        self.libraries: list[str] = []
        self.directories: list[str] = []
        for argument in arguments:
            option, value = argument[:2], argument[2:]
            if argument in ("-q", "-d", "-t", "-V", "-O"):
                self.flags.add(argument)
            elif argument in ("-?", "--help", "--version"):
                self.flags.add(argument)
                return
            elif option == "-l":
                self.directories.append(value)
            elif option == "-e" and value:
                self.libraries.append(value)
            elif option == "-p" or argument in _LEVELS or (value and option in _WITH_VALUE):
                self.values[option] = value
            else:
                raise _UsageError(f"unknown option '{argument}'; see '{PROGRAM} --help'")

    @property
    def level(self) -> int:
        chosen = os.environ.get("DPKG_GENSYMBOLS_CHECK_LEVEL", self.values.get("-c") or "1")
        # Perl reads the leading digits of any text as its number.
        digits = re.match(r"\s*([0-9]{1,9})", chosen)
        return int(digits[1]) if digits else 0


def _say(kind: str, message: str) -> None:
    colours = os.environ.get("DPKG_COLORS", "auto")
    if colours == "always" or (colours == "auto" and process.wants_colour(sys.stderr)):
        kind = f"\033[1;{31 if kind == 'error' else 33}m{kind}\033[0m"
    print(f"{PROGRAM}: {kind}: {printable(message)}", file=sys.stderr, flush=True)


class _Run:
    def __init__(self, options: _Options) -> None:
        self._options = options
        values = options.values
        self._host = architecture.host_architecture()
        self._arch = values.get("-a", self._host)
        self._tree = values.get("-P", "debian/tmp").rstrip("/")
        self._version = version.checked(values.get("-v") or defaults.changelog_version())
        self._package = checked_package(values["-p"]) if "-p" in values else defaults.only_package()

    def execute(self) -> int:
        template = self._template()
        libraries = list(self._libraries())
        verdict = Verdict(template, libraries, self._arch, self._version)
        destination = self._write(verdict)
        status = self._judge(verdict)
        if "-q" in self._options.flags:
            return status
        if not verdict.is_unchanged:
            self._print_diff(verdict, template, destination)
        is_exact = verdict.is_unchanged and not any(o.has_absent for o in verdict.outcomes.values())
        if template and not is_exact and os.environ.get("SYMTOOL_ADVICE"):
            from symtool.debhelper.advice import after_gensymbols

            build = Build(self._tree, "tree", self._package, self._version, self._arch)
            process.write(after_gensymbols(verdict, build, libraries))
        return status

    def _template(self) -> Template | None:
        given = self._options.values.get("-I")
        if given and not os.path.exists(given):
            self._warn(f"{given} does not exist; looking for the package's usual template")
        usual = [f"debian/{name}" for name in defaults.template_names(self._package, self._arch)]
        for path in (given, self._options.values.get("-O"), *usual):
            if path and os.path.exists(path) and not path.startswith("/dev/std"):
                self._debug(f"reading the template {path}")
                template = Loader().load(path).checked()
                for warning in template.warnings():
                    self._warn(warning)
                return template
        return None

    def _libraries(self) -> Iterator[Library]:
        scanned: dict[str, Library | None] = {}
        for path in list(self._named_files()) or self._found_files():
            key = os.path.realpath(path)
            if key not in scanned:
                self._debug(f"scanning {path}")
                scanned[key] = files.read_library(path)
            if library := scanned[key]:
                yield library
            elif self._options.libraries and not files.head_of(path).startswith(b"\x7fELF"):
                self._warn(f"{path} is not an ELF file; ignored")

    def _named_files(self) -> Iterator[str]:
        for given in self._options.libraries:
            paths = [given] if os.path.exists(given) else _perl_glob(given)
            if not paths:
                self._warn(f"pattern '{given}' did not match any file")
            for path in paths:
                in_tree = os.path.abspath(path).startswith(os.path.abspath(self._tree) + "/")
                if in_tree and os.path.islink(path) and not files.stays_inside(path, self._tree):
                    self._warn(f"{path} points outside the package tree; ignored")
                else:
                    yield path

    def _found_files(self) -> Iterator[str]:
        public = files.library_directories(self._host, architecture.build_architecture())
        return files.search_tree(self._tree, [*self._options.directories, *public])

    def _write(self, verdict: Verdict) -> str | None:
        flags = self._options.flags
        text = canonical.render(
            verdict.outcomes,
            self._package,
            self._version,
            template="-t" in flags,
            missing="-V" in flags,
            matches="-V" in flags,
        )
        path = self._options.values.get("-O")
        if "-O" in flags or path == "-":
            process.write(text)
            return "<standard output>"
        os.umask(0o022)
        if path is None:
            if not verdict.outcomes:
                return None
            path = f"{self._tree}/DEBIAN/symbols"
            if not os.path.exists(folder := os.path.dirname(path)):
                with os_errors("create", folder):
                    os.mkdir(folder)
        self._debug(f"writing {path}")
        atomic.overwrite(path, streams.repack(encode(text), None, path))
        return path

    def _judge(self, verdict: Verdict) -> int:
        new, lost = " ".join(verdict.new_libraries), " ".join(verdict.lost_libraries)
        # Log scanners search for these phrases, so they stay as dpkg 1.21 has them.
        diff = "see diff output below"
        problems = (
            (4, new, "new libraries appeared"),
            (3, lost, "some libraries disappeared"),
            (2, verdict.has_new_symbols and diff, "some new symbols appeared"),
            (1, verdict.has_lost_symbols and diff, "some symbols or patterns disappeared"),
        )
        status = 0
        for level, detail, event in problems:
            message = f"{event} in the symbols file: {detail}"
            if detail and level <= self._options.level:
                _say("error", message)
                status = level
            elif detail:
                self._warn(message)
        return status

    def _print_diff(self, verdict: Verdict, template: Template | None, written: str | None) -> None:
        from symtool.writer.rewrite import unified_diff

        before, after = (
            canonical.render(outcomes, self._package, self._version, template=True, missing=True)
            for outcomes in (verdict.reference(), verdict.outcomes)
        )
        if before == after:
            return
        if written is None:
            self._warn("the package has no library, so there is no symbols file to write")
        elif template:
            self._warn(f"{written} doesn't match completely {template.path}")
        else:
            self._warn(f"{written} was generated without a template")
        name = template.path if template else "new_symbol_file"
        label = f"{name} ({self._package}_{self._version}_{self._arch})"
        diff = unified_diff(before, after, label, PROGRAM)
        process.write(printable_lines(diff, keep_bytes=True))

    def _warn(self, message: str) -> None:
        if "-q" not in self._options.flags:
            _say("warning", message)

    def _debug(self, message: str) -> None:
        if "-d" in self._options.flags:
            process.write(f"{PROGRAM}: debug: {printable(message)}\n")


def _perl_glob(patterns: str) -> list[str]:
    """Expand as Perl's glob does: split at spaces, expand braces, and keep a plain word."""
    paths = []
    for word in patterns.split():
        if braces := re.search(r"\{([^{}]*)\}", word):
            for choice in braces[1].split(","):
                paths += _perl_glob(word[: braces.start()] + choice + word[braces.end() :])
        else:
            word = os.path.expanduser(word)
            paths += sorted(glob.glob(word)) if re.search(r"[*?[]", word) else [word]
    return paths


def main() -> int:
    try:
        options = _Options(sys.argv[1:])
        if options.flags & {"-?", "--help"}:
            rows = "".join(f"  {option:<13}{text}\n" for option, text in OPTIONS.items())
            process.write(f"Usage: {PROGRAM} [OPTION...]\n\nOptions:\n{rows}")
            return 0
        if "--version" in options.flags:
            process.write(f"{PROGRAM} {__version__}\n")
            return 0
        return _Run(options).execute()
    except SymtoolError as error:
        _say("error", str(error))
        return _USAGE_STATUS if isinstance(error, _UsageError) else _FATAL_STATUS
