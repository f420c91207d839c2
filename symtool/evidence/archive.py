"""What the user's apt sources offer for one architecture, fetched into a cache."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from symtool.evidence.lists import PackageIndex, PackageLists
from symtool.model import version
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import PACKAGE
from symtool.project.options import Progress
from symtool.scanner.control import read_stanzas, related_packages
from symtool.system.cache import Cache, digest, file_digest
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, encode

_BATCH = 20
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

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


class _Records:
    """Parsing a whole Packages file takes seconds, so only the records that matter are parsed."""

    def __init__(self, texts: Iterable[bytes], arch: str) -> None:
        self._arch = arch
        self._text = b"\n\n".join([b"", *texts, b""])
        self._places = self._places_of(_NAME)
        # Both releases ask for much the same.
        self.named, self.mentioning = cache(self._named), cache(self._mentioning)

    def _named(self, package: str) -> list[Offer]:
        """The newest first."""
        offers = _offers(b"\n\n".join(map(self._record, self._places.get(encode(package), ()))))
        fitting = (offer for offer in offers if offer.architecture in (self._arch, "all"))
        return sorted(set(fitting), key=lambda o: (version.order(o.version), o), reverse=True)

    def _mentioning(self, text: str) -> list[str]:
        mentions = re.finditer(re.escape(encode(text)), self._text)
        return sorted({self._name_at(mention.start()) for mention in mentions})

    def providing(self, virtual: str) -> list[str]:
        return sorted(set(map(self._name_at, self._provided.get(virtual, ()))))

    def built_from(self, source: str) -> list[str]:
        """Without the package that has the source's name, whose record does not give it."""
        return sorted(set(map(self._name_at, self._sources.get(encode(source), ()))))

    @cached_property
    def _provided(self) -> Mapping[str, list[int]]:
        places = defaultdict(list)
        for field in _PROVIDES.finditer(self._text):
            for virtual in _VIRTUAL.findall(decode(field[1])):
                places[virtual].append(field.end())
        return places

    @cached_property
    def _sources(self) -> Mapping[bytes, list[int]]:
        return self._places_of(_SOURCE)

    def _places_of(self, field: re.Pattern[bytes]) -> Mapping[bytes, list[int]]:
        """By each value that the field has."""
        places = defaultdict(list)
        for match in field.finditer(self._text):
            places[match[1]].append(match.end())
        return places

    def _record(self, place: int) -> bytes:
        return self._text[self._text.rfind(b"\n\n", 0, place) : self._text.find(b"\n\n", place)]

    def _name_at(self, place: int) -> str:
        name = _NAME.search(self._record(place))
        return decode(name[1]) if name else ""


