"""Decides whether a program has any way to use a function that the headers declare."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from symtool.cxx.names import Entity
from symtool.model.interface import (
    ANY_NAME,
    ANYBODY,
    Declaration,
    Friends,
    Interface,
    Place,
    References,
)
from symtool.system.groups import grouped


class Access:
    def __init__(
        self,
        interface: Interface,
        declarations: Sequence[Declaration],
        references: References,
        mentions: Callable[[str], Mapping[str, int]],
    ) -> None:
        """Index the declarations. `mentions` counts a word in each header, under any #if."""
        self._interface = interface
        self._references = references
        self._mentions = mentions
        self._by_symbol: dict[str, list[Declaration]] = defaultdict(list)
        self._by_place = grouped(declarations, _place)
        for declaration in declarations:
            for symbol in declaration.symbols:
                self._by_symbol[symbol].append(declaration)

    def callers(self, symbol: str) -> Iterator[Declaration]:
        """Yield the functions whose code in the headers leads to the symbol, the nearest first."""
        places = [_place(declaration) for declaration in self._by_symbol.get(symbol, ())]
        for place in places:
            callers = sorted(set(self._references.users.get(place, ())).difference(places))
            places += callers
            yield from (d for each in callers for d in self._by_place.get(each, ()) if d.symbols)

    def is_used(self, symbol: str) -> bool:
        """Whether code in the headers refers to it."""
        return any(_place(d) in self._references.users for d in self._by_symbol.get(symbol, ()))

    def is_private(self, symbol: str) -> bool:
        """Whether a program can neither name it nor inherit it in a vtable."""
        forms = self._by_symbol.get(symbol, ())
        return bool(forms) and all(d.is_own and d.is_private and not d.is_virtual for d in forms)

    def is_out_of_reach(self, symbol: str) -> bool:
        """Whether it is a private member that nothing in the headers can use."""
        if not self.is_private(symbol) or self.is_used(symbol):
            return False
        form = self._by_symbol[symbol][0]
        *_, owner, name = form.key.path
        friends = self._references.friends.get(owner, Friends())
        # Operators and copies are called without being named, even by code that clang writes.
        if name.startswith("operator") or form.is_copy or friends.are_foreign:
            return False
        if name.removeprefix("~") == owner:
            return not self._may_be_called_unseen(owner, name)
        return self._are_resolved(name, self._mentions(name if friends.have_code else owner))

    def is_only_dispatched(self, symbol: str) -> bool:
        """Whether it is a private virtual destructor that only the library's vtable leads to.

        A compiler calls it directly through a public base where it knows an object's exact class.
        So this holds only if no constructor that the class gets without declaring it is usable.
        """
        forms = self._by_symbol.get(symbol, ())
        if not forms or not all(d.is_own and d.is_private and d.is_virtual for d in forms):
            return False
        *_, owner, name = forms[0].key.path
        return (
            name == f"~{owner}"
            and not self.is_used(symbol)
            and owner not in self._references.objects.exact
            and not self._may_be_called_unseen(owner, name)
        )

    def is_left_to_derived_classes(self, symbol: str) -> bool:
        """Whether it is a protected constructor that nothing in the headers can use."""
        forms = self._by_symbol.get(symbol, ())
        if not forms or not all(d.is_own and d.is_protected for d in forms) or self.is_used(symbol):
            return False
        owner = forms[0].key.path[-1]
        in_templates = self._references.objects.unseen.get(ANYBODY, ())
        return owner not in in_templates and not self._may_be_called_unseen(owner, owner)

    def _may_be_called_unseen(self, owner: str, name: str) -> bool:
        """Whether a class or its friends may call its constructor or destructor of this name."""
        objects = self._references.objects
        insiders = {owner, *self._references.friends.get(owner, Friends()).names}
        # A friend that is a constructor or destructor also serves the members of its class.
        insiders |= {insider.removeprefix("~") for insider in insiders}
        called = {each for insider in insiders for each in objects.unseen.get(insider, ())}
        words = {"operator" if re.match(r"operator\b", each) else each for each in insiders}
        return owner in objects.exposed or bool(called & {name, ANY_NAME} or words & objects.hidden)

    def unmakeable(self, entity: Entity) -> tuple[str, bool]:
        """Return the class of a parameter that no program can make or get, or else "".

        The second value says whether the parameter is a pointer, so that a program could pass null.
        """
        found = []
        for parameter in entity.parameters or ():
            taken = re.fullmatch(r"([\w:]+)(?: const)?(\*|&&?)", parameter)
            if taken and self._is_kept_inside(tuple(taken[1].split("::"))):
                found.append((taken[1], taken[2] == "*"))
        return min(found, key=lambda each: each[1], default=("", False))

    def _is_kept_inside(self, path: tuple[str, ...]) -> bool:
        """Whether only the library can make an object of this class, which headers merely declare.

        Such a class may be another library's, unless one of ours nests it or has it as a friend.
        """
        name, records = path[-1], self._interface.records
        forms = [record for record in records if record.key.path[-1] == name]
        same = [record for record in forms if record.key.path == path]
        is_nested = any(r.key.path == path[:-1] and r.is_own and r.is_defined for r in records)
        is_friend = any(name in friends.names for friends in self._references.friends.values())
        may_be_defined = name in self._interface.vocabulary.classes
        return (
            bool(same)
            and all(record.is_own and not record.is_defined for record in same)
            and (is_nested or is_friend)
            and not may_be_defined
            and name not in self._references.handed_out
        )

    def _are_resolved(self, word: str, headers: Mapping[str, int]) -> bool:
        """Whether clang resolved every mention of the word in these headers.

        It has not where the word is in a macro, in skipped text, or depends on a template argument.
        """
        counts, resolved = self._mentions(word), self._references.resolved
        return all(counts.get(h, 0) <= resolved.get((h, word), 0) for h in headers)


def _place(declaration: Declaration) -> Place:
    header, line, path, _ = declaration.key
    return header, line, path[-1]
