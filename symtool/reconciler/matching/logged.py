"""Reads a logged diff symbol by symbol, so that the file may have been edited since."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from symtool.cxx.demangle import Demangler, spaced
from symtool.model.build import Build, Hunk
from symtool.reader.entry import TemplateEntry
from symtool.reader.lines import Header
from symtool.reader.template import Template
from symtool.reconciler.matching import hunks
from symtool.reconciler.matching.matcher import Matcher, Observation
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

_NEWER = "give a log or a build that was made with this file"


def with_sonames(build: Build, template: Template) -> Build:
    """Return the build with each hunk's library recorded, which later edits cannot then confuse."""
    if not build.hunks:
        return build
    return build._replace(hunks=tuple(LoggedDiff(build, template, Demangler()).hunks))


class LoggedDiff:
    """The diff's lines, sorted by the library that they belong to."""

    def __init__(self, build: Build, template: Template, demangler: Demangler) -> None:
        sections, arch = template.sections.items(), build.architecture
        matchers = self.matchers = {s: Matcher(section, arch, demangler) for s, section in sections}
        self._origin = build.origin
        self._demangler = demangler
        self._added: dict[str, list[TemplateEntry]] = defaultdict(list)
        parsed = [
            (hunk, list(hunks.parse(hunk, build.origin, template.root))) for hunk in build.hunks
        ]
        headers: dict[str, set[str]] = {"+": set(), "-": set(), " ": set()}
        for sign, content in (line for _, lines in parsed for line in lines):
            if isinstance(content, Header):
                headers[sign].add(content.soname)
        self.new_libraries = headers["+"] - headers["-"]
        self.lost_libraries = headers["-"] - headers["+"]
        locator = hunks.Locator(matchers, demangler, self.lost_libraries)
        self.hunks = [self._read(hunk, lines, locator) for hunk, lines in parsed]
        self.changed_libraries = {soname for soname, lines in self._added.items() if lines}
        for soname in sorted(self.changed_libraries - matchers.keys() - self.new_libraries):
            message = f"its diff changes {soname}, which the file does not list; {_NEWER}"
            raise SymtoolError(message, self._origin)

    def observe(self, soname: str, matcher: Matcher) -> Observation:
        """Return what the log shows to be present or absent. Its versions and tags are ignored."""
        lines = [line for line in self._added.get(soname, ()) if line.applies(matcher.arch)]
        present = [line for line in lines if not line.spec.missing]
        symbols = [line.name_on(matcher.arch) for line in present if line.kind == "exact"]
        covered, new = matcher.cover(symbols)
        lost = {line: matcher.counterpart(line) for line in lines if line.spec.missing}
        # The log's dpkg found that these patterns match nothing, whatever the installed one finds.
        unmatched = {entry for entry in lost.values() if entry and entry.kind != "exact"}
        new += [symbol for symbol, entry in covered.items() if entry in unmatched]
        covered = {symbol: entry for symbol, entry in covered.items() if entry not in unmatched}
        for line in present:
            if line.kind != "exact" and (entry := matcher.counterpart(line)):
                covered[line.name] = entry
        unlisted = [line for line, entry in lost.items() if not entry]
        entries = [*filter(None, lost.values()), *self._converted(unlisted, matcher)]
        used = set(covered.values())
        absent = (entry for entry in entries if entry not in used and entry.applies(matcher.arch))
        return Observation(covered, new, list(dict.fromkeys(absent)))

    def _read(self, hunk: Hunk, lines: Sequence[hunks.DiffLine], locator: hunks.Locator) -> Hunk:
        leading: list[TemplateEntry] = []
        added = leading
        for sign, content in lines:
            # What is added beside a lost library's lines belongs to the library before it.
            if isinstance(content, Header) and sign != "-":
                added = self._added[content.soname]
            elif isinstance(content, TemplateEntry) and sign == "+":
                added.append(content)
        if not leading:
            return hunk
        soname = hunk.soname or locator.library_of(hunk, lines, leading)
        if not soname:
            message = f"cannot tell which library its diff means by {excerpt(leading[0].name)}"
            raise SymtoolError(f"{message}; {_NEWER}", self._origin)
        self._added[soname] += leading
        return hunk._replace(soname=soname)

    def _converted(
        self, lost: Sequence[TemplateEntry], matcher: Matcher
    ) -> Iterator[TemplateEntry]:
        """Yield the entries that now stand for lost lines which the file spells otherwise."""
        if not lost:
            return
        arch = matcher.arch
        symbols = {line.name_on(arch): line for line in lost if line.kind == "exact"}
        pairs = [(symbols[name], entry) for name, entry in matcher.cover(symbols)[0].items()]
        if patterns := [line for line in lost if line.kind != "exact"]:
            exact = {e.name_on(arch): e for e in matcher.entries if e.kind == "exact"}
            covered = Matcher(None, arch, self._demangler, patterns).cover(exact)[0]
            pairs += [(line, exact[name]) for name, line in covered.items()]
            pairs += self._respelled(patterns, matcher)
        for line, entry in pairs:
            if not line.is_symver_or_regex and not entry.is_symver_or_regex:
                yield entry
            elif not (line.is_optional or entry.is_optional or entry.spec.missing):
                message = (
                    f"it shows {excerpt(line.name)} lost, but the file now has "
                    f"{excerpt(entry.name)} instead; {_NEWER}"
                )
                raise SymtoolError(message, self._origin)

    def _respelled(
        self, lost: Sequence[TemplateEntry], matcher: Matcher
    ) -> Iterator[tuple[TemplateEntry, TemplateEntry]]:
        """Pair each lost (c++) line with the entry that now has it mangled or spaced otherwise."""
        arch = matcher.arch
        lines = {spaced(line.name_on(arch)): line for line in lost if line.kind == "c++"}
        self._demangler.learn(entry.name for entry in matcher.entries)
        for entry in matcher.entries:
            if line := lines.get(spaced(self._demangler(entry.name_on(arch)))):
                yield line, entry
