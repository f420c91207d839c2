"""What is known beside the builds: the previous release, and the reverse dependencies."""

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


class ReverseDependencies:
    """The packages from apt and the programs from --used-by, with what each imports.

    A symbol may be asked for mangled or demangled.
    """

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
        return [importer for label in labels for importer in self._by_label[label]]

    def packages(self, labels: Iterable[str]) -> list[Importer]:
        """Return those of these programs that belong to a package."""
        return [importer for importer in self.labelled(labels) if importer.version]

    def linked_to(self, soname: str) -> list[Importer]:
        return [importer for importer in self.importers if soname in importer.needed]

    def versioned_imports(self, soname: str) -> set[str]:
        """The symbols that some program expects from this very library."""
        return {f"{name}@{node}" for name, node, provider in self._by_import if provider == soname}

    @cached_property
    def _by_label(self) -> Mapping[str, list[Importer]]:
        by_label = defaultdict(list)
        for importer in self.importers:
            by_label[importer.label].append(importer)
        return by_label

    @cached_property
    def _by_import(self) -> Mapping[tuple[str, str, str], list[str]]:
        """The labels of those that have it."""
        by_import = defaultdict(list)
        for importer in self.importers:
            for item in importer.imports:
                by_import[item].append(importer.label)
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
    rdepends: ReverseDependencies = field(default_factory=ReverseDependencies)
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
