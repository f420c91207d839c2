"""Tells which unread headers could hide a change between two releases."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Set
from functools import cache

from symtool.model.interface import Unread
from symtool.scanner.headers import text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.macros import reachable
from symtool.scanner.headers.platforms import for_other_platforms
from symtool.scanner.headers.units import Reading
from symtool.system.cache import digest

_DEFINITION = re.compile(r"^[ \t]*#[ \t]*(define|undef)[ \t]+(\w+).*", re.MULTILINE)
# It may name any header.
_COMPUTED_INCLUDE = re.compile(r"#[ \t]*include[ \t]+[A-Za-z_]")
_Declaring = Callable[[Set[str], Set[str]], bool]


def unread_differences(old: Reading, new: Reading, declaring: _Declaring) -> dict[str, Unread]:
    """Return by name each unread header that may mean something else in the other release.

    Comments and spacing do not count, nor do headers for other platforms. `declaring` tells
    whether some headers, given by name and by their words, may declare an export.
    """
    if not old.causes and not new.causes:
        return {}
    before, after = _Texts(old), _Texts(new)
    macros = {name for name, *_ in before.definitions ^ after.definitions}
    differing: dict[str, Unread] = {}
    for reading, own, other in ((old, before, after), (new, after, before)):
        changed = own.depending_on(macros)
        for path in reading.causes.keys() - for_other_platforms(reading):
            if own.may_differ(path, other, changed, declaring):
                differing[reading.parser.included(path)] = reading.causes[path]
    return differing


class _Texts:
    """One release's headers, as they are written."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._sources = sources = reading.sources
        self._words = cache(lambda path: frozenset(text.words(sources.texts.get(path, ""))))
        sound = (parse.files - unit.faults(parse).keys() for unit, parse in reading.units)
        self._read = frozenset().union(*sound)
        self.prints = set(sources.fingerprints.values())
        branches = Branches(sources.texts)
        # Each macro's name, its text, and the conditions under which it has that.
        self.definitions = {
            (found[2], " ".join(found[0].split()), branches.at(path, line).conditions)
            for path, code in sources.texts.items()
            for line, found in text.numbered(_DEFINITION.finditer(code))
        }
        self._whole = {path: self._digest(path, code) for path, code in sources.texts.items()}
        self._code = {p: self._digest(p, _DEFINITION.sub("", c)) for p, c in sources.texts.items()}
        self.unread = {whole for path, whole in self._whole.items() if path not in self._read}
        self.codes = set(self._code.values())

    def _digest(self, path: str, code: str) -> str:
        """Digest the code and the names of the package's files that it includes, since one may have
        gone.
        """
        names = list(map(os.path.basename, (path, *self._sources.includes[path])))
        return digest(names, text.without_spacing(code))

    def depending_on(self, macros: Set[str]) -> set[str]:
        """Return these, and the macros that are defined from them or under a test of them."""
        users = defaultdict(set)
        for name, definition, conditions in self.definitions:
            for word in text.words(" ".join((definition, *map(str, conditions)))):
                users[word].add(name)
        return reachable(macros, lambda name: users.get(name, ()))

    def may_differ(
        self, path: str, other: "_Texts", macros: Set[str], declaring: _Declaring
    ) -> bool:
        """Whether an unread header may mean something else in the other release.

        A change in a header that was read is reported there, unless this one builds on it.
        """
        sources = self._sources
        reached = sources.reach([path])
        if any(_COMPUTED_INCLUDE.search(sources.texts.get(each, "")) for each in reached):
            return True
        if all(sources.fingerprints[each] in other.prints for each in reached):
            return False
        unread = {path, *(reached - self._read)}
        if any(self._whole.get(each) not in other.unread for each in unread):
            return True
        words = frozenset().union(*map(self._words, unread))
        if not macros.isdisjoint(words):
            return True
        has_other_code = any(
            self._code[each] not in other.codes
            or not macros.isdisjoint(text.words(_DEFINITION.sub("", sources.texts[each])))
            for each in reached - unread
        )
        return has_other_code and declaring({self._reading.files.names[p] for p in unread}, words)


def are_same(old: Reading, new: Reading) -> bool:
    """Whether both have the same text, and are read in the same way."""
    return _recipe(old) == _recipe(new)


def _recipe(reading: Reading) -> object:
    prints, parser = reading.sources.fingerprints, reading.parser
    units = [
        unit._replace(headers=tuple(map(prints.__getitem__, unit.headers)))
        for unit, _ in reading.units
    ]
    placeless = parser.files.placeless
    flags = list(map(placeless, parser.flags))
    return parser.target, flags, units, {placeless(path): prints[path] for path in prints}
