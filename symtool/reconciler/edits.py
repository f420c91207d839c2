"""Changes to the lines of symbols files. The writer decides which file takes each."""

from dataclasses import dataclass, field

from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Line, Spec
from symtool.reader.template import Template
from symtool.system.errors import SymtoolError

# A package and one of its SONAMEs.
Editor = tuple[str, str]


@dataclass
class Edits:
    # A line's successors, for everyone who reads it; none deletes it.
    replaced: dict[Place, tuple[Line, ...]] = field(default_factory=dict)
    # The same, as single libraries ask for it. Others may read the line too.
    requested: dict[Place, dict[Editor, tuple[Line, ...]]] = field(default_factory=dict)
    # New entries, each with its SONAME.
    inserted: list[tuple[Template, str, Spec]] = field(default_factory=list)
    # For each new library, its header and the lines that follow it.
    sections: list[tuple[Template, tuple[Line, ...]]] = field(default_factory=list)
    # For the end of each template's own file.
    comments: list[tuple[Template, Comment]] = field(default_factory=list)

    def replace(self, place: Place, *lines: Line) -> None:
        if self.replaced.setdefault(place, lines) != lines:
            raise conflict_at(place)

    def include(self, other: "Edits", editor: Editor | None = None) -> None:
        """Add the other's edits. With `editor`, its replacements are for that library alone."""
        for place, lines in other.replaced.items():
            if editor:
                self.requested.setdefault(place, {})[editor] = lines
            else:
                self.replace(place, *lines)
        for place, requests in other.requested.items():
            self.requested.setdefault(place, {}).update(requests)
        self.inserted += other.inserted
        self.sections += other.sections
        self.comments += other.comments


def conflict_at(place: Place) -> SymtoolError:
    message = "several packages or libraries share this line and need different edits to it"
    return SymtoolError(f"{message}; give each a line of its own", place.file, place.line)
