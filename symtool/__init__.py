"""Check and update the symbols files of Debian library packages.

The names in `__all__` are the public API; every submodule is private.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Build",
    "Change",
    "Export",
    "Finding",
    "Library",
    "Reconciliation",
    "SymbolsFile",
    "SymtoolError",
    "Update",
    "lint",
    "load",
    "loads",
    "reconcile",
    "scan",
]

if TYPE_CHECKING:
    from symtool.api import SymbolsFile, lint, load, loads, reconcile, scan
    from symtool.linter.base import Finding
    from symtool.model.build import Build, Export, Library
    from symtool.model.changes import Change
    from symtool.results import Reconciliation, Update
    from symtool.system.errors import SymtoolError
else:

    def __getattr__(name: str) -> object:
        # On first use, so that symtool-gensymbols starts without it.
        if name not in __all__:
            raise AttributeError(f"module 'symtool' has no attribute {name!r}")
        from symtool import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
