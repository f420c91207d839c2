"""The code that headers compile into programs: macros, inline functions and default arguments.

It is read from the text, so it holds what any #if allows.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from symtool.scanner.headers.macros import CALL, DEFINITION, Macros, reachable
from symtool.scanner.headers.text import numbered, words

_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_LITERAL = re.compile(r""""(?:[^"\\\n]++|\\.)*"|'\\?.'""")
_PUNCTUATION = re.compile(r"[;{}]")
# What stands before the brace of a function's body, and of no class or namespace.
_FUNCTION_HEAD = re.compile(r"\)\s*+(?:(?:const|noexcept|override|final|try|[A-Z_]\w*+|&)\s*+)*+$")
_TRAILING_RESULT = re.compile(r"\)[\w\s]*+->")
_SCOPE_HEAD = re.compile(r"\b(?:class|struct|union|namespace)\b[^()]*$|\b(?:class|namespace)\s")
_ASSIGNMENT = re.compile(r"\b(\w++)(?:[\w.\[\]]|->)*+\s*+\|?=(?!=)([^;]*)")
_MEMBER = re.compile(r"(?:->|\.)\s*+(\w+)")


class Snippet(NamedTuple):
    """A macro, an inline function or a declaration with default arguments."""

    name: str
    file: str
    line: int
    text: str


class InlineCode:
    def __init__(self, texts: Mapping[str, str]) -> None:
        """`texts` are the library's own headers without comments, by the name in Type.file."""
        self._texts = texts

    @cached_property
    def macros(self) -> Macros:
        return Macros("\n".join(self._texts.values()), ())

    @cached_property
    def members(self) -> set[str]:
        """The names that follow `.` or `->`."""
        return {name for snippet in self._snippets for name in _MEMBER.findall(snippet.text)}

    def mentions(self, names: Iterable[str]) -> bool:
        return not self._users.keys().isdisjoint(names)

    def handing_on(self, constant: str) -> Iterator[tuple[Snippet, set[str]]]:
        """Each snippet that gives the constant to a function, with the names that it may reach."""
        names = self.macros.leading_to([constant])
        for snippet in sorted({user for name in names for user in self._users.get(name, ())}):
            assigned = _ASSIGNMENT.findall(snippet.text)
            holders = names | {to for to, value in assigned if not names.isdisjoint(words(value))}
            if called := set(_called_with(holders, snippet.text)):
                yield snippet, reachable(called, lambda name: self._callees.get(name, ()))

    @cached_property
    def _snippets(self) -> list[Snippet]:
        snippets = []
        for file, code in self._texts.items():
            code = _LITERAL.sub('""', code)
            for line, macro in numbered(DEFINITION.finditer(code)):
                snippets.append(Snippet(macro[1], file, line, macro[3]))
            snippets += _functions(file, _DIRECTIVE.sub("", code))
        return snippets

    @cached_property
    def _users(self) -> dict[str, list[Snippet]]:
        users = defaultdict(list)
        for snippet in self._snippets:
            for word in set(words(snippet.text)):
                users[word].append(snippet)
        return users

    @cached_property
    def _callees(self) -> dict[str, set[str]]:
        """What each snippet calls with an argument, or is another name for."""
        callees: dict[str, set[str]] = defaultdict(set)
        for name, _, _, text in self._snippets:
            callees[name].update([text.strip()] if text.strip().isidentifier() else ())
            callees[name].update(_called_with(set(words(text)), text))
        return callees


def _called_with(names: Set[str], text: str) -> Iterator[str]:
    for name, arguments in CALL.findall(text):
        if not names.isdisjoint(words(arguments)):
            yield name
            yield from _called_with(names, arguments)


def _functions(file: str, code: str) -> Iterator[Snippet]:
    """The bodies of functions, and the declarations that have default arguments."""
    start = depth = counted = 0
    line, head = 1, ""
    for mark in _PUNCTUATION.finditer(code):
        if depth:
            depth += (mark[0] == "{") - (mark[0] == "}")
        else:
            head = code[start : mark.start()]
            depth = int(mark[0] == "{" and _opens_body(head))
        if depth:
            continue
        # An annotation may come first.
        calls = [c for c in CALL.finditer(head) if not c[1].isupper() and c[1][:2] != "__"]
        if call := next(iter(calls), None) or CALL.search(head):
            line += code.count("\n", counted, start + call.start())
            counted = start + call.start()
            rest = code[start + call.end() : mark.start()] if mark[0] == "}" else ""
            if text := (call[0] if "=" in call[2] else "") + rest:
                yield Snippet(call[1], file, line, text)
        start = mark.end()


def _opens_body(head: str) -> bool:
    is_like_function = _FUNCTION_HEAD.search(head) or _TRAILING_RESULT.search(head)
    return bool(is_like_function) and not _SCOPE_HEAD.search(head.rpartition(">")[2])
