"""pkg-kde-tools' (subst) placeholders: types that differ between architectures."""

import re
from collections.abc import Callable

from symtool.model import architecture

SPELLINGS = {
    "i": "int",
    "j": "unsigned int",
    "l": "long",
    "m": "unsigned long",
    "x": "long long",
    "y": "unsigned long long",
    "f": "float",
    "d": "double",
    "e": "long double",
    "g": "__float128",
}
PLACEHOLDER = re.compile(r"\{(c\+\+:)?(\w+)(?:=[^{}]*)?\}")


def _by_bits(wide: str, narrow: str) -> Callable[[str], str]:
    return lambda arch: wide if architecture.bits(arch) == "64" else narrow


def _listed(code: str, otherwise: str, names: str) -> Callable[[str], str]:
    return lambda arch: code if arch in names.split() else otherwise


def _time_t(arch: str) -> str:
    """As in Debian 13: 64 bits wide everywhere but on i386."""
    return "l" if architecture.bits(arch) == "64" or architecture.matches(arch, "any-i386") else "x"


# Placeholder -> its mangling on an architecture. Where several fit, the first is written.
TYPES: dict[str, Callable[[str], str]] = {
    "size_t": _by_bits("m", "j"),
    "ssize_t": _by_bits("l", "i"),
    "int64_t": _by_bits("l", "x"),
    "uint64_t": _by_bits("m", "y"),
    "qptrdiff": _by_bits("x", "i"),
    "quintptr": _by_bits("y", "j"),
    "intptr_t": _by_bits("l", "i"),
    "time_t": _time_t,
    "long_double": _listed("g", "e", "alpha powerpc powerpcspe ppc64 ppc64el s390x"),
    "qreal": _listed("f", "d", "arm armeb armel armhf sh4"),
}


def expand(name: str, arch: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[2] not in TYPES:
            return found[0]
        code = TYPES[found[2]](arch)
        return SPELLINGS[code] if found[1] else code

    return PLACEHOLDER.sub(replacement, name)
