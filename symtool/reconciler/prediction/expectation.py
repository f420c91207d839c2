"""What a library is expected to export on one target, set against the lines that apply there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.cxx.demangle import spaced
from symtool.model import architecture
from symtool.model.names import without_node
from symtool.model.prediction import LibraryPrediction
from symtool.reader.entry import UNPREDICTABLE, TemplateEntry
from symtool.reader.template import Template
from symtool.reconciler.matching.matcher import Matcher
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.context import Context

# The file that a target reads, and whether no other architecture does.
Reader = tuple[Template, bool]


class Expectation:
    def __init__(
        self, context: Context, prediction: LibraryPrediction, arch: str, reader: Reader
    ) -> None:
        self.arch = arch
        self.template, self.is_architecture_specific = reader
        self.section = self.template.sections[context.soname]
        self.matcher = Matcher(self.section, arch, context.demangler)
        self.by_place = {entry.place: entry for entry in self.matcher.entries}
        self._context = context
        self._prediction = prediction
        # Each built export whose name is known here, with that name; None if it is absent.
        self.names = {e: names[arch] for e, names in prediction.names.items() if arch in names}
        # Each name that is expected here, with a built export that it stands for.
        self.sources = {name: export for export, name in self.names.items() if name}
        context.demangler.learn([*self.names, *self.sources])

    def expects(self, name: str) -> bool:
        """Whether this mangled or demangled name is expected here. A mangled thunk never is."""
        return spaced(name) in self._expected

    def declares(self, name: str) -> bool:
        return spaced(without_node(name)) in self._declared

    def line_for(self, name: str) -> TemplateEntry | None:
        """Return the line for a mangled or demangled name, whatever its architecture tags."""
        lines = self._by_name
        return lines.get(spaced(name)) or lines.get(spaced(self._context.demangler(name)))

    def contradicted(self) -> Iterator[tuple[TemplateEntry, list[str]]]:
        """Yield the lines that apply here and would match nothing, each with its exports."""
        for entry in self.matcher.entries:
            name = entry.name_on(self.arch)
            if entry.is_symver_or_regex or entry.spec.missing or not entry.applies(self.arch):
                continue
            if self.expects(name) or marks.is_confirmed(entry):
                continue
            if exports := self._built.get(spaced(name)):
                if all(map(self._is_spelled_otherwise, exports)):
                    yield entry, exports
            elif name.startswith(cxx_names.THUNK_PREFIXES) or self.declares(name):
                continue
            elif exports := self._retyped(entry, name):
                yield entry, exports

    def is_undeclared(self, name: str) -> bool:
        """Whether all the headers were read for this target, and none declares it."""
        is_thunk = cxx_names.is_thunk(self._context.demangler(name))
        return self.arch in self._prediction.declared and not is_thunk and not self.declares(name)

    def _is_spelled_otherwise(self, export: str) -> bool:
        if export not in self.names:
            return False
        if self.names[export] != export:
            return True
        # Only a thunk's own line gets here. Its offset counts pointers.
        built = (view.arch for view in self._context.views if export in view.covered)
        return architecture.bits(self.arch) not in map(architecture.bits, built)

    def _retyped(self, entry: TemplateEntry, name: str) -> list[str]:
        """Return the exports that are expected here with other integer types than the line's."""
        exports = self._unlisted.get(twins.skeleton(spaced(self._context.demangler(name))), [])
        if marks.is_unbuilt(entry) or name != entry.name:
            return exports
        # Headers that read alike everywhere may have been generated for the built architecture.
        # A twin in the file then comes from a real build, which knows better.
        return [export for export in exports if self.names[export] != export]

    @cached_property
    def _by_name(self) -> Mapping[str, TemplateEntry]:
        entries = (entry for entry in self.matcher.entries if not entry.is_symver_or_regex)
        return {spaced(entry.name_on(self.arch)): entry for entry in entries}

    @cached_property
    def _expected(self) -> frozenset[str]:
        mangled = (name for name in self.sources if not name.startswith(cxx_names.THUNK_PREFIXES))
        demangled = map(self._context.demangler, self.sources)
        return frozenset(map(spaced, [*mangled, *demangled]))

    @cached_property
    def _declared(self) -> frozenset[str]:
        names = self._prediction.declared.get(self.arch, frozenset())
        if not any(entry.kind == "c++" for entry in self.matcher.entries):
            return names
        self._context.demangler.learn(names)
        return names.union(spaced(self._context.demangler(name)) for name in names)

    @cached_property
    def _built(self) -> Mapping[str, list[str]]:
        """Index the built exports by their mangled and their demangled names."""
        exports = defaultdict(list)
        self._context.demangler.learn(self._prediction.names)
        for export in self._prediction.names:
            for name in {export, spaced(self._context.demangler(export))}:
                exports[name].append(export)
        return exports

    @cached_property
    def _unlisted(self) -> Mapping[str, list[str]]:
        """Index by skeleton the exports whose name here has no line that applies."""
        covered, _ = self.matcher.cover(self.sources)
        exports = defaultdict(list)
        for name, export in self.sources.items():
            line = covered.get(name)
            if not line or not line.applies(self.arch) or UNPREDICTABLE in line.tags:
                exports[twins.skeleton(spaced(self._context.demangler(name)))].append(export)
        self._context.demangler.learn(entry.name_on(self.arch) for entry in self.matcher.entries)
        return exports
