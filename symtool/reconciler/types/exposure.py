"""Tells the types that an old program could see from the opaque ones and from other libraries'."""

import os
import re
from collections import defaultdict
from collections.abc import Set
from typing import Literal, NamedTuple

from symtool.model.interface import Interface, QualifiedName, Record
from symtool.scanner.corpus import Corpus, Type

Exposure = Literal["public", "doubtful", "opaque", "foreign"]

_SYSTEM_HEADER = re.compile(r"/usr/(lib/|(local/|[^/]+-linux-[^/]+/)?include/)")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
_STANDARD_NAMESPACES = (("std",), ("__gnu_cxx",))


class PublicHeaders(NamedTuple):
    """One release's. Both parts are empty where they were not given."""

    # Without their folders.
    names: Set[str] = frozenset()
    # What clang read in them.
    interface: Interface | None = None


class HeaderIndex:
    """Looks the types of the debug information up in one release's headers."""

    def __init__(self, headers: PublicHeaders, corpus: Corpus) -> None:
        interface = self.interface = headers.interface
        read = (*interface.read, *interface.unread) if interface else ()
        self._names = {*headers.names, *map(os.path.basename, read)}
        # Included, but in some package that was not given.
        self._missing = set(map(os.path.basename, interface.missing if interface else ()))
        files = (type_.file for type_ in (*corpus.typedefs, *corpus.tagged))
        if not interface and self._names.isdisjoint(map(os.path.basename, files)):
            # They may be another library's.
            self._names = set()
        self._records: dict[QualifiedName, list[Record]] = defaultdict(list)
        for record in interface.records if interface else ():
            self._records[record.key.path].append(record)

    def __bool__(self) -> bool:
        return bool(self._names)

    def definitions(self, type_: Type) -> list[Record]:
        return [found for found in self._lookup(type_) if found.is_defined and found.is_own]

    def shows(self, type_: Type) -> bool:
        """Whether they give the type a body, even where clang skipped or could not read it."""
        if self.definitions(type_):
            return True
        if os.path.basename(type_.file) in self._missing and not is_foreign(type_):
            return True
        if os.path.basename(type_.file) not in self._names or is_foreign(type_):
            return False
        if not self.interface:
            return True
        # A private header can have the name of a public one.
        text = self.interface.vocabulary
        if type_.kind == "enum":
            return not text.words.isdisjoint(type_.enumerators)
        name = type_.path[-1]
        if self._lookup(type_) and not self.interface.unread:
            return name in text.classes
        return not name or name in text.words

    def borrows(self, type_: Type, aliases: Set[str]) -> bool:
        """Whether they use a type that only some other package's header can have declared."""
        if not self.interface or any(found.is_own for found in self._lookup(type_)):
            return False
        return not self.interface.vocabulary.words.isdisjoint({type_.path[-1], *aliases})

    def _lookup(self, type_: Type) -> list[Record]:
        return self._records.get(type_.path, []) if type_.name else []


class Exposures:
    def __init__(
        self, corpora: tuple[Corpus, Corpus], headers: tuple[PublicHeaders, PublicHeaders]
    ) -> None:
        self.old, self.new = map(HeaderIndex, headers, corpora)
        corpus = corpora[0]
        own = (t for t in (*corpus.typedefs, *corpus.tagged) if t.file and not is_foreign(t))
        self._has_headers = any(_is_in_header(type_) for type_ in own)
        self._typedef_files: dict[str, set[str]] = defaultdict(set)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for typedef in filter(_is_in_header, corpus.typedefs):
            named = typedef.target.target if typedef.target.kind == "pointer" else typedef.target
            if named.scope == typedef.scope:
                self._typedef_files[named.qualified].add(os.path.basename(typedef.file))
                self._aliases[named.qualified].add(typedef.name)

    def of(self, old: Type, new: Type, is_handed_out: bool = False) -> Exposure:
        """Of a struct, union or enum that programs reach through a pointer."""
        if self.old.shows(old):
            return "public"
        if is_foreign(old):
            return "foreign"
        if self.old and (old.file or self.old.interface):
            aliases = self._aliases.get(old.qualified, set())
            return "doubtful" if _is_in_header(old) and self.old.borrows(old, aliases) else "opaque"
        if self.new.shows(new):
            return "public"
        file = os.path.basename(old.file)
        # The new headers cannot excuse a type that has just left them.
        if self.new and file and file == os.path.basename(new.file) and not self.new.shows(old):
            return "opaque"
        if not _is_in_header(old):
            return "opaque" if self._has_headers and file.endswith(_SOURCE_SUFFIXES) else "public"
        # Nothing says whether its header is installed.
        if named_in := self._typedef_files.get(old.qualified):
            return "public" if named_in == {file} else "doubtful"
        return "doubtful" if is_handed_out and not old.methods else "public"

    def is_shown(self, old: Type, new: Type) -> bool:
        """Whether the headers, and no guess, say that it is public."""
        return self.old.shows(old) if self.old else self.new.shows(new)


def is_foreign(type_: Type) -> bool:
    is_standard = type_.scope[:1] in _STANDARD_NAMESPACES
    return is_standard or bool(_SYSTEM_HEADER.match(os.path.normpath(type_.file)))


def _is_in_header(type_: Type) -> bool:
    # GCC calls standard input <stdin>, and the place of its own types <built-in>.
    return bool(type_.file) and not type_.file.endswith((*_SOURCE_SUFFIXES, ">"))
