"""The functions and classes that `symtool` exports. docs/api.md is their manual."""

import os
from collections.abc import Callable, Iterable

from symtool.commands import compare
from symtool.cxx.demangle import Demangler
from symtool.evidence.collector import read_users
from symtool.linter.base import Finding
from symtool.model import architecture as architectures
from symtool.model import names
from symtool.model import version as versions
from symtool.model.build import Build
from symtool.model.build import Export as Export
from symtool.model.build import Library as Library
from symtool.model.changes import Change as Change
from symtool.project.request import Request
from symtool.reader.document import Document
from symtool.reader.template import Loader
from symtool.reconciler import dependency
from symtool.reconciler.matching.matcher import Matcher
from symtool.reconciler.matching.verdict import Verdict
from symtool.results import Reconciliation
from symtool.results import Update as Update
from symtool.scanner import scanning
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer import canonical

Path = str | os.PathLike[str]
Builds = Path | Build | Iterable[Path | Build]


class SymbolsFile:
    """A symbols file with its includes. `load` and `loads` make one."""

    def __init__(self, document: Document) -> None:
        self._template = Loader().resolve(document).checked()

    @property
    def path(self) -> str:
        return self._template.path

    @property
    def text(self) -> str:
        """The file itself, exactly as it was given."""
        return self._template.root.text

    @property
    def sonames(self) -> list[str]:
        return list(self._template.sections)

    def render(
        self,
        build: Path | Build,
        *,
        package: str | None = None,
        version: str | None = None,
        template: bool = False,
    ) -> str:
        """What dpkg-gensymbols writes for this build; with `template`, what it does with -t."""
        built, *others = _builds(build)
        if others or built.kind == "log":
            raise SymtoolError("only one library, tree or .deb can be rendered", built.origin)
        if not (version := version or built.version):
            raise SymtoolError("the build has no version; pass one", built.origin)
        libraries = [x for x in built.libraries if x.public or x.soname in self._template.sections]
        arch = built.architecture or architectures.host_architecture()
        verdict = Verdict(self._template, libraries, arch, versions.checked(version))
        package = self._package(package or built.package)
        return canonical.render(verdict.outcomes, package, version, template=template)

    def dependency(
        self,
        symbols: str | Iterable[str],
        *,
        soname: str | None = None,
        package: str | None = None,
        architecture: str | None = None,
    ) -> str:
        """What a program that uses these mangled symbols depends on. @Base may be left off."""
        arch = architectures.checked(architecture or architectures.host_architecture())
        given = [symbols] if isinstance(symbols, str) else symbols
        left = [symbol if "@" in symbol else f"{symbol}@Base" for symbol in given]
        sections = self._template.sections
        if soname is not None and soname not in sections:
            raise SymtoolError(f"it does not describe {excerpt(soname)}", self.path)
        parts = []
        for section in [sections[soname]] if soname else sections.values():
            covered = Matcher(section, arch, Demangler()).cover(filter(str.isprintable, left))[0]
            used = {s: e for s, e in covered.items() if not e.spec.missing and e.applies(arch)}
            left = [symbol for symbol in left if symbol not in used]
            if used or soname or len(sections) == 1:
                parts.append(
                    dependency.implied(section, used.values(), self._package(package), arch)
                )
        if left:
            raise SymtoolError(f"it does not list {excerpt(left[0])} for {arch}", self.path)
        return ", ".join(dict.fromkeys(parts))

    def _package(self, given: str | None) -> str:
        if given:
            return names.checked_package(given)
        return Request(self._template.root).package_of(self._template) or "#PACKAGE#"


def load(path: Path) -> SymbolsFile:
    """Read a symbols file. A line that cannot be understood is an error."""
    return SymbolsFile(Document.read(os.fspath(path)))


def loads(text: str, path: Path = "symbols") -> SymbolsFile:
    """Parse text. `path` names it in messages, and anchors its includes."""
    return SymbolsFile(Document(os.fspath(path), text))


def scan(
    paths: Path | Iterable[Path],
    *,
    jobs: int = 1,
    on_error: Callable[[SymtoolError], None] = scanning.reraise,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Build]:
    """Read libraries, package trees, .debs, .changes files and build logs."""
    return scanning.scan_all(_paths(paths), jobs, on_error, on_progress)


def reconcile(
    file: SymbolsFile | Path | None,
    builds: Builds,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    baseline: Builds = (),
    used_by: Path | Iterable[Path] = (),
    on_error: Callable[[SymtoolError], None] = scanning.reraise,
) -> Reconciliation:
    """Set builds against `file` or, given None, against each package's own."""
    request = Request(
        _source_of(file) if file is not None else None, package, version, architecture, minver
    )
    new, old = _builds(builds), _builds(baseline)
    return compare.reconcile(request, new, old, read_users(_paths(used_by)), on_error)


def lint(
    files: SymbolsFile | Path | Iterable[SymbolsFile | Path] = (),
    *,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> list[Finding]:
    """Check files without a build; given none, those in debian/. Bad lines are findings."""
    from symtool.linter.run import Linter

    given = [files] if isinstance(files, SymbolsFile | str | os.PathLike) else files
    return Linter(list(map(_source_of, given)), list(select), list(ignore)).findings()


def _source_of(file: SymbolsFile | Path) -> Document | str:
    return file._template.root if isinstance(file, SymbolsFile) else os.fspath(file)


def _paths(paths: Path | Iterable[Path]) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _builds(given: object) -> list[Build]:
    if isinstance(given, Build):
        return [given]
    if isinstance(given, str | os.PathLike):
        return scan(given)
    if not isinstance(given, Iterable):
        raise TypeError(f"expected builds or paths, not {type(given).__name__}")
    return [build for item in given for build in _builds(item)]
