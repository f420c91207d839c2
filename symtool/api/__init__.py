"""The functions and classes that `symtool` exports. docs/api.md is their manual."""

from symtool.api.comparing import Explained, diff, explain, reconcile
from symtool.api.editing import bump, convert, history, init, tag, transition
from symtool.api.files import Entry, SymbolsFile, load, loads
from symtool.api.inspecting import Classified, classify, fix, hide, lint, scan
from symtool.commands.hide import Hiding
from symtool.commands.lint import Fixes
from symtool.linter.base import Finding
from symtool.model.build import Build, Export, Library
from symtool.model.changes import Change
from symtool.planning.reconciliation import Reconciliation
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError

__all__ = [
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
    "SymbolsFile",
    "SymtoolError",
    "Update",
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
    "scan",
    "tag",
    "transition",
]
