"""Links a lost symbol to the new one that took its place."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable

from symtool.cxx import names as cxx_names
from symtool.model.changes import Change
from symtool.model.names import node_of, without_node


def link(changes: list[Change]) -> list[Change]:
    """Return one library's changes, with each pair naming each other in `counterpart`."""
    if not {"removed", "added"} <= {change.kind for change in changes}:
        return changes
    linked = list(changes)
    # A move between version nodes, then a changed C++ signature.
    for key in (without_node, _function_name):
        _link_by(linked, key)
    return linked


def _function_name(demangled: str) -> str:
    return cxx_names.split(demangled).name if "(" in demangled else ""


def _link_by(changes: list[Change], key: Callable[[str], str]) -> None:
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: {"removed": [], "added": []})
    # In the order of names, so that each variant of a constructor meets its like.
    for index, change in sorted(enumerate(changes), key=lambda pair: pair[1].symbol or ""):
        is_free = change.kind in ("removed", "added") and not change.counterpart
        if is_free and change.demangled and (name := key(change.demangled)):
            groups[name][change.kind].append(index)
    for group in groups.values():
        old, new = ([changes[i] for i in group[kind]] for kind in ("removed", "added"))
        # With several overloads changed at once, any pairing would be a guess.
        if len({c.demangled for c in old}) == len({c.demangled for c in new}) == 1:
            is_move = without_node(old[0].demangled or "") == without_node(new[0].demangled or "")
            for kind, others in (("removed", new), ("added", old)):
                for position, index in enumerate(group[kind]):
                    other = others[min(position, len(others) - 1)]
                    changes[index] = _pointing_at(changes[index], other, is_move)


def _pointing_at(change: Change, other: Change, is_move: bool) -> Change:
    name, is_old = other.demangled or "", change.kind == "removed"
    if is_move:
        note = f"moved {'to' if is_old else 'from'} version node {node_of(name)}"
    else:
        note = f"its signature changed {'to' if is_old else 'from'} {without_node(name)}"
    reason = "; ".join(filter(None, (note, change.reason)))
    return dataclasses.replace(change, counterpart=other.symbol, reason=reason)
