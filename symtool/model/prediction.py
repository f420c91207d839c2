"""What the headers say of a package's exports on the architectures that were not built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from symtool.model.architecture import Arches
from symtool.model.interface import Declaration, Key, Typedef
from symtool.model.time64 import Widths

# A header's name and a line in it.
HeaderLine = tuple[str, int]
# A symbol's name on each target, or None where it is absent. A target left out is in doubt.
Names = Mapping[str, str | None]


@dataclass(frozen=True)
class TargetHeaders:
    """What the public headers declare when they are read as one architecture's compiler would."""

    # By a key that is the same in each architecture's copy of a system header.
    declarations: Mapping[Key, Declaration]
    # Of every declaration, type and instantiation.
    places: frozenset[HeaderLine]
    # Each error, with the place of the declaration that it is in.
    errors: Mapping[str, HeaderLine]
    has_failed: bool
    widths: Widths

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(name for d in self.declarations.values() for name in d.symbols)

    @cached_property
    def inline(self) -> frozenset[str]:
        defined = (d for d in self.declarations.values() if d.is_inline)
        return frozenset(name for declaration in defined for name in declaration.symbols)

    @cached_property
    def typedefs(self) -> frozenset[Typedef]:
        return frozenset(used for d in self.declarations.values() for used in d.typedefs)

    @cached_property
    def private_templates(self) -> frozenset[HeaderLine]:
        templates = (d for d in self.declarations.values() if d.is_template and d.is_private)
        return frozenset(template.key[:2] for template in templates)


class Portability(NamedTuple):
    """Where the headers' text shows that one machine's copy of them may not hold for another."""

    # Under a test of what a configure step found.
    configured: frozenset[HeaderLine] = frozenset()
    # Statements that take an integer type from a macro or an expression.
    indirect: frozenset[HeaderLine] = frozenset()
    # Those that large-file support or the width of time_t may change.
    off_t: frozenset[HeaderLine] = frozenset()
    time_t: frozenset[HeaderLine] = frozenset()
    # The words that stand under no #if on the machine, and those that stand only under one.
    plain_words: frozenset[str] = frozenset()
    conditional_words: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Prediction:
    targets: tuple[str, ...] = ()
    # For the built architectures and the targets. Empty if the package has no headers.
    headers: Mapping[str, TargetHeaders] = field(default_factory=dict)
    portability: Portability = field(default_factory=Portability)


@dataclass(frozen=True)
class LibraryPrediction:
    # For each export. A thunk keeps the offset that it was built with.
    names: Mapping[str, Names]
    # The exports that a compiler emits as it sees fit: their names are known, their presence not.
    inline: frozenset[str]
    # For each architecture whose headers were all read: the names declared, with no version.
    declared: Mapping[str, frozenset[str]]
    # Symbols that the library's headers declare for some targets, and for no built architecture.
    unbuilt: Mapping[str, Arches]
