"""A line that needs a decision, with the architectures that have it and its twins."""

from dataclasses import dataclass, field

from symtool.cxx.demangle import spaced
from symtool.model.architecture import Arches
from symtool.reader.entry import TemplateEntry, listed_architectures
from symtool.reader.lines import CPP, Spec, Tags, demangled_line, merge_tags
from symtool.reconciler.matching.view import View

NOWHERE: Arches = frozenset()


@dataclass(eq=False, slots=True)
class Item:
    """A line that exists (`entry`) or should. `name` is as that line spells it."""

    name: str
    view: View
    # The architectures that the line serves among the builds, and those of them that have it.
    given: Arches
    present: Arches
    entry: TemplateEntry | None = None
    # Tags that the line needs for its spelling: (c++) or (subst).
    spelling: Tags = ()
    # The exports that no line covers yet, each with its architectures.
    symbols: dict[str, Arches] = field(default_factory=dict)
    # For a line found in no build: where it presumably still holds.
    presumed: Arches = NOWHERE
    twins: tuple["Item", ...] = ()
    # Every architecture that spells it this way, where its types show that.
    spelled_on: Arches | None = None
    # Lines that this one makes redundant.
    absorbed: tuple[TemplateEntry, ...] = ()
    is_contradicted: bool = True
    # It was only predicted, and a build of that release lacks it.
    is_mispredicted: bool = False
    # It is the old or the new name of a function whose types changed between releases.
    is_retyped: bool = False
    is_time64_change: bool = False
    # The wrongly predicted lines whose place it takes.
    corrected: tuple[TemplateEntry, ...] = ()
    # The released lines whose place it takes.
    succeeded: tuple[TemplateEntry, ...] = ()

    @property
    def known_on(self) -> Arches:
        return self.present or self.presumed

    @property
    def lost(self) -> Arches:
        """The builds that lack it although its line applies to them."""
        return frozenset(
            filter(self.entry.applies, self.given - self.present) if self.entry else ()
        )

    @property
    def is_demangled(self) -> bool:
        return self.spelling == CPP or (self.entry is not None and self.entry.kind == "c++")

    @property
    def twin(self) -> str | None:
        """Return one other spelling of the same declaration."""
        others = [twin.name for twin in self.twins] + list(self.symbols if self.entry else ())
        return min(others, default=None)

    def is_listed_for(self, arch: str) -> bool:
        """Whether the file names this very architecture for the line, as if it was seen there."""
        assert self.entry
        if self.view.is_architecture_specific and self.entry.document is self.view.template.root:
            return arch == self.view.arch
        return arch in listed_architectures(self.entry.tags)

    def respelled(self, spec: Spec) -> Spec:
        if not self.spelling:
            return spec
        if self.spelling == CPP:
            return demangled_line(spec, self.name)
        return spec._replace(name=self.name, tags=merge_tags(self.spelling, spec.tags), quote="")


def spelled_elsewhere(demangled: str) -> str:
    """Return the report's note on a symbol that has this twin."""
    return f"on other architectures it is {demangled}"


def can_be_demangled(symbol: str, demangled: str) -> bool:
    """Whether a (c++) line for it means the same to every version of dpkg."""
    return symbol != demangled == spaced(demangled) and not {'"', "'"} <= set(demangled)
