"""Finds the packages that were built together with a library: its headers and debug information."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import compress

from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model.build import Build
from symtool.model.names import is_named_for_development
from symtool.project.grouping import is_named_as_library
from symtool.scanner.control import related_packages
from symtool.scanner.package import may_hold_headers
from symtool.system import limits

_WITHOUT_HEADERS = ("-dbg", "-dbgsym", "-doc")


def debug_packages(archive: Archive, release: Offer) -> list[Offer]:
    """Return its -dbgsym package, or else the -dbg package that some sources still
    make themselves.
    """
    offered = archive.versions(f"{release.package}-dbgsym")
    automatic = [offer for offer in offered if offer.version == release.version]
    older = [offer for offer in archive.built_with(release) if offer.package.endswith("-dbg")]
    return automatic[:1] or _related(release, older)


def development_packages(
    archive: Archive, release: Offer, known: Collection[str] = ()
) -> list[Offer]:
    """Return the packages whose name or section marks them, or that are `known` to hold headers."""
    siblings = archive.built_with(release)
    marked = [offer for offer in siblings if is_development(offer) or offer.package in known]
    # A -dev package may reach the library only through another package.
    related = _related(release, marked) or marked
    return [offer for offer in marked if offer in related or offer.package in known]


def header_packages(
    archive: Archive,
    release: Offer,
    known: Collection[str],
    read: Callable[[Sequence[Offer]], Mapping[Offer, Build]],
) -> list[Offer]:
    """The `development_packages`; and where those hold no headers, whichever others do."""
    offers = development_packages(archive, release, known)
    builds = read([release, *offers])
    # The section libdevel has tools too.
    chosen = [
        o for o in offers if is_named_for_development(o.package) or builds[o].development_files
    ]
    if any(builds[offer].headers for offer in (release, *chosen)):
        return chosen
    others = [
        offer
        for offer in archive.built_with(release)
        if offer not in chosen
        and not offer.package.endswith(_WITHOUT_HEADERS)
        and not is_named_as_library(offer.package)
    ]
    if sum(offer.size for offer in others) > limits.APT_RDEPENDS_BYTES:
        return chosen
    others = list(compress(others, map(may_hold_headers, archive.download(others))))
    return chosen + [offer for offer, build in read(others).items() if build.headers]


def is_development(offer: Offer) -> bool:
    return is_named_for_development(offer.package) or offer.section.endswith("libdevel")


def _related(release: Offer, offers: Sequence[Offer]) -> list[Offer]:
    """Return the packages that depend on the library, and all of the others that they lead to."""
    by_name = {offer.package: offer for offer in offers}
    names = {release.package, *release.provides}
    chosen = [offer for offer in offers if not names.isdisjoint(related_packages(offer.relations))]
    for offer in chosen:
        needed = filter(None, map(by_name.get, related_packages(offer.depends)))
        chosen += [other for other in dict.fromkeys(needed) if other not in chosen]
    return chosen
