"""What the public headers declare when they are read as one architecture's compiler would."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from os.path import basename

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.interface import Declaration, Key, Typedef
from symtool.scanner.headers.job import Parse
from symtool.scanner.headers.units import merged


class TargetHeaders:
    def __init__(self, parses: Sequence[Parse], has_large_files: bool) -> None:
        """`has_large_files`: every build there has a 64-bit off_t, whatever upstream asks for."""
        self._parses = parses
        self.has_large_files = has_large_files
        self.declarations = {portable_key(found): found for found in merged(parses).values()}
        self.errors = {
            *(parse.failure for parse in parses if parse.failure),
            # Each architecture has its own copy of the system's headers.
            *(str(p._replace(file=basename(p.file))) for parse in parses for p in parse.problems),
        }
        self.has_failed = any(parse.failure for parse in parses)

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(name for found in self.declarations.values() for name in found.symbols)

    @cached_property
    def inline(self) -> frozenset[str]:
        defined = (found for found in self.declarations.values() if found.is_inline)
        return frozenset(name for found in defined for name in found.symbols)

    @cached_property
    def typedefs(self) -> frozenset[Typedef]:
        return frozenset(used for found in self.declarations.values() for used in found.typedefs)

    @cached_property
    def places(self) -> frozenset[tuple[str, int]]:
        """The header and line of everything that is declared."""
        keys = [found.key for found in self.declarations.values()]
        for parse in self._parses:
            keys += [record.key for record in parse.records]
            keys += [found.key for found in parse.instantiations]
        return frozenset(key[:2] for key in keys)

    @cached_property
    def private_templates(self) -> frozenset[tuple[str, int]]:
        templates = (found for found in self.declarations.values() if found.is_template)
        return frozenset(found.key[:2] for found in templates if found.is_private)

    @cached_property
    def by_signature(self) -> Mapping[str, Declaration]:
        named = [found for found in self.declarations.values() if found.symbols]
        demangler = Demangler()
        demangler.learn(found.symbols[0] for found in named)
        named.sort(key=lambda found: (found.is_own, not found.is_inline))
        return {names.plain(demangler(found.symbols[0])): found for found in named}


def portable_key(declaration: Declaration) -> Key:
    """The same for a declaration in each architecture's copy of a system header."""
    key = declaration.key
    return key if declaration.is_own else key._replace(header=basename(key.header))
