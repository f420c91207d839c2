"""Works out which library a hunk is about, where it does not show the SONAME."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, cached_property
from itertools import accumulate, takewhile
from typing import NamedTuple

from symtool.cxx.demangle import Demangler, spaced
from symtool.model.build import Hunk
from symtool.reader.document import Document
from symtool.reader.entry import TemplateEntry
from symtool.reader.lines import Bad, Comment, Header, Spec
from symtool.reconciler.matching.matcher import Matcher
from symtool.system.errors import SymtoolError
from symtool.system.text import encode, excerpt


class DiffLine(NamedTuple):
    sign: str
    # None for a field or an alternative dependency.
    content: Header | TemplateEntry | None


def parse(hunk: Hunk, log: str, template: Document) -> Iterator[DiffLine]:
    document = Document(log, "".join(f"{line[1:]}\n" for line in hunk.lines))
    document.distribution = template.distribution
    for row, (text, line) in enumerate(zip(hunk.lines, document.lines, strict=True)):
        # dpkg prints no comment, so one is a #MISSING: line that cannot be read.
        if isinstance(line, Bad | Comment) or row in document.ignored:
            cause = line.cause if isinstance(line, Bad) else "dpkg prints no such line"
            raise SymtoolError(f"cannot read {excerpt(text)} in its diff: {cause}", log)
        if isinstance(line, Spec):
            yield DiffLine(text[0], TemplateEntry(line, document, row))
        else:
            yield DiffLine(text[0], line if isinstance(line, Header) else None)


class Locator:
    """Knows the template as dpkg renders it for a diff: sorted, and without comments."""

    def __init__(self, matchers: Mapping[str, Matcher], demangler: Demangler, lost: Set[str]):
        self._matchers = matchers
        self._demangler = demangler
        self._lost = lost
        self._sonames = sorted(matchers, key=encode)
        self._remaining = [soname for soname in self._sonames if soname not in lost]
        self._entries = cache(lambda soname: sorted(matchers[soname].entries, key=_order))

    def library_of(
        self, hunk: Hunk, lines: Sequence[DiffLine], added: Sequence[TemplateEntry]
    ) -> str:
        """Return the library of the lines that come before any header, or "" if in doubt."""
        if len(self._remaining) < 2:
            return "".join(self._remaining)
        leading = takewhile(lambda line: not isinstance(line.content, Header), lines)
        old = [line.content for line in leading if line.sign != "+"]
        known = [entry for entry in old if isinstance(entry, TemplateEntry)]
        if soname := self._unmoved(hunk.start, known):
            return soname
        # The file was edited since, perhaps by taking in this very log.
        votes = Counter(s for entry in known for s in self._holders.get(self._key(entry), ()))
        most = max(votes.values(), default=0)
        best = [soname for soname, count in votes.items() if count == most]
        if len(best) > 1:
            fields = len(old) - len(known)
            span = range(hunk.start + fields, max(hunk.start, hunk.new_start) + fields + 1)
            best = [soname for soname in best if self._line_of(known[0], soname) in span]
        if len(best) != 1:
            return ""
        # Another library is a rival if it has more than the lost line, or this one lacks a line.
        rivals = {soname for soname in votes if votes[soname] > 1 or most < len(known)}
        lost = (line for line in added if line.spec.missing and not line.is_optional)
        return "" if any(self._excuses(best[0], line, rivals) for line in lost) else best[0]

    def _unmoved(self, number: int, known: Sequence[TemplateEntry]) -> str:
        """Return the library that has exactly these lines from this line number on, or ""."""
        index = bisect_left(self._last_lines, number)
        if index == len(self._sonames) or self._sonames[index] in self._lost:
            return ""
        entries = self._entries(self._sonames[index])
        first = max(0, len(entries) - 1 - (self._last_lines[index] - number))
        here = entries[first : first + len(known)]
        is_same = list(map(_identity, here)) == list(map(_identity, known))
        return self._sonames[index] if is_same else ""

    def _excuses(self, soname: str, lost: TemplateEntry, rivals: Set[str]) -> bool:
        """Whether this library would pass a loss that fails one of the others."""
        holders = self._holders.get(self._key(lost), {})
        listed = holders.get(soname)
        if listed and (_is_required(listed) or listed.spec.missing == lost.spec.missing):
            return False
        return any(_is_required(entry) for other, entry in holders.items() if other in rivals)

    def _line_of(self, line: TemplateEntry, soname: str) -> int:
        entries = self._entries(soname)
        before = bisect_left(entries, _order(line), key=_order)
        index = bisect_left(self._sonames, encode(soname), key=encode)
        return self._last_lines[index] - len(entries) + 1 + before

    @cached_property
    def _last_lines(self) -> list[int]:
        lengths = (
            len(matcher.entries) + len(section.dependencies) + len(section.fields)
            for matcher in map(self._matchers.__getitem__, self._sonames)
            if (section := matcher.section)
        )
        return list(accumulate(lengths))

    @cached_property
    def _holders(self) -> Mapping[str, Mapping[str, TemplateEntry]]:
        """Map each name to the libraries that list it."""
        listed = [(s, entry) for s in self._remaining for entry in self._matchers[s].entries]
        self._demangler.learn(entry.name for _, entry in listed)
        holders: dict[str, dict[str, TemplateEntry]] = defaultdict(dict)
        # Of two regexes with one text, the required one counts.
        for soname, entry in sorted(listed, key=lambda pair: _is_required(pair[1])):
            holders[self._key(entry)][soname] = entry
        return holders

    def _key(self, entry: TemplateEntry) -> str:
        """Return a key that a mangled line shares with the (c++) line for the same symbol."""
        return spaced(self._demangler(entry.name))


def _order(entry: TemplateEntry) -> bytes:
    return encode(entry.flattened.name)


def _identity(entry: TemplateEntry) -> object:
    return entry.name, entry.tags, entry.spec.missing


def _is_required(entry: TemplateEntry) -> bool:
    return not entry.spec.missing and not entry.is_optional
