"""Compares the types of two releases, from their debug information."""

import os
from collections.abc import Sequence
from functools import cached_property

from symtool.model.build import Build, Library, Origin
from symtool.reconciler.interface.type_change import TypeChange
from symtool.scanner import inputs
from symtool.system.text import counted


class TypeReader:
    def __init__(self, builds: Sequence[Build], baselines: Sequence[Build]) -> None:
        self._builds = builds
        self._baselines = baselines
        self.notes: list[str] = []
        # Why some library's types could not be compared.
        self.gaps: list[str] = []

    def compare(self, old: Library, new: Library, arch: str) -> dict[str, TypeChange]:
        from symtool.reconciler.interface.types import TypeComparison
        from symtool.scanner.abidw import NoTypes, read_types

        try:
            before, after = (read_types(lib, self._debug_files) for lib in (old, new))
        except NoTypes as missing:
            self.gaps.append(str(missing))
            return {}
        headers = {name for build in (*self._builds, *self._baselines) for name in build.headers}
        comparison = TypeComparison(before, after, headers)
        shared = old.exports.keys() & new.exports.keys()
        count = len(shared & comparison.compared)
        total = counted(len(shared), "symbol")
        self.notes.append(f"{new.soname} on {arch}: debug information covers {count:,} of {total}")
        if comparison.opaque:
            names = ", ".join(sorted(comparison.opaque)[:5])
            self.notes.append(f"{new.soname}: {names} changed, but is taken to be opaque to users")
        return comparison.changes()

    @cached_property
    def _debug_files(self) -> list[Origin]:
        """From the -dbgsym packages that were given, or that lie beside a given .deb."""
        builds = [*self._builds, *self._baselines]
        given = {os.path.realpath(build.origin) for build in builds}
        for build in list(builds):
            folder, name = os.path.split(build.origin)
            package, _, rest = os.path.splitext(name)[0].partition("_")
            for suffix in (".deb", ".ddeb") if build.kind == "deb" else ():
                path = os.path.join(folder, f"{package}-dbgsym_{rest}{suffix}")
                if os.path.isfile(path) and os.path.realpath(path) not in given:
                    builds += inputs.read_builds(path)
        return [origin for build in builds for origin in build.debug_files]
