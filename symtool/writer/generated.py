"""Symbols files that debian/rules makes from a .in file, which is then the one to edit."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.model import version
from symtool.model.names import without_node
from symtool.reader.document import Document, split_lines
from symtool.reader.lines import Bad, Spec
from symtool.reader.syntax import parse_line
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer.rewrite import Rewrite, unified_diff

SUFFIX = ".in"
_HUNK = re.compile(r"^@@ -([0-9]+)(?:,([0-9]+))? \+([0-9]+)(?:,([0-9]+))? @@", re.M)
_PLACEHOLDER = re.compile(r"@(\w+)@|\$[{(](\w+)[})]")


def exists(path: str) -> bool:
    """Whether a build will find the file."""
    return os.path.isfile(path) or os.path.isfile(path + SUFFIX)


def in_memory(path: str, package_version: str) -> Document:
    """Return the copy that a build would make. Only the names in pkg-info.mk can be filled in."""
    source, upstream = Document.read(path + SUFFIX), version.without_revision(package_version)
    values = {
        "DEB_VERSION": package_version,
        "DEB_VERSION_EPOCH_UPSTREAM": upstream,
        "DEB_VERSION_UPSTREAM_REVISION": package_version.rpartition(":")[2],
        "DEB_VERSION_UPSTREAM": upstream.rpartition(":")[2],
    }
    texts = [_PLACEHOLDER.sub(lambda m: values.get(m[1] or m[2], m[0]), t) for t in source.texts]
    for number, text in enumerate(texts, 1):
        # A dependency or a comment has no bearing on the symbols.
        if not text.startswith(("|", "# ")) and (unfilled := _PLACEHOLDER.search(text)):
            message = f"only debian/rules knows {excerpt(unfilled[0])}; build the package first"
            raise SymtoolError(message, source.path, number)
    copy = Document(path, "".join(texts))
    for number, line in enumerate(copy.lines, 1):
        if isinstance(line, Bad):
            message = f"{line.cause}; if debian/rules changes this line, build the package first"
            raise SymtoolError(message, source.path, number)
    return copy


def unfilled(path: str) -> Document:
    """Return enough of a generated file to follow its includes, with its placeholders left.

    Its own header may be unreadable or still to come, so it gets one for its lines to stand under.
    """
    return Document(path, "unknown.so #PACKAGE#\n" + Document.read(path + SUFFIX).text)


def with_sources(rewrites: Sequence[Rewrite]) -> Iterator[Rewrite]:
    """Carry each rewrite over to its .in file.

    A generated copy on disk changes too, so that the next check needs no new build.
    """
    for rewrite in rewrites:
        copy, text, path = rewrite
        has_source = os.path.isfile(copy.path + SUFFIX)
        if has_source:
            source = Document.read(copy.path + SUFFIX)
            yield Rewrite(source, _carried(copy, text, source), path and path + SUFFIX)
        if copy.stored is not None or not has_source:
            yield rewrite


def _carried(copy: Document, text: str, source: Document) -> str:
    new, rows = split_lines(text), _rows_in(source, copy)
    changes = []
    for hunk in _HUNK.finditer(unified_diff(copy.text, text, "old", "new", context=0)):
        (start, count), (first, added) = (_span(*hunk.group(i, i + 1)) for i in (1, 3))
        changes.append((range(start, start + count), new[first : first + added]))
    lines = [[line] for line in source.texts]
    for old, following in changes:
        carried: list[str] | None = following if all(row in rows for row in old) else None
        for row in old:
            if carried and source.texts[rows[row]] != copy.texts[row]:
                carried = _with_placeholders(carried, copy.texts[row], source.texts[rows[row]])
        if old and carried is not None:
            for row in old:
                lines[rows[row]] = carried if row == old.start else []
        elif not old and old.start - 1 in rows:
            lines[rows[old.start - 1]] += following
        elif not old and old.start in rows:
            lines[rows[old.start]][:0] = following
        else:
            raise _refusal(copy, source, changes)
    return "".join(line for successors in lines for line in successors)


def _with_placeholders(new: Sequence[str], filled: str, original: str) -> list[str] | None:
    """Return `new` with the placeholders of `original` put back, or None if that is in doubt."""
    subject = _subject(filled)
    successors = [index for index, text in enumerate(new) if _subject(text) == subject]
    if len(successors) > 1 or len(filled.split()) != len(original.split()):
        return None
    restored = list(new)
    for index in successors:
        for value, placeholder in zip(filled.split(), original.split(), strict=True):
            if value != placeholder:
                parts = re.split(rf"(?<![^\s)]){re.escape(value)}(?!\S)", restored[index])
                if len(parts) != 2:
                    return None
                restored[index] = placeholder.join(parts)
    return restored


def _subject(text: str) -> object:
    """Return what no edit changes in a line: its kind, or its symbol without the version node."""
    line = parse_line(text)[0]
    if not isinstance(line, Spec):
        return type(line)
    name = without_node(line.name)
    return "@" if line.name == f"{name}@{name}" else name


def _span(number: str, count: str | None) -> tuple[int, int]:
    """Return a hunk's first row and length. diff names an empty one by the line before it."""
    length = 1 if count is None else int(count)
    return int(number) - bool(length), length


def _rows_in(source: Document, copy: Document) -> Mapping[int, int]:
    """Map the copy's rows to the rows of the .in file that they come from, where that is sure."""
    places: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, document in enumerate((copy, source)):
        for row, text in enumerate(document.texts):
            places[text][side].append(row)
    alike = (pair for pair in places.values() if len(pair[0]) == len(pair[1]))
    rows = {row: origin for pair in alike for row, origin in zip(*pair, strict=True)}
    # Where only placeholders were filled in, every line has kept its place.
    if len(copy.texts) == len(source.texts) and all(row == rows[row] for row in rows):
        return {row: row for row in range(len(copy.texts))}
    return rows


def _refusal(
    copy: Document, source: Document, changes: Sequence[tuple[range, list[str]]]
) -> SymtoolError:
    lines = [
        line.rstrip("\r\n")
        for old, new in changes
        for line in (*(f"-{copy.texts[row]}" for row in old), *(f"+{text}" for text in new))
    ]
    message = f"{copy.path} is generated from this file, and the edit falls on a line that differs"
    return SymtoolError(
        f"{message} between them; make these changes here by hand", source.path, details=lines
    )
