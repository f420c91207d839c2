"""Proposals for the architectures that were not built. They follow those for the real builds.

They touch the lines that the first pass added, those that would fail on a target, and the twins
of what is gone. Every other line stays as its maintainer or a real build left it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from symtool.cxx import twins
from symtool.model import architecture
from symtool.model.changes import Change, UpdateOptions
from symtool.model.prediction import Prediction
from symtool.reader.entry import Place, TemplateEntry, arch_tags
from symtool.reader.template import Template
from symtool.reconciler.prediction import additions, removals
from symtool.reconciler.prediction.expectation import Expectation, Reader
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.prediction.lines import LineProposal
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Context, Proposals
from symtool.system.text import counted


def propose(
    comparison: Comparison,
    prediction: Prediction,
    readers: Mapping[str, tuple[Template, bool]],
    options: UpdateOptions,
    earlier: Sequence[Change],
) -> Proposals:
    """`comparison` is of the file as the first pass, which made the `earlier` changes, left it.

    `readers` has each target's file, and whether no other architecture reads that.
    """
    proposals, release, matching = Proposals(), comparison.release, comparison.matching
    for soname, views in sorted(matching.views.items()):
        if predicted := prediction.libraries.get(soname):
            own = Proposals()
            context = Context(
                soname,
                views,
                release,
                comparison.evidence,
                options.for_library(soname),
                matching.demangler,
                own,
            )
            targets = [
                Expectation(context, predicted, arch, Reader(*readers[arch]))
                for arch in prediction.targets
                if arch in readers and soname in readers[arch][0].sections
            ]
            changes = [change for change in earlier if change.soname == soname]
            _propose(PredictedLibrary(context, predicted, targets, changes))
            proposals.changes += own.changes
            proposals.edits.include(own.edits, (release.package, soname))
            proposals.warnings += own.warnings
    return proposals


def _propose(library: PredictedLibrary) -> None:
    lines = _contradicted(library)
    is_unchecked = any(_shows_file_unchecked(library, *line) for line in lines.values())
    unpredictable = 0
    for entry, exports in library.exports_of.items():
        if library.is_added(entry):
            lines[entry.place] = (entry, exports, set())
        elif entry.place not in lines and _is_required_everywhere(library, entry):
            if LineProposal(library, entry, exports, frozenset()).is_predictable:
                continue
            if is_unchecked:
                lines[entry.place] = (entry, exports, set())
            else:
                unpredictable += 1
    for place in sorted(lines, key=lambda place: (place.file, place.row)):
        entry, exports, lost = lines[place]
        LineProposal(library, entry, exports, frozenset(lost)).propose()
    removals.propose(library)
    for entry in library.added.values():
        additions.propose_for_other_files(library, entry)
    # Only in a first file: later, a real build may have shown that they are not defined.
    if library.added and len(library.added) == len(library.exports_of):
        additions.propose_unbuilt(library)
    if unpredictable:
        library.context.warn(
            f"{counted(unpredictable, 'line')} of this release cannot be predicted, "
            "yet must hold on every architecture"
        )


def _contradicted(
    library: PredictedLibrary,
) -> dict[Place, tuple[TemplateEntry, list[str], set[str]]]:
    """The required lines that would fail, each with its exports and those targets."""
    found = {}
    lost: dict[Place, set[str]] = defaultdict(set)
    for target in library.targets:
        for entry, exports in target.contradicted():
            if not entry.is_optional and not _was_seen_there(library, entry, target.arch):
                lost[entry.place].add(target.arch)
                found[entry.place] = (entry, exports, lost[entry.place])
    return found


def _was_seen_there(library: PredictedLibrary, entry: TemplateEntry, arch: str) -> bool:
    """Whether a line of this very release lists the architecture, as a real build's would."""
    if (
        library.is_old(entry)
        or marks.is_predicted(entry)
        or library.context.options.accept_removals
    ):
        return False
    return arch in architecture.split_list(dict(entry.tags).get("arch") or "")


def _is_required_everywhere(library: PredictedLibrary, entry: TemplateEntry) -> bool:
    if entry.is_optional or arch_tags(entry.tags) or marks.is_confirmed(entry):
        return False
    return not library.is_old(entry)


def _shows_file_unchecked(
    library: PredictedLibrary, entry: TemplateEntry, exports: list[str], lost: set[str]
) -> bool:
    """Whether this release's lines cannot have met those targets. time_t changes under any file."""
    if library.is_added(entry) or not _is_required_everywhere(library, entry):
        return False
    demangled = library.context.demangler
    names = ((t.arch, t.names.get(exports[0])) for t in library.targets if t.arch in lost)
    return any(
        not name or not twins.is_time64_change(demangled(exports[0]), demangled(name), arch)
        for arch, name in names
    )
