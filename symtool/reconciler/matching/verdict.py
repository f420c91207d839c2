"""Judges the matches exactly as dpkg-gensymbols does, including the losses that it misses."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import filterfalse

from symtool.cxx.demangle import Demangler
from symtool.model.build import Library
from symtool.model.version import compare
from symtool.reader.entry import ARCH_TAGS, TemplateEntry, applies
from symtool.reader.lines import Spec, drop_tags, has_tag
from symtool.reader.section import Section
from symtool.reader.template import Template
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.matching.matcher import Matcher, Observation
from symtool.system.groups import grouped


class Outcome:
    """One SONAME's symbols, before and after dpkg's rules have met its libraries."""

    def __init__(self, matcher: Matcher, settled: Mapping[str, str], version: str) -> None:
        self.matcher = matcher
        # By name, the text of the lines that nothing can change. The matcher never sees them.
        self.settled = settled
        self._version = version
        self.changed: dict[TemplateEntry, Spec] = {}
        # Whether some line covers nothing, which dpkg may pass in silence.
        self.has_absent = False
        # Exports with no line of their own: the pattern that covers each, or None if it is new.
        self.unlisted: dict[str, tuple[TemplateEntry | None, Spec]] = {}

    def state(self, entry: TemplateEntry) -> Spec:
        return self.changed.get(entry) or entry.flattened

    @property
    def new_symbols(self) -> list[Spec]:
        return [spec for pattern, spec in self.unlisted.values() if pattern is None]

    @property
    def has_gains(self) -> bool:
        before, after = self._required()
        return bool(after - before) or any(not spec.missing for spec in self.new_symbols)

    @property
    def has_losses(self) -> bool:
        before, after = self._required()
        return bool(before - after)

    def merge(self, observation: Observation) -> None:
        """Apply one library file. dpkg applies several files of one SONAME in turn."""
        earlier = dict(self.unlisted)
        used_earlier = {pattern for pattern, _ in earlier.values()}
        # Finding a symbol leaves nearly every line as it is.
        minvers = {entry.spec.minver for entry in observation.covered.values()}
        past = {minver for minver in minvers if compare(minver, self._version) <= 0}
        for symbol, entry in observation.covered.items():
            spec = entry.spec
            stays = spec.minver in past and not spec.missing and entry not in self.changed
            if symbol in earlier:
                continue
            if stays and entry.kind != "exact":
                self.unlisted[symbol] = (entry, entry.flattened)
            else:
                spec = self._set(entry, self._found(self.state(entry), entry.kind == "exact"))
                if entry.kind != "exact":
                    self.unlisted[symbol] = (entry, spec)
        for symbol in observation.new:
            self.unlisted.setdefault(symbol, (None, Spec(symbol, self._version)))
        for entry in observation.absent:
            self.has_absent |= not entry.spec.missing
            if entry not in used_earlier:
                self._set(entry, self._not_found(self.state(entry)))
        new = set(observation.new) if earlier else ()
        for symbol, (pattern, spec) in earlier.items():
            is_here = symbol in observation.covered or symbol in new
            now = self._found(spec) if is_here else self._not_found(spec)
            self.unlisted[symbol] = (pattern, now)

    def _found(self, spec: Spec, is_exact: bool = False) -> Spec:
        if spec.missing:
            minver = spec.minver if has_tag(spec.tags, "optional") else self._version
            spec = spec._replace(missing="", minver=minver)
        elif compare(self._version, spec.minver) < 0:
            spec = spec._replace(minver=self._version)
        if is_exact and spec.tags and not applies(spec.tags, self.matcher.arch):
            spec = spec._replace(tags=drop_tags(spec.tags, *ARCH_TAGS))
        return spec

    def _not_found(self, spec: Spec) -> Spec:
        if spec.missing:
            noted = has_tag(spec.tags, "optional")
        else:
            noted = compare(self._version, spec.minver) > 0
        return spec._replace(missing=self._version) if noted else spec

    def _set(self, entry: TemplateEntry, spec: Spec) -> Spec:
        if spec is not entry.spec and (entry in self.changed or spec != entry.flattened):
            self.changed[entry] = spec
        return spec

    def _required(self) -> tuple[set[Hashable], set[Hashable]]:
        """Return what is required before and after, among the entries that could have changed."""
        # Equal generic patterns count as one, so an unchanged one stands in for its double.
        entries = [*self.changed, *(e for e in self.matcher.entries if e.kind == "generic")]
        entries = [entry for entry in entries if not entry.is_optional]

        def live(states: Iterable[tuple[TemplateEntry, Spec]]) -> set[Hashable]:
            return {
                (entry.name, entry.tags) if entry.kind == "generic" else entry
                for entry, spec in states
                if not spec.missing and applies(spec.tags, self.matcher.arch)
            }

        return live((e, e.flattened) for e in entries), live((e, self.state(e)) for e in entries)


class Verdict:
    """What dpkg-gensymbols makes of a template and a package's libraries."""

    def __init__(
        self, template: Template | None, libraries: Iterable[Library], arch: str, version: str
    ) -> None:
        self.template = template
        self.sections = template.sections if template else {}
        self._demangler = Demangler()
        self._arch = arch
        self._version = version
        self.outcomes: dict[str, Outcome] = {}
        for soname, files in grouped(libraries, lambda library: library.soname).items():
            outcome = self.outcomes[soname] = self._untouched(soname, files)
            for index, library in enumerate(files):
                # Meeting a file again, through a symlink, matters only to what changed last time.
                if not index or library is not files[index - 1] or outcome.changed:
                    others = list(filterfalse(outcome.settled.__contains__, library.exports))
                    outcome.merge(outcome.matcher.observe(others))

    @property
    def new_libraries(self) -> list[str]:
        return sorted(self.outcomes.keys() - self.sections.keys())

    @property
    def lost_libraries(self) -> list[str]:
        return sorted(self.sections.keys() - self.outcomes.keys())

    @property
    def has_new_symbols(self) -> bool:
        return any(o.has_gains for soname, o in self.outcomes.items() if soname in self.sections)

    @property
    def has_lost_symbols(self) -> bool:
        return any(outcome.has_losses for outcome in self.outcomes.values())

    @property
    def is_unchanged(self) -> bool:
        touched = any(o.changed or o.new_symbols for o in self.outcomes.values())
        return not touched and self.outcomes.keys() == self.sections.keys()

    def reference(self) -> Mapping[str, Outcome]:
        """Return the outcomes before any library is applied, for the old side of the diff."""
        outcomes = {s: self.outcomes.get(s) or self._untouched(s, ()) for s in self.sections}
        return {s: Outcome(o.matcher, o.settled, self._version) for s, o in outcomes.items()}

    def _untouched(self, soname: str, files: Sequence[Library]) -> Outcome:
        section = self.sections.get(soname)
        settled = self._settled(section, files) if section else {}
        entries = section.entries_except(settled) if section else []
        # Which of two lines with one name is in force is for the matcher to say.
        if section and (shared := settled.keys() & {e.name_on(self._arch) for e in entries}):
            settled = {name: text for name, text in settled.items() if name not in shared}
            entries = section.entries_except(settled)
        matcher = Matcher(section, self._arch, self._demangler, entries)
        return Outcome(matcher, settled, self._version)

    def _settled(self, section: Section, files: Sequence[Library]) -> dict[str, str]:
        """Return the plain lines whose symbol every file exports. Most lines are such."""
        minvers = {minver for document, _, _ in section.runs for minver in document.plain_minvers}
        if any(compare(minver, self._version) > 0 for minver in minvers):
            return {}
        lines = section.plain_lines()
        absent = (filterfalse(library.exports.__contains__, lines) for library in files)
        for name in set(internal_symbols(lines, section)).union(*absent):
            del lines[name]
        return lines
