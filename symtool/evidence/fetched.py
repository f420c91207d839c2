"""Reads packages that came from apt. They never change, so each is read only once."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

from symtool.evidence.archive import Archive
from symtool.evidence.records import Offer
from symtool.model.build import Build, Importer, Library
from symtool.project.options import Options
from symtool.scanner import inputs
from symtool.system import workers
from symtool.system.cache import Cache

_Item = TypeVar("_Item")
_File = tuple[Importer, Library | None]


def builds(paths: Sequence[str], options: Options, cache: Cache) -> list[Build]:
    return _kept(inputs.read_builds, "Scanning", paths, options, cache)


def offered(
    archive: Archive, offers: Sequence[Offer], options: Options, cache: Cache
) -> dict[Offer, Build]:
    """Download the packages together, and read them on all cores."""
    unique = list(dict.fromkeys(offers))
    return dict(zip(unique, builds(archive.download(unique), options, cache), strict=True))


def importers(paths: Sequence[str], options: Options, cache: Cache) -> list[_File]:
    return _kept(_importers, "Reading reverse dependencies", paths, options, cache)


def _kept(
    read: Callable[[str], list[_Item]],
    task: str,
    paths: Sequence[str],
    options: Options,
    cache: Cache,
) -> list[_Item]:
    # Each path holds a digest of the package.
    known = {path: cast(list[_Item] | None, cache.load((read.__name__, path))) for path in paths}
    # The largest first, so that no core is left with one at the end.
    unread = sorted((p for p in known if known[p] is None), key=os.path.getsize, reverse=True)
    with workers.results(read, unread, options.jobs, options.progress(task)) as results:
        for path, items in zip(unread, results, strict=True):
            known[path] = items
            cache.store((read.__name__, path), items)
    return [item for items in known.values() for item in items or ()]


def _importers(path: str) -> list[_File]:
    folder = os.path.join(os.path.dirname(path), "")
    files = inputs.read_importers(path)
    return [
        (importer._replace(label=importer.label.removeprefix(folder)), lib)
        for importer, lib in files
    ]
