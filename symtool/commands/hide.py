"""hide: a linker version script that exports only what a library's users can need."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Library, by_architecture
from symtool.model.interface import QualifiedName
from symtool.model.names import node_of, without_node
from symtool.planning.run import Run
from symtool.project import grouping
from symtool.project.options import Builds, Options, Path, Paths, Progress
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.interface import hiding
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.hiding import Names, Pattern
from symtool.scanner import inputs
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, excerpt
from symtool.writer.version_script import Node, format_script

_EVERYTHING = Pattern("*")


@dataclass(frozen=True)
class VersionScript:
    soname: str
    package: str
    text: str
    # How many symbols the library exports now, and those of them that the script hides.
    exports: int
    hidden: tuple[str, ...]


@dataclass(frozen=True)
class Hiding:
    """A version script for each library."""

    scripts: tuple[VersionScript, ...]
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if len(self.scripts) > 1:
            sonames = " ".join(script.soname for script in self.scripts)
            raise SymtoolError(f"a script serves one library; choose with --soname from {sonames}")
        return self.scripts[0].text

    @property
    def summary(self) -> list[str]:
        lines = [
            f"{s.soname}: the script hides {len(s.hidden):,} of {counted(s.exports, 'export')}, "
            f"and keeps {s.exports - len(s.hidden):,}."
            for s in self.scripts
        ]
        if any(script.hidden for script in self.scripts):
            lines.append(
                "Hiding a released symbol is a removal. Check for users with --used-by; "
                "'symtool update --accept-removals' then takes the relinked build."
            )
        return lines


def hide(
    builds: Builds | None = None,
    *,
    package: str | None = None,
    soname: str | None = None,
    used_by: Paths = (),
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Hiding:
    """For each library, a linker version script that exports only its interface."""
    project, scanned = Project(Options.of(locals(), require_headers=True)).with_builds(True)
    for build in scanned:
        build.require_exports()
    # The package's own programs and libraries are users too.
    paths = dict.fromkeys([*(build.origin for build in scanned), *project.source.trees()])
    importers = [importer for path in paths for importer, _ in inputs.read_importers(path)]
    scripts = []
    with Run.of(dataclasses.replace(project.options, builds=scanned)) as run:
        users = Users([*run.users.importers, *importers], run.users.libraries)
        for name, built in run.packages.items():
            built = grouping.one_per_architecture(built)
            public = {lib.soname for build in built for lib in build.libraries if lib.public}
            for chosen in sorted(public & {soname} if soname else public):
                evidence = dataclasses.replace(run.collector.evidence_of(built), users=users)
                exports = _Exports(chosen, by_architecture(built, chosen), evidence)
                scripts.append(exports.script(name))
                run.diagnostics.warn(*exports.warnings)
    if not scripts:
        raise SymtoolError(f"no public library {soname or 'found'} in the builds")
    result = run.result()
    return Hiding(tuple(scripts), tuple(result.warnings), tuple(result.notes))


class _Exports:
    """One library's exports on the architectures that were given."""

    def __init__(self, soname: str, libraries: Mapping[str, Library], evidence: Evidence) -> None:
        assert evidence.headers, "they were required"
        self._soname = soname
        self._headers = evidence.headers
        self._nodes = {n: p for lib in libraries.values() for n, p in lib.nodes}
        self._older = {symbol for lib in libraries.values() for symbol in lib.hidden}
        exports = {s: export for lib in libraries.values() for s, export in lib.exports.items()}
        self._count = len(exports)
        self._symbols = [s for s in exports if without_node(s) != node_of(s)]
        demangler = Demangler()
        demangler.learn(exports)
        classifier = Classifier(soname, libraries, evidence, demangler)
        self._paths: dict[str, QualifiedName] = {}
        self._tags: dict[str, str] = {}
        self._kept: set[str] = set()
        for symbol in self._symbols:
            name, entity = without_node(symbol), cxx_names.entity(demangler(symbol))
            if '"' in name:
                raise SymtoolError(f"the symbol {excerpt(name)} cannot stand in a version script")
            judgement = classifier.judge(symbol)
            self._paths[name], self._tags[name] = entity.path, judgement.tag
            if not hiding.can_go(symbol, exports[symbol], entity, judgement):
                self._kept.add(name)
        self.warnings: list[str] = []

    def script(self, package: str) -> VersionScript:
        everything = Names(self._paths)
        if not self._nodes:
            nodes = [Node("", [_EVERYTHING], self._unwanted())]
        else:
            nodes = self._versioned_nodes()
        unwanted = [pattern for node in nodes for pattern in node.hidden]
        gone = hiding.matched(unwanted, everything) - self._kept
        if self._nodes:
            gone -= hiding.matched([p for node in nodes for p in node.exported], everything)
        hidden = tuple(sorted(s for s in self._symbols if without_node(s) in gone))
        text = format_script(self._soname, nodes)
        return VersionScript(self._soname, package, text, self._count, hidden)

    def _unwanted(self) -> list[Pattern]:
        """Naming what goes, and not what stays, spares what only other architectures declare."""
        paths = {name: path for name, path in self._paths.items() if name not in self._kept}
        words = Names(self._headers.interface.vocabulary.words)

        def is_undeclared(name: str, pattern: Pattern) -> bool:
            if not pattern.is_glob:
                return self._tags[name] == "private"
            if not name.startswith("_Z"):
                return not words.has_match(pattern)
            is_foreign = self._tags[name] == "templinst"
            return bool(pattern.path) and (is_foreign or self._headers.is_private(pattern.path))

        return hiding.cover(paths, Names(self._kept), is_undeclared)

    def _versioned_nodes(self) -> list[Node]:
        """This script replaces one that may have hidden anything, so it names what stays."""
        by_node = defaultdict(set)
        for symbol in self._symbols:
            # An older version gets its node from the source, through .symver.
            if symbol not in self._older:
                by_node[node_of(symbol)].add(without_node(symbol))
        nodes = []
        for node, parents in self._nodes.items():
            kept = {name: self._paths[name] for name in by_node[node] & self._kept}
            others = (n for n in self._paths if n not in by_node[node] or self._is_private(n))
            nodes.append(Node(node, hiding.cover(kept, Names(others)), (), parents))
        # A node's local patterns apply to its older versions too.
        older = defaultdict(list)
        for symbol in sorted(self._older):
            older[node_of(symbol)].append(Pattern(without_node(symbol), is_glob=False))
        last = min(reversed(nodes), key=lambda node: bool(older[node.name]))
        hidden = self._unwanted() if by_node["Base"] & self._kept else [_EVERYTHING]
        exported = [*last.exported, *older[last.name]]
        nodes[nodes.index(last)] = last._replace(exported=exported, hidden=hidden)
        self.warnings.append(
            f"{self._soname} has version nodes, so this script replaces its present one and names "
            "what stays; if that names symbols of other architectures, give their builds too"
        )
        return nodes

    def _is_private(self, name: str) -> bool:
        return name not in self._kept and self._tags[name] == "private"
