"""The lines that need a decision, each with the architectures that have it and its twins."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from symtool.model import architecture, version
from symtool.reader.entry import Entry, Place, arch_tags
from symtool.reader.lines import CPP, Spec, Tags, merge_tags
from symtool.reconciler import cxx, twins
from symtool.reconciler.archtags import Arches
from symtool.reconciler.context import Context
from symtool.reconciler.view import View
from symtool.scanner.demangle import spaced

NOWHERE: Arches = frozenset()


@dataclass(eq=False, slots=True)
class Item:
    """A line that exists (`entry`) or should. `name` is as that line spells it."""

    name: str
    view: View
    # The architectures that the line serves among the builds, and those of them that have it.
    given: Arches
    present: Arches
    entry: Entry | None = None
    # Tags that the line needs for its spelling: (c++) or (subst).
    spelling: Tags = ()
    # The exports that no line covers yet, each with its architectures.
    symbols: dict[str, Arches] = field(default_factory=dict)
    # For a line found in no build: where it presumably still holds.
    presumed: Arches = NOWHERE
    twins: tuple["Item", ...] = ()
    predicted: Arches | None = None
    # Lines that this one makes redundant.
    absorbed: tuple[Entry, ...] = ()
    is_troubled: bool = True

    @property
    def whereabouts(self) -> Arches:
        return self.present or self.presumed

    @property
    def is_demangled(self) -> bool:
        return self.spelling == CPP or (self.entry is not None and self.entry.kind == "c++")

    @property
    def twin(self) -> str | None:
        """One other spelling of the same declaration."""
        others = [twin.name for twin in self.twins] + list(self.symbols if self.entry else ())
        return min(others, default=None)

    def names(self, arch: str) -> bool:
        """Whether the file lists the line for this very architecture: someone has seen it there."""
        assert self.entry
        if self.view.is_own_file and self.entry.document is self.view.template.root:
            return arch == self.view.arch
        return arch in architecture.split_list(dict(self.entry.tags).get("arch") or "")

    def respelled(self, spec: Spec) -> Spec:
        if not self.spelling:
            return spec
        quote = quote_for(self.name) if self.spelling == CPP else ""
        return spec._replace(name=self.name, tags=merge_tags(self.spelling, spec.tags), quote=quote)


def quote_for(name: str) -> str:
    return "'" if '"' in name else '"'


def can_be_demangled(symbol: str, demangled: str) -> bool:
    """Whether a (c++) line for it means the same to every version of dpkg."""
    return symbol != demangled == spaced(demangled) and not {'"', "'"} <= set(demangled)


def gather(context: Context) -> list[Item]:
    for view in context.views:
        if view.library is None:
            view.lost |= _silently_lost(context, view)
    items = [*_troubled_entries(context)]
    symbols = {symbol for view in context.views for symbol in view.new}
    context.demangler.learn([*symbols, *(item.name for item in items)])
    is_shared = not all(view.is_own_file for view in context.views)
    is_merging = len(context.arches) > 1 or (is_shared and bool(context.unseen_home))
    items += _new_lines(context, is_merging)
    if is_merging:
        items = _fold_thunks(context, items)
        bystanders = _tagged_entries(context, items) if any(s[:2] == "_Z" for s in symbols) else []
        _pair(context, items + bystanders)
        if context.consent.subst or _uses_subst(context):
            items = _fold_into_subst(items)
    return items


def _silently_lost(context: Context, view: View) -> set[Entry]:
    """dpkg logs no loss of a line as new as the package, but the twin that it adds betrays one."""
    home = frozenset([context.release.home]) - {view.arch, ""}
    if not home or not any(symbol.startswith("_Z") for symbol in view.new):
        return set()
    unsure = [
        entry
        for entry in view.matcher.entries
        if not entry.is_wide
        and version.compare(entry.spec.minver, view.build.version) >= 0
        and view.has(entry)
        and entry not in view.unexpected
        and entry.applies(context.release.home)
    ]
    demangled = context.demangler
    demangled.learn([*view.new, *(entry.name for entry in unsure)])
    listed = {entry: twins.Spelling(demangled(entry.name), home) for entry in unsure}
    new = [twins.Spelling(demangled(symbol), frozenset([view.arch])) for symbol in view.new]
    kin = twins.find([*listed.values(), *new]) if listed else {}
    return {entry for entry, spelling in listed.items() if spelling in kin and kin[spelling].twins}


def _entry_item(context: Context, entry: Entry, origin: View) -> Item:
    sightings = context.sightings(entry, origin)
    given = frozenset(view.arch for view, _ in sightings)
    present = frozenset(view.arch for view, own in sightings if view.has(own))
    item = Item(entry.name_on(origin.arch), origin, given, present, entry)
    if not present and not entry.spec.missing and not any(item.names(arch) for arch in given):
        item.presumed = frozenset(filter(entry.applies, context.unseen_home))
        if not item.presumed and not any(map(entry.applies, given)):
            item.presumed = frozenset(list(filter(entry.applies, architecture.PORTS))[:1])
    return item


def _troubled_entries(context: Context) -> Iterator[Item]:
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
            is_partial = view.is_own_file or (entry.tags and arch_tags(entry.tags))
            if is_partial and not entry.is_wide and entry.place not in seen:
                seen.add(entry.place)
                found.append(_entry_item(context, entry, view))
                found[-1].is_troubled = False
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
        folded = cxx.THUNK_PREFIXES if is_merging and not views[0].is_own_file else ()
        taken = _demangled_thunk_lines(context, views[0]) if folded else {}
        new = [set(view.new) for view in views]
        lines: dict[str, Item] = {}
        shared: dict[Arches, Arches] = {}
        for symbol in sorted(set().union(*new)):
            demangled = context.demangler(symbol)
            wants_cpp = is_demangled_style or symbol.startswith(folded)
            as_cpp = wants_cpp and can_be_demangled(symbol, demangled)
            as_cpp = as_cpp and all(map(_is_foldable, taken.get(demangled, ())))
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
        demangled = sum(e.kind == "c++" and not cxx.is_thunk(e.name) for e in entries)
        mangled = sum(e.kind == "exact" and e.name.startswith("_Z") for e in entries)
        if demangled or mangled:
            return demangled > mangled
    return False


def _demangled_thunk_lines(context: Context, view: View) -> dict[str, list[Entry]]:
    entries = view.matcher.entries
    thunks = [e for e in entries if e.kind == "exact" and e.name.startswith(cxx.THUNK_PREFIXES)]
    context.demangler.learn(entry.name for entry in thunks)
    lines = defaultdict(list)
    for entry in thunks:
        lines[context.demangler(entry.name)].append(entry)
    return lines


def _is_foldable(entry: Entry) -> bool:
    return not (entry.spec.missing or arch_tags(entry.tags) or entry.has("subst"))


def _fold_thunks(context: Context, items: list[Item]) -> list[Item]:
    """Make one (c++) line of a thunk whose offset turns out to differ between architectures."""
    old = defaultdict(list)
    for item in items:
        if item.entry and item.name.startswith(cxx.THUNK_PREFIXES):
            old[item.view.template, context.demangler(item.name)].append(item)
    gone = set()
    for new in items:
        lines = old.get((new.view.template, new.name), []) if new.spelling == CPP else []
        # Gone from where the new one is not: the offset moved, and that is a real break.
        if lines and all(
            line.whereabouts and new.present.isdisjoint(line.present) for line in lines
        ):
            lines.sort(key=lambda line: version.order(_entry_of(line).spec.minver), reverse=True)
            _absorb(lines[0], [*lines[1:], new], new.name, CPP)
            gone.update([*lines[1:], new])
    return [item for item in items if item not in gone]


def _entry_of(item: Item) -> Entry:
    assert item.entry
    return item.entry


def _absorb(survivor: Item, others: list[Item], name: str, spelling: Tags) -> None:
    survivor.name, survivor.spelling = name, spelling
    survivor.present = survivor.whereabouts.union(*(other.present for other in others))
    survivor.absorbed = tuple(other.entry for other in others if other.entry)
    for other in others:
        survivor.symbols.update(other.symbols)


def _pair(context: Context, items: list[Item]) -> None:
    by_spelling = defaultdict(list)
    for item in items:
        demangled = context.demangler(item.name)
        if item.whereabouts and (item.is_demangled or demangled != item.name):
            by_spelling[twins.Spelling(demangled, item.whereabouts)].append(item)
    for spelling, kinship in twins.find(by_spelling).items():
        for item in by_spelling[spelling]:
            item.twins = tuple(twin for other in kinship.twins for twin in by_spelling[other])
            predicted = kinship.predicted
            if predicted and predicted & item.given == item.present & item.given:
                item.predicted = predicted


def _uses_subst(context: Context) -> bool:
    sections = {s for view in context.views for s in view.template.sections.values()}
    return any(entry.tags and entry.has("subst") for s in sections for entry in s.entries)


def _fold_into_subst(items: list[Item]) -> list[Item]:
    """Make one (subst) line of mangled twins, where placeholders can spell them all."""

    def is_plain(item: Item) -> bool:
        is_exact = item.name.startswith("_Z") and not item.view.is_own_file
        return is_exact and item.is_troubled and (not item.entry or _is_foldable(item.entry))

    gone: set[Item] = set()
    for item in items:
        if item in gone or item.spelling or not is_plain(item):
            continue
        group, names = [item], dict.fromkeys(item.whereabouts, item.name)
        for twin in item.twins:
            extended = {**names, **dict.fromkeys(twin.whereabouts, twin.name)}
            is_free = twin not in gone and not twin.spelling and is_plain(twin)
            is_free = is_free and twin.view.template is item.view.template
            if is_free and twin.whereabouts.isdisjoint(names) and twins.with_placeholders(extended):
                group, names = [*group, twin], extended
        if len(group) > 1 and (name := twins.with_placeholders(names)):
            _absorb(item, group[1:], name, (("subst", None),))
            item.predicted = None
            gone.update(group[1:])
    return [item for item in items if item not in gone]
