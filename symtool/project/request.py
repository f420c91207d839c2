"""What the user said about the file, the package and the version, and what follows from it."""

import dataclasses
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypedDict

from symtool.model import architecture, names, version
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION
from symtool.model.settings import PackageSettings, Settings
from symtool.project.settings import read_settings
from symtool.project.source import Source, TemplateName
from symtool.reader.document import Document
from symtool.reader.template import Template
from symtool.reconciler.matching.verdict import Verdict
from symtool.reconciler.proposals.context import Release
from symtool.system.errors import SymtoolError
from symtool.writer import generated


def header_package(template: Template) -> str | None:
    """The first package that a header names."""
    words = (re.match(names.PACKAGE, s.dependencies[0]) for s in template.sections.values())
    return next((word[0] for word in words if word), None)


class Marking(TypedDict):
    mark_optional: bool
    mark_private: bool


@dataclass(frozen=True)
class Request:
    file: str | Document | None = None
    package: str | None = None
    version: str | None = None
    architecture: str | None = None
    minver: str | None = None
    # Whether `file` is one that the command may have to create.
    may_create: bool = False
    # The folder that holds debian/.
    source_dir: str | None = None
    # `settings` gives these four, together with what debian/symtool.toml says.
    headers: Sequence[str] = ()
    cflags: str = ""
    predict: bool | None = None
    targets: Sequence[str] = ()
    # Whether a flag was given that cannot do without the headers.
    needs_headers: bool = False
    jobs: int = 1
    on_progress: Callable[[str, int, int], None] | None = None
    # The drop-in's, where it has just read `file` and matched the build.
    verdict: Verdict | None = None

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
        """The one that was named, or holds the file, or else, with no file, is here."""
        if self.source_dir is not None:
            if not os.path.isdir(self.source_dir):
                raise SymtoolError("not a directory", self.source_dir)
            return Source(os.path.normpath(os.path.join(self.source_dir, "debian")))
        # No debian/ can be below the null device.
        return Source.around(self.path) or Source(os.devnull) if self.path else Source()

    @cached_property
    def _settings(self) -> Settings:
        return read_settings(self.source)

    def settings(self, package: str | None) -> PackageSettings:
        """What debian/symtool.toml says for the package, unless a flag says otherwise."""
        stored = self._settings.of(package)
        is_predicting = stored.predict or bool(self.targets)
        return dataclasses.replace(
            stored,
            headers=tuple(self.headers) or stored.headers,
            cflags=self.cflags or stored.cflags,
            predict=is_predicting if self.predict is None else self.predict,
            targets=tuple(self.targets) or stored.targets,
        )

    def marking(self, package: str, optional: bool | None, private: bool | None) -> Marking:
        """The marking flags for the package; None leaves one to the settings."""
        stored = self._settings.of(package)
        return {
            "mark_optional": stored.mark_optional if optional is None else optional,
            "mark_private": stored.mark_private if private is None else private,
        }

    def progress(self, task: str) -> Callable[[int, int], None] | None:
        return partial(self.on_progress, task) if self.on_progress else None

    @cached_property
    def host(self) -> str:
        return architecture.host_architecture()

    @cached_property
    def template(self) -> Template | None:
        """The file that the user named."""
        if self.verdict and self.verdict.template:
            return self.source.loader.adopt(self.verdict.template)
        if isinstance(self.file, Document):
            return self.source.loader.resolve(self.file).checked()
        if self.file is None or (self.may_create and not os.path.lexists(self.file)):
            return None
        is_source = self.file.endswith(f".symbols{generated.SUFFIX}") and self.source.exists
        return self.load(self.file.removesuffix(generated.SUFFIX) if is_source else self.file)

    def file_for(self, package: str, arch: str) -> str | None:
        return self.source.template(package, arch)

    @cached_property
    def _loaded(self) -> dict[str, Template]:
        return {}

    def load(self, path: str, checked: bool = True) -> Template:
        """One template for each file, whatever symlinks lead to it."""
        key = os.path.realpath(path)
        if key not in self._loaded:
            loader = self.source.loader
            if generated.exists(path) and not os.path.exists(path):
                copy = generated.in_memory(path, self.version or self.source.version)
                self._loaded[key] = loader.resolve(copy)
            else:
                self._loaded[key] = loader.load(path)
        return self._loaded[key].checked() if checked else self._loaded[key]

    @cached_property
    def orphans_by_stem(self) -> dict[str, list[str]]:
        """The files that are left under a former package name, by their libraries' stems."""
        found: dict[str, list[str]] = {}
        for path in self.source.orphans():
            for stem in set(map(names.soname_stem, self.load(path).sections)):
                found.setdefault(stem, []).append(path)
        return found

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
        settings = self.settings(package)
        return Release(
            package,
            current or minver or UNKNOWN_VERSION,
            minver or UNKNOWN_VERSION,
            host_architecture=self.host if stanza is None or stanza.builds_on(self.host) else "",
            has_32_bit="32" in map(architecture.bits, arches) and not settings.predict,
            development_package=source.development_package(package) if stanza else None,
            uploads=uploads,
            is_renamed_for_time64=package.endswith("t64") and not self._had_time64_rename,
            accepted=settings.accept,
        )

    @property
    def _had_time64_rename(self) -> bool:
        earlier = self.source.changelog[1:] if self.source.has_changelog else ()
        return any(re.search(r"t64\b|64-bit time_t", upload.changes) for upload in earlier)

    def architectures_of(self, package: str) -> list[str]:
        stanza = self.source.packages.get(package)
        if stanza is None:
            return list(self.source.released_architectures)
        named = filter(architecture.traits, architecture.split_list(stanza.architectures))
        return sorted({*filter(stanza.builds_on, self.source.released_architectures), *named})
