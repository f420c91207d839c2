"""A header's text, including the parts that clang skips or cannot read."""

import os
import re
from collections.abc import Iterable, Iterator

from symtool.system import limits, streams
from symtool.system.groups import grouped
from symtool.system.text import decode_file

_CXX_SUFFIXES = (".hh", ".hp", ".hpp", ".hxx", ".h++")
_SUFFIXES = (".h", *_CXX_SUFFIXES)
# Of the files that hold templates, inline functions or lists for macros.
_PART_SUFFIXES = (".tcc", ".txx", ".tpp", ".icc", ".ipp", ".inl", ".def")
_WORD = re.compile(r"[^\W\d]\w*")
_CONTINUED = re.compile(r"^(?:.*+(?<=\\)\n)+.*", re.MULTILINE)
_LITERAL_OR_COMMENT = re.compile(
    r"""("(?<=R")(\w{0,16})\(.*?(?:\)\2"|\Z)|"(?:[^"\\\n]++|\\.)*"?|'\\?"')"""
    r"|//[^\n]*|/\*.*?(?:\*/|\Z)",
    re.DOTALL,
)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
# Its name, its parameters in their parentheses, and its body.
DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(\([^)\n]*\))?(.*)", re.MULTILINE)
NEXT_DEFINITION = re.compile(r"\s*+#[ \t]*define[ \t]+(\w+)")
# Its keyword and its test.
CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*((?:el)?if(?:n?def)?|else|endif)\b(.*)", re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(include|ifndef|pragma|define)\b", re.MULTILINE)
# What stands between a pair of parentheses, nested as deep as real code is.
ARGUMENTS = r"(?>(?:[^()]++|\(" * 12 + r"[^()]*+" + r"\))*)" * 12


def read(path: str) -> str:
    return code_in(streams.read_file(path, limits.HEADER_BYTES))


def code_in(data: bytes) -> str:
    """Return the text without comments and with continued lines joined.

    Other lines keep their numbers.
    """
    return _joined(_LITERAL_OR_COMMENT.sub(_without_comment, _joined(decoded(data))))


def decoded(data: bytes) -> str:
    """Return a file's text with the line ends that a compiler sees, which include a lone CR."""
    return decode_file(data).replace("\r\n", "\n").replace("\r", "\n")


def _joined(text: str) -> str:
    def join(lines: re.Match[str]) -> str:
        return lines[0].replace("\\\n", "") + "\n" * lines[0].count("\n")

    return _CONTINUED.sub(join, text) if "\\\n" in text else text


def _without_comment(match: re.Match[str]) -> str:
    if match[1] or "\n" not in match[0]:
        return match[1] or " "
    line = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    # A directive goes on after a comment of several lines.
    return " " + ("\\\n" if line.lstrip().startswith("#") else "\n") * match[0].count("\n")


def is_header(path: str, text: str) -> bool:
    """Whether programs can include the file. A .tcc file is only for other headers."""
    stem, suffix = os.path.splitext(path.lower())
    if stem.endswith(("-inl", "_inl")):
        return False
    return suffix in _SUFFIXES or (not suffix and bool(_DIRECTIVE.search(text)))


def is_named_as_code(path: str) -> bool:
    """Whether it is C or C++ that a program may include, if only after a header."""
    return path.lower().endswith((*_SUFFIXES, *_PART_SUFFIXES))


def is_named_as_cxx(path: str) -> bool:
    return path.lower().endswith(_CXX_SUFFIXES)


class Includes:
    """Tells which of some headers an #include means, going by their paths alone."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name = grouped(paths, os.path.basename)

    def meant(self, include: str, includer: str) -> list[str]:
        """The one header, or none."""
        namesakes = self._by_name.get(os.path.basename(include), [])
        beside = os.path.normpath(os.path.join(os.path.dirname(includer), include))
        if beside in namesakes and beside != includer:
            return [beside]
        tail = "/" + re.sub(r"^(\.\.?/)+", "", include)
        return sorted((path for path in namesakes if f"/{path}".endswith(tail)), key=len)[:1]


def without_spacing(code: str) -> list[list[str]]:
    """Return the words of each line, and then the strings, in which spaces do count."""
    strings = [found[1] for found in _LITERAL_OR_COMMENT.finditer(code) if found[1]]
    return [*(words for line in code.split("\n") if (words := line.split())), strings]


def includes(text: str) -> list[str]:
    return INCLUDE.findall(text)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def numbered(matches: Iterable[re.Match[str]]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each of one text's matches, after the number of the line on which it starts."""
    line, position = 1, 0
    for match in matches:
        line, position = line + match.string.count("\n", position, match.start()), match.start()
        yield line, match
