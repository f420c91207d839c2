"""Finds dpkg-gensymbols' diffs in a build log, whatever service wrapped its lines."""

import re
from collections.abc import Iterator
from typing import IO

from symtool.model import architecture, limits, streams, version
from symtool.model.build import Build, Hunk
from symtool.model.errors import SymtoolError
from symtool.model.names import PACKAGE
from symtool.model.text import decode

_IDENTITY = rf"({PACKAGE})_([0-9][-+:.~0-9A-Za-z]{{0,255}})_([a-z0-9][a-z0-9-]{{0,40}})"
_DIFF_HEADER = re.compile(rf"--- \S{{1,4096}} \({_IDENTITY}\)\s*$")
_HUNK_HEADER = re.compile(r"@@ -([0-9]{1,9})(?:,([0-9]{1,9}))? \+[0-9]+(?:,([0-9]{1,9}))? @@")
# Output of other jobs lands between the lines of a diff, and some of it starts with a sign.
_DIFF_LINE = re.compile(
    r"[-+ ](?:(?:#MISSING: [^#]+#)? (?:\([^)]*\)\S.*|[^\s(]\S*@.*) [0-9]\S*"
    r"|(?:#MISSING: [^#]+#)? [^\s(]\S* [0-9]\S*(?: [0-9]+)?"
    r"|[|*] \S.*|(?=\S*\.so|.*#MINVER#)[^\s#|*+-]\S* +[a-z0-9#].*)"
)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_RELEVANT = re.compile(rb"dpkg-|dh_|gensymbols|--- |Architecture: ")
_CHECK = re.compile(r"\b(?:dh_makeshlibs|(?:dpkg|symtool|pkgkde)-gensymbols)(?![:\w-])(.*)")
_AFTER_CHECK = re.compile(
    r"\b(?:dh_(?:shlibdeps|installdeb|gencontrol|builddeb)|dpkg-(?:shlibdeps|gencontrol|deb))\b"
    r"|dh_makeshlibs: error: failing due to earlier errors"
)
_COMPLAINT = re.compile(r"-gensymbols: .{0,80}(new symbols appeared|patterns disappeared)")


def read_log(stream: IO[bytes], name: str) -> list[Build]:
    """One build for each diff, and a nameless one for the packages that passed in silence."""
    log = _Log(name)
    with streams.decompressed(stream, name) as content:
        total = 0
        while raw := content.readline(limits.LINE_BYTES):
            total += len(raw)
            if total > limits.LOG_BYTES:
                raise SymtoolError(
                    f"larger than the limit of {limits.size(limits.LOG_BYTES)}", name
                )
            if total == len(raw) and b"\0" in raw:
                raise SymtoolError("not a library, a .deb or a build log in UTF-8", name)
            log.number += 1
            if log.diff or _RELEVANT.search(raw):
                log.read(_ESCAPES.sub("", decode(raw)).lstrip("\ufeff").rstrip())
    return list(log.builds())


class _Diff:
    def __init__(self, build: Build, prefix: str, expected: set[str]) -> None:
        self.build = build
        # Timestamps and counters change from line to line, and so may their padding.
        parts = map(re.escape, re.split(r" *[0-9]+", prefix))
        self._prefix = re.compile(r" *+[0-9]++".join(parts))
        self._expected = expected
        self._hunks: list[tuple[int, list[str]]] = []
        self._old = self._new = self.size = 0

    @property
    def is_mid_hunk(self) -> bool:
        return bool(self._old or self._new) or not self._hunks

    def read(self, line: str) -> bool:
        """Whether the line belongs to this diff."""
        prefix = self._prefix.match(line)
        text = line[prefix.end() :] if prefix else ""
        if header := _HUNK_HEADER.match(text):
            if self._old or self._new:
                raise EOFError
            self._hunks.append((int(header[1]), []))
            self._old, self._new = int(header[2] or 1), int(header[3] or 1)
            return True
        if not (self._old or self._new) or not _DIFF_LINE.fullmatch(text):
            return False
        self._old -= text[0] != "+"
        self._new -= text[0] != "-"
        self._hunks[-1][1].append(text)
        self.size += 1
        return True

    def finished(self) -> Build:
        added = [line for _, lines in self._hunks for line in lines if line[0] == "+"]
        # A log that ends between two hunks shows only in what dpkg said it would print.
        shown = {
            "patterns disappeared" if line[1] == "#" else "new symbols appeared" for line in added
        }
        if self.is_mid_hunk or self._expected - shown:
            raise EOFError
        return self.build._replace(hunks=tuple(Hunk(at, tuple(lines)) for at, lines in self._hunks))


