"""Finds the symbols that a mangled name, a demangled name or a glob stands for."""

import difflib
import fnmatch
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Build
from symtool.model.names import node_of, without_node
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.template import Section, Template
from symtool.reconciler.matching.matcher import Matcher
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt


class Hit(NamedTuple):
    template: Template
    section: Section
    # An export, or the name on a line.
    symbol: str
    # None for an export that no line covers.
    entry: TemplateEntry | None
    # Nothing shows that the symbol exists; a pattern would cover it if it did.
    is_assumed: bool = False


class Index:
    """Every symbol that the files list or the builds export."""

    def __init__(
        self,
        templates: Sequence[Template],
        builds: Sequence[Build],
        arch: str,
        reads: Callable[[Build, Template], bool] = lambda build, template: True,
    ) -> None:
        self.demangler = Demangler()
        self.hits: list[Hit] = []
        self._unbuilt: list[tuple[Template, Matcher]] = []
        # All that each (symver) or (regex) line covers, on each architecture that was built.
        self.covered: dict[Place, dict[str, set[str]]] = defaultdict(dict)
        holders = defaultdict(list)
        for build in builds:
            for soname in {library.soname for library in build.libraries}:
                holders[soname].append(build)
        for template in templates:
            for soname, section in template.sections.items():
                reading = [build for build in holders[soname] if reads(build, template)]
                self._add(template, section, reading, arch)
        self.demangler.learn(hit.symbol for hit in self.hits)

    def find(self, *queries: str) -> list[Hit]:
        self.demangler.learn(queries)
        return list(dict.fromkeys(hit for query in queries for hit in self._find(query)))

    def assumed(self, symbols: Iterable[str]) -> Iterator[Hit]:
        """Yield the patterns that would cover these exports, for libraries with no build."""
        symbols = [symbol for symbol in symbols if symbol.isprintable() and " " not in symbol]
        for template, matcher in self._unbuilt:
            assert matcher.section
            nodes = {symbol: f"{node_of(symbol)}@{node_of(symbol)}" for symbol in symbols}
            covered = matcher.cover(dict.fromkeys([*symbols, *nodes.values()]))[0]
            for symbol in symbols:
                if (entry := covered.get(symbol)) and entry.is_symver_or_regex:
                    # A version node is an export itself, so this pattern is never left empty.
                    if node_of(symbol) != "Base" and covered.get(nodes[symbol]) is entry:
                        known = self.covered[entry.place].setdefault(matcher.arch, set())
                        known.update((symbol, nodes[symbol]))
                    yield Hit(template, matcher.section, symbol, entry, is_assumed=True)

    def _find(self, query: str) -> list[Hit]:
        hits = list(self._by_spelling.get(query, ()))
        # A (c++) line answers to the mangled name too.
        if (readable := self.demangler(query)) != query:
            hits += [h for h in self._by_spelling.get(readable, ()) if readable in _forms(h.symbol)]
        # A star is as often a pointer as a wildcard, so a glob is the second choice.
        if not hits and not set(query).isdisjoint("*?["):
            spellings = fnmatch.filter(self._by_spelling, query)
            hits = [hit for spelling in spellings for hit in self._by_spelling[spelling]]
        elif not hits:
            hits = list(self.assumed([query if "@" in query else f"{query}@Base"]))
        if not hits:
            raise SymtoolError(f"no symbol matches {excerpt(query)}{self._advice(query)}")
        return hits

    def _add(
        self, template: Template, section: Section, builds: Sequence[Build], arch: str
    ) -> None:
        matcher = Matcher(section, arch, self.demangler)
        for entry in matcher.entries:
            if not entry.is_symver_or_regex:
                self.hits.append(Hit(template, section, entry.name_on(arch), entry))
        libraries = [(b.architecture, lib) for b in builds if (lib := b.library(section.soname))]
        if not libraries:
            self._unbuilt.append((template, matcher))
        for built_for, library in libraries:
            seen = Matcher(section, built_for, self.demangler).observe(library.exports)
            self.hits += [Hit(template, section, symbol, None) for symbol in seen.new]
            for symbol, entry in seen.covered.items():
                if entry.is_symver_or_regex:
                    self.hits.append(Hit(template, section, symbol, entry))
                    self.covered[entry.place].setdefault(built_for, set()).add(symbol)

    @cached_property
    def _by_spelling(self) -> Mapping[str, list[Hit]]:
        hits = defaultdict(list)
        for hit in self.hits:
            demangled = self.demangler(hit.symbol)
            overloads = [cxx_names.split(demangled).name] if "(" in demangled else []
            for spelling in dict.fromkeys((*_forms(hit.symbol), *_forms(demangled), *overloads)):
                hits[spelling].append(hit)
        return dict(hits)

    def _advice(self, query: str) -> str:
        known = sorted(set(map(without_node, self._by_spelling)))
        if near := difflib.get_close_matches(without_node(query)[:300], known, 3, 0.75):
            return f"; did you mean {' or '.join(map(excerpt, near))}?"
        entries = (entry for _, matcher in self._unbuilt for entry in matcher.entries)
        if any(entry.is_symver_or_regex for entry in entries):
            return "; for one behind a pattern, give NAME@VERSION or a build"
        return ""


def _forms(symbol: str) -> Iterable[str]:
    return symbol, without_node(symbol)
