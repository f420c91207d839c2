"""What can be seen in a header's text, including the parts that clang skips or cannot read."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from symtool.model.interface import Instantiation, Key, Vocabulary
from symtool.system import limits, streams
from symtool.system.text import decode

_SUFFIXES = (".h", ".hh", ".hp", ".hpp", ".hxx", ".h++")
_WORD = re.compile(r"[A-Za-z_]\w*")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(include|ifndef|pragma|define)\b", re.MULTILINE)
_PASTED = re.compile(r"\b(\w++)[ \t]*+(?=##)|##[ \t]*(\w+)")
# Not `class T>`, which is a template's parameter.
_CLASS_HEAD = re.compile(r"\b(?:class|struct|union)\b(?! ?\w{0,80}+ ?[,>=])([^;{}]{0,300}+)\{")
# `template` with no parameter list, where it does not stand for a dependent name.
_INSTANTIATION = re.compile(r"(::|\.|->|#)?\s{0,9}\btemplate\s+(?![\s<])([^;{}#]{0,500})")
_MACRO = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:[^\n\\]|\\.)*+)", re.DOTALL)


def read(path: str) -> str:
    """Without comments, but with every line in its place."""
    text = decode(streams.read_file(path, limits.HEADER_BYTES)).replace("\r\n", "\n")
    return _STRING_OR_COMMENT.sub(
        lambda found: found[1] or " " + "\n" * found[0].count("\n"), text.removeprefix("\ufeff")
    )


def is_header(path: str, text: str) -> bool:
    """False for what only other headers include, such as a .tcc file, and for other languages."""
    stem, suffix = os.path.splitext(path.lower())
    if stem.endswith(("-inl", "_inl")):
        return False
    return suffix in _SUFFIXES or (not suffix and bool(_DIRECTIVE.search(text)))


def includes(text: str) -> list[str]:
    return _INCLUDE.findall(text)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def vocabulary(own: Iterable[str], dependencies: Iterable[str]) -> Vocabulary:
    """`own` are texts. `dependencies` are the paths of other headers, whose macros may paste."""
    text = "\n".join(own)
    others = (decode(streams.read_file(path, limits.HEADER_BYTES)) for path in dependencies)
    pasting = (line for t in (text, *others) if "##" in t for line in t.split("\n") if "##" in line)
    fragments = {left or right for line in pasting for left, right in _PASTED.findall(line)}
    heads = (re.split(r"(?<!:):(?!:)", head)[0] for head in _CLASS_HEAD.findall(text))
    classes = {word for head in heads if not head.rstrip().endswith(")") for word in words(head)}
    return Vocabulary(frozenset(words(text)), frozenset(fragments), frozenset(classes))


def instantiations(texts: Mapping[str, str]) -> Iterator[Instantiation]:
    """Those that libclang does not show: of functions and variables, or under an inactive #if.

    Only the template's own name is known. `texts` are by the header's name.
    """
    macros = {
        name
        for text in texts.values()
        for name, body in _MACRO.findall(text)
        if re.search(r"\b(extern|template)\s*$|\btemplate\s+__VA_ARGS__", body)
        and "template" in body
    }
    introducer = re.compile(rf"(?<!define )\b(?:{'|'.join(macros)})\b\s*\(?") if macros else None
    for header, text in texts.items():
        text = introducer.sub(_as_keyword, text) if introducer else text
        line, position = 1, 0
        for found in _INSTANTIATION.finditer(text) if "template" in text else ():
            line, position = line + text.count("\n", position, found.start(2)), found.start(2)
            if not found[1] and (name := _instantiated(found[2])):
                yield Instantiation(Key(header, line, (name,)))


def _as_keyword(macro: re.Match[str]) -> str:
    return "template " + "\n" * macro[0].count("\n")


def _instantiated(statement: str) -> str:
    """Of `class API ns::Box<int>` it is Box, and of `int Box<int>::get(int)` it is get."""
    if re.search(r"\boperator\b", statement):
        return "operator"
    flat, count = re.sub(r"\b__\w+\s*\(\(.*?\)\)", " ", statement), 1
    while count:
        flat, count = re.subn(r"<[^<>]*>", " ", flat)
    names = words(flat.rpartition("(")[0] or flat)
    return names[-1] if names and "<" in statement + "<" * ("(" in statement) else ""
