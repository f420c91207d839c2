"""Carries what the real builds have lost over to the lines for the other architectures."""

from collections.abc import Iterator, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import architecture, distribution
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.reader.entry import TemplateEntry, arch_tags, listed_architectures
from symtool.reader.lines import Spec
from symtool.reconciler.interface.declarations import Declarations
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.items import NOWHERE
from symtool.system.groups import grouped


def propose(library: PredictedLibrary) -> None:
    demangler = library.context.demangler
    removed = (c for c in library.earlier if c.kind == "removed" and c.demangled and c.line)
    losses = grouped(removed, lambda change: twins.skeleton(change.demangled or ""))
    entries = list(_unbuilt_entries(library))
    demangler.learn(entry.name for entry in entries)
    in_doubt = {
        twins.skeleton(demangler(export))
        for export, names in (library.prediction.names.items() if entries else ())
        if any(target.arch not in names for target in library.targets)
    }
    for entry in entries:
        skeleton = twins.skeleton(demangler(entry.name))
        removal = _Removal(library, entry, losses.get(skeleton, ()))
        if (removal.cause or skeleton not in in_doubt) and removal.is_due():
            removal.propose()


def _unbuilt_entries(library: PredictedLibrary) -> Iterator[TemplateEntry]:
    """Yield the lines in force that apply to no real build, and that nothing has edited yet."""
    seen = set(library.edited)
    for target in library.targets:
        for entry in target.matcher.entries:
            if entry.place not in seen and not entry.spec.missing and not entry.is_symver_or_regex:
                seen.add(entry.place)
                present, given = library.builds_of(entry)
                if not present and not any(map(entry.applies, given)):
                    yield entry


class _Removal:
    def __init__(
        self, library: PredictedLibrary, entry: TemplateEntry, alike: Sequence[Change]
    ) -> None:
        """Take a line, and the real builds' losses that differ from it at most in their types."""
        self._library, self._context, self._entry = library, library.context, entry
        self._demangled = self._context.demangler(entry.name)
        self._names = {
            target: entry.name_on(target.arch)
            for target in library.readers_of(entry)
            if entry.applies(target.arch)
        }
        self._arches = frozenset(target.arch for target in self._names)
        self.cause = next(filter(self._is_same_function, alike), None)

    def is_due(self) -> bool:
        names, cause = self._names.items(), self.cause
        if any(target.expects(name) for target, name in names):
            return False
        if cause is None:
            is_undeclared = bool(names) and all(t.is_undeclared(name) for t, name in names)
            return is_undeclared and (marks.is_unbuilt(self._entry) or self._has_left_headers())
        if not names:
            return self._is_for_every_architecture()
        # A declaration that has moved under an #ifdef lives on there.
        built = (self._library.prediction.declared.get(arch, ()) for arch in cause.architectures)
        is_still_declared = any(without_node(cause.symbol or "") in declared for declared in built)
        return is_still_declared or not any(target.declares(name) for target, name in names)

    def propose(self) -> None:
        library, entry, cause = self._library, self._entry, self.cause
        symbol = cause.symbol if cause and cause.symbol else entry.name
        judgement = self._context.judge(symbol)
        never_existed = self._never_existed()
        is_required = not entry.is_optional or (
            marks.DECLARED_ONLY in entry.tags and not never_existed
        )
        blocked = False
        if never_existed and not (cause and cause.blocked):
            library.rewrite(entry, None, ())
        elif cause and self._context.options.marks(judgement.tag):
            if entry.is_optional:
                return
            optional = (*entry.spec.tags, ("optional", judgement.tag))
            library.rewrite(entry, entry.spec._replace(tags=optional), ())
        elif self._context.may_remove(symbol):
            library.rewrite(entry, self._retired(), ())
        elif not is_required:
            return
        else:
            blocked = True
        arches = self._arches or frozenset(target.arch for target in library.readers_of(entry))
        if cause:
            note = f"{cause.demangled} is gone on {' '.join(cause.architectures)}"
        else:
            note = "the headers no longer declare it"
        library.report(
            "removed",
            entry.name,
            arches,
            entry.spec.minver,
            note,
            entry=entry,
            judgement=judgement,
            absent_on=tuple(sorted(arches)),
            is_required=is_required,
            blocked=blocked,
        )

    def _is_same_function(self, loss: Change) -> bool:
        """Whether the loss is of this line's function or its twin, and not of an overload."""
        arches = self._arches or filter(self._entry.applies, architecture.KNOWN)
        return self._demangled == loss.demangled or any(
            twins.are_twins(loss.demangled or "", built, self._demangled, arch)
            for arch in arches
            for built in loss.architectures
        )

    def _never_existed(self) -> bool:
        had = {self._library.previous.had(t.arch, name) for t, name in self._names.items()}
        was_lacking = marks.is_unbuilt(self._entry) and had == {False}
        return was_lacking or marks.never_existed(self._entry, self._context.release, False)

    def _retired(self) -> Spec | None:
        """Return the line after the removal. It stays for architectures that nothing has shown."""
        entry, tags = self._entry, arch_tags(self._entry.tags)
        if not self._is_for_every_architecture() and (
            rest := archtags.adjust(tags, NOWHERE, self._arches)
        ):
            return archtags.retagged(entry.spec, entry.inherited, rest)
        retired = self._library.retired(entry)
        if retired and self.cause and self.cause.symbol == entry.name:
            # The first pass took the built architectures out of its tags.
            wider = archtags.adjust(tags, frozenset(self.cause.architectures), NOWHERE)
            return archtags.retagged(retired, entry.inherited, wider or ())
        return retired

    def _is_for_every_architecture(self) -> bool:
        """Whether the loss holds wherever the line applies, and not only on the targets."""
        entry, context = self._entry, self._context
        if marks.is_unbuilt(entry) or self._library.is_architecture_specific(entry):
            return True
        named = listed_architectures(entry.tags)
        released = distribution.released_architectures(context.release.distribution)
        wanted = {*filter(entry.applies, released), *filter(architecture.traits, named)}
        is_twin = bool(self.cause and self.cause.demangled != self._demangled)
        is_unmentioned = not _mentions(context.evidence.headers, self._demangled, default=True)
        is_all_read = bool(self._arches) and self._arches.issuperset(wanted)
        return is_all_read or (is_twin and is_unmentioned) or self._has_left_headers()

    def _has_left_headers(self) -> bool:
        evidence = self._context.evidence
        was_there = _mentions(evidence.old_headers, self._demangled, default=False)
        is_there = _mentions(evidence.headers, self._demangled, default=True)
        return was_there and not is_there and not self._entry.is_optional


def _mentions(headers: Declarations | None, demangled: str, default: bool) -> bool:
    name = cxx_names.entity(demangled).path[-1].lstrip("~")
    if headers is None or not name.isidentifier():
        return default
    return name in headers.interface.vocabulary.words
