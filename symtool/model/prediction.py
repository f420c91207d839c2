"""What the headers say of a package's exports on the architectures that were not built."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from symtool.model.architecture import Arches

# A symbol's name on each target, or None where it is absent. A target left out is unknown.
Names = Mapping[str, str | None]


@dataclass(frozen=True)
class LibraryPrediction:
    # For each export. A thunk keeps the offset that it was built with.
    names: Mapping[str, Names] = field(default_factory=dict)
    # The exports that a compiler emits as it sees fit: their names are known, their presence not.
    inline: frozenset[str] = frozenset()
    # For each architecture whose headers were all read: the names declared, with no version.
    declared: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Symbols that the library's headers declare for some targets, and for no built architecture.
    unbuilt: Mapping[str, Arches] = field(default_factory=dict)


@dataclass(frozen=True)
class Prediction:
    targets: tuple[str, ...] = ()
    # By SONAME.
    libraries: Mapping[str, LibraryPrediction] = field(default_factory=dict)
