"""rules: lists the kinds of finding, or explains one."""

from symtool.model.rules import RULES, Rule, named


def rules(name: str | None = None) -> list[Rule]:
    """Return every rule, or only the one of that name."""
    return list(RULES.values()) if name is None else [named(name)]
