"""Which distribution an upload is for, and how packages are built there."""

from collections.abc import Iterable
from typing import NamedTuple

_EVERYWHERE = ("amd64", "arm64", "armhf", "i386", "ppc64el", "s390x")


class Distribution(NamedTuple):
    gcc: str
    # The released ones that not every distribution has.
    more_architectures: tuple[str, ...]
    # Whether it has been through the transition to a 64-bit time_t.
    has_time64: bool = False
    # Whether long double is IEEE's 128-bit format on ppc64el, and not IBM's pair of doubles.
    has_ieee_long_double: bool = False


_DEBIAN = {
    "bullseye": Distribution("10.2.1", ("armel", "mips64el", "mipsel")),
    "bookworm": Distribution("12.2.0", ("armel", "mips64el", "mipsel")),
    "trixie": Distribution("14.2.0", ("armel", "riscv64"), has_time64=True),
    "sid": Distribution(
        "16.1.0", ("loong64", "riscv64"), has_time64=True, has_ieee_long_double=True
    ),
}
_UBUNTU = {
    "xenial": Distribution("5.4.0", ()),
    "bionic": Distribution("7.5.0", ()),
    "focal": Distribution("9.4.0", ("riscv64",)),
    "jammy": Distribution("11.4.0", ("riscv64",)),
    "kinetic": Distribution("12.2.0", ("riscv64",)),
    "lunar": Distribution("12.3.0", ("riscv64",)),
    "mantic": Distribution("13.2.0", ("riscv64",)),
    "noble": Distribution("13.2.0", ("riscv64",), has_time64=True),
    "oracular": Distribution("14.2.0", ("riscv64",), has_time64=True),
    "plucky": Distribution("14.2.0", ("riscv64",), has_time64=True),
    # The newest, and any that this table does not know.
    "ubuntu": Distribution("15.2.0", ("riscv64",), has_time64=True),
}
DISTRIBUTIONS = _DEBIAN | _UBUNTU
_ALIASES = {
    "bullseye": ("oldoldstable",),
    "bookworm": ("oldstable",),
    "trixie": ("stable",),
    "sid": ("forky", "duke", "testing", "unstable", "experimental"),
    "ubuntu": ("questing", "resolute", "devel"),
}
_BY_SUITE = {suite: name for name in DISTRIBUTIONS for suite in (name, *_ALIASES.get(name, ()))}
_LAST_RELEASE = (2025, 8, 9)


def released_architectures(distribution: str) -> list[str]:
    """The ones that a package of "Architecture: any" has to build on."""
    return sorted((*_EVERYWHERE, *DISTRIBUTIONS[distribution].more_architectures))


def of_uploads(uploads: Iterable[tuple[str, str, str]], suite: str | None = None) -> str:
    """That of `suite`, or else of the uploads (version, suite, date), or else of this system."""
    if suite and (named := _of_suite(suite)):
        return named
    is_ubuntu = False
    for version, uploaded_to, date in uploads:
        is_ubuntu |= "ubuntu" in version
        named = _of_suite(uploaded_to)
        is_outdated = named == "sid" and _is_before_last_release(date)
        if named and not is_outdated and (named in _UBUNTU or not is_ubuntu):
            return named
        if uploaded_to != "UNRELEASED":
            break
    system = of_this_system()
    return "ubuntu" if is_ubuntu and system not in _UBUNTU else system


def of_this_system() -> str:
    from platform import freedesktop_os_release

    system = freedesktop_os_release()
    named = _of_suite(system.get("UBUNTU_CODENAME") or system.get("VERSION_CODENAME", ""))
    is_ubuntu = "ubuntu" in (system["ID"], *system.get("ID_LIKE", "").split())
    return named or ("ubuntu" if is_ubuntu else "sid")


def _of_suite(suite: str) -> str | None:
    """bookworm, of bookworm-backports or oldstable."""
    return _BY_SUITE.get(suite.partition("-")[0])


def _is_before_last_release(date: str) -> bool:
    """The sources of a stable release still name unstable, where they were first uploaded."""
    from email.utils import parsedate

    parsed = parsedate(date)
    return parsed is not None and parsed[:3] < _LAST_RELEASE
