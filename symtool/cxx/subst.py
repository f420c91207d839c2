"""pkg-kde-tools' (subst) placeholders: types that differ between architectures."""

import re
from collections.abc import Callable

from symtool.model import architecture, time64
from symtool.model.distribution import DISTRIBUTIONS, of_this_system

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
    "u9__ieee128": "__ieee128",
}
PLACEHOLDER = re.compile(r"\{(c\+\+:)?(\w+)(?:=[^{}]*)?\}")


def _by_bits(wide: str, narrow: str) -> Callable[[str], str]:
    return lambda arch: wide if architecture.bits(arch) == "64" else narrow


def _listed(code: str, otherwise: str, names: str) -> Callable[[str], str]:
    return lambda arch: code if arch in names.split() else otherwise


def _time_t(arch: str) -> str:
    """Return the mangling of time_t, as pkg-kde-tools has it since the 64-bit transition."""
    return "x" if time64.is_widened_by_default(arch) else "l"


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


def mangled(placeholder: str, arch: str, distribution: Callable[[], str]) -> str:
    """Return a placeholder's mangling. `distribution` is slow, so it is called only if needed."""
    is_open = (placeholder, arch) == ("long_double", "ppc64el")
    if is_open and DISTRIBUTIONS[distribution()].has_ieee_long_double:
        return "u9__ieee128"
    return TYPES[placeholder](arch)


def expand(name: str, arch: str, distribution: Callable[[], str] = of_this_system) -> str:
    def replacement(match: re.Match[str]) -> str:
        if match[2] not in TYPES:
            return match[0]
        code = mangled(match[2], arch, distribution)
        return SPELLINGS[code] if match[1] else code

    return PLACEHOLDER.sub(replacement, name)
