"""Reads what dpkg-gensymbols and dh_makeshlibs report, and checks that the diffs show it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from symtool.scanner.logs.diff import Diff, Event
from symtool.system.errors import SymtoolError

_MESSAGE = re.compile(r"\b(?:dpkg|symtool|pkgkde)-gensymbols: ([^:]{1,40}?) ?: (.*)")
# Only the first words, as a mailer may have wrapped the rest.
_EVENTS: dict[str, Event] = {
    "some symbols": "lost symbols",
    "some new symbols": "new symbols",
    "some libraries": "lost libraries",
    "new libraries": "new libraries",
}
_BEFORE_DIFF = re.compile(
    r"(?:doesn't|does not) match(?: completely (\S+))?|file used as basis|symbols file is empty"
    r"|without a template|no symbols file to write"
)
_STEP_ERROR = re.compile(r"\bdh_makeshlibs: (error: )?(?!warning)(.*)")
_CHECK_FAILED = re.compile(r"failing due to|-gensymbols .* returned exit code [1-4]$")
_PERL_ERROR = re.compile(r" at \S+(/Dpkg/Shlibs\S+|-gensymbols) line [0-9]")


class _Claim(NamedTuple):
    event: Event
    sonames: frozenset[str]
    is_error: bool
    line: int


class _Announcement(NamedTuple):
    """A message that a diff is printed. `path` is the symbols file, if the message names it."""

    path: str | None
    claims: list[_Claim]
    line: int


class Messages:
    """The messages of one build. They go to standard error, so may precede or follow a diff."""

    def __init__(self, log: str) -> None:
        self._log = log
        self._announcements: list[_Announcement] = []
        self._claims: list[_Claim] = []
        self._fatal: SymtoolError | None = None
        self._perl_error: SymtoolError | None = None
        self._translated = 0
        # The line at which dh_makeshlibs gave up, and whether its time tells errors from warnings.
        self.failure = 0
        self._labels_errors = False

    def read(self, line: str, number: int) -> bool:
        """Take in the line, and return whether it is such a message."""
        if message := _MESSAGE.search(line):
            self._read_message(message[1], message[2], number)
        elif step := _STEP_ERROR.search(line):
            if _CHECK_FAILED.search(step[2]):
                self.failure, self._labels_errors = number, bool(step[1])
            elif step[1] or "returned exit code" in step[2]:
                self._fatal = self._fatal or self._died("dh_makeshlibs", step[2], number)
        elif _PERL_ERROR.search(line):
            self._perl_error = self._died("dpkg-gensymbols", line, number)
        else:
            return False
        return True

    def require_explained_by(self, diffs: Sequence[Diff]) -> None:
        if fatal := self._fatal or (self._perl_error if self.failure else None):
            raise fatal
        if len(self._announcements) > len(diffs) or (self._claims and not diffs):
            last = (self._claims or self._announcements)[-1].line
            raise SymtoolError("the log is cut short before the diff it announces", self._log, last)
        is_paired = len(self._announcements) == len(diffs)
        for index, (path, claims, _) in enumerate(self._announcements):
            if is_paired and path in (None, diffs[index].path):
                self._require_shown(claims, [diffs[index]])
            else:
                self._require_shown(claims, [d for d in diffs if d.path == path] or diffs)
        self._require_shown(self._claims, diffs)
        if self.failure and not self._is_failure_explained(diffs):
            message = "dh_makeshlibs failed, and no diff in the log shows why; get the whole log"
            raise SymtoolError(message, self._log, self.failure)

    def _read_message(self, label: str, text: str, number: int) -> None:
        if event := next((e for start, e in _EVENTS.items() if text.startswith(start)), None):
            names = text.partition(": ")[2].split() if event.endswith("libraries") else []
            self._claims.append(_Claim(event, frozenset(names), label != "warning", number))
        elif label == "error":
            self._fatal = self._fatal or self._died("dpkg-gensymbols", text, number)
        elif announced := _BEFORE_DIFF.search(text):
            self._announcements.append(_Announcement(announced[1], self._claims, number))
            self._claims = []
        elif label not in ("warning", "info", "debug"):
            self._translated += 1

    def _died(self, program: str, cause: str, number: int) -> SymtoolError:
        message = f"{program} died, so the symbols were not compared: {cause.strip()[:300]}"
        return SymtoolError(message, self._log, number)

    def _require_shown(self, claims: Sequence[_Claim], diffs: Sequence[Diff]) -> None:
        for claim in claims:
            shown = (diff.events[claim.event] for diff in diffs if claim.event in diff.events)
            if not any(claim.sonames <= names for names in shown):
                message = f"dpkg reports {claim.event} that its diff does not show"
                advice = "the diff is cut short or abridged, so get the whole log"
                raise SymtoolError(f"{message}: {advice}", self._log, claim.line)

    def _is_failure_explained(self, diffs: Sequence[Diff]) -> bool:
        claims = [*self._claims, *(c for said in self._announcements for c in said.claims)]
        events = sum(len(diff.events) for diff in diffs)
        # Translated messages can only be counted: one for each event, and one for each diff.
        if self._translated > events + len(diffs):
            return False
        if any(claim.is_error for claim in claims):
            return True
        # A new library's symbols look like new symbols, so events are compared by their kind.
        tolerated = {claim.event for claim in claims} if self._labels_errors else set()
        if "new libraries" in tolerated:
            tolerated.add("new symbols")
        return any(diff.events.keys() - tolerated for diff in diffs)
