"""What the headers say of a package's exports on the architectures that were not built."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from symtool.model.architecture import Arches

# The tag on a line that no build has borne out yet. With the value ABSENCE the name itself was
# built, and only the architectures that its tags leave out are a prediction.
PREDICTED = "predicted"
ABSENCE = "absence"
# The tag on a line for which a real build overruled the headers.
CONFIRMED = "confirmed"

# A symbol's name on each target, or None where it is absent. A target left out is unknown.
Names = Mapping[str, str | None]


@dataclass(frozen=True)
class LibraryPrediction:
    # For each export.
    names: Mapping[str, Names] = field(default_factory=dict)
    # For each target whose headers were all read: every name that they declare, with no version.
    declared: Mapping[str, frozenset[str]] = field(default_factory=dict)
    # Symbols that the library's headers declare for some targets, and for no built architecture.
    unbuilt: Mapping[str, Arches] = field(default_factory=dict)


@dataclass(frozen=True)
class Prediction:
    targets: tuple[str, ...] = ()
    # By SONAME.
    libraries: Mapping[str, LibraryPrediction] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
