"""What a lint check is given and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from symtool.project.source import Package, Source
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Line
from symtool.reader.template import Template

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem in a symbols file."""

    check: str
    severity: Severity
    message: str
    file: str
    line: int | None
    fixable: bool = False


class Subject(NamedTuple):
    template: Template
    # None for a file outside a debian/ directory.
    source: Source | None
    package: str | None

    @property
    def stanza(self) -> Package | None:
        return self.source.packages.get(self.package or "") if self.source else None

    def entries(self) -> Iterator[TemplateEntry]:
        for section in self.template.sections.values():
            yield from section.entries

    def lines(self) -> Iterator[tuple[Place, Line]]:
        for document in self.template.documents:
            for row, line in enumerate(document.lines):
                yield Place(document, row), line


class Flaw(NamedTuple):
    message: str
    # None for the file as a whole.
    place: Place | None
    # The lines that would fix it.
    fix: Mapping[Place, tuple[Line, ...]] | None = None
    # Where it differs from the check's usual one.
    severity: Severity | None = None


class Check(NamedTuple):
    name: str
    severity: Severity
    summary: str
    run: Callable[[Subject], Iterable[Flaw]]


def and_others(count: int) -> str:
    """Return the words that let one finding stand for `count` lines with the same cause."""
    return f" (and on {count - 1:,} more {'line' if count == 2 else 'lines'})" if count > 1 else ""
