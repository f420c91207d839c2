"""Writes a new version node as the one before it is written, or moves a renamed node's lines."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.model.names import node_of, node_series, without_node
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import Spec
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item
from symtool.system.groups import grouped
from symtool.system.text import counted

_PRIVATE = re.compile("private|internal", re.IGNORECASE)
_Lost = Mapping[TemplateEntry, Item]


def propose(context: Context, items: Sequence[Item]) -> list[Item]:
    """Propose lines for new version nodes, and return the items left to other proposals."""
    new: dict[tuple[View, str], list[Item]] = defaultdict(list)
    for item in items if not context.release.runs else ():
        if not item.entry and not item.twins and node_of(item.name) != "Base":
            new[item.view, node_of(item.name)].append(item)
    series: dict[tuple[View, str], dict[str, list[Item]]] = defaultdict(dict)
    for view, node in sorted(new, key=lambda key: _in_order(key[1])):
        # Only the node's own symbol shows that all of it is new.
        if any(item.name == f"{node}@{node}" for item in new[view, node]):
            series[view, node_series(node)][node] = new[view, node]
    lost = {item.entry: item for item in items if item.entry}
    done: set[Item] = set()
    for (view, name), nodes in series.items():
        last = _last_of(view, name, nodes)
        # A public node's lines go only where the maintainer has asked for that.
        is_free = _is_private(last) or context.options.prune
        is_renamed = len(nodes) == 1 and is_free and _is_gone(context, last)
        if symver := next((entry for entry in last if entry.kind == "symver"), None):
            done.update(_follow_symver(context, symver, nodes, lost, is_renamed))
        elif is_renamed:
            done.update(_move_listed(context, last, *nodes.popitem(), lost))
    return [item for item in items if item not in done]


def _in_order(node: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", node)]


def _node(entry: TemplateEntry) -> str:
    return entry.name if entry.kind == "symver" else node_of(entry.name)


def _last_of(view: View, series: str, nodes: Mapping[str, object]) -> list[TemplateEntry]:
    """Return the lines of the series' newest node, or none if one of `nodes` has a line."""
    live = (e for e in view.matcher.entries if e.kind != "generic" and not e.spec.missing)
    listed = grouped(live, _node)
    earlier = [node for node in listed if node_series(node) == series]
    return (
        listed[max(earlier, key=_in_order)] if earlier and nodes.keys().isdisjoint(earlier) else []
    )


def _is_gone(context: Context, entries: Sequence[TemplateEntry]) -> bool:
    places = {entry.place for entry in entries}
    sightings = ((v, e) for v in context.views for e in v.matcher.entries if e.place in places)
    return bool(entries) and not any(view.has(entry) for view, entry in sightings)


def _is_private(entries: Sequence[TemplateEntry]) -> bool:
    return all(entry.spec.dependency or _PRIVATE.search(_node(entry)) for entry in entries)


def _may_move(context: Context, entry: TemplateEntry, view: View) -> bool:
    """Whether the line may move to the new node, which removes its old name."""
    is_used = context.importers_of(entry.name) or context.imported_matches(view).get(entry)
    return (entry.is_optional or context.may_remove(entry.name)) and not is_used


def _move(context: Context, entry: TemplateEntry, line: Spec, lost: Item | None, node: str) -> None:
    context.rewrite(entry, line)
    context.report(
        "removed",
        entry.name,
        lost.lost if lost else (),
        entry.spec.minver,
        entry=entry,
        notes=[f"the version node is now {node}, and its line moves there"],
        is_required=not entry.is_optional,
    )


def _follow_symver(
    context: Context,
    last: TemplateEntry,
    nodes: Mapping[str, list[Item]],
    lost: _Lost,
    is_renamed: bool,
) -> Iterator[Item]:
    lines = [_symver_line(context, last, node, items) for node, items in nodes.items()]
    for node, items in nodes.items():
        yield from items
        _report_symver(context, last, node, items, is_renamed and _is_private([last]))
    if last not in lost:
        context.rewrite(last, last.spec, *lines)
    elif is_renamed and _may_move(context, last, lost[last].view):
        yield lost[last]
        _move(context, last, lines[0], lost[last], next(iter(nodes)))
    else:
        for line in lines:
            context.insert(lost[last].view, last.replaced_by(line).flattened)


def _symver_line(context: Context, last: TemplateEntry, node: str, items: Sequence[Item]) -> Spec:
    name = f"*@{node}" if last.spec.name.startswith("*@") else node
    spec = last.spec._replace(name=name, minver=context.release.minver)
    present = frozenset().union(*(item.present for item in items))
    absent = items[0].given - present
    if absent or (arch_tags(last.tags) and not all(map(last.applies, present))):
        return archtags.retagged(spec, last.inherited, archtags.describe(present, absent))
    return spec


def _report_symver(
    context: Context, last: TemplateEntry, node: str, items: Sequence[Item], is_brief: bool
) -> None:
    symbols = {symbol: arches for item in items for symbol, arches in item.symbols.items()}
    node_symbol = f"{node}@{node}"
    note = f"one (symver) line covers its {counted(len(symbols), 'symbol')}, as for {last.name}"
    # A private node's thousands of symbols are no news.
    for symbol in [node_symbol] if is_brief else symbols:
        context.report(
            "added",
            symbol,
            symbols[symbol],
            context.release.minver,
            notes=[note] if symbol == node_symbol else [],
            file=items[0].view.template.path,
        )


def _move_listed(
    context: Context,
    entries: Sequence[TemplateEntry],
    node: str,
    items: Sequence[Item],
    lost: _Lost,
) -> Iterator[Item]:
    """Move a lost node's lines to the new node with their tags, even those that no build shows."""
    view, given, minver = items[0].view, items[0].given, context.release.minver
    new = {item.name: item for item in items}
    context.demangler.learn(_renamed(entry.name, node) for entry in entries)
    exported = {context.demangler(name) for name in new}
    for entry in entries:
        line = entry.spec._replace(name=_renamed(entry.name, node), minver=minver)
        item = new.get(_renamed(entry.name_on(view.arch), node))
        present = item.present if item else frozenset()
        expected = frozenset(filter(entry.applies, given))
        is_fitting = present <= expected if entry.is_optional else present == expected
        is_respelled = not item and context.demangler(line.name) in exported
        if not is_fitting or is_respelled or (view.section and view.section.shadows(entry)):
            continue
        if _may_move(context, entry, view):
            _move(context, entry, line, lost.get(entry), node)
            yield from [lost[entry]] if entry in lost else ()
        else:
            context.insert(view, entry.replaced_by(line).flattened)
        yield from [item] if item else ()
        for symbol, arches in item.symbols.items() if item else [(line.name, present)]:
            context.report("added", symbol, arches, minver, file=view.template.path)


def _renamed(symbol: str, node: str) -> str:
    name = without_node(symbol)
    return f"{node if name == node_of(symbol) else name}@{node}"
