"""The output of `symtool rules`, and the manual's page of rules."""

import textwrap
from collections.abc import Iterator, Sequence

from symtool.model.rules import Rule

_WIDTH = 100


def listing(rules: Sequence[Rule]) -> Iterator[str]:
    return (f"{rule.name:<32}{rule.outcome:<10}{rule.change}" for rule in rules)


def explanation(rule: Rule) -> Iterator[str]:
    yield f"{rule.name}: {rule.outcome}"
    example = textwrap.indent(rule.example, "    ")
    texts = (textwrap.fill(text, _WIDTH) for text in (f"{rule.change} {rule.harm}", rule.remedy))
    yield from ("", next(texts), "", example, "", next(texts))


def manual_table(rules: Sequence[Rule]) -> Iterator[str]:
    yield from ("| Rule | Outcome | What changed |", "|---|---|---|")
    yield from (f"| `{rule.name}` | {rule.outcome} | {rule.change} |" for rule in rules)
