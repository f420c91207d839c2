"""Replaces a line for the libraries that ask, and leaves it as it is for the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.reader.document import Document
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Line, Spec
from symtool.reader.template import Template
from symtool.reconciler.edits import Editor, Edits, conflict_at
from symtool.writer.placement import Insertion
from symtool.writer.served import Served


def divide(
    edits: Edits, served: Sequence[Served], version: str
) -> tuple[dict[Place, tuple[Line, ...]], list[Insertion]]:
    """Return the lines to replace in place, and new lines that override a shared line.

    `version` marks an entry as #MISSING: where it cannot be deleted.
    """
    in_place = dict(edits.replaced)
    overrides: list[Insertion] = []
    shared = _shared_entries(served, {place.document for place in edits.requested})
    for place, requests in edits.requested.items():
        readers = shared.get(place, {})
        if readers.keys() <= requests.keys() and len(set(requests.values())) == 1:
            in_place[place] = next(iter(requests.values()))
            continue
        for editor, lines in requests.items():
            entries = readers.get(editor, [])
            if entries and all(template.root is not place.document for template, _ in entries):
                overrides.extend(_overrides(entries, editor[1], lines, version))
            elif in_place.setdefault(place, lines) != lines:
                raise conflict_at(place)
    return in_place, overrides


def _shared_entries(
    served: Sequence[Served], documents: set[Document]
) -> Mapping[Place, Mapping[Editor, list[tuple[Template, TemplateEntry]]]]:
    readers: dict[Place, dict[Editor, list[tuple[Template, TemplateEntry]]]] = defaultdict(dict)
    for package, template, _, _ in served if documents else ():
        for soname, section in template.sections.items():
            for entry in section.entries:
                if entry.document in documents:
                    readers[entry.place].setdefault((package, soname), []).append((template, entry))
    return readers


def _overrides(
    readers: Sequence[tuple[Template, TemplateEntry]],
    soname: str,
    lines: Sequence[Line],
    version: str,
) -> Iterator[Insertion]:
    roots = {template.root for template, _ in readers}
    for template, entry in readers:
        # A regex has no name by which a later line could shadow it.
        if entry.kind == "generic":
            raise conflict_at(entry.place)
        # It gets the override through the other file that it includes.
        if not roots.isdisjoint(template.documents[1:]):
            continue
        new = [entry.replaced_by(s) for s in lines if isinstance(s, Spec)]
        if all((other.kind, other.name) != (entry.kind, entry.name) for other in new):
            yield template, soname, entry.flattened._replace(missing=version)
        yield from ((template, soname, other.flattened) for other in new)
