"""Gives every difference in the text of the headers a rule. What none explains needs review."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from symtool.model.causes import Cause, effect_of, identify
from symtool.reconciler.types import pairing
from symtool.scanner.headers import text
from symtool.scanner.headers.directives import NESTING
from symtool.scanner.headers.items import HeaderItem, Words
from symtool.scanner.headers.macros import reachable
from symtool.scanner.headers.written import Written
from symtool.system.text import shared_start

_ATTRIBUTES = ("__attribute__", "__attribute", "__declspec", "_Pragma", "__pragma", "[")
# They change neither what a declaration means to the machine, nor any code.
_SPECIFIERS = {"extern", '"C"', "inline", "__inline", "__inline__", "constexpr", "explicit"}
_SPECIFIERS |= {"override", "register", "__extension__"}
# A type, the name of a variable, and what follows its declaration.
_LOCAL = re.compile(
    r"(?:int|long|short|char|unsigned|float|double|bool|auto|\w+_t) [^\W\d]\w* [=;]"
)
_DETAILS = {
    "inline-body-changed": "has another body",
    "default-argument-changed": "has another default argument",
    "value-changed": "has another value",
    "version-changed": "has another value",
    "declaration-changed": "is declared otherwise",
    "conditional-text-changed": "is declared otherwise, under `#if {condition}`",
    "declaration-respelled": "is written otherwise",
    "declaration-removed": "is no longer defined in the headers",
    "unused-text-changed": "differs",
    "unreachable-type-changed": "differs",
}
# A finding about the types of the same declaration makes these redundant.
_OF_TYPES = {"declaration-changed", "conditional-text-changed", "declaration-respelled"}
_OF_TYPES |= {"declaration-removed", "unreachable-type-changed"}
_LONGEST_DIFF, _LINES_KEPT, _WIDEST, _CONTEXT = 400, 20, 120, 30


class HeaderRelease(NamedTuple):
    written: Written
    # The names that clang gave a whole number. Those are compared by their values.
    constants: Set[str]


class Accounting:
    def __init__(
        self,
        old: HeaderRelease,
        new: HeaderRelease,
        is_version: Callable[[str, str, str, str], bool],
        wrappers: Set[str] | None,
    ) -> None:
        """`is_version` takes a constant's name, its file and both its values.

        `wrappers` are a C library's headers that are only for C++, and None for a C++ library.
        """
        self._old, self._new = old.written, new.written
        self._numbers = old.constants & new.constants
        self._is_version = is_version
        self._is_c_library, self._wrappers = wrappers is not None, wrappers or set()

    def causes(self) -> list[Cause]:
        found = (
            self._cause(rule, old, new)
            for old, new in pairing.differing(self._old.items, self._new.items)
            if (rule := self._rule(old, new))
        )
        return list({cause.id: cause for cause in found}.values())

    def _rule(self, old: HeaderItem, new: HeaderItem | None) -> str:
        """It is "" for what the symbol table or the comparison of constants answers for."""
        if old.kind == "unused" or old.file in self._old.for_other_platforms:
            return "unused-text-changed"
        if not new or (old.is_defined and not new.is_defined and old.kind != "declaration"):
            is_defined = old.is_defined or old.kind in ("class", "enum")
            return "declaration-removed" if is_defined and old.name else ""
        rule = self._of_code(old, new) or self._of_declaration(old, new)
        is_wrapper = self._is_c_library and old.kind == "function" and len(old.path) > 1
        if rule and effect_of(rule) != "harmless" and (is_wrapper or old.file in self._wrappers):
            return "unreachable-type-changed"
        return rule

    def _of_code(self, old: HeaderItem, new: HeaderItem) -> str:
        """For the parts that programs compile in."""
        had, has = dict(old.parts), dict(new.parts)
        if old.kind == "macro" or new.kind == "macro":
            has = dict(zip(had, reversed(has.values()), strict=False))
        label = next((label for label in had if has.get(label, had[label]) != had[label]), "")
        if not label and old.conditions != new.conditions and self._is_switched(old, new):
            label = next(iter(had))
        if not label:
            is_expanded = (
                old.kind == "use" and old.head != new.head and old.path[-1] in self._makers
            )
            return "inline-body-changed" if is_expanded else ""
        if old.kind == new.kind == "macro" and self._is_annotation(old, new):
            return "declaration-respelled"
        if label == "body" and _differ_in_local_names(had[label], has.get(label, ())):
            return "declaration-respelled"
        if label != "value":
            return "inline-body-changed" if label == "body" else "default-argument-changed"
        if old.name in self._numbers and self._are_parsed(old, new):
            return ""
        values = " ".join(had[label]), " ".join(has.get(label, ()))
        return (
            "version-changed" if self._is_version(old.name, old.file, *values) else "value-changed"
        )

    def _of_declaration(self, old: HeaderItem, new: HeaderItem) -> str:
        if old.kind == "macro" or new.kind == "macro":
            is_same = old.parts == new.parts and old.head != new.head
            return "inline-body-changed" if is_same and old.kind == new.kind else ""
        if old.is_member and new.is_member:
            return ""
        before, after = _differing_members(old, new)
        if self._plain(old.head) != self._plain(new.head):
            before, after = [old, *before], [new, *after]
        if not before and not after:
            return "" if pairing.content(old) == pairing.content(new) else "declaration-respelled"
        # A program has its own instance of a template's function, under a name of its own.
        if old.is_template and not (old.kind == "function" and old.path in self._defined):
            return "declaration-changed"
        if old.file in self._old.unread or new.file in self._new.unread:
            return ""
        is_parsed = all(self._old.is_parsed(old.file, item) for item in before)
        is_parsed = is_parsed and all(self._new.is_parsed(new.file, item) for item in after)
        return "declaration-respelled" if is_parsed else "conditional-text-changed"

    def _are_parsed(self, old: HeaderItem, new: HeaderItem) -> bool:
        return self._old.is_parsed(old.file, old) and self._new.is_parsed(new.file, new)

    def _is_switched(self, old: HeaderItem, new: HeaderItem) -> bool:
        """Whether an #if now chooses another of its definitions."""
        if not old.parts or len(self._variants[new.path, new.head]) < 2:
            return False
        return self._old.is_parsed(old.file, old) != self._new.is_parsed(new.file, new)

    def _is_annotation(self, old: HeaderItem, new: HeaderItem) -> bool:
        """Whether the macro only makes or chooses declarations, which are compared themselves."""
        name = old.path[-1]
        bodies = [self._plain(part) for item in (old, new) for _, part in item.parts]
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

    def _plain(self, words: Words) -> Words:
        """Without specifiers, attributes and the macros that stand for them."""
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
        for item in (*self._old.items, *self._new.items):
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
        items = (item for item in self._old.items if item.kind not in ("macro", "unused"))
        heads = (each.head for item in items for each in (item, *item.members))
        return self._expanded(set(chain(*heads)))

    @cached_property
    def _in_tests(self) -> set[str]:
        tests = {test for item in self._old.items for test in item.conditions}
        return set(text.words(" ".join(tests)))

    @cached_property
    def _in_code(self) -> set[str]:
        items = (item for item in self._old.items if item.kind != "macro")
        return self._expanded({word for item in items for _, part in item.parts for word in part})

    @cached_property
    def _makers(self) -> set[str]:
        """The macros that write a function's body."""
        has_body = re.compile(r"\) (\w+ )*\{").search
        writing = (
            n for n, bodies in self._macros.items() if any(has_body(" ".join(b)) for b in bodies)
        )
        return reachable(writing, lambda name: self._users.get(name, ()))

    @cached_property
    def _defined(self) -> set[Words]:
        return {item.path for item in self._old.items if item.is_defined}

    @cached_property
    def _variants(self) -> dict[tuple[Words, Words], set[object]]:
        """The definitions that each macro or function has in the new release."""
        variants: dict[tuple[Words, Words], set[object]] = defaultdict(set)
        for item in self._new.items:
            variants[item.path, item.head].add(item.parts)
        return variants

    def _cause(self, rule: str, old: HeaderItem, new: HeaderItem | None) -> Cause:
        is_called = old.kind == "function" or (old.kind == "macro" and bool(old.head))
        is_type = old.kind in ("class", "enum") or "typedef" in old.head
        place, effect = new or old, effect_of(rule)
        subject = old.name + "()" * is_called if old.path[-1] else "an unnamed declaration"
        if rule == "unused-text-changed":
            subject = "the text for other systems"
        facts = () if effect == "harmless" else (pairing.content(old), new and pairing.content(new))
        condition = " && ".join(place.conditions or old.conditions)
        return Cause(
            rule=rule,
            effect=effect,
            id=identify(rule, subject, *facts),
            subject=subject,
            detail=_DETAILS[rule].format(condition=condition).removesuffix(", under `#if `"),
            header=place.file,
            header_line=place.first,
            excerpt=_excerpt(_lines(self._old, old), _lines(self._new, new)) if facts else (),
            is_compiled_in=effect != "harmless",
            type_name=old.name if is_type else "::".join(old.path[:-1]),
            names=(old.name,),
        )


