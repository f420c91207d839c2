"""Finds the symbols check in a build log, whatever service wrapped its lines."""

import re
from typing import IO

from symtool.model import architecture, version
from symtool.model.build import Build
from symtool.model.names import PACKAGE
from symtool.scanner.logs.diff import Diff
from symtool.scanner.logs.messages import Messages
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.system.text import decode_file

_IDENTITY = rf"\(({PACKAGE})_([0-9][-+:.~0-9A-Za-z]{{0,255}})_([a-z0-9][a-z0-9-]{{0,40}})\)"
_DIFF_HEADER = re.compile(rf"--- (\S{{1,4096}}) {_IDENTITY}$")
_WRAPPED_HEADER = re.compile(r"---(?: \S+)?$")
# ECMA-48: control sequences, strings such as window titles, other escapes, and shifts.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\a\x1b]*+\a?|[ -/]*+[0-~])|[\x0e\x0f]")
_RELEVANT = re.compile(
    rb"d(?:pkg-|h_|h b|ebian/rules b)|gensymbols|Dpkg/Shlibs|---\s|@@ -|Architecture: |Build Type: "
    rb"|\+#MISSING: "
)
_CHECK = re.compile(r"\b(?:dh_makeshlibs|(?:dpkg|symtool|pkgkde)-gensymbols)(?![:\w-])(.*)")
_AFTER_CHECK = re.compile(
    r"\b(?:dh_(?:shlibdeps|installdeb|gencontrol|builddeb)|dpkg-(?:shlibdeps|gencontrol|deb))\b"
)
# What follows the checks of all packages, where debian/rules takes the packages one by one.
_AFTER_ALL_CHECKS = re.compile(
    r"\b(?:dh_(?:shlibdeps|installdeb|gencontrol|builddeb)|dpkg-gen(?:buildinfo|changes))(?![:\w])"
)
_SOME_PACKAGES = re.compile(r"\s(?:-[pN]|--(?:no-)?package)")
_TARGET = re.compile(r"(?:debian/rules|\bdh) (?:build|binary)(-indep|-arch|)(?: |$)")
_BUILD_TYPE = re.compile(r"Build Type: (\S+)$")
_LONGEST_MESSAGE = 5000


def read_log(stream: IO[bytes], name: str) -> list[Build]:
    """Return one build for each diff, and a nameless one for the packages that printed none.

    The log of an "Architecture: all" build gives no builds.
    """
    log = _Log(name)
    with streams.decompressed(stream, name) as content:
        for index, block in enumerate(streams.chunks(content, limits.LOG_BYTES, name)):
            if not index and b"\0" in block[:1024]:
                raise SymtoolError("not a library, a .deb or a build log in UTF-8", name)
            log.read_block(block + content.readline(limits.LINE_BYTES))
    return log.builds()


class _Attempt:
    """One run of dpkg-buildpackage. A log may hold several."""

    def __init__(self, name: str, arch: str = "") -> None:
        self._name = name
        self.messages = Messages(name)
        self.diffs: list[Diff] = []
        self.version, self.arch = "", arch
        self.has_start = False
        self._check_started = self._check_ended = self._was_quiet = self._was_partial = False
        # For each target of debian/rules that ran, whether it makes "Architecture: all" alone.
        self._targets: set[bool] = set()

    @property
    def is_architecture_all(self) -> bool:
        return self._targets == {True}

    @property
    def is_architecture_dependent(self) -> bool:
        """Whether it built architecture-dependent packages, which a source-only build does not."""
        return False in self._targets

    def add(self, diff: Diff) -> None:
        self.diffs.append(diff)
        self.version, self.arch = diff.build.version, diff.build.architecture
        self._check_started = True

    def read_progress(self, line: str) -> None:
        is_after_all = _AFTER_ALL_CHECKS.search(line) and not _SOME_PACKAGES.search(line)
        if is_after_all or _AFTER_CHECK.search(line):
            self._check_ended |= self._check_started and bool(is_after_all or not self._was_partial)
        elif check := _CHECK.search(line):
            self._check_started, self._check_ended = True, False
            self._was_quiet |= "-q" in check[1].split()
            self._was_partial |= bool(_SOME_PACKAGES.search(check[1]))
        elif target := _TARGET.search(line):
            self._targets.add(target[1] == "-indep")
        elif build_type := _BUILD_TYPE.search(line):
            self._targets.add(set(build_type[1].split(",")) <= {"all", "source"})

    def builds(self) -> list[Build]:
        builds = [diff.finished() for diff in self.diffs]
        self.messages.require_explained_by(self.diffs)
        failed = bool(self.messages.failure)
        last = self.diffs[-1] if self.diffs else None
        # A paste may end with its diff; the log of a whole build may not.
        if last and self.has_start and last.may_go_on and not (last.is_followed or failed):
            raise last.error("may be cut short, as the log ends with it")
        # One dh_makeshlibs tries all its packages before it fails, but later calls never run.
        is_complete = not self._was_partial if failed else self._check_ended
        if is_complete and self.arch and not self._was_quiet and not self.is_architecture_all:
            builds.append(Build(self._name, "log", "", self.version, self.arch))
        return builds

    def why_nothing(self) -> str:
        if self._was_quiet:
            return "the symbols check ran with -q, so the log cannot show its result"
        if self._check_started and not self.arch:
            return "the log has no diff and does not name its architecture"
        if self._check_started:
            return "the build died, or the log is cut short, before the symbols check ended"
        if self.arch or self.version:
            return "the build died before the symbols check ran"
        return (
            "not a library, a .deb, a .changes file or a build log that reaches the symbols check"
        )


