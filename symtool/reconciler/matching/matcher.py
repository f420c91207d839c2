"""Matches exports against lines. It only records what is there, and judges nothing."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from symtool.cxx.demangle import Demangler, as_dpkg_spells, spaced
from symtool.model.names import node_of
from symtool.reader import regex
from symtool.reader.entry import TemplateEntry
from symtool.reader.section import Section, in_force
from symtool.reconciler.matching.internal import internal_symbols, is_allowed
from symtool.system.groups import grouped


class Observation(NamedTuple):
    """How one library's exports relate to one section, on one architecture."""

    # Each export that an entry covers. An exact entry covers even where its tags exclude it.
    covered: dict[str, TemplateEntry]
    # The exports that nothing covers.
    new: list[str]
    # The entries that apply here and cover nothing, #MISSING: ones included.
    absent: list[TemplateEntry]


class Matcher:
    """A section's entries as dpkg indexes them for one architecture."""

    def __init__(
        self,
        section: Section | None,
        arch: str,
        demangler: Demangler,
        entries: Iterable[TemplateEntry] | None = None,
    ) -> None:
        """Index the section's entries or, if they are given, `entries` instead."""
        self.section = section
        self.arch = arch
        self._demangler = demangler
        if entries is None:
            entries = section.entries if section else ()
        self._named, self._generic, _ = in_force(entries, arch)

    @cached_property
    def entries(self) -> list[TemplateEntry]:
        """The entries in force: none that a later line shadows."""
        return [entry for named in self._named.values() for entry in named.values()] + self._generic

    def observe(self, exports: Collection[str]) -> Observation:
        ignored = {s for s in internal_symbols(exports, self.section) if not self._allows(s)}
        covered, new = self.cover([s for s in exports if s not in ignored] if ignored else exports)
        used = set(covered.values())
        absent = [entry for entry in self.entries if entry not in used and entry.applies(self.arch)]
        return Observation(covered, new, absent)

    def cover(self, symbols: Iterable[str]) -> tuple[dict[str, TemplateEntry], list[str]]:
        """Return each symbol's entry, by dpkg's order of precedence, and the symbols with none."""
        exact = self._named["exact"]
        covered = {}
        left = []
        for symbol in symbols:
            if entry := exact.get(symbol):
                covered[symbol] = entry
            else:
                left.append(symbol)
        for stage in (self._by_demangled_name, self._by_node):
            for symbol, entry in stage(left):
                if entry.applies(self.arch):
                    covered[symbol] = entry
            left = [symbol for symbol in left if symbol not in covered]
        covered.update(self._by_generic_pattern(left))
        return covered, [symbol for symbol in left if symbol not in covered]

    def foreign_patterns(self, new: list[str]) -> dict[str, TemplateEntry]:
        """Return the patterns that would cover these symbols, but for their architecture tags."""
        return dict([*self._by_node(new), *self._by_demangled_name(new)])

    def misspelled(self, seen: Observation) -> dict[str, TemplateEntry]:
        """Return the absent lines that would cover new symbols, but for a slip in spelling."""
        return self._misspaced(seen) | self._with_full_node(seen)

    def _with_full_node(self, seen: Observation) -> dict[str, TemplateEntry]:
        """Return the (symver) lines that say NODE@NODE where they should say NODE."""
        lines = {e.name: e for e in seen.absent if e.kind == "symver" and not e.spec.missing}
        names = ((symbol, "{0}@{0}".format(node_of(symbol))) for symbol in seen.new if lines)
        return {symbol: lines[name] for symbol, name in names if name in lines}

    def _misspaced(self, seen: Observation) -> dict[str, TemplateEntry]:
        """Return the (c++) lines that space `>>` otherwise than dpkg does."""
        lines = {
            spaced(entry.name_on(self.arch)): entry
            for entry in seen.absent
            if entry.kind == "c++" and not entry.spec.missing and "> >" in spaced(entry.name)
        }
        if not lines:
            return {}
        symbols = [*seen.new, *(s for s, e in seen.covered.items() if e.is_symver_or_regex)]
        demangled = self._demangler.learn(symbols)
        names = ((symbol, spaced(demangled.get(symbol, ""))) for symbol in symbols)
        return {symbol: lines[name] for symbol, name in names if name in lines}

    def counterpart(self, other: TemplateEntry) -> TemplateEntry | None:
        """Return the entry in force that has the name of `other`, a line from another file."""
        if other.kind != "generic":
            return self._named[other.kind].get(other.name_on(self.arch))
        # One text can stand under several tags, and those may have been edited since.
        return max(
            self._generic_by_name.get(other.name, ()),
            key=lambda e: (e.tags == other.tags, _steps(e) == _steps(other), not e.is_optional),
            default=None,
        )

    @cached_property
    def _generic_by_name(self) -> Mapping[str, list[TemplateEntry]]:
        return grouped((e for e in self._generic if e.applies(self.arch)), lambda e: e.name)

    def _allows(self, symbol: str) -> bool:
        entry = self._named["exact"].get(symbol)
        if entry is None or entry.spec.missing:
            return False
        return entry.document.is_shipped or is_allowed(entry)

    def _by_demangled_name(self, symbols: list[str]) -> Iterable[tuple[str, TemplateEntry]]:
        if patterns := self._named["c++"]:
            demangled = self._demangler.learn(symbols)
            for symbol in symbols:
                name = demangled.get(symbol, symbol)
                if name != symbol and (entry := patterns.get(as_dpkg_spells(name))):
                    yield symbol, entry

    def _by_node(self, symbols: list[str]) -> Iterable[tuple[str, TemplateEntry]]:
        if patterns := self._named["symver"]:
            for symbol in symbols:
                if entry := patterns.get(node_of(symbol)):
                    yield symbol, entry

    def _by_generic_pattern(self, symbols: list[str]) -> dict[str, TemplateEntry]:
        patterns = [entry for entry in self._generic if entry.applies(self.arch)]
        if not patterns or not symbols:
            return {}
        if any(entry.has("c++") for entry in patterns):
            self._demangler.learn(symbols)
        # A pattern's tags are steps, taken in the order written: the regex sees the symbol as
        # the steps before it leave it, and the steps after it must still succeed.
        steps = {entry: _steps(entry) for entry in patterns}
        subjects = {
            chain: self._converted(symbols, chain)
            for chain in {chain for pair in steps.values() for chain in pair}
        }
        chains = list(subjects)
        queries = [
            (entry, entry.name_on(self.arch), chains.index(steps[entry][0]))
            for entry in patterns
            if entry.has("regex")
        ]
        lists = [[text for _, text in subjects[chain]] for chain in chains]
        hits = dict(zip((query[0] for query in queries), regex.search(queries, lists), strict=True))
        survivors = {chain: {symbol for symbol, _ in pairs} for chain, pairs in subjects.items()}
        covered: dict[str, TemplateEntry] = {}
        for entry, (before_regex, whole) in steps.items():
            if entry in hits:
                matched = [subjects[before_regex][position][0] for position in hits[entry]]
            else:
                name = entry.name_on(self.arch)
                matched = [symbol for symbol, text in subjects[whole] if text == name]
            for symbol in matched:
                if symbol in survivors[whole]:
                    covered.setdefault(symbol, entry)
        return covered

    def _converted(self, symbols: list[str], chain: tuple[str, ...]) -> list[tuple[str, str]]:
        """Return each symbol that the steps can convert, with the text that they make of it."""
        pairs = [(symbol, symbol) for symbol in symbols]
        for step in chain:
            if step == "symver":
                pairs = [(symbol, node_of(text)) for symbol, text in pairs]
            else:
                demangled = ((symbol, text, self._demangler(text)) for symbol, text in pairs)
                pairs = [(s, as_dpkg_spells(new)) for s, old, new in demangled if new != old]
        return pairs


def _steps(entry: TemplateEntry) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the pattern's conversions that come before its regex, and all its conversions."""
    tags = [tag for tag, _ in entry.tags if tag in ("c++", "symver", "regex")]
    whole = tuple(tag for tag in tags if tag != "regex")
    return whole[: tags.index("regex")] if "regex" in tags else whole, whole
