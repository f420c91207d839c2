"""Gives each built export its name on other architectures, where the evidence settles that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from symtool.cxx import names, twins
from symtool.model.architecture import Arches
from symtool.model.build import Library
from symtool.model.interface import Declaration, QualifiedName
from symtool.model.names import is_for_one_processor, node_of, without_node
from symtool.model.prediction import HeaderLine, LibraryPrediction, Prediction
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.prediction.builtin_types import target_has_types
from symtool.reconciler.prediction.target_declarations import Doubt, TargetDeclarations
from symtool.reconciler.proposals.context import Context


class _Export(NamedTuple):
    symbol: str
    built: str
    entity: names.Entity
    declaration: Declaration | None
    # Of the class or template that it comes from, if it has no declaration of its own.
    place: HeaderLine | None
    # Whether it is defined on purpose, and nothing suggests that only some architectures define it.
    is_for_all: bool


class TargetNames:
    """Predicts the names of one library's exports on each target."""

    def __init__(self, context: Context, prediction: Prediction) -> None:
        self._context, self._demangler = context, context.demangler
        self._prediction, self._headers = prediction, prediction.headers
        self._libraries = {view.arch: view.library for view in context.views if view.library}
        self._on_target = cache(
            lambda built, target: TargetDeclarations(prediction, built, target, self._demangler)
        )
        self._signatures = cache(self._by_signature)
        # In one batch, all the names that will be asked about.
        exports = [symbol for library in self._libraries.values() for symbol in library.exports]
        declared = (d for headers in self._headers.values() for d in headers.declarations.values())
        self._demangler.learn({*exports, *(name for d in declared for name in d.symbols[:1])})

    def predict(self) -> LibraryPrediction:
        predicted: dict[str, dict[str, str | None]] = {}
        inline: set[str] = set()
        # Each architecture has its own thunks, and all of them are spelled alike.
        real = {arch: {*map(self._demangler, lib.exports)} for arch, lib in self._libraries.items()}
        for built, library in self._libraries.items():
            others = [*self._prediction.targets, *(arch for arch in real if arch != built)]
            for export, is_inline in self._exports(built, library):
                if export.symbol in predicted:
                    continue
                there = dict(self._names(export, others))
                checks = [(there.pop(arch), real[arch]) for arch in real if arch in there]
                # What is wrong about another real build is not trusted for the targets.
                is_confirmed_by_build = all(
                    not name or self._demangler(name) in has for name, has in checks
                )
                predicted[export.symbol] = there if is_confirmed_by_build or is_inline else {}
                inline.update([export.symbol] if is_inline else ())
        is_read = bool(self._headers) and not any(self._headers[arch].errors for arch in real)
        declared = {a: h.symbols for a, h in self._headers.items() if is_read and not h.errors}
        return LibraryPrediction(predicted, frozenset(inline), declared, self._unbuilt())

    def _exports(self, built: str, library: Library) -> Iterator[tuple[_Export, bool]]:
        """Yield each export, and whether a compiler is free to leave it out."""
        entities = {symbol: names.entity(self._demangler(symbol)) for symbol in library.exports}
        weak = {s for s, export in library.exports.items() if export.binding != "GLOBAL"}
        with_vtable = {entities[symbol].path for symbol in entities if symbol.startswith("_ZTV")}
        implemented = _implemented_classes({s: e for s, e in entities.items() if s not in weak})
        with_functions = {entity.path[:-1] for entity in entities.values() if entity.is_function}
        has_bindings = classify.has_vague_linkage(library)
        # Link-time optimisation makes even these global, and inline code then looks deliberate.
        is_lto = not weak and any(name.startswith(("_ZTV", "_ZTI", "_ZNSt")) for name in entities)
        for symbol, entity in entities.items():
            judgement = self._context.judge(symbol)
            declaration = None if entity.is_local else self._signatures(built).get(entity.signature)
            is_weak = symbol in weak and symbol.startswith("_Z")
            place = self._place(built, symbol, judgement)
            if declaration:
                is_virtual = declaration.is_virtual and declaration.is_own
            else:
                is_virtual = bool(place) and entity.path[-1].startswith("~")
            # A vtable comes with all that it points to, and with the type's name.
            is_needed = (entity.is_of_type and (bool(place) or entity.path in implemented)) or (
                is_virtual and entity.path[:-1] in with_vtable
            )
            is_instantiated = entity.is_template and entity.path[:-1] in with_functions
            is_inline = bool(judgement.tag) or (
                is_weak and _is_emitted_on_demand(entity, judgement, has_bindings, is_instantiated)
            )
            is_inline &= not is_needed or (entity.is_template and judgement.declared != "public")
            is_for_all = not is_inline and (is_needed or not is_weak)
            is_for_all = is_for_all and self._seems_for_all(symbol, entity, judgement, is_lto)
            yield _Export(symbol, built, entity, declaration, place, is_for_all), is_inline

    def _place(self, built: str, symbol: str, judgement: Judgement) -> HeaderLine | None:
        if not self._headers or not (judgement.header and judgement.header_line):
            return None
        here, place = self._headers[built], (judgement.header_path, judgement.header_line)
        is_function_template = names.split(self._demangler(symbol)).name.endswith(">")
        if is_function_template and place in here.private_templates:
            # Only the library's own code instantiates it, and a compiler may inline that.
            return None
        return place if judgement.declared or place in here.places else None

    def _seems_for_all(
        self, symbol: str, entity: names.Entity, judgement: Judgement, is_lto: bool
    ) -> bool:
        """Whether an export whose declaration clang did not show seems to exist everywhere."""
        portability = self._prediction.portability
        words = [part.lstrip("~") for part in entity.path[-2:] if not part.startswith("operator")]
        if judgement.declared == "private" or not portability.conditional_words.isdisjoint(words):
            return False
        if not symbol.startswith("_Z"):
            return True
        return not is_lto and (not self._headers or portability.plain_words.issuperset(words))

    def _names(self, export: _Export, targets: Sequence[str]) -> Iterator[tuple[str, str | None]]:
        """Yield the export's name on each target, leaving out the targets in doubt."""
        if without_node(export.symbol) == node_of(export.symbol):
            yield from ((target, export.symbol) for target in targets)
        elif not self._is_left_to_the_build(export):
            for target in targets:
                with suppress(Doubt):
                    yield target, self._name(export, target)

    def _is_left_to_the_build(self, export: _Export) -> bool:
        """Whether it is a routine for one processor, which headers often declare for all."""
        if not any(map(is_for_one_processor, export.entity.path)):
            return False
        return not export.declaration or self._context.judge(export.symbol).is_for_all_architectures

    def _name(self, export: _Export, target: str) -> str | None:
        symbol, built, _, declaration, place, is_for_all = export
        if declaration:
            name = self._on_target(built, target).name_of(declaration)
            return name and _respelled(symbol, declaration.symbols[0], name)
        if place and not self._on_target(built, target).has(place):
            return None
        demangled = self._demangler(symbol)
        is_alike = not twins.may_differ(demangled, built, target)
        has_types = target_has_types(demangled, target, demangled, built)
        if not (is_alike and has_types and (place or is_for_all)):
            raise Doubt
        return symbol

    def _by_signature(self, arch: str) -> Mapping[str, Declaration]:
        declarations = self._headers[arch].declarations.values() if self._headers else ()
        named = sorted((d for d in declarations if d.symbols), key=_precedence)
        return {names.plain(self._demangler(d.symbols[0])): d for d in named}

    def _unbuilt(self) -> Mapping[str, Arches]:
        """Return what the headers declare for some targets, and for no built architecture."""
        if not self._headers:
            return {}
        built = [self._headers[arch] for arch in self._libraries]
        nodes = defaultdict(set)
        for arch, library in self._libraries.items():
            for symbol in library.exports:
                signature = names.plain(without_node(self._demangler(symbol)))
                if (known := self._signatures(arch).get(signature)) and not known.is_inline:
                    nodes[known.key.header].add(node_of(symbol))
        unbuilt = defaultdict(set)
        for target in self._prediction.targets:
            there = self._headers[target]
            for key, declaration in there.declarations.items():
                # Its neighbours say which library and version node it belongs to.
                is_placed = declaration.is_own and len(nodes.get(key.header, ())) == 1
                if is_placed and not any(key in headers.declarations for headers in built):
                    for name in declaration.symbols:
                        is_known = any(name in headers.symbols for headers in built)
                        is_thunk = name.startswith(names.THUNK_PREFIXES)
                        if not (is_known or is_thunk or name in there.inline):
                            unbuilt[f"{name}@{min(nodes[key.header])}"].add(target)
        return {symbol: frozenset(arches) for symbol, arches in unbuilt.items()}


