"""The entries that a user names: on every architecture, in whichever files hold them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.cxx import twins
from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.model.build import Build
from symtool.model.changes import Change, ChangeKind
from symtool.project import pairing, served
from symtool.project.project import Project
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import Spec
from symtool.reader.template import Section, Template
from symtool.reconciler.edits import Edits
from symtool.reconciler.matching.lookup import Hit, Index
from symtool.reconciler.proposals import archtags
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan

_NARROW, _WIDE = frozenset(["i386"]), frozenset(["amd64"])


class Selected(NamedTuple):
    """A line as one package reads it, and which of its symbols are meant."""

    package: str
    template: Template
    section: Section
    entry: TemplateEntry
    symbols: Sequence[str]
    # All that a pattern covers, on each architecture that was built.
    covered: Mapping[str, set[str]]


class Selection:
    """Finds the lines, and collects a command's edits to them."""

    def __init__(self, project: Project, builds: Sequence[Build]) -> None:
        self._project = project
        self._served = served.requested(project)
        self._builds = pairing.matched([build for build in builds if build.libraries], project)
        pairings = [p for matching in self._builds.values() for p in matching.pairings]
        reading = {(id(p.build), p.template.root) for p in pairings}
        self._index = Index(
            list(dict.fromkeys(file.template for file in self._served)),
            [paired.build for paired in pairings],
            project.options.architecture or project.host,
            lambda build, template: (id(build), template.root) in reading,
        )
        self.demangler = self._index.demangler
        self.notes: list[str] = []
        self.warnings = [warning for file in self._served for warning in file.template.warnings()]
        self._edits = Edits()
        self._changes: dict[object, Change] = {}

    def find(self, queries: Sequence[str], with_twins: bool = True) -> Iterator[Selected]:
        self.demangler.learn(queries)
        hits = []
        for query in queries:
            if not (listed := list(filter(_is_listed, self._index.find(query)))):
                raise SymtoolError(f"{excerpt(query)} has no entry that is not #MISSING")
            hits += listed
        # Another architecture's file may have the symbol behind a pattern.
        hits += filter(_is_listed, self._index.assumed({hit.symbol for hit in hits}))
        by_entry: dict[TemplateEntry, dict[str, Hit]] = defaultdict(dict)
        for hit in (*hits, *(self._twins(hits) if with_twins else ())):
            assert hit.entry
            by_entry[hit.entry].setdefault(hit.symbol, hit)
            if hit.is_assumed:
                message = f"no build shows that {excerpt(hit.symbol)} exists; check its spelling"
                self.warnings.append(message)
        for entry, by_symbol in by_entry.items():
            template, section, *_ = next(iter(by_symbol.values()))
            covered = self._index.covered.get(entry.place, {})
            for file in self._served:
                if file.template is template:
                    yield Selected(file.package, template, section, entry, list(by_symbol), covered)

    def edit(self, selected: Selected, line: Spec, own_lines: Sequence[Spec] = ()) -> None:
        """Replace the line, and give some of a pattern's symbols lines of their own."""
        edits = Edits()
        if line != selected.entry.spec:
            for place in selected.section.places_of(selected.entry):
                edits.replace(place, line)
        soname = selected.section.soname
        edits.inserted += [
            (selected.template, soname, self._fitted(selected, s)) for s in own_lines
        ]
        self._edits.include(edits, (selected.package, soname))

    def report(self, selected: Selected, kind: ChangeKind, minver: str, reason: str) -> None:
        place = selected.entry.place
        for symbol in selected.symbols:
            self._changes[selected.package, selected.section.soname, place, symbol] = Change(
                kind=kind,
                rule="tags-changed" if kind == "tag" else "minimum-version-changed",
                package=selected.package,
                soname=selected.section.soname,
                symbol=symbol,
                demangled=self.demangler(symbol),
                minver=minver,
                reason=reason,
                file=place.file,
                line=place.line,
            )

    def update(self) -> Update:
        built = served.draft_of(self._project, self._builds).served
        draft = Draft.of(served.with_others(self._project, [*self._served, *built]))
        plan = Plan(draft.edited(self._edits), list(self._changes.values()), self._builds)
        return Update(plan, self.warnings, self.notes)

    def _fitted(self, selected: Selected, line: Spec) -> Spec:
        """Return the line to write for a selected name.

        A name that may have a twin is required only for the word size that it was seen with.
        """
        name = self.demangler(line.name)
        seen = {architecture.bits(arch) for arch in selected.covered} or {"64"}
        served_bits = set(map(architecture.bits, self._architectures(selected.template)))
        if seen == {"64"} and "32" in served_bits and twins.may_differ_on_32_bit(name):
            self.warnings.append(
                f"{excerpt(name)} may be spelled differently on 32-bit, where the pattern still "
                "covers it; give an i386 or armhf build too"
            )
            if not arch_tags(line.tags):
                return archtags.retagged(line, (), (("arch-bits", "64"),))
        return line

    def _architectures(self, template: Template) -> Arches:
        served_on = (file.architectures for file in self._served if file.template is template)
        return frozenset().union(*served_on)

    def _twins(self, hits: Sequence[Hit]) -> Iterator[Hit]:
        """The same declarations, as other architectures spell them."""
        if all("(" not in self.demangler(hit.symbol) for hit in hits):
            return
        spelled: dict[str, dict[twins.Spelling, list[Hit]]] = defaultdict(lambda: defaultdict(list))
        for hit in filter(_is_listed, self._index.hits):
            for arches in self._spelled_on(hit):
                spelling = twins.Spelling(self.demangler(hit.symbol), arches)
                spelled[hit.section.soname][spelling].append(hit)
        named = set(hits)
        for by_spelling in spelled.values():
            for spelling, match in twins.find(by_spelling).items():
                if not named.isdisjoint(by_spelling[spelling]):
                    yield from (hit for twin in match.twins for hit in by_spelling[twin])

    def _spelled_on(self, hit: Hit) -> list[Arches]:
        entry = hit.entry
        assert entry
        if entry.is_symver_or_regex:
            covered = self._index.covered.get(entry.place, {})
            having = frozenset(arch for arch in covered if hit.symbol in covered[arch])
            return [having] if covered else []
        arches = frozenset(filter(entry.applies, self._architectures(hit.template)))
        # Maintainers often list both twins as optional, with no word on where each belongs.
        if entry.is_optional and arches >= _NARROW | _WIDE:
            return [_NARROW, _WIDE]
        # Their lists are seldom right for the ports.
        released = arches and arches.intersection(self._project.source.released_architectures)
        return [released or arches] if arches else []


def _is_listed(hit: Hit) -> bool:
    return hit.entry is not None and not hit.entry.spec.missing