def unclaimed(causes: Sequence[Cause], of_types: Sequence[Cause]) -> list[Cause]:
    """Without those about a declaration that a finding about its types already reports."""
    claimed = set()
    for cause in of_types:
        name = cause.subject[:-2] if cause.subject.endswith("()") else cause.type_name
        # An extension does not explain what no parse saw.
        is_grave = cause.effect in ("break", "undecided")
        claimed |= {(each, is_grave) for each in (re.sub("<.*>", "", name), *cause.names)}

    def is_claimed(cause: Cause) -> bool:
        names = cause.names if cause.subject.endswith("()") else (*cause.names, cause.type_name)
        gravities = (True, False) if cause.effect == "harmless" else (True,)
        return any((name, gravity) in claimed for name in names if name for gravity in gravities)

    return [cause for cause in causes if cause.rule not in _OF_TYPES or not is_claimed(cause)]


def _differing_members(
    old: HeaderItem, new: HeaderItem
) -> tuple[list[HeaderItem], list[HeaderItem]]:
    """Those of each that the other does not have in the same order. An enum may grow at its end."""

    def keys(holder: HeaderItem) -> list[object]:
        depth = len(holder.conditions)
        return [
            (m.conditions[depth:], pairing.content(m._replace(parts=()))) for m in holder.members
        ]

    before, after = keys(old), keys(new)
    if before == after or (old.kind == "enum" and before == after[: len(before)]):
        return [], []
    shared = set(before) & set(after)
    kept = [[key for key in side if key in shared] for side in (before, after)]
    shared -= {key for pair in zip(*kept, strict=False) if pair[0] != pair[1] for key in pair}
    return (
        [member for member, key in zip(old.members, before, strict=True) if key not in shared],
        [member for member, key in zip(new.members, after, strict=True) if key not in shared],
    )


