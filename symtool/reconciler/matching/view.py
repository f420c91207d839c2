"""The result of matching one built library against its template."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Library
from symtool.model.names import soname_stem
from symtool.reader.entry import Entry, Place
from symtool.reader.template import Template
from symtool.reconciler.matching.logged import LoggedDiff
from symtool.reconciler.matching.matcher import Matcher, Observation


class Pairing(NamedTuple):
    """A build and its template. `is_architecture_specific`: no other architecture reads that."""

    build: Build
    template: Template
    is_architecture_specific: bool = False


class View:
    def __init__(
        self, pairing: Pairing, matcher: Matcher, seen: Observation, library: Library | None
    ) -> None:
        self.build, self.template, self.is_architecture_specific = pairing
        self.arch = matcher.arch
        self.section = matcher.section
        self.matcher = matcher
        # None for a log, which shows only what differs.
        self.library = library
        foreign = matcher.foreign_patterns(seen.new)
        self.covered = {**seen.covered, **foreign} if foreign else seen.covered
        self.new = [symbol for symbol in seen.new if symbol not in foreign]
        self.lost = {entry for entry in seen.absent if not entry.spec.missing}
        # The second of two equal regexes never gets to match, and dpkg counts them as one.
        if any(entry.kind == "generic" for entry in self.lost):
            used = {(entry.name, entry.tags) for entry in set(self.covered.values())}
            self.lost = {entry for entry in self.lost if (entry.name, entry.tags) not in used}
        # Entries that are here although the file says otherwise: #MISSING:, or by their tags.
        self.unexpected = {
            entry
            for entry in self.covered.values()
            if entry.spec.missing or (entry.tags and not entry.applies(self.arch))
        }

    @cached_property
    def matches(self) -> dict[Entry, list[str]]:
        return by_entry(self.covered)

    @cached_property
    def by_place(self) -> dict[Place, Entry]:
        return {entry.place: entry for entry in self.matcher.entries}

    def has(self, entry: Entry) -> bool:
        """Whether the build has what one of this view's entries names."""
        if entry in self.unexpected:
            return True
        return not entry.spec.missing and entry not in self.lost and entry.applies(self.arch)


def by_entry(covered: Mapping[str, Entry]) -> dict[Entry, list[str]]:
    symbols = defaultdict(list)
    for symbol, entry in covered.items():
        symbols[entry].append(symbol)
    return dict(symbols)


def look(pairing: Pairing, demangler: Demangler) -> tuple[dict[str, View], set[str]]:
    """A view for each library that the build shows, and the SONAMEs that it has lost."""
    build, sections = pairing.build, pairing.template.sections

    def matcher_for(soname: str) -> Matcher:
        return Matcher(sections.get(soname), build.architecture, demangler)

    views = {}
    if build.kind == "log":
        matchers = {soname: matcher_for(soname) for soname in sections}
        diff = LoggedDiff(build, matchers)
        for soname in (sections.keys() | diff.new_libraries) - diff.lost_libraries:
            matcher = matchers.get(soname) or matcher_for(soname)
            views[soname] = View(pairing, matcher, diff.observe(soname, matcher), None)
        return views, diff.lost_libraries & sections.keys()
    for library in build.libraries:
        if library.public or library.soname in sections:
            matcher = matcher_for(library.soname)
            views[library.soname] = View(
                pairing, matcher, matcher.observe(library.exports), library
            )
    unseen = sections.keys() - views.keys()
    if build.kind == "library" and unseen != sections.keys():
        # A bare library says nothing of the package's others, unless it has taken one's place.
        stems = set(map(soname_stem, views.keys() - sections.keys()))
        unseen = {soname for soname in unseen if soname_stem(soname) in stems}
    return views, unseen
