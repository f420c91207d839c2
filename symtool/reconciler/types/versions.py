"""Tells the constants that plainly hold the release's own version or date."""

import re
from collections.abc import Container
from typing import NamedTuple

from symtool.reconciler.types.numbering import words

_WHOLE = {"version", "ver", "vers", "vernum", "versionstring", "git", "commit"}
_PARTS = {"major", "minor", "micro", "nano", "patch", "patchlevel", "subminor", "tweak", "revision"}
# Each of these names a version or a date only beside another.
_VAGUE = {"release", "build", "date", "time", "timestamp", "year", "month", "day", "number", "rev"}
_FORMS = {"string", "str", "s", "num", "hex", "code", "int", "full", "level", "id", "hash", "sha"}
_FORMS |= {"commits", "suffix", "extra", "long", "short", "text", "name", "tag", "sub", "info"}
_ANY_LIBRARY = {"lib", "library", "package", "project", "header", "headers", "k"}
_DATE = re.compile(r"(?<!\d)(199\d|20[0-4]\d)(\d{4})?(?!\d)")


class Versions(NamedTuple):
    # What the library is called: its SONAMEs, packages and source, in one text.
    names: str
    # The upstream versions of both releases, or "".
    old: str
    new: str

    def holds(self, name: str, file: str, values: tuple[str, str], known: Container[str]) -> bool:
        """`known` are all the words in the headers."""
        spelled = words(name)
        if all(map(_spells, values, (self.old, self.new))):
            return True
        # FOO_VERSION is libfoo's own, but FOO_ABI_VERSION and TLS_VERSION are something else's.
        own = re.sub(r"[\W\d_]", "", f"{self.names} {file.rpartition('/include/')[2]}".lower())
        marks = [word for word in spelled if word in _WHOLE | _PARTS | _VAGUE]
        others = set(spelled) - {*marks, *_FORMS, *_ANY_LIBRARY}
        if not all(word.removeprefix("lib") in own for word in others):
            return False
        siblings = (re.sub(f"(?i){p}", major, name) for p in marks for major in ("MAJOR", "major"))
        has_major = not _PARTS.isdisjoint(marks) and any(other in known for other in siblings)
        is_date = bool(marks) and all(map(_DATE.search, values))
        return not _WHOLE.isdisjoint(marks) or has_major or len(marks) > 1 or is_date


def _spells(value: str, version: str) -> bool:
    """Whether it is a string that has the version in it, and is no path."""
    start = re.match(r"\d+\.\d+", version)
    pattern = rf'"[^"/]*?(?<![\d.]){re.escape(start[0])}(?!\d)[^"/]*"' if start else "(?!)"
    return bool(re.fullmatch(pattern, value))
