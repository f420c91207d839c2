"""Decides which headers belong to a release, and reads each set of them once."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.model import version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics
from symtool.project.project import Project
from symtool.scanner import files, inputs
from symtool.system.errors import SymtoolError
from symtool.system.text import counted

if TYPE_CHECKING:
    from symtool.reconciler.interface.declarations import Declarations
    from symtool.scanner.headers.files import HeaderFiles
    from symtool.scanner.headers.units import HeaderSet

_WITHOUT_CLANG = (
    "with the package clang installed, symtool would read the public headers, "
    "and tell interface from inline and private code"
)
_CAUSES_SHOWN = 5


class Headers(NamedTuple):
    header_set: "HeaderSet"
    declarations: "Declarations"


class _Origin(NamedTuple):
    """Where a set of headers comes from: packages, or else directories."""

    packages: tuple[Build, ...]
    directories: tuple[str, ...]
    cflags: str
    is_baseline: bool = False


class HeaderReader:
    """What it unpacks stays on disk until `close`."""

    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        diagnostics: Diagnostics,
    ) -> None:
        self._project = project
        self._builds = builds
        self._baselines = baselines
        self._scratch = ExitStack()
        self._read: dict[object, Headers | None] = {}
        self._diagnostics = diagnostics

    def close(self) -> None:
        self._scratch.close()

    def are_needed(self, own: Sequence[Build]) -> bool:
        """Whether a flag or setting was given that cannot do without them."""
        built = [build for build in own if build.libraries]
        is_predicting = any(self._project.settings(build.package).predict for build in built)
        return self._project.options.require_headers or is_predicting

    def of_builds(self, own: Sequence[Build]) -> Headers | None:
        """`own` are the builds of one package."""
        project, settings = self._project, self._project.settings(own[0].package)
        packages = [] if settings.headers else self._packages(own, self._builds)
        if not packages and not settings.headers:
            packages = self._built_trees(own)
        if packages or settings.headers:
            found = self._headers(_Origin(tuple(packages), settings.headers, settings.cflags))
            if not found and (
                self.are_needed(own) or project.options.headers or project.options.cflags
            ):
                raise SymtoolError("cannot read the public headers; install the package clang")
            return found
        if self.are_needed(own):
            raise SymtoolError(
                f"found no public headers for {own[0].package or own[0].origin}; "
                "give the -dev package of this version that holds them too, or --headers DIR"
            )
        return None

    def of_baselines(self, own: Sequence[Build]) -> Headers | None:
        packages = tuple(self._packages(own, self._baselines) if own else ())
        if not packages:
            return None
        cflags = self._project.settings(own[0].package).cflags
        return self._headers(_Origin(packages, (), cflags, is_baseline=True))

    def _packages(self, own: Sequence[Build], given: Sequence[Build]) -> list[Build]:
        """Those with headers, of the same release; one build of each."""
        releases = {version.without_revision(build.version) for build in own if build.version}
        sources = {build.source for build in own if build.source}
        candidates = [build for build in given if build.headers]
        # One source can give its packages different versions.
        packages = [
            build
            for build in candidates
            if not (build.version and releases)
            or version.without_revision(build.version) in releases
        ]
        packages = [build for build in packages if build.source in sources] or packages
        if candidates and not packages:
            warning = f"{candidates[0].origin} is of another release, so its headers were not read"
            self._diagnostics.warn(warning)
        packages.sort(key=lambda build: build.architecture == self._project.host)
        return list({build.package or build.origin: build for build in packages}.values())

    def _built_trees(self, own: Sequence[Build]) -> list[Build]:
        """The source package's -dev trees speak only for what was built beside them."""
        trees = self._project.source.trees()
        top = os.path.dirname(os.path.dirname(os.path.abspath(trees[0]))) if trees else ""
        is_beside = (
            b.kind in ("tree", "library") and files.stays_inside(b.origin, top) for b in own
        )
        if not trees or not all(is_beside):
            return []
        trees = [t for t in trees if t.endswith("-dev") or os.path.isdir(f"{t}/usr/include")]
        found = (build for tree in trees for build in inputs.read_builds(tree))
        return self._packages(own, list(found))

    def _headers(self, origin: _Origin) -> Headers | None:
        key = (tuple(build.origin for build in origin.packages), *origin[1:])
        if key not in self._read:
            self._read[key] = self._parse(origin)
        return self._read[key]

    def _parse(self, origin: _Origin) -> Headers | None:
        from symtool.reconciler.interface.declarations import Declarations
        from symtool.scanner.headers import clang, reading

        compiler = clang.find()
        if compiler is None:
            self._diagnostics.note(_WITHOUT_CLANG)
            return None
        side = self._baselines if origin.is_baseline else self._builds
        libraries = [library for build in side for library in build.libraries]
        # The new headers are asked about what the previous release exported, too.
        old = (library for build in self._baselines for library in build.libraries)
        exports = {symbol for library in (*libraries, *old) for symbol in library.exports}
        demangled = Demangler().learn(exports)
        wanted = [demangled.get(symbol, symbol) for symbol in exports]
        found = self._files(origin)
        header_set, interface = reading.read(
            compiler, found, libraries, wanted, _split(origin.cflags)
        )
        total = len(interface.read) + len(interface.unread)
        count = f"{len(interface.read):,} of {total:,}" if interface.unread else f"{total:,}"
        whose = " of the previous release" if origin.is_baseline else ""
        self._diagnostics.note(f"read {count} public header{'' if total == 1 else 's'}{whose}")
        self._warn_about(interface.unread)
        return Headers(header_set, Declarations(interface))

    def _files(self, origin: _Origin) -> "HeaderFiles":
        import tempfile

        from symtool.scanner.headers import files as header_files

        if not origin.packages:
            return header_files.in_directories(origin.directories)
        scratch = self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="symtool-"))
        return header_files.in_packages(origin.packages, os.path.realpath(scratch))

    def _warn_about(self, unread: Mapping[str, str]) -> None:
        by_cause: dict[str, list[str]] = {}
        for header, cause in unread.items():
            by_cause.setdefault(cause, []).append(header)
        groups = sorted(by_cause.items(), key=lambda group: -len(group[1]))
        for cause, (first, *others) in groups[:_CAUSES_SHOWN]:
            more = f" and {counted(len(others), 'other')}" if others else ""
            self._diagnostics.warn(f"cannot read {first}{more}: {cause}")
        if rest := sum(len(headers) for _, headers in groups[_CAUSES_SHOWN:]):
            self._diagnostics.warn(f"cannot read {counted(rest, 'more header')}, for other causes")


def _split(cflags: str) -> list[str]:
    try:
        return shlex.split(cflags)
    except ValueError as error:
        raise SymtoolError(f"cannot split --cflags into words: {error}") from error
