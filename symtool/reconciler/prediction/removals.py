"""Carries what the real builds have lost over to the lines for the other architectures."""

from collections.abc import Iterator

from symtool.cxx import twins
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.items import NOWHERE


def propose(library: PredictedLibrary) -> None:
    context = library.context
    removed = {
        twins.skeleton(change.demangled): change
        for change in library.earlier
        if change.kind == "removed" and change.demangled and change.line
    }
    entries = list(_unbuilt_entries(library))
    context.demangler.learn(entry.name for entry in entries)
    for entry in entries:
        cause = removed.get(twins.skeleton(context.demangler(entry.name)))
        if _is_gone(library, entry, cause):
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


def _is_gone(library: PredictedLibrary, entry: TemplateEntry, cause: Change | None) -> bool:
    readers = [target for target in library.readers_of(entry) if entry.applies(target.arch)]
    names = [(target, entry.name_on(target.arch)) for target in readers]
    if any(target.expects(name) for target, name in names):
        return False
    if cause is None:
        is_undeclared = all(target.is_undeclared(name) for target, name in names)
        return marks.is_unbuilt(entry) and bool(names) and is_undeclared
    # A declaration that has moved under an #ifdef lives on there.
    built = (library.prediction.declared.get(arch, ()) for arch in cause.architectures)
    is_still_declared = any(without_node(cause.symbol or "") in names for names in built)
    return is_still_declared or not any(target.declares(name) for target, name in names)


def _remove(library: PredictedLibrary, entry: TemplateEntry, cause: Change | None) -> None:
    context, options = library.context, library.context.options
    judgement = context.judge(cause.symbol if cause and cause.symbol else entry.name)
    fails, blocked = not entry.is_optional, False
    if marks.never_existed(entry, context.release, is_replaced=False) and not (
        cause and cause.blocked
    ):
        library.rewrite(entry, None, ())
    elif options.marks(judgement.tag):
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
    elif entry.is_optional:
        return
    else:
        blocked = True
    readers = frozenset(target.arch for target in library.readers_of(entry))
    arches = frozenset(filter(entry.applies, readers)) or readers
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
