"""Names of packages and libraries."""

import re

from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

PACKAGE = r"[a-z0-9][a-z0-9+.-]{0,200}"
_SONAME_PARTS = r"(.+?)(?:-([0-9][^/]*?))?\.so(?:\.(.+))?"
_INSTRUCTION_SET = (
    r"(?i)(?<![a-z])(x86|x64|i[36]86|amd64|mmx(ext)?|3dnow|s?sse\d|sse|avx\d*|fma[34]|f16c|erms"
    r"|aesni|pclmul\w*|cpuid|neon|sve2?|aarch64|arm64|altivec|vsx|msa|la?sx|rvv)(?![a-z])"
)
_NODE_VERSION = r"(?<=_)[0-9][0-9._]*(?=_[A-Z])|[0-9][0-9a-z._~+-]*$"


def checked_package(name: str, file: str | None = None) -> str:
    if not re.fullmatch(PACKAGE, name):
        raise SymtoolError(f"{excerpt(name)} is not a valid package name", file)
    return name


def checked_suite(name: str) -> str:
    if not re.fullmatch(r"\w[\w+./-]{0,100}", name):
        raise SymtoolError(f"{excerpt(name)} is not the name of a suite")
    return name


def soname_stem(soname: str) -> str:
    """Return a SONAME without its version: libfoo for libfoo-1.2.so or libfoo1.2.so.1."""
    parts = re.fullmatch(_SONAME_PARTS, soname)
    return re.sub(r"[0-9]{1,9}(\.[0-9]+)+", "", parts[1]) if parts else soname


def conventional_package(soname: str) -> str:
    """The package name that Debian Policy 8.1 suggests for a SONAME."""
    name = re.sub(r"([0-9])\.so\.", r"\1-", soname)
    return re.sub(r"\.so(\.|$)", "", name).replace("_", "-").lower()


def conventional_development_package(package: str) -> str:
    """Return libfoo-dev for libfoo1, libfoo-1.2 or libfoo1t64."""
    return re.sub(r"-?[0-9][0-9.]*(v5|t64|[a-z])?$", "", package) + "-dev"


def is_named_for_development(package: str) -> bool:
    return package.endswith(("-dev", "-headers"))


def replace_package(text: str, old: str, new: str) -> str:
    """Rename a package in a dependency, leaving longer names that contain it alone."""
    whole_name = rf"(?<![a-z0-9+.-]){re.escape(old)}(?![a-z0-9+.-])"
    return re.sub(whole_name, lambda _: new, text)


def without_node(symbol: str) -> str:
    """Return foo for foo@Base."""
    return symbol.rpartition("@")[0] or symbol


def node_of(symbol: str) -> str:
    """Return Base for foo@Base."""
    return symbol.rpartition("@")[2]


def is_for_one_processor(identifier: str) -> bool:
    """Whether one of its words names an instruction set, as in blend_avx2 or HasNeon."""
    return bool(re.search(_INSTRUCTION_SET, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", identifier)))


def node_series(node: str) -> str:
    """Return what stays the same from one release to the next: LIBFOO_*, of LIBFOO_1.2."""
    return re.sub(_NODE_VERSION, "*", node[:200])
