"""Gives each symbol its category, from all the evidence. Every command asks here."""

from collections.abc import Mapping

from symtool.cxx.demangle import Demangler
from symtool.model.build import Library
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement


class Classifier:
    def __init__(
        self,
        soname: str,
        libraries: Mapping[str, Library | None],
        evidence: Evidence,
        demangler: Demangler,
    ) -> None:
        """`libraries` are by architecture; a log has None."""
        self._soname = soname
        self._evidence = evidence
        self._demangler = demangler
        both = [*libraries.values(), *(evidence.baseline(arch, soname) for arch in libraries)]
        # The binaries, old and new, whose bindings mean something.
        self._bound = [lib for lib in both if lib and classify.has_vague_linkage(lib)]

    def judge(self, symbol: str) -> Judgement:
        """`symbol` is an export, or the name on a (c++) line."""
        if users := self.users(symbol):
            others = f" and {len(users) - 3} more" if len(users) > 3 else ""
            return Judgement("interface", f"imported by {', '.join(users[:3])}{others}")
        exports = (library.exports.get(symbol) for library in self._bound)
        is_strong = any(export and export.binding == "GLOBAL" for export in exports)
        return classify.judge(symbol, self._demangler(symbol), self._soname, is_strong)

    def users(self, symbol: str) -> tuple[str, ...]:
        users = self._evidence.users
        return users.of(symbol, self._soname) if users.importers else ()
