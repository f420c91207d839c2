"""A symbols file with its includes followed: libraries and their entries."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from symtool.model import architecture, dpkg
from symtool.reader import regex
from symtool.reader.deprecations import deprecations
from symtool.reader.document import Document
from symtool.reader.entry import MatchKind, Place, TemplateEntry
from symtool.reader.lines import Alternative, Bad, Field, Header, Include, Spec, Tags, merge_tags
from symtool.system import limits
from symtool.system.errors import SymtoolError, located
from symtool.system.text import excerpt

_COMPRESSED = (".gz", ".xz", ".bz2")
_FIX = "; 'symtool lint --fix' fixes it"


class Problem(NamedTuple):
    message: str
    place: Place


class InForce(NamedTuple):
    """A section's entries as dpkg indexes them for one architecture."""

    named: dict[MatchKind, dict[str, TemplateEntry]]
    # Regexes and combined patterns, in the order in which they are tried.
    generic: list[TemplateEntry]
    # For each entry that shadows others, the nearest of them.
    overrides: dict[TemplateEntry, TemplateEntry]


def in_force(entries: Iterable[TemplateEntry], arch: str) -> InForce:
    """The later of two lines with one name wins, whatever their tags."""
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
        # In reading order, with the ones that a later line shadows.
        self.entries: list[TemplateEntry] = []
        # Its header, alternative and field lines.
        self.preamble: list[Place] = []
        # The include lines that feed it, and the files that they bring in.
        self.includes: list[Place] = []
        self.included: set[Document] = set()
        # For each file read without tags, the last row after which this section is still open.
        self.open_after: dict[Document, int] = {}

    def places_of(self, entry: TemplateEntry) -> list[Place]:
        """Its line and the exact repeats of it, which a file made by c++filt is full of."""
        repeats = (other for other in self._shadowed_by(entry) if _is_repeat(other, entry))
        return [entry.place, *(other.place for other in repeats)]

    def shadows(self, entry: TemplateEntry) -> bool:
        """Whether a different line of the same name would come into force without it."""
        return not all(_is_repeat(other, entry) for other in self._shadowed_by(entry))

    @cached_property
    def overrides(self) -> dict[TemplateEntry, TemplateEntry]:
        """For each entry that shadows others on some architecture, the nearest of them."""
        varies = any(entry.has("subst") for entry in self.entries if "{" in entry.name)
        arches = architecture.PORTS if varies else architecture.PORTS[:1]
        return {k: v for arch in arches for k, v in in_force(self.entries, arch).overrides.items()}

    def _shadowed_by(self, entry: TemplateEntry) -> Iterator[TemplateEntry]:
        while entry in self.overrides:
            entry = self.overrides[entry]
            yield entry


def _is_repeat(entry: TemplateEntry, other: TemplateEntry) -> bool:
    return (entry.document, entry.spec, entry.tags) == (other.document, other.spec, other.tags)


class Template:
    def __init__(self, root: Document) -> None:
        self.root = root
        self.documents = [root]
        self.sections: dict[str, Section] = {}
        self.problems: list[Problem] = []
        self.loops: list[Place] = []

    @property
    def path(self) -> str:
        return self.root.path

    def checked(self) -> "Template":
        """Itself, unless some line cannot be understood."""
        if self.problems:
            message, place = self.problems[0]
            if len(self.problems) > 1:
                message += f" ('symtool lint' lists all {len(self.problems):,} problems)"
            raise SymtoolError(message, place.file, place.line)
        return self

    def warnings(self) -> list[str]:
        """One warning for each way in which dpkg-gensymbols reads a file other than it is meant."""
        warnings = []
        for document in self.documents:
            first_rows: dict[str, int] = {}
            for row, misreading in document.dpkg_misreadings.items():
                first_rows.setdefault(f"stock dpkg-gensymbols misreads {misreading}{_FIX}", row)
            for old in deprecations(document):
                first_rows.setdefault(old.message + _FIX, old.place.row)
            for row, message in islice(document.ignored.items(), 1):
                more = len(document.ignored) - 1
                first_rows[message + (f" ('symtool lint' lists {more:,} more)" if more else "")] = (
                    row
                )
            warnings += [located(text, document.path, row + 1) for text, row in first_rows.items()]
        places = self.unfilled_placeholders()
        return warnings + [located(message, at.file, at.line) for message, at in islice(places, 1)]

    def unfilled_placeholders(self) -> Iterator[Problem]:
        """Each #CURVER#, where the installed dpkg is too old for it."""
        for section in self.sections.values():
            for place in section.preamble:
                if "#CURVER#" in place.document.texts[place.row] and not dpkg.has(dpkg.CURVER):
                    message = (
                        f"dpkg {dpkg.installed()} ships #CURVER# as it stands, which is no valid "
                        f"dependency; it needs dpkg {dpkg.CURVER}, and no other spelling exists"
                    )
                    yield Problem(message, place)


