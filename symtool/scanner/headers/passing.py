"""Asks clang in which kinds of register a struct or union travels."""

import re

from symtool.scanner.headers import probing
from symtool.scanner.headers.units import Reading

_DEFINITION = re.compile(r"^define (.*)@\S*symtool_passed\S*?\((.*)\)", re.MULTILINE)
# In LLVM's text. A struct that keeps its name is one of floating-point numbers.
_IN_MEMORY = re.compile(r"\b(byval|sret)\b")
_TYPE = re.compile(r"\[\d+ x (?:[^][]|\[[^]]*\])*\]|<\d+ x \w+>|%[\w.]+\*?|%\"[^\"]*\"\*?|\w+\*?")
_FLOAT = re.compile(r"half|float|double|fp128|x86_fp80|ppc_fp128|<.*|%(struct|class|union|\").*")


def registers(reading: Reading, header: str, spelling: str) -> object:
    """Return a value that is equal in two releases if they pass and return it alike, or None."""
    piece = f"{spelling} symtool_passed({spelling} value) {{ return value; }}"
    for opening in probing.openings(reading, header):
        if found := _DEFINITION.search(probing.module(reading, opening, piece)):
            return [_kinds(part) for part in (found[1], *re.split(r", (?![^{(]*[})])", found[2]))]
    return None


def _kinds(declared: str) -> list[str]:
    if _IN_MEMORY.search(declared):
        return ["memory"]
    kinds = []
    for name in _TYPE.findall(re.sub(r"\w+\([^)]*\)", "", declared)):
        if name == "ptr" or name.endswith("*") or re.fullmatch(r"i\d+|\[.*\b(i\d+|ptr)\b.*", name):
            kinds.append("integer")
        elif name.startswith("["):
            # Each item has a register of its own.
            kinds.append(name)
        elif _FLOAT.fullmatch(name):
            kinds.append("float")
    return kinds
