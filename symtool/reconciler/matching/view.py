"""The result of matching one built library against its template."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Library
from symtool.model.names import soname_stem
from symtool.reader.entry import UNPREDICTABLE, Place, TemplateEntry
from symtool.reader.template import Template
from symtool.reconciler.matching.logged import LoggedDiff
from symtool.reconciler.matching.matcher import Matcher, Observation
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.system.text import excerpt


class Pairing(NamedTuple):
    """A build and its symbols file, which is architecture-specific if no other one reads it."""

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
        seen = _ignoring_unpredictable(seen)
        misspelled = matcher.misspelled(seen)
        # The lines that dpkg misses for their spelling alone, with the exports they mean.
        self.misspelled = by_entry(misspelled)
        meant = matcher.foreign_patterns(seen.new) | misspelled
        self.covered = {**seen.covered, **meant} if meant else seen.covered
        self.new = [symbol for symbol in seen.new if symbol not in meant]
        self.lost = {e for e in seen.absent if not e.spec.missing and e not in self.misspelled}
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
    def matches(self) -> dict[TemplateEntry, list[str]]:
        return by_entry(self.covered)

    @cached_property
    def by_place(self) -> dict[Place, TemplateEntry]:
        return {entry.place: entry for entry in self.matcher.entries}

    def has(self, entry: TemplateEntry) -> bool:
        """Whether the build has what one of this view's entries names."""
        if entry in self.unexpected:
            return True
        return not entry.spec.missing and entry not in self.lost and entry.applies(self.arch)


def _ignoring_unpredictable(seen: Observation) -> Observation:
    """Count as new the exports that only an (optional=unpredictable) pattern covers."""
    covered = seen.covered
    tolerated = {s for s, e in covered.items() if e.kind == "generic" and UNPREDICTABLE in e.tags}
    if tolerated:
        covered = {symbol: entry for symbol, entry in covered.items() if symbol not in tolerated}
    absent = [e for e in seen.absent if e.kind != "generic" or UNPREDICTABLE not in e.tags]
    return Observation(covered, [*seen.new, *sorted(tolerated)], absent)


def by_entry(covered: Mapping[str, TemplateEntry]) -> dict[TemplateEntry, list[str]]:
    return dict(grouped(covered, covered.__getitem__))


def views_of(pairing: Pairing, demangler: Demangler) -> tuple[dict[str, View], set[str]]:
    """Return a view of each library that the build shows, and the SONAMEs that it has lost."""
    build, sections = pairing.build, pairing.template.sections

    def matcher_for(soname: str) -> Matcher:
        return Matcher(sections.get(soname), build.architecture, demangler)

    libraries = (lib for lib in build.libraries if lib.public or lib.soname in sections)
    views = {}
    for library in (library for library in libraries if not library.misplaced):
        matcher = matcher_for(library.soname)
        seen = matcher.observe(library.exports)
        views[library.soname] = View(pairing, matcher, seen, library)
    lost = sections.keys() - views.keys() - build.elsewhere if build.lists_exports else set()
    if build.kind == "library" and lost != sections.keys():
        # A bare library says nothing of the package's others, unless it has taken one's place.
        stems = set(map(soname_stem, views.keys() - sections.keys()))
        lost = {soname for soname in lost if soname_stem(soname) in stems}
    if build.lists_exports and not build.hunks:
        return views, lost

    diff = LoggedDiff(build, pairing.template, demangler)
    for soname in sorted(diff.lost_libraries & views.keys()):
        raise _disagreement(build, soname)
    for soname in (sections.keys() | diff.new_libraries) - diff.lost_libraries - lost:
        matcher = diff.matchers.get(soname) or matcher_for(soname)
        seen = diff.observe(soname, matcher)
        if soname in views:
            _require_agreement(views[soname], seen)
        else:
            views[soname] = View(pairing, matcher, seen, None)
    return views, lost | (diff.lost_libraries & sections.keys())


def _require_agreement(view: View, logged: Observation) -> None:
    """Raise if a library contradicts the log that was given for the same architecture."""
    assert view.library
    present = (e for e in logged.absent if e in view.matches and e not in view.misspelled)
    absent = (symbol for symbol in logged.new if symbol not in view.library.exports)
    for name in (*(entry.name for entry in present), *absent):
        raise _disagreement(view.build, name)


def _disagreement(build: Build, name: str) -> SymtoolError:
    message = f"it and the log for {build.architecture} disagree about {excerpt(name)}"
    return SymtoolError(f"{message}, so they are different builds; give one", build.origin)