class Loader:
    """Reads each file once, so that templates which share an include share its lines."""

    def __init__(self, documents: Iterable[Document] = (), follows_includes: bool = True) -> None:
        self.follows_includes = follows_includes
        self._documents = {os.path.realpath(document.path): document for document in documents}

    def load(self, path: str) -> Template:
        return self.resolve(self.document(path))

    def resolve(self, root: Document) -> Template:
        self._documents.setdefault(os.path.realpath(root.path), root)
        return _Resolver(self, root).template

    def adopt(self, template: Template) -> Template:
        """Take over the files that another loader has read."""
        self._documents |= {os.path.realpath(d.path): d for d in template.documents}
        return template

    def document(self, path: str) -> Document:
        key = os.path.realpath(path)
        if key not in self._documents:
            packed = (path + suffix for suffix in ("", *_COMPRESSED))
            self._documents[key] = Document.read(next(filter(os.path.exists, packed), path))
        return self._documents[key]


class _Resolver:
    def __init__(self, loader: Loader, root: Document) -> None:
        self.template = Template(root)
        self._loader = loader
        self._section: Section | None = None
        self._visited: list[Document] = []
        self._lines = 0
        self._regexes: list[TemplateEntry] = []
        self._read(root, (), (root,))
        for entry, cause in regex.invalid(self._regexes):
            self._refuse(cause, entry.place)

    def _read(self, document: Document, tags: Tags, chain: tuple[Document, ...]) -> None:
        self._lines += len(document.lines)
        if self._lines > limits.TEMPLATE_LINES:
            message = f"its includes make more than the limit of {limits.TEMPLATE_LINES:,} lines"
            raise SymtoolError(message, self.template.path)
        for row, line in enumerate(document.lines):
            if isinstance(line, Spec) and self._section:
                entry = TemplateEntry(line, document, row, tags)
                self._section.entries.append(entry)
                if entry.kind in ("symver", "generic"):
                    self._check_pattern(entry)
            elif isinstance(line, Include):
                self._include(line, Place(document, row), tags, chain)
            elif isinstance(line, Bad):
                self._refuse(line.cause, Place(document, row))
            elif isinstance(line, Spec | Header | Alternative | Field):
                self._preamble(line, Place(document, row))
            else:
                continue
            if self._section and not tags:
                self._section.open_after[document] = row

    def _preamble(self, line: Spec | Header | Alternative | Field, place: Place) -> None:
        if isinstance(line, Header):
            sections = self.template.sections
            self._section = sections.setdefault(line.soname, Section(line.soname, place))
            self._section.header = place
            self._section.dependencies = [line.dependency]
        elif self._section is None:
            self._refuse("no header ('SONAME PACKAGE #MINVER#') comes before this line", place)
            # A nameless section takes the lines that follow, so that this is said once.
            self._section = Section("", place)
        elif isinstance(line, Alternative):
            self._section.dependencies.append(line.dependency)
        elif isinstance(line, Field):
            self._section.fields[line.name] = line.value
        self._section.preamble.append(place)

    def _check_pattern(self, entry: TemplateEntry) -> None:
        if entry.has("symver") and entry.name == "Base":
            self._refuse("(symver) cannot match unversioned symbols ('Base')", entry.place)
        if entry.has("regex"):
            self._regexes.append(entry)

    def _include(
        self, line: Include, place: Place, tags: Tags, chain: tuple[Document, ...]
    ) -> None:
        if len(chain) > limits.INCLUDE_DEPTH:
            message = f"includes are nested deeper than the limit of {limits.INCLUDE_DEPTH}"
            raise SymtoolError(message, place.file, place.line)
        if len(self._visited) >= limits.INCLUDES:
            message = f"more than the limit of {limits.INCLUDES:,} includes"
            raise SymtoolError(message, place.file, place.line)
        # dpkg joins the two as text, so even an absolute name is read beside the including file.
        path = place.file[: place.file.rfind("/") + 1] + line.path
        try:
            if not self._loader.follows_includes:
                raise SymtoolError("a file inside a package cannot include another")
            if os.path.exists(path) and not os.path.isfile(path):
                raise SymtoolError("not a regular file")
            document = self._loader.document(path)
        except SymtoolError as error:
            self._refuse(f"the included file {excerpt(line.path)}: {error.message}", place)
            return
        if document in chain:
            self.template.loops.append(place)
            return
        if document not in self.template.documents:
            self.template.documents.append(document)
        section, first = self._section, len(self._visited)
        self._visited.append(document)
        # As in dpkg, an untagged include does not pass on the tags of an outer one.
        self._read(document, merge_tags(tags, line.tags) if line.tags else (), (*chain, document))
        if section and section is self._section:
            section.includes.append(place)
            section.included.update(self._visited[first:])

    def _refuse(self, message: str, place: Place) -> None:
        self.template.problems.append(Problem(message, place))
