"""Finds signs that programs import a symbol which looks inline, or which clang did not see."""

import re
from collections import defaultdict
from collections.abc import Iterator

from symtool.cxx.names import STANDARD_NAMESPACES, Entity
from symtool.model.interface import ANY_NAME, Instantiation, Interface, Key, QualifiedName
from symtool.system.groups import grouped

# clang and c++filt spell these differently, or architectures do.
_UNSTEADY = re.compile(r"_\w+|nullptr_t|std|struct|enum|union|class|unnamed|anonymous|restrict")


class Imports:
    def __init__(self, interface: Interface) -> None:
        self._for_some_architectures = interface.for_some_architectures
        self._instantiations: dict[str, list[Instantiation]] = defaultdict(list)
        self._specialisations: dict[str, Key] = {}
        for instantiation in interface.instantiations:
            key, name = instantiation.key, instantiation.key.path[-1]
            if instantiation.is_specialisation:
                self._specialisations.setdefault(name, key)
            else:
                steady = frozenset(w for w in instantiation.arguments if not _UNSTEADY.fullmatch(w))
                self._instantiations[name].append(Instantiation(key, steady))
        self.may_instantiate_anything = ANY_NAME in self._instantiations
        self._prototypes = grouped(interface.prototypes, lambda prototype: prototype.key.path[-1])
        self._key_functions: dict[str, Key] = {}
        virtual = {p.key.header: p for p in reversed(interface.prototypes) if p.is_virtual}
        for prototype in virtual.values():
            self._key_functions |= dict.fromkeys(prototype.scopes, prototype.key)
        own = [declaration for declaration in interface.declarations if declaration.is_own]
        for declaration in own:
            may_be_key = declaration.is_virtual and not declaration.is_template
            if may_be_key and declaration.key in interface.uncertain_bodies:
                self._key_functions[declaration.key.path[-2]] = declaration.key
        classes = {record.key.path for record in interface.records}
        paths = (*(d.key.path for d in own), *(r.key.path for r in interface.records if r.is_own))
        self._namespaces = {path[:-1] for path in paths} - classes
        self._namespaces -= {(name,) for name in STANDARD_NAMESPACES}
        # The text gives every word that may be the template's name.
        namespaces = {*STANDARD_NAMESPACES, *(path[-1] for path in self._namespaces if path)}
        for name in namespaces - {path[-1] for path in (*classes, *(d.key.path for d in own))}:
            self._instantiations.pop(name, None)

    def instantiation_of(self, entity: Entity) -> Key | None:
        if not entity.is_template or not self._instantiations:
            return None
        words = set(re.findall(r"\w+", entity.signature))
        # What is a long here is an int on 32-bit, as size_t is.
        words |= {"long"} if "int" in words else set()
        named = (i for name in _template_names(entity) for i in self._instantiations.get(name, ()))
        return next((candidate.key for candidate in named if candidate.arguments <= words), None)

    def specialisation_of(self, entity: Entity) -> Key | None:
        names = _template_names(entity) if entity.is_template else ()
        return next(filter(None, map(self._specialisations.get, names)), None)

    def prototype_of(self, entity: Entity) -> Key | None:
        return next(self._prototypes_of(entity), None)

    def may_be_imported(self, entity: Entity) -> bool:
        """Whether the text may declare this instance of a template apart from its body."""
        found = self.instantiation_of(entity) or self.specialisation_of(entity)
        return bool(found or self.prototype_of(entity)) or self.may_instantiate_anything

    def is_for_other_architectures(self, entity: Entity) -> bool:
        """Whether the entity may be declared under an #if that holds on other architectures."""
        return not self._for_some_architectures.isdisjoint(self._prototypes_of(entity))

    def _prototypes_of(self, entity: Entity) -> Iterator[Key]:
        scope = entity.path[:-1]
        # A macro may open a namespace, so that the text does not show it.
        is_anywhere = not scope or scope in self._namespaces
        namesakes = () if entity.is_of_type else self._prototypes.get(entity.path[-1], ())
        return (p.key for p in namesakes if is_anywhere or scope[-1] in p.scopes)

    def key_function_of(self, path: QualifiedName) -> Key | None:
        return self._key_functions.get(path[-1])

    def may_be_within(self, path: QualifiedName) -> bool:
        """Whether programs may import a foreign template of this name, or one in it."""
        is_namespace = len(path) == 1
        named = self._instantiations.keys() | self._specialisations.keys()
        return bool(named) if is_namespace else not named.isdisjoint((*path, ANY_NAME))


def _template_names(entity: Entity) -> list[str]:
    return ["operator" if part.startswith("operator") else part for part in entity.path]
