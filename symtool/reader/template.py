"""A symbols file with its includes followed: libraries and their entries."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from symtool.model import dpkg
from symtool.reader import regex
from symtool.reader.deprecations import deprecations
from symtool.reader.document import Document
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import (
    Alternative,
    Bad,
    Comment,
    Field,
    Header,
    Include,
    Skipped,
    Spec,
    Tags,
    merge_tags,
)
from symtool.reader.section import Section as Section
from symtool.system import limits
from symtool.system.errors import SymtoolError, located
from symtool.system.text import excerpt

_COMPRESSED = (".gz", ".xz", ".bz2")
_FIX = "; 'symtool lint --fix' fixes it"
_PLACEHOLDER_FILE = (
    "the file holds only text, and no library; name the real symbols file with -f, "
    "or delete this one and run 'symtool init'"
)


class Problem(NamedTuple):
    message: str
    place: Place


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
        """Return the template, or raise if one of its lines cannot be understood."""
        if self.problems:
            message, place = self.problems[0]
            if len(self.problems) > 1:
                message += f" ('symtool lint' lists all {len(self.problems):,} problems)"
            raise SymtoolError(message, place.file, place.line)
        return self

    def warnings(self) -> list[str]:
        """Return one warning for each way in which dpkg-gensymbols would misread the file."""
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
        """Yield each #CURVER# that the installed dpkg is too old to fill in."""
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

    def __init__(
        self,
        documents: Iterable[Document] = (),
        follows_includes: bool = True,
        distribution: Callable[[], str] | None = None,
    ) -> None:
        self.follows_includes = follows_includes
        self._distribution = distribution
        self._documents = {os.path.realpath(document.path): document for document in documents}

    def load(self, path: str) -> Template:
        return self.resolve(self.document(path))

    def resolve(self, root: Document) -> Template:
        self._documents.setdefault(os.path.realpath(root.path), root)
        template = _Resolver(self, root).template
        for document in template.documents:
            document.distribution = self._distribution or document.distribution
        return template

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
        self._lines += len(document.texts)
        if self._lines > limits.TEMPLATE_LINES:
            message = f"its includes make more than the limit of {limits.TEMPLATE_LINES:,} lines"
            raise SymtoolError(message, self.template.path)
        start, is_placeholder = 0, len(chain) == 1 and _is_only_prose(document)
        for row, line in document.unusual.items():
            if isinstance(line, Spec):
                continue
            self._symbols(document, range(start, row), tags)
            start, place = row + 1, Place(document, row)
            if isinstance(line, Include):
                self._include(line, place, tags, chain)
            elif isinstance(line, Bad):
                self._refuse(_PLACEHOLDER_FILE if is_placeholder else line.cause, place)
            elif isinstance(line, Header | Alternative | Field):
                self._preamble(line, place)
            else:
                continue
            if self._section and not tags:
                self._section.open_after[document] = row
        self._symbols(document, range(start, len(document.texts)), tags)

    def _symbols(self, document: Document, rows: range, tags: Tags) -> None:
        if not rows:
            return
        section = self._open_section(Place(document, rows.start))
        section.runs.append((document, rows, tags))
        if not tags:
            section.open_after[document] = rows[-1]
        # A plain line is a (symver) or (regex) pattern only by the tags that it inherits.
        for row in rows if tags else filter(document.unusual.__contains__, rows):
            entry = TemplateEntry(document.spec(row), document, row, tags)
            if entry.is_symver_or_regex:
                self._check_pattern(entry)

    def _open_section(self, place: Place) -> Section:
        if self._section is None:
            self._refuse("no header ('SONAME PACKAGE #MINVER#') comes before this line", place)
            # A nameless section takes the lines that follow, so that this is said once.
            self._section = Section("", place)
        return self._section

    def _preamble(self, line: Header | Alternative | Field, place: Place) -> None:
        if isinstance(line, Header):
            sections = self.template.sections
            self._section = sections.setdefault(line.soname, Section(line.soname, place))
            self._section.header = place
            self._section.dependencies = [line.dependency]
        elif isinstance(line, Alternative):
            self._open_section(place).dependencies.append(line.dependency)
        else:
            self._open_section(place).fields[line.name] = line.value
        self._open_section(place).preamble.append(place)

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


def _is_only_prose(document: Document) -> bool:
    """Whether the file holds only prose. Some packages keep one so that dh_makeshlibs runs."""
    return len(document.unusual) == len(document.texts) and all(
        isinstance(line, Comment | Skipped) or (isinstance(line, Bad) and line.is_prose)
        for line in document.unusual.values()
    )
