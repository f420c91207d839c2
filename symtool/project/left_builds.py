"""Finds what sbuild, pbuilder or gbp have left beside a clean checkout."""

import configparser
import glob
import os
from collections.abc import Iterator

from symtool.model import architecture
from symtool.project.source import Source
from symtool.scanner.inputs import field_of
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.groups import grouped
from symtool.system.text import decode_file, encode

_REMEDY = "build the package, or name a library, .deb, .changes file or build log"
# In gbp's order, in which a later one overrides an earlier one.
_GBP_FILES = (
    "/etc/git-buildpackage/gbp.conf",
    "~/.gbp.conf",
    ".gbp.conf",
    "debian/gbp.conf",
    ".git/gbp.conf",
)
_GBP_SECTIONS = ("DEFAULT", "git-buildpackage", "buildpackage")


def find(source: Source) -> list[str]:
    """Return for each architecture, the last build of the changelog's version: its .changes or its
    log.
    """
    if not source.exists:
        raise SymtoolError(f"no debian/ is here; {_REMEDY}")
    if not source.name or not source.has_changelog:
        raise SymtoolError(f"no debian/PACKAGE tree is here; {_REMEDY}")
    top, stem = source.path(os.pardir), f"{source.name}_{source.version.split(':', 1)[-1]}_"
    places = (os.path.join(top, place) for place in (os.pardir, _export_directory(top)) if place)
    folders = list(dict.fromkeys(map(os.path.normpath, places)))
    files = [path for folder in folders for path in _results(folder, stem, source.version)]
    if not files:
        sought = f"{stem}ARCH.changes or .build is in {' or '.join(f'{f}/' for f in folders)}"
        raise SymtoolError(f"no debian/PACKAGE tree is here, and no {sought}; {_REMEDY}")
    return [_last(same) for _, same in sorted(grouped(files, _architecture).items())]


def _results(folder: str, stem: str, version: str) -> Iterator[str]:
    for path in sorted(glob.glob(glob.escape(os.path.join(folder, stem)) + "*")):
        arch = _architecture(path)
        if os.path.isfile(path) and (arch == "all" or architecture.traits(arch)):
            # A file's name leaves the epoch out.
            is_changes = path.endswith(".changes") and field_of(path, "version") == version
            yield from [path] if is_changes or path.endswith(".build") else ()


def _architecture(path: str) -> str:
    return os.path.splitext(path)[0].rpartition("_")[2]


def _last(paths: list[str]) -> str:
    """Return the file that the last build left.

    A build that fails leaves an earlier build's .changes in place. The log of one that succeeds is
    newer than its .changes too, but names it.
    """
    with os_errors("read", paths[0]):
        newest, *older = sorted(paths, key=os.path.getmtime, reverse=True)
    changes = next((path for path in (newest, *older) if path.endswith(".changes")), newest)
    name = encode(os.path.basename(changes))
    is_current = changes == newest or name in streams.read_file(newest, limits.LOG_BYTES)
    return changes if is_current else newest


def _export_directory(top: str) -> str:
    """The export-dir of gbp's configuration, or ""."""
    settings = configparser.RawConfigParser(strict=False, default_section="")
    for path in (os.path.join(top, os.path.expanduser(name)) for name in _GBP_FILES):
        if os.path.isfile(path):
            try:
                settings.read_string(decode_file(streams.read_file(path, limits.SETTINGS_BYTES)))
            except configparser.Error as error:
                raise SymtoolError("not a valid gbp configuration file", path) from error
    values = [settings.get(section, "export-dir", fallback="") for section in _GBP_SECTIONS]
    value = next(filter(None, reversed(values)), "").strip("\"'").partition("\0")[0]
    return os.path.expanduser(os.path.expandvars(value))
