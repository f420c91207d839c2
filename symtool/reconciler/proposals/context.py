"""What the proposals for one library share: the release, the views, and where results go."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.model import version
from symtool.model.build import Origin
from symtool.model.changes import UNKNOWN_VERSION, Change, ChangeKind, UpdateOptions
from symtool.model.names import node_of, without_node
from symtool.model.settings import Acceptance, Allowance
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Spec
from symtool.reader.template import Section
from symtool.reconciler.edits import Edits
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface import kept
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.view import View, by_entry
from symtool.reconciler.proposals import allowances
from symtool.reconciler.proposals.habits import Habits
from symtool.system.errors import located

# The usual rule for each kind of change: where no name is required, and where one is.
_RULES: Mapping[ChangeKind, Sequence[str]] = {
    "added": ("symbol-added", "line-misspelled"),
    "removed": ("optional-symbol-removed", "symbol-missing"),
    "arch": ("architectures-differ", "symbol-missing-on-architecture"),
    "bump": ("minimum-version-changed",),
    "changed": ("type-changed",),
    "tag": ("tags-changed",),
}


class Presence(NamedTuple):
    """A symbol's unbroken presence: its minimum version, and the last release to lack it."""

    first: str
    lacking: str | None


@dataclass(frozen=True)
class Release:
    """The upload that the builds belong to."""

    package: str
    version: str = UNKNOWN_VERSION
    minver: str = UNKNOWN_VERSION
    # The architecture that the maintainer builds on, and so has most likely checked the file on.
    host_architecture: str = ""
    has_32_bit: bool = True
    development_package: str | None = None
    # Whether new C++ symbols get (c++) lines; None follows the file.
    demangled_style: bool | None = None
    # By SONAME and symbol, where past releases know better than `minver`.
    runs: Mapping[str, Mapping[str, Presence]] = field(default_factory=dict)
    # The versions that are known to have been uploaded.
    uploads: Sequence[str] = ()
    # Whether this upload renames the package for 64-bit time_t, so that no old program loads it.
    is_renamed_for_time64: bool = False
    # For each SONAME that has come from another package, or gone to one, that package.
    moves: Mapping[str, str] = field(default_factory=dict)
    accepted: Sequence[Acceptance] = ()
    allowed: Sequence[Allowance] = ()
    distribution: str = "sid"
    # The SONAMEs of this upload's other packages on which this one depends.
    brings: frozenset[str] = frozenset()
    # The packages of the previous release for which this one is installed instead.
    takes_over: frozenset[str] = frozenset()

    def predates(self, minver: str) -> bool:
        """Whether `minver` is older than what a symbol new in this release gets."""
        return self.minver == UNKNOWN_VERSION or version.compare(minver, self.minver) < 0