class _Log:
    def __init__(self, name: str) -> None:
        self._name = name
        self.number = 0
        self.diff: _Diff | None = None
        self._diff_line = 0
        self._found: dict[tuple[str, str], Build] = {}
        self._complaints: set[str] = set()
        self._version = self._arch = ""
        self._check_started = self._was_quiet = False
        self._passed: dict[str, Build] = {}

    def read(self, line: str) -> None:
        if "--- " in line and (header := _DIFF_HEADER.search(line[-5000:])):
            self._close_diff()
            package, self._version, self._arch = header.groups()
            version.checked(self._version, self._name, self.number)
            build = Build(self._name, "log", package, self._version, self._arch)
            self.diff = _Diff(build, line[: -len(header[0])][:500], self._complaints)
            self._diff_line, self._complaints, self._check_started = self.number, set(), True
            return
        try:
            if not (self.diff and self.diff.read(line)):
                self._read_progress(line[:5000])
            elif self.diff.size > limits.LOG_DIFF_LINES:
                limit = f"{limits.LOG_DIFF_LINES:,} lines"
                raise SymtoolError(f"the diff is longer than the limit of {limit}", self._name)
        except EOFError:
            raise self._cut_short() from None

    def builds(self) -> Iterator[Build]:
        self._close_diff()
        if self._complaints:
            raise SymtoolError("the log is cut short before the diff it announces", self._name)
        if not self._found and not self._passed:
            raise SymtoolError(self._why_nothing(), self._name)
        yield from self._found.values()
        yield from self._passed.values()

    def _read_progress(self, line: str) -> None:
        if complaint := _COMPLAINT.search(line):
            self._complaints.add(complaint[1])
        elif "dpkg-buildpackage: " in line or "Host Architecture: " in line:
            # The words may be translated; the value still ends the line.
            value = line.rpartition(" ")[2]
            if version.is_valid(value):
                self._version, self._check_started = value, False
            elif architecture.traits(value):
                self._arch = value
        elif _AFTER_CHECK.search(line):
            if self._check_started and self._arch and not self._was_quiet:
                self._passed[self._arch] = Build(self._name, "log", "", self._version, self._arch)
        elif check := _CHECK.search(line):
            self._check_started = True
            self._was_quiet = self._was_quiet or "-q" in check[1].split()

    def _close_diff(self) -> None:
        if self.diff:
            try:
                build = self.diff.finished()
            except EOFError:
                raise self._cut_short() from None
            self._found[build.package, build.architecture] = build

    def _cut_short(self) -> SymtoolError:
        message = "the diff that starts here is cut short; get the whole log"
        return SymtoolError(message, self._name, self._diff_line)

    def _why_nothing(self) -> str:
        if self._was_quiet:
            return "the symbols check ran with -q, so the log cannot show its result"
        if self._check_started and not self._arch:
            return "the log has no diff and does not name its architecture"
        if self._check_started:
            return "the build died, or the log is cut short, before the symbols check ended"
        if self._arch or self._version:
            return "the build died before the symbols check ran"
        return (
            "not a library, a .deb, a .changes file or a build log that reaches the symbols check"
        )
