"""Tells the constants that plainly hold the release's own version, date or credits."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from symtool.model.interface import as_included
from symtool.reconciler.types.numbering import words

_WHOLE = {"version", "ver", "vers", "vernum", "versionstring", "git", "commit"}
_PARTS = {"major", "minor", "micro", "nano", "patch", "patchlevel", "subminor", "tweak", "revision"}
# These name codes too, so they need more evidence.
_VAGUE = {"release", "build", "date", "time", "timestamp", "year", "month", "day", "number", "rev"}
_OF_INTERFACE = {"abi", "api", "protocol", "format", "interface", "struct"}
_ANY_LIBRARY = {"lib", "library", "package", "project", "header", "headers"}
_ANY_LIBRARY |= {"compiled", "compile", "current", "encoded", "numeric", "full", "sub"}
# A smaller number could match by chance, as a size of 100 does with version 0.1.
_LEAST_PACKED = 5000
_OF_AUTOCONF = ("PACKAGE_BUGREPORT", "PACKAGE_URL")
_COPYRIGHT = re.compile(r'(?i)" *copyright [^"]*\b(19|20)\d\d\b')
_DATE = re.compile(r"(?<!\d)(199\d|20[0-4]\d)(\d{4})?(?!\d)")


class Versions(NamedTuple):
    # What the library is called: its SONAMEs, packages and source, and how most exports begin.
    names: str
    # The upstream versions of both releases, or "".
    old: str
    new: str
    # Each library's own version in both, which follows ".so." in the name of its file.
    of_files: tuple[tuple[str, str], ...] = ()

    def holds(self, name: str, file: str, values: tuple[str, str], known: Iterable[str]) -> bool:
        """Whether the constant holds the release's version, date or credits.

        `known` are all the words in the headers.
        """
        if any(all(map(_spells, values, both)) for both in ((self.old, self.new), *self.of_files)):
            return True
        if name in _OF_AUTOCONF or all(map(_COPYRIGHT.search, values)):
            return True
        spelled = words(
            re.sub(r"(?i)(?<=[a-z])(?<!con)(version|(?:(?<=release)|(?<=build))date)", r"_\1", name)
        )
        marks = [word for word in spelled if word in _WHOLE | _PARTS | _VAGUE]
        # FOO_VERSION is libfoo's own, but FOO_ABI_VERSION and TLS_VERSION are something else's.
        own = re.sub(r"[\W\d_]", "", f"{self.names} {as_included(file)}".lower())
        if _PARTS.intersection(marks) and self._is_part(values):
            return True
        before = set(spelled[: spelled.index(marks[0])] if marks else ()) - _ANY_LIBRARY
        is_own = all(word.removeprefix("lib") in own or len(word) == 1 for word in before)
        if not marks or not is_own or not _OF_INTERFACE.isdisjoint(spelled):
            return False
        start = re.split(f"(?i){marks[0]}", name)[0]
        siblings = (word for word in known if word.startswith(start))
        has_major = not _PARTS.isdisjoint(marks) and any("major" in words(w) for w in siblings)
        is_stamp = len(marks) > 1 and marks[0] in ("release", "build")
        is_date = all(map(_DATE.search, values))
        return not _WHOLE.isdisjoint(marks) or has_major or is_stamp or is_date

    def _is_part(self, values: tuple[str, str]) -> bool:
        """Whether both are the same part of their version."""
        old, new = (re.findall(r"\d+", version)[:3] for version in (self.old, self.new))
        return values in zip(old, new, strict=False)


def _spells(value: str, version: str) -> bool:
    """Whether it is a number that packs the version, or a string that has it and is no path."""
    if not (found := re.match(r"(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", version)):
        return False
    major, minor, micro = (int(part or 0) for part in found.groups())
    packed = [(major * base + minor) * base + micro for base in (100, 256, 1000)]
    packed.append(major << 16 | minor)
    spellings = (rf"0*{number}|0x0*{number:x}" for number in packed if number >= _LEAST_PACKED)
    string = rf'"[^"/]*?(?<![\d.]){major}\.0*{minor}(?!\d)[^"/]*"'
    return bool(re.fullmatch("|".join([string, *spellings]), value.lower()))
