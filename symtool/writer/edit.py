"""Edits the maintainer's files, leaving every other byte as it was."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from symtool.model.changes import UNKNOWN_VERSION
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Line, Spec
from symtool.reader.syntax import BOM, parse_line, trailing_text
from symtool.system.errors import SymtoolError
from symtool.system.text import encode, excerpt

_PLAIN_NAME = re.compile(r"[\w.$][\w.$@+-]*", re.ASCII)


def apply(
    replaced: Mapping[Place, Sequence[Line]],
    added: Iterable[tuple[Place, Line]],
    keep_sorted: bool = False,
) -> dict[Document, str]:
    """Return the new text of each file that changes.

    Each added line comes with the one that it follows. With `keep_sorted`, symbols that stood in
    order do so again under their new names.
    """
    by_row: dict[Document, dict[int, Sequence[Line]]] = defaultdict(dict)
    for (document, row), lines in replaced.items():
        by_row[document][row] = lines
    following: dict[Document, dict[int, list[Line]]] = defaultdict(lambda: defaultdict(list))
    for (document, row), line in added:
        following[document][row].append(line)
    documents = sorted({*by_row, *following}, key=lambda document: document.path)
    for document in documents if keep_sorted else ():
        _restore_order(document, by_row[document])
    texts = {d: _edited(d, by_row[d], following[d]) for d in documents}
    return {document: text for document, text in texts.items() if text != document.text}


def format_line(line: Line) -> str:
    """Return a line's text, quoted if need be, so that no name can be read as syntax."""
    if not isinstance(line, Spec):
        return str(line)
    if UNKNOWN_VERSION in (line.minver, line.missing):
        raise SymtoolError("a version has to be written, and none is known; give one with -v")
    if _PLAIN_NAME.fullmatch(line.name):
        return str(line)
    # Quotes count only after a tag, and dpkg ignores a tag that it does not know.
    tags = line.tags or (("quoted", None),)
    for form in (line, *(line._replace(tags=tags, quote=quote) for quote in "\"'")):
        read = parse_line(f"{form}\n")[0]
        if isinstance(read, Spec) and read.name == line.name:
            return str(form)
    raise SymtoolError(f"the symbol {excerpt(line.name)} cannot be written in a symbols file")


def as_unix(text: str) -> str:
    """Return the text without the CRLF endings and byte order marks that other edits keep."""
    return text.replace("\r\n", "\n").replace(f"\n{BOM}", "\n").removeprefix(BOM)


def _restore_order(document: Document, replaced: dict[int, Sequence[Line]]) -> None:
    specs = {row: line for row, line in enumerate(document.lines) if isinstance(line, Spec)}
    # A line with a comment above or beside it stays where the comment is.
    free = [
        row
        for row, spec in specs.items()
        if not isinstance(document.lines[row - 1], Comment)
        and not trailing_text(document.texts[row], spec)
    ]
    for _, numbered in groupby(enumerate(free), key=lambda pair: pair[1] - pair[0]):
        rows = [row for _, row in numbered]
        names = [encode(specs[row].name) for row in rows]
        if names == sorted(names) and not replaced.keys().isdisjoint(rows):
            lines = (line for row in rows for line in replaced.get(row, [specs[row]]))
            run = sorted((s for s in lines if isinstance(s, Spec)), key=lambda s: encode(s.name))
            replaced.update({**dict.fromkeys(rows, ()), rows[0]: run})


def _edited(
    document: Document, replaced: Mapping[int, Sequence[Line]], following: Mapping[int, list[Line]]
) -> str:
    texts = document.texts
    ending = "\r\n" if texts and texts[0].endswith("\r\n") else "\n"
    pieces = [format_line(line) + ending for line in following.get(-1, ())]
    for row, text in enumerate(texts):
        if row in replaced:
            pieces += [_in_place_of(document, row, line, ending) for line in replaced[row]]
        else:
            pieces.append(text)
        if row in following:
            if pieces and not pieces[-1].endswith("\n"):
                pieces[-1] += ending
            pieces += [format_line(line) + ending for line in following[row]]
    return "".join(pieces)


def _in_place_of(document: Document, row: int, line: Line, ending: str) -> str:
    old, text = document.lines[row], document.texts[row]
    remark = trailing_text(text, old) if isinstance(old, Spec) and isinstance(line, Spec) else ""
    start = BOM if text.startswith(BOM) else ""
    return start + " ".join(filter(None, (format_line(line), remark))) + ending
