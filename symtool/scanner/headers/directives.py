"""Follows a header's directives without obeying them, so that every branch is kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symtool.scanner.headers.tokens import Line

# The macros by which compilers tell a system that is not Debian.
OTHER_SYSTEM = (
    r"_WIN(32|64|32_WCE)|_MSC_VER|_M_[A-Z0-9]+|_AIX|__(APPLE|MACH|CYGWIN|MINGW(32|64)|ANDROID"
    r"|EMSCRIPTEN|HAIKU|QNX|(Free|Net|Open)BSD|DragonFly|FreeBSD_kernel|GNU|sun|hpux)(__)?"
)
_ALWAYS_DEFINED = ("1", "__GNUC__", "__linux__", "__linux", "__unix__", "__ELF__")
NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# Real headers stay far below these. They keep the work linear.
_LONGEST_TEST, _DEEPEST = 200, 32


class Token(NamedTuple):
    text: str
    line: int
    # What must hold for the compiler to see it. An include guard is no condition.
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


@dataclass
class _Taken:
    conditions: tuple[str, ...] = ()
    # Where its code goes, if it is an alternative.
    into: list[Token] | None = None
    is_unused: bool = False


@dataclass
class _If:
    outer: _Taken
    depth: int
    # That none of the earlier branches was taken.
    otherwise: str = ""
    is_settled: bool = False


def stream_of(lines: Sequence[Line]) -> Stream:
    stream = Stream([], [], [], [])
    open_ifs: list[_If] = []
    branch, depth, guard = _Taken(), 0, -1
    for index, line in enumerate(lines):
        word = line[1][0] if line[0][0] == "#" and line[1:] else ""
        if word in ("if", "ifdef", "ifndef"):
            open_ifs.append(_If(branch, depth))
            if _is_guard(line, lines[index + 1 : index + 2]):
                guard = index + 1 if len(lines[index + 1]) == 3 else guard
                continue
        if word.startswith(("if", "el")) and open_ifs:
            branch = _next_branch(open_ifs[-1], _test(line), depth, stream)
        elif word == "endif" and open_ifs:
            branch = open_ifs.pop().outer
        elif branch.is_unused:
            stream.unused.extend(Token(*token, ()) for token in line)
        elif word == "define" and line[2:] and index != guard:
            stream.macros.append([Token(*token, branch.conditions) for token in line[2:]])
        elif line[0][0] != "#":
            tokens = [Token(text, number, branch.conditions) for text, number in line]
            (stream.code if branch.into is None else branch.into).extend(tokens)
            depth += sum(NESTING.get(text, 0) for text, _ in line) if branch.into is None else 0
    return stream


def _is_guard(line: Line, following: Sequence[Line]) -> bool:
    test = [word for word in _test(line) if word not in ("(", ")")]
    defined = [text for text, _ in following[0][:3]] if following else []
    return test[:2] == ["!", "defined"] and defined == ["#", "define", *test[2:]]


def _test(line: Line) -> list[str]:
    word, *rest = (text for text, _ in line[1:])
    if word.endswith("def"):
        return [*["!"] * word.endswith("ndef"), "defined", *rest[:1]]
    return ["1"] if word == "else" else rest


def _next_branch(opened: _If, test: list[str], depth: int, stream: Stream) -> _Taken:
    outer, truth = opened.outer, _truth(test) if len(test) < _LONGEST_TEST else None
    if outer.is_unused or opened.is_settled or truth is False:
        return _Taken(is_unused=True)
    written = "" if truth else " ".join(test).replace("! ", "!")
    condition = " && ".join(filter(None, (opened.otherwise, written)))
    opened.is_settled = bool(truth)
    opened.otherwise = " && ".join(filter(None, (opened.otherwise[:1000], f"!({written})")))
    into = outer.into
    if into is None and depth != opened.depth:
        stream.alternatives.append(into := [])
    return _Taken((*outer.conditions[-_DEEPEST:], *filter(None, [condition])), into)


def _truth(test: list[str]) -> bool | None:
    """What an #if gives for every program on Debian, or None if it can give either."""
    for operator, decisive in (("||", True), ("&&", False)):
        if len(terms := split(test, operator)) > 1:
            truths = set(map(_truth, terms))
            return decisive if decisive in truths else None if None in truths else not decisive
    if test[:1] == ["("] and split(test, ")")[1:] == [[]]:
        return _truth(test[1:-1])
    first, *rest = [word for word in test if word not in ("defined", "(", ")")] or [""]
    if test[:1] == ["!"] and (len(rest) == 1 or test[1:2] == ["("]):
        return None if (truth := _truth(test[1:])) is None else not truth
    if first == "0" or re.fullmatch(OTHER_SYSTEM, first):
        return False if re.fullmatch(r"(>=?[1-9]\d*)?", "".join(rest)) else None
    return True if first in _ALWAYS_DEFINED and not rest else None


def split(words: Sequence[str], separator: str) -> list[list[str]]:
    """Split the words at each separator that stands outside all brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += NESTING.get(word, 0)
        if word == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts
