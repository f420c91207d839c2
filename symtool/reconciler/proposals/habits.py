"""A new entry takes what its neighbours in the same class, family or version node all have."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model.architecture import Arches
from symtool.model.names import node_of, node_series, without_node
from symtool.reader.entry import ARCH_TAGS, TemplateEntry, applies, arch_tags
from symtool.reader.lines import Spec, Tags, format_tags, has_tag
from symtool.reader.template import Section, Template
from symtool.reconciler.matching.view import View

# One neighbour is no habit.
_FEWEST = 2
# These are about one line's own spelling or past.
_NOT_HABITS = ("c++", "subst", "quoted", "predicted", "confirmed")
# A version node or a series of them, and the class or the start of the name; "" for all.
_Group = tuple[str, str]


class _Neighbours(NamedTuple):
    size: int
    dependencies: Counter[str]
    tags: Counter[tuple[str, str | None]]
    # Among those that could be written either way.
    spellings: Counter[str]


class Habits:
    def __init__(self, demangler: Demangler, is_interface: Callable[[str], bool]) -> None:
        self._demangler = demangler
        self._is_interface = is_interface
        self._groups = cache(self._grouped)
        self._thunks = cache(_thunk_spellings)
        self._neighbours = cache(lambda section, group: _summed(self._groups(section)[group]))

    def follow(self, view: View, spec: Spec, symbols: Mapping[str, Arches]) -> tuple[Spec, str]:
        """Return the line with what its neighbours all have, and a note on that for the report."""
        group = self._nearest(view.section, spec.name)
        if group is None:
            return spec, ""
        neighbours = self._neighbours(view.section, group)
        taken, disputed = [], []
        if len(neighbours.dependencies) > 1:
            ids = " or ".join(sorted(number or "none" for number in neighbours.dependencies))
            disputed.append(f"the dependency id ({ids})")
        elif number := next(iter(neighbours.dependencies)):
            spec = spec._replace(dependency=number)
            taken.append(f"the dependency id {number}")
        shared = tuple(tag for tag, count in neighbours.tags.items() if count == neighbours.size)
        if tags := self._fitting(shared, spec, symbols):
            spec = spec._replace(tags=(*spec.tags, *tags))
            taken.append(format_tags(tags))
        usual = (tag for tag, count in neighbours.tags.items() if neighbours.size / 2 < count)
        if missed := tuple(t for t in usual if t not in shared and t[0] not in dict(spec.tags)):
            disputed.append(format_tags(missed))
        whose = f"the {neighbours.size:,} entries of {_described(group)}"
        notes = [f"takes {' and '.join(taken)}, as {whose} do"] if taken else []
        notes += [f"{whose} disagree on {' and '.join(disputed)}"] if disputed else []
        return spec, "; ".join(notes)

    def is_demangled(self, view: View, symbol: str) -> bool | None:
        """Whether the symbol's neighbours are (c++) lines, or None if they do not agree."""
        if _is_thunk(symbol):
            # Even one such line among mangled ones was put there on purpose.
            return self._thunks(view.template) == {"c++"} or None
        group = self._nearest(view.section, symbol) if symbol.startswith("_Z") else None
        spellings = self._neighbours(view.section, group).spellings if group else Counter()
        if len(spellings) != 1 or spellings.total() < _FEWEST:
            return None
        return "c++" in spellings

    def _fitting(self, tags: Tags, spec: Spec, symbols: Mapping[str, Arches]) -> Tags:
        """Return those of the neighbours' tags that no build, header or import contradicts."""
        seen = {arch for arches in symbols.values() for arch in arches}
        if arch_tags(spec.tags) or not all(applies(arch_tags(tags), arch) for arch in seen):
            tags = tuple(tag for tag in tags if tag[0] not in ARCH_TAGS)
        if has_tag(tags, "optional") and any(map(self._is_interface, symbols)):
            tags = tuple(tag for tag in tags if tag[0] != "optional")
        return tuple(tag for tag in tags if tag[0] not in dict(spec.tags))

    def _nearest(self, section: Section | None, name: str) -> _Group | None:
        groups = self._groups(section)
        candidates = _groups_of(self._demangler(name)) if groups else ()
        return next((g for g in candidates if len(groups.get(g, ())) >= _FEWEST), None)

    def _grouped(self, section: Section | None) -> Mapping[_Group, list[TemplateEntry]]:
        listed = section.entries if section else ()
        entries = [e for e in listed if not e.spec.missing and not e.is_symver_or_regex]
        spellings = {e.kind for e in entries if e.kind == "c++" or e.name.startswith("_Z")}
        is_plain = all(not e.spec.dependency and len(e.tags) == (e.kind == "c++") for e in entries)
        if is_plain and len(spellings) < 2:
            return {}
        self._demangler.learn(entry.name for entry in entries)
        groups = defaultdict(list)
        for entry in entries:
            for group in _groups_of(self._demangler(entry.name)):
                groups[group].append(entry)
        return dict(groups)


def _groups_of(demangled: str) -> Iterator[_Group]:
    """Yield the groups of neighbours that a name belongs to, the narrowest first."""
    node, name = node_of(demangled), without_node(demangled)
    if name.isidentifier():
        starts = [
            name[: underscore.end()] for underscore in re.finditer(r"(?<=[^_])_", name[:200])
        ][::-1]
    else:
        starts = [f"{scope}::"] if (scope := cxx_names.split(demangled).scope) else []
    starts += [""] if node != "Base" else []
    for nodes in dict.fromkeys([node, node_series(node)]):
        yield from ((nodes, start) for start in starts)


def _thunk_spellings(template: Template) -> set[str]:
    listed = (
        e for section in template.sections.values() for e in section.entries if not e.spec.missing
    )
    return {entry.kind for entry in listed if _is_thunk(entry.name)}


def _is_thunk(name: str) -> bool:
    return name.startswith(cxx_names.THUNK_PREFIXES) or cxx_names.is_thunk(name)


def _described(group: _Group) -> str:
    node, start = group
    return f"{start}*" if start else node


def _summed(entries: Collection[TemplateEntry]) -> _Neighbours:
    tags = (tag for entry in entries for tag in entry.tags if tag[0] not in _NOT_HABITS)
    # A thunk is often a (c++) line among mangled ones.
    spelled = (e for e in entries if not _is_thunk(e.name))
    return _Neighbours(
        len(entries),
        Counter(entry.spec.dependency for entry in entries),
        Counter(tag for tag in tags if tag[1] != "predicted"),
        Counter(e.kind for e in spelled if e.kind == "c++" or e.name.startswith("_Z")),
    )
