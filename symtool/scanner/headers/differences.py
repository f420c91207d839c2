"""Tells which unread headers could hide a change between two releases."""

import re
from collections import defaultdict
from collections.abc import Iterable

from symtool.model.interface import Unread
from symtool.scanner.headers.sources import Sources
from symtool.scanner.headers.units import Reading

# It may name any header.
_COMPUTED_INCLUDE = re.compile(r"#[ \t]*include[ \t]+[A-Za-z_]")


def unread_differences(old: Reading, new: Reading) -> dict[str, Unread]:
    """By name, with its cause, each unread header that is not the same in both releases.

    What it includes of the package's counts as part of it. Comments and spacing do not.
    """
    if not old.causes and not new.causes:
        return {}
    old_prints, new_prints = old.sources.fingerprints, new.sources.fingerprints
    shared = set(old_prints.values()) & set(new_prints.values())
    differing: dict[str, Unread] = {}
    for reading, prints in ((old, old_prints), (new, new_prints)):
        edited = [path for path in prints if prints[path] not in shared]
        texts = reading.sources.texts if edited else {}
        edited += [path for path in texts if _COMPUTED_INCLUDE.search(texts[path])]
        changed = _includers(reading.sources, edited)
        name = reading.parser.included
        differing |= {name(path): why for path, why in reading.causes.items() if path in changed}
    return differing


def are_same(old: Reading, new: Reading) -> bool:
    """Whether both have the same text, and are read in the same way."""
    return _recipe(old) == _recipe(new)


def _recipe(reading: Reading) -> object:
    prints, parser = reading.sources.fingerprints, reading.parser
    units = [
        unit._replace(headers=tuple(map(prints.__getitem__, unit.headers)))
        for unit, _ in reading.units
    ]
    homes = "|".join(map(re.escape, parser.files.folders))
    flags = [re.sub(homes, "", flag) for flag in parser.flags]
    return parser.target, flags, units, {re.sub(homes, "", path): prints[path] for path in prints}


def _includers(sources: Sources, paths: Iterable[str]) -> set[str]:
    """These files, and all that lead to them."""
    included_by = defaultdict(list)
    for includer, included in sources.includes.items():
        for path in included:
            included_by[path].append(includer)
    reached = set(paths)
    frontier = list(reached)
    while frontier:
        outer = set(included_by[frontier.pop()]) - reached
        reached |= outer
        frontier += outer
    return reached