class Archive:
    def __init__(
        self,
        arch: str,
        suite: str,
        cache: Cache,
        on_progress: Progress | None,
        diagnostics: Diagnostics,
    ) -> None:
        """With no `suite`, or one that the sources lack, it offers what apt would install."""
        self.arch = arch
        self._on_progress = on_progress or (lambda task, done, total: None)
        self._cache = os.path.join(cache.path, "apt")
        task = f"Reading apt's sources for {arch}"
        self._lists = PackageLists(
            f"{self._cache}/lists", arch, suite, lambda done: self._on_progress(task, done, 1)
        )
        self.indexes = self._lists.indexes
        self.has_suite = bool(suite) and any(index.belongs_to(suite) for index in self.indexes)
        # A flat repository names no suite, and so serves each.
        self._in_suite = [i for i in self.indexes if i.is_flat or i.belongs_to(suite)]
        if self._lists.may_be_stale:
            reason = f"{self._lists.failure}; the lists of this machine's last 'apt update' serve"
            diagnostics.skip("newer uploads to the archive", reason, "mend or drop that source")
        elif self._lists.failure:
            diagnostics.warn(self._lists.failure)

    def candidate(self, name: str) -> Offer | None:
        """The suite's package of that name, or else one that provides it."""
        offers = self._suite.named(name)
        for provider in () if offers else self._suite.providing(name):
            offers = offers or self._suite.named(provider)
        return next(iter(offers), None)

    def candidates(self, mentioning: str, fits: Callable[[str], bool] = bool) -> list[Offer]:
        """Each of the suite's packages whose record holds that text, and whose name `fits`."""
        names = filter(fits, self._suite.mentioning(mentioning))
        return [offer for name in names for offer in self._suite.named(name)[:1]]

    def built_from(self, source: str) -> list[Offer]:
        names = dict.fromkeys((*self._suite.built_from(source), source))
        offers = (offer for name in names for offer in self._suite.named(name)[:1])
        return [offer for offer in offers if offer.source == source]

    def versions(self, package: str) -> list[Offer]:
        """Every version of a package, in any suite, the newest first."""
        return self._everything.named(package)

    def index_of(self, offer: Offer) -> PackageIndex:
        wanted = encode(offer.sha256)
        return next((i for i in self.indexes if wanted in self._lists.read(i)), self.indexes[0])

    def download(self, offers: Sequence[Offer]) -> list[str]:
        """The path of each one's .deb."""
        missing = [offer for offer in dict.fromkeys(offers) if not self._is_cached(offer)]
        while missing:
            self._on_progress(
                f"Downloading for {self.arch}", len(offers) - len(missing), len(offers)
            )
            # apt fetches one version of a package at a time.
            batch = {offer.package: offer for offer in missing[:_BATCH]}.values()
            self._download([*batch])
            missing = [offer for offer in missing if offer not in batch]
            if not missing:
                self._on_progress(f"Downloading for {self.arch}", len(offers), len(offers))
        return list(map(self._path, offers))

    def _download(self, offers: Sequence[Offer]) -> None:
        with (
            os_errors("write", self._cache),
            tempfile.TemporaryDirectory(dir=self._cache) as scratch,
        ):
            wanted = (f"{offer.package}:{self.arch}={offer.version}" for offer in offers)
            self._lists.apt("apt-get", "download", *wanted, cwd=scratch)
            arrived = {name.partition("_")[0]: name for name in os.listdir(scratch)}
            for offer in offers:
                if offer.package not in arrived:
                    raise SymtoolError(f"apt did not download {offer}")
                os.makedirs(os.path.dirname(self._path(offer)), exist_ok=True)
                os.replace(os.path.join(scratch, arrived[offer.package]), self._path(offer))

    def _path(self, offer: Offer) -> str:
        # Two repositories can hold different files under one name and version.
        name = f"{offer.package}_{offer.version.rpartition(':')[2]}_{offer.architecture}.deb"
        key = digest(offer.sha256 or (str(offer), offer.size))[:16]
        return os.path.join(self._cache, "packages", key, name.replace("/", "_"))

    def _is_cached(self, offer: Offer) -> bool:
        path = self._path(offer)
        if not os.path.isfile(path) or os.path.getsize(path) != offer.size:
            return False
        with os_errors("write", path):
            # The cache drops what was used least recently.
            os.utime(os.path.dirname(path))
        return offer.sha256 in ("", file_digest(path))

    @cached_property
    def _suite(self) -> _Records:
        if not self.has_suite:
            return _Records([self._lists.apt("apt-cache", "dumpavail")], self.arch)
        return _Records(map(self._lists.read, self._in_suite), self.arch)

    @cached_property
    def _everything(self) -> _Records:
        if self.has_suite and self._in_suite == self.indexes:
            return self._suite
        return _Records(map(self._lists.read, self.indexes), self.arch)


def _offers(records: bytes) -> list[Offer]:
    relations = ("pre-depends", "depends", "recommends", "suggests")
    return [
        Offer(
            fields["package"],
            fields["version"],
            fields.get("architecture", "all"),
            fields.get("source", fields["package"]).partition(" ")[0],
            int(fields["size"]) if fields.get("size", "").isdecimal() else 0,
            fields.get("section", ""),
            ", ".join(fields[name] for name in relations[:2] if name in fields),
            ", ".join(fields[name] for name in relations if name in fields),
            frozenset(related_packages(fields["provides"]) if "provides" in fields else ()),
            fields.get("sha256", "").lower(),
        )
        for fields in read_stanzas(records)
        if re.fullmatch(PACKAGE, fields.get("package", ""))
        and version.is_valid(fields.get("version", ""))
    ]
