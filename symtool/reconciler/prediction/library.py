"""Holds what the predictions for one library share: its targets, and the edits so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from symtool.model.architecture import Arches
from symtool.model.changes import Change, ChangeKind
from symtool.model.prediction import LibraryPrediction
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Spec
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.prediction.previous import PreviousRelease
from symtool.reconciler.proposals import marks, merging
from symtool.reconciler.proposals.context import Context
from symtool.system.text import encode


class PredictedLibrary:
    def __init__(
        self,
        context: Context,
        prediction: LibraryPrediction,
        targets: Sequence[Expectation],
        earlier: Sequence[Change],
        previous: PreviousRelease,
    ) -> None:
        """Start with `earlier`, the changes that the real builds made in this library."""
        self.context = context
        self.prediction = prediction
        self.targets = targets
        self.arches = frozenset(target.arch for target in targets)
        self.earlier = earlier
        self.previous = previous
        # The lines that this pass has written or edited.
        self._written: set[tuple[str, str]] = set()
        self.edited: set[Place] = set()
        # Old lines, each with the targets that it is wrong for and was never checked on.
        self.never_built: set[tuple[Place, Arches]] = set()

    @cached_property
    def exports_of(self) -> dict[TemplateEntry, list[str]]:
        """The lines that name built exports one by one, each with those exports."""
        first: dict[Place, TemplateEntry] = {}
        covered: dict[TemplateEntry, set[str]] = {}
        for view in self.context.views:
            for entry, exports in view.matches.items() if view.library else ():
                if not entry.is_symver_or_regex and not entry.spec.missing:
                    covered.setdefault(first.setdefault(entry.place, entry), set()).update(exports)
        return {entry: sorted(exports) for entry, exports in covered.items()}

    @cached_property
    def added(self) -> dict[Place, TemplateEntry]:
        """The lines that the real builds have just added, or brought back."""
        is_new_library = any(change.kind == "library-added" for change in self.earlier)
        new = {
            change.symbol
            for change in self.earlier
            if change.kind == "added" or (change.kind == "arch" and change.line is None)
        }
        back = {change.symbol for change in self.earlier if change.kind == "bump"}
        return {
            entry.place: entry
            for entry, exports in self.exports_of.items()
            if is_new_library
            or (new.issuperset(exports) and not self.context.release.predates(entry.spec.minver))
            or (entry.name in back and self._has_missing_twin(exports))
        }

    @cached_property
    def just_removed(self) -> set[str | None]:
        return {change.symbol for change in self.earlier if change.kind == "removed"}

    @cached_property
    def prefers_subst(self) -> bool:
        return self.context.options.subst or merging.uses_subst(self.context)

    def is_added(self, entry: TemplateEntry) -> bool:
        return entry.place in self.added

    def is_old(self, entry: TemplateEntry) -> bool:
        """Whether an earlier release may have shipped it."""
        since = marks.predicted_in(entry) if marks.is_unbuilt(entry) else entry.spec.minver
        return self.context.release.predates(since) and not self.is_added(entry)

    def was_released(self, entry: TemplateEntry, arches: Arches) -> bool:
        """Whether programs on one of these targets may use what an old line names."""
        return self.is_old(entry) and (entry.place, arches) not in self.never_built

    def readers_of(self, entry: TemplateEntry) -> list[Expectation]:
        return [target for target in self.targets if entry.place in target.by_place]

    def builds_of(self, entry: TemplateEntry) -> tuple[Arches, Arches]:
        """Return the built architectures that have the line's symbol, and all that read it."""
        lines = [(view, view.by_place.get(entry.place)) for view in self.context.views]
        seen = frozenset(view.arch for view, line in lines if line and view.has(line))
        return seen, frozenset(view.arch for view, line in lines if line)

    def is_architecture_specific(self, entry: TemplateEntry) -> bool:
        readers = self.readers_of(entry)
        is_alone = len(readers) == 1 and not self.builds_of(entry)[1]
        return is_alone and readers[0].is_architecture_specific

    def has_line(self, name: str, targets: Sequence[Expectation], is_sure: bool = False) -> bool:
        """Whether a line has this name. With `is_sure`, (optional=predicted) does not count."""
        if any((target.template.path, name) in self._written for target in targets):
            return True
        lines = filter(None, (target.line_for(name) for target in targets))
        return not all(
            line.spec.missing or (is_sure and marks.DECLARED_ONLY in line.tags) for line in lines
        )

    def rewrite(self, entry: TemplateEntry, kept: Spec | None, twins: Sequence[Spec]) -> bool:
        """Put `kept` and its twins in the entry's place, and return whether that is a change."""
        if kept == entry.spec and not twins:
            return False
        readers = self.readers_of(entry)
        if kept and kept.name != entry.spec.name and self.has_line(kept.name, readers):
            kept = None
        elif kept is None:
            kept = self.retired(entry) if self.is_old(entry) and entry.kind != "generic" else None
        lines = sorted(filter(None, (kept, *twins)), key=lambda spec: encode(spec.name))
        for spec in lines:
            self._written.update((target.template.path, spec.name) for target in readers)
        for spec in twins:
            self._drop_namesakes(spec.name, readers)
        for place in {p for t in readers for p in t.section.places_of(t.by_place[entry.place])}:
            repeat = filter(None, [kept])
            self.context.proposals.edits.replace(
                place, *(lines if place == entry.place else repeat)
            )
        self.edited.add(entry.place)
        return True

    def retired(self, entry: TemplateEntry) -> Spec | None:
        is_shadowing = any(
            t.section.shadows(t.by_place[entry.place]) for t in self.readers_of(entry)
        )
        if self.context.options.prune and not is_shadowing:
            return None
        return marks.unmarked(entry.spec)._replace(missing=self.context.release.version)

    def insert(self, target: Expectation, spec: Spec) -> None:
        self._written.add((target.template.path, spec.name))
        self._drop_namesakes(spec.name, [target])
        self.context.proposals.edits.inserted.append((target.template, self.context.soname, spec))

    def report(
        self, kind: ChangeKind, symbol: str, arches: Arches, minver: str, note: str, **details: Any
    ) -> None:
        """Report a change that is predicted on all of `arches`."""
        on = tuple(sorted(arches))
        self.context.report(kind, symbol, on, minver, notes=[note], predicted_on=on, **details)

    def _has_missing_twin(self, exports: Sequence[str]) -> bool:
        names = (
            (target, target.names.get(export)) for target in self.targets for export in exports
        )
        lines = (target.line_for(name) for target, name in names if name)
        return any(line and line.spec.missing for line in lines)

    def _drop_namesakes(self, name: str, targets: Sequence[Expectation]) -> None:
        """Delete any #MISSING: or (optional=predicted) line that would override the new one."""
        for target in targets:
            if (line := target.line_for(name)) and (
                line.spec.missing or marks.DECLARED_ONLY in line.tags
            ):
                self.edited.add(line.place)
                self.context.proposals.edits.replace(line.place)
