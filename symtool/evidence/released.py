"""Finds in the archive the release that a build replaces, and says where apt cannot supply it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model import time64, version
from symtool.model.build import Build
from symtool.model.diagnostics import Unchecked
from symtool.model.distribution import UNRELEASED, split_suite
from symtool.model.names import conventional_package, soname_stem
from symtool.project import grouping
from symtool.scanner.control import Upload, related_packages

_GIVE_IT = "give the previous release's packages with --baseline"


class Released:
    """What one architecture's archive has of a library package, from before this upload."""

    def __init__(
        self,
        archive: Archive,
        build: Build,
        changelog: Sequence[Upload],
        current: Collection[str],
        read: Callable[[Offer], Build],
        is_new_to_source: bool,
    ) -> None:
        """`current` names the packages of the upload, and `read` fetches a package.

        `is_new_to_source`: the source's previous release is known, and lacks this package.
        """
        self._is_new_to_source = is_new_to_source
        self._archive, self._build = archive, build
        self._changelog = changelog
        self._current = current
        self._read = read

    @cached_property
    def offers(self) -> list[Offer]:
        """The package itself, and those whose name or libraries it takes over."""
        same = self._offer(self._build.package)
        earlier = same if same and not self._is_this_upload(same) else None
        chosen = [*filter(None, [earlier]), *self._absorbed(earlier)]
        others = [offer for offer in dict.fromkeys(self._relatives()) if offer not in chosen]
        # Under a new SONAME a library is still the same one, unless a stranger has it.
        for key, offers in ((str, others), (soname_stem, list(filter(self._is_kin, others)))):
            for offer in offers:
                wanted = set(map(key, _sonames(self._build)))
                wanted -= {key(name) for old in chosen for name in _sonames(self._read(old))}
                if wanted and not wanted.isdisjoint(map(key, _sonames(self._read(offer)))):
                    chosen.append(offer)
        # A log shows no libraries to go by.
        chosen = chosen or list(filter(self._is_kin, self._namesakes()))[:1]
        # The archive's build of this version can still show a break, though it clears nothing.
        is_new = self._is_first_upload or self._is_new_to_source
        return chosen or ([same] if same and not is_new else [])

    def gap(self) -> Unchecked | None:
        """Return why `offers` may lack the release that people have.

        None for a package that is new.
        """
        build, suite, last = self._build, self._archive.suite, self._last_upload
        what = f"the previous release of {build.package} on {build.architecture}"
        where = suite.name or "apt's sources"
        if any(map(self._is_this_upload, self.offers)):
            reason = f"{build.version} is already in {where}, and apt offers no earlier release"
            return Unchecked(what, reason, f"add a changelog entry and build again, or {_GIVE_IT}")
        lacking = suite.lacking(build.section, *suite.needed_pockets) if suite.name else []
        if last and not self._is_new_to_source and self._is_behind(last):
            reason = f"the changelog has {last.version} in {last.suite}, and apt does not offer it"
            lacking = lacking or suite.lacking(build.section, *suite.pockets_for(last.suite))
            remedy = f"{adding(lacking)}; or {_GIVE_IT}" if lacking else _GIVE_IT
            return Unchecked(what, reason, remedy)
        if lacking and not any(offer.package == build.package for offer in self.offers):
            return Unchecked(what, f"apt's sources have only part of {where}", adding(lacking))
        return None

    def _offer(self, name: str) -> Offer | None:
        """The suite's newest from before this upload, or else the nearest that apt has."""
        in_suite = self._archive.in_suite(name)
        if not in_suite:
            return None
        everywhere, last = self._archive.versions(name), self._last_upload
        earlier = list(filter(self._is_earlier, in_suite))
        if last and self._archive.suite.takes_in(last.suite):
            # It may still wait in a pocket for proposed updates.
            earlier += (o for o in everywhere if o.source_version == last.version)
        earlier = earlier or list(filter(self._is_earlier, everywhere))
        return max(earlier, key=lambda offer: version.order(offer.version), default=in_suite[-1])

    def _is_earlier(self, offer: Offer) -> bool:
        build = self._build
        if build.version and offer.package == build.package:
            return version.compare(offer.version, build.version) < 0
        if build.source_version and offer.source == build.source:
            return version.compare(offer.source_version, build.source_version) < 0
        return True

    def _is_this_upload(self, offer: Offer) -> bool:
        is_same = offer.source_version == self._build.source_version
        return (is_same or offer.version == self._build.version) and not self._is_earlier(offer)

    def _absorbed(self, same: Offer | None) -> Iterator[Offer]:
        """The library packages that it newly stands in for, whatever libraries it has kept."""
        build = self._build
        names = {*related_packages(build.provides), build.package.removesuffix(time64.SUFFIX)}
        names -= {build.package, *self._current}
        if same:
            names -= {*same.provides, build.package.removesuffix(time64.SUFFIX)}
        for offer in filter(None, map(self._offer, sorted(names))):
            is_replaced = offer.package in related_packages(build.replaces)
            is_ours = is_replaced or build.source in ("", offer.source)
            if is_ours and not self._is_this_upload(offer) and self._read(offer).libraries:
                yield offer

    def _relatives(self) -> Iterator[Offer]:
        """The packages that may have had its libraries, the likeliest first."""
        build, archive = self._build, self._archive
        names = list(related_packages(build.replaces))
        names += filter(grouping.is_named_as_library, related_packages(build.breaks))
        for usual in map(conventional_package, sorted(_sonames(build))):
            names += usual, usual + time64.SUFFIX
        names += (offer.package for offer in self._namesakes())
        names += archive.providers(build.package)
        # Those that the upload keeps are fetched for their own sake.
        for source in dict.fromkeys([build.source, *(u.source for u in self._earlier[:1])]):
            built = (o.package for o in archive.built_from(source)) if source else ()
            names += (
                n for n in built if grouping.is_named_as_library(n) and n not in self._current
            )
        offers = filter(None, map(self._offer, dict.fromkeys(names)))
        return (offer for offer in offers if not self._is_this_upload(offer))

    def _namesakes(self) -> list[Offer]:
        names = [offer.package for offer in self._archive.namesakes(self._build.package)]
        offers = filter(None, map(self._offer, filter(grouping.is_named_as_library, names)))
        others = (
            o for o in offers if o.package not in self._current and not self._is_this_upload(o)
        )
        return sorted(others, key=lambda offer: version.order(offer.version), reverse=True)

    def _is_kin(self, offer: Offer) -> bool:
        sources = {self._build.source or offer.source, *(u.source for u in self._earlier[:1])}
        return offer.source in sources or offer.package in related_packages(self._build.replaces)

    @cached_property
    def _earlier(self) -> list[Upload]:
        """The changelog's uploads before this one, newest first."""
        this = self._build.source_version
        older = (u for u in self._changelog if this and version.compare(u.version, this) < 0)
        return [upload for upload in older if upload.suite != UNRELEASED]

    @property
    def _is_first_upload(self) -> bool:
        return bool(self._changelog) and not self._last_upload

    @cached_property
    def _last_upload(self) -> Upload | None:
        """The newest that shows the suite to have had the source package."""
        suite = self._archive.suite
        # A release inherits what was in unstable. A first backport may well be new to it.
        inherits = not suite.pocket.startswith("backports")
        for upload in self._earlier:
            is_inherited = inherits and split_suite(upload.suite) == ("unstable", "")
            if not suite.name or suite.takes_in(upload.suite) or is_inherited:
                return upload
        return None

    def _is_behind(self, last: Upload) -> bool:
        """Whether apt lacks that upload, and all that have followed it."""
        of_source = (
            [offer for offer in self.offers if offer.source == last.source]
            or self._archive.built_from(last.source)
            or self._archive.built_from(self._build.source)
        )
        if not self._archive.suite.takes_in(last.suite):
            # Nothing says which of the uploads to another suite have reached this one.
            return not of_source and not self.offers
        return all(version.compare(o.source_version, last.version) < 0 for o in of_source)


def adding(lines: Sequence[str]) -> str:
    """The remedy for sources that are lacking."""
    return f"add to apt's sources: {'; '.join(dict.fromkeys(lines))}"


def _sonames(build: Build) -> set[str]:
    public = {library.soname for library in build.libraries if library.public}
    return public or {library.soname for library in build.libraries}