def _differ_in_local_names(old: Words, new: Words) -> bool:
    """Whether only variables that the body declares have other names, which are new to it."""
    if len(old) != len(new) or old == new:
        return False
    renames = {was: now for was, now in zip(old, new, strict=True) if was != now}
    first = {word: index for index, word in reversed(list(enumerate(old)))}
    is_declared = (_LOCAL.fullmatch(" ".join(old[first[w] - 1 : first[w] + 2])) for w in renames)
    are_fresh = len(set(renames.values()) - first.keys()) == len(renames)
    return all(is_declared) and are_fresh and tuple(renames.get(w, w) for w in old) == new


def _may_annotate(word: str) -> bool:
    return word.isidentifier() or word in ("(", ")", ",", "#", "##") or word[0] == '"'


def _without_annotations(words: Words, macros: Set[str]) -> Words:
    plain, depth = list[str](), 0
    for index, word in enumerate(words):
        is_attribute = word in _ATTRIBUTES and words[index + 1 : index + 2] in (("(",), ("[",))
        is_attribute = is_attribute and (word != "[" or words[index + 1] == "[")
        is_argument = (
            word == "("
            and index
            and (words[index - 1] in macros or words[index - 1] in _ATTRIBUTES[:-1])
        )
        if depth or is_argument or is_attribute:
            depth += NESTING.get(word, 0)
            # These change a layout.
            plain += [word] if word.strip("_") in ("packed", "aligned", "mode") else ()
        elif word not in _SPECIFIERS and word not in macros and not word.startswith("#if"):
            plain.append(word)
    return tuple(plain)


def _lines(written: Written, item: HeaderItem | None) -> list[str]:
    if not item:
        return []
    lines = written.lines(item.file)[item.first - 1 : item.last]
    conditions = [f"#if {condition}" for condition in item.conditions]
    return [*(" ".join(words) for line in lines if (words := line.split())), *conditions]


def _excerpt(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
    """The lines that differ, each after its sign. A long one begins near the difference."""
    pairs = zip(before, after, strict=False)
    start = next((n for n, (was, now) in enumerate(pairs) if was != now), 0)
    before, after = before[start : start + _LONGEST_DIFF], after[start : start + _LONGEST_DIFF]
    lines: list[str] = []
    for kind, *spans in difflib.SequenceMatcher(None, before, after).get_opcodes():
        lost, gained = before[spans[0] : spans[1]], after[spans[2] : spans[3]]
        cut = shared_start(lost[0], gained[0]) - _CONTEXT if len(lost) == len(gained) == 1 else 0
        for sign, side in (("-", lost), ("+", gained)) if kind != "equal" else ():
            is_cut = cut > 0 and max(map(len, (*lost, *gained))) > _WIDEST
            lines += (f"{sign} ...{line[cut:]}" if is_cut else f"{sign} {line}" for line in side)
    return tuple(line[: 2 * _WIDEST] for line in lines[:_LINES_KEPT])