@dataclass
class Proposals:
    changes: list[Change] = field(default_factory=list)
    edits: Edits = field(default_factory=Edits)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Context:
    soname: str
    views: Sequence[View]
    release: Release
    evidence: Evidence
    options: UpdateOptions
    demangler: Demangler
    proposals: Proposals
    judgements: dict[str, Judgement] = field(default_factory=dict)
    _old: dict[View, dict[TemplateEntry, list[str]]] = field(default_factory=dict)
    _imported: dict[View, dict[TemplateEntry, list[str]]] = field(default_factory=dict)

    @cached_property
    def arches(self) -> frozenset[str]:
        return frozenset(view.arch for view in self.views)

    @cached_property
    def sections(self) -> list[Section]:
        return list(dict.fromkeys(view.section for view in self.views if view.section))

    @cached_property
    def unbuilt_host(self) -> frozenset[str]:
        """The maintainer's own architecture, unless a build speaks for it."""
        return frozenset(filter(None, [self.release.host_architecture])) - self.arches

    @cached_property
    def outdated(self) -> frozenset[str]:
        """The architectures whose build is of an older upstream release than the others."""
        upstream = {v.arch: version.without_revision(v.build.version) for v in self.views}
        known = {arch: name for arch, name in upstream.items() if version.is_valid(name)}
        newest = version.highest(known.values()) if known else ""
        return frozenset(arch for arch, name in known.items() if version.compare(name, newest) < 0)

    @cached_property
    def only_logs(self) -> bool:
        return all(view.library is None for view in self.views)

    @cached_property
    def versioned_on(self) -> Mapping[str, frozenset[str]]:
        """The architectures on which each lost foo@Base has gained a default version."""
        arches: dict[str, frozenset[str]] = {}
        for view in self.views:
            if view.library and view.library.nodes and view.lost:
                names = [f"{without_node(symbol)}@Base" for symbol in view.library.exports]
                served = view.library.versions_for(names)
                self.demangler.learn(served)
                for name in {*served, *map(self.demangler, served)}:
                    arches[name] = arches.get(name, frozenset()) | {view.arch}
        return arches

    def all_entries(self) -> Iterator[TemplateEntry]:
        """The entries of the whole templates, including those of other libraries."""
        for template in dict.fromkeys(view.template for view in self.views):
            for section in template.sections.values():
                yield from section.entries

    def sightings(self, entry: TemplateEntry, origin: View) -> list[tuple[View, TemplateEntry]]:
        """The views whose templates hold the entry's line, each with its own entry for it."""
        seen = (
            (view, entry if view.section is origin.section else view.by_place.get(entry.place))
            for view in self.views
        )
        return [(view, theirs) for view, theirs in seen if theirs]

    def old_matches(self, view: View) -> dict[TemplateEntry, list[str]]:
        """Return what each entry covers in the previous release."""
        if view not in self._old:
            old = self.evidence.baseline(view.arch, self.soname)
            self._old[view] = by_entry(view.matcher.observe(old.exports).covered) if old else {}
        return self._old[view]

    def imported_matches(self, view: View) -> dict[TemplateEntry, list[str]]:
        """Return what each entry covers among the versioned imports of known programs."""
        if view not in self._imported:
            imports = self.evidence.rdepends.versioned_imports(self.soname)
            self._imported[view] = by_entry(view.matcher.cover(sorted(imports))[0])
        return self._imported[view]

    def first_version(self, symbols: Iterable[str]) -> str:
        """The minimum version for exports that are new to the file."""
        if runs := self.release.runs.get(self.soname):
            new = Presence(self.release.minver, None)
            return version.highest(runs.get(symbol, new).first for symbol in symbols)
        return self.release.minver

    @cached_property
    def classifier(self) -> Classifier:
        libraries = {view.arch: view.library for view in self.views}
        subjects = kept.subjects(view.template for view in self.views)
        return Classifier(
            self.soname, libraries, self.evidence, self.demangler, subjects, self.judgements
        )

    @cached_property
    def habits(self) -> Habits:
        return Habits(self.demangler, self._is_known_interface)

    def _is_known_interface(self, symbol: str) -> bool:
        judgement = self.judge(symbol)
        return bool(self.importers_of(symbol) or (judgement.header and not judgement.tag))

    def judge(self, symbol: str) -> Judgement:
        return self.classifier.judge(symbol)

    def importers_of(self, symbol: str) -> tuple[str, ...]:
        return self.classifier.importers_of(symbol)

    def allowance(self, symbol: str) -> str | None:
        """The reason of the [[allow]] that covers a loss. None covers an imported symbol."""
        if not self.release.allowed or self.importers_of(symbol):
            return None
        names = allowances.names(symbol, self.demangler(symbol), self.judge(symbol).header)
        return allowances.reason(self.release.allowed, ["symbol-removed"], names)

    def may_remove(self, symbol: str) -> bool:
        """Whether the maintainer has agreed that its line goes."""
        return self.options.accept_removals or bool(self.allowance(symbol))

    def is_in_optional_node(self, symbol: str, entry: TemplateEntry | None) -> bool:
        """Whether the file calls its whole version node optional, and no program imports it."""
        return bool(
            entry and entry.kind == "symver" and entry.is_optional and not self.importers_of(symbol)
        )

    def is_private_node(self, symbol: str) -> bool:
        """Whether it names a version node in which the previous release had no interface."""
        node = node_of(symbol)
        if without_node(symbol) != node or self.importers_of(symbol):
            return False
        olds = filter(None, (self.evidence.baseline(arch, self.soname) for arch in self.arches))
        members = {s for old in olds for s in old.exports if s != symbol and node_of(s) == node}
        self.demangler.learn(members)
        return bool(members) and all(self.judge(s).category != "interface" for s in members)

    def circumstances(self, symbol: str) -> list[str]:
        """Return what else is worth knowing about a lost symbol."""
        notes = []
        if self.evidence.rdepends.importers and not self.importers_of(symbol):
            notes.append("no known program imports it")
        if provider := self._providers.get(without_node(symbol)):
            notes.append(f"{provider}, which this library needs, now provides it")
        if copy := self._in_copies.get(symbol):
            notes.append(f"not every copy of the library has it, though {copy} does")
        return notes

    def report(
        self,
        kind: ChangeKind,
        symbol: str,
        arches: Iterable[str],
        minver: str | None,
        *,
        entry: TemplateEntry | None = None,
        judgement: Judgement | None = None,
        notes: Iterable[str] = (),
        is_required: bool = False,
        **details: Any,
    ) -> None:
        """Record a change.

        `is_required` says that the file or a program needs a name that is gone.
        """
        judgement = judgement or self.judge(symbol)
        notes = tuple(filter(None, notes))
        details.setdefault("file", entry.place.file if entry else self.views[0].template.path)
        arches = tuple(sorted(arches))
        rule = _RULES[kind][is_required]
        if kind == "removed":
            if not details.get("twin") and not details.get("predicted_on"):
                details.setdefault(
                    "was_released", self._was_released(symbol, arches, entry, judgement)
                )
            if is_required and (reason := self.allowance(symbol)):
                details |= {"accepted": reason, "is_allowed": True}
            is_optional = entry is not None and entry.is_optional
            is_lost = entry is not None and any(entry in view.lost for view in self.views)
            details["has_failing_line"] = is_lost and not is_optional
            if not is_required:
                rule = rule if is_optional else "incidental-symbol-removed"
            elif details.get("was_released"):
                rule = "symbol-removed"
                details["doubt"] = (
                    "optional-node" if self.is_in_optional_node(symbol, entry) else ""
                )
            elif not details["file"]:
                rule = "symbol-moved"
        details["rule"] = details.get("rule") or rule
        change = Change(
            kind=kind,
            package=self.release.package,
            soname=self.soname,
            symbol=symbol,
            demangled=self.demangler(symbol),
            minver=None if minver == UNKNOWN_VERSION else minver,
            architectures=arches,
            category=judgement.category,
            reason="; ".join(filter(None, (*notes, judgement.reason))),
            notes=notes,
            category_reason=judgement.reason,
            declared=judgement.declared,
            header=judgement.header,
            header_line=judgement.header_line,
            line=entry.place.line if entry else None,
            users=self.importers_of(symbol),
            is_required=is_required,
            **details,
        )
        self.proposals.changes.append(change)

    def _was_released(
        self, symbol: str, arches: Sequence[str], entry: TemplateEntry | None, judgement: Judgement
    ) -> bool:
        """The previous release knows best. Without one, a line older than this upload says so."""
        if symbol.endswith("@Base") and without_node(symbol) in self._providers:
            return False
        if self.is_private_node(symbol):
            return False
        previous = self.evidence.baselines.values()
        # No program was built against a new SONAME.
        if previous and not any(old.library(self.soname) for old in previous):
            return False
        if self.importers_of(symbol) or judgement.category != "interface":
            return bool(self.importers_of(symbol))
        views = (view for view in self.views if view.arch in arches)
        released = [(v, old) for v in views if (old := self.evidence.baseline(v.arch, self.soname))]
        if released:
            return any(symbol in old.exports or entry in self.old_matches(v) for v, old in released)
        return entry is not None and self.release.predates(entry.spec.minver)

    def warn(self, message: str, entry: TemplateEntry | None = None) -> None:
        place = (entry.place.file, entry.place.line) if entry else (self.views[0].template.path,)
        self.proposals.warnings.append(located(message, *place))

    def rewrite(self, entry: TemplateEntry, *specs: Spec) -> None:
        for place in self.places_of(entry) if specs != (entry.spec,) else ():
            self.proposals.edits.replace(place, *specs)

    def places_of(self, entry: TemplateEntry) -> set[Place]:
        return {place for section in self.sections for place in section.places_of(entry)}

    def insert(self, view: View, spec: Spec) -> None:
        self.proposals.edits.inserted.append((view.template, self.soname, spec))

    @cached_property
    def _in_copies(self) -> Mapping[str, Origin]:
        partial = dict(pair for view in self.views if view.library for pair in view.library.partial)
        self.demangler.learn(partial)
        return partial | {self.demangler(symbol): origin for symbol, origin in partial.items()}

    @cached_property
    def _providers(self) -> Mapping[str, str]:
        return {
            without_node(symbol): provider.soname
            for view in self.views
            for provider in self.evidence.needed.get((view.arch, self.soname), ())
            for symbol in provider.exports
        }
