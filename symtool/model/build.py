"""Evidence: what a package exported, on one architecture, in one version."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from symtool.system.errors import SymtoolError


class Export(NamedTuple):
    """What ELF records about an exported symbol."""

    type: str
    binding: str
    size: int


class Origin(NamedTuple):
    """A file, or a member of a .deb."""

    path: str
    member: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else self.path


class Linkage(NamedTuple):
    """What a library asks of the dynamic loader."""

    # The symbols that it cannot do without, and that name no library which defines them.
    undefined: frozenset[str] = frozenset()
    has_assertions: bool = False
    # How many bytes of thread-local storage it needs at a fixed place.
    static_tls: int = 0
    # The writable variables for which it uses its own copy, and not a program's.
    bound_locally: frozenset[str] = frozenset()


class Library(NamedTuple):
    """A shared library. `exports` is keyed by `name@version`."""

    soname: str
    exports: Mapping[str, Export]
    origin: Origin
    needed: tuple[str, ...] = ()
    build_id: str = ""
    has_debug_info: bool = False
    public: bool = True
    # Symbols that only some of the package's copies of this SONAME export, and one such copy.
    partial: tuple[tuple[str, Origin], ...] = ()
    # The exports that are not their name's default version: foo@V1 rather than foo@@V1.
    hidden: frozenset[str] = frozenset()
    # Its version nodes in their order, each with those that it succeeds.
    nodes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Inside its package, as in usr/lib/libfoo.so.1.0.
    path: str = ""
    # In a private directory, although programs expect the loader to find it.
    misplaced: bool = False
    linkage: Linkage = Linkage()

    def versions_for(self, symbols: Iterable[str]) -> dict[str, str]:
        """Return what old programs are bound to, for each foo@Base that has gained a default
        version.
        """
        wanted = {symbol.removesuffix("Base") for symbol in symbols if symbol.endswith("@Base")}
        defaults = self.exports.keys() - self.hidden if wanted else ()
        by_name = {symbol[: symbol.rfind("@") + 1]: symbol for symbol in defaults}
        # The loader prefers the first version node to the default.
        first = self.nodes[0][0] if self.nodes else ""
        return {
            f"{name}Base": name + first if name + first in self.exports else by_name[name]
            for name in wanted & by_name.keys()
            if f"{name}Base" not in self.exports
        }


class Importer(NamedTuple):
    """A program or library, with what it imports from other libraries."""

    label: str
    needed: tuple[str, ...]
    # name, version node and the SONAME that must define the node; both "" when unversioned
    imports: tuple[tuple[str, str, str], ...]
    # Of the package that holds it, where that is known.
    package: str = ""
    version: str = ""


class Hunk(NamedTuple):
    """Part of the diff that dpkg-gensymbols printed. Each line keeps its sign."""

    start: int
    lines: tuple[str, ...]
    new_start: int = 0
    # The library that its first lines are about, once that is known.
    soname: str = ""


class Shipped(NamedTuple):
    """The symbols file inside a built package."""

    origin: Origin
    data: bytes


class Build(NamedTuple):
    """A package's libraries, or a log's word on how they differ from the template.

    `package`, `version` and `architecture` are "" where the input does not say.
    """

    origin: str
    kind: Literal["library", "tree", "deb", "log"]
    package: str = ""
    version: str = ""
    architecture: str = ""
    libraries: tuple[Library, ...] = ()
    hunks: tuple[Hunk, ...] = ()
    shipped: Shipped | None = None
    source: str = ""
    debug_files: tuple[Origin, ...] = ()
    headers: frozenset[str] = frozenset()
    # Whether installing it may put a private directory on the loader's path.
    extends_loader_path: bool = False
    # The paths of its headers, .pc files and CMake files.
    development_files: frozenset[str] = frozenset()
    # As its control file has them: Pre-Depends with Depends, and Breaks with Conflicts.
    depends: str = ""
    breaks: str = ""
    provides: str = ""
    # The SONAMEs that it has only as symlinks into a package which was not given.
    elsewhere: frozenset[str] = frozenset()
    # More fields of its control file, as written.
    conflicts: str = ""
    replaces: str = ""
    section: str = ""
    # One source can give its packages versions of their own.
    source_version: str = ""
    # The text of DEBIAN/shlibs.
    shlibs: str = ""
    # A .deb's Debian changelog, still compressed.
    changelog: bytes = b""

    @property
    def lists_exports(self) -> bool:
        """Whether it lists them all. A log shows only what differs from the template."""
        return self.kind != "log"

    def require_exports(self) -> None:
        if not self.lists_exports:
            raise SymtoolError("a log lists no exports; give a library or package", self.origin)

    def library(self, soname: str) -> Library | None:
        copies = [library for library in self.libraries if library.soname == soname]
        return max(copies, key=lambda library: library.public, default=None)


def by_architecture(builds: Iterable[Build], soname: str) -> dict[str, Library]:
    """The library, from each of the builds that has it."""
    return {build.architecture: lib for build in builds if (lib := build.library(soname))}
