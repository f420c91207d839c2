"""What a reconciliation yields: changes to report, and edits that would apply them."""

from dataclasses import dataclass, field
from typing import Literal

from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Line, Spec
from symtool.reader.template import Section, Template

Kind = Literal["added", "removed", "bump", "changed", "arch", "library-added", "library-removed"]
Category = Literal["interface", "incidental", "volatile"]

# Stands for the package version when nothing gave it. It is an error only if it must be written.
UNKNOWN_VERSION = "?"


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One difference between a symbols file and the builds. docs/json.md describes the fields."""

    kind: Kind
    package: str
    soname: str
    symbol: str | None = None
    demangled: str | None = None
    minver: str | None = None
    architectures: tuple[str, ...] = ()
    absent_on: tuple[str, ...] = ()
    category: Category = "interface"
    reason: str = ""
    file: str | None = None
    line: int | None = None
    counterpart: str | None = None
    twin: str | None = None
    users: tuple[str, ...] = ()
    fails: bool = False
    blocked: bool = False


@dataclass(frozen=True)
class Consent:
    """What the maintainer allows beyond the edits that are always safe."""

    accept_removals: bool = False
    prune: bool = False
    mark_optional: bool = False
    subst: bool = False


@dataclass
class Edits:
    # A line's successors; none deletes it.
    replaced: dict[Place, tuple[Line, ...]] = field(default_factory=dict)
    inserted: list[tuple[Template, Section, Spec]] = field(default_factory=list)
    appended: list[tuple[Document, Line]] = field(default_factory=list)
    # The package and SONAME behind each replacement, and the lines that they disagree on.
    editors: dict[Place, set[tuple[str, str]]] = field(default_factory=dict)
    conflicts: list[Place] = field(default_factory=list)

    def replace(self, place: Place, *lines: Line) -> None:
        if self.replaced.setdefault(place, lines) != lines:
            self.conflicts.append(place)

    def include(self, other: "Edits", editor: tuple[str, str] | None = None) -> None:
        for place, lines in other.replaced.items():
            self.replace(place, *lines)
            self.editors.setdefault(place, set()).update(
                [editor] if editor else other.editors[place]
            )
        self.inserted += other.inserted
        self.appended += other.appended
        self.conflicts += other.conflicts
