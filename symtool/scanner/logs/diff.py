"""Reads one diff in a log, despite line prefixes, other jobs' output and a mailer's wrapping."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from symtool.model.build import Build, Hunk
from symtool.system.errors import SymtoolError

Event = Literal["lost symbols", "new symbols", "lost libraries", "new libraries"]

_HUNK_HEADER = re.compile(r"@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+([0-9]{1,9})(?:,([0-9]{1,9}))? @@")
# Output of other jobs lands between the lines of a diff, and some of it starts with a sign.
_SYMBOL = re.compile(
    r"[-+ ](#MISSING: [^#]+#)? (?:\(([^)]*)\)(\S.*?)|([^\s(]\S*)) [0-9]\S*(?: [0-9]+)?"
)
_FIELD = re.compile(r"[-+ ][|*] \S.*")
_HEADER = re.compile(r"[-+ ](?=\S*\.so|.*#MINVER#)([^\s#|*+-]\S*) +[a-z0-9#].*")
_ELLIPSIS = re.compile(r"[-+ ]*[\[(<{]? ?(?:\.{3,}|…|snip\w*|cut)[ .]*[\])>}]?[- ]*", re.I)
_CONTEXT_LINES = 3
# A long C++ name fills many lines of a mail.
_MOST_PIECES = 100


class _Symbol(NamedTuple):
    name: str
    tags: str
    is_missing: bool


class Diff:
    def __init__(self, build: Build, path: str, number: int, prefix: str) -> None:
        self.build = build
        self.path = path
        self._number = number
        # Timestamps and counters change from line to line, and so may their padding.
        parts = map(re.escape, re.split(r" *[0-9]+", prefix[:500]))
        self._prefix = re.compile(r" *+[0-9]++".join(parts))
        self._hunks: list[tuple[int, int, list[str]]] = []
        # The lines that the current hunk still lacks, and those that all hunks add.
        self._old = self._new = self._growth = 0
        # What may be the start of a wrapped line.
        self._pieces: list[str] = []
        self._was_wrapped = False
        self.is_followed = False

    @property
    def is_mid_hunk(self) -> bool:
        return bool(self._old or self._new) or not self._hunks

    @property
    def may_go_on(self) -> bool:
        """Whether more hunks could follow. None can after one that reaches the end of the file."""
        ending = self._hunks[-1][2][-_CONTEXT_LINES:] if self._hunks else []
        return all(line[0] == " " for line in ending)

    def error(self, cause: str = "is cut short") -> SymtoolError:
        message = f"the diff that starts here {cause}; get the whole log"
        return SymtoolError(message, self.build.origin, self._number)

    def read(self, line: str) -> bool:
        """Take in the line, and return whether it belongs to this diff."""
        prefix = self._prefix.match(line)
        text = line[prefix.end() :] if prefix else ""
        if header := _HUNK_HEADER.match(text):
            self._start_hunk(*(int(number or 1) for number in header.groups()))
            return True
        is_near = self.is_mid_hunk or not self.is_followed
        if is_near and len(text) < 40 and _ELLIPSIS.fullmatch(text) and self._can_hide_lines():
            raise self.error("is abridged")
        if self._old or self._new:
            return self._read_in_hunk(text, text if prefix else line)
        if text.startswith("+#MISSING: ") and self.may_go_on and _SYMBOL.fullmatch(text):
            raise self.error("has a lost symbol outside its hunks")
        if self._hunks and not self.is_followed and line.strip("> "):
            self.is_followed = True
            if text[:1] in ("+", "-") and "@" in text and _SYMBOL.fullmatch(text):
                raise self.error("has more lines than it counts")
        return False

    def finished(self) -> Build:
        if self.is_mid_hunk:
            raise self.error()
        # A line that was broken or damaged would name another symbol, and hide this one's loss.
        before, after = {s.name for s in self._symbols("-")}, self._symbols("+")
        if any(symbol.is_missing and symbol.name not in before for symbol in after):
            if self._was_wrapped:
                raise self.error("has lines that are wrapped beyond repair")
            if before - {symbol.name for symbol in after} and not self._sonames("-"):
                raise self.error("drops one symbol and marks another as missing")
        hunks = (Hunk(old, tuple(lines), new) for old, new, lines in self._hunks)
        return self.build._replace(hunks=tuple(hunks))

    @cached_property
    def events(self) -> dict[Event, set[str]]:
        """The changes in the diff that can fail a build, each with its symbols or SONAMEs."""
        before = set(self._symbols("-"))
        required = [s for s in self._symbols("+") if not re.search(r"(^|\|)optional\b", s.tags)]
        gone, added = self._sonames("-"), self._sonames("+")
        events: dict[Event, set[str]] = {
            "lost symbols": {s.name for s in required if s.is_missing},
            "new symbols": {s.name for s in required if not s.is_missing and s not in before},
            "lost libraries": gone - added,
            "new libraries": added - gone,
        }
        return {event: names for event, names in events.items() if names}

    def _can_hide_lines(self) -> bool:
        return self.is_mid_hunk or self.may_go_on

    def _start_hunk(self, old_start: int, old: int, new_start: int, new: int) -> None:
        if self._old or self._new:
            raise self.error()
        # An empty side is numbered by the line before it.
        if (new_start + (not new)) - (old_start + (not old)) != self._growth:
            raise self.error("lacks a hunk")
        self._hunks.append((old_start, new_start, []))
        self._old, self._new = old, new
        self._growth += new - old
        self.is_followed = False

    def _read_in_hunk(self, text: str, piece: str) -> bool:
        """Take in a hunk's line. `piece` is tried as the rest of a line that was wrapped."""
        whole = _diff_line(text)
        if not whole and piece:
            pieces = self._pieces = [*self._pieces[-_MOST_PIECES:], piece]
            whole = _rejoined(pieces)
            self._was_wrapped |= bool(whole)
        if not whole:
            return False
        self._pieces = []
        self._old -= whole[0] != "+"
        self._new -= whole[0] != "-"
        if min(self._old, self._new) < 0:
            raise self.error("has other lines than it counts")
        self._hunks[-1][2].append(whole)
        return True

    def _lines(self, sign: str) -> list[str]:
        return [line for _, _, lines in self._hunks for line in lines if line[0] == sign]

    def _symbols(self, sign: str) -> list[_Symbol]:
        symbols = filter(None, map(_SYMBOL.fullmatch, self._lines(sign)))
        return [_Symbol(m[3] or m[4], m[2] or "", bool(m[1])) for m in symbols]

    def _sonames(self, sign: str) -> set[str]:
        return {header[1] for header in map(_HEADER.fullmatch, self._lines(sign)) if header}


def _diff_line(text: str) -> str:
    """Return the line as dpkg printed it, or "" if it is no line of a diff."""
    # List archives take NAME@NODE for a mail address.
    if " at " in text and "@" not in text:
        restored = re.sub(r"(?<=\S) at (?=[\w.+-]+[\"']? [0-9]\S*( [0-9]+)?$)", "@", text)
        if _SYMBOL.fullmatch(restored):
            return restored
    is_line = _SYMBOL.fullmatch(text) or _FIELD.fullmatch(text) or _HEADER.fullmatch(text)
    return text if is_line else ""


def _rejoined(pieces: list[str]) -> str:
    """Return the diff line that the last piece completes, or "" if there is none."""
    start = next((i for i in reversed(range(len(pieces) - 1)) if pieces[i][0] in "+- "), None)
    if start is None:
        # An unchanged line that broke at its indent, or lost it.
        candidates = ["  " + " ".join(pieces).lstrip()]
    else:
        first, *rest = pieces[start:]
        candidates = [" ".join([first, *rest]), "".join([first, *rest])]
    lines = filter(None, map(_diff_line, candidates))
    return next((line for line in lines if re.search(r"@|\((\S*\|)?(regex|symver)|#MIN", line)), "")
