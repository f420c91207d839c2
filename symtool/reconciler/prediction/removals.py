"""Carries what the real builds have lost over to the lines for the other architectures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import architecture
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.items import NOWHERE


def propose(library: PredictedLibrary) -> None:
    context = library.context
    removed = defaultdict(list)
    for change in library.earlier:
        if change.kind == "removed" and change.demangled and change.line:
            removed[twins.skeleton(change.demangled)].append(change)
    entries = list(_unbuilt_entries(library))
    context.demangler.learn(entry.name for entry in entries)
    exports = library.prediction.names if entries else {}
    in_doubt = {
        (twins.skeleton(context.demangler(export)), target.arch)
        for export in exports
        for target in library.targets
        if export not in target.names
    }
    for entry in entries:
        skeleton = twins.skeleton(context.demangler(entry.name))
        readers = [target for target in library.readers_of(entry) if entry.applies(target.arch)]
        if any(t.expects(entry.name_on(t.arch)) or (skeleton, t.arch) in in_doubt for t in readers):
            continue
        causes = (c for c in removed.get(skeleton, ()) if _is_twin(library, entry, readers, c))
        cause = next(causes, None)
        if _is_gone(library, entry, readers, cause):
            _remove(library, entry, cause)


def _unbuilt_entries(library: PredictedLibrary) -> Iterator[TemplateEntry]:
    """The live lines that apply to no real build, and that nothing has edited yet."""
    seen = set(library.edited)
    for target in library.targets:
        for entry in target.matcher.entries:
            if entry.place not in seen and not entry.spec.missing and not entry.is_symver_or_regex:
                seen.add(entry.place)
                present, given = library.builds_of(entry)
                if not present and not any(map(entry.applies, given)):
                    yield entry


def _is_twin(
    library: PredictedLibrary, entry: TemplateEntry, readers: Sequence[Expectation], lost: Change
) -> bool:
    """Whether the line is for the lost function, and not for an overload that looks like it."""
    demangled = library.context.demangler(entry.name)
    arches = [target.arch for target in readers] or filter(entry.applies, architecture.PORTS)
    return demangled == lost.demangled or any(
        twins.are_twins(lost.demangled or "", built, demangled, arch)
        for arch in arches
        for built in lost.architectures
    )


def _is_gone(
    library: PredictedLibrary,
    entry: TemplateEntry,
    readers: Sequence[Expectation],
    cause: Change | None,
) -> bool:
    names = [(target, entry.name_on(target.arch)) for target in readers]
    if cause is None:
        is_undeclared = bool(names) and all(target.is_undeclared(name) for target, name in names)
        return is_undeclared and (marks.is_unbuilt(entry) or _has_left_headers(library, entry))
    # A declaration that has moved under an #ifdef lives on there.
    built = (library.prediction.declared.get(arch, ()) for arch in cause.architectures)
    is_still_declared = any(without_node(cause.symbol or "") in names for names in built)
    return is_still_declared or not any(target.declares(name) for target, name in names)


def _has_left_headers(library: PredictedLibrary, entry: TemplateEntry) -> bool:
    """Whether the previous release's headers named it, and this one's do not."""
    context = library.context
    old, new = context.evidence.old_headers, context.evidence.headers
    name = cxx_names.entity(context.demangler(entry.name)).path[-1]
    if entry.is_optional or not (old and new):
        return False
    return name in old.interface.vocabulary.words and name not in new.interface.vocabulary.words


def _remove(library: PredictedLibrary, entry: TemplateEntry, cause: Change | None) -> None:
    context, options = library.context, library.context.options
    judgement = context.judge(cause.symbol if cause and cause.symbol else entry.name)
    readers = frozenset(target.arch for target in library.readers_of(entry))
    arches = frozenset(filter(entry.applies, readers)) or readers
    was_lacking = all(library.previous.had(a, entry.name_on(a)) is False for a in arches)
    never_existed = marks.never_existed(entry, context.release, is_replaced=False) or (
        marks.is_unbuilt(entry) and was_lacking
    )
    fails, blocked = (
        not entry.is_optional or (marks.MAYBE in entry.tags and not never_existed),
        False,
    )
    if never_existed and not (cause and cause.blocked):
        library.rewrite(entry, None, ())
    elif options.marks(judgement.tag) and cause:
        if entry.is_optional:
            return
        optional = (*entry.spec.tags, ("optional", judgement.tag))
        library.rewrite(entry, entry.spec._replace(tags=optional), ())
    elif options.accept_removals:
        retired = library.retired(entry)
        if retired and cause and cause.symbol == entry.name:
            # The first pass took the built architectures out of its tags.
            tags = archtags.adjust(arch_tags(entry.tags), frozenset(cause.architectures), NOWHERE)
            retired = archtags.retagged(retired, entry.inherited, tags or ())
        library.rewrite(entry, retired, ())
    elif not fails:
        return
    else:
        blocked = True
    if cause:
        note = f"{cause.demangled} is gone on {' '.join(cause.architectures)}"
    else:
        note = "the headers no longer declare it"
    library.report(
        "removed",
        entry.name,
        arches,
        entry.spec.minver,
        entry=entry,
        judgement=judgement,
        notes=[note],
        absent_on=arches,
        predicted_on=arches,
        fails=fails,
        blocked=blocked,
    )
