"""Applies the [[allow]] tables of debian/symtool.toml to findings."""

import os
from collections.abc import Mapping, Sequence

from symtool.cxx.names import split
from symtool.model.names import node_of, without_node
from symtool.model.settings import Allowance

Names = dict[str, Sequence[str]]


def names(symbol: str = "", demangled: str = "", header: str | None = None) -> Names:
    """Return what the globs can match of a finding about this symbol, or about none."""
    parts = split(demangled)
    return {
        "symbol": [symbol, without_node(symbol), without_node(demangled), parts.name],
        "type": [parts.scope],
        "header": [header, os.path.basename(header)] if header else [],
        "node": [node_of(symbol)],
    }


def reason(
    allowed: Sequence[Allowance], rules: Sequence[str], known: Mapping[str, Sequence[str]]
) -> str | None:
    """The maintainer's reason, if each of a finding's rules is allowed."""
    reasons = [
        next((one.reason for one in allowed if one.covers({**known, "rule": [rule]})), None)
        for rule in rules
    ]
    return reasons[0] if all(reasons) else None
