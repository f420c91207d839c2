"""Compares a library's types as both releases' debug information shows them."""

import os
from collections.abc import Sequence
from functools import cached_property

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Library, Origin
from symtool.model.diagnostics import Diagnostics
from symtool.planning.upgrade import Upgrade, classes_of
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.declarations import Declarations
from symtool.reconciler.proposals.baseline import successors
from symtool.reconciler.types import sources
from symtool.reconciler.types.comparison import ChangedType
from symtool.reconciler.types.exposure import PublicHeaders
from symtool.scanner import abidw, inputs
from symtool.system.text import counted, some

_NAMES_SHOWN = 5
_WITHOUT_HEADERS = "the previous release's -dev package would tell which types are opaque"


class DebugTypes:
    def __init__(
        self,
        releases: tuple[Sequence[Build], Sequence[Build]],
        demangler: Demangler,
        diagnostics: Diagnostics,
    ) -> None:
        self._baselines, self._builds = releases
        self._demangler = demangler
        self._diagnostics = diagnostics

    def lacking(self, upgrade: Upgrade) -> str:
        """Return why they cannot be compared, if so."""
        return abidw.lacking(upgrade.old, self._files) or abidw.lacking(upgrade.new, self._files)

    def compare(self, upgrade: Upgrade, evidence: Evidence, is_declared: bool) -> list[ChangedType]:
        """Return the types that changed.

        `is_declared` says that the headers are compared as well.
        """
        old, new, arch = upgrade.old, upgrade.new, upgrade.arch
        note = self._diagnostics.note
        # One file of debug information then serves both.
        if old.build_id == new.build_id and not (old.has_debug_info or new.has_debug_info):
            note(f"{new.soname} on {arch}: it has the same build ID in both releases")
            return []
        symbols = upgrade.relied_on(evidence, self._demangler)
        headers = (
            self._public_headers(self._baselines, evidence.old_headers, old),
            self._public_headers(self._builds, evidence.headers, new),
        )
        has_headers = any(any(side) for side in headers)
        before, after = (abidw.read_types(lib, self._files, has_headers) for lib in (old, new))
        classes = classes_of(symbols, self._demangler)
        comparison = sources.of_debug_information(
            (before, after), headers, symbols, classes, arch, is_only_source=not is_declared
        )
        shared = successors(old, new).items()
        count = sum(was in before.declarations and now in after.declarations for was, now in shared)
        total = counted(len(shared), "symbol")
        note(f"{new.soname} on {arch}: debug information covers {count:,} of {total}")
        if names := _some(comparison.opaque):
            note(f"{new.soname}: {names} changed, but is taken to be opaque to programs")
        if not is_declared:
            indirect = {symbol for symbol in symbols if new.exports[symbol].type == "IFUNC"}
            if not before.has_types and not after.has_types:
                self._skip(upgrade, f"the debug information of {new.origin} describes no types")
            elif names := _some(comparison.undescribed | indirect):
                self._skip(upgrade, f"debug information does not describe {names}")
        changes = comparison.changes()
        if not any(headers[0]) and any(c.symbols and c.effect != "extension" for c in changes):
            note(_WITHOUT_HEADERS)
        return changes

    def _skip(self, upgrade: Upgrade, reason: str) -> None:
        what = f"types of {upgrade.new.soname} on {upgrade.arch}"
        self._diagnostics.skip(what, reason, "give both releases' -dev packages, and install clang")

    def _public_headers(
        self, builds: Sequence[Build], read: Declarations | None, library: Library
    ) -> PublicHeaders:
        if read:
            # Another library's headers would make every type look opaque.
            are_its = read.declares_any(map(self._demangler, library.exports))
            return PublicHeaders(interface=read.interface if are_its else None)
        return PublicHeaders({name for build in builds for name in build.headers})

    @cached_property
    def _files(self) -> list[Origin]:
        builds = [*self._builds, *self._baselines]
        given = {os.path.realpath(build.origin) for build in builds}
        paths = [path for build in builds for path in _debug_packages(build)]
        beside = (p for p in paths if os.path.exists(p) and os.path.realpath(p) not in given)
        builds += (build for path in beside for build in inputs.read_builds(path))
        return [origin for build in builds for origin in build.debug_files]


def _debug_packages(build: Build) -> list[str]:
    """Return where its -dbgsym package may be: beside a .deb, or where dh_strip leaves a tree's."""
    folder, name = os.path.split(os.path.normpath(build.origin))
    if build.kind == "tree":
        return [os.path.join(folder, ".debhelper", name, "dbgsym-root")]
    package, _, rest = os.path.splitext(name)[0].partition("_")
    suffixes = (".deb", ".ddeb") if build.kind == "deb" else ()
    return [os.path.join(folder, f"{package}-dbgsym_{rest}{suffix}") for suffix in suffixes]


def _some(names: set[str]) -> str:
    return some(sorted(names, key=lambda name: (len(name), name)), _NAMES_SHOWN)
