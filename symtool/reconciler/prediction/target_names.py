"""Gives each built export its name on other architectures, where the headers settle that."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import basename

from symtool.cxx import names, twins
from symtool.cxx.demangle import Demangler
from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.model.build import Library
from symtool.model.interface import Declaration, Interface, QualifiedName
from symtool.model.names import is_for_one_processor, node_of, without_node
from symtool.model.prediction import LibraryPrediction
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.prediction.target_headers import TargetHeaders, portable_key

# On 32-bit these follow _FILE_OFFSET_BITS, which upstream's build may or may not define.
_LARGE_FILE_TYPES = {"off_t", "ino_t", "blkcnt_t", "fsblkcnt_t", "fsfilcnt_t", "rlim_t", "fpos_t"}


class TargetNames:
    def __init__(
        self,
        interface: Interface,
        headers: Mapping[str, TargetHeaders],
        targets: Sequence[str],
        demangler: Demangler,
    ) -> None:
        """`headers` are for the built architectures and the targets."""
        self._configured = interface.configured
        self._headers = headers
        self._targets = targets
        self._demangler = demangler
        self._sound = {
            built: {arch for arch in headers if headers[arch].errors <= headers[built].errors}
            for built in headers
        }
        # In one batch, the names that `_are_twins` may be asked about.
        if any(found.errors for found in headers.values()):
            symbols = [found.symbols for found in headers.values()]
            demangler.learn(frozenset.union(*symbols) - frozenset.intersection(*symbols))

    def of(
        self, libraries: Mapping[str, Library], judge: Callable[[str], Judgement]
    ) -> LibraryPrediction:
        """`libraries` are one SONAME's builds, by architecture."""
        predicted: dict[str, dict[str, str | None]] = {}
        inline = set()
        # Each architecture has its own thunks, and all of them are spelled alike.
        real = {arch: self._demangled(library) for arch, library in libraries.items()}
        for built, library in libraries.items():
            has_bindings = classify.has_vague_linkage(library)
            implemented = self._implemented_classes(library)
            for symbol, export in library.exports.items():
                if symbol in predicted:
                    continue
                judgement, entity = judge(symbol), names.entity(self._demangler(symbol))
                is_weak = has_bindings and export.binding == "WEAK" and symbol.startswith("_Z")
                if judgement.tag or (is_weak and entity.is_plain_function):
                    inline.add(symbol)
                if entity.is_of_type and entity.path in implemented and not judgement.declared:
                    # A base that is not installed hides which of those members is the key function.
                    judgement = judgement._replace(declared="public")
                others = [*self._targets, *(arch for arch in libraries if arch != built)]
                found = dict(self._names(symbol, entity, judgement, built, others))
                checks = [(found.pop(arch), real[arch]) for arch in libraries if arch in found]
                # What is wrong about another real build is not trusted for the targets.
                is_borne_out = all(not name or self._demangler(name) in has for name, has in checks)
                predicted[symbol] = found if is_borne_out or symbol in inline else {}
        errors = set().union(*(self._headers[built].errors for built in libraries))
        declared = {
            arch: headers.symbols
            for arch, headers in self._headers.items()
            if not headers.errors and not errors
        }
        return LibraryPrediction(predicted, frozenset(inline), declared, self._unbuilt(libraries))

    def _implemented_classes(self, library: Library) -> set[QualifiedName]:
        """Those of which the library defines a member function other than a constructor."""
        strong = (
            s for s, e in library.exports.items() if (e.type, e.binding) == ("FUNC", "GLOBAL")
        )
        paths = (names.entity(self._demangler(s)).path for s in strong if s.startswith("_ZN"))
        return {path[:-1] for path in paths if path[-2:-1] != path[-1:]}

    def _demangled(self, library: Library) -> set[str]:
        self._demangler.learn(library.exports)
        return set(map(self._demangler, library.exports))

    def _names(
        self,
        symbol: str,
        entity: names.Entity,
        judgement: Judgement,
        built: str,
        targets: Sequence[str],
    ) -> Iterator[tuple[str, str | None]]:
        """A target is left out where there is doubt."""
        here = self._headers[built]
        declaration = None if entity.is_local else here.by_signature.get(entity.signature)
        # Headers often declare the routines for every processor, and each build defines its own.
        is_specific = any(map(is_for_one_processor, entity.path))
        is_specific |= bool(declaration and self._is_configured(declaration))
        for target in targets:
            there = self._headers[target]
            if without_node(symbol) == node_of(symbol):
                yield target, symbol
            elif there.has_failed or is_specific:
                continue
            elif declaration:
                yield from self._of_declared(symbol, declaration, built, target)
            elif judgement.declared == "public" and judgement.header and judgement.header_line:
                place = (judgement.header, judgement.header_line)
                is_function_template = names.split(self._demangler(symbol)).name.endswith(">")
                if is_function_template and place in here.private_templates:
                    # Only the library's own code instantiates it, and a compiler may inline that.
                    return
                if place in here.places and place not in there.places:
                    yield from self._absent(built, target)
                elif not twins.may_differ(self._demangler(symbol), built, target):
                    yield target, symbol

    def _of_declared(
        self, symbol: str, declaration: Declaration, built: str, target: str
    ) -> Iterator[tuple[str, str | None]]:
        here, there = self._headers[built], self._headers[target]
        own = declaration.symbols[0]
        # Another branch of an #if may declare the same thing.
        same = there.declarations.get(portable_key(declaration))
        if same is None and own not in there.symbols:
            yield from self._absent(built, target) if declaration.is_own else ()
        elif same is None or same.symbols:
            other = same.symbols[0] if same else own
            is_inline_there = other in there.inline and own not in here.inline
            if is_inline_there or self._has_uncertain_type(same or declaration, built, target):
                return
            if (
                other != own
                and not self._is_sound(built, target)
                and not self._are_twins(own, other)
            ):
                return
            if name := _respelled(symbol, own, other):
                yield target, name

    def _is_configured(self, declaration: Declaration) -> bool:
        places = [declaration.key[:2], *((t.header, t.line) for t in declaration.typedefs)]
        return any(line in self._configured.get(header, ()) for header, line in places)

    def _absent(self, built: str, target: str) -> Iterator[tuple[str, None]]:
        if self._is_sound(built, target):
            yield target, None

    def _is_sound(self, built: str, target: str) -> bool:
        """An error that only the target has may hide a declaration, or turn a type into int."""
        return target in self._sound[built]

    def _are_twins(self, one: str, other: str) -> bool:
        return twins.skeleton(self._demangler(one)) == twins.skeleton(self._demangler(other))

    def _has_uncertain_type(self, declaration: Declaration, built: str, target: str) -> bool:
        """Whether the target's own build may give a parameter another type than clang saw."""
        is_narrow = architecture.bits(target) == "32" and not self._headers[target].has_large_files
        for typedef in declaration.typedefs:
            if is_narrow and typedef.name in _LARGE_FILE_TYPES:
                return True
            # Upstream's configure step wrote it for the built architecture.
            is_generated = "conf" in basename(typedef.header).lower() or (
                "64" in typedef.name and "long long" not in typedef.builtin
            )
            is_alike = typedef in self._headers[built].typedefs
            if is_generated and is_alike and twins.may_differ(typedef.builtin, built, target):
                return True
        return False

    def _unbuilt(self, libraries: Mapping[str, Library]) -> Mapping[str, Arches]:
        """What this library's headers declare for some targets only, and for no built one."""
        built = [self._headers[arch] for arch in libraries]
        nodes = defaultdict(set)
        for headers, library in zip(built, libraries.values(), strict=True):
            for symbol in library.exports:
                signature = names.plain(without_node(self._demangler(symbol)))
                if (found := headers.by_signature.get(signature)) and not found.is_inline:
                    nodes[found.key.header].add(node_of(symbol))
        unbuilt = defaultdict(set)
        for target in self._targets:
            there = self._headers[target]
            for key, found in there.declarations.items():
                # Its neighbours say which library and version node it belongs to.
                is_placed = found.is_own and len(nodes.get(key.header, ())) == 1
                if is_placed and not any(key in headers.declarations for headers in built):
                    for name in found.symbols:
                        is_known = any(name in headers.symbols for headers in built)
                        is_thunk = name.startswith(names.THUNK_PREFIXES)
                        if not (is_known or is_thunk or name in there.inline):
                            unbuilt[f"{name}@{min(nodes[key.header])}"].add(target)
        return {symbol: frozenset(arches) for symbol, arches in unbuilt.items()}


def _respelled(symbol: str, here: str, there: str) -> str | None:
    """Carry a declaration's change of name over to its variants and thunks, which end alike."""
    if here == there:
        return symbol
    if not symbol.startswith("_Z"):
        return f"{there}@{node_of(symbol)}"
    name = without_node(symbol)
    shared = next((i for i, c in enumerate(here) if there[i : i + 1] != c), len(here))
    if not name.endswith(here[shared:]):
        return None
    return f"{name.removesuffix(here[shared:])}{there[shared:]}@{node_of(symbol)}"
