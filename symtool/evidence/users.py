"""Reads what the library's users import."""

import os
from collections.abc import Sequence
from typing import cast

from symtool.model import build
from symtool.model.build import Importer, Library
from symtool.project.options import Options
from symtool.reconciler.evidence import Users
from symtool.scanner import elf, inputs, package
from symtool.system import workers
from symtool.system.cache import Cache, digest, file_digest
from symtool.system.errors import SymtoolError

_Files = list[tuple[Importer, Library | None]]


def read_users(options: Options, fetched: Sequence[str], cache: Cache) -> Users:
    """`fetched` are packages in apt's cache, of which some may hold no program."""
    given = (file for path in options.used_by for file in inputs.expand(path))
    files = [pair for file in given for pair in inputs.read_importers(file)]
    if options.used_by and not files:
        raise SymtoolError("no program or library found in it", options.used_by[0])
    files += _fetched(fetched, options, cache) if fetched else ()
    return Users([user for user, _ in files], [library for _, library in files if library])


def _fetched(paths: Sequence[str], options: Options, cache: Cache) -> _Files:
    code = [file_digest(module.__file__ or "") for module in (elf, package, build)]
    # Each path holds a digest of the package.
    keys = {path: digest("imports", code, path) for path in paths}
    known = {path: cast(_Files | None, cache.load(key)) for path, key in keys.items()}
    # The largest first, so that no core is left with one at the end.
    unread = sorted((p for p in known if known[p] is None), key=os.path.getsize, reverse=True)
    progress = options.progress("Reading users")
    with workers.results(_read, unread, options.jobs, progress) as results:
        for path, files in zip(unread, results, strict=True):
            known[path] = files
            cache.store(keys[path], files)
    return [pair for files in known.values() for pair in files or ()]


def _read(path: str) -> _Files:
    folder = os.path.join(os.path.dirname(path), "")
    files = inputs.read_importers(path)
    return [(user._replace(label=user.label.removeprefix(folder)), lib) for user, lib in files]
