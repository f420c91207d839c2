"""Finds dpkg-gensymbols' diffs in a build log, whatever service wrapped its lines."""

import re
from collections.abc import Iterator
from typing import IO

from symtool.model import architecture, version
from symtool.model.build import Build, Hunk
from symtool.model.names import PACKAGE
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.text import decode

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
_RELEVANT = re.compile(rb"dpkg-|dh_|gensymbols|--- |@@ -|Architecture: ")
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
        for index, block in enumerate(streams.chunks(content, limits.LOG_BYTES, name)):
            if not index and b"\0" in block[:1024]:
                raise SymtoolError("not a library, a .deb or a build log in UTF-8", name)
            log.read_block(block + content.readline(limits.LINE_BYTES))
    return list(log.builds())


class _Diff:
    def __init__(self, build: Build, number: int, prefix: str, expected: set[str]) -> None:
        self._build = build
        message = "the diff that starts here is cut short; get the whole log"
        self._cut_short = SymtoolError(message, build.origin, number)
        # Timestamps and counters change from line to line, and so may their padding.
        parts = map(re.escape, re.split(r" *[0-9]+", prefix[:500]))
        self._prefix = re.compile(r" *+[0-9]++".join(parts))
        self._expected = expected
        self._hunks: list[tuple[int, list[str]]] = []
        self._old = self._new = 0

    @property
    def is_mid_hunk(self) -> bool:
        return bool(self._old or self._new) or not self._hunks

    def read(self, line: str) -> bool:
        """Whether the line belongs to this diff."""
        prefix = self._prefix.match(line)
        text = line[prefix.end() :] if prefix else ""
        if header := _HUNK_HEADER.match(text):
            if self._old or self._new:
                raise self._cut_short
            self._hunks.append((int(header[1]), []))
            self._old, self._new = int(header[2] or 1), int(header[3] or 1)
            return True
        if not (self._old or self._new) or not _DIFF_LINE.fullmatch(text):
            return False
        self._old -= text[0] != "+"
        self._new -= text[0] != "-"
        self._hunks[-1][1].append(text)
        return True

    def finished(self) -> Build:
        added = [line for _, lines in self._hunks for line in lines if line[0] == "+"]
        # A log that ends between two hunks shows only in what dpkg said it would print.
        shown = {
            "patterns disappeared" if line[1] == "#" else "new symbols appeared" for line in added
        }
        if self.is_mid_hunk or self._expected - shown:
            raise self._cut_short
        return self._build._replace(
            hunks=tuple(Hunk(at, tuple(lines)) for at, lines in self._hunks)
        )


class _Log:
    def __init__(self, name: str) -> None:
        self._name = name
        self._number = self._examined = 0
        self._diff: _Diff | None = None
        self._found: dict[tuple[str, str], Build] = {}
        self._complaints: set[str] = set()
        self._version = self._arch = ""
        self._check_started = self._was_quiet = False
        self._passed: dict[str, Build] = {}

    def read_block(self, block: bytes) -> None:
        """Nearly all of a log is compiler output, which is skipped without a look at its lines."""
        position = 0
        while position < len(block):
            start = position
            if not (self._diff and self._diff.is_mid_hunk):
                found = _RELEVANT.search(block, position)
                if not found:
                    break
                start = max(position, block.rfind(b"\n", position, found.start()) + 1)
            end = block.find(b"\n", start) + 1 or len(block)
            self._number += block.count(b"\n", position, start) + 1
            self._read(_ESCAPES.sub("", decode(block[start:end])).lstrip("\ufeff").rstrip())
            position = end
        self._number += block.count(b"\n", position)

    def _read(self, line: str) -> None:
        self._examined += 1
        if self._examined > limits.LOG_LINES_OF_NOTE:
            limit = f"{limits.LOG_LINES_OF_NOTE:,} lines"
            raise SymtoolError(f"more than the limit of {limit} from dpkg and dh", self._name)
        if "--- " in line and (header := _DIFF_HEADER.search(line[-5000:])):
            self._close_diff()
            package, self._version, self._arch = header.groups()
            version.checked(self._version, self._name, self._number)
            build = Build(self._name, "log", package, self._version, self._arch)
            self._diff = _Diff(build, self._number, line[: -len(header[0])], self._complaints)
            self._complaints, self._check_started = set(), True
        elif not (self._diff and self._diff.read(line)):
            self._read_progress(line[:5000])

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
        if self._diff:
            build = self._diff.finished()
            self._found[build.package, build.architecture] = build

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
