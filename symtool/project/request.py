"""What the user said about the file, the package and the version, and what follows from it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from symtool.model import architecture, names, version
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION
from symtool.project.source import Source, TemplateName
from symtool.reader.document import Document
from symtool.reader.template import Template
from symtool.reconciler.proposals.context import Release
from symtool.system.errors import SymtoolError


def header_package(template: Template) -> str | None:
    """The first package that a header names."""
    words = (re.match(names.PACKAGE, s.dependencies[0]) for s in template.sections.values())
    return next((word[0] for word in words if word), None)


@dataclass
class Request:
    file: str | Document | None = None
    package: str | None = None
    version: str | None = None
    architecture: str | None = None
    minver: str | None = None
    # Whether `file` is one that the command may have to create.
    may_create: bool = False
    headers: Sequence[str] = ()
    cflags: str = ""
    # Whether a flag was given that cannot do without the headers.
    needs_headers: bool = False
    predict: bool = False
    targets: Sequence[str] = ()

    def __post_init__(self) -> None:
        for value, check in (
            (self.package, names.checked_package),
            (self.version, version.checked),
            (self.minver, version.checked),
            (self.architecture, architecture.checked),
        ):
            if value is not None:
                check(value)

    @property
    def path(self) -> str | None:
        return self.file.path if isinstance(self.file, Document) else self.file

    @cached_property
    def source(self) -> Source:
        """The source package that holds the file, or else the current directory's."""
        return (Source.around(self.path) if self.path else None) or Source()

    @cached_property
    def host(self) -> str:
        return architecture.host_architecture()

    @cached_property
    def template(self) -> Template | None:
        """The file that the user named."""
        if isinstance(self.file, Document):
            return self.source.loader.resolve(self.file).checked()
        if self.file is None or (self.may_create and not os.path.lexists(self.file)):
            return None
        return self.load(self.file)

    @cached_property
    def _loaded(self) -> dict[str, Template]:
        return {}

    def load(self, path: str) -> Template:
        if path not in self._loaded:
            self._loaded[path] = self.source.loader.load(path).checked()
        return self._loaded[path]

    def templates(self) -> list[Template]:
        """The files that a command without builds is about."""
        if self.template:
            return [self.template]
        found = self.source.templates() if self.source.exists else {}
        paths = [
            path
            for path, name in found.items()
            if self.package in (None, self.source.owner_of(name))
            and os.path.realpath(path) not in self.source.includers
        ]
        if not paths:
            raise SymtoolError("no symbols file here; run this in a source package, or use -f")
        return list(map(self.load, paths))

    def default_builds(self) -> list[str]:
        trees = self.source.trees()
        if not trees:
            place = "no debian/PACKAGE tree is here" if self.source.exists else "no debian/ is here"
            raise SymtoolError(f"{place}; build the package, or name a library, .deb or build log")
        return trees

    def package_of(self, template: Template) -> str | None:
        """The package that a file belongs to, by its name or else its first header."""
        name = TemplateName.of(template.path)
        if name and name.package in self.source.packages:
            return name.package
        if named := header_package(template):
            return named
        return name.package if name and re.fullmatch(names.PACKAGE, name.package) else None

    def is_ours(self, package: str) -> bool:
        """Whether debian/ speaks for this package."""
        packages = self.source.packages
        return self.source.exists and (package in packages or not packages)

    def release(
        self, package: str, builds: Sequence[Build], earlier: Sequence[str] = ()
    ) -> Release:
        """`earlier` are versions known to have been released, beside the changelog's."""
        source = self.source
        built = [build.version for build in builds if build.version]
        current = self.version or (version.highest(built) if built else None)
        if current is None and source.has_changelog:
            current = source.version
        uploads = [*earlier, *(source.uploads if self.is_ours(package) else ())]
        minver = self.minver or (version.minimum_version(current, uploads) if current else None)
        arches = self.architectures_of(package)
        stanza = source.packages.get(package)
        return Release(
            package,
            current or minver or UNKNOWN_VERSION,
            minver or UNKNOWN_VERSION,
            host_architecture=self.host if stanza is None or stanza.builds_on(self.host) else "",
            has_32_bit="32" in map(architecture.bits, arches),
            development_package=source.development_package(package) if stanza else None,
        )

    def architectures_of(self, package: str) -> list[str]:
        stanza = self.source.packages.get(package)
        if stanza is None:
            return list(architecture.RELEASED)
        named = filter(architecture.traits, architecture.split_list(stanza.architectures))
        return sorted({*filter(stanza.builds_on, architecture.RELEASED), *named})
