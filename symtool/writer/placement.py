"""Chooses the file for each new line, and the tags that it needs for all who read that file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from symtool.reader.document import Document
from symtool.reader.entry import ARCH_TAGS, Place, applies, arch_tags
from symtool.reader.lines import Alternative, Comment, Header, Line, Spec, drop_tags
from symtool.reader.template import Template
from symtool.reconciler.proposals import archtags
from symtool.system.errors import SymtoolError
from symtool.writer.ordering import Order
from symtool.writer.served import Served

Insertion = tuple[Template, str, Spec]
# One library in one template.
_Target = tuple[Template, str]


class Placer:
    def __init__(self, served: Sequence[Served]) -> None:
        self._reading: dict[Document, list[Served]] = defaultdict(list)
        for reader in served:
            for document in reader.template.documents:
                self._reading[document].append(reader)
        self._readers = cache(self._find_readers)
        self._documents = cache(self._choose_documents)
        self._names = cache(_names)
        self._order = cache(Order)

    def new_sections(
        self, sections: Sequence[tuple[Template, tuple[Line, ...]]]
    ) -> Iterator[tuple[Place, tuple[Line, ...]]]:
        """Yield each new library's first lines, with the line that they follow."""
        wanted: dict[str, dict[Template, tuple[Line, ...]]] = defaultdict(dict)
        for template, lines in sections:
            assert isinstance(lines[0], Header)
            if wanted[lines[0].soname].setdefault(template, lines) != lines:
                message = f"packages that share this file both gain {lines[0].soname}"
                raise SymtoolError(f"{message}; add it by hand, with #PACKAGE#", template.path)
        for by_template in wanted.values():
            for template, lines in by_template.items():
                included = template.documents[1:]
                if not any(
                    by_template[other] == lines for other in by_template if other.root in included
                ):
                    yield self._end_of(template), lines

    def reopened(
        self, inserted: Iterable[Insertion], overrides: Iterable[Insertion]
    ) -> Iterator[tuple[Place, tuple[Line, ...]]]:
        """Yield a second header for each library whose lines are all in shared files."""
        closed = [
            target
            for wanted in _grouped(inserted)
            for target in wanted
            if target[1] in target[0].sections and not self._documents_for(target, wanted)
        ]
        targets = dict.fromkeys((template, soname) for template, soname, _ in overrides)
        closed += [
            (t, soname) for t, soname in targets if t.root not in t.sections[soname].open_after
        ]
        for template, soname in dict.fromkeys(closed):
            main, *others = template.sections[soname].dependencies
            end = Place(template.root, len(template.root.lines) - 1)
            yield end, (Header(soname, main), *map(Alternative, others))

    def place(self, inserted: Iterable[Insertion]) -> Iterator[tuple[Place, Spec]]:
        """Yield each new line, with the line that it follows."""
        for wanted in _grouped(inserted):
            done: set[_Target] = set()
            for target in sorted(wanted, key=lambda t: -len(self._readers(t, t[0].root))):
                if target not in done:
                    order = self._order(*target, self._documents_for(target, wanted))
                    place = order.anchor(wanted[target].name)
                    readers = self._readers(target, place.document)
                    done.update(other for _, other in readers)
                    yield place, self._tagged(target, wanted, readers)

    def _end_of(self, template: Template) -> Place:
        root = template.root
        if any(root in other.template.documents[1:] for other in self._reading[root]):
            # What follows the #include in those files belongs to this one's last library.
            rows = (row for row, line in enumerate(root.lines) if not isinstance(line, Comment))
            if (first := next(rows, None)) is not None:
                return Place(root, first - 1)
        return Place(root, len(root.lines) - 1)

    def _find_readers(self, target: _Target, document: Document) -> list[tuple[Served, _Target]]:
        """Return every library that a line for `target` would join if it stood in `document`."""
        template, soname = target
        has_no_header = document in template.sections[soname].included
        return [
            (reader, (reader.template, name))
            for reader in self._reading[document]
            for name, section in reader.template.sections.items()
            if name == soname or (has_no_header and document in section.included)
        ]

    def _documents_for(
        self, target: _Target, wanted: Mapping[_Target, Spec]
    ) -> frozenset[Document]:
        alike = frozenset(other for other in wanted if wanted[other] == wanted[target])
        return self._documents(target, frozenset(wanted), alike)

    def _choose_documents(
        self, target: _Target, wanting: frozenset[_Target], alike: frozenset[_Target]
    ) -> frozenset[Document]:
        """Return the files for a line, preferring those read by just the libraries that want it."""
        template, soname = target
        packages = {
            reader.package for reader in self._reading[template.root] if reader.template is template
        }
        best: dict[int, set[Document]] = defaultdict(set)
        taggable = set()
        for document in template.sections[soname].open_after:
            readers = self._readers(target, document)
            foreign = {
                t for reader, t in readers if reader.package not in packages or t[1] != soname
            }
            if document is template.root:
                best[1].add(document)
            elif foreign <= alike and all(other in wanting for _, other in readers):
                best[len({other for _, other in readers})].add(document)
            elif foreign <= alike:
                taggable.add(document)
        return frozenset(best[max(best)] if best else taggable)

    def _tagged(
        self,
        target: _Target,
        wanted: Mapping[_Target, Spec],
        readers: Sequence[tuple[Served, _Target]],
    ) -> Spec:
        spec = wanted[target]
        present: set[str] = set()
        absent: set[str] = set()
        for reader, other in readers if len(readers) > 1 else ():
            if other in wanted:
                having = {a for a in reader.architectures if applies(wanted[other].tags, a)}
                present |= having
                absent |= reader.architectures - having
            elif other[1] in reader.examined and spec.name not in self._names(other):
                absent |= reader.architectures
        gained = frozenset(arch for arch in present if not applies(spec.tags, arch))
        lost = frozenset(arch for arch in absent - present if applies(spec.tags, arch))
        if len(lost) > len(present):
            tags = archtags.describe(frozenset(present), frozenset(absent - present))
            return archtags.retagged(spec, (), tags)
        fitted = archtags.adjust(arch_tags(spec.tags), gained, lost) if gained or lost else None
        return spec if fitted is None else archtags.retagged(spec, (), fitted)


def after_includes(template: Template, soname: str) -> Place:
    """Return the line after which a new one overrides all that the template includes."""
    return Place(template.root, template.sections[soname].open_after[template.root])


def _grouped(inserted: Iterable[Insertion]) -> Iterable[Mapping[_Target, Spec]]:
    """Group the insertions that one line could serve, given the right architecture tags."""
    groups: dict[Spec, dict[_Target, Spec]] = defaultdict(dict)
    for template, soname, spec in inserted:
        plain = spec._replace(tags=drop_tags(spec.tags, *ARCH_TAGS)) if spec.tags else spec
        groups[plain].setdefault((template, soname), spec)
    return groups.values()


def _names(target: _Target) -> set[str]:
    return {entry.spec.name for entry in target[0].sections[target[1]].entries}
