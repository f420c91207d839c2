"""Finds an export's declaration in the public headers."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache, cached_property
from typing import Literal, NamedTuple

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.cxx.names import Entity
from symtool.model.changes import Declared
from symtool.model.interface import Declaration, Interface, Key, QualifiedName, Record, Use
from symtool.reconciler.interface.absence import Absence
from symtool.reconciler.interface.imports import Imports
from symtool.system.groups import grouped

# "strong" is defined on purpose, "weak" emitted on demand. After LTO the binding says neither.
Linkage = Literal["strong", "weak", "unknown"]
# Compiles a program that includes one header, and gives the uses that it defines for itself.
Probe = Callable[[str, frozenset[Use]], Set[Use]]


class Answer(NamedTuple):
    declared: Declared | None
    reason: str = ""
    key: Key | None = None
    # What would show it to be inline after all, in a program that includes the key's header.
    use: Use | None = None

    @property
    def is_doubt(self) -> bool:
        """Whether the headers give a reason to think that programs import it."""
        return self.declared is None and self.key is not None


class _Overloads(NamedTuple):
    """The declarations that a symbol may belong to, by kind."""

    # The one whose body a program is least sure to see.
    inline: Declaration | None
    outlined: Declaration | None
    # In a template, clang does not link a friend to its definition elsewhere.
    friends: Sequence[Declaration]


_UNKNOWN = Answer(None)
_SKIPPED = "it may be declared in a part that clang did not read"


class Declarations:
    def __init__(
        self, read: Callable[[], Interface], probe: Probe, included: Callable[[str], str]
    ) -> None:
        """`read` is called at the first question, since an unchanged library raises none.

        `included` gives the name by which a program includes a header.
        """
        self._read = read
        self.included = included
        self.probe = probe
        self.answer = cache(self._answer)
        self._overloads = cache(self._find_overloads)

    @cached_property
    def interface(self) -> Interface:
        return self._read()

    @cached_property
    def absence(self) -> Absence:
        return Absence(self.interface)

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.interface)

    @cached_property
    def _own_first(self) -> list[Declaration]:
        return sorted(self.interface.declarations, key=lambda d: not d.is_own)

    @cached_property
    def _by_path(self) -> dict[QualifiedName, list[Declaration]]:
        return grouped(self._own_first, lambda declaration: declaration.key.path)

    @cached_property
    def _records(self) -> dict[QualifiedName, list[Record]]:
        defined = (record for record in self.interface.records if record.is_defined)
        return grouped(defined, lambda record: record.key.path)

    def _answer(self, entity: Entity, linkage: Linkage) -> Answer:
        if instantiation := self.imports.instantiation_of(entity):
            return Answer("public", "explicitly instantiated", instantiation)
        answer = self._of_type(entity) if entity.is_of_type else self._of_symbol(entity, linkage)
        if (answer.declared == "inline" or answer.use) and linkage == "strong":
            return Answer(None, "the library defines it on purpose, but it is inline", answer.key)
        if answer != _UNKNOWN:
            return answer
        if place := self._skipped_declaration(entity, linkage):
            return Answer(None, _SKIPPED, place)
        if grounds := self.absence.grounds(entity, is_weak=linkage == "weak"):
            return Answer("private", grounds)
        return _UNKNOWN

    @cached_property
    def _by_signature(self) -> dict[str, list[Declaration]]:
        mangled = [declaration for declaration in self._own_first if declaration.symbols]
        demangler = Demangler()
        demangler.learn(declaration.symbols[0] for declaration in mangled)
        return grouped(mangled, lambda declaration: names.plain(demangler(declaration.symbols[0])))

    def _skipped_declaration(self, entity: Entity, linkage: Linkage) -> Key | None:
        specialisation = self.imports.specialisation_of(entity) if linkage != "weak" else None
        return specialisation or self.imports.prototype_of(entity)

    def _of_symbol(self, entity: Entity, linkage: Linkage) -> Answer:
        if exact := self._by_signature.get(entity.signature):
            # A header's own word overrules a dependency's.
            return self._of_exact(
                [d for d in exact if d.is_own == exact[0].is_own], entity, linkage
            )
        count = None if entity.parameters is None else len(entity.parameters)
        inline, outlined, friends = self._overloads(
            entity.path, count, _takes_own_class(entity), entity.is_template
        )
        # An operator is a friend of many classes, and takes the one that it is for.
        is_named = entity.path[-1].isidentifier()
        outlined = outlined or next(
            (f for f in friends if is_named or f.friend_of in entity.signature), None
        )
        if entity.is_template and inline and inline.is_template:
            return self._of_instance(inline, outlined, entity, linkage)
        if outlined and (entity.is_template or linkage != "weak"):
            # Its spelling differs on another architecture, or where C was read as C++.
            return Answer("public", "declared", outlined.key)
        if inline and not outlined and linkage == "weak":
            return self._if_always_inline(inline, entity)
        implicit = self._implicit(entity)
        if outlined and not inline and implicit == _UNKNOWN:
            return Answer(None, "it is weak, but a function of its name has no body", outlined.key)
        return implicit

    def _find_overloads(
        self, path: QualifiedName, parameters: int | None, may_copy: bool, is_template: bool
    ) -> _Overloads:
        fitting = [
            d
            for d in self._by_path.get(path, ())
            if (may_copy or not d.is_copy)
            and (None in (parameters, d.parameters) or parameters == d.parameters or not d.is_valid)
        ]
        fitting = [d for d in fitting if d.is_template and is_template] or fitting
        return _Overloads(
            max((d for d in fitting if d.is_inline), key=self._doubtfulness, default=None),
            next((d for d in fitting if not d.is_inline and not d.friend_of), None),
            [d for d in fitting if d.friend_of and d.is_own],
        )

    def _doubtfulness(self, inline: Declaration) -> tuple[bool, bool]:
        interface = self.interface
        return inline.key in interface.uncertain_bodies, inline.key in interface.conditional

    def _of_exact(self, forms: Sequence[Declaration], entity: Entity, linkage: Linkage) -> Answer:
        if outlined := next((form for form in forms if not form.is_inline), None):
            return Answer("public", "declared", outlined.key)
        inline = max(reversed(forms), key=self._doubtfulness)
        if linkage == "unknown" and inline.key in self.interface.conditional:
            return Answer(
                None, "it is inline under an #if, and the library's copy is global", inline.key
            )
        answer = self._if_always_inline(inline, entity)
        is_free = entity.is_function and entity.path[:-1] not in self._records
        if answer.declared and linkage == "unknown" and is_free:
            # With gnu_inline, as in gmp.h, the body serves only the calls that are inlined.
            reason = "it is inline, but the library's copy is global"
            return Answer(None, reason, answer.key, self._use(entity))
        return answer

    def _of_instance(
        self, inline: Declaration, outlined: Declaration | None, entity: Entity, linkage: Linkage
    ) -> Answer:
        """Answer for an instance of a template, which may come from any of its overloads."""
        answer = self._if_always_inline(inline, entity)
        # A probe might not see the one that has no body.
        if outlined and (not answer.declared or outlined.key in self.interface.conditional):
            return Answer("public", "declared", outlined.key)
        if not answer.declared:
            return answer
        if linkage != "weak" and (place := self.imports.specialisation_of(entity)):
            return Answer(None, "it may be a specialisation that the library defines", place)
        if prototype := self.imports.prototype_of(entity):
            return Answer(None, _SKIPPED, prototype)
        if outlined:
            reason = "a template of its name has no body"
            return Answer(None, reason, outlined.key, self._use(entity))
        if self.imports.may_instantiate_anything:
            return Answer(None, "a macro may instantiate it", answer.key, self._use(entity))
        return answer

    def _if_always_inline(self, inline: Declaration, entity: Entity) -> Answer:
        may_lack_body, is_conditional = self._doubtfulness(inline)
        if may_lack_body:
            return Answer(None, "a program may see it declared without its body", inline.key)
        if is_conditional and entity.parameters is None:
            return Answer(None, "it is inline only under an #if", inline.key)
        if prototype := self.imports.prototype_of(entity):
            is_free = entity.path[:-1] not in self._records and entity.path[-1].isidentifier()
            if is_conditional or (is_free and prototype.header != inline.key.header):
                return Answer(None, "under another #if it has no body", prototype)
        return Answer("inline", "a template" if inline.is_template else "inline", inline.key)

    def _use(self, entity: Entity) -> Use:
        return Use(entity.signature, self.is_member(entity))

    def _implicit(self, entity: Entity) -> Answer:
        """Answer for a member that a class gets without declaring it."""
        scope, name = entity.path[:-1], entity.path[-1]
        records = self._records.get(scope)
        if not records or not all(r.is_valid for r in records) or self.imports.prototype_of(entity):
            return _UNKNOWN
        is_special = (name in (scope[-1], "operator=") and _takes_own_class(entity)) or (
            name in (scope[-1], f"~{scope[-1]}") and entity.parameters == ()
        )
        return Answer("inline", "implicit in its class", records[0].key) if is_special else _UNKNOWN

    def _of_type(self, entity: Entity) -> Answer:
        records = self._records.get(entity.path, [])
        # Each program emits a template's vtable, wherever the virtual functions are defined.
        plain = [record for record in records if not record.is_template]
        if keyed := next((record for record in plain if record.has_key_function), None):
            return Answer("public", "its class is declared", keyed.key)
        if place := self.imports.key_function_of(entity.path):
            return Answer(None, "a program may see a virtual function without its body", place)
        if records and all(record.is_valid for record in records):
            return Answer("inline", "emitted by each program that uses its class", records[0].key)
        if plain and plain[0].is_own:
            return Answer(None, "its class could not be read in full", plain[0].key)
        return _UNKNOWN

    def named(self, path: QualifiedName) -> Sequence[Declaration]:
        return self._by_path.get(path, ())

    def is_member(self, entity: Entity) -> bool:
        return entity.path[:-1] in self._records

    def headers_of(self, entity: Entity) -> list[str]:
        """Return the headers that may declare the entity."""
        found = self._by_signature.get(entity.signature) or self._namesakes(entity)
        if not found and (skipped := self.imports.prototype_of(entity)):
            return [skipped.header]
        return list(dict.fromkeys(each.key.header for each in found))

    def is_own(self, entity: Entity) -> bool:
        return any(each.is_own for each in self._namesakes(entity))

    def is_foreign(self, entity: Entity) -> bool:
        """Whether the entity is another library's template, which each program instantiates."""
        scopes = (entity.path[:length] for length in range(1, len(entity.path) + 1))
        records = (record for scope in scopes for record in self._records.get(scope, ()))
        is_ours = self.is_own(entity) or any(record.is_own for record in records)
        is_known = entity.path[0] in self._foreign_scopes
        return is_known and not is_ours and not self.imports.may_be_imported(entity)

    def _namesakes(self, entity: Entity) -> Sequence[Declaration | Record]:
        return self._records.get(entity.path, ()) if entity.is_of_type else self.named(entity.path)

    @cached_property
    def _foreign_scopes(self) -> set[str]:
        records = self.interface.records
        return {*names.STANDARD_NAMESPACES, *(r.key.path[0] for r in records if not r.is_own)}

    def belongs_to_missing_header(self, path: QualifiedName) -> bool:
        """Whether it is in the namespace of a dependency whose headers are not installed."""
        *scopes, _ = path
        is_own = not scopes or scopes[0] in self._own_scopes
        is_own = is_own or not self.interface.vocabulary.classes.isdisjoint(scopes)
        return bool(self.interface.missing) and not is_own

    @cached_property
    def _own_scopes(self) -> set[str]:
        keys = [d.key for d in self.interface.declarations if d.is_own]
        keys += [r.key for r in self.interface.records if r.is_own and r.is_defined]
        return {key.path[0] for key in keys}

    def is_private(self, path: QualifiedName) -> bool:
        """Whether all that is in this scope, or has this name, is private."""
        return bool(self.absence.grounds(Entity(path, ""), is_weak=False))

    def declares_any(self, demangled: Iterable[str]) -> bool:
        """Whether these are the headers of the library that has these exports."""
        paths = (names.entity(name).path for name in demangled)
        return any(d.is_own for path in paths for d in self._by_path.get(path, ()))


def _takes_own_class(entity: Entity) -> bool:
    if len(entity.path) < 2 or not entity.parameters:
        return False
    reference = rf"(.*::)?{re.escape(entity.path[-2])}(<.*>)?( const)?&&?"
    return len(entity.parameters) == 1 and bool(re.fullmatch(reference, entity.parameters[0]))
