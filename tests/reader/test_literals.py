"""Narrowing the names that a regex is tried on never changes what it matches."""

import random

from symtool.reader import literals, regex
from symtool.reader.document import Document
from symtool.reader.entry import TemplateEntry
from symtool.reader.lines import Spec

PARTS = [
    *"ab" * 6,
    *("ab", "ba", "A", "@", ".", "?", "*", "+", "|", "^", "$", "(", ")", "(a|b)", "(?:ab)", "(?i)"),
    *("[ab]", "[^a]", "[]a]", "[(|]", "[[:alpha:]]", "{2}", "{0,1}", "{,1}", "{", "}", "(?!a)"),
    *(r"\.", r"\(", r"\\", r"\w", r"\b", r"\x61", r"\141", r"\Q", r"\z", r"\|", "é"),
]


def test_perl_finds_no_match_outside_the_candidates():
    chance = random.Random(0)
    subjects = ["".join(chance.choices("aaabbbA@.(\\|]{é", k=n % 9)) for n in range(600)]
    document = Document("symbols", "")
    sources = {"".join(chance.choices(PARTS, k=chance.randint(1, 6))) for _ in range(4000)}
    entries = [TemplateEntry(Spec(source, "1"), document, 0) for source in sorted(sources)]
    invalid = {entry for entry, _ in regex.invalid(entries)}
    queries = [(entry, entry.name, 0) for entry in entries if entry not in invalid]
    # A small batch is not narrowed.
    batches = (queries[start : start + 90] for start in range(0, len(queries), 90))
    expected = [hits for batch in batches for hits in regex.search(batch, [subjects])]
    assert regex.search(queries, [subjects]) == expected
    narrowed = literals.candidates([source for _, source, _ in queries], subjects)
    assert sum(among is not None for among in narrowed) > len(queries) / 4


def test_each_of_many_regexes_meets_only_its_own_names():
    subjects = [f"_ZN4demo6f{number:05}Ev@Base" for number in range(3000)]
    regexes = [f"^_ZN4demo6f{number:05}E.*@Base$" for number in range(3000)]
    assert sum(map(len, literals.candidates(regexes, subjects))) == len(regexes)
