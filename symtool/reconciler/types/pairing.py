"""Finds each old macro's and declaration's successor in the new headers."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence

from symtool.scanner.headers.items import HeaderItem


def content(item: HeaderItem) -> Hashable:
    """Return all that it says, wherever it stands."""
    depth = len(item.conditions)
    members = tuple((member.conditions[depth:], content(member)) for member in item.members)
    return item.head, item.parts, members


# Ever looser keys. An item for which one gives None takes no part in that round.
_ROUNDS: Sequence[Callable[[HeaderItem], Hashable]] = (
    lambda item: (item.path, item.conditions, content(item)),
    lambda item: (item.path, item.conditions, item.head, item.kind, item.is_defined),
    lambda item: (item.path, content(item)),
    lambda item: (item.path, item.conditions, item.head[:3]) if item.kind == "use" else None,
    lambda item: (item.path, item.head, item.kind, item.is_defined),
    lambda item: (item.path, item.parts) if item.parts else None,
    # It may have turned from a macro into a function, or moved to another namespace.
    lambda item: (item.path, item.is_defined) if item.parts else None,
    lambda item: (item.path[-1], item.head) if item.is_defined and item.path[-1] else None,
    lambda item: (item.path, item.kind) if item.kind not in ("function", "use") else None,
    # A member function with other parameters is another symbol, but a C function is not.
    lambda item: (
        (item.path, item.head[item.head.index("(") :]) if item.kind == "function" else None
    ),
    lambda item: item.path if len(item.path) == 1 and item.kind == "function" else None,
    lambda item: (item.path, item.conditions) if item.kind == "use" else None,
)


def pairs(
    old: Sequence[HeaderItem], new: Sequence[HeaderItem]
) -> Iterator[tuple[HeaderItem, HeaderItem | None]]:
    """Yield each old item, with its successor if it has one."""
    for key in _ROUNDS:
        free: dict[Hashable, deque[HeaderItem]] = defaultdict(deque)
        for item in new:
            free[key(item)].append(item)
        left = []
        for item in old:
            if (wanted := key(item)) is None or not free.get(wanted):
                left.append(item)
            else:
                yield item, free[wanted].popleft()
        old, new = left, [item for items in free.values() for item in items]
    yield from ((item, None) for item in old)


def redefinitions(
    paired: Sequence[tuple[HeaderItem, HeaderItem | None]], new: Sequence[HeaderItem]
) -> Iterator[tuple[HeaderItem, HeaderItem]]:
    """Yield each old macro with a further definition that now follows it in its header."""
    predecessors = {id(now): was for was, now in paired if now}
    latest: dict[object, HeaderItem] = {}
    for macro in (item for item in new if item.kind == "macro"):
        if id(macro) in predecessors:
            latest[macro.file, macro.path] = predecessors[id(macro)]
        elif was := latest.get((macro.file, macro.path)):
            yield was, macro
