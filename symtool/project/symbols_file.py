"""A symbols file, as the API shows it."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType

from symtool.cxx.demangle import Demangler
from symtool.model import architecture as architectures
from symtool.model import names
from symtool.model import version as versions
from symtool.model.build import Build
from symtool.project.source import Source, TemplateName
from symtool.reader.document import Document
from symtool.reader.template import Loader, Template
from symtool.reconciler import dependency
from symtool.reconciler.matching.matcher import Matcher
from symtool.reconciler.matching.verdict import Verdict
from symtool.scanner.scanning import scan_all
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer import canonical


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One symbol line, or pattern, of a symbols file."""

    name: str
    minver: str
    # With those that it inherits from an #include. A tag with no value has None.
    tags: Mapping[str, str | None] = field(hash=False)
    # The version in its #MISSING: marker, if it has one.
    missing: str | None
    # The number of its alternative dependency; 0 for the main one.
    dependency_id: int
    soname: str
    file: str
    line: int


class SymbolsFile:
    """A symbols file with its includes. `load` and `loads` make one."""

    def __init__(self, document: Document) -> None:
        self._template = Loader().resolve(document).checked()

    @property
    def path(self) -> str:
        return self._template.path

    @property
    def text(self) -> str:
        """The text of the file itself, exactly as it was given."""
        return self._template.root.text

    @property
    def sonames(self) -> list[str]:
        return list(self._template.sections)

    @cached_property
    def entries(self) -> Sequence[Entry]:
        """The symbol lines of each library in reading order, with those of included files."""
        return tuple(
            Entry(
                name=entry.name,
                minver=entry.spec.minver,
                tags=MappingProxyType(dict(entry.tags)),
                missing=entry.spec.missing or None,
                dependency_id=int(entry.spec.dependency or 0),
                soname=soname,
                file=entry.place.file,
                line=entry.place.line,
            )
            for soname, section in self._template.sections.items()
            for entry in section.entries
        )

    def render(
        self,
        build: str | os.PathLike[str] | Build,
        *,
        package: str | None = None,
        version: str | None = None,
        template: bool = False,
    ) -> str:
        """Return what dpkg-gensymbols writes for this build. `template` stands for its -t."""
        built, *others = [build] if isinstance(build, Build) else scan_all([os.fspath(build)])
        if others or not built.lists_exports:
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
        version: str | None = None,
    ) -> str:
        """Return the dependency of a program that uses these mangled symbols.

        @Base may be left off. `version` is that of the library package, for #CURVER#.
        """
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
        text = ", ".join(dict.fromkeys(parts))
        return text.replace("#CURVER#", f"(= {versions.checked(version)})") if version else text

    def _package(self, given: str | None) -> str:
        if given:
            return names.checked_package(given)
        return package_of(self._template, Source.of_file(self.path)) or "#PACKAGE#"


def load(path: str | os.PathLike[str]) -> SymbolsFile:
    """Read a symbols file. A line that cannot be understood is an error."""
    return SymbolsFile(Document.read(os.fspath(path)))


def loads(text: str, path: str | os.PathLike[str] = "symbols") -> SymbolsFile:
    """Parse text. `path` names it in messages, and anchors its includes."""
    return SymbolsFile(Document(os.fspath(path), text))


def header_package(template: Template) -> str | None:
    """Return the first package that a header names."""
    words = (re.match(names.PACKAGE, s.dependencies[0]) for s in template.sections.values())
    return next((word[0] for word in words if word), None)


def package_of(template: Template, source: Source) -> str | None:
    """Return the package that a file belongs to, by its name or else by its first header."""
    name = TemplateName.of(template.path)
    if name and name.package in source.packages:
        return name.package
    is_valid = name and re.fullmatch(names.PACKAGE, name.package)
    return header_package(template) or (name.package if name and is_valid else None)
