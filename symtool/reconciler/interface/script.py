"""Plans the version script for one library: its nodes, and the patterns in each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model import architecture
from symtool.model.build import Library
from symtool.model.interface import QualifiedName
from symtool.model.names import node_of, without_node
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface import hiding
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.interface.hiding import Names, Pattern
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt, some

_EVERYTHING = Pattern("*")


class Node(NamedTuple):
    # Empty in the script of an unversioned library.
    name: str
    exported: Sequence[Pattern]
    hidden: Sequence[Pattern] = ()
    parents: Sequence[str] = ()


class ScriptPlan:
    def __init__(self, soname: str, libraries: Mapping[str, Library], evidence: Evidence) -> None:
        """Decide which exports stay. `libraries` are by architecture."""
        if not evidence.headers:
            raise SymtoolError(f"found no public headers for {soname}; give them with --headers")
        self._soname = soname
        self._headers = evidence.headers
        self._parents = {node: parents for lib in libraries.values() for node, parents in lib.nodes}
        self._is_32_bit = "64" not in map(architecture.bits, libraries)
        self._older = {symbol for library in libraries.values() for symbol in library.hidden}
        self.exports = {
            s: export for lib in libraries.values() for s, export in lib.exports.items()
        }
        self._symbols = [s for s in self.exports if without_node(s) != node_of(s)]
        self._demangler = Demangler()
        self._demangler.learn([*self.exports, *map(without_node, self.exports)])
        classifier = Classifier(soname, libraries, evidence, self._demangler)
        self._paths: dict[str, QualifiedName] = {}
        self._judgements: dict[str, Judgement] = {}
        self._kept: set[str] = set()
        for symbol in self._symbols:
            name, entity = without_node(symbol), cxx_names.entity(self._demangler(symbol))
            if '"' in name:
                raise SymtoolError(f"the symbol {excerpt(name)} cannot stand in a version script")
            self._paths[name], self._judgements[name] = entity.path, classifier.judge(symbol)
            if not hiding.can_go(symbol, self.exports[symbol], entity, self._judgements[name]):
                self._kept.add(name)

    @cached_property
    def nodes(self) -> list[Node]:
        return self._versioned() if self._parents else [Node("", [_EVERYTHING], self._unwanted())]

    @property
    def hidden(self) -> list[str]:
        """The exports that the script takes away."""
        names = Names(self._paths)
        gone = hiding.matched([p for node in self.nodes for p in node.hidden], names)
        if self._parents:
            gone -= hiding.matched([p for node in self.nodes for p in node.exported], names)
        return sorted(symbol for symbol in self._symbols if without_node(symbol) in gone)

    @property
    def warnings(self) -> Iterator[str]:
        if self._parents:
            yield (
                f"{self._soname} has version nodes, so this script replaces its present one and "
                "lists the symbols to keep; if the present one has symbols of other architectures, "
                "give their builds too"
            )
        if len(self._parents) > 1 and self._unbuilt:
            names = some(sorted({pattern.path[-1] for pattern in self._unbuilt}), 3)
            yield f"no given build shows the version node of {names}; check it in the script"

    def _unwanted(self) -> list[Pattern]:
        """Return patterns for what to hide. This spares what only other architectures declare."""
        paths = {name: path for name, path in self._paths.items() if name not in self._kept}
        headers = self._headers
        words = Names(headers.interface.vocabulary.words | headers.interface.vocabulary.foreign)

        def is_undeclared(name: str, pattern: Pattern) -> bool:
            if not pattern.is_glob:
                return self._is_private(name)
            if not name.startswith("_Z"):
                is_built = headers.absence.could_begin_a_name(pattern.text.removesuffix("*"))
                return not words.has_match(pattern) and not is_built
            if not pattern.path:
                return False
            is_foreign = self._judgements[name].tag in ("templinst", "volatile")
            return headers.is_private(pattern.path) or (
                is_foreign and not headers.imports.may_be_within(pattern.path)
            )

        return hiding.cover(paths, Names(self._kept), is_undeclared)

    def _versioned(self) -> list[Node]:
        """Return nodes that list what stays, as the script that they replace may hide anything."""
        by_node, older = defaultdict(set), defaultdict(list)
        for symbol in sorted(self._symbols):
            # An older version gets its node from the source, through .symver.
            if symbol in self._older:
                older[node_of(symbol)].append(Pattern(without_node(symbol), is_glob=False))
            else:
                by_node[node_of(symbol)].add(without_node(symbol))
        # These have no node, and must be given none.
        unversioned = by_node["Base"] & self._kept
        nodes = []
        for node, parents in self._parents.items():
            kept = {name: self._paths[name] for name in by_node[node] & self._kept}
            others = Names(n for n in self._paths if n not in by_node[node] or self._is_private(n))
            patterns = self._on_all_architectures(hiding.cover(kept, others), Names(unversioned))
            nodes.append(Node(node, patterns, (), parents))
        # Where globs of several nodes match, the linker takes the last, so these yield to all.
        overloads = self._overload_sets(nodes, Names(self._paths.keys() - self._kept | unversioned))
        nodes[0] = nodes[0]._replace(exported=[*nodes[0].exported, *overloads])
        # A node's local patterns apply to its older versions too.
        last = min(reversed(nodes), key=lambda node: bool(older[node.name]))
        spared = self._on_all_architectures(older[last.name], Names(unversioned))
        nodes[nodes.index(last)] = last._replace(
            exported=[*last.exported, *spared, *self._unbuilt],
            hidden=self._unwanted() if unversioned else [_EVERYTHING],
        )
        return nodes

    def _on_all_architectures(self, patterns: Sequence[Pattern], others: Names) -> list[Pattern]:
        exact = (pattern for pattern in patterns if not pattern.is_glob)
        globs = (hiding.portable(p, self._demangler(p.text), self._is_32_bit) for p in exact)
        return sorted({*patterns, *(glob for glob in globs if not others.has_match(glob))})

    def _overload_sets(self, nodes: Sequence[Node], others: Names) -> list[Pattern]:
        """Return patterns for the unbuilt overloads of functions that are in several nodes."""
        named = (p.text for node in nodes for p in node.exported if not p.is_glob)
        paths = {name: self._paths[name] for name in named}
        return hiding.cover(paths, others, lambda name, pattern: pattern.path == paths[name])

    @cached_property
    def _unbuilt(self) -> list[Pattern]:
        """Return patterns for the functions that the headers declare for other architectures."""
        interface, built = self._headers.interface, {path[-1] for path in self._paths.values()}
        declared = {
            p.key.path[0] for p in interface.prototypes if p.key in interface.for_some_architectures
        }
        names = sorted(name for name in declared - built if re.fullmatch(r"\w+", name, re.ASCII))
        is_cxx = any(name.startswith("_Z") for name in self._kept)
        # As globs, since lld refuses a plain name that the library does not define.
        patterns = [Pattern(f"{name[:-1]}[{name[-1]}]", (name,)) for name in names]
        return patterns + [Pattern(f"_Z*{len(name)}{name}*", (name,)) for name in names if is_cxx]

    def _is_private(self, name: str) -> bool:
        return name not in self._kept and self._judgements[name].tag == "private"
