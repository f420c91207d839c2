"""Gives every difference in the text of the headers a rule. What none explains needs review."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from symtool.model.causes import Cause, effect_of, identify
from symtool.reconciler.types import members, pairing
from symtool.reconciler.types.excerpts import excerpt, lines_of
from symtool.reconciler.types.macro_roles import MacroRoles, untyped
from symtool.scanner.headers.items import HeaderItem, Words
from symtool.scanner.headers.written import Written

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
    "unused-text-changed": "differs, where no program on Debian can see it",
    "unreachable-type-changed": "differs",
}
_SWITCHED = "is written as before, but an #if now chooses other text for it"
# A finding about the types of the same declaration makes these redundant.
_OF_TYPES = {"declaration-changed", "conditional-text-changed", "declaration-respelled"}
_OF_TYPES |= {"declaration-removed", "unreachable-type-changed"}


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
        imported: Set[str],
    ) -> None:
        """`is_version` takes a constant's name, its file and both its values.

        `wrappers` are a C library's headers that are only for C++, and None for a C++ library.
        `imported` are the symbols that the library may take from a program.
        """
        self._old, self._new = old.written, new.written
        self._numbers = old.constants & new.constants
        self._is_version = is_version
        self._imported = imported
        self._roles = MacroRoles(self._old.items, self._new.items)
        self._is_c_library, self._wrappers = wrappers is not None, wrappers or set()

    def causes(self) -> list[Cause]:
        pairs = [*pairing.pairs(self._old.items, self._new.items)]
        pairs += [p for p in pairing.redefinitions(pairs, self._new.items) if self._are_parsed(*p)]
        found = (
            self._cause(rule, old, new) for old, new in pairs if (rule := self._rule(old, new))
        )
        return list({cause.id: cause for cause in found}.values())

    def _rule(self, old: HeaderItem, new: HeaderItem | None) -> str:
        """Return the rule for an item, or "" if the symbols or the constants answer for it."""
        if new and _is_same(old, new):
            is_switched = old.parts and self._is_switched(old, new)
            if not is_switched and not any(self._switched_members(old, new)):
                return ""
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
        """Return the rule for a difference in the parts that programs compile in, or ""."""
        had, has = dict(old.parts), dict(new.parts)
        if old.kind == "macro" or new.kind == "macro":
            has = dict(zip(had, reversed(has.values()), strict=False))
        label = next((label for label in had if has.get(label, had[label]) != had[label]), "")
        if not label and old.parts and self._is_switched(old, new):
            label = next(iter(had))
        if not label:
            is_expanded = (
                old.kind == "use"
                and old.head != new.head
                and old.path[-1] in self._roles.function_writers
            )
            return "inline-body-changed" if is_expanded else ""
        if old.kind == new.kind == "macro" and self._only_declares(old, new):
            return "declaration-respelled"
        if label == "body" and _differ_in_local_names(had[label], has.get(label, ())):
            return "declaration-respelled"
        if label != "value":
            return "inline-body-changed" if label == "body" else "default-argument-changed"
        sides = (self._old, old), (self._new, new)
        if old.name in self._numbers and all(side.is_compared(item, item) for side, item in sides):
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
        before, after = members.differing(old, new)
        for was, now in self._switched_members(old, new):
            before.append(was)
            after.append(now)
        if any(untyped(was.head) != untyped(now.head) for was, now in members.namesakes(old, new)):
            return "declaration-changed"
        if self._roles.plain(old.head) != self._roles.plain(new.head):
            before, after = [old, *before], [new, *after]
        if not before and not after:
            return "" if pairing.content(old) == pairing.content(new) else "declaration-respelled"
        # A program has its own copy of an inline function, whatever is declared now.
        if (
            old.kind == "function"
            and old.path in self._defined
            and (old.is_defined or old.is_template)
        ):
            return "declaration-respelled"
        # Only the types of exports are compared.
        if old.is_template or (old.name in self._imported and old.kind != "class"):
            return "declaration-changed"
        if old.file in self._old.unread or new.file in self._new.unread:
            return ""
        parts = *((self._old, old, p) for p in before), *((self._new, new, p) for p in after)
        if all(written.is_compared(item, part, self._declares) for written, item, part in parts):
            return "declaration-respelled"
        is_unusable = all(self._old.is_unusable(old.file, item) for item in before or [old])
        return "unused-text-changed" if is_unusable else "conditional-text-changed"

    def _only_declares(self, old: HeaderItem, new: HeaderItem) -> bool:
        """Whether a macro changes nothing but declarations whose types were compared."""
        if not self._roles.only_declares(old, new):
            return False
        before, after = (item.parts[0][1] for item in (old, new))
        if untyped(before) != untyped(after):
            return False
        if self._roles.plain(before) == self._roles.plain(after):
            return True
        uses = self._roles.declarations_with(old.name)
        if uses and not self._are_parsed(old, new):
            # Under other conditions, they are two branches and not one that was edited.
            return old.conditions != new.conditions
        return all(self._old.is_compared(*use, self._declares) for use in uses)

    def _switched_members(
        self, old: HeaderItem, new: HeaderItem
    ) -> Iterator[tuple[HeaderItem, HeaderItem]]:
        """Yield the members that an unchanged #if may now switch on or off."""
        for was, now in members.conditional(old, new):
            if self._roles.has_changed_test(
                was._replace(conditions=was.conditions[len(old.conditions) :])
            ):
                are_seen = self._old.is_parsed(old.file, was), self._new.is_parsed(new.file, now)
                if are_seen[0] != are_seen[1] or not self._are_parsed(old, new):
                    yield was, now

    def _declares(self, line: str) -> bool:
        """Whether a line holds more than attributes that change no type."""
        return bool(self._roles.plain(tuple(re.findall(r"\w+|\S", line))))

    def _are_parsed(self, old: HeaderItem, new: HeaderItem) -> bool:
        return self._old.is_parsed(old.file, old) and self._new.is_parsed(new.file, new)

    def _is_switched(self, old: HeaderItem, new: HeaderItem) -> bool:
        """Whether an #if now chooses another of its definitions, or other lines of its body."""
        if old.conditions == new.conditions and not self._roles.has_changed_test(old):
            return False
        if old.has_inner_if and self._are_parsed(old, new):
            sides = self._old.seen_lines(old), self._new.seen_lines(new)
            return len({"".join("".join(lines).split()) for lines in sides}) > 1
        if len(self._variants[new.path, new.head]) < 2:
            return False
        return self._old.is_parsed(old.file, old) != self._new.is_parsed(new.file, new)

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
        if old.kind == "unused" or old.file in self._old.for_other_platforms:
            subject = "the text for other systems"
        facts = () if effect == "harmless" else (pairing.content(old), new and pairing.content(new))
        are_same = bool(facts) and len(set(facts)) == 1
        lines = lines_of(self._old, old, are_same), lines_of(self._new, new, are_same)
        condition = " && ".join(place.conditions or old.conditions)
        return Cause(
            rule=rule,
            effect=effect,
            id=identify(rule, subject, *facts),
            subject=subject,
            detail=_SWITCHED
            if are_same
            else _DETAILS[rule].format(condition=condition).removesuffix(", under `#if `"),
            header=place.file,
            header_line=place.first,
            excerpt=excerpt(*lines) if facts else (),
            is_compiled_in=effect != "harmless",
            type_name=old.name if is_type else "::".join(old.path[:-1]),
            names=(old.name,),
        )


def unclaimed(causes: Sequence[Cause], of_types: Sequence[Cause]) -> list[Cause]:
    """Return the causes that no finding about the same declaration's types already reports."""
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


def _is_same(old: HeaderItem, new: HeaderItem) -> bool:
    return old.conditions == new.conditions and pairing.content(old) == pairing.content(new)


def _differ_in_local_names(old: Words, new: Words) -> bool:
    """Whether only variables that the body declares have other names, which are new to it."""
    if len(old) != len(new) or old == new:
        return False
    renames = {was: now for was, now in zip(old, new, strict=True) if was != now}
    first = {word: index for index, word in reversed(list(enumerate(old)))}
    is_declared = (_LOCAL.fullmatch(" ".join(old[first[w] - 1 : first[w] + 2])) for w in renames)
    are_fresh = len(set(renames.values()) - first.keys()) == len(renames)
    return all(is_declared) and are_fresh and tuple(renames.get(w, w) for w in old) == new
