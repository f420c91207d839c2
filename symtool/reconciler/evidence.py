"""What is known beside the builds: the previous release, and the library's users."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Importer, Library
from symtool.model.causes import TypeChanges
from symtool.model.names import node_of, without_node
from symtool.model.upload import ReverseDependency
from symtool.reconciler.interface.declarations import Declarations
from symtool.reconciler.matching.package import Matching


class Users:
    """Who imports what. A symbol may be asked for mangled or demangled."""

    def __init__(
        self,
        importers: Sequence[Importer] = (),
        libraries: Sequence[Library] = (),
        dependents: Sequence[ReverseDependency] = (),
        silent: Sequence[ReverseDependency] = (),
    ) -> None:
        """The `silent` ones import nothing from the library, and so may use dlopen."""
        self.dependents, self.silent = dependents, silent
        self.importers = importers
        # Those of them that are libraries, and so may provide symbols too.
        self.libraries = libraries
        self.demangler = Demangler()

    def of(self, symbol: str, soname: str) -> tuple[str, ...]:
        # An unversioned import binds to the name under any version.
        sources, name = (("", ""), (node_of(symbol), soname)), without_node(symbol)
        names = [name, *(() if name.isidentifier() else self._mangled.get(name, ()))]
        imports = ((name, *source) for name in names for source in sources)
        return tuple(sorted({label for item in imports for label in self._by_import.get(item, ())}))

    def labelled(self, labels: Iterable[str]) -> list[Importer]:
        return [user for label in labels for user in self._by_label[label]]

    def packages(self, labels: Iterable[str]) -> list[Importer]:
        """Return those of these programs that belong to a package."""
        return [user for user in self.labelled(labels) if user.version]

    def linked_to(self, soname: str) -> list[Importer]:
        return [user for user in self.importers if soname in user.needed]

    def versioned_imports(self, soname: str) -> set[str]:
        """The symbols that some user expects from this very library."""
        return {f"{name}@{node}" for name, node, provider in self._by_import if provider == soname}

    @cached_property
    def _by_label(self) -> Mapping[str, list[Importer]]:
        by_label = defaultdict(list)
        for user in self.importers:
            by_label[user.label].append(user)
        return by_label

    @cached_property
    def _by_import(self) -> Mapping[tuple[str, str, str], list[str]]:
        """The labels of those that have it."""
        by_import = defaultdict(list)
        for user in self.importers:
            for item in user.imports:
                by_import[item].append(user.label)
        return by_import

    @cached_property
    def _mangled(self) -> Mapping[str, list[str]]:
        """The imported names, by their demangled name."""
        mangled = defaultdict(list)
        for name, demangled in self.demangler.learn({i[0] for i in self._by_import}).items():
            mangled[demangled].append(name)
        return mangled


@dataclass(frozen=True)
class Evidence:
    # By architecture.
    baselines: Mapping[str, Build] = field(default_factory=dict)
    # The previous release on the architectures that were not built.
    other_builds: Mapping[str, Build] = field(default_factory=dict)
    # By architecture and SONAME.
    types: Mapping[tuple[str, str], TypeChanges] = field(default_factory=dict)
    users: Users = field(default_factory=Users)
    # By architecture and SONAME: the libraries that it needs, where they are at hand.
    needed: Mapping[tuple[str, str], Sequence[Library]] = field(default_factory=dict)
    # What the public headers declare: the builds', and the previous release's.
    headers: Declarations | None = None
    old_headers: Declarations | None = None
    # By SONAME: the names on the lines that some build lacks.
    lost: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def with_lost(self, matching: Matching) -> "Evidence":
        lost = {
            soname: frozenset(entry.name_on(view.arch) for view in views for entry in view.lost)
            for soname, views in matching.views.items()
        }
        return replace(self, lost=lost)

    def baseline(self, arch: str, soname: str) -> Library | None:
        build = self.baselines.get(arch)
        return build.library(soname) if build else None
