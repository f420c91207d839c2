"""What the user's apt sources offer for one architecture, fetched into a cache."""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from symtool.evidence.lists import PackageLists
from symtool.evidence.records import ListText, Offer, Records
from symtool.evidence.suites import PackageIndex, Suite
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import conventional_development_package
from symtool.project.options import Progress
from symtool.system.cache import Cache, Memo, digest, file_digest
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.groups import grouped
from symtool.system.text import encode

_BATCH = 20
# Indexing a suite's lists takes a second, so the archives of one process share the last few.
_TEXTS: dict[object, ListText] = {}
_TEXTS_KEPT = 8


class Archive:
    def __init__(
        self,
        arch: str,
        suite: str,
        cache: Cache,
        on_progress: Progress | None,
        diagnostics: Diagnostics,
        is_exact: bool = False,
    ) -> None:
        """With no `suite`, or one that the sources lack, it offers what apt would install.

        A suite takes in its security and updates pockets, unless the archive `is_exact`.
        """
        self.arch = arch
        self._on_progress = on_progress or (lambda task, done, total: None)
        self._cache = cache
        self._folder = os.path.join(cache.path, "apt")
        task = f"Reading apt's sources for {arch}"
        self._lists = PackageLists(
            f"{self._folder}/lists", arch, suite, lambda done: self._on_progress(task, done, 1)
        )
        self.indexes = self._lists.indexes
        self.suite = Suite(suite, self._lists.sources)
        self.has_suite = self.suite.is_present
        # A flat repository names no suite, and so serves each.
        self._in_suite = [i for i in self.indexes if i.is_flat or self.suite.has(i)]
        if is_exact:
            own = (i for i in self._in_suite if not i.is_flat and i.pocket == self.suite.pocket)
            self._in_suite = list(own)
        # What apt said of a source that it could not read.
        self.failure = self._lists.failure
        if self._lists.may_be_stale:
            reason = f"{self.failure}; the lists of this machine's last 'apt update' serve"
            diagnostics.skip("newer uploads to the archive", reason, "mend or drop that source")
        elif self.failure:
            diagnostics.warn(self.failure)

    def candidate(self, name: str) -> Offer | None:
        """The suite's package of that name, or else one that provides it."""
        offers = self._suite.named(name)
        for provider in () if offers else self._suite.providing(name):
            offers = offers or self._suite.named(provider)
        return next(iter(offers), None)

    def candidates(self, mentioning: str, fits: Callable[[str], bool] = bool) -> list[Offer]:
        """Return each of the suite's packages whose record holds that text, and
        whose name `fits`.
        """
        names = filter(fits, self._suite.mentioning(mentioning))
        return [offer for name in names for offer in self._suite.named(name)[:1]]

    def in_suite(self, package: str) -> list[Offer]:
        """Return every version of a package in the suite and its pockets, the newest first."""
        return self._suite.named(package)

    def providers(self, name: str) -> list[str]:
        return self._suite.providing(name)

    def namesakes(self, package: str) -> list[Offer]:
        """The packages with the same name, apart from the SONAME's number."""
        development = conventional_development_package(package)
        return self.candidates(
            f"Package: {development.removesuffix('-dev')}",
            lambda name: conventional_development_package(name) == development,
        )

    def built_with(self, release: Offer) -> list[Offer]:
        """The other packages of the same upload, whatever their own versions are."""
        offers = self.versions_from(release.source)
        upload = (offer for offer in offers if offer.source_version == release.source_version)
        return [
            # Of several binNMUs, the library's own is taken.
            min(same, key=lambda offer: offer.version != release.version)
            for name, same in grouped(upload, lambda offer: offer.package).items()
            if name != release.package
        ]

    def versions_from(self, source: str) -> list[Offer]:
        """Return every version of each of a source's packages, in any suite."""
        names = sorted({*self._everything.built_from(source), source})
        return [offer for name in names for offer in self.versions(name) if offer.source == source]

    def built_from(self, source: str) -> list[Offer]:
        """The suite's newest version of each of a source's packages."""
        names = dict.fromkeys((*self._suite.built_from(source), source))
        offers = (offer for name in names for offer in self._suite.named(name)[:1])
        return [offer for offer in offers if offer.source == source]

    def versions(self, package: str) -> list[Offer]:
        """Return every version of a package, in any suite, the newest first."""
        return self._everything.named(package)

    def index_of(self, offer: Offer) -> PackageIndex:
        wanted = encode(offer.sha256)
        return next((i for i in self.indexes if wanted in self._lists.read(i)), self.indexes[0])

    def download(self, offers: Sequence[Offer]) -> list[str]:
        """Return the path of each .deb, and fetch those that the cache lacks."""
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
            os_errors("write", self._folder),
            tempfile.TemporaryDirectory(dir=self._folder) as scratch,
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
        return os.path.join(self._folder, "packages", key, name.replace("/", "_"))

    def _is_cached(self, offer: Offer) -> bool:
        path = self._path(offer)
        if not os.path.isfile(path) or os.path.getsize(path) != offer.size:
            return False
        with os_errors("write", path):
            # The cache drops what was used least recently.
            os.utime(os.path.dirname(path))
        return offer.sha256 in ("", file_digest(path))

    def index_now(self) -> None:
        """Index the lists before processes are forked, so that they need not each do it."""
        for indexes in (self._in_suite, self.indexes):
            text = self._text(indexes)
            _ = text.places, text.sources, text.provided

    @cached_property
    def digests(self) -> dict[str, str]:
        """The checksum of each of apt's package lists, by its path."""
        stamps = ((index.filename, os.stat(index.filename)) for index in self.indexes)
        return {path: _list_digest(path, s.st_ino, s.st_ctime_ns) for path, s in stamps}

    @cached_property
    def _suite(self) -> Records:
        if not self.has_suite:
            # The result depends on apt's preferences, so it is not cached.
            text = ListText(lambda: [self._lists.apt("apt-cache", "dumpavail")])
            return Records(text, self.arch, Memo({}))
        return self._records(self._in_suite)

    @cached_property
    def _everything(self) -> Records:
        if self.has_suite and self._in_suite == self.indexes:
            return self._suite
        return self._records(self.indexes)

    def _records(self, indexes: Sequence[PackageIndex]) -> Records:
        memo = self._cache.memo("records", self.arch, [self.digests[i.filename] for i in indexes])
        return Records(self._text(indexes), self.arch, memo)

    def _text(self, indexes: Sequence[PackageIndex]) -> ListText:
        files = tuple((index.filename, self.digests[index.filename]) for index in indexes)
        text = _TEXTS.pop(files, None) or ListText(lambda: map(self._lists.read, indexes))
        _TEXTS[files] = text
        for stale in list(_TEXTS)[:-_TEXTS_KEPT]:
            _TEXTS.pop(stale, None)
        return text


@lru_cache(maxsize=256)
def _list_digest(path: str, _inode: int, _changed: int) -> str:
    """Return a list's checksum. It is kept, since an audit opens the same lists for each source."""
    return file_digest(path)
