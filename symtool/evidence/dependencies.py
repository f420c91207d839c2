"""Fetches the headers that a -dev package depends on, so that none need be installed."""

import re
from collections.abc import Collection, Iterable, Sequence

from symtool.evidence.archive import Archive, Offer
from symtool.project.options import Options
from symtool.scanner.control import related_packages
from symtool.scanner.headers.files import unpacked
from symtool.system import limits, workers
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError

# The sources of the toolchain, whose headers must be those of the compiler and its target.
_TOOLCHAIN = re.compile(r"glibc|linux|gcc-(\d+|defaults)")


def closure(archive: Archive, depends: Iterable[str], given: Collection[str]) -> list[Offer]:
    """The development packages that these Depends fields lead to, the nearest first.

    Versions are ignored: the upload may be built for a newer suite than the archive has.
    """
    offers: dict[str, Offer] = {}
    groups = [group for field in depends for group in field.split(",")]
    for group in groups:
        names = related_packages(group)
        if any(name in given or name in offers for name in names):
            continue
        offer = next(filter(None, map(archive.candidate, names)), None)
        if offer and _may_hold_headers(offer) and offer.package not in (*given, *offers):
            offers[offer.package] = offer
            groups += offer.depends.split(",")
    return list(offers.values())


def fetch(archive: Archive, offers: Sequence[Offer], cache: Cache, options: Options) -> list[str]:
    """For each package, a folder that stands for /."""
    if sum(offer.size for offer in offers) > limits.APT_USERS_BYTES:
        limit = limits.size(limits.APT_USERS_BYTES)
        raise SymtoolError(f"the packages that the headers depend on are over the limit of {limit}")
    on_progress = options.progress("Unpacking dependencies")
    debs = archive.download(offers)
    return workers.in_threads(lambda deb: unpacked([deb], cache), debs, options.jobs, on_progress)


def _may_hold_headers(offer: Offer) -> bool:
    is_development = offer.section.endswith("libdevel") or offer.package.endswith(
        ("-dev", "-headers")
    )
    return is_development and not _TOOLCHAIN.fullmatch(offer.source)
