"""Which distribution an upload is for, and the architectures that it has to build on there."""

from collections.abc import Iterable

_EVERYWHERE = ("amd64", "arm64", "armhf", "i386", "ppc64el", "s390x")
_OTHER_ARCHITECTURES = {
    "bookworm": ("armel", "mips64el", "mipsel"),
    "trixie": ("armel", "riscv64"),
    "sid": ("loong64", "riscv64"),
    "ubuntu": ("riscv64",),
}
_ALIASES = {
    "bookworm": ("bullseye", "oldoldstable", "oldstable"),
    "trixie": ("stable",),
    "sid": ("forky", "duke", "testing", "unstable", "experimental"),
    "ubuntu": ("focal", "jammy", "noble", "oracular", "plucky", "questing", "resolute", "devel"),
}
_LAST_RELEASE = (2025, 8, 9)
_BY_SUITE = {suite: name for name, aliases in _ALIASES.items() for suite in (name, *aliases)}


def released_architectures(distribution: str) -> list[str]:
    """The ones that a package of "Architecture: any" has to build on."""
    return sorted((*_EVERYWHERE, *_OTHER_ARCHITECTURES[distribution]))


def of_uploads(uploads: Iterable[tuple[str, str, str]]) -> str:
    """From each upload's version, suite and date, newest first; or else this system's."""
    for version, suite, date in uploads:
        if "ubuntu" in version:
            return "ubuntu"
        known = _BY_SUITE.get(suite.partition("-")[0])
        if known and not (known == "sid" and _is_before_last_release(date)):
            return known
        if suite != "UNRELEASED":
            break
    return _of_this_system()


def _is_before_last_release(date: str) -> bool:
    """The sources of a stable release still name unstable, where they were first uploaded."""
    from email.utils import parsedate

    parsed = parsedate(date)
    return parsed is not None and parsed[:3] < _LAST_RELEASE


def _of_this_system() -> str:
    from platform import freedesktop_os_release

    system = freedesktop_os_release()
    if "ubuntu" in (system["ID"], *system.get("ID_LIKE", "").split()):
        return "ubuntu"
    return _BY_SUITE.get(system.get("VERSION_CODENAME", ""), "sid")
