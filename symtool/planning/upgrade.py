"""One library in two releases."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from symtool.cxx.demangle import Demangler
from symtool.model.build import Library
from symtool.model.names import without_node
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.proposals.baseline import is_relied_on, successors

_OF_CLASS = ("_ZTV", "_ZTI", "_ZTT")


@dataclass(frozen=True, eq=False)
class Upgrade:
    old: Library
    new: Library
    arch: str

    def relied_on(self, evidence: Evidence, demangler: Demangler) -> dict[str, str]:
        """The old name of each symbol whose types old programs depend on."""
        demangler.learn([*self.old.exports, *self.new.exports])
        classifier = Classifier(self.new.soname, {self.arch: self.new}, evidence, demangler)
        shared = successors(self.old, self.new).items()
        return {symbol: was for was, symbol in shared if is_relied_on(classifier.judge(was))}

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The symbols of both releases that a header can declare: each name's default version."""
        return {
            without_node(symbol): symbol
            for was, symbol in successors(self.old, self.new).items()
            if symbol not in self.new.hidden and was not in self.old.hidden
        }


def classes_of(symbols: Iterable[str], demangler: Demangler) -> dict[str, str]:
    """Return the class of each vtable and typeinfo among the symbols."""
    special = [symbol for symbol in symbols if symbol.startswith(_OF_CLASS)]
    demangler.learn(special)
    return {symbol: without_node(demangler(symbol)).partition(" for ")[2] for symbol in special}
