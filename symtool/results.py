"""The results that every front shows: what differs, and the edited files."""

from collections.abc import Iterable, Sequence

from symtool.model.changes import Change, UpdateOptions
from symtool.project import pairing
from symtool.project.request import Request
from symtool.reconciler.edits import Edits
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals
from symtool.system.errors import SymtoolError
from symtool.system.text import encode
from symtool.writer import edit, rewrite

_KINDS = ("library-removed", "changed", "removed", "library-added", "bump", "arch", "added")


class Result:
    def __init__(
        self, changes: Iterable[Change], warnings: Iterable[str] = (), notes: Iterable[str] = ()
    ) -> None:
        self.changes: Sequence[Change] = sorted(changes, key=_importance)
        self.warnings: Sequence[str] = list(dict.fromkeys(warnings))
        self.notes: Sequence[str] = list(dict.fromkeys(notes))


class Update(Result):
    """New text for symbols files. Nothing is written before `save`."""

    def __init__(self, found: Result, rewrites: Sequence[rewrite.Rewrite]) -> None:
        super().__init__(found.changes, found.warnings, found.notes)
        self._rewrites = rewrites

    @property
    def ok(self) -> bool:
        """False if some change was left unapplied."""
        return not any(change.blocked for change in self.changes)

    @property
    def files(self) -> dict[str, str]:
        """The new text of each file that changes, by path."""
        return {path: text for _, text, path in self._rewrites}

    def diff(self) -> str:
        """A patch for `patch -p1` or `git apply`, run in the current directory."""
        return rewrite.patch(self._rewrites)

    def save(self) -> None:
        """Replace every file, or, on an error, none."""
        rewrite.save(self._rewrites)


class Reconciliation:
    """Symbols files set against builds."""

    def __init__(self, request: Request, comparisons: Sequence[Comparison], aside: Result) -> None:
        self._request = request
        self._comparisons = comparisons
        self._aside = aside
        self._proposed: dict[UpdateOptions, tuple[Result, list[Proposals]]] = {}

    @property
    def changes(self) -> Sequence[Change]:
        """By package and library, what matters most first."""
        return self._propose(UpdateOptions())[0].changes

    @property
    def warnings(self) -> Sequence[str]:
        return self._propose(UpdateOptions())[0].warnings

    @property
    def notes(self) -> Sequence[str]:
        return self._aside.notes

    @property
    def ok(self) -> bool:
        """False if something that users rely on is lost or has changed."""
        return not any(change.fails for change in self.changes)

    def apply(
        self,
        *,
        accept_removals: bool = False,
        prune: bool = False,
        mark_optional: bool = False,
        subst: bool = False,
    ) -> Update:
        """Work out the edits. The flags are those of `symtool update`."""
        if prune and not accept_removals:
            raise SymtoolError("--prune needs --accept-removals")
        found, proposals = self._propose(
            UpdateOptions(accept_removals, prune, mark_optional, subst)
        )
        edits = Edits()
        for own in proposals:
            edits.include(own.edits)
        self._refuse_conflicts(edits)
        templates = [template for template, _, _ in edits.inserted]
        shared = pairing.shared_includes(list(dict.fromkeys(templates)), self._request)
        return Update(found, rewrite.rewrites(edit.apply(edits, shared)))

    def _propose(self, options: UpdateOptions) -> tuple[Result, list[Proposals]]:
        if options not in self._proposed:
            proposals = [comparison.propose(options) for comparison in self._comparisons]
            changes, warnings = list(self._aside.changes), list(self._aside.warnings)
            for own in proposals:
                changes += own.changes
                warnings += own.warnings
            self._proposed[options] = Result(changes, warnings, self.notes), proposals
        return self._proposed[options]

    def _refuse_conflicts(self, edits: Edits) -> None:
        harmful = (
            place
            for place, editors in edits.editors.items()
            if any(comparison.is_harmed(place, editors) for comparison in self._comparisons)
        )
        if place := next(iter(edits.conflicts), None) or next(harmful, None):
            message = "several packages or libraries share this line and need different edits to it"
            raise SymtoolError(f"{message}; give each a line of its own", place.file, place.line)


def _importance(change: Change) -> tuple[object, ...]:
    return (
        change.package,
        change.soname,
        _KINDS.index(change.kind),
        change.category != "interface",
        encode(change.symbol or ""),
    )
