"""Compares the types that two releases' symbols can reach."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator, Set
from typing import NamedTuple
from xml.etree.ElementTree import Element

from symtool.reconciler.interface.type_change import TypeChange
from symtool.scanner.corpus import (
    LONGEST_ALIAS_CHAIN,
    POINTERS,
    RECORDS,
    SOURCE_SUFFIXES,
    Corpus,
    offset_of,
)

_SYSTEM_HEADERS = ("/usr/include/", "/usr/lib/")


class _Pair(NamedTuple):
    old: Element
    new: Element
    # Reached through a pointer, so that its users need not know its layout.
    is_indirect: bool = False


class TypeComparison:
    """Each pair of types is compared once; findings then flow back to the symbols."""

    def __init__(self, old: Corpus, new: Corpus, public_headers: Set[str]) -> None:
        self._old = old
        self._new = new
        self._public_headers = public_headers
        self._users: dict[_Pair, list[_Pair]] = defaultdict(list)
        self._findings: dict[_Pair, TypeChange] = {}
        self.opaque: set[str] = set()
        shared = sorted(old.declarations.keys() & new.declarations.keys())
        self._roots = {s: _Pair(old.declarations[s], new.declarations[s]) for s in shared}
        self._walk()

    @property
    def compared(self) -> Set[str]:
        return self._roots.keys()

    def changes(self) -> dict[str, TypeChange]:
        reached: dict[_Pair, TypeChange] = {}
        # An incompatible change outranks an extension, and a nearer one a farther.
        for is_compatible in (False, True):
            found = {p: c for p, c in self._findings.items() if c.is_compatible == is_compatible}
            queue = deque(pair for pair in found if pair not in reached)
            reached.update({pair: found[pair] for pair in queue})
            while queue:
                pair = queue.popleft()
                for user in self._users[pair]:
                    if user not in reached:
                        reached[user] = reached[pair]
                        queue.append(user)
        return {symbol: reached[pair] for symbol, pair in self._roots.items() if pair in reached}

    def _walk(self) -> None:
        queue = deque(dict.fromkeys(self._roots.values()))
        seen = set(queue)
        while queue:
            pair = queue.popleft()
            changes = []
            for result in self._compare(pair):
                if isinstance(result, TypeChange):
                    changes.append(result)
                    continue
                self._users[result].append(pair)
                if result not in seen:
                    seen.add(result)
                    queue.append(result)
            # What a system header gained is its owner's news, not this library's.
            if pair.new.get("filepath", "").startswith(_SYSTEM_HEADERS):
                changes = [change for change in changes if not change.is_compatible]
            if changes:
                worst = [c for c in changes if not c.is_compatible] or changes
                reason = "; ".join(change.reason for change in worst[:3])
                self._findings[pair] = TypeChange(worst[0].is_compatible, reason)

    def _compare(self, pair: _Pair) -> Iterator[TypeChange | _Pair]:
        old, new, _ = pair
        if old.tag != new.tag:
            yield _broken("it changed between a function and a variable")
        elif old.tag == "var-decl":
            yield from self._typed("its type", old, new)
        elif old.tag in ("function-decl", "function-type"):
            yield from self._functions(old, new)
        elif old.tag == "enum-decl":
            yield from self._enums(old, new)
        elif old.tag in RECORDS:
            yield from self._records(pair)

    def _typed(
        self, what: str, old_holder: Element | None, new_holder: Element | None
    ) -> Iterator[TypeChange | _Pair]:
        """Compare the types of two parameters or members, down to the first named type."""
        first = old, new = self._old.resolve(old_holder), self._new.resolve(new_holder)
        is_indirect = False
        for _ in range(LONGEST_ALIAS_CHAIN):
            if is_indirect and "void" in (old.get("name"), new.get("name")):
                return
            if _shape(old) != _shape(new):
                before, after = self._old.describe(first[0]), self._new.describe(first[1])
                yield _broken(f"{what} changed from {before} to {after}")
                return
            if old.tag not in (*POINTERS, "array-type-def"):
                break
            is_indirect = is_indirect or old.tag in POINTERS
            old, new = self._old.resolve(old), self._new.resolve(new)
        yield _Pair(old, new, is_indirect)

    def _functions(self, old: Element, new: Element) -> Iterator[TypeChange | _Pair]:
        whose = "its" if old.tag == "function-decl" else "a callback's"
        before, after = old.findall("parameter"), new.findall("parameter")
        if len(before) != len(after):
            yield _broken(
                f"{whose} number of parameters changed from {len(before)} to {len(after)}"
            )
        else:
            for number, parameters in enumerate(zip(before, after, strict=True), 1):
                yield from self._typed(f"{whose} parameter {number}", *parameters)
        yield from self._typed(f"{whose} return type", old.find("return"), new.find("return"))

    def _enums(self, old: Element, new: Element) -> Iterator[TypeChange]:
        name = self._new.describe(new)
        before, after = (
            {item.get("name"): item.get("value") for item in side.findall("enumerator")}
            for side in (old, new)
        )
        old_size = self._old.resolve(old.find("underlying-type")).get("size-in-bits")
        if old_size != self._new.resolve(new.find("underlying-type")).get("size-in-bits"):
            yield _broken(f"{name} changed size")
        old_values, new_values = set(before.values()), set(after.values())
        for key, value in before.items():
            if after.get(key, value) != value:
                yield _broken(f"{key} in {name} changed from {value} to {after[key]}")
            elif value not in new_values:
                yield _broken(f"{name} lost {key}")
        if gained := [str(key) for key, value in after.items() if value not in old_values]:
            yield TypeChange(True, f"{name} gained {', '.join(gained[:5])}")

    def _records(self, pair: _Pair) -> Iterator[TypeChange | _Pair]:
        old, new, is_indirect = pair
        name = self._new.describe(new)
        if "yes" in (old.get("is-declaration-only"), new.get("is-declaration-only")):
            return
        sizes = [int(side.get("size-in-bits", 0)) // 8 for side in (old, new)]
        members = self._members(name, old, new)
        if is_indirect and self._is_opaque(old):
            if sizes[0] != sizes[1] or any(isinstance(r, TypeChange) for r in members):
                self.opaque.add(name)
            return
        if sizes[0] != sizes[1]:
            yield _broken(f"{name} changed size from {sizes[0]} to {sizes[1]} bytes")
        yield from members
        yield from self._bases(name, old, new)
        yield from self._virtual_functions(name, old, new)

    def _bases(self, name: str, old: Element, new: Element) -> Iterator[TypeChange | _Pair]:
        after = {self._new.resolve(base).get("name"): base for base in new.findall("base-class")}
        for base in old.findall("base-class"):
            key = self._old.resolve(base).get("name")
            if key not in after:
                # Its data members are accounted for; its virtual functions are not.
                if self._old.resolve(base).find("member-function[@vtable-offset]") is not None:
                    yield _broken(f"{name} lost its base class {key}")
                continue
            if len({(offset_of(b), b.get("is-virtual")) for b in (base, after[key])}) > 1:
                yield _broken(f"the base class {key} of {name} moved")
            yield from self._typed(f"the base class {key} of {name}", base, after[key])

    def _members(self, name: str, old: Element, new: Element) -> Iterator[TypeChange | _Pair]:
        before, after = self._old.members(old), self._new.members(new)
        unmatched = {key: member for key, member in after.items() if key not in before}
        for key, (offset, variable) in before.items():
            # A member under a new name, in the old place, was only renamed.
            renamed = (other for other, (at, _) in unmatched.items() if at == offset)
            successor = key if key in after else next(renamed, None)
            if successor is None:
                yield _broken(f"{name} lost its member {key}")
                continue
            unmatched.pop(successor, None)
            if after[successor][0] != offset:
                yield _broken(f"the member {key} of {name} moved")
            yield from self._typed(f"the member {key} of {name}", variable, after[successor][1])
        if unmatched:
            yield TypeChange(True, f"{name} gained the member {', '.join(list(unmatched)[:5])}")

    def _virtual_functions(
        self, name: str, old: Element, new: Element
    ) -> Iterator[TypeChange | _Pair]:
        before, after = _virtual_slots(old), _virtual_slots(new)
        for key, (slot, function) in before.items():
            if key in after and after[key][0] != slot:
                yield _broken(f"the virtual function {function.get('name')} of {name} moved")
            elif key in after:
                yield _Pair(function, after[key][1])

    def _is_opaque(self, record: Element) -> bool:
        """Whether users never saw its definition. In doubt, they did."""
        path = record.get("filepath", "")
        if self._public_headers and path and not path.startswith(_SYSTEM_HEADERS):
            return os.path.basename(path) not in self._public_headers
        return path.endswith(SOURCE_SUFFIXES) and record in self._old.named_in_headers


def _broken(reason: str) -> TypeChange:
    return TypeChange(False, reason)


def _shape(element: Element) -> tuple[object, ...]:
    """What two types must share to be interchangeable, apart from their parts."""
    if element.tag in POINTERS:
        return ("pointer",)
    if element.tag == "array-type-def":
        return (element.tag, *(subrange.get("length") for subrange in element.findall("subrange")))
    if element.tag == "type-decl":
        words = element.get("name", "").split()
        traits = ("unsigned" in words, bool({"float", "double"}.intersection(words)))
        return (element.tag, element.get("size-in-bits"), *traits)
    return (element.tag,)


def _virtual_slots(record: Element) -> dict[str, tuple[str, Element]]:
    return {
        function.get("mangled-name", ""): (slot, function)
        for member in record.findall("member-function")
        if (slot := member.get("vtable-offset", "-1")) != "-1" and member.get("destructor") != "yes"
        for function in member.findall("function-decl")
    }
