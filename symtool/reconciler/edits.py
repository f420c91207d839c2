"""Changes to the lines of symbols files."""

from dataclasses import dataclass, field

from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Line, Spec
from symtool.reader.template import Section, Template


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
