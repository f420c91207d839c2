"""Finds the lines that need a decision: those the builds contradict, and those they call for."""

from collections import defaultdict
from collections.abc import Iterator

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import architecture, version
from symtool.model.architecture import Arches
from symtool.reader.entry import Entry, Place, arch_tags
from symtool.reader.lines import CPP
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import merging
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item, can_be_demangled


def gather(context: Context) -> list[Item]:
    for view in context.views:
        if view.library is None:
            view.lost |= _silently_lost(context, view)
    items = [*_contradicted_entries(context)]
    symbols = {symbol for view in context.views for symbol in view.new}
    context.demangler.learn([*symbols, *(item.name for item in items)])
    is_shared = not all(view.is_architecture_specific for view in context.views)
    is_merging = len(context.arches) > 1 or (is_shared and bool(context.unbuilt_host))
    items += _new_lines(context, is_merging)
    if is_merging:
        items = merging.fold_thunks(context, items)
        tagged = _tagged_entries(context, items) if any(s[:2] == "_Z" for s in symbols) else []
        merging.pair_twins(context, items + tagged)
        if context.options.subst or merging.uses_subst(context):
            items = merging.fold_into_subst(items)
    return items


def _silently_lost(context: Context, view: View) -> set[Entry]:
    """Entries whose twin the log adds. dpkg logs no loss of a line as new as the package."""
    host_architecture = frozenset([context.release.host_architecture]) - {view.arch, ""}
    if not host_architecture or not any(symbol.startswith("_Z") for symbol in view.new):
        return set()
    unsure = [
        entry
        for entry in view.matcher.entries
        if not entry.is_symver_or_regex
        and version.compare(entry.spec.minver, view.build.version) >= 0
        and view.has(entry)
        and entry not in view.unexpected
        and entry.applies(context.release.host_architecture)
    ]
    demangled = context.demangler
    demangled.learn([*view.new, *(entry.name for entry in unsure)])
    listed = {entry: twins.Spelling(demangled(entry.name), host_architecture) for entry in unsure}
    new = [twins.Spelling(demangled(symbol), frozenset([view.arch])) for symbol in view.new]
    matches = twins.find([*listed.values(), *new]) if listed else {}
    return {
        entry
        for entry, spelling in listed.items()
        if spelling in matches and matches[spelling].twins
    }


def _entry_item(context: Context, entry: Entry, origin: View) -> Item:
    sightings = context.sightings(entry, origin)
    given = frozenset(view.arch for view, _ in sightings)
    present = frozenset(view.arch for view, own in sightings if view.has(own))
    item = Item(entry.name_on(origin.arch), origin, given, present, entry)
    if not present and not entry.spec.missing and not any(item.names(arch) for arch in given):
        item.presumed = frozenset(filter(entry.applies, context.unbuilt_host))
        if not item.presumed and not any(map(entry.applies, given)):
            item.presumed = frozenset(list(filter(entry.applies, architecture.PORTS))[:1])
    return item


def _contradicted_entries(context: Context) -> Iterator[Item]:
    seen: set[Place] = set()
    for view in context.views:
        for entry in sorted(view.lost | view.unexpected, key=lambda e: (e.place.file, e.row)):
            if entry.place not in seen:
                seen.add(entry.place)
                yield _entry_item(context, entry, view)


def _tagged_entries(context: Context, items: list[Item]) -> list[Item]:
    """Lines that are right as they stand, but could be the twin of a new symbol."""
    seen = {item.entry.place for item in items if item.entry}
    found = []
    for view in {view.section: view for view in context.views}.values():
        for entry in view.matcher.entries:
            is_partial = view.is_architecture_specific or (entry.tags and arch_tags(entry.tags))
            if is_partial and not entry.is_symver_or_regex and entry.place not in seen:
                seen.add(entry.place)
                found.append(_entry_item(context, entry, view))
                found[-1].is_contradicted = False
    context.demangler.learn(item.name for item in found)
    return found


def _new_lines(context: Context, is_merging: bool) -> Iterator[Item]:
    by_template = defaultdict(list)
    for view in context.views:
        by_template[view.template].append(view)
    for views in by_template.values():
        given = frozenset(view.arch for view in views)
        is_demangled_style = _is_demangled_style(context, views[0])
        # A thunk's offset is the architecture's business, once there is more than one.
        folded = (
            cxx_names.THUNK_PREFIXES if is_merging and not views[0].is_architecture_specific else ()
        )
        taken = _demangled_thunk_lines(context, views[0]) if folded else {}
        new = [set(view.new) for view in views]
        lines: dict[str, Item] = {}
        shared: dict[Arches, Arches] = {}
        for symbol in sorted(set().union(*new)):
            demangled = context.demangler(symbol)
            wants_cpp = is_demangled_style or symbol.startswith(folded)
            as_cpp = wants_cpp and can_be_demangled(symbol, demangled)
            as_cpp = as_cpp and all(map(merging.is_foldable, taken.get(demangled, ())))
            # An exact line outranks a pattern on every architecture, whatever its tags.
            arches = frozenset(
                view.arch
                for view, symbols in zip(views, new, strict=True)
                if symbol in symbols or (not as_cpp and symbol in view.covered)
            )
            arches = shared.setdefault(arches, arches)
            name = demangled if as_cpp else symbol
            if item := lines.get(name):
                item.present |= arches
            else:
                item = lines[name] = Item(
                    name, views[0], given, arches, None, CPP if as_cpp else ()
                )
            item.symbols[symbol] = arches
        yield from lines.values()


def _is_demangled_style(context: Context, view: View) -> bool:
    if context.release.demangled_style is not None:
        return context.release.demangled_style
    if not any(symbol.startswith("_Z") for other in context.views for symbol in other.new):
        return False
    for sections in ([view.section], view.template.sections.values()):
        entries = [entry for section in sections if section for entry in section.entries]
        demangled = sum(e.kind == "c++" and not cxx_names.is_thunk(e.name) for e in entries)
        mangled = sum(e.kind == "exact" and e.name.startswith("_Z") for e in entries)
        if demangled or mangled:
            return demangled > mangled
    return False


def _demangled_thunk_lines(context: Context, view: View) -> dict[str, list[Entry]]:
    entries = view.matcher.entries
    thunks = [
        e for e in entries if e.kind == "exact" and e.name.startswith(cxx_names.THUNK_PREFIXES)
    ]
    context.demangler.learn(entry.name for entry in thunks)
    lines = defaultdict(list)
    for entry in thunks:
        lines[context.demangler(entry.name)].append(entry)
    return lines
