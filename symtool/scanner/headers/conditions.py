"""Finds the macros that a program would define to see more of a header."""

import re
from collections.abc import Collection, Iterator, Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from symtool.model.names import is_for_one_processor
from symtool.scanner.headers.branches import Branch, Test, changes_in
from symtool.scanner.headers.text import CONDITIONAL, DEFINITION, words

_TERM = re.compile(r"[ \t(]*+(!?)[ \t(]*+(?:defined\b[ \t(]*+)?([A-Za-z_]\w*+)[ \t)]*")
_ANNOTATION = re.compile(r"(EXPORT|IMPORT|_API|_DECLS?|_PUBLIC|_HIDDEN|VISIBLE|_DEPRECATED)_*$")
_MEASURE = re.compile(
    r"BITS_PER|(32|64|TWO|FOUR)_?BIT|SIZE_?OF|WORD_?SIZE|POINTER_SIZE|ENDIAN|INT128|LP64"
)
# Far above real headers. It keeps the work linear.
_LONGEST_CONDITION = 1000


class Block(NamedTuple):
    """The text from one conditional to the next."""

    lines: range
    text: str
    # The macros whose definition selects the branches that it stands in, and all that they test.
    switches: frozenset[str]
    tested: frozenset[str]


def blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    for (start, branch), (end, _) in pairwise([*changes_in(text), (len(lines) + 1, Branch())]):
        if (between := "\n".join(lines[start : end - 1])).strip():
            switches = frozenset().union(*map(_switches, branch.conditions))
            yield Block(range(max(start, 1), end), between, switches, branch.tested)


def switches_for(text: str, names: Set[str]) -> set[str]:
    """The macros that a program would define to bring in the lines that mention these names."""
    mentioning = (b for b in blocks(text) if b.switches and not names.isdisjoint(words(b.text)))
    # A reserved name is the compiler's to define.
    macros = (macro for block in mentioning for macro in block.switches if macro[0] != "_")
    return {macro for macro in macros if not describes_machine(macro)}


def undefined_annotations(texts: Collection[str]) -> list[str]:
    """Return empty definitions for the export macros that these headers use and do not define."""
    text = "\n".join(texts)
    known = {name for name, *_ in DEFINITION.findall(text)}
    known.update(word for *_, condition in CONDITIONAL.findall(text) for word in words(condition))
    used = dict(re.findall(r"\b([A-Z_][A-Z0-9_]*+)\b[ \t]*+(\(?)", text))
    in_heads = set(re.findall(r"\b(?:class|struct) ++(\w++) ++(?!final)\w++\s*+[:{]", text))
    names = sorted(n for n in used.keys() - known if n in in_heads or _ANNOTATION.search(n))
    return [f"{name}(...)=" if used[name] else f"{name}=" for name in names[:_LONGEST_CONDITION]]


def describes_machine(macro: str) -> bool:
    return bool(_MEASURE.search(macro)) or is_for_one_processor(macro)


@lru_cache(maxsize=4096)
def _switches(test: Test) -> frozenset[str]:
    """Return the macros whose definition helps to meet the test."""
    terms = map(_TERM.fullmatch, re.split(r"&&|\|\|", test.expression[:_LONGEST_CONDITION]))
    return frozenset(term[2] for term in terms if term and bool(term[1]) != test.holds)
