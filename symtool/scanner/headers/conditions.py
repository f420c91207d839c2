"""Which lines of a header stand under which #if. clang shows only the branch that it took."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Set
from typing import NamedTuple

from symtool.model.names import is_for_one_processor
from symtool.scanner.headers.text import words

_CONDITIONAL = re.compile(r"[ \t]*#[ \t]*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_TERM = re.compile(r"[ \t(]*+(!?)[ \t(]*+(?:defined\b[ \t(]*+)?([A-Za-z_]\w*+)[ \t)]*")
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(.*)", re.MULTILINE)
_ANNOTATION = re.compile(r"(EXPORT|IMPORT|_API|_DECLS?|_PUBLIC|_HIDDEN|VISIBLE|_DEPRECATED)_*$")
_MEASURE = re.compile(r"BITS_PER|(32|64)_?BIT|SIZE_?OF|WORD_?SIZE|POINTER_SIZE|ENDIAN|INT128|LP64")
# Far above real headers. They keep the work linear.
_LONGEST_CONDITION = 1000
_DEEPEST = 16


class _Branch(NamedTuple):
    # The macros whose definition selects this branch, and those that select a later one.
    switches: frozenset[str] = frozenset()
    later: frozenset[str] = frozenset()
    # Every macro that this #if has tested so far.
    tested: frozenset[str] = frozenset()


def switches_for(text: str, names: Set[str]) -> set[str]:
    """The macros that a user would define to bring in the lines that mention these names."""
    mentioning = (b for _, line, b in _lines(text) if b and not names.isdisjoint(words(line)))
    branches = {branch for branches in mentioning for branch in branches}
    # A reserved name is the compiler's to define.
    macros = (macro for branch in branches for macro in branch.switches if macro[0] != "_")
    return {macro for macro in macros if not _describes_machine(macro)}


def undefined_annotations(texts: Collection[str]) -> list[str]:
    """Definitions, as nothing, of the export macros and their like that these headers only use."""
    text = "\n".join(texts)
    known = {name for name, _ in _DEFINITION.findall(text)}
    known.update(word for found in _CONDITIONAL.finditer(text) for word in words(found[2]))
    used = dict(re.findall(r"\b([A-Z_][A-Z0-9_]*+)\b[ \t]*+(\(?)", text))
    in_heads = set(re.findall(r"\b(?:class|struct) ++(\w++) ++(?!final)\w++\s*+[:{]", text))
    names = sorted(n for n in used.keys() - known if n in in_heads or _ANNOTATION.search(n))
    return [f"{name}(...)=" if used[name] else f"{name}=" for name in names[:_LONGEST_CONDITION]]


def configured_lines(texts: Mapping[str, str]) -> dict[str, frozenset[int]]:
    """By header, the lines under a test of what upstream's configure step found on this machine."""
    definitions = [found for text in texts.values() for found in _DEFINITION.findall(text)]
    counts = Counter(name for name, _ in definitions)
    # One that is worked out from the compiler's macros names them, or has several definitions.
    constant = (name for name, body in definitions if not re.search(r"\b[A-Za-z_]", body))
    macros = {name for name in constant if counts[name] == 1 and _describes_machine(name)}
    return {
        header: frozenset(
            number
            for number, _, branches in _lines(text)
            if any(not macros.isdisjoint(branch.tested) for branch in branches)
        )
        for header, text in texts.items()
        if macros and not macros.isdisjoint(words(text))
    }


def _describes_machine(macro: str) -> bool:
    return bool(_MEASURE.search(macro)) or is_for_one_processor(macro)


def _lines(text: str) -> Iterator[tuple[int, str, list[_Branch]]]:
    """Each line that is no conditional, with the innermost branches that it stands in."""
    open_ifs: list[_Branch] = []
    start = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.endswith("\\") and _CONDITIONAL.match(start or line):
            start = (start + line[:-1])[:_LONGEST_CONDITION]
        elif found := _CONDITIONAL.match(start + line):
            word, condition, start = found[1], found[2][:_LONGEST_CONDITION], ""
            earlier = open_ifs.pop() if open_ifs and not word.startswith("if") else _Branch()
            if word != "endif":
                open_ifs.append(_next_branch(earlier, word, condition))
        elif line:
            yield number, line, open_ifs[-_DEEPEST:]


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
