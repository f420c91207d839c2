"""Proposals for the architectures that were not built. They follow those for the real builds.

They touch the lines that the first pass added, those that would fail on a target, and the twins
of what is gone. Every other line stays as its maintainer or a real build left it.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.cxx import twins
from symtool.model.architecture import Arches
from symtool.model.changes import Change, UpdateOptions
from symtool.model.prediction import Prediction
from symtool.reader.entry import Place, TemplateEntry, arch_tags, listed_architectures
from symtool.reconciler.prediction import additions, removals, widening
from symtool.reconciler.prediction.expectation import Expectation, Reader
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.prediction.lines import LineProposal
from symtool.reconciler.prediction.patterns import Patterns
from symtool.reconciler.prediction.previous import PreviousRelease
from symtool.reconciler.prediction.target_names import TargetNames
from symtool.reconciler.proposals import marks, replacements
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Context, Proposals
from symtool.reconciler.proposals.items import NOWHERE
from symtool.reconciler.proposals.replacements import Retyping
from symtool.system.text import counted


class _Line(NamedTuple):
    entry: TemplateEntry
    # The built exports that it is about, and the targets on which it would fail.
    exports: Sequence[str]
    lost: Arches


def propose(
    comparison: Comparison,
    prediction: Prediction,
    readers: Mapping[str, Reader],
    options: UpdateOptions,
    earlier: Sequence[Change],
) -> Proposals:
    """Return the proposals for the targets, after the real builds made the `earlier` changes.

    `comparison` is against the file with those changes. `readers` has each target's file, and
    whether no other architecture reads it.
    """
    proposals, release, matching = Proposals(), comparison.release, comparison.matching
    for soname, views in sorted(matching.views.items()):
        if prediction.targets and any(view.library for view in views):
            of_library, allowed = Proposals(), options.for_library(soname)
            context = Context(
                soname, views, release, comparison.evidence, allowed, matching.demangler, of_library
            )
            previous = PreviousRelease(context)
            predicted = previous.settled(TargetNames(context, prediction).predict())
            targets = [
                Expectation(context, predicted, arch, readers[arch])
                for arch in prediction.targets
                if arch in readers and soname in readers[arch][0].sections
            ]
            changes = [change for change in earlier if change.soname == soname]
            _propose(PredictedLibrary(context, predicted, targets, changes, previous))
            proposals.changes += of_library.changes
            proposals.edits.include(of_library.edits, (release.package, soname))
            proposals.warnings += of_library.warnings
    return proposals


def _propose(library: PredictedLibrary) -> None:
    lines = _contradicted(library)
    library.never_built.update(_never_built(library, list(lines.values())))
    is_unchecked = any(_shows_file_unchecked(library, line) for line in lines.values())
    unpredictable = 0
    for entry, exports in library.exports_of.items():
        if library.is_added(entry):
            lines[entry.place] = _Line(entry, exports, NOWHERE)
        elif entry.place not in lines and _is_required_everywhere(entry):
            if library.is_old(entry) and not library.never_built:
                continue
            if LineProposal(library, entry, exports, NOWHERE).is_predictable:
                continue
            if is_unchecked and not library.is_old(entry):
                lines[entry.place] = _Line(entry, exports, NOWHERE)
            else:
                unpredictable += 1
    for place in sorted(lines, key=lambda place: (place.file, place.row)):
        LineProposal(library, *lines[place]).propose()
    patterns = Patterns(library)
    widening.propose(library, patterns.covered)
    removals.propose(library)
    written = library.edited.union(library.added)
    patterns.propose({line.entry: line.exports for p, line in lines.items() if p in written})
    for entry in library.added.values():
        additions.propose_for_other_files(library, entry)
    additions.propose_unbuilt(library)
    if library.added and len(library.added) == len(library.exports_of):
        additions.propose_from_previous_release(library)
    if unpredictable:
        library.context.warn(
            f"{counted(unpredictable, 'line')} cannot be predicted, "
            "yet the file requires them on every architecture; if a build fails, "
            "give its log to 'symtool update'"
        )


def _contradicted(library: PredictedLibrary) -> dict[Place, _Line]:
    """Return the required lines that would fail on some target."""
    lines: dict[Place, _Line] = {}
    for target in library.targets:
        for entry, exports in target.contradicted():
            if not entry.is_optional and not _was_seen_there(library, entry, target.arch):
                lost = lines[entry.place].lost if entry.place in lines else NOWHERE
                lines[entry.place] = _Line(entry, exports, lost | {target.arch})
    return lines


def _was_seen_there(library: PredictedLibrary, entry: TemplateEntry, arch: str) -> bool:
    """Whether a line of this very release lists the architecture, as a real build's would."""
    if library.is_old(entry) or marks.is_predicted(entry):
        return False
    return arch in listed_architectures(entry.tags)


def _never_built(library: PredictedLibrary, lines: list[_Line]) -> Iterator[tuple[Place, Arches]]:
    """Yield the old lines that would fail on targets where no release was checked with them."""
    context = library.context
    old = [line for line in lines if library.is_old(line.entry)]
    retyped = [retyping for line in old for retyping in _retypings(library, line)]
    checked = replacements.checked_architectures(context, library.arches, retyped)

    def was_built(line: _Line, arch: str) -> bool:
        had = library.previous.had(arch, line.entry.name_on(arch))
        if had is not None:
            return had
        is_twin = any(retyping.arch == arch for retyping in _retypings(library, line))
        if not is_twin and arch in checked:
            return True
        return replacements.was_built_there(context, line.entry, arch, checked)

    for line in old:
        is_shared = bool(library.builds_of(line.entry)[0])
        if is_shared and not any(was_built(line, arch) for arch in line.lost):
            yield line.entry.place, line.lost


def _retypings(library: PredictedLibrary, line: _Line) -> Iterator[Retyping]:
    demangled = library.context.demangler
    for target in library.targets:
        if target.arch in line.lost and (name := target.names.get(line.exports[0])):
            old, new = demangled(line.entry.name_on(target.arch)), demangled(name)
            if old != new and twins.skeleton(old) == twins.skeleton(new):
                yield Retyping(target.arch, old, new)


def _is_required_everywhere(entry: TemplateEntry) -> bool:
    return not (entry.is_optional or arch_tags(entry.tags) or marks.is_confirmed(entry))


def _shows_file_unchecked(library: PredictedLibrary, line: _Line) -> bool:
    """Whether the line shows that this release's file was never checked on those targets.

    A change of time_t does not show that, since it happens to a file that was right.
    """
    entry = line.entry
    if library.is_added(entry) or library.is_old(entry) or not _is_required_everywhere(entry):
        return False
    changes = _retypings(library, line)
    return line.lost != {
        arch for arch, old, new in changes if twins.is_time64_change(old, new, arch)
    }
