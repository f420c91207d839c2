"""Joins the lines that are one declaration, spelled for different architectures."""

from collections import defaultdict

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import time64, version
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import CPP, Tags
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item
from symtool.system.groups import grouped


def is_foldable(entry: TemplateEntry) -> bool:
    return not (entry.spec.missing or arch_tags(entry.tags) or entry.has("subst"))


def fold_thunks(context: Context, items: list[Item]) -> list[Item]:
    """Make one (c++) line of a thunk whose offset turns out to differ between architectures."""
    thunks = (i for i in items if i.entry and i.name.startswith(cxx_names.THUNK_PREFIXES))
    old = grouped(thunks, lambda item: (item.view.template, context.demangler(item.name)))
    gone = set()
    for new in items:
        lines = old.get((new.view.template, new.name), []) if new.spelling == CPP else []
        # Gone from where the new one is not: the offset moved, and that is a real break.
        if lines and all(line.known_on and new.present.isdisjoint(line.present) for line in lines):
            lines.sort(key=lambda line: version.order(_entry_of(line).spec.minver), reverse=True)
            _absorb(lines[0], [*lines[1:], new], new.name, CPP)
            gone.update([*lines[1:], new])
    return [item for item in items if item not in gone]


def _entry_of(item: Item) -> TemplateEntry:
    assert item.entry
    return item.entry


def _absorb(survivor: Item, others: list[Item], name: str, spelling: Tags) -> None:
    survivor.name, survivor.spelling = name, spelling
    survivor.present = survivor.known_on.union(*(other.present for other in others))
    survivor.absorbed = tuple(other.entry for other in others if other.entry)
    for other in others:
        survivor.symbols.update(other.symbols)


def pair_twins(context: Context, items: list[Item]) -> None:
    by_spelling = defaultdict(list)
    for item in items:
        demangled = context.demangler(item.name)
        if item.known_on and (item.is_demangled or demangled != item.name):
            by_spelling[twins.Spelling(demangled, item.known_on)].append(item)
    is_time64 = time64.is_renamed(context.release.package) or any(i.is_retyped for i in items)
    for spelling, match in twins.find(by_spelling, is_time64, context.release.distribution).items():
        for item in by_spelling[spelling]:
            others = (twin for other in match.twins for twin in by_spelling[other])
            item.twins = tuple(twin for twin in others if not _was_absent(context, twin, item))
            predicted = match.predicted
            if predicted and predicted & item.given == item.present & item.given:
                item.spelled_on = predicted


def _was_absent(context: Context, twin: Item, item: Item) -> bool:
    """Whether an earlier release had no spelling where the item is, so that it is new there."""
    if not twin.entry or any(map(twin.entry.applies, item.present)) or item.entry:
        return False
    return marks.is_outdated_absence(twin.entry, context.release)


def uses_subst(context: Context) -> bool:
    """Whether the file has a placeholder.

    The tag alone does not count, as stock dpkg ignores it.
    """
    arch = context.views[0].arch
    return any(entry.name_on(arch) != entry.name for entry in context.all_entries())


def fold_into_subst(items: list[Item]) -> list[Item]:
    """Make one (subst) line of mangled twins, where placeholders can spell them all."""

    def is_plain(item: Item) -> bool:
        is_exact = item.name.startswith("_Z") and not item.view.is_architecture_specific
        is_free = item.is_contradicted and not item.is_retyped
        return is_exact and is_free and (not item.entry or is_foldable(item.entry))

    gone: set[Item] = set()
    for item in items:
        if item in gone or item.spelling or not is_plain(item):
            continue
        distribution = item.view.template.root.distribution()
        group, names = [item], dict.fromkeys(item.known_on, item.name)
        for twin in item.twins:
            extended = {**names, **dict.fromkeys(twin.known_on, twin.name)}
            is_free = twin not in gone and not twin.spelling and is_plain(twin)
            is_free = is_free and twin.view.template is item.view.template
            if (
                is_free
                and twin.known_on.isdisjoint(names)
                and twins.with_placeholders(extended, distribution)
            ):
                group, names = [*group, twin], extended
        if len(group) > 1 and (name := twins.with_placeholders(names, distribution)):
            _absorb(item, group[1:], name, (("subst", None),))
            item.spelled_on = None
            gone.update(group[1:])
    return [item for item in items if item not in gone]
