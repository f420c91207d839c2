"""Adds keys and acceptances to debian/symtool.toml. Every byte that was there stays."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from symtool.model.settings import Acceptance, as_toml
from symtool.reader.document import Document
from symtool.reader.syntax import BOM
from symtool.system.errors import SymtoolError
from symtool.writer.rewrite import Rewrite


class SettingsEdit(NamedTuple):
    document: Document
    # For the top of the file, which has none of them yet.
    keys: Mapping[str, Any]
    accepted: Sequence[Acceptance] = ()

    def proved(self) -> list[Rewrite]:
        """Return the rewrite, or raise unless it adds just the new keys and acceptances."""
        if not self.keys and not self.accepted:
            return []
        old = self.document.text.removeprefix(BOM)
        text = self._added_to(old)
        intended = {**self.keys, **tomllib.loads(old)}
        if self.accepted:
            tables = (acceptance.table for acceptance in self.accepted)
            intended["accept"] = [*intended.get("accept", ()), *tables]
        try:
            is_proved = tomllib.loads(text) == intended
        except ValueError:
            is_proved = False
        if not is_proved:
            lines = (line for acceptance in self.accepted for line in acceptance.as_toml())
            raise SymtoolError(
                "its layout leaves no place to add this, so nothing was written; add it by hand",
                self.document.path,
                details=[*as_toml(self.keys), *lines],
            )
        mark = self.document.text.removesuffix(old)
        return [Rewrite(self.document, mark + text, self.document.path)]

    def _added_to(self, old: str) -> str:
        newline = "\r\n" if "\r\n" in old else "\n"
        old += newline if old and not old.endswith("\n") else ""
        # A key below a table's header would be that table's. Comments stay with their table.
        table = re.search(r"(?m)^(?:\s*\n)?(?:[ \t]*#.*\n)*[ \t]*\[", old)
        top = table.start() if table else len(old)
        keys = "".join(line + newline for line in as_toml(self.keys))
        tables = (line for acceptance in self.accepted for line in ("", *acceptance.as_toml()))
        return old[:top] + keys + old[top:] + "".join(line + newline for line in tables)
