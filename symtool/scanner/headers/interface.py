"""Joins what clang saw in one reading of the headers with what their text allows in any other."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from symtool.model.interface import (
    Declaration,
    Interface,
    Key,
    Prototype,
    Record,
    Vocabulary,
)
from symtool.scanner.headers import conditions, statements, text
from symtool.scanner.headers.branches import Branches
from symtool.scanner.headers.macros import Definitions, Macros, definitions_in
from symtool.scanner.headers.text import DEFINITION
from symtool.scanner.headers.units import Reading, merged
from symtool.system import limits

# The compiler's macros for a processor or a kernel, and limits that depend on them.
_MACHINE = re.compile(
    r"(?i)^_+(arm|thumb|mips|p(ower)?pc|s390|riscv|loongarch|sparc|alpha|hppa|m68k|sh4|ia64)"
    r"|^_+(linux|gnu|gnu_hurd|freebsd_kernel)_*$|BYTE_ORDER|ILP32|FLOAT128|(LONG|SIZE|PTR)_MAX"
)


def interface_of(reading: Reading) -> Interface:
    names, parses = reading.files.names, reading.parses
    texts = {names[path]: code for path, code in reading.sources.texts.items()}
    read = tuple(names[path] for path in reading.sources.headers if path not in reading.causes)
    declarations = tuple(merged(parses).values())
    records: dict[Key, Record] = {}
    for record in (record for parse in parses for record in parse.records):
        # One reading may define a macro that gives the class a key function.
        first = records.setdefault(record.key, record)
        if (record.has_key_function, record.is_valid) > (first.has_key_function, first.is_valid):
            records[record.key] = record
    # The standard C++ library is large, and neither builds nor declares other libraries' names.
    others = {p for parse in parses for p in parse.files if p not in names and "/c++/" not in p}
    oversized = {path for path in others if os.path.getsize(path) > limits.HEADER_BYTES}
    content = reading.parser.clang.content
    foreign = [_foreign(path, content(path)) for path in others - oversized if content(path)]
    code = "\n".join(texts.values())
    macros, branches = Macros(code, (header.macros for header in foreign)), Branches(texts)
    vocabulary = Vocabulary(
        frozenset(macros.mentions),
        *macros.pieces(),
        classes=frozenset(statements.classes(code, macros)),
        foreign=frozenset().union(*(header.called for header in foreign)),
    )
    parsed = dict.fromkeys(shown for parse in parses for shown in parse.instantiations)
    shown = {(key.header, key.line, key.path[-1]) for key, *_ in parsed}
    written = dict.fromkeys(statements.instantiations(texts, macros))
    reader = _Alternatives(texts, macros, branches)
    keys = [*(declaration.key for declaration in declarations), *records]
    prototypes = tuple(reader.unparsed_prototypes(keys, read, vocabulary))
    return Interface(
        declarations,
        tuple(records.values()),
        (*parsed, *(w for w in written if (*w.key[:2], w.key.path[-1]) not in shown)),
        vocabulary,
        read,
        reading.unread,
        (*reading.missing, *sorted(oversized)),
        prototypes=prototypes,
        conditional=frozenset(key for key in keys if branches.at(*key[:2]).conditions),
        for_some_architectures=frozenset(
            reader.for_some_architectures([*keys, *(p.key for p in prototypes)])
        ),
        uncertain_bodies=frozenset(d.key for d in declarations if reader.may_lack_body(d)),
    )


class _Foreign(NamedTuple):
    """Another library's header."""

    macros: Definitions
    called: frozenset[str]


# Both releases include much the same.
@lru_cache(maxsize=4096)
def _foreign(path: str, _content_digest: str) -> _Foreign:
    code = text.read(path)
    return _Foreign(definitions_in(code), frozenset(re.findall(r"\b(\w++) ?\(", code)))


class _Alternatives:
    """What a program sees if it defines other macros, or includes fewer headers, than clang did."""

    def __init__(self, texts: Mapping[str, str], macros: Macros, branches: Branches) -> None:
        self._texts = texts
        self._macros = macros
        self._branches = branches
        self._switched = macros.leading_to(n for n, forms in macros.own.items() if len(forms) > 1)

    def may_lack_body(self, declaration: Declaration) -> bool:
        """Whether a program can see the declaration without the definition that clang found."""
        body, (header, line, *_) = declaration.body, declaration.key
        if not body or body.header not in self._texts or header not in self._texts:
            return False
        given = self._branches.at(header, line).conditions
        is_brought = body.header == header or body.header in self._branches.brought_by(
            header, given
        )
        is_given = self._branches.at(body.header, body.line).conditions <= given
        return not (is_brought and is_given and self._switched.isdisjoint(body.macros))

    def unparsed_prototypes(
        self, parsed: Iterable[Key], read: Collection[str], vocabulary: Vocabulary
    ) -> Iterator[Prototype]:
        """Yield the prototypes in a header that clang did not read, or in a branch where it saw
        nothing.
        """
        taken = defaultdict(set, {header: {0} for header in read})
        seen = set()
        for header, line, path, _ in parsed:
            seen.add((header, line, path[-1]))
            if 0 in taken[header]:
                branch = self._branches.at(header, line)
                taken[header].update((branch.start, *branch.within))
        for header, code in self._texts.items():
            skipped = self._branches.outside(header, taken[header])
            scopes = statements.scopes(code) if skipped.strip() else frozenset()
            prototypes = statements.prototypes(skipped, vocabulary.classes, self._macros)
            for line, name, is_virtual in prototypes:
                if (header, line, name) not in seen:
                    yield Prototype(Key(header, line, (name,)), scopes, is_virtual)

    def for_some_architectures(self, keys: Iterable[Key]) -> Iterator[Key]:
        """Yield the keys under an #if on the machine, or on a macro that is defined under one."""
        macros = self._macros.leading_to(filter(_tells_of_machine, self._macros.mentions))
        for header, code in self._texts.items():
            for line, definition in text.numbered(DEFINITION.finditer(code)):
                if self._tests(header, line, macros):
                    macros.add(definition[1])
        return (key for key in keys if self._tests(key.header, key.line, macros))

    def _tests(self, header: str, line: int, macros: set[str]) -> bool:
        return not macros.isdisjoint(self._branches.at(header, line).tested)


def _tells_of_machine(word: str) -> bool:
    is_macro = word.startswith("_") or word.isupper()
    return is_macro and (bool(_MACHINE.search(word)) or conditions.describes_machine(word))
