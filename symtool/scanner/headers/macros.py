"""What macros could make of the headers' text, under any #if. Nothing here expands one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from symtool.scanner.headers.text import ARGUMENTS, CONDITIONAL, DEFINITION, words

CALL = re.compile(rf"\b(\w++)\s*+\(({ARGUMENTS})\)")
_LATER_ARGUMENTS = re.compile(rf"\s*+\({ARGUMENTS}\)")
# Not `, ## __VA_ARGS__`, which only drops a comma.
_PASTE = re.compile(r"\b\w++(?:[ \t]*+##[ \t]*+\w++)+")
_MACRO_CALL = re.compile(r"\b((?=\w*_)[A-Z_][A-Z0-9_]++) ?\(\s*+\w++\s*+(?:,\s*+\w++\s*+)*\)")
# They join strings into a symbol's name.
_LABELS = frozenset(("asm", "__asm", "__asm__", "weakref", "__weakref__"))
_SHORTEST_STEM = 3


class Macro(NamedTuple):
    parameters: frozenset[str] | None
    body: str


Definitions = dict[str, set[Macro]]


class Macros:
    def __init__(self, own_text: str, dependencies: Iterable[Definitions]) -> None:
        """`dependencies` are of the other headers that the library's own include."""
        self._text = own_text
        self.mentions = Counter(words(own_text))
        self.own = definitions_in(own_text)
        foreign: dict[str, set[Macro]] = defaultdict(set)
        for name, macros in (item for header in dependencies for item in header.items()):
            foreign[name] |= macros

        def named_in(name: str) -> list[str]:
            return [word for macro in foreign.get(name, ()) for word in words(macro.body)]

        used = reachable(self.mentions, named_in) & foreign.keys()
        self.definitions = {
            name: self.own.get(name, set()) | foreign.get(name, set())
            for name in used | self.own.keys()
        }

    def expansions(self, names: Iterable[str], known: set[str]) -> set[str]:
        """The names, and every word that they could turn into, but for the `known`.

        Those are added to `known`, which keeps many uses of a long chain of macros linear.
        """
        new = reachable(set(names) - known, lambda name: set(self._body_words(name)) - known)
        known |= new
        return new

    def leading_to(self, names: Iterable[str]) -> set[str]:
        """The names, and every macro that could turn into one of them."""
        return reachable(names, lambda name: self._users.get(name, ()))

    def _body_words(self, name: str) -> list[str]:
        return [word for macro in self.definitions.get(name, ()) for word in words(macro.body)]

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        users = defaultdict(set)
        for name in self.definitions:
            for word in self._body_words(name):
                users[word].add(name)
        return users

    def pieces(self) -> tuple[frozenset[str], frozenset[str]]:
        """Return what ## and asm labels can join into names, and what a program can add to."""
        operands: dict[str, set[str]] = defaultdict(set)
        joins = list(self._joins(DEFINITION.sub("", self._text), frozenset()))
        left_open = []
        for name, macros in self.definitions.items():
            is_for_programs = self.mentions[name] == len(self.own.get(name, ())) > 0
            for macro in macros:
                parameters = macro.parameters or frozenset()
                own_joins = list(self._joins(macro.body, parameters))
                joins += [join - parameters for join in own_joins]
                left_open += [
                    j - parameters for j in own_joins if is_for_programs and j & parameters
                ]
                joined = own_joins if name in self._joiners else [_tokens(macro.body)]
                operands[name] |= set().union(*joined) - parameters
        operand_of = defaultdict(list)
        for name, tokens in operands.items():
            for token in tokens:
                operand_of[token].append(name)
        pieces = reachable(set().union(*joins), lambda token: operands.get(token, ()))
        chosen = reachable(filter(self._is_left_to_programs, pieces), operand_of.__getitem__)
        left_open += [join for join in joins if not chosen.isdisjoint(join)]
        stems = reachable(set().union(*left_open), lambda token: operands.get(token, ()))
        stems -= self.definitions.keys() | _LABELS
        return frozenset(pieces), frozenset(s for s in stems if len(s) >= _SHORTEST_STEM)

    @cached_property
    def _joiners(self) -> set[str]:
        """The macros whose arguments may become part of a name."""
        pasting = (
            n for n, ms in self.definitions.items() if any(_PASTE.search(m.body) for m in ms)
        )
        return {
            name
            for name in self.leading_to([*pasting, *_LABELS, *self._unknown])
            # One without parameters can be another name for one that has them.
            if not all(
                macro.parameters is None and macro.body.endswith(")")
                for macro in self.definitions.get(name, [Macro(None, "")])
            )
        }

    def _joins(self, text: str, parameters: Set[str]) -> Iterator[set[str]]:
        """The tokens of each place where some may be joined."""
        yield from map(_tokens, _PASTE.findall(text) if "##" in text else ())
        for call in CALL.finditer(text):
            name, arguments = call.groups()
            is_macro = name in self.definitions
            if name in _LABELS and ":" in arguments:
                continue
            # A list macro is given the macro to apply, and calls its parameter.
            if (
                name in self._joiners
                or name in parameters
                or (is_macro and not self._joiners.isdisjoint(words(arguments)))
            ):
                yield _tokens(call[0])
                # What it makes may be a macro's name.
                if later := _LATER_ARGUMENTS.match(text, call.end()):
                    yield _tokens(later[0])
            elif "(" in arguments:
                yield from self._joins(arguments, parameters)

    def _is_left_to_programs(self, token: str) -> bool:
        """Whether the headers test the macro, or leave it to a program to define."""
        if token.startswith("_"):
            return token in self._unknown
        is_named_as_macro = re.fullmatch(r"[A-Z][A-Z0-9_]+[A-Z0-9]", token)
        is_undefined = token in self.mentions and token not in self.definitions
        return token in self._tested or bool(is_named_as_macro and is_undefined)

    @cached_property
    def _unknown(self) -> set[str]:
        """The undefined names that are called like macros, and so may paste tokens."""
        return set(_MACRO_CALL.findall(self._text)) - self.definitions.keys()

    @cached_property
    def _tested(self) -> set[str]:
        return set(words(" ".join(test for *_, test in CONDITIONAL.findall(self._text)))) - {
            "defined"
        }


def reachable(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    reached = set(start)
    frontier = set(reached)
    while frontier := {after for name in frontier for after in following(name)} - reached:
        reached |= frontier
    return reached


def definitions_in(text: str) -> Definitions:
    definitions = defaultdict(set)
    for name, listed, body in DEFINITION.findall(text):
        parameters = frozenset((*words(listed), "__VA_ARGS__")) if listed else None
        definitions[name].add(Macro(parameters, body.strip()))
    return dict(definitions)


def _tokens(text: str) -> set[str]:
    """Return the words that could be joined into a name.

    A string with a space in it is prose, and no part of a name.
    """
    text = re.sub(r'"[^"\n]*"', lambda string: "" if " " in string[0] else string[0], text)
    return set(re.findall(r"\w+", text))
