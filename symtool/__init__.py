"""Check and update the symbols files of Debian library packages.

The names in `__all__` are the public API; every submodule is private.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Affected",
    "Audit",
    "AuditedSource",
    "Build",
    "Change",
    "Classified",
    "Entry",
    "Explained",
    "Export",
    "Finding",
    "Fixes",
    "Hiding",
    "Library",
    "Reconciliation",
    "Result",
    "Rule",
    "SymbolsFile",
    "SymtoolError",
    "Unchecked",
    "Update",
    "accept",
    "audit",
    "bump",
    "classify",
    "convert",
    "diff",
    "explain",
    "fix",
    "hide",
    "history",
    "init",
    "lint",
    "load",
    "loads",
    "reconcile",
    "rules",
    "scan",
    "tag",
    "transition",
    "witness",
]

if TYPE_CHECKING:
    from symtool.commands.accept import accept
    from symtool.commands.audit import Audit, AuditedSource, audit
    from symtool.commands.bump import bump
    from symtool.commands.check import Reconciliation, reconcile
    from symtool.commands.convert import convert
    from symtool.commands.diff import diff
    from symtool.commands.explain import Explained, explain
    from symtool.commands.hide import Hiding, hide
    from symtool.commands.history import history
    from symtool.commands.init import init
    from symtool.commands.lint import Fixes, fix, lint
    from symtool.commands.rules import rules
    from symtool.commands.scan import Classified, classify, scan
    from symtool.commands.tag import tag
    from symtool.commands.transition import transition
    from symtool.commands.witness import witness
    from symtool.linter.base import Finding
    from symtool.model.build import Build, Export, Library
    from symtool.model.changes import Change
    from symtool.model.diagnostics import Unchecked
    from symtool.model.rules import Rule
    from symtool.model.upload import Affected
    from symtool.project.symbols_file import Entry, SymbolsFile, load, loads
    from symtool.results import Result, Update
    from symtool.system.errors import SymtoolError
else:
    # A name that is not listed here is a command, in the module of the same name.
    _HOMES = {
        name: module
        for module, names in {
            "commands.audit": "Audit AuditedSource",
            "commands.check": "Reconciliation reconcile",
            "commands.explain": "Explained explain",
            "commands.hide": "Hiding hide",
            "commands.lint": "Fixes fix lint",
            "commands.scan": "Classified classify scan",
            "linter.base": "Finding",
            "model.build": "Build Export Library",
            "model.changes": "Change",
            "model.diagnostics": "Unchecked",
            "model.rules": "Rule",
            "model.upload": "Affected",
            "project.symbols_file": "Entry SymbolsFile load loads",
            "results": "Result Update",
            "system.errors": "SymtoolError",
        }.items()
        for name in names.split()
    }

    def __getattr__(name: str) -> object:
        # A module is imported on first use, so that symtool-gensymbols starts quickly.
        if name not in __all__:
            raise AttributeError(f"module 'symtool' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"symtool.{_HOMES.get(name, f'commands.{name}')}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
