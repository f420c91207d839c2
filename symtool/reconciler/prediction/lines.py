"""Makes one line right for the targets: narrows it, and writes its twins beside it."""

from collections.abc import Sequence
from typing import Any

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.model.changes import ChangeKind
from symtool.reader.entry import TemplateEntry, applies, arch_tags
from symtool.reader.lines import Spec, Tags, demangled_line, merge_tags
from symtool.reconciler.prediction import spellings
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.items import NOWHERE, can_be_demangled, spelled_elsewhere
from symtool.system.text import encode


class LineProposal:
    def __init__(
        self, library: PredictedLibrary, entry: TemplateEntry, exports: Sequence[str], lost: Arches
    ) -> None:
        """Take a line, the exports that it covers, and the targets on which it would fail."""
        self._library, self._context = library, library.context
        self._entry, self._exports, self._lost = entry, exports, lost
        self._targets = library.readers_of(entry)
        self._judgement = self._context.judge(exports[0])
        demangled = self._context.demangler(entry.name)
        can_respell = not entry.has("subst") and can_be_demangled(entry.name, demangled)
        self._is_thunk = entry.name.startswith(cxx_names.THUNK_PREFIXES) and not entry.has("subst")
        is_certain = entry.is_optional or library.prediction.inline.isdisjoint(exports)
        is_certain &= can_respell or not self._is_thunk
        self._known = [t for t in self._targets if is_certain and t.names.keys() >= {*exports}]
        # Only a (c++) line leaves a thunk's offset open, or a name in doubt to a pattern.
        is_in_doubt = not (self.is_predictable or entry.is_optional)
        self._is_respelled = can_respell and (self._is_thunk or is_in_doubt)
        self._name = demangled if self._is_respelled else entry.name
        self._as_cpp = self._is_respelled or entry.kind == "c++"
        self._seen, self._given = library.builds_of(entry)
        # The architectures for which a build or the headers speak.
        self._settled = self._given.union(target.arch for target in self._known)

    @property
    def is_predictable(self) -> bool:
        return len(self._known) == len(self._targets)

    def propose(self) -> None:
        entry, release = self._entry, self._context.release
        if not self._targets:
            return
        is_old = self._library.was_released(entry, self._lost)
        if is_old and not self._may_narrow():
            notes = [self._explain(self._twins())]
            self._report("removed", entry.name, self._lost, notes, is_required=True, blocked=True)
            return
        twins_on = self._twins()
        if entry.is_optional and not twins_on and not self._is_respelled:
            return
        if self._fold_into_subst(twins_on, is_old):
            return
        spec, tags = self._tags(twins_on)
        minver = release.minver if is_old else entry.spec.minver
        added = [
            spellings.twin_of(entry, name, tags[name], minver, release, self._as_cpp)
            for name in twins_on
        ]
        if not self._library.rewrite(entry, spec, added):
            return
        is_required = bool(self._lost) and not entry.is_optional
        notes = [self._explain(twins_on)]
        if is_old and not self._is_offset_only():
            self._report("removed", entry.name, self._lost, notes, is_required=is_required)
        else:
            twin = min(twins_on, default=self._name if self._is_offset_only() else None)
            self._report("arch", entry.name, self._seen, notes, is_required=is_required, twin=twin)
        for name, arches in twins_on.items():
            note = spelled_elsewhere(self._context.demangler(entry.name))
            kind: ChangeKind = "added" if is_old else "arch"
            self._report(kind, name, arches, [note], minver=minver, twin=entry.name)

    def _is_offset_only(self) -> bool:
        return self._is_thunk and self._is_respelled and self._lost <= self._present()

    def _may_narrow(self) -> bool:
        """Whether a line of an earlier release may stop applying where it would fail."""
        context = self._context
        if context.may_remove(self._entry.name) or (
            self._is_offset_only() and not arch_tags(self._entry.tags)
        ):
            return True
        old = context.demangler(self._entry.name)
        changed = {
            arch
            for name, arches in self._spellings().items()
            for arch in arches
            if twins.is_time64_change(old, context.demangler(name), arch)
        }
        return context.release.is_renamed_for_time64 and self._lost <= changed

    def _spellings(self) -> dict[str, Arches]:
        return spellings.spelled_on(
            self._exports, self._known, self._as_cpp, self._context.demangler
        )

    def _present(self) -> Arches:
        names = (
            (t, self._name if self._is_respelled else self._entry.name_on(t.arch))
            for t in self._targets
        )
        expected = (t.arch for t, name in names if t in self._known and t.expects(name))
        return self._seen.union(expected)

    def _twins(self) -> dict[str, Arches]:
        """Return the symbol's other names that need a line, each with its architectures."""
        is_added = self._library.is_added(self._entry)
        needed_on = {}
        for name, arches in self._spellings().items():
            if name == self._name or not (is_added or arches & self._lost):
                continue
            if not self._library.has_line(name, self._targets, is_sure=is_added):
                needed_on[name] = arches.union(t.arch for t in self._known if t.expects(name))
        return needed_on

    def _tags(self, twins_on: dict[str, Arches]) -> tuple[Spec | None, dict[str, Tags]]:
        """Return the corrected line, or None if it holds nowhere, and its twins' tags."""
        entry, present = self._entry, self._present()
        names = {**self._spellings(), **twins_on, self._name: present}
        names = {name: arches for name, arches in names.items() if arches}
        if not self.is_predictable and not entry.is_optional:
            tags = {name: archtags.listing(arches) for name, arches in names.items()}
        else:
            tags = spellings.tags_for(names, self._settled, self._context)
        wanted = tags.get(self._name)
        if self._library.is_architecture_specific(entry):
            tags, wanted = dict.fromkeys(tags, ()), arch_tags(entry.tags) if present else None
        elif (stated := arch_tags(entry.tags)) and not self._library.is_added(entry):
            # The maintainer's own list changes as little as it can.
            taken = (a for a in architecture.KNOWN for name in twins_on if applies(tags[name], a))
            lost = self._lost.union(filter(entry.applies, taken)) - present
            wanted = archtags.adjust(stated, NOWHERE, lost) if lost else stated
        if wanted is None:
            return None, tags
        spec = archtags.retagged(entry.spec, entry.inherited, wanted)
        is_absent = any(target.names[e] is None for target in self._known for e in self._exports)
        if is_absent and self._seen and not entry.is_optional:
            spec = spec._replace(tags=merge_tags(spec.tags, (marks.ABSENCE,)))
        return (demangled_line(spec, self._name) if self._is_respelled else spec), tags

    def _fold_into_subst(self, twins_on: dict[str, Arches], is_old: bool) -> bool:
        """Make one (subst) line of the twins if that is wanted and possible, and say if so."""
        entry = self._entry
        if is_old or not twins_on or not self._library.prefers_subst or self._seen != self._given:
            return False
        if not entry.name.startswith("_Z") or self._is_respelled or arch_tags(entry.tags):
            return False
        names = dict.fromkeys(self._seen, entry.name)
        names |= {arch: name for name, arches in self._spellings().items() for arch in arches}
        name = twins.with_placeholders(names, self._context.release.distribution)
        if not name or any(target.arch not in names for target in self._targets):
            return False
        tags = merge_tags((("subst", None),), entry.spec.tags)
        self._library.rewrite(entry, entry.spec._replace(name=name, tags=tags), [])
        note = f"spelled differently between architectures; becomes {name}"
        is_required = bool(self._lost) and not entry.is_optional
        self._report("arch", entry.name, self._seen, [note], is_required=is_required, twin=name)
        return True

    def _explain(self, twins_on: dict[str, Arches]) -> str:
        if twins_on:
            return spelled_elsewhere(self._context.demangler(min(twins_on, key=encode)))
        if not self.is_predictable:
            return "it cannot be predicted, so it is required only where it was built"
        if self._is_thunk:
            return "a thunk's offset differs between architectures"
        return "the headers do not declare it there"

    def _report(
        self,
        kind: ChangeKind,
        symbol: str,
        arches: Arches,
        notes: list[str],
        minver: str | None = None,
        **details: Any,
    ) -> None:
        """Report a change. `minver` is given only for a line that does not exist yet."""
        is_listed = minver is None
        present = self._present() if is_listed else arches
        absent = (self._settled - present) | (self._lost if is_listed else NOWHERE)
        predicted = ((self._lost or absent) if is_listed else arches) - self._given
        self._context.report(
            kind,
            symbol,
            arches - absent if kind == "arch" else arches,
            minver or self._entry.spec.minver,
            entry=self._entry if is_listed and not self._library.is_added(self._entry) else None,
            file=self._entry.place.file,
            judgement=self._judgement,
            notes=notes,
            absent_on=tuple(sorted(absent)),
            predicted_on=tuple(sorted(predicted or {target.arch for target in self._targets})),
            **details,
        )
