"""Finds an export's declaration in the public headers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.cxx.names import Entity
from symtool.model.changes import Declared
from symtool.model.interface import (
    Declaration,
    Instantiation,
    Interface,
    Key,
    QualifiedName,
    Record,
)
from symtool.reconciler.interface.absence import Absence

# "strong" is defined on purpose, "weak" emitted on demand. After LTO the binding says neither.
Linkage = Literal["strong", "weak", "unknown"]


class Answer(NamedTuple):
    declared: Declared | None
    reason: str = ""
    key: Key | None = None


_UNKNOWN = Answer(None)


class Declarations:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self._by_path: dict[QualifiedName, list[Declaration]] = defaultdict(list)
        self._by_signature: dict[str, Declaration] = {}
        demangler = Demangler()
        demangler.learn(found.symbols[0] for found in interface.declarations if found.symbols)
        # A header's own word, and then a definition, overrule a mere declaration.
        for found in sorted(interface.declarations, key=lambda d: (d.is_own, d.is_inline)):
            self._by_path[found.key.path].append(found)
            if found.symbols:
                self._by_signature[names.plain(demangler(found.symbols[0]))] = found
        self._records: dict[QualifiedName, list[Record]] = defaultdict(list)
        for record in interface.records:
            self._records[record.key.path].append(record)
        self._instantiations: dict[str, list[Instantiation]] = defaultdict(list)
        for instantiation in interface.instantiations:
            self._instantiations[instantiation.key.path[-1]].append(instantiation)
        self._absence = Absence(interface)

    def answer(self, entity: Entity, linkage: Linkage) -> Answer:
        if instantiation := self._instantiation_of(entity):
            return Answer("public", "explicitly instantiated", instantiation.key)
        found = self._of_type(entity) if entity.is_of_type else self._of_symbol(entity, linkage)
        if found.declared == "inline" and linkage == "strong":
            return Answer(None, "the library defines it on purpose, though it is inline", found.key)
        if found != _UNKNOWN:
            return found
        if grounds := self._absence.grounds(entity, is_weak=linkage == "weak"):
            return Answer("private", grounds)
        return _UNKNOWN

    def _instantiation_of(self, entity: Entity) -> Instantiation | None:
        if not entity.is_template or not self._instantiations:
            return None
        words = set(re.findall(r"\w+", entity.signature))
        parts = ("operator" if part.startswith("operator") else part for part in entity.path)
        named = (found for part in parts for found in self._instantiations.get(part, ()))
        return next((found for found in named if found.arguments <= words), None)

    def _of_symbol(self, entity: Entity, linkage: Linkage) -> Answer:
        if exact := self._by_signature.get(entity.signature):
            return _declared(exact)
        overloads = [d for d in self._by_path.get(entity.path, ()) if _may_be(d, entity)]
        if entity.is_template:
            overloads = [d for d in overloads if d.is_template] or overloads
        if outlined := next((found for found in overloads if not found.is_inline), None):
            # Its spelling differs on another architecture, or where C was read as C++.
            is_other = not entity.is_template and linkage == "weak"
            return self._implicit(entity) if is_other else _declared(outlined)
        if overloads and (linkage == "weak" or (entity.is_template and overloads[0].is_template)):
            return _declared(overloads[0])
        return self._implicit(entity)

    def _implicit(self, entity: Entity) -> Answer:
        """The members that a class gets without declaring them."""
        *scope, name = entity.path
        records = self._definitions(tuple(scope))
        if not records or entity.parameters is None or not all(r.is_valid for r in records):
            return _UNKNOWN
        own_type = rf"(.*::)?{re.escape(scope[-1])}(<.*>)?( const)?&&?"
        is_copy = len(entity.parameters) == 1 and re.fullmatch(own_type, entity.parameters[0])
        is_special = (name in (scope[-1], "operator=") and is_copy) or (
            name in (scope[-1], f"~{scope[-1]}") and not entity.parameters
        )
        return Answer("inline", "implicit in its class", records[0].key) if is_special else _UNKNOWN

    def _of_type(self, entity: Entity) -> Answer:
        records = self._definitions(entity.path)
        # Each user of a template emits its vtable, wherever the virtual functions are defined.
        if keyed := next((r for r in records if r.has_key_function and not r.is_template), None):
            return Answer("public", "its class is declared", keyed.key)
        if records and all(record.is_valid for record in records):
            return Answer("inline", "emitted by each user of its class", records[0].key)
        if records and not records[0].is_template:
            return Answer(None, "its class could not be read in full", records[0].key)
        return _UNKNOWN

    def _definitions(self, path: QualifiedName) -> list[Record]:
        return [record for record in self._records.get(path, ()) if record.is_defined]

    def belongs_to_missing_header(self, path: QualifiedName) -> bool:
        """Whether it is in the namespace of a dependency whose headers are not installed."""
        *scopes, _ = path
        is_own = not scopes or scopes[0] in self._own_scopes
        is_own = is_own or not self.interface.vocabulary.classes.isdisjoint(scopes)
        return bool(self.interface.missing) and not is_own

    @cached_property
    def _own_scopes(self) -> set[str]:
        defined = (record for record in self.interface.records if record.is_defined)
        own = [found.key for found in self.interface.declarations if found.is_own]
        own += [record.key for record in defined if record.is_own]
        return {key.path[0] for key in own}

    def is_private(self, path: QualifiedName) -> bool:
        """Whether all that is in this scope, or has this name, is private."""
        return bool(self._absence.grounds(Entity(path, ""), is_weak=False))

    def declares_any(self, demangled: Iterable[str]) -> bool:
        """Whether these are the headers of the library that has these exports."""
        paths = (names.entity(name).path for name in demangled)
        return any(found.is_own for path in paths for found in self._by_path.get(path, ()))


def _declared(found: Declaration) -> Answer:
    if found.is_inline:
        return Answer("inline", "a template" if found.is_template else "inline", found.key)
    return Answer("public", "declared", found.key)


def _may_be(found: Declaration, entity: Entity) -> bool:
    if found.parameters is None or entity.parameters is None or not found.is_valid:
        return True
    return found.parameters == len(entity.parameters)
