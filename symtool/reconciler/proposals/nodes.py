"""A new version node gets a (symver) line, where the nodes before it have one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from symtool.model.names import node_of
from symtool.reader.entry import Entry, arch_tags
from symtool.reader.lines import Spec
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item
from symtool.system.text import counted


def propose(context: Context, items: Sequence[Item]) -> list[Item]:
    """Gives back the items that are left to the other proposals."""
    new: dict[tuple[View, str], list[Item]] = defaultdict(list)
    for item in items if not context.release.runs else ():
        if not item.entry and not item.twins and node_of(item.name) != "Base":
            new[item.view, node_of(item.name)].append(item)
    series: dict[tuple[View, str], list[str]] = defaultdict(list)
    for view, node in sorted(new, key=lambda key: _in_order(key[1])):
        # Only the node's own symbol shows that all of it is new.
        if any(item.name == f"{node}@{node}" for item in new[view, node]):
            series[view, _series(node)].append(node)
    done: set[Item] = set()
    for (view, name), nodes in series.items():
        if last := _last_of(view, name, nodes):
            own = {node: new[view, node] for node in nodes}
            done.update(_follow(context, last, own, items))
    return [item for item in items if item not in done]


def _series(node: str) -> str:
    """LIBFOO_, of LIBFOO_1.2."""
    return re.sub(r"[0-9][0-9a-z._~+-]*$", "", node)


def _in_order(node: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", node)]


def _last_of(view: View, series: str, nodes: Sequence[str]) -> Entry | None:
    """The line of the series' newest node, if that is a (symver) line and none is for `nodes`."""
    live = [entry for entry in view.matcher.entries if not entry.spec.missing]
    named = (
        (entry.name if entry.kind == "symver" else node_of(entry.name), entry)
        for entry in live
        if entry.kind != "generic"
    )
    own = [(node, entry) for node, entry in named if _series(node) == series]
    if not own or any(node in nodes for node, _ in own):
        return None
    _, last = max(own, key=lambda pair: (_in_order(pair[0]), pair[1].kind == "symver"))
    return last if last.kind == "symver" else None


def _follow(
    context: Context, last: Entry, nodes: dict[str, list[Item]], items: Sequence[Item]
) -> Iterator[Item]:
    lost = next((item for item in items if item.entry is last), None)
    is_private = "private" in last.name.lower() or bool(last.spec.dependency)
    is_renamed = lost is not None and not lost.present and is_private and len(nodes) == 1
    moves = is_renamed and (last.is_optional or context.options.accept_removals)
    moves = moves and not context.imported_matches(next(iter(nodes.values()))[0].view).get(last)
    lines = [_line(context, last, node, own) for node, own in nodes.items()]
    for node, own in nodes.items():
        yield from own
        _report(context, last, node, own, is_renamed)
    if lost is None:
        context.rewrite(last, last.spec, *lines)
    elif moves:
        yield lost
        context.rewrite(last, *lines)
        note = f"the private version node is now {next(iter(nodes))}, and its line moves there"
        fails = not last.is_optional
        context.report(
            "removed",
            last.name,
            lost.given,
            last.spec.minver,
            entry=last,
            notes=[note],
            fails=fails,
        )
    else:
        for line in lines:
            context.insert(lost.view, Entry(line, *last.place, last.inherited).flattened)


def _line(context: Context, last: Entry, node: str, items: Sequence[Item]) -> Spec:
    name = f"*@{node}" if last.spec.name.startswith("*@") else node
    spec = last.spec._replace(name=name, minver=context.release.minver)
    present = frozenset().union(*(item.present for item in items))
    absent = items[0].given - present
    if absent or (arch_tags(last.tags) and not all(map(last.applies, present))):
        return archtags.retagged(spec, last.inherited, archtags.describe(present, absent))
    return spec


def _report(
    context: Context, last: Entry, node: str, items: Sequence[Item], is_renamed: bool
) -> None:
    symbols = {symbol: arches for item in items for symbol, arches in item.symbols.items()}
    own = f"{node}@{node}"
    note = f"one (symver) line covers its {counted(len(symbols), 'symbol')}, as for {last.name}"
    # A private node's thousands of symbols are no news.
    for symbol in [own] if is_renamed else symbols:
        context.report(
            "added",
            symbol,
            symbols[symbol],
            context.release.minver,
            notes=[note] if symbol == own else [],
            file=items[0].view.template.path,
        )
