"""Finds the symbols that a user means by a mangled name, a demangled one or a glob."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Build
from symtool.model.names import without_node
from symtool.reader.entry import Entry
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
    entry: Entry | None
    # Nothing shows that the symbol exists; a pattern would cover it if it did.
    is_assumed: bool = False


class Index:
    """Every symbol that the files list or the builds export."""

    def __init__(self, templates: Sequence[Template], builds: Sequence[Build], arch: str) -> None:
        self.demangler = Demangler()
        self._hits: list[Hit] = []
        self._unbuilt: list[tuple[Template, Matcher]] = []
        # All that each wide pattern covers, where a build shows it.
        self.covered: dict[Entry, set[str]] = {}
        for template in templates:
            for section in template.sections.values():
                self._add(template, section, builds, arch)
        self.demangler.learn(hit.symbol for hit in self._hits)

    def find(self, query: str) -> list[Hit]:
        self.demangler.learn([query])
        readable = self.demangler(query)
        hits = [hit for hit in self._hits if query in self._spellings(hit.symbol)]
        # A (c++) line answers to the mangled name too.
        hits += [hit for hit in self._hits if readable != query and readable in _forms(hit.symbol)]
        # A star is as often a pointer as a wildcard, so a glob is the second choice.
        if not hits and not set(query).isdisjoint("*?["):
            hits = [
                h
                for h in self._hits
                if any(fnmatchcase(s, query) for s in self._spellings(h.symbol))
            ]
        elif not hits:
            hits = list(self._assumed(query))
        if not hits:
            raise SymtoolError(f"no symbol matches {excerpt(query)}{self._advice(query)}")
        return list(dict.fromkeys(hits))

    def _add(
        self, template: Template, section: Section, builds: Sequence[Build], arch: str
    ) -> None:
        matcher = Matcher(section, arch, self.demangler)
        for entry in matcher.entries:
            if entry.kind in ("exact", "c++"):
                self._hits.append(Hit(template, section, entry.name_on(arch), entry))
        libraries = [(b.architecture, lib) for b in builds if (lib := b.library(section.soname))]
        if not libraries:
            self._unbuilt.append((template, matcher))
        for built_for, library in libraries:
            seen = Matcher(section, built_for, self.demangler).observe(library.exports)
            self._hits += [Hit(template, section, symbol, None) for symbol in seen.new]
            for symbol, entry in seen.covered.items():
                if entry.is_symver_or_regex:
                    self._hits.append(Hit(template, section, symbol, entry))
                    self.covered.setdefault(entry, set()).add(symbol)

    def _assumed(self, query: str) -> Iterator[Hit]:
        """With no build to ask, the pattern that would cover a symbol of exactly this name."""
        for template, matcher in self._unbuilt if query.isprintable() and " " not in query else ():
            for symbol, entry in matcher.cover([query if "@" in query else f"{query}@Base"])[
                0
            ].items():
                assert matcher.section
                yield Hit(template, matcher.section, symbol, entry, is_assumed=True)

    def _spellings(self, symbol: str) -> set[str]:
        demangled = self.demangler(symbol)
        overloads = [cxx_names.split(demangled).name] if "(" in demangled else []
        return {*_forms(symbol), *_forms(demangled), *overloads}

    def _advice(self, query: str) -> str:
        known = {without_node(s) for hit in self._hits for s in self._spellings(hit.symbol)}
        if near := difflib.get_close_matches(without_node(query)[:300], sorted(known), 3, 0.75):
            return f"; did you mean {' or '.join(map(excerpt, near))}?"
        if any(
            entry.is_symver_or_regex for _, matcher in self._unbuilt for entry in matcher.entries
        ):
            return "; for one behind a pattern, give NAME@VERSION or a build"
        return ""


def _forms(symbol: str) -> Iterable[str]:
    return symbol, without_node(symbol)
