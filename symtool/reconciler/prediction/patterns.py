"""Optional patterns, which let the unbuilt architectures have or lack what is in doubt there.

dpkg keeps one line for each name, so a second line cannot make that name optional elsewhere. But
a (c++) line leaves the architectures that its tags exclude to the regexes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import version
from symtool.model.interface import CONVERSION
from symtool.reader import regex
from symtool.reader.entry import UNPREDICTABLE, TemplateEntry
from symtool.reader.lines import CPP, Spec
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags

# dpkg tries each regex on each export, so one takes several names.
_NAMES_PER_LINE = 8
# A mangled name up to its outermost scope, and the standard library's scopes.
_FAMILY = "^_Z(T[VIS]|GV)?Z*N?K?"
_STANDARD = "(S[tabsiod]|9__gnu_cxx)"
_JUDGEMENT = Judgement("incidental", "optional on the architectures that were not built")


class Patterns:
    def __init__(self, library: PredictedLibrary) -> None:
        self._library, self._context = library, library.context
        entries = {e.place: e for t in library.targets for e in t.matcher.entries if is_pattern(e)}
        self._matches = self._matched(list(entries.values()))
        self._texts = {entry.name for entry in self._matches}
        # The built exports that a pattern in the file stands for.
        self.covered = {export for exports in self._matches.values() for export in exports}

    def propose(self, lines: Mapping[TemplateEntry, Sequence[str]]) -> None:
        """Propose patterns for the exports of `lines`, which this run has written or narrowed."""
        self._follow_exports()
        # One regex takes all of a name's overloads, so it has the newest one's version.
        overloads = defaultdict(list)
        for entry, exports in lines.items():
            for export in exports:
                is_wanted = export not in self.covered and self._is_in_doubt(entry, export)
                if is_wanted and not self._family(export):
                    name = self._context.demangler(export)
                    overloads[cxx_names.entity(name).path].append((name, entry.spec))
        groups: dict[tuple[str, str], list[str]] = defaultdict(list)
        for named in overloads.values():
            newest = max((spec for _, spec in named), key=lambda spec: version.order(spec.minver))
            groups[newest.minver, newest.dependency] += [name for name, _ in named]
        tags = (("regex", None), *archtags.excluding(self._context.arches), UNPREDICTABLE)
        added = (export for entry in self._library.added.values() for export in lines[entry])
        for family in sorted(set(map(self._family, added)) - {""}):
            self._insert(Spec(family, self._context.release.minver, tags, '"'))
        for (minver, dependency), names in groups.items():
            for text in _regexes(names):
                self._insert(Spec(text, minver, (*CPP, *tags), '"', dependency))

    def _follow_exports(self) -> None:
        """Remove each pattern that matches no export, and raise the others with their exports."""
        library = self._library
        line_of = {export: entry for entry, of in library.exports_of.items() for export in of}
        for pattern, exports in self._matches.items():
            if not pattern.has("c++"):
                continue
            lines = ((line_of[export], export) for export in exports if export in line_of)
            minvers = [
                line.spec.minver for line, export in lines if self._is_in_doubt(line, export)
            ]
            newest = version.highest([pattern.spec.minver, *minvers])
            if not exports:
                library.rewrite(pattern, None, ())
                self._report(pattern.spec, "it no longer matches any symbol of the builds")
            elif version.compare(newest, pattern.spec.minver) > 0:
                library.rewrite(pattern, pattern.spec._replace(minver=newest), ())
                self._report(pattern.spec._replace(minver=newest), "it covers a newer symbol")

    def _is_in_doubt(self, entry: TemplateEntry, export: str) -> bool:
        """Whether some target may export it under a name for which it has no line."""
        if not export.startswith("_Z"):
            return False
        unknown = [t.arch for t in self._library.readers_of(entry) if export not in t.names]
        if not entry.is_optional:
            return bool(unknown) or export in self._library.prediction.inline
        demangled, built = self._context.demangler(export), self._context.arches
        return any(
            twins.may_differ(demangled, arch, target) for arch in built for target in unknown
        )

    def _family(self, export: str) -> str:
        """Return one regex for all instances from the export's foreign library, or else ""."""
        context = self._context
        demangled = context.demangler(export)
        is_foreign = classify.judge(export, demangled, context.soname).tag == "templinst"
        if not is_foreign or not context.judge(export).tag:
            return ""
        owner = cxx_names.owner(demangled).removesuffix("<")
        scope = _STANDARD if owner in cxx_names.STANDARD_NAMESPACES else f"{len(owner)}{owner}"
        return _FAMILY + scope if re.match(_FAMILY + scope, export) else ""

    def _matched(self, patterns: Sequence[TemplateEntry]) -> dict[TemplateEntry, list[str]]:
        exports = [name for name in self._library.prediction.names if name.startswith("_Z")]
        subjects = [exports, list(map(self._context.demangler, exports))]
        hits = regex.search([(e, e.name, int(e.has("c++"))) for e in patterns], subjects)
        pairs = zip(patterns, hits, strict=True)
        return {entry: [exports[index] for index in indexes] for entry, indexes in pairs}

    def _insert(self, spec: Spec) -> None:
        """Insert the pattern into each file that a build and a target share."""
        built = {view.template.path for view in self._context.views}
        shared = {t.template: t for t in self._library.targets if t.template.path in built}
        for target in shared.values() if spec.name not in self._texts else ():
            self._library.insert(target, spec)
            self._report(spec, "it cannot be predicted whether these are exported there")

    def _report(self, spec: Spec, note: str) -> None:
        library = self._library
        library.report("arch", spec.name, library.arches, spec.minver, note, judgement=_JUDGEMENT)


def is_pattern(entry: TemplateEntry) -> bool:
    return entry.kind == "generic" and UNPREDICTABLE in entry.tags and not entry.spec.missing


def _regexes(names: Iterable[str]) -> Iterator[str]:
    """Yield regexes that match these demangled names with any parameters and template arguments."""
    members = defaultdict(set)
    for name in names:
        path = cxx_names.entity(name).path
        *scopes, member = (_regex(part, name) for part in path)
        scope = "".join(f"{part}::" for part in scopes)
        # A return type may come first, or words such as "vtable for".
        for start in ("^", "^([^(]*[ -])?") if '"' not in member else ():
            if re.match(f"{start}{scope}{member}[(@]", name):
                members[start + scope].add(member)
                break
    for scope, of_scope in sorted(members.items()):
        ordered = sorted(of_scope)
        for first in range(0, len(ordered), _NAMES_PER_LINE):
            some = ordered[first : first + _NAMES_PER_LINE]
            yield f"{scope}{some[0]}[(@]" if len(some) == 1 else f"{scope}({'|'.join(some)})[(@]"


def _regex(part: str, name: str) -> str:
    """Return the regex for one part of a qualified name."""
    if part == CONVERSION:
        return "operator [^(]+"
    escaped = re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", part)
    tag = r"(\[abi:\w+\])?" if f"{part}[abi:" in name else ""
    is_template = re.search(f"{escaped} ?<", cxx_names.plain(name))
    return escaped + tag + ("( ?<.*>)?" if is_template else "")
