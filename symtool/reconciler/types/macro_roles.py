"""Tells what each macro is for, from its bodies and from where the headers use it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import chain

from symtool.scanner.headers import text
from symtool.scanner.headers.directives import NESTING
from symtool.scanner.headers.items import HeaderItem, Words
from symtool.scanner.headers.macros import reachable

_ATTRIBUTES = ("__attribute__", "__attribute", "__declspec", "_Pragma", "__pragma")
# They change neither what a declaration means to the machine, nor any code.
_SPECIFIERS = {"extern", '"C"', "inline", "__inline", "__inline__", "constexpr", "explicit"}
_SPECIFIERS |= {"override", "register", "__extension__"}
# These attributes change a layout, or the code of a program.
_EFFECTIVE = {"packed", "aligned", "mode", "vector_size", "cleanup", "section", "constructor"}
# These change a layout, a call or an access, and the types that clang gives do not show them.
_UNTYPED = {"scalar_storage_order", "transparent_union", "ms_struct", "gcc_struct", "regparm"}
_UNTYPED |= {"sseregparm", "vector_size", "Atomic", "mutable", "volatile", "union"}


class MacroRoles:
    def __init__(self, old: Sequence[HeaderItem], new: Sequence[HeaderItem]) -> None:
        self._old, self._new = old, new

    def has_changed_test(self, item: HeaderItem) -> bool:
        """Whether an #if around it, or inside it, tests a macro that differs."""
        inner = (word for _, part in item.parts for word in part if word.startswith("#if"))
        return not self._changed.isdisjoint(text.words(" ".join((*item.conditions, *inner))))

    @cached_property
    def _changed(self) -> set[str]:
        """The macros that differ, and those that are defined from them or under a test of them."""
        old, new = (
            {i._replace(first=0, last=0, file="") for i in side if i.kind == "macro"}
            for side in (self._old, self._new)
        )
        users = defaultdict(set)
        for macro in old | new:
            for word in (*macro.parts[0][1], *text.words(" ".join(macro.conditions))):
                users[word].add(macro.path[-1])
        return reachable((macro.path[-1] for macro in old ^ new), lambda name: users.get(name, ()))

    def only_declares(self, old: HeaderItem, new: HeaderItem) -> bool:
        """Whether the macro only makes or chooses declarations, which are compared themselves."""
        name = old.path[-1]
        bodies = [self.plain(part) for item in (old, new) for _, part in item.parts]
        if old.parts != new.parts and bodies[0] == bodies[1]:
            return True
        # A plain number may be for programs too, though the headers only test it.
        is_test = old.head or set(bodies) <= {(), ("1",)}
        if is_test and name in self._in_tests and name not in self._in_code:
            return True
        is_in_heads = name in self._in_heads and name not in self._in_code
        words = set(chain(*bodies))
        # One with parameters may list enumerators or members. Any other only annotates.
        is_declarative = words.isdisjoint("{};") if old.head else all(map(_may_annotate, words))
        return not words or (is_in_heads and is_declarative)

    def declarations_with(self, name: str) -> list[tuple[HeaderItem, HeaderItem]]:
        """Return each old declaration that the macro goes into, with the part that has it."""
        names = reachable([name], lambda used: self._users.get(used, ()))
        return [use for each in names for use in self._in_declarations.get(each, ())]

    @cached_property
    def _in_declarations(self) -> dict[str, list[tuple[HeaderItem, HeaderItem]]]:
        uses = defaultdict(list)
        for item in self._old:
            if item.kind not in ("macro", "unused") and not item.is_member:
                for part in (item, *item.members):
                    for word in self._macros.keys() & part.head:
                        uses[word].append((item, part))
        return uses

    def plain(self, words: Words) -> Words:
        """Return the words without specifiers, attributes and the macros that stand for them."""
        return _without_annotations(words, self._annotations)

    @cached_property
    def _annotations(self) -> set[str]:
        known: set[str] = set()
        pending = dict(self._macros)
        while more := {
            name
            for name, bodies in pending.items()
            if not any(_without_annotations(body, known) for body in bodies)
        }:
            known |= more
            pending = {n: self._macros[n] for m in more for n in self._users[m] if n not in known}
        return known

    @cached_property
    def _macros(self) -> dict[str, list[Words]]:
        """The bodies that each has in either release."""
        bodies = defaultdict(list)
        for item in (*self._old, *self._new):
            if item.kind == "macro":
                bodies[item.path[-1]].append(item.parts[0][1])
        return dict(bodies)

    @cached_property
    def _users(self) -> dict[str, set[str]]:
        users = defaultdict(set)
        for name, bodies in self._macros.items():
            for word in {word for body in bodies for word in body} & self._macros.keys():
                users[word].add(name)
        return users

    def _expanded(self, words: Set[str]) -> set[str]:
        return reachable(words, lambda name: (w for b in self._macros.get(name, ()) for w in b))

    @cached_property
    def _in_heads(self) -> set[str]:
        return self._expanded(self._in_declarations.keys())

    @cached_property
    def _in_tests(self) -> set[str]:
        tests = {test for item in self._old for test in item.conditions}
        return set(text.words(" ".join(tests)))

    @cached_property
    def _in_code(self) -> set[str]:
        items = (item for item in self._old if item.kind != "macro")
        parts = (part for item in items for _, part in item.parts)
        # No parse lays a template out, so its members count as code.
        members = (m.head for item in self._old if item.is_template for m in item.members)
        return self._expanded(set(chain(*parts, *members)))

    @cached_property
    def function_writers(self) -> set[str]:
        """The macros that write a function's body."""
        has_body = re.compile(r"\) (\w+ )*\{").search
        writing = (
            n for n, bodies in self._macros.items() if any(has_body(" ".join(b)) for b in bodies)
        )
        return reachable(writing, lambda name: self._users.get(name, ()))


def untyped(words: Words) -> set[str]:
    """Return the attributes and qualifiers that matter, though no type shows them."""
    return _UNTYPED.intersection(word.strip("_") for word in words)


def _may_annotate(word: str) -> bool:
    return word.isidentifier() or word in ("(", ")", ",", "#", "##") or word[0] == '"'


def _without_annotations(words: Words, macros: Set[str]) -> Words:
    plain: list[str] = []
    for group in _grouped(words, macros):
        is_dropped = group[1:] or group[0] in _SPECIFIERS or group[0] in macros
        is_effective = group[0] not in macros and any(w.strip("_") in _EFFECTIVE for w in group)
        plain += group if is_effective or not (is_dropped or group[0].startswith("#if")) else ()
    return tuple(plain)


def _grouped(words: Words, macros: Set[str]) -> Iterator[list[str]]:
    """Yield each attribute or such macro with its arguments, and each other word by itself."""
    group, depth = list[str](), 0
    for word, following in zip(words, (*words[1:], ""), strict=False):
        group.append(word)
        depth += NESTING.get(word, 0) if group[1:] or word == following == "[" else 0
        has_arguments = following == "(" and (word in macros or word in _ATTRIBUTES)
        if depth <= 0 and not (has_arguments and not group[1:]):
            yield group
            group, depth = [], 0
    yield from ([word] for word in group)
