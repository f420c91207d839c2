"""Chooses the exports that a library can do without, and the patterns that tell them apart.

A pattern is the start of a mangled name, up to its parameters or template arguments: that much
is the same on every architecture.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from symtool.cxx.names import MANGLED_PREFIX, Entity
from symtool.model.build import Export
from symtool.model.interface import QualifiedName
from symtool.reconciler.interface.classify import RUST_FAMILIES, Judgement

_COMPONENT = re.compile(r"S[tabsiod]|(\d{1,4})|[CD](?=[0-5I])|[a-z][a-zA-Z]")
_SMALLEST_FAMILY = 3
_DISPENSABLE = ("private", "templinst", "lambda", "inline")
# What other architectures may have in place of a type in a mangled name.
_OF_64_BIT = {"m": "[jmy]", "l": "[ilx]", **dict.fromkeys(("e", "g", "u9__ieee128"), "*[eg8]")}
_OF_32_BIT = {**_OF_64_BIT, "j": "[jm]", "i": "[il]", "y": "[my]", "x": "[lx]"}
_VA_LIST = r"P13__va_list_tag|St9__va_list"


class Pattern(NamedTuple):
    text: str
    # The C++ scope or function that it stands for.
    path: QualifiedName = ()
    is_glob: bool = True


class Names:
    """A set of symbol names, without versions, that patterns can be tried on."""

    def __init__(self, names: Iterable[str]) -> None:
        self._sorted = sorted(set(names))

    def matching(self, pattern: Pattern) -> Iterator[str]:
        head = re.split(r"[*[]", pattern.text)[0] if pattern.is_glob else pattern.text
        rest = (self._sorted[i] for i in range(bisect_left(self._sorted, head), len(self._sorted)))
        for name in takewhile(lambda name: name.startswith(head), rest):
            if fnmatchcase(name, pattern.text) if pattern.is_glob else name == head:
                yield name

    def has_match(self, pattern: Pattern) -> bool:
        return any(self.matching(pattern))


def can_go(symbol: str, export: Export, entity: Entity, judgement: Judgement) -> bool:
    """Whether the export may be hidden.

    Vtables, typeinfo and the statics of inline code may not, as a program must have one of each.
    """
    if judgement.family in RUST_FAMILIES:
        return True
    if judgement.declared == "inline" or judgement.tag not in _DISPENSABLE:
        return False
    if export.type in ("FUNC", "IFUNC") or not symbol.startswith("_Z"):
        return True
    is_shared = entity.is_of_type or entity.is_local or entity.is_template
    return judgement.tag == "private" and export.binding == "GLOBAL" and not is_shared


def cover(
    paths: dict[str, QualifiedName],
    others: Names,
    is_allowed: Callable[[str, Pattern], bool] = lambda name, pattern: True,
) -> list[Pattern]:
    """Return the widest allowed patterns that match the keys of `paths` and none of `others`."""
    names = Names(paths)
    chosen: list[Pattern] = []
    covered: set[str] = set()
    for name in sorted(paths):
        if name in covered:
            continue
        globs = _cxx_globs(name, paths[name]) if name.startswith("_Z") else _c_globs(name, names)
        for pattern in (*globs, Pattern(name, is_glob=False)):
            if not others.has_match(pattern) and is_allowed(name, pattern):
                chosen.append(pattern)
                covered.update(names.matching(pattern))
                break
    return chosen


def matched(patterns: Collection[Pattern], names: Names) -> set[str]:
    return {name for pattern in patterns for name in names.matching(pattern)}


def portable(exact: Pattern, demangled: str, is_32_bit: bool) -> Pattern:
    """Return a glob that also matches what a C++ name is on other architectures."""
    start = re.match(MANGLED_PREFIX, exact.text)
    if not start or not re.fullmatch(r"\w+", exact.text, re.ASCII):
        return exact
    counterparts = _OF_32_BIT if is_32_bit else _OF_64_BIT
    identifiers = (f"{len(word)}{word}" for word in re.findall(r"\w+", demangled))
    token = rf"({_VA_LIST}).*|u9__ieee128|{'|'.join(identifiers)}|S[a-z]|D[a-z]|."

    def varied(part: re.Match[str]) -> str:
        # The types after a va_list are numbered differently too.
        return "*" if part[1] else counterparts.get(part[0], part[0])

    text = _any_offsets(start[0]) + re.sub(token, varied, exact.text[start.end() :])
    return exact if text == exact.text else Pattern(text)


def _any_offsets(prefix: str) -> str:
    """Replace a thunk's offsets by wildcards, since they differ between architectures."""
    return re.sub(r"n?\d[\d_n]*", "*_", prefix)


def _c_globs(name: str, names: Names) -> Iterator[Pattern]:
    for boundary in re.finditer(r"(?<=[A-Za-z0-9]{2})_|(?<=[a-z]{2})(?=[A-Z])", name):
        pattern = Pattern(f"{name[: boundary.end()]}*")
        if name.isidentifier() and name.isascii():
            family = zip(range(_SMALLEST_FAMILY), names.matching(pattern), strict=False)
            if len(list(family)) == _SMALLEST_FAMILY:
                yield pattern


def _cxx_globs(name: str, path: QualifiedName) -> Iterator[Pattern]:
    start = re.match(MANGLED_PREFIX, name)
    assert start, "every part of the pattern after _Z is optional"
    special, is_local, is_nested = start.groups("")
    text, position = f"_Z{_any_offsets(special)}{is_local}", start.end()
    if special or is_local:
        yield Pattern(f"_Z{special[:2]}{is_local}*")
    text += is_nested
    depth = 0
    while (part := _COMPONENT.match(name, position)) and depth < len(path):
        end = part.end() + int(part[1] or 0)
        if not name[position:end].isascii():
            return
        text, position = text + name[position:end], end
        # Sa, Ss and their like stand for a class of std.
        depth += 2 if part[0][0] == "S" and part[0] != "St" else 1
        yield Pattern(f"{text}*", path[:depth])
