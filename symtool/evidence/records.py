"""The records of apt's Packages files. Parsing all takes seconds, so each is found on demand."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from symtool.model import version
from symtool.model.names import PACKAGE
from symtool.scanner.control import read_stanzas, related_packages, source_of
from symtool.system.cache import Memo
from symtool.system.text import decode, encode

_NAME = re.compile(rb"\nPackage: *(\S+)")
_SOURCE = re.compile(rb"\nSource: *(\S+)")
_VIRTUAL = re.compile(rf"(?:^|,)\s*({PACKAGE})")
_PROVIDES = re.compile(rb"\nProvides: *(.*)")


class Offer(NamedTuple):
    """One version of a binary package."""

    package: str
    version: str
    architecture: str
    source: str
    size: int
    section: str
    # Its Pre-Depends and Depends, as written; `relations` adds Recommends and Suggests.
    depends: str
    relations: str
    provides: frozenset[str]
    sha256: str
    source_version: str
    maintainer: str

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


class ListText:
    """The text of some Packages files, and where each name is in it. It is read on first use."""

    def __init__(self, read: Callable[[], Iterable[bytes]]) -> None:
        self._read = read

    def mentions(self, text: str) -> list[int]:
        # It is several times as fast as a regular expression.
        places, wanted = [-1], encode(text)
        while (place := self._text.find(wanted, places[-1] + 1)) >= 0:
            places.append(place)
        return places[1:]

    @cached_property
    def _text(self) -> bytes:
        return b"\n\n".join([b"", *self._read(), b""])

    @cached_property
    def places(self) -> Mapping[bytes, list[int]]:
        return self._places_of(_NAME)

    @cached_property
    def provided(self) -> Mapping[str, list[int]]:
        places = defaultdict(list)
        for field in _PROVIDES.finditer(self._text):
            for virtual in _VIRTUAL.findall(decode(field[1])):
                places[virtual].append(field.end())
        return places

    @cached_property
    def sources(self) -> Mapping[bytes, list[int]]:
        return self._places_of(_SOURCE)

    def _places_of(self, field: re.Pattern[bytes]) -> Mapping[bytes, list[int]]:
        """Return the places of the records, by each value that the field has."""
        places = defaultdict(list)
        for match in field.finditer(self._text):
            places[match[1]].append(match.end())
        return places

    def record(self, place: int) -> bytes:
        return self._text[self._text.rfind(b"\n\n", 0, place) : self._text.find(b"\n\n", place)]

    def name_at(self, place: int) -> str:
        name = _NAME.search(self.record(place))
        return decode(name[1]) if name else ""


class Records:
    def __init__(self, text: ListText, arch: str, memo: Memo) -> None:
        """The `text` is needed only for what the `memo` lacks."""
        self._text = text
        self._arch = arch
        self._memo = memo

    def named(self, package: str) -> list[Offer]:
        """Return every version of a package, the newest first."""
        return self._memo.get(("named", package), lambda: self._parsed(package))

    def mentioning(self, text: str) -> list[str]:
        return self._names(("mentioning", text), lambda: self._text.mentions(text))

    def providing(self, virtual: str) -> list[str]:
        return self._names(("providing", virtual), lambda: self._text.provided.get(virtual, ()))

    def built_from(self, source: str) -> list[str]:
        """Return the source's packages, but for the one of the same name, whose record omits the
        source.
        """
        return self._names(
            ("built from", source), lambda: self._text.sources.get(encode(source), ())
        )

    def _names(self, question: Hashable, places: Callable[[], Iterable[int]]) -> list[str]:
        return self._memo.get(question, lambda: sorted(set(map(self._text.name_at, places()))))

    def _parsed(self, package: str) -> list[Offer]:
        places = self._text.places.get(encode(package), ())
        offers = _offers(b"\n\n".join(map(self._text.record, places)))
        fitting = (offer for offer in offers if offer.architecture in (self._arch, "all"))
        return sorted(set(fitting), key=lambda o: (version.order(o.version), o), reverse=True)


def _offers(records: bytes) -> list[Offer]:
    relations = ("pre-depends", "depends", "recommends", "suggests")
    return [
        Offer(
            fields["package"],
            fields["version"],
            fields.get("architecture", "all"),
            source_of(fields)[0],
            int(fields["size"]) if fields.get("size", "").isdecimal() else 0,
            fields.get("section", ""),
            ", ".join(fields[name] for name in relations[:2] if name in fields),
            ", ".join(fields[name] for name in relations if name in fields),
            frozenset(related_packages(fields["provides"]) if "provides" in fields else ()),
            fields.get("sha256", "").lower(),
            source_of(fields)[1],
            fields.get("maintainer", ""),
        )
        for fields in read_stanzas(records)
        if re.fullmatch(PACKAGE, fields.get("package", ""))
        and version.is_valid(fields.get("version", ""))
    ]
