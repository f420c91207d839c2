"""Optional patterns, which let the unbuilt architectures have or lack what is in doubt there.

dpkg keeps one line for each name, so a second line cannot make that name optional elsewhere. But
a (c++) line leaves the architectures that its tags exclude to the regexes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model.interface import CONVERSION
from symtool.reader import regex
from symtool.reader.entry import UNPREDICTABLE, TemplateEntry
from symtool.reader.lines import CPP, Spec
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.prediction.expectation import Expectation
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
        # The built exports that a pattern in the file stands for.
        self.covered = {export for exports in self._matches.values() for export in exports}

    def propose(self, lines: Mapping[TemplateEntry, Sequence[str]]) -> None:
        """For these lines, which this run has written or narrowed, and their exports."""
        library, minver = self._library, self._context.release.minver
        wanted: dict[str, TemplateEntry] = {
            export: entry
            for entry, exports in lines.items()
            for export in exports
            if export.startswith("_Z") and self._is_in_doubt(entry, export)
        }
        for entry, exports in self._matches.items():
            if not exports and not entry.name.startswith(_FAMILY):
                library.rewrite(entry, None, ())
                self._report(entry.spec, "nothing that is built is like it any more")
            elif entry.has("c++") and library.is_old(entry) and self._has_new(exports, wanted):
                # Or a new overload would get an old one's minimum version.
                library.rewrite(entry, entry.spec._replace(minver=minver), ())
                self._report(entry.spec._replace(minver=minver), "it covers a new symbol too")
        groups: dict[tuple[str, str], set[str]] = defaultdict(set)
        families = {self._family(e) for entry in library.added.values() for e in lines[entry]}
        for export, entry in wanted.items():
            if export not in self.covered and not self._family(export):
                groups[entry.spec.minver, entry.spec.dependency].add(export)
        tags = (("regex", None), *archtags.excluding(self._context.arches), UNPREDICTABLE)
        specs = [Spec(family, minver, tags, '"') for family in sorted(families - {""})]
        for (since, dependency), group in groups.items():
            texts = _regexes(self._context.demangler(export) for export in group)
            specs += [
                Spec(text, since, (*CPP, *tags), '"', dependency=dependency) for text in texts
            ]
        for spec in specs:
            self._insert(spec)

    def _is_in_doubt(self, entry: TemplateEntry, export: str) -> bool:
        """Whether some target may export it under a name for which it has no line."""
        unknown = [t.arch for t in self._library.readers_of(entry) if export not in t.names]
        if not entry.is_optional:
            return bool(unknown) or export in self._library.prediction.inline
        demangled, built = self._context.demangler(export), self._context.arches
        return any(
            twins.may_differ(demangled, arch, target) for arch in built for target in unknown
        )

    def _has_new(self, exports: Iterable[str], wanted: Mapping[str, TemplateEntry]) -> bool:
        entries = (wanted[export] for export in exports if export in wanted)
        return any(not self._context.release.predates(entry.spec.minver) for entry in entries)

    def _family(self, export: str) -> str:
        """Each compiler instantiates other templates of another library, so one regex takes all."""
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
        shared = {v.template for v in self._context.views if not v.is_architecture_specific}
        files: dict[object, Expectation] = {t.template: t for t in self._library.targets}
        if all(spec.name != entry.name for entry in self._matches):
            for target in (
                t for t in files.values() if t.template.path in {s.path for s in shared}
            ):
                self._library.insert(target, spec)
                self._report(spec, "it cannot be predicted whether these are exported there")

    def _report(self, spec: Spec, note: str) -> None:
        arches = frozenset(target.arch for target in self._library.targets)
        self._library.report(
            "arch",
            spec.name,
            arches,
            spec.minver,
            notes=[note],
            judgement=_JUDGEMENT,
            predicted_on=arches,
        )


def is_pattern(entry: TemplateEntry) -> bool:
    return entry.kind == "generic" and UNPREDICTABLE in entry.tags and not entry.spec.missing


def _regexes(names: Iterable[str]) -> Iterator[str]:
    """For these demangled names, with any parameters and template arguments."""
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
    """For one part of a qualified name."""
    if part == CONVERSION:
        return "operator [^(]+"
    escaped = re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", part)
    tag = r"(\[abi:\w+\])?" if f"{part}[abi:" in name else ""
    is_template = re.search(f"{escaped} ?<", cxx_names.plain(name))
    return escaped + tag + ("( ?<.*>)?" if is_template else "")
