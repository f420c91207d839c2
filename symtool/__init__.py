"""Check and update the symbols files of Debian library packages.

The names in `__all__` are the public API; every submodule is private.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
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

if TYPE_CHECKING:
    from symtool.api import (
        Build,
        Change,
        Classified,
        Entry,
        Explained,
        Export,
        Finding,
        Fixes,
        Hiding,
        Library,
        Reconciliation,
        Result,
        SymbolsFile,
        SymtoolError,
        Update,
        bump,
        classify,
        convert,
        diff,
        explain,
        fix,
        hide,
        history,
        init,
        lint,
        load,
        loads,
        reconcile,
        scan,
        tag,
        transition,
    )
else:

    def __getattr__(name: str) -> object:
        # On first use, so that symtool-gensymbols starts without it.
        if name not in __all__:
            raise AttributeError(f"module 'symtool' has no attribute {name!r}")
        from symtool import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
