"""The source package as a command sees it: its settings, its symbols files and its builds."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from symtool.model import architecture, distribution, names, time64, version
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION
from symtool.model.settings import FILE_NAME, Acceptance, PackageSettings, Settings
from symtool.project import left_builds
from symtool.project.options import Options
from symtool.project.settings import read_settings
from symtool.project.source import Source
from symtool.project.symbols_file import package_of
from symtool.reader.document import Document
from symtool.reader.template import Template
from symtool.reconciler.matching.verdict import Verdict
from symtool.reconciler.proposals.context import Release
from symtool.scanner.control import related_packages
from symtool.scanner.inputs import field_of
from symtool.scanner.scanning import ErrorHandler, reraise, scan_all
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError
from symtool.system.text import some
from symtool.writer import generated
from symtool.writer.settings import SettingsEdit

_UNRELEASED = "UNRELEASED"


class Project:
    def __init__(self, options: Options, verdict: Verdict | None = None) -> None:
        self.options = options
        # The result that symtool-gensymbols already has, to save reading the file again.
        self.verdict = verdict
        # They say which builds were taken, if the user named none and debian/ has no trees.
        self.notes: list[str] = []
        self._loaded: dict[str, Template] = {}

    @cached_property
    def source(self) -> Source:
        """The source package in `source_dir`, around the symbols file, or in this folder."""
        folder, path = self.options.source_dir, self.options.path
        if folder is None:
            source = Source.of_file(path) if path else Source()
        elif os.path.isdir(folder):
            source = Source(os.path.normpath(os.path.join(folder, "debian")))
        else:
            raise SymtoolError("not a directory", folder)
        if suite := self.options.suite or ("" if source.has_changelog else self._suite_of_changes):
            source.distribution = distribution.of_suite(suite)
        return source

    @cached_property
    def stored(self) -> Settings:
        return read_settings(self.source)

    def settings(self, package: str | None) -> PackageSettings:
        stored = self.stored.of(package)
        return self.options.over(replace(stored, predict=stored.predict or self.is_for_upload))

    @property
    def is_for_upload(self) -> bool:
        return (
            self.stored.for_upload if self.options.for_upload is None else self.options.for_upload
        )

    @cached_property
    def suite(self) -> str:
        """The suite from --suite, the .changes file or the changelog, or "" if none has one."""
        uploads = (upload.suite for upload in self.source.changelog if upload.suite != _UNRELEASED)
        return self.options.suite or self._suite_of_changes or next(uploads, "")

    @cached_property
    def _suite_of_changes(self) -> str:
        paths = (item for item in self.options.builds or () if isinstance(item, str))
        changes = (path for path in paths if path.endswith(".changes") and os.path.isfile(path))
        suites = (field_of(path, "distribution") for path in changes)
        return next((suite for suite in suites if suite != _UNRELEASED), "")

    @property
    def distribution(self) -> str:
        return self.source.distribution

    def settings_edit(
        self, keys: Mapping[str, Any], accepted: Sequence[Acceptance] = ()
    ) -> SettingsEdit:
        """Adds the keys that the settings lack. A new file gets the oldest format version."""
        path = self.source.path(FILE_NAME)
        added = {key: value for key, value in keys.items() if key not in self.stored.keys}
        if self.stored.path:
            return SettingsEdit(Document.read(path), added, accepted)
        return SettingsEdit(
            Document(path, ""), {"version": 1, **added} if added or accepted else {}, accepted
        )

    def breaks(self, build: Build) -> str:
        """The package's Breaks and Conflicts fields."""
        return self._field(build, "breaks")

    def overwrites(self, build: Build) -> str:
        """Return its Replaces and Conflicts. Either lets it take over another package's file."""
        return ", ".join(self._field(build, name) for name in ("replaces", "conflicts"))

    def _field(self, build: Build, name: str) -> str:
        """Return a field of the build's package.

        For a tree it reads debian/control, which may have changed since the build.
        """
        stanza = self.source.packages.get(build.package)
        if not stanza or build.kind == "deb":
            return str(getattr(build, name))
        own = build.version or self.options.version or "".join(self.source.uploads[:1]) or "0"
        field = re.sub(r"\$\{(binary|source):Version\}", own, getattr(stanza, name))
        return field.replace("${source:Upstream-Version}", version.without_revision(own))

    def depends(self, build: Build) -> tuple[str, ...]:
        """The packages that it depends on, by its own control file or else debian/control."""
        stanza = self.source.packages.get(build.package or os.path.basename(build.origin))
        return stanza.depends if stanza and not build.depends else related_packages(build.depends)

    @cached_property
    def host(self) -> str:
        return architecture.host_architecture()

    @cached_property
    def template(self) -> Template | None:
        """The file that the user named."""
        if self.verdict and self.verdict.template:
            return self.source.loader.adopt(self.verdict.template)
        file = self.options.file
        if isinstance(file, Document):
            return self.source.loader.resolve(file).checked()
        if file is None or (self.options.may_create and not os.path.lexists(file)):
            return None
        is_source = file.endswith(f".symbols{generated.SUFFIX}") and self.source.exists
        return self.load(file.removesuffix(generated.SUFFIX) if is_source else file)

    def file_for(self, package: str, arch: str) -> str | None:
        return self.source.template(package, arch)

    def load(self, path: str, checked: bool = True) -> Template:
        """Load a symbols file once, whatever symlinks lead to it."""
        key = os.path.realpath(path)
        if key not in self._loaded:
            loader = self.source.loader
            if generated.exists(path) and not os.path.exists(path):
                copy = generated.in_memory(path, self.options.version or self.source.version)
                self._loaded[key] = loader.resolve(copy)
            else:
                self._loaded[key] = loader.load(path)
        return self._loaded[key].checked() if checked else self._loaded[key]

    @cached_property
    def orphans_by_stem(self) -> dict[str, list[str]]:
        """The files that are left under a former package name, by their libraries' stems."""
        by_stem: dict[str, list[str]] = {}
        for path in self.source.orphans():
            for stem in set(map(names.soname_stem, self.load(path).sections)):
                by_stem.setdefault(stem, []).append(path)
        return by_stem

    def scan(
        self,
        given: Sequence[str | Build],
        on_error: ErrorHandler = reraise,
        cache: Cache | None = None,
    ) -> list[Build]:
        paths = [item for item in given if isinstance(item, str)]
        scanned = scan_all(
            paths, self.options.jobs, on_error, self.options.progress("Scanning"), cache
        )
        return [*(item for item in given if isinstance(item, Build)), *scanned]

    def with_builds(
        self, are_needed: bool, on_error: ErrorHandler = reraise, cache: Cache | None = None
    ) -> tuple["Project", list[Build]]:
        """Reads the builds, and gives them with the project that they belong to.

        The default is the source package's trees, or else what a clean build has left beside it.
        """
        project, given = self, self.options.builds
        is_adrift = self.options.source_dir is None and not self.source.exists
        if given is None:
            project = self.with_options(source_dir=os.curdir) if is_adrift and are_needed else self
            given = project.source.trees()
            if not given and are_needed:
                given = left_builds.find(project.source)
                project = project.with_options(builds=given)
                project.notes.append(f"debian/ has no built tree, so symtool took {some(given, 8)}")
        # Other runs may need no cache, and should not open one just for this.
        builds = self.scan(given, on_error, cache if project.is_for_upload else None)
        if self.options.file and is_adrift and project is self:
            # A tree in a debian/ folder has its name and version from there.
            trees = (os.path.normpath(build.origin) for build in builds if build.kind == "tree")
            if source := next(filter(None, map(Source.around, trees)), None):
                project = self.with_options(source_dir=source.path(os.pardir))
        if project.is_for_upload and project.suite:
            # The baseline comes from that suite, however old the changelog's entry is.
            project.source.distribution = distribution.of_suite(project.suite)
        return project, builds

    @property
    def asks_apt_for_baseline(self) -> bool:
        options = self.options
        # A package that is new to its source may have come from another one.
        may_lack_one = not options.baseline or options.has_whole_baseline
        return options.baseline_from_apt or (self.is_for_upload and may_lack_one)

    def with_options(self, **changed: Any) -> "Project":
        return Project(replace(self.options, **changed), self.verdict)

    def package_of(self, template: Template) -> str | None:
        return package_of(template, self.source)

    def is_ours(self, package: str) -> bool:
        """Whether the debian/ folder describes this package."""
        packages = self.source.packages
        return self.source.exists and (package in packages or not packages)

    def release(
        self, package: str, builds: Sequence[Build], earlier: Sequence[str] = ()
    ) -> Release:
        """Return the upload that the builds belong to.

        `earlier` lists versions that were released, in addition to those in the changelog.
        """
        source = self.source
        built = [build.version for build in builds if build.version]
        current = self.options.version or (version.highest(built) if built else None)
        if current is None and source.has_changelog:
            current = source.version
        uploads = [*earlier, *(source.uploads if self.is_ours(package) else ())]
        minver = self.options.minver or (
            version.minimum_version(current, uploads) if current else None
        )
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
            is_renamed_for_time64=time64.is_renamed_now(
                package, [u.changes for u in source.changelog[1:]]
            ),
            accepted=settings.accept,
            allowed=settings.allow,
            distribution=self.distribution,
        )

    def architectures_of(self, package: str) -> list[str]:
        stanza = self.source.packages.get(package)
        if stanza is None:
            return list(self.source.released_architectures)
        named = filter(architecture.traits, architecture.split_list(stanza.architectures))
        return sorted({*filter(stanza.builds_on, self.source.released_architectures), *named})
