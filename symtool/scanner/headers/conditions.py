"""Which lines of a header stand under which #if. clang shows only the branch that it took."""

import re
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from symtool.model.names import is_for_one_processor
from symtool.scanner.headers.text import words

DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)
_CONDITIONAL = re.compile(
    r"^[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b((?:\\\n|.)*+)", re.MULTILINE
)
_GUARD = re.compile(r"#\s*if(?:ndef|\s*!\s*defined)[ \t(]+(\w+)[ \t)]*\n\s*#\s*define\s+\1\b")
_TERM = re.compile(r"[ \t(]*+(!?)[ \t(]*+(?:defined\b[ \t(]*+)?([A-Za-z_]\w*+)[ \t)]*")
_ANNOTATION = re.compile(r"(EXPORT|IMPORT|_API|_DECLS?|_PUBLIC|_HIDDEN|VISIBLE|_DEPRECATED)_*$")
_MEASURE = re.compile(
    r"BITS_PER|(32|64|TWO|FOUR)_?BIT|SIZE_?OF|WORD_?SIZE|POINTER_SIZE|ENDIAN|INT128|LP64"
)
# Far above real headers. They keep the work linear.
_LONGEST_CONDITION = 1000
_DEEPEST = 16


class _Branch(NamedTuple):
    # The macros whose definition selects this branch, and those that select a later one.
    switches: frozenset[str] = frozenset()
    later: frozenset[str] = frozenset()
    # Every macro that this #if has tested so far.
    tested: frozenset[str] = frozenset()


class Block(NamedTuple):
    """The text from one conditional to the next."""

    lines: range
    text: str
    # Of all the branches that it stands in.
    switches: frozenset[str]
    tested: frozenset[str]


def blocks(text: str) -> Iterator[Block]:
    open_ifs: list[_Branch] = []
    line, start = 1, 0
    for conditional in (*_CONDITIONAL.finditer(text), None):
        between = text[start : conditional.start() if conditional else None]
        last_line = line + between.count("\n")
        if between.strip():
            branches = open_ifs[-_DEEPEST:]
            switches = frozenset().union(*(branch.switches for branch in branches))
            tested = frozenset().union(*(branch.tested for branch in branches))
            yield Block(range(line, last_line + (not conditional)), between, switches, tested)
        if conditional:
            line, start = last_line + conditional[0].count("\n"), conditional.end()
            word, condition = conditional[1], conditional[2][:_LONGEST_CONDITION]
            earlier = open_ifs.pop() if open_ifs and not word.startswith("if") else _Branch()
            if word != "endif":
                open_ifs.append(_next_branch(earlier, word, condition.replace("\\\n", "")))


def include_guards(text: str) -> list[str]:
    return _GUARD.findall(text)


def switches_for(text: str, names: Set[str]) -> set[str]:
    """The macros that a user would define to bring in the lines that mention these names."""
    mentioning = (b for b in blocks(text) if b.switches and not names.isdisjoint(words(b.text)))
    # A reserved name is the compiler's to define.
    macros = (macro for block in mentioning for macro in block.switches if macro[0] != "_")
    return {macro for macro in macros if not describes_machine(macro)}


def undefined_annotations(texts: Collection[str]) -> list[str]:
    """Definitions, as nothing, of the export macros and their like that these headers only use."""
    text = "\n".join(texts)
    known = {name for name, _ in DEFINITION.findall(text)}
    known.update(word for _, condition in _CONDITIONAL.findall(text) for word in words(condition))
    used = dict(re.findall(r"\b([A-Z_][A-Z0-9_]*+)\b[ \t]*+(\(?)", text))
    in_heads = set(re.findall(r"\b(?:class|struct) ++(\w++) ++(?!final)\w++\s*+[:{]", text))
    names = sorted(n for n in used.keys() - known if n in in_heads or _ANNOTATION.search(n))
    return [f"{name}(...)=" if used[name] else f"{name}=" for name in names[:_LONGEST_CONDITION]]


def describes_machine(macro: str) -> bool:
    return bool(_MEASURE.search(macro)) or is_for_one_processor(macro)


def _next_branch(earlier: _Branch, word: str, condition: str) -> _Branch:
    if len(earlier.tested) > _LONGEST_CONDITION:
        return earlier
    terms = filter(None, map(_TERM.fullmatch, re.split(r"&&|\|\|", condition)))
    is_wanted = {term[2]: bool(term[1]) == (word == "ifndef") for term in terms}
    return _Branch(
        earlier.later.union(macro for macro in is_wanted if is_wanted[macro]),
        earlier.later.union(macro for macro in is_wanted if not is_wanted[macro]),
        earlier.tested.union(words(condition)),
    )
