"""Under which #if each line of the headers stands. clang shows only the branch that it took."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from symtool.scanner.headers import text
from symtool.scanner.headers.macros import reachable

# The macros by which compilers tell a system that is not Debian.
OTHER_SYSTEM = (
    r"_WIN(32|64|32_WCE)|_MSC_VER|_M_[A-Z0-9]+|_AIX|__(APPLE|MACH|CYGWIN|MINGW(32|64)|ANDROID"
    r"|EMSCRIPTEN|HAIKU|QNX|(Free|Net|Open)BSD|DragonFly|FreeBSD_kernel|GNU|sun|hpux)(__)?"
)
_ALWAYS_DEFINED = ("1", "__GNUC__", "__linux__", "__linux", "__unix__", "__ELF__")
_TOKEN = re.compile(r"\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_DEFINED = re.compile(r"\bdefined \( (\w+) \)")
_NEGATED = re.compile(r"! ((?:defined )?\w+)")
# Real headers stay far below these. They keep the work linear.
_LONGEST_TEST, _DEEPEST = 200, 32


class Test(NamedTuple):
    """The expression of an #if or #elif, and what it must give."""

    # Its tokens, with a space between them. An #ifdef reads as `defined M`.
    expression: str
    holds: bool = True

    def __str__(self) -> str:
        is_simple = _NEGATED.fullmatch(f"! {self.expression}")
        negated = f"!{self.expression}" if is_simple else f"!({self.expression})"
        return (self.expression if self.holds else negated).replace("! ", "!")

    @property
    def negated(self) -> "Test":
        return self._replace(holds=not self.holds)

    @property
    def on_debian(self) -> bool | None:
        """Whether it is met by every program on Debian or by none. None if it can be either."""
        truth = _truth_of(self.expression)
        return None if truth is None else truth == self.holds


class Branch(NamedTuple):
    # The lines of its #if, #elif or #else, and of the #if that those belong to.
    start: int = 0
    opened: int = 0
    # What holds in it, the outermost first. An include guard is no test.
    tests: tuple[Test, ...] = ()
    # The starts of the branches around it.
    within: tuple[int, ...] = ()
    # Whether no program on Debian can switch it on.
    is_unused: bool = False

    @property
    def conditions(self) -> frozenset[Test]:
        """Return what a C++ program must meet to see it."""
        return frozenset(self.tests) - {Test("defined __cplusplus"), Test("__cplusplus")}

    @property
    def tested(self) -> frozenset[str]:
        """The macros in its conditions."""
        return frozenset(text.words(" ".join(test.expression for test in self.conditions)))


class Nesting:
    """Follows one header's conditionals in turn, without obeying them."""

    def __init__(self) -> None:
        self.branch = Branch()
        # For each open #if, the branch around it, and that once its branches so far have failed.
        self._open: list[tuple[Branch, Branch]] = []

    def follow(self, line: int, keyword: str, expression: str, next_macro: str) -> Branch:
        """Return the branch after a conditional.

        `next_macro` is what the next line defines, or "".
        """
        if keyword.startswith("if"):
            within = (*self.branch.within[-_DEEPEST:], self.branch.start)
            self._open.append((self.branch, self.branch._replace(opened=line, within=within)))
        if not self._open:
            return self.branch
        outer, otherwise = self._open.pop()
        self.branch = outer if keyword == "endif" else otherwise._replace(start=line)
        if keyword not in ("else", "endif"):
            test = _test(keyword, expression)
            is_guard = keyword.startswith("if") and test == Test(f"defined {next_macro}", False)
            self.branch = self.branch if is_guard else _under(self.branch, test)
            otherwise = _under(otherwise, test.negated)
        self._open += [(outer, otherwise)] if keyword != "endif" else ()
        return self.branch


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
        """Return the header's text, with the lines of the branches that start there left empty."""
        lines, changes = self._texts[header].split("\n"), self._changes(header)
        for (start, branch), (end, _) in pairwise([*changes, (len(lines), Branch())]):
            if branch.start in starts:
                lines[start:end] = [""] * (end - start)
        return "\n".join(lines)

    def _brought_by(self, header: str, conditions: frozenset[Test]) -> set[str]:
        """Return all the headers that this one is sure to bring in, where these hold."""
        return reachable(
            [header],
            lambda outer: (inner for inner, needs in self.includes(outer) if needs <= conditions),
        )

    def _resolved_includes(self, header: str) -> Iterator[tuple[str, frozenset[Test]]]:
        for line, include in text.numbered(text.INCLUDE.finditer(self._texts[header])):
            for inner in self._meant(include[1], header):
                yield inner, self.at(header, line).conditions


def changes_in(code: str) -> Iterator[tuple[int, Branch]]:
    """Yield line 0 and each conditional's line, with the branch that the following lines are in."""
    nesting = Nesting()
    yield 0, nesting.branch
    for line, directive in text.numbered(text.CONDITIONAL.finditer(code)):
        following = text.NEXT_DEFINITION.match(code, directive.end())
        yield (
            line,
            nesting.follow(line, directive[1], directive[2], following[1] if following else ""),
        )


def _split(words: Iterable[str], separator: str) -> list[list[str]]:
    """Split the words at each separator that stands outside all parentheses."""
    parts: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _test(keyword: str, expression: str) -> Test:
    words = _TOKEN.findall(expression)
    if keyword.endswith("def"):
        return Test(" ".join(("defined", *words[:1])), not keyword.endswith("ndef"))
    spelled = _DEFINED.sub(r"defined \1", " ".join(words))
    return Test(negated[1], False) if (negated := _NEGATED.fullmatch(spelled)) else Test(spelled)


def _under(branch: Branch, test: Test) -> Branch:
    tests = (*branch.tests[-2 * _DEEPEST :], test)
    return branch._replace(tests=tests, is_unused=branch.is_unused or test.on_debian is False)


@lru_cache(maxsize=4096)
def _truth_of(expression: str) -> bool | None:
    return _truth(words) if len(words := expression.split()) < _LONGEST_TEST else None


def _truth(test: Sequence[str]) -> bool | None:
    for operator, decisive in (("||", True), ("&&", False)):
        if len(terms := _split(test, operator)) > 1:
            truths = set(map(_truth, terms))
            return decisive if decisive in truths else None if None in truths else not decisive
    if test[:1] == ["("] and _split(test, ")")[1:] == [[]]:
        return _truth(test[1:-1])
    first, *rest = [word for word in test if word not in ("defined", "(", ")")] or [""]
    if test[:1] == ["!"] and (len(rest) == 1 or test[1:2] == ["("]):
        return None if (truth := _truth(test[1:])) is None else not truth
    if first == "0" or re.fullmatch(OTHER_SYSTEM, first):
        return False if re.fullmatch(r"(>=?[1-9]\d*)?", "".join(rest)) else None
    return True if first in _ALWAYS_DEFINED and not rest else None
