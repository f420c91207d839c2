"""Symbols files in memory: as they were read, and as edits would leave them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from symtool.model.changes import UNKNOWN_VERSION
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Line
from symtool.reader.template import Loader, Template
from symtool.reconciler.edits import Edits
from symtool.system.text import encode
from symtool.writer import edit, sharing
from symtool.writer.placement import Insertion, Placer, after_includes
from symtool.writer.rewrite import Relink, Rewrite
from symtool.writer.served import Served


@dataclass(frozen=True)
class Draft:
    """Symbols files with edits applied in memory. `served` is what dpkg would now read."""

    original: Sequence[Served]
    # The same packages, in the same order.
    served: Sequence[Served]
    # For each edited file, of this step or an earlier one, the one that was read.
    origins: Mapping[Document, Document] = field(default_factory=dict)
    links: Sequence[Relink] = ()

    @classmethod
    def of(cls, served: Sequence[Served]) -> "Draft":
        return cls(served, served)

    @property
    def rewrites(self) -> list[Rewrite]:
        latest = {old: new for new, old in self.origins.items()}
        rewrites = (Rewrite(old, new.text, new.path) for old, new in latest.items())
        changed = (r for r in rewrites if (r.text, r.path) != (r.document.text, r.document.path))
        return sorted(changed, key=lambda rewrite: rewrite.path)

    def fewer_with_tag(self, tag: str) -> int:
        """Return how many fewer lines have the tag than before the edits, or 0."""

        def count(served: Sequence[Served]) -> int:
            sections = (s for each in served for s in each.template.sections.values())
            entries = (e for s in sections for e in s.entries if e.has(tag))
            return len({(entry.place.file, entry.place.line) for entry in entries})

        return max(count(self.original) - count(self.served), 0) if self.rewrites else 0

    def current(self, template: Template) -> Template:
        """Return a template of an earlier step as the edits have left it."""
        return self._by_root[self.origins.get(template.root, template.root)]

    def is_architecture_specific(self, served: Served) -> bool:
        """Whether only one architecture reads the template's own file."""
        reading = (
            reader for reader in self.served if served.template.root in reader.template.documents
        )
        return len(frozenset().union(*(reader.architectures for reader in reading))) == 1

    def edited(
        self, edits: Edits, version: str = UNKNOWN_VERSION, keep_sorted: bool = False
    ) -> "Draft":
        """Return the draft after `edits`, which are to its templates, for the upload `version`."""
        replaced, overrides = sharing.divide(edits, self.served, version)
        placer = Placer(self.served)
        headers = [
            *placer.reopened(edits.inserted, overrides),
            *placer.new_sections(edits.sections),
        ]
        if not headers:
            added = [*_placed(placer, edits.inserted, overrides), *_at_the_end(edits.comments)]
            return self.with_texts(edit.apply(replaced, added, keep_sorted))
        lines = [(place, line) for place, header in headers for line in header]
        draft = self.with_texts(edit.apply(replaced, lines, keep_sorted))
        now = {a.template: b.template for a, b in zip(self.served, draft.served, strict=True)}
        inserted, overrides = (
            [(now[template], soname, spec) for template, soname, spec in insertions]
            for insertions in (edits.inserted, overrides)
        )
        comments = _at_the_end((now[template], comment) for template, comment in edits.comments)
        added = [*_placed(Placer(draft.served), inserted, overrides), *comments]
        return draft.with_texts(edit.apply({}, added))

    def with_texts(
        self,
        texts: Mapping[Document, str],
        paths: Mapping[Document, str] | None = None,
        links: Sequence[Relink] = (),
    ) -> "Draft":
        """Return the draft with new text, or a new path, for some of its files."""
        paths = paths or {}
        new = {
            old: _successor(old, paths.get(old, old.path), texts.get(old, old.text))
            for old in {**texts, **paths}
        }
        templates = list(dict.fromkeys(reader.template for reader in self.served))
        loader = Loader(new.get(d, d) for template in templates for d in template.documents)
        reread = {
            template: loader.resolve(new.get(template.root, template.root))
            for template in templates
            if not new.keys().isdisjoint(template.documents)
        }
        served = [
            reader._replace(template=reread.get(reader.template, reader.template))
            for reader in self.served
        ]
        origins = dict(self.origins)
        origins |= {successor: self.origins.get(old, old) for old, successor in new.items()}
        return Draft(self.original, served, origins, (*self.links, *links))

    @cached_property
    def _by_root(self) -> Mapping[Document, Template]:
        pairs = zip(self.original, self.served, strict=True)
        return {before.template.root: after.template for before, after in pairs}


def _placed(
    placer: Placer, inserted: Iterable[Insertion], overrides: Iterable[Insertion]
) -> list[tuple[Place, Line]]:
    lines = [*placer.place(inserted), *((after_includes(t, s), spec) for t, s, spec in overrides)]
    # Packages that share a file may ask for the same line.
    unique = {(place, spec.name): spec for place, spec in reversed(lines)}
    ordered = sorted(unique.items(), key=lambda item: encode(item[1].name))
    return [(place, spec) for (place, _), spec in ordered]


def _at_the_end(comments: Iterable[tuple[Template, Comment]]) -> list[tuple[Place, Line]]:
    wanted = {(template.root, comment) for template, comment in comments}
    present = {(root, line) for root in dict(wanted) for line in root.unusual.values()}
    ordered = sorted(wanted - present, key=lambda pair: pair[1])
    return [(Place(root, len(root.texts) - 1), comment) for root, comment in ordered]


def _successor(old: Document, path: str, text: str) -> Document:
    document = Document(path, text)
    document.is_shipped, document.is_packed = old.is_shipped, old.is_packed
    document.distribution = old.distribution
    return document
