"""Each rule is shown by a pair of releases, explained by `symtool rules` and in the manual."""

import pairs
import pytest
from support import ROOT, read, symtool

import symtool as api
from symtool.report.rules import manual_table

RULES = {rule.name: rule for rule in api.rules()}


def test_each_rule_has_a_pair_of_releases():
    assert sorted([*pairs.C, *pairs.CXX, *pairs.LINES, *pairs.OTHERS]) == sorted(RULES)


@pytest.mark.parametrize("name", RULES)
def test_rule_is_named_with_its_outcome(shop, name):
    arguments = pairs.arguments(shop, name)
    result = symtool(*arguments, "--format", "json")
    outcomes = {change["outcome"] for change in result.json["changes"] if change["rule"] == name}
    assert outcomes == {RULES[name].outcome}, result.out
    assert result.status == 1 or RULES[name].outcome not in ("breaks", "review")
    said = symtool(*arguments, "--all")
    assert f"  {name}" in said.out + said.err


def test_rules_are_listed_and_explained():
    assert [line.split()[0] for line in symtool("rules").out.splitlines()] == list(RULES)
    said, rule = " ".join(symtool("rules", "member-moved").out.split()), RULES["member-moved"]
    assert all(text in said for text in (rule.change, rule.harm, rule.remedy, "long when"))
    assert symtool("rules", "--format", "json", rule.name).json["rules"][0]["harm"] == rule.harm
    unknown = symtool("rules", "member-move")
    assert (unknown.status, "did you mean 'member-moved'" in unknown.err) == (2, True)


def test_manual_has_the_table_of_rules():
    """docs/code.md has the command that writes it."""
    assert read(ROOT / "docs/rules.md").endswith("\n".join(manual_table(api.rules())) + "\n")
