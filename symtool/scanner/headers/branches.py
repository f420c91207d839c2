"""Under which #if each line of the headers stands, and which headers always come with which."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Set
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from symtool.scanner.headers import text
from symtool.scanner.headers.macros import reachable

_GUARD = re.compile(r"#\s*if(?:ndef|\s*!\s*defined)[ \t(]+(\w+)[ \t)]*\n\s*#\s*define\s+\1\b")
# Real headers stay far below. It keeps the work linear.
_DEEPEST = 32


class Branch(NamedTuple):
    # The line of its #if, #elif or #else.
    start: int
    # What holds in it, and in the branches around it. An include guard is no condition. Each is
    # the tests of one #if so far, each after a semicolon, as in ";def A; B > 1".
    conditions: frozenset[str]
    # The starts of the branches around it.
    within: tuple[int, ...] = ()


_TOP = Branch(0, frozenset())


class Branches:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """`texts` are by the header's name."""
        self._texts = texts
        self._meant = text.Includes(texts).meant
        self._changes = cache(lambda header: list(changes_in(texts.get(header, ""))))
        self.includes = cache(lambda header: list(self._resolved_includes(header)))
        self.brought_by = cache(self._brought_by)

    def at(self, header: str, line: int) -> Branch:
        changes = self._changes(header)
        return changes[bisect_right(changes, line, key=lambda change: change[0]) - 1][1]

    def outside(self, header: str, starts: Set[int]) -> str:
        """The header's text, with the lines of the branches that start there left empty."""
        lines, changes = self._texts[header].split("\n"), self._changes(header)
        for (start, branch), (end, _) in pairwise([*changes, (len(lines), _TOP)]):
            if branch.start in starts:
                lines[start:end] = [""] * (end - start)
        return "\n".join(lines)

    def _brought_by(self, header: str, conditions: frozenset[str]) -> set[str]:
        """The headers that this one is sure to include, directly or not, where these hold."""
        return reachable(
            [header],
            lambda outer: (inner for inner, needs in self.includes(outer) if needs <= conditions),
        )

    def _resolved_includes(self, header: str) -> Iterator[tuple[str, frozenset[str]]]:
        for line, include in text.numbered(text.INCLUDE.finditer(self._texts[header])):
            for inner in self._meant(include[1], header):
                yield inner, self.at(header, line).conditions


def changes_in(code: str) -> Iterator[tuple[int, Branch]]:
    """Line 0 and each conditional's line, with the branch that the following lines stand in."""
    yield 0, _TOP
    # For each open #if, the branch around it and its tests so far.
    open_ifs: list[tuple[Branch, str]] = []
    branch = _TOP
    given = {";def__cplusplus", ";__cplusplus"}
    given.update(f";{no}def{guard}" for guard in _GUARD.findall(code) for no in "n!")
    for line, directive in text.numbered(text.CONDITIONAL.finditer(code)):
        word, test = directive[1], (directive[2] or "") + " " + " ".join(directive[3].split())
        outer, earlier = open_ifs.pop() if open_ifs and word != "if" else (branch, "")
        branch = outer
        if word != "endif":
            tests = f"{earlier[:1000]};{test}"
            open_ifs.append((outer, tests))
            is_given = re.sub(r"[\s()]|(?<=\bdef)ined\b", "", tests) in given
            if len(outer.within) < _DEEPEST:
                conditions = outer.conditions if is_given else outer.conditions | {tests}
                branch = Branch(line, conditions, (*outer.within, outer.start))
        yield line, branch
