"""The code that headers compile into programs: macros, inline functions and default arguments.

It is read from the text, so it holds what any #if allows.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from symtool.scanner.headers.macros import CALL, Macros, reachable
from symtool.scanner.headers.text import words
from symtool.scanner.headers.written import Written

_ASSIGNMENT = re.compile(r"\b(\w++)(?: (?:\.|->) \w++| \[ \w*+ ?\])* \|?= ([^;]*)")
_GETTER = re.compile(r"\{ return (?:this -> )?(\w+) ; \}")
_MEMBER = re.compile(r"(?:->|\.) (\w+)")


class Snippet(NamedTuple):
    """A macro, an inline function or a declaration with default arguments."""

    name: str
    file: str
    line: int
    text: str


class InlineCode:
    def __init__(self, written: Written) -> None:
        self._written = written

    @cached_property
    def macros(self) -> Macros:
        return Macros("\n".join(self._written.texts.values()), ())

    @cached_property
    def members(self) -> set[str]:
        """The names that follow `.` or `->`."""
        return {name for snippet in self._snippets for name in _MEMBER.findall(snippet.text)}

    @cached_property
    def getters(self) -> dict[tuple[str, str], str]:
        """The functions that only return a data member, by the names of the class
        and the member.
        """
        getters = {}
        for item in (i for i in self._written.items if i.kind == "function" and i.path[1:]):
            if found := _GETTER.fullmatch(" ".join(dict(item.parts).get("body", ()))):
                getters[item.path[-2], found[1]] = item.path[-1]
        return getters

    def mentions(self, names: Iterable[str]) -> bool:
        return not self._users.keys().isdisjoint(names)

    def handing_on(self, constant: str) -> Iterator[tuple[Snippet, set[str]]]:
        """Yield each snippet that gives the constant to a function, with the names that it may
        reach.
        """
        names = self.macros.leading_to([constant])
        for snippet in sorted({user for name in names for user in self._users.get(name, ())}):
            assigned = _ASSIGNMENT.findall(snippet.text)
            holders = names | {to for to, value in assigned if not names.isdisjoint(words(value))}
            if called := set(_called_with(holders, snippet.text)):
                yield snippet, reachable(called, lambda name: self._callees.get(name, ()))

    @cached_property
    def _snippets(self) -> list[Snippet]:
        snippets = []
        for item in (i for i in self._written.items if i.parts and i.kind in ("macro", "function")):
            name, text = item.path[-1].removeprefix("~"), ""
            for label, part in item.parts:
                code = " ".join('""' if word[-1] in "\"'" else word for word in part)
                text += f"{name} ( {code} ) ; " if label.startswith("default") else code
            snippets.append(Snippet(name, item.file, item.first, text))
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
        """Return what each snippet calls with an argument, or is another name for."""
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
