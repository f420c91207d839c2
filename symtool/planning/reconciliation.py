"""Symbols files set against builds, and the update that follows from that."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from symtool.model.changes import Change, UpdateOptions
from symtool.planning import passes
from symtool.planning.passes import Compared
from symtool.project import served
from symtool.project.request import Request
from symtool.reconciler.matching.package import Matching
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan


class Reconciliation:
    """Symbols files set against builds."""

    def __init__(
        self,
        request: Request,
        compared: Sequence[Compared],
        aside: Result,
        is_complete: bool = True,
    ) -> None:
        self._request = request
        self._compared = compared
        self._aside = aside
        self._is_complete = is_complete

    @property
    def changes(self) -> Sequence[Change]:
        """By package and library, what matters most first."""
        return self._result.changes

    @property
    def warnings(self) -> Sequence[str]:
        return self._result.warnings

    @property
    def notes(self) -> Sequence[str]:
        return self._result.notes

    @property
    def ok(self) -> bool:
        """False if something that users rely on is lost or has changed, or could not be read."""
        is_predicted = all(one.prediction.is_complete for one in self._compared if one.prediction)
        return self._is_complete and is_predicted and self._result.ok

    def apply(
        self,
        *,
        accept_removals: bool = False,
        prune: bool = False,
        mark_optional: bool | None = None,
        subst: bool = False,
        mark_private: bool | None = None,
        mark_existing: bool = False,
    ) -> Update:
        """Work out the edits. The flags are those of `symtool update`; None asks the settings."""
        if prune and not accept_removals:
            raise SymtoolError("--prune needs --accept-removals")
        options = {
            package: UpdateOptions(
                accept_removals=accept_removals,
                prune=prune,
                subst=subst,
                mark_existing=mark_existing,
                **self._request.marking(package, mark_optional, mark_private),
            )
            for package in self._builds
        }
        if mark_existing and not any(o.mark_optional or o.mark_private for o in options.values()):
            raise SymtoolError("--mark-existing needs --mark-optional or --mark-private")
        found, draft = passes.edit(self._compared, self._draft, options)
        changes = [*self._aside.changes, *found.changes]
        may_lower = any(one.comparison.release.runs for one in self._compared)
        plan = Plan(draft, changes, self._builds, updates=True, may_lower_versions=may_lower)
        return Update(plan, [*self._aside.warnings, *found.warnings], self._notes(changes))

    @cached_property
    def _builds(self) -> dict[str, Matching]:
        return {one.package: one.comparison.matching for one in self._compared}

    @cached_property
    def _draft(self) -> Draft:
        return served.draft_of(self._request, self._builds)

    @cached_property
    def _result(self) -> Result:
        is_predicting = any(one.prediction for one in self._compared)
        found = passes.report(self._compared, self._draft if is_predicting else None)
        changes = [*self._aside.changes, *found.changes]
        return Result(changes, [*self._aside.warnings, *found.warnings], self._notes(changes))

    def _notes(self, changes: Sequence[Change]) -> Iterator[str]:
        yield from self._aside.notes
        by_package = {one.package: one for one in self._compared}
        uncertain = (
            by_package[change.package]
            for change in changes
            if change.package in by_package and _may_differ(change, self._builds[change.package])
        )
        for one in {one.package: one for one in uncertain}.values():
            pairings = one.comparison.matching.pairings
            known = {pairing.build.architecture for pairing in pairings}
            known.update(one.prediction.targets if one.prediction else ())
            others = [a for a in self._request.architectures_of(one.package) if a not in known]
            is_shared = not all(pairing.is_architecture_specific for pairing in pairings)
            if others and is_shared:
                yield f"{one.package} is unverified on {' '.join(others)}"


def _may_differ(change: Change, matching: Matching) -> bool:
    """Whether the line for it could be wrong on an architecture that nobody has seen."""
    if change.kind == "library-added":
        views = matching.views.get(change.soname, ())
        names = {frozenset(view.new) for view in views}
        return len(names) > 1 or any(name.startswith("_Z") for own in names for name in own)
    is_cpp = change.symbol != change.demangled
    return change.kind == "arch" or (change.kind == "added" and (is_cpp or bool(change.absent_on)))
