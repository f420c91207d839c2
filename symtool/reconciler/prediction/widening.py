"""Widens the lines that an earlier release's prediction narrowed, if that no longer holds."""

from collections.abc import Sequence, Set

from symtool.model.architecture import Arches
from symtool.model.changes import ChangeKind
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import Spec
from symtool.reconciler.prediction import spellings
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.items import NOWHERE


def propose(library: PredictedLibrary, tolerated: Set[str]) -> None:
    """Widen what can be. `tolerated` are the exports that were in doubt, and so have a pattern."""
    for entry, exports in library.exports_of.items():
        was_absent = marks.ABSENCE in entry.tags
        was_in_doubt = entry.kind == "c++" and {*exports} <= tolerated
        is_free = entry.place not in library.edited and not marks.is_confirmed(entry)
        is_certain = not entry.is_optional and library.prediction.inline.isdisjoint(exports)
        if (was_absent or was_in_doubt) and is_free and is_certain and not library.is_added(entry):
            _widen(library, entry, exports, was_absent)


def _widen(
    library: PredictedLibrary, entry: TemplateEntry, exports: Sequence[str], was_absent: bool
) -> None:
    context, readers = library.context, library.readers_of(entry)
    known = [target for target in readers if target.names.keys() >= {*exports}]
    if not was_absent:
        # The headers may have been what was doubted, so it takes a real build.
        known = [t for t in known if library.previous.had(t.arch, t.names[exports[0]] or "")]
    as_cpp = entry.kind == "c++"
    # Programs that use it there need the first release that has it there.
    minver = context.release.minver if was_absent else entry.spec.minver
    spec, twins = entry.spec, []
    for name, arches in spellings.spelled_on(exports, known, as_cpp, context.demangler).items():
        line = readers[0].line_for(name)
        line = None if line is None or line.spec.missing else line
        gained = frozenset(arch for arch in arches if not (line and line.applies(arch)))
        if not gained or (line and line.place in library.edited):
            continue
        if line is None:
            if library.has_line(name, readers):
                continue
            tags = archtags.listing(gained)
            twins.append(spellings.twin_of(entry, name, tags, minver, context.release, as_cpp))
        elif line.place == entry.place:
            spec = widened(library, entry, gained)._replace(minver=minver)
        elif marks.is_unbuilt(line):
            twin = widened(library, line, gained)
            library.rewrite(line, twin._replace(minver=minver) if was_absent else twin, ())
        else:
            continue
        note = "the headers now declare it there" if was_absent else "the previous release had it"
        kind: ChangeKind = "added" if was_absent else "arch"
        library.report(kind, name, gained, minver, note, file=entry.place.file)
    is_settled = len(known) == len(readers) and all(t.names[e] for t in known for e in exports)
    if spec != entry.spec or twins:
        library.rewrite(entry, marks.unmarked(spec) if is_settled else spec, twins)


def widened(library: PredictedLibrary, line: TemplateEntry, gained: Arches) -> Spec:
    everywhere = library.context.arches.union(target.arch for target in library.readers_of(line))
    is_everywhere = all(line.applies(arch) or arch in gained for arch in everywhere)
    tags = () if is_everywhere else archtags.adjust(arch_tags(line.tags), gained, NOWHERE)
    return archtags.retagged(line.spec, line.inherited, tags or ())
