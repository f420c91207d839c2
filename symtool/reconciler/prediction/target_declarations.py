"""Works out from the headers what a built architecture's declarations are on one target."""

import re
from functools import cached_property

from symtool.cxx import twins
from symtool.cxx.demangle import Demangler
from symtool.model.interface import Declaration
from symtool.model.prediction import HeaderLine, Prediction
from symtool.model.time64 import OFF_T_NAMES, TIME_T_NAMES
from symtool.reconciler.prediction.builtin_types import target_has_types
from symtool.reconciler.prediction.target_headers import portable_key


class Doubt(Exception):
    """Raised where the headers do not settle a question."""


class TargetDeclarations:
    def __init__(
        self, prediction: Prediction, built: str, target: str, demangler: Demangler
    ) -> None:
        self._built, self._target = built, target
        self._here, self._there = prediction.headers[built], prediction.headers[target]
        self._portability = prediction.portability
        self._demangler = demangler
        new_errors = self._there.errors.keys() - self._here.errors.keys()
        # An error that only the target has may hide a declaration, or turn a type into int.
        self._is_sound = not new_errors
        self._faulty = {self._there.errors[error] for error in new_errors}

    def name_of(self, declaration: Declaration) -> str | None:
        """Return the declaration's first mangled name on the target, or None if it is absent."""
        here, there, built_name = self._here, self._there, declaration.symbols[0]
        same = there.declarations.get(portable_key(declaration))
        # Another branch of an #if may declare the same thing.
        if same is None and built_name not in there.symbols:
            _require(declaration.is_own and self._is_sound and self._holds(declaration))
            return None
        _require(same is None or bool(same.symbols))
        name = same.symbols[0] if same else built_name
        _require(
            self._holds(declaration) and (name not in there.inline or built_name in here.inline)
        )
        if name.startswith("_Z"):
            demangled = self._demangler(name)
            built_demangled = self._demangler(built_name)
            _require(target_has_types(demangled, self._target, built_demangled, self._built))
            _require(not self._may_be_retyped(same or declaration, demangled))
            is_twin = twins.skeleton(built_demangled) == twins.skeleton(demangled)
            _require(self._is_sound or is_twin)
        else:
            _require(self._is_sound or name == built_name)
        return name

    def has(self, place: HeaderLine) -> bool:
        """Whether the target has the type or template that is declared at this place."""
        _require(not self._there.has_failed and place not in self._portability.configured)
        is_absent = place in self._here.places and place not in self._there.places
        _require(self._is_sound or not is_absent)
        return not is_absent

    def _holds(self, declaration: Declaration) -> bool:
        """Whether the target's build would take the branches that clang took, without an error."""
        is_configured = not self._portability.configured.isdisjoint(_places(declaration))
        return not (self._there.has_failed or is_configured or declaration.key[:2] in self._faulty)

    def _may_be_retyped(self, declaration: Declaration, demangled: str) -> bool:
        """Whether the target's own build may give a parameter another type than clang saw."""
        places, typedefs = _places(declaration), declaration.typedefs
        is_indirect = not self._portability.indirect.isdisjoint(places)
        for names, lines in self._open_widths if re.search(r"long|int|fpos", demangled) else ():
            if any(t.name in names for t in typedefs) or not lines.isdisjoint(places):
                return True
            if is_indirect and "long" in demangled:
                return True
        # A configure step may have chosen these for the built architecture, in any header.
        chosen = [typedef.builtin for typedef in typedefs if typedef in self._here.typedefs]
        chosen += [demangled] if is_indirect else []
        return any(twins.may_be_configured(types, self._built, self._target) for types in chosen)

    @cached_property
    def _open_widths(self) -> list[tuple[frozenset[str], frozenset[HeaderLine]]]:
        """The names and lines that depend on a width which only the target's build decides."""
        widths, portability = self._there.widths, self._portability
        kinds = (
            (widths.off_t, OFF_T_NAMES, portability.off_t),
            (widths.time_t, TIME_T_NAMES, portability.time_t),
        )
        return [(names, lines) for is_wide, names, lines in kinds if is_wide is None]


def _places(declaration: Declaration) -> list[HeaderLine]:
    return [declaration.key[:2], *((t.header, t.line) for t in declaration.typedefs)]


def _require(condition: bool) -> None:
    if not condition:
        raise Doubt
