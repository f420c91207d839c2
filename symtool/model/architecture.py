"""Debian architectures, from dpkg's own tables."""

import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

from symtool.system import programs
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, excerpt

Arches = frozenset[str]
_TABLES = "/usr/share/dpkg"

# What Debian, its ports and Ubuntu build for. A written tag must be right for all of these.
KNOWN = (
    *("alpha", "amd64", "arm64", "armel", "armhf", "hppa", "hurd-amd64", "hurd-i386", "i386"),
    *("loong64", "m68k", "mips64el", "mipsel", "powerpc", "ppc64", "ppc64el", "riscv64"),
    *("s390x", "sh4", "sparc64", "x32"),
)


class Traits(NamedTuple):
    cpu: str
    bits: str
    endian: str
    gnu_cpu: str
    os: str
    gnu_system: str


@cache
def _rows(table: str) -> list[list[str]]:
    path = f"{_TABLES}/{table}"
    with os_errors("read", path), open(path, encoding="utf-8") as stream:
        return [line.split() for line in stream if line.strip() and not line.startswith("#")]


@cache
def _by_name(table: str) -> dict[str, list[str]]:
    return {name: values for name, *values in _rows(table)}


@cache
def _tuples() -> dict[str, list[str]]:
    """The ABI, C library, system and processor of each architecture.

    python-debian lets a later row of the table replace an earlier one, and so loses mips64el's ABI.
    """
    tuples: dict[str, list[str]] = {}
    for parts, name in _rows("tupletable"):
        for cpu in _by_name("cputable") if "<cpu>" in name else [""]:
            tuples.setdefault(name.replace("<cpu>", cpu), parts.replace("<cpu>", cpu).split("-"))
    return tuples


def matches(arch: str, wildcard: str) -> bool:
    """Whether the architecture is that one, or fits that wildcard."""
    if wildcard in (arch, "any"):
        return True
    if "-" not in wildcard or (parts := _tuples().get(arch.removeprefix("linux-"))) is None:
        return False
    wanted = wildcard.split("-")
    if "any" not in wanted:
        return parts == _tuples().get(wildcard.removeprefix("linux-"))
    pairs = zip(reversed(wanted), reversed(parts), strict=False)
    return len(wanted) <= len(parts) and all(word in ("any", part) for word, part in pairs)


@lru_cache(maxsize=256)
def traits(arch: str) -> Traits | None:
    """Return the architecture's traits, or None for a name that dpkg does not know."""
    if (parts := _tuples().get(arch.removeprefix("linux-"))) is None:
        return None
    abi, libc, system, cpu = parts
    gnu_cpu, _, bits, endian = _by_name("cputable")[cpu]
    bits = _by_name("abitable").get(abi, [bits])[0]
    return Traits(
        cpu, bits, endian, gnu_cpu, system, _by_name("ostable")[f"{abi}-{libc}-{system}"][0]
    )


def bits(arch: str) -> str:
    known = traits(arch)
    return known.bits if known else ""


def is_known(name: str) -> bool:
    """Whether `name` is an architecture, or a wildcard whose parts all exist."""
    parts = name.split("-")
    if "any" not in parts:
        return traits(name) is not None
    systems = [row[0].split("-") for row in _rows("ostable")]
    columns = [*map(set, zip(*systems, strict=True)), {row[0] for row in _rows("cputable")}]
    pairs = zip(reversed(parts), reversed(columns), strict=False)
    return len(parts) <= len(columns) and all(p == "any" or p in column for p, column in pairs)


def checked(arch: str, file: str | None = None) -> str:
    """Accept any well-formed name: a port can be newer than this machine's dpkg."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,40}", arch):
        raise SymtoolError(f"{excerpt(arch)} is not an architecture name", file)
    return arch


def split_list(names: str) -> list[str]:
    return names.lower().replace(",", " ").split()


def in_list(arch: str, names: str) -> bool:
    """Read an architecture list as dpkg does: the first name that matches decides."""
    negated = False
    for name in split_list(names):
        if matches(arch, name.removeprefix("!")):
            return not name.startswith("!")
        negated = negated or name.startswith("!")
    return negated


def multiarch(arch: str) -> str | None:
    """The directory name under /usr/lib, such as x86_64-linux-gnu."""
    known = traits(arch)
    if known is None:
        return None
    cpu = "i386" if known.cpu == "i386" else known.gnu_cpu
    return f"{cpu}-{known.gnu_system}"


def build_architecture() -> str:
    return os.environ.get("DEB_BUILD_ARCH") or _ask("dpkg", "--print-architecture")


def host_architecture() -> str:
    """The architecture being built for."""
    if os.environ.get("DEB_HOST_ARCH"):
        return os.environ["DEB_HOST_ARCH"]
    if os.environ.get("CC"):
        return _ask("dpkg-architecture", "-qDEB_HOST_ARCH")
    return build_architecture()


@cache
def _ask(*command: str) -> str:
    return checked(decode(programs.run(command).stdout).strip(), command[0])
