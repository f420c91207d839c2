"""Finds the lines that need a decision: those the builds contradict, and those they call for."""

from collections.abc import Callable, Iterator, Mapping, Set

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import architecture, version
from symtool.model.architecture import Arches
from symtool.reader.entry import Place, TemplateEntry, arch_tags
from symtool.reader.lines import CPP
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import marks, merging, replacements
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item, can_be_demangled
from symtool.system.groups import grouped

_Losses = Mapping[View, Set[TemplateEntry]]


def gather(context: Context) -> list[Item]:
    unlogged = {view: _unlogged_losses(context, view) for view in context.views}
    items = [*_contradicted_entries(context, unlogged)]
    symbols = {symbol for view in context.views for symbol in view.new}
    context.demangler.learn([*symbols, *(item.name for item in items)])
    is_shared = not all(view.is_architecture_specific for view in context.views)
    is_merging = len(context.arches) > 1 or (is_shared and bool(context.unbuilt_host))
    items += _new_lines(context, is_merging)
    replacements.link(context, items)
    if is_merging:
        items = merging.fold_thunks(context, items)
        has_cxx = any(symbol.startswith("_Z") for symbol in symbols)
        tagged = _uncontradicted(context, items, _could_be_twin) if has_cxx else []
        context.demangler.learn(item.name for item in tagged)
        merging.pair_twins(context, items + tagged)
        if context.options.subst or merging.uses_subst(context):
            items = merging.fold_into_subst(items)
    return items + _uncontradicted(context, items, _tests_prediction)


def _is_loss_logged(view: View, entry: TemplateEntry) -> bool:
    """Whether a log would show the entry's loss. dpkg hides it for a line as new as the package."""
    return version.compare(entry.spec.minver, view.build.version) < 0


def _unlogged_losses(context: Context, view: View) -> set[TemplateEntry]:
    """Return the entries that a log is silent about, although it adds another spelling of them."""
    host = frozenset([context.release.host_architecture]) - {view.arch, ""}
    added = [*view.new, *(entry.name for entry in view.unexpected)]
    if view.library or not host or not added:
        return set()
    unsure = [
        entry
        for entry in view.matcher.entries
        if not entry.is_symver_or_regex
        and not _is_loss_logged(view, entry)
        and view.has(entry)
        and entry not in view.unexpected
    ]
    demangled = context.demangler
    demangled.learn([*added, *(entry.name for entry in unsure)])
    functions = {replacements.function_of(demangled(name)) for name in added} - {""}
    mispredicted = {
        entry
        for entry in filter(marks.is_unbuilt, unsure)
        if replacements.function_of(demangled(entry.name)) in functions
    }
    listed = {
        entry: twins.Spelling(demangled(entry.name), host)
        for entry in unsure
        if entry.applies(context.release.host_architecture)
    }
    new = [twins.Spelling(demangled(symbol), frozenset([view.arch])) for symbol in view.new]
    matches = twins.find([*listed.values(), *new]) if listed else {}
    return mispredicted | {
        entry
        for entry, spelling in listed.items()
        if spelling in matches and matches[spelling].twins
    }


def _entry_item(context: Context, entry: TemplateEntry, origin: View, unlogged: _Losses) -> Item:
    sightings = context.sightings(entry, origin)
    given = frozenset(view.arch for view, _ in sightings)
    present = frozenset(
        view.arch
        for view, line in sightings
        if view.has(line) and line not in unlogged.get(view, ())
    )
    item = Item(entry.name_on(origin.arch), origin, given, present, entry)
    if (
        not present
        and not entry.spec.missing
        and not any(item.is_listed_for(arch) for arch in given)
    ):
        item.presumed = frozenset(filter(entry.applies, context.unbuilt_host))
        if not item.presumed and not any(map(entry.applies, given)):
            item.presumed = frozenset(list(filter(entry.applies, architecture.KNOWN))[:1])
    return item


def _contradicted_entries(context: Context, unlogged: _Losses) -> Iterator[Item]:
    seen: set[Place] = set()
    for view in context.views:
        entries = {*view.lost, *view.unexpected, *unlogged[view]}
        for entry in sorted(entries, key=lambda entry: (entry.place.file, entry.row)):
            if entry.place not in seen:
                seen.add(entry.place)
                yield _entry_item(context, entry, view, unlogged)


def _could_be_twin(view: View, entry: TemplateEntry) -> bool:
    is_partial = view.is_architecture_specific or bool(entry.tags and arch_tags(entry.tags))
    return is_partial and not entry.is_symver_or_regex


def _tests_prediction(view: View, entry: TemplateEntry) -> bool:
    if not entry.tags or entry.spec.missing or not marks.is_predicted(entry):
        return False
    return view.library is not None or _is_loss_logged(view, entry)


def _uncontradicted(
    context: Context, items: list[Item], is_wanted: Callable[[View, TemplateEntry], bool]
) -> list[Item]:
    """Return the wanted lines that are right as they stand, and so are not among `items`."""
    seen = {item.entry.place for item in items if item.entry}
    wanted = []
    for view in {view.section: view for view in context.views}.values():
        for entry in view.matcher.entries:
            if is_wanted(view, entry) and entry.place not in seen:
                seen.add(entry.place)
                wanted.append(_entry_item(context, entry, view, {}))
                wanted[-1].is_contradicted = False
    return wanted


def _new_lines(context: Context, is_merging: bool) -> Iterator[Item]:
    is_free = context.release.demangled_style is None
    for views in grouped(context.views, lambda view: view.template).values():
        given = frozenset(view.arch for view in views)
        prefers_demangled = is_demangled_style(context, views[0])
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
            habit = context.habits.is_demangled(views[0], symbol) if is_free else None
            wants_cpp = (prefers_demangled if habit is None else habit) or symbol.startswith(folded)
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


def is_demangled_style(context: Context, view: View) -> bool:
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


def _demangled_thunk_lines(context: Context, view: View) -> dict[str, list[TemplateEntry]]:
    entries = view.matcher.entries
    thunks = [
        e for e in entries if e.kind == "exact" and e.name.startswith(cxx_names.THUNK_PREFIXES)
    ]
    context.demangler.learn(entry.name for entry in thunks)
    return grouped(thunks, lambda entry: context.demangler(entry.name))
