"""Lists the source packages whose libraries differ between two suites."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symtool.evidence.archive import Archive
from symtool.evidence.published import PREFIX, Published, libraries_among, may_hold_library
from symtool.evidence.records import Offer
from symtool.model import version
from symtool.project.grouping import is_named_as_library
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.system.text import excerpt


class SourceUpdate(NamedTuple):
    """One source's library packages in the second suite, and those that they replace."""

    source: str
    previous_version: str
    version: str
    maintainer: str
    # Both are names from apt, such as apt:src:cups/bookworm.
    baseline: tuple[str, ...]
    build: str
    # The bytes of its new library packages.
    size: int


def between(published: Published, old: str, new: str, named: Sequence[str]) -> list[SourceUpdate]:
    """Return the sources whose libraries differ, or only those of them that are `named`."""
    before, after = [published.archive(old)], published.archive(new)
    if before[0].suite.pocket:
        # A pocket holds only what differs from the suite that it adds to.
        before.append(published.archive(before[0].suite.base))
    if named:
        offers = [
            offer for source in dict.fromkeys(named) for offer in _named(source, after, before)
        ]
    else:
        # The first text finds the sections libs and oldlibs, and the second the other names.
        offers = [
            *after.candidates("libs\n"),
            *after.candidates("Package: lib", is_named_as_library),
        ]
    by_source = grouped(filter(may_hold_library, offers), lambda offer: offer.source)
    return [
        update
        for source in sorted(by_source)
        for update in _update(libraries_among(by_source[source]), before, after)
    ]


def _named(source: str, after: Archive, before: Sequence[Archive]) -> list[Offer]:
    if not any(archive.built_from(source) for archive in (after, *before)):
        binaries = (offer for archive in (after, *before) for offer in archive.in_suite(source))
        hint = next((f"; it is built from {offer.source}" for offer in binaries), "")
        raise SymtoolError(f"neither suite has a source package {excerpt(source)}{hint}")
    return after.built_from(source)


def _update(
    new: Sequence[Offer], before: Sequence[Archive], after: Archive
) -> Iterator[SourceUpdate]:
    """Return nothing if the libraries are the same in both suites, or the first suite has none."""
    source, old, baseline = new[0].source, list[Offer](), []
    for archive in before:
        if not old and (old := libraries_among(archive.built_from(source))):
            baseline.append(f"{PREFIX}src:{source}/{archive.suite.name}")
    for offer in new:
        for archive in before:
            # Another source may have built this package before.
            if offer.package not in (o.package for o in old) and archive.in_suite(offer.package):
                old.append(archive.in_suite(offer.package)[0])
                baseline.append(f"{PREFIX}{offer.package}/{archive.suite.name}")
    if not old or _versions(new) == _versions(old):
        return
    versions = old[0].source_version, new[0].source_version
    # A point release overtakes the updates in a pocket, and nobody installs those any more.
    if not after.suite.pocket or version.compare(*versions) <= 0:
        build, size = f"{PREFIX}src:{source}/{after.suite.name}", sum(o.size for o in new)
        yield SourceUpdate(source, *versions, new[0].maintainer, tuple(baseline), build, size)


def _versions(offers: Sequence[Offer]) -> set[tuple[str, str]]:
    return {(offer.package, offer.version) for offer in offers}
