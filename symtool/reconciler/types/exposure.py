"""Tells the types that an old program could see from the opaque ones and from other libraries'."""

import os
from collections import defaultdict
from collections.abc import Set
from typing import Literal, NamedTuple

from symtool.model.interface import Interface, QualifiedName, Record
from symtool.model.types import Type, TypeTable

Exposure = Literal["public", "doubtful", "opaque", "foreign"]

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C")


class Exposures:
    """Judges types from headers, which define just what programs can see."""

    # The key of DOUBTS for a type that is doubtful.
    doubt = "indirect"

    def of(self, old: Type, new: Type, is_handed_out: bool = False) -> Exposure:
        """Return the exposure of a struct, union or enum that programs reach through a pointer."""
        return "foreign" if old.is_foreign else "public" if old.is_defined else "opaque"

    def is_shown(self, old: Type, new: Type) -> bool:
        """Whether the headers, and no guess, say that it is public."""
        return old.is_defined and not old.is_foreign

    def may_be_shown(self, old: Type, new: Type) -> bool:
        """Whether a type that one release does not define may still be public."""
        return self.is_shown(old, new)

    def is_hidden(self, old: Type, new: Type) -> bool:
        """Whether the new headers keep to themselves what the old ones showed."""
        return old.is_defined and not new.is_defined and "<" not in new.qualified


class PublicHeaders(NamedTuple):
    """One release's public headers. Both parts are empty where they were not given."""

    # Without their folders.
    names: Set[str] = frozenset()
    # What clang read in them.
    interface: Interface | None = None


class HeaderIndex:
    """Looks the types of the debug information up in one release's headers."""

    def __init__(self, headers: PublicHeaders, table: TypeTable) -> None:
        interface = self.interface = headers.interface
        read = (*interface.read, *interface.unread) if interface else ()
        self._names = {*headers.names, *map(os.path.basename, read)}
        # Included, but in some package that was not given.
        self._missing = set(map(os.path.basename, interface.missing if interface else ()))
        files = (type_.file for type_ in (*table.typedefs, *table.tagged))
        if not interface and self._names.isdisjoint(map(os.path.basename, files)):
            # They may be another library's.
            self._names = set()
        self._records: dict[QualifiedName, list[Record]] = defaultdict(list)
        for record in interface.records if interface else ():
            self._records[record.key.path].append(record)

    def __bool__(self) -> bool:
        return bool(self._names)

    def definitions(self, type_: Type) -> list[Record]:
        return [record for record in self._lookup(type_) if record.is_defined and record.is_own]

    def shows(self, type_: Type) -> bool:
        """Whether they give the type a body, even where clang skipped or could not read it."""
        if self.definitions(type_):
            return True
        if os.path.basename(type_.file) in self._missing and not type_.is_foreign:
            return True
        if os.path.basename(type_.file) not in self._names or type_.is_foreign:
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
        if not self.interface or any(record.is_own for record in self._lookup(type_)):
            return False
        return not self.interface.vocabulary.words.isdisjoint({type_.path[-1], *aliases})

    def _lookup(self, type_: Type) -> list[Record]:
        return self._records.get(type_.path, []) if type_.name else []


class DebugExposures(Exposures):
    """Debug information has the private types too."""

    def __init__(
        self, tables: tuple[TypeTable, TypeTable], headers: tuple[PublicHeaders, PublicHeaders]
    ) -> None:
        self._old, self._new = map(HeaderIndex, headers, tables)
        table = tables[0]
        ours = (t for t in (*table.typedefs, *table.tagged) if t.file and not t.is_foreign)
        self._is_cxx = any(symbol.startswith("_Z") for symbol in table.declarations)
        self._has_headers = any(_is_in_header(type_) for type_ in ours)
        self._typedef_files: dict[str, set[str]] = defaultdict(set)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        for typedef in filter(_is_in_header, table.typedefs):
            named = typedef.target.target if typedef.target.kind == "pointer" else typedef.target
            if named.scope == typedef.scope:
                self._typedef_files[named.qualified].add(os.path.basename(typedef.file))
                self._aliases[named.qualified].add(typedef.name)

    def of(self, old: Type, new: Type, is_handed_out: bool = False) -> Exposure:
        if self._old.shows(old):
            return "public"
        if old.is_foreign:
            return "foreign"
        if self._old and (old.file or self._old.interface):
            aliases = self._aliases.get(old.qualified, set())
            return (
                "doubtful" if _is_in_header(old) and self._old.borrows(old, aliases) else "opaque"
            )
        if self._new.shows(new):
            return "public"
        file = os.path.basename(old.file)
        # The new headers cannot excuse a type that has just left them.
        if self._new and file and file == os.path.basename(new.file) and not self._new.shows(old):
            return "opaque"
        if not _is_in_header(old):
            return "opaque" if self._has_headers and file.endswith(_SOURCE_SUFFIXES) else "public"
        # Nothing says whether its header is installed.
        if named_in := self._typedef_files.get(old.qualified):
            return "public" if named_in == {file} else "doubtful"
        return "doubtful" if is_handed_out and not old.methods else "public"

    def is_shown(self, old: Type, new: Type) -> bool:
        return self._old.shows(old) if self._old else self._new.shows(new)

    def may_be_shown(self, old: Type, new: Type) -> bool:
        # GCC describes a class only where its vtable is, and an interface's is in the programs.
        return self.is_shown(old, new) or (self._is_cxx and not self._old and not self._new)

    def is_hidden(self, old: Type, new: Type) -> bool:
        return False


def _is_in_header(type_: Type) -> bool:
    # GCC calls standard input <stdin>, and the place of its own types <built-in>.
    return bool(type_.file) and not type_.file.endswith((*_SOURCE_SUFFIXES, ">"))
