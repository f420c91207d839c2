"""Which distribution an upload is for, and how packages are built there.

A distribution is a key of `DISTRIBUTIONS`. The names of suites come from distro-info-data.
"""

import os
import re
import time
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

DATA = "/usr/share/distro-info"
SID = "sid"
# Of a suite that nothing describes. What depends on its rules must not be predicted.
UNKNOWN = "unknown"
UNRELEASED = "UNRELEASED"
_EVERYWHERE = ("amd64", "arm64", "armhf", "i386", "ppc64el", "s390x")
_STABLE = ("stable", "oldstable", "oldoldstable")


class Distribution(NamedTuple):
    gcc: str
    # The released ones that not every distribution has.
    more_architectures: tuple[str, ...]
    # Whether it has been through the transition to a 64-bit time_t.
    has_time64: bool = False
    # Whether long double is IEEE's 128-bit format on ppc64el, and not IBM's pair of doubles.
    has_ieee_long_double: bool = False


# What distro-info-data does not record. Each row holds from its release until the next row's.
DISTRIBUTIONS = {
    "debian 11": Distribution("10.2.1", ("armel", "mips64el", "mipsel")),
    "debian 12": Distribution("12.2.0", ("armel", "mips64el", "mipsel")),
    "debian 13": Distribution("14.2.0", ("armel", "riscv64"), has_time64=True),
    "debian 14": Distribution(
        "16.1.0", ("loong64", "riscv64"), has_time64=True, has_ieee_long_double=True
    ),
    "ubuntu 16.04": Distribution("5.4.0", ()),
    "ubuntu 18.04": Distribution("7.5.0", ()),
    "ubuntu 20.04": Distribution("9.4.0", ("riscv64",)),
    "ubuntu 22.04": Distribution("11.4.0", ("riscv64",)),
    "ubuntu 22.10": Distribution("12.2.0", ("riscv64",)),
    "ubuntu 23.04": Distribution("12.3.0", ("riscv64",)),
    "ubuntu 23.10": Distribution("13.2.0", ("riscv64",)),
    "ubuntu 24.04": Distribution("13.2.0", ("riscv64",), has_time64=True),
    "ubuntu 24.10": Distribution("14.2.0", ("riscv64",), has_time64=True),
    "ubuntu 25.10": Distribution("15.2.0", ("riscv64",), has_time64=True),
}
DISTRIBUTIONS[SID] = [row for name, row in DISTRIBUTIONS.items() if name.startswith("debian")][-1]
DISTRIBUTIONS[UNKNOWN] = DISTRIBUTIONS[SID]._replace(
    more_architectures=tuple({a for row in DISTRIBUTIONS.values() for a in row.more_architectures})
)


class Series(NamedTuple):
    """A row of distro-info-data."""

    codename: str
    version: str
    # As in 2025-08-09; "" until it is planned.
    released: str


def released_architectures(distribution: str) -> list[str]:
    """The ones that a package of "Architecture: any" has to build on."""
    return sorted((*_EVERYWHERE, *DISTRIBUTIONS[distribution].more_architectures))


def split_suite(suite: str) -> tuple[str, str]:
    """The suite that it adds to, and its pocket: bookworm and backports, of bookworm-backports."""
    if suite in ("experimental", "rc-buggy"):
        return "unstable", "experimental"
    if suite == "proposed-updates":
        return "stable", suite
    base, _, pocket = re.sub("/updates$", "-security", suite).partition("-")
    return "unstable" if base == SID else base, pocket


def of_release(vendor: str, version: str) -> str:
    """Return the rules of Debian or Ubuntu in that version, which is "" for the one
    in development.
    """
    rows = [name for name in DISTRIBUTIONS if name.startswith(f"{vendor.lower()} ")]
    if not rows:
        return UNKNOWN
    begun = [name for name in rows if not version or _numbers(name) <= _numbers(version)]
    row = begun[-1] if begun else rows[0]
    return SID if DISTRIBUTIONS[row] is DISTRIBUTIONS[SID] else row


def of_suite(suite: str) -> str:
    base = split_suite(suite)[0]
    if base == "testing":
        return SID
    if base == "devel":
        return of_release("ubuntu", "")
    if stable := dict(zip(_STABLE, reversed(_debian_releases()), strict=False)).get(base):
        return of_release("debian", stable.version)
    return of_codename(base)


def of_codename(codename: str) -> str:
    if codename == "unstable":
        return SID
    for vendor in ("debian", "ubuntu"):
        for series in _series(DATA, vendor):
            if series.codename == codename:
                return of_release(vendor, series.version)
    return UNKNOWN


def of_uploads(uploads: Iterable[tuple[str, str, str]]) -> str:
    """Return the distribution that a changelog's entries name, or else this system's."""
    is_ubuntu = False
    for version, suite, date in uploads:
        is_ubuntu |= "ubuntu" in version
        if suite == UNRELEASED:
            continue
        named = of_suite(suite)
        if named == SID and not _debian_releases():
            return UNKNOWN
        # The sources of a stable release, and Ubuntu's, still name where they were first uploaded.
        is_inherited = named == SID and _is_before_last_release(date)
        is_inherited |= is_ubuntu and named != UNKNOWN and not named.startswith("ubuntu")
        if not is_inherited:
            return named
        break
    system = of_this_system()
    return of_release("ubuntu", "") if is_ubuntu and not system.startswith("ubuntu") else system


def of_this_system() -> str:
    from platform import freedesktop_os_release

    system = freedesktop_os_release()
    named = of_suite(system.get("UBUNTU_CODENAME") or system.get("VERSION_CODENAME", ""))
    if named == UNKNOWN:
        named = of_release(system["ID"], system.get("VERSION_ID", ""))
    if named != UNKNOWN:
        return named
    return of_release("ubuntu", "") if "ubuntu" in system.get("ID_LIKE", "").split() else SID


def has_data() -> bool:
    """Whether distro-info-data is installed."""
    return bool(_series(DATA, "debian"))


@cache
def _series(folder: str, vendor: str) -> list[Series]:
    """Return a vendor's releases, the oldest first."""
    import csv

    try:
        with open(os.path.join(folder, f"{vendor}.csv"), encoding="utf-8") as stream:
            rows = list(csv.DictReader(stream, restval=""))
        return [Series(row["series"], row["version"], row["release"]) for row in rows]
    except (OSError, ValueError, KeyError, csv.Error):
        return []


def _debian_releases() -> list[Series]:
    today = time.strftime("%Y-%m-%d", time.gmtime())
    return [series for series in _series(DATA, "debian") if "" < series.released <= today]


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", version)]


def _is_before_last_release(date: str) -> bool:
    from email.utils import parsedate

    parsed = parsedate(date)
    return parsed is not None and list(parsed[:3]) < _numbers(_debian_releases()[-1].released)
