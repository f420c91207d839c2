"""Finds a new line's place among its library's lines."""

from bisect import bisect_right
from collections.abc import Set
from functools import cache
from itertools import pairwise

from symtool.reader.document import Document
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Comment
from symtool.reader.template import Template
from symtool.system.text import encode, shared_start

# Real files stray from dpkg's order here and there, and are still meant to be sorted.
_SORTED_SHARE = 0.75


class Order:
    def __init__(self, template: Template, soname: str, allowed: Set[Document]) -> None:
        """Index the library's lines in the `allowed` files, which may take a new line."""
        section = template.sections[soname]
        self._above = cache(_above)
        documents = [document for document in section.open_after if document in allowed]
        self._entries = [e for e in section.entries if not e.inherited and e.document in allowed]
        in_root = [entry for entry in self._entries if entry.document is template.root]
        if self._entries:
            self._end = (in_root or self._entries)[-1].place
        else:
            document = template.root if template.root in documents else documents[0]
            self._end = Place(document, section.open_after[document])
        keys = [encode(entry.spec.name) for entry in self._entries]
        in_order = [
            left <= right
            for (left, above), (right, below) in pairwise(zip(keys, self._entries, strict=True))
            if above.document is below.document
        ]
        self._is_sorted = sum(in_order) >= _SORTED_SHARE * len(in_order)
        ranked = sorted(range(len(keys)), key=keys.__getitem__)
        self._keys = [keys[i] for i in ranked]
        self._entries = [self._entries[i] for i in ranked]

    def anchor(self, name: str) -> Place:
        """Return the line that a new symbol should follow."""
        if not self._is_sorted or not self._entries:
            return self._end
        position = bisect_right(self._keys, encode(name))
        # Where the order is broken, it goes beside whichever neighbour it resembles more.
        before, after = (
            shared_start(name, self._entries[i].spec.name) if 0 <= i < len(self._keys) else -1
            for i in (position - 1, position)
        )
        if before >= after:
            return self._entries[position - 1].place
        return self._above(self._entries[position])


def _above(entry: TemplateEntry) -> Place:
    """Return the line before an entry and before the comments that belong to it."""
    row, lines = entry.row - 1, entry.document.lines
    while row >= 0 and isinstance(lines[row], Comment):
        row -= 1
    return Place(entry.document, row)
