"""What a template says about one library, and which of its lines are in force."""

from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from symtool.model import architecture
from symtool.reader.document import Document
from symtool.reader.entry import MatchKind, Place, TemplateEntry
from symtool.reader.lines import Tags


class InForce(NamedTuple):
    """A section's entries as dpkg indexes them for one architecture."""

    named: dict[MatchKind, dict[str, TemplateEntry]]
    # Regexes and combined patterns, in the order in which they are tried.
    generic: list[TemplateEntry]
    # For each entry that shadows others, the nearest of them.
    overrides: dict[TemplateEntry, TemplateEntry]


def in_force(entries: Iterable[TemplateEntry], arch: str) -> InForce:
    """Index the entries as dpkg does: the later of two with one name wins, whatever their tags."""
    index = InForce({"exact": {}, "c++": {}, "symver": {}}, [], {})
    for entry in entries:
        if entry.kind == "generic":
            index.generic.append(entry)
            continue
        named = index.named[entry.kind]
        name = entry.name_on(arch) if entry.tags else entry.name
        if name in named:
            index.overrides[entry] = named[name]
        named[name] = entry
    return index


class Section:
    """Everything that a template says about one SONAME."""

    def __init__(self, soname: str, header: Place) -> None:
        self.soname = soname
        self.header = header
        self.dependencies: list[str] = []
        self.fields: dict[str, str] = {}
        # Its symbol lines: a file, consecutive rows of it, and the tags that those inherit.
        self.runs: list[tuple[Document, range, Tags]] = []
        # Its header, alternative and field lines.
        self.preamble: list[Place] = []
        # The include lines that feed it, and the files that they bring in.
        self.includes: list[Place] = []
        self.included: set[Document] = set()
        # For each file read without tags, the last row after which this section is still open.
        self.open_after: dict[Document, int] = {}

    @cached_property
    def entries(self) -> list[TemplateEntry]:
        """The entries in reading order, including those that a later line overrides."""
        return self.entries_except(())

    def plain_lines(self) -> dict[str, str]:
        """Return by name the text of each line that has no tag and is spelled as dpkg writes it."""
        lines: dict[str, str] = {}
        for document, rows, inherited in self.runs:
            if not inherited:
                span = slice(rows.start, rows.stop)
                lines.update(zip(document.plain_names[span], document.texts[span], strict=True))
        lines.pop("", None)
        return lines

    def entries_except(self, plain_names: Container[str]) -> list[TemplateEntry]:
        """Return the entries, but skip the plain lines of these names to save time."""
        return [
            TemplateEntry(document.spec(row), document, row, inherited)
            for document, rows, inherited in self.runs
            for row in rows
            if inherited or document.plain_names[row] not in plain_names
        ]

    def places_of(self, entry: TemplateEntry) -> list[Place]:
        """Return the entry's line and its exact repeats, of which c++filt leaves many."""
        repeats = (other for other in self._shadowed_by(entry) if _is_repeat(other, entry))
        return [entry.place, *(other.place for other in repeats)]

    def shadows(self, entry: TemplateEntry) -> bool:
        """Whether deleting the entry would bring a different line of the same name into force."""
        return not all(_is_repeat(other, entry) for other in self._shadowed_by(entry))

    @cached_property
    def overrides(self) -> dict[TemplateEntry, TemplateEntry]:
        """Map each entry that overrides others on some architecture to the nearest of them."""
        varies = any(entry.has("subst") for entry in self.entries if "{" in entry.name)
        arches = architecture.KNOWN if varies else architecture.KNOWN[:1]
        return {k: v for arch in arches for k, v in in_force(self.entries, arch).overrides.items()}

    def _shadowed_by(self, entry: TemplateEntry) -> Iterator[TemplateEntry]:
        while entry in self.overrides:
            entry = self.overrides[entry]
            yield entry


def _is_repeat(entry: TemplateEntry, other: TemplateEntry) -> bool:
    return (entry.document, entry.spec, entry.tags) == (other.document, other.spec, other.tags)
