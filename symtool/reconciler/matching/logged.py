"""Turns a logged diff into observations, by symbol and never by line number."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from symtool.model.build import Build, Hunk
from symtool.reader.document import Document
from symtool.reader.entry import Entry
from symtool.reader.lines import Bad, Header, Spec
from symtool.reconciler.matching.matcher import Matcher, Observation
from symtool.system.errors import SymtoolError
from symtool.system.text import encode, excerpt


class LoggedDiff:
    """The diff's lines, sorted by the library that they belong to."""

    def __init__(self, build: Build, matchers: Mapping[str, Matcher]) -> None:
        self._build = build
        self._matchers = matchers
        self._added: dict[str, list[Entry]] = defaultdict(list)
        self._headers: dict[str, set[str]] = {"+": set(), "-": set(), " ": set()}
        for hunk in build.hunks:
            self._read(hunk)

    @property
    def new_libraries(self) -> set[str]:
        return self._headers["+"] - self._headers["-"]

    @property
    def lost_libraries(self) -> set[str]:
        return self._headers["-"] - self._headers["+"]

    def observe(self, soname: str, matcher: Matcher) -> Observation:
        """Only presence is taken from the log: dpkg's versions and dropped tags are not."""
        lines = [line for line in self._added[soname] if line.applies(matcher.arch)]
        present = [line for line in lines if not line.spec.missing]
        symbols = [line.name_on(matcher.arch) for line in present if line.kind == "exact"]
        covered, new = matcher.cover(symbols)
        for line in present:
            if line.kind != "exact" and (entry := matcher.counterpart(line)):
                covered[line.name] = entry
        used = set(covered.values())
        lost = (matcher.counterpart(line) for line in lines if line.spec.missing)
        absent = [entry for entry in lost if entry and entry not in used]
        return Observation(covered, new, [entry for entry in absent if entry.applies(matcher.arch)])

    def _read(self, hunk: Hunk) -> None:
        document = Document(self._build.origin, "".join(f"{line[1:]}\n" for line in hunk.lines))
        soname = None
        leading = []
        for row, (text, line) in enumerate(zip(hunk.lines, document.lines, strict=True)):
            if isinstance(line, Bad):
                message = f"cannot read {excerpt(text)} in its diff: {line.cause}"
                raise SymtoolError(message, self._build.origin)
            if isinstance(line, Header):
                self._headers[text[0]].add(line.soname)
                # What is added beside a lost library's lines belongs to the library before it.
                soname = soname if text[0] == "-" else line.soname
            elif isinstance(line, Spec) and soname is None:
                leading.append((text[0], Entry(line, document, row)))
            elif isinstance(line, Spec) and soname and text[0] == "+":
                self._added[soname].append(Entry(line, document, row))
        if added := [entry for sign, entry in leading if sign == "+"]:
            known = [entry for sign, entry in leading if sign != "+"]
            self._added[self._library_of(known, hunk.start)] += added

    def _library_of(self, known: list[Entry], line_number: int) -> str:
        """A hunk may not show its SONAME; the lines around the change give it away."""
        candidates = sorted(self._matchers.keys() - self.lost_libraries, key=encode)
        votes = Counter(
            soname
            for soname in candidates
            for entry in known
            if self._matchers[soname].counterpart(entry)
        )
        best = [soname for soname in candidates if votes[soname] == max(votes.values(), default=0)]
        if len(best) == 1:
            return best[0]
        # Libraries that share these symbols differ only in their place in dpkg's rendering.
        for soname, last_line in self._last_lines():
            if line_number <= last_line and soname in best:
                return soname
        message = "cannot tell which library a part of its diff is about; is the log of this file?"
        raise SymtoolError(message, self._build.origin)

    def _last_lines(self) -> Iterator[tuple[str, int]]:
        sonames = sorted(self._matchers, key=encode)
        lengths = (
            len(matcher.entries) + len(section.dependencies) + len(section.fields)
            for matcher in map(self._matchers.__getitem__, sonames)
            if (section := matcher.section)
        )
        return zip(sonames, accumulate(lengths), strict=True)
