"""The results that the API gives and the commands print: what differs, and the edited files."""

from collections.abc import Iterable, Sequence
from typing import get_args

from symtool.model.changes import Change, ChangeKind
from symtool.model.diagnostics import Unchecked
from symtool.model.upload import Affected, Assessment, ComparedRelease, UploadVerdict
from symtool.system.text import encode
from symtool.writer.gate import ProvedPlan
from symtool.writer.plan import Plan

_KINDS = get_args(ChangeKind)


class Result:
    """Changes, with the warnings and notes that go with them."""

    def __init__(
        self,
        changes: Iterable[Change],
        warnings: Iterable[str] = (),
        notes: Iterable[str] = (),
        _assessment: Assessment | None = None,
    ) -> None:
        self._assessment = _assessment or Assessment()
        self._changes = tuple(sorted(changes, key=_importance))
        self._warnings = tuple(dict.fromkeys(warnings))
        self._notes = tuple(dict.fromkeys([*self._assessment.details, *notes]))

    @property
    def changes(self) -> Sequence[Change]:
        """The changes, sorted by package and library, and then by importance.

        Harmless differences that reach no symbol come last.
        """
        return list(self._changes)

    @property
    def warnings(self) -> Sequence[str]:
        return list(self._warnings)

    @property
    def notes(self) -> Sequence[str]:
        return list(self._notes)

    @property
    def verdict(self) -> UploadVerdict:
        return self._assessment.verdict

    @property
    def unchecked(self) -> Sequence[Unchecked]:
        return list(self._assessment.unchecked)

    @property
    def affected(self) -> Sequence[Affected]:
        return list(self._assessment.affected)

    @property
    def uninstallable(self) -> Sequence[str]:
        """The reverse dependencies that cannot be installed with the upload."""
        return list(self._assessment.uninstallable)

    @property
    def lacks_headers(self) -> bool:
        """Whether the types of some library came from debug information alone."""
        return self._assessment.lacks_headers

    @property
    def covered(self) -> Sequence[str]:
        """The architectures on which types were compared."""
        return list(self._assessment.covered)

    @property
    def left_out(self) -> Sequence[str]:
        """The released architectures that this machine cannot predict."""
        return list(self._assessment.left_out)

    @property
    def for_upload(self) -> bool:
        """Whether --for-upload or its setting was in force. If so, only "safe" is `ok`."""
        return self._assessment.for_upload

    @property
    def releases(self) -> Sequence[ComparedRelease]:
        """Return each package, with the release that it was compared with."""
        return list(self._assessment.releases)

    @property
    def ok(self) -> bool:
        """Whether the command would exit with 0."""
        return not self._assessment.status


class Update(Result):
    """New text for files, proved to do what `changes` say. Only `save` writes."""

    def __init__(
        self,
        plan: Plan,
        warnings: Iterable[str] = (),
        notes: Iterable[str] = (),
        _assessment: Assessment | None = None,
    ) -> None:
        self._plan = ProvedPlan(plan)
        super().__init__(plan.changes, [*warnings, *self._plan.warnings], notes, _assessment)

    @property
    def files(self) -> dict[str, str]:
        """The new text of each file that changes, by path."""
        return {path: text for _, text, path in self._plan.rewrites if path}

    def diff(self) -> str:
        """Return a patch for `patch -p1` or `git apply`, run in the current directory."""
        return self._plan.patch()

    def save(self) -> None:
        """Replace all the files. If there is an error, none is replaced."""
        self._plan.save()


def _importance(change: Change) -> tuple[object, ...]:
    return (
        change.outcome == "harmless" and bool(change.causes) and not change.symbol,
        change.package,
        change.soname,
        _KINDS.index(change.kind),
        change.category != "interface",
        encode(change.symbol or ""),
    )