class _Log:
    def __init__(self, name: str) -> None:
        self._name = name
        self._number = self._examined = 0
        self._attempts = [_Attempt(name)]
        self._diff: Diff | None = None
        # The start of a diff's header, if the last line may be one that was wrapped.
        self._header_start = ""

    def read_block(self, block: bytes) -> None:
        """Read the lines of dpkg and dh in a block, and skip the compiler's output quickly."""
        position = 0
        while position < len(block):
            start, diff = position, self._diff
            if not self._header_start and (not diff or (diff.is_followed and not diff.is_mid_hunk)):
                relevant = _RELEVANT.search(block, position)
                if not relevant:
                    break
                start = max(position, block.rfind(b"\n", position, relevant.start()) + 1)
            end = block.find(b"\n", start) + 1 or len(block)
            self._number += block.count(b"\n", position, start) + 1
            # Logs get joined, so any line may be the first of a file.
            line = _ESCAPES.sub("", decode_file(block[start:end]))
            self._read(line.replace("\xa0", " ").rstrip())
            position = end
        self._number += block.count(b"\n", position)

    def builds(self) -> list[Build]:
        """Return the builds. Of several attempts at one package, the last counts."""
        latest: dict[tuple[str, str], list[Build]] = {}
        unfinished: dict[str, _Attempt] = {}
        for attempt in self._attempts:
            checked = grouped(attempt.builds(), lambda build: (build.package, build.architecture))
            latest |= checked
            if checked:
                unfinished.pop(attempt.arch, None)
            elif attempt.is_architecture_dependent:
                unfinished[attempt.arch] = attempt
        for arch, attempt in unfinished.items() if latest else ():
            raise SymtoolError(f"its last build for {arch}: {attempt.why_nothing()}", self._name)
        unexplained = [attempt for attempt in self._attempts if not attempt.is_architecture_all]
        if not latest and unexplained:
            raise SymtoolError(unexplained[-1].why_nothing(), self._name)
        return [build for builds in latest.values() for build in builds]

    def _read(self, line: str) -> None:
        self._examined += 1
        if self._examined > limits.LOG_LINES_OF_NOTE:
            limit = f"{limits.LOG_LINES_OF_NOTE:,} lines"
            raise SymtoolError(f"more than the limit of {limit} from dpkg and dh", self._name)
        if self._starts_diff(line) or (self._diff and self._diff.read(line)):
            return
        line, attempt = line[:_LONGEST_MESSAGE], self._attempts[-1]
        if "dpkg-buildpackage: " in line or "Host Architecture: " in line:
            self._read_identity(line)
        elif not attempt.messages.read(line, self._number):
            attempt.read_progress(line)

    def _starts_diff(self, line: str) -> bool:
        start, self._header_start = self._header_start, ""
        if start and "--- " not in line:
            line = f"{start} {line.lstrip('> ')}"
        if "---" not in line:
            return False
        ending = line[-_LONGEST_MESSAGE:]
        if not (header := _DIFF_HEADER.search(ending)):
            self._header_start = line if _WRAPPED_HEADER.search(ending) else ""
            return False
        path, package, written, arch = header.groups()
        version.checked(written, self._name, self._number)
        build = Build(self._name, "log", package, written, arch)
        self._diff = Diff(build, path, self._number, line[: -len(header[0])])
        self._attempts[-1].add(self._diff)
        return True

    def _read_identity(self, line: str) -> None:
        # The words may be translated; the value still ends the line. So does an exit status.
        value, attempt = line.rpartition(" ")[2], self._attempts[-1]
        if version.is_valid(value) and ("version" in line.lower() or not value.isdigit()):
            if attempt.has_start:
                attempt = _Attempt(self._name, attempt.arch)
                self._attempts.append(attempt)
            attempt.version, attempt.has_start = value, True
        elif architecture.traits(value):
            # sbuild names the architecture first, so this begins the next of several joined logs.
            if "Host Architecture: " in line and attempt.arch not in ("", value):
                attempt = _Attempt(self._name)
                self._attempts.append(attempt)
            attempt.arch = value