def _precedence(declaration: Declaration) -> tuple[bool, bool]:
    return declaration.is_own, not declaration.is_inline


def _is_emitted_on_demand(
    weak: names.Entity, judgement: Judgement, has_bindings: bool, is_instantiated: bool
) -> bool:
    if judgement.declared != "public" or (has_bindings and weak.is_plain_function):
        return True
    # A weak variable is there only if some code uses it, or it was instantiated on purpose.
    return weak.parameters is None and not weak.is_of_type and not is_instantiated


def _implemented_classes(strong: Mapping[str, names.Entity]) -> set[QualifiedName]:
    """Return the classes of which the library defines a member other than a constructor."""
    paths = (e.path for s, e in strong.items() if s.startswith("_ZN") and e.is_function)
    return {path[:-1] for path in paths if path[-2:-1] != path[-1:]}


def _respelled(symbol: str, here: str, there: str) -> str:
    """Carry a declaration's change of name over to its variants and thunks, which end alike."""
    if here == there:
        return symbol
    if not symbol.startswith("_Z"):
        return f"{there}@{node_of(symbol)}"
    name = without_node(symbol)
    shared = next((i for i, c in enumerate(here) if there[i : i + 1] != c), len(here))
    if not name.endswith(here[shared:]):
        raise Doubt
    return f"{name.removesuffix(here[shared:])}{there[shared:]}@{node_of(symbol)}"
