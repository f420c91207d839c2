"""Compares the types of two releases, from their debug information."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Library, Origin
from symtool.model.causes import TypeChanges
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import without_node
from symtool.project.grouping import has_public_library
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.proposals.baseline import is_relied_on, successors
from symtool.scanner import inputs
from symtool.system.text import counted, some

if TYPE_CHECKING:
    from symtool.reconciler.interface.declarations import Declarations
    from symtool.reconciler.types.exposure import PublicHeaders

_OF_CLASS = ("_ZTV", "_ZTI", "_ZTT")
_NAMES_SHOWN = 5
# The old and the new library, and their architecture.
_Releases = tuple[Library, Library, str]
_WITHOUT_HEADERS = "the previous release's -dev package would tell which types are opaque"


class TypeReader:
    def __init__(
        self, builds: Sequence[Build], baselines: Sequence[Build], diagnostics: Diagnostics
    ) -> None:
        self._builds = builds
        self._baselines = baselines
        self._diagnostics = diagnostics

    def comparable(self, builds: Sequence[Build], previous: Sequence[Build]) -> list[_Releases]:
        """Of one package. Whatever is left out is recorded as unchecked."""
        by_arch, pairs = {old.architecture: old for old in previous}, []
        for build in filter(has_public_library, builds) if self._baselines else ():
            if not (old := by_arch.get(build.architecture)):
                cause = "has no baseline" if build.lists_exports else "is a log"
                self._skip(f"{build.package} on {build.architecture} {cause}")
                continue
            for library in build.libraries:
                if before := old.library(library.soname):
                    if self._can_compare(before, library):
                        pairs.append((before, library, build.architecture))
                elif library.public:
                    self._skip(f"the baseline has no {library.soname}")
        return pairs

    def compare_all(
        self, pairs: Sequence[_Releases], evidence: Evidence
    ) -> dict[tuple[str, str], TypeChanges]:
        return {(a, new.soname): self._compare(old, new, a, evidence) for old, new, a in pairs}

    def _skip(self, reason: str) -> None:
        self._diagnostics.skip("types", reason, "give both releases' -dbgsym packages")

    def _can_compare(self, old: Library, new: Library) -> bool:
        from symtool.scanner.abidw import NoTypes, require_debug_information

        try:
            for library in (old, new):
                require_debug_information(library, self._debug_files)
        except NoTypes as missing:
            self._skip(str(missing))
            return False
        return True

    def _compare(self, old: Library, new: Library, arch: str, evidence: Evidence) -> TypeChanges:
        """`evidence` has all but the types."""
        from symtool.reconciler.types.comparison import TypeComparison
        from symtool.scanner.abidw import read_types

        demangler = Demangler()
        demangler.learn([*old.exports, *new.exports])
        headers = (
            _public_headers(self._baselines, evidence.old_headers, map(demangler, old.exports)),
            _public_headers(self._builds, evidence.headers, map(demangler, new.exports)),
        )
        has_headers = any(any(side) for side in headers)
        before, after = (read_types(lib, self._debug_files, has_headers) for lib in (old, new))
        if not before.has_types and not after.has_types:
            self._skip(f"the debug information of {new.origin} describes no types")
        shared = successors(old, new)
        classifier = Classifier(new.soname, {arch: new}, evidence, demangler)
        symbols = {
            symbol: former
            for former, symbol in shared.items()
            if is_relied_on(classifier.judge(former))
        }
        classes = {
            symbol: without_node(demangler(former)).partition(" for ")[2]
            for symbol, former in symbols.items()
            if symbol.startswith(_OF_CLASS)
        }
        comparison = TypeComparison((before, after), headers, symbols, classes)
        count = sum(a in before.declarations and b in after.declarations for a, b in shared.items())
        total = counted(len(shared), "symbol")
        self._diagnostics.note(
            f"{new.soname} on {arch}: debug information covers {count:,} of {total}"
        )
        if names := _some(comparison.opaque):
            self._diagnostics.note(
                f"{new.soname}: {names} changed, but is taken to be opaque to users"
            )
        if names := _some(comparison.undescribed):
            self._diagnostics.note(f"{new.soname}: debug information has no layout for {names}")
        changes = comparison.changes()
        causes = (cause for own in changes.by_symbol.values() for cause in own)
        if not any(headers[0]) and any(cause.effect != "extension" for cause in causes):
            self._diagnostics.note(_WITHOUT_HEADERS)
        return changes

    @cached_property
    def _debug_files(self) -> list[Origin]:
        builds = [*self._builds, *self._baselines]
        given = {os.path.realpath(build.origin) for build in builds}
        found = [origin for build in builds for origin in build.debug_files]
        for path in (path for build in builds for path in _debug_packages(build)):
            if os.path.exists(path) and os.path.realpath(path) not in given:
                found += [origin for one in inputs.read_builds(path) for origin in one.debug_files]
        return found


def _debug_packages(build: Build) -> list[str]:
    """Where its -dbgsym package may be: beside a .deb, or where dh_strip leaves a tree's."""
    folder, name = os.path.split(os.path.normpath(build.origin))
    if build.kind == "tree":
        return [os.path.join(folder, ".debhelper", name, "dbgsym-root")]
    package, _, rest = os.path.splitext(name)[0].partition("_")
    suffixes = (".deb", ".ddeb") if build.kind == "deb" else ()
    return [os.path.join(folder, f"{package}-dbgsym_{rest}{suffix}") for suffix in suffixes]


def _public_headers(
    builds: Sequence[Build], read: "Declarations | None", exports: Iterable[str]
) -> "PublicHeaders":
    from symtool.reconciler.types.exposure import PublicHeaders

    if read:
        # Another library's headers would make every type look opaque.
        return PublicHeaders(interface=read.interface if read.declares_any(exports) else None)
    return PublicHeaders({name for build in builds for name in build.headers})


def _some(names: set[str]) -> str:
    return some(sorted(names, key=lambda name: (len(name), name)), _NAMES_SHOWN)
