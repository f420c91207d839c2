"""What the builds of two releases say about the headers that go with them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build
from symtool.model.names import without_node
from symtool.planning.upgrade import classes_of
from symtool.reconciler.types.versions import Versions


class ReleasePair:
    def __init__(self, old: Sequence[Build], new: Sequence[Build], demangler: Demangler) -> None:
        self._releases = old, new
        self.demangler = demangler
        self.exported = cache(self._exported_by_both)

    @cached_property
    def is_c_library(self) -> bool:
        """Whether no library of either release shows a trace of C++."""
        libraries = [x for release in self._releases for build in release for x in build.libraries]
        has_runtime = any("c++" in soname for library in libraries for soname in library.needed)
        return not has_runtime and not any(s.startswith("_Z") for x in libraries for s in x.exports)

    @cached_property
    def imported(self) -> set[str]:
        """The symbols that the new libraries need, and that programs may have to define."""
        libraries = [library for build in self._releases[1] for library in build.libraries]
        own = {without_node(symbol) for library in libraries for symbol in library.exports}
        return {name for library in libraries for name in library.linkage.undefined} - own

    @cached_property
    def versions(self) -> Versions:
        builds = [build for release in self._releases for build in release]
        names = {name for build in builds for name in (build.package, build.source)}
        names |= {library.soname for build in builds for library in build.libraries}
        exports = (s for build in builds for library in build.libraries for s in library.exports)
        starts = Counter(symbol.partition("_")[0] for symbol in exports)
        names.update(start for start, _ in starts.most_common(1))
        old, new = map(_version_of, self._releases)
        had, has = (
            {x.soname: x.path.rpartition(".so.")[2] for build in side for x in build.libraries}
            for side in self._releases
        )
        of_files = tuple((had[soname], has[soname]) for soname in sorted(had.keys() & has))
        return Versions(" ".join(sorted(names)), old, new, of_files)

    def _exported_by_both(self, arch: str) -> tuple[set[str], dict[str, str]]:
        """Return the names, and the class of each vtable and typeinfo among them."""
        old, new = (
            {
                without_node(symbol)
                for build in release
                if build.architecture == arch
                for library in build.libraries
                for symbol in library.exports
            }
            for release in self._releases
        )
        return old & new, classes_of(old & new, self.demangler)


def _version_of(release: Sequence[Build]) -> str:
    """Return its source's version without the epoch, or "" if no build gives one."""
    versions = (build.source_version or build.version for build in release if build.version)
    return next(versions, "").rpartition(":")[2]
