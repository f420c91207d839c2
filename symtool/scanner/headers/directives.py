"""Sorts a header's tokens into macros and code, keeping every branch of each #if."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from symtool.scanner.headers.branches import Nesting, Test
from symtool.scanner.headers.text import CONDITIONAL
from symtool.scanner.headers.tokens import Line

NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    text: str
    line: int
    # What a program on Debian must meet for the compiler to see it.
    conditions: tuple[str, ...]


class Stream(NamedTuple):
    """A header's tokens, sorted by how they are to be read."""

    # Every branch in turn, so that the brackets match.
    code: list[Token]
    # What follows each #define.
    macros: list[list[Token]]
    # Each branch that opens or closes a bracket which an earlier branch already has.
    alternatives: list[list[Token]]
    # What no program on Debian can switch on.
    unused: list[Token]
    # Each #pragma pack.
    packings: list[list[Token]]


def stream_of(lines: Sequence[Line]) -> Stream:
    stream, nesting, depth, guard = Stream([], [], [], [], []), Nesting(), 0, -1
    # By line, the depth of brackets at each #if, and where the code of each branch goes.
    depths, lists = dict[int, int](), {0: stream.code}
    for index, line in enumerate(lines):
        words, number, branch = [text for text, _ in line], line[0][1], nesting.branch
        if words[0] == "#" and (found := CONDITIONAL.match(" ".join(words))):
            following = [text for text, _ in lines[index + 1][:4]] if index + 1 < len(lines) else []
            macro = "".join(following[2:3]) if following[:2] == ["#", "define"] else ""
            outer, branch = branch, nesting.follow(number, found[1], found[2], macro)
            if branch.start == number:
                is_guard = branch.tests == outer.tests and len(following) == 3
                guard, into = index + 1 if is_guard else guard, lists[branch.within[-1]]
                if into is stream.code and depths.setdefault(branch.opened, depth) != depth:
                    stream.alternatives.append(into := [])
                lists[number] = into
            continue
        conditions = () if branch.is_unused else _open_conditions(branch.tests)
        tokens = [Token(text, at, conditions) for text, at in line]
        if branch.is_unused:
            stream.unused.extend(tokens)
        elif words[:2] == ["#", "define"] and words[2:] and index != guard:
            stream.macros.append(tokens[2:])
        elif words[:3] == ["#", "pragma", "pack"]:
            stream.packings.append(tokens)
        elif words[0] != "#":
            lists[branch.start].extend(tokens)
            if lists[branch.start] is stream.code:
                depth += sum(NESTING.get(word, 0) for word in words)
    return stream


@lru_cache(maxsize=1)
def _open_conditions(tests: tuple[Test, ...]) -> tuple[str, ...]:
    return tuple(str(test) for test in tests if test.on_debian is None)
