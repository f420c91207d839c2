"""Finds the symbols file that debian/rules gives to dpkg-gensymbols with -I."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from symtool.model import architecture

_TEMPLATE_OPTION = re.compile(r"""(?<!\S)["']?-I(\S+)""")
PACKAGE_OPTION = re.compile(r"(?<!\S)(?:-p\s*|--package[= ])(\S+)")
_NO_PACKAGE_OPTION = re.compile(r"(?<!\S)(?:-N\s*|--no-package[= ])(\S+)")
_INDEPENDENT_OPTION = re.compile(r"(?<!\S)(?:-i|--indep)(?!\S)")


def named_template(rules: str, program: str, package: str, arch: str) -> str | None:
    """Return the file, relative to debian/, that every call of `program` for the package names.

    Return None if only running make could tell, or if the rules may generate the file.
    """
    given = {path for options, path in _calls(rules, program) if _is_for(package, options)}
    written = given.pop() if len(given) == 1 else None
    if not written or posixpath.basename(written) in _TEMPLATE_OPTION.sub("", rules):
        return None
    values = _variables(arch)
    path = re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], "$"), written)
    folder, _, name = posixpath.normpath(path).partition("/")
    return name if folder == "debian" and "$" not in path else None


@lru_cache(maxsize=4)
def _calls(rules: str, program: str) -> list[tuple[str, str | None]]:
    """Return each call's options, with its -I file unless the call is conditional."""
    calls = []
    for line, is_conditional in _lines(rules):
        for call in re.finditer(rf"(?<![\w-]){program}(?![\w:-])([^;&|]*)", line):
            # Of several, dpkg-gensymbols takes the last.
            paths = [] if is_conditional else _TEMPLATE_OPTION.findall(call[1])
            calls.append((call[1], re.sub("[\"']", "", paths[-1]) if paths else None))
    return calls


def _lines(rules: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is under a condition of make or of the shell."""
    depth = 0
    for line in rules.split("\n"):
        depth += bool(re.match(r" *ifn?(eq|def)\b", line)) - bool(re.match(r" *endif\b", line))
        yield line, depth > 0 or bool(re.search(r"(?<![\w.-])(if|case)\s|&&", line))


def _is_for(package: str, options: str) -> bool:
    return (
        package in (PACKAGE_OPTION.findall(options) or [package])
        and package not in _NO_PACKAGE_OPTION.findall(options)
        and not _INDEPENDENT_OPTION.search(options)
    )


def _variables(arch: str) -> dict[str, str]:
    values = {"CURDIR": ".", "DEB_HOST_ARCH": arch}
    if traits := architecture.traits(arch):
        values |= {
            "DEB_HOST_ARCH_OS": traits.os,
            "DEB_HOST_ARCH_CPU": traits.cpu,
            "DEB_HOST_ARCH_BITS": traits.bits,
            "DEB_HOST_ARCH_ENDIAN": traits.endian,
        }
    return values
