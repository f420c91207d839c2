"""Narrows the names that each regex is tried on, so that many regexes stay fast."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

# A plain character, an escaped sign, a simple class, a counted repeat, or any other character.
_TOKEN = re.compile(r"([\w@:<>,~&= -])|\\([^\w\s])|\[\^?[^\]\[\\]+\]|\{[0-9, ]*\}|\\?.", re.ASCII)
# What the tokens above could misread: flags, verbs, escapes with an argument, other classes.
_UNSURE = re.compile(r"\(\?(?!:)|\(\*|\\[^\WdDsSwWbBAzZ]", re.ASCII)
_KEY_LENGTH = 8


def required_text(regex: str) -> list[str]:
    """Return the literal texts that every match contains, or none if the regex is unusual."""
    if _UNSURE.search(regex):
        return []
    runs, depth = [""], 0
    for token in _TOKEN.finditer(regex):
        text, literal = token[0], token[1] or token[2]
        if text == "[" or (text == "|" and not depth):
            return []
        if literal and not depth:
            runs[-1] += literal
            continue
        if text[0] in "?*{":
            runs[-1] = runs[-1][:-1]
        depth += (text == "(") - (text == ")")
        runs.append("")
    return list(filter(None, runs))


def candidates(regexes: Sequence[str], subjects: Sequence[str]) -> list[list[int] | None]:
    """Return for each regex the positions of the subjects that it could match, or None for all."""
    pieces = [
        {
            piece
            for run in required_text(regex)
            for piece in _pieces(run, min(len(run), _KEY_LENGTH))
        }
        for regex in regexes
    ]
    counts = Counter(piece for of_regex in pieces for piece in of_regex)
    # The piece that the fewest regexes share is the likeliest to tell their subjects apart.
    keys = [min(of_regex, key=lambda p: (counts[p], -len(p), p), default="") for of_regex in pieces]
    wanted = set(filter(None, keys))
    positions = defaultdict(list)
    for length in set(map(len, wanted)):
        for position, subject in enumerate(subjects):
            for key in wanted.intersection(_pieces(subject, length)):
                positions[key].append(position)
    return [positions[key] if key else None for key in keys]


def _pieces(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(len(text) - length + 1)]
