"""Debian versions: validity, order and the minimum-version rule."""

import re
from collections.abc import Iterable
from functools import cmp_to_key, lru_cache

from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

# python-debian accepts "v1.0", "~1" and "1.0-", which dpkg refuses.
_VALID = re.compile(r"(?:[0-9]+:[0-9][-+:.~0-9A-Za-z]*|[0-9][-+.~0-9A-Za-z]*)(?<![-:])")
_LONGEST = 256
_REBUILD_SUFFIX = r"(?:~bpo|\+salsaci|\+b[0-9]+$|~ppa).*"


@lru_cache(maxsize=4096)
def is_valid(version: str) -> bool:
    if len(version) > _LONGEST or not _VALID.fullmatch(version):
        return False
    return "-" not in version or ":" not in version.rpartition("-")[2]


def checked(version: str, file: str | None = None, line: int | None = None) -> str:
    if not is_valid(version):
        raise SymtoolError(f"{excerpt(version)} is not a valid Debian version", file, line)
    return version


@lru_cache(maxsize=4096)
def compare(left: str, right: str) -> int:
    """Return negative, zero or positive as `left` is below, equal to or above `right`."""
    from debian.debian_support import NativeVersion

    first, second = NativeVersion(left), NativeVersion(right)
    return (first > second) - (first < second)


order = cmp_to_key(compare)


def highest(versions: Iterable[str]) -> str:
    return max(sorted(set(versions)), key=order)


def without_revision(version: str) -> str:
    return version.rpartition("-")[0] or version


def minimum_version(version: str, uploads: Iterable[str] = ()) -> str:
    """The minimum version for a symbol that is new in `version`, given the known uploads."""
    upstream = without_revision(version)
    if upstream == version:
        return re.sub(_REBUILD_SUFFIX, "", version)
    # A backport or CI build of 2.3-4 must satisfy what 2.3-4 itself does.
    revision = re.sub(_REBUILD_SUFFIX, "", version[len(upstream) + 1 :]).rstrip("~")
    with_revision = f"{upstream}-{revision}~"
    for upload in uploads:
        if without_revision(upload) == upstream and compare(upload, with_revision) < 0:
            return with_revision
    # An upstream version may hold hyphens itself; alone, its tail would read as a revision.
    return f"{upstream}-0~" if "-" in upstream else upstream
