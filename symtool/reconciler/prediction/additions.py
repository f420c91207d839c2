"""Predicted lines that stand beside no built one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from symtool.cxx import names as cxx_names
from symtool.model.architecture import Arches
from symtool.reader.entry import ARCH_TAGS, TemplateEntry
from symtool.reader.lines import CPP, Spec, drop_tags
from symtool.reconciler.prediction import spellings
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.gathering import is_demangled_style
from symtool.reconciler.proposals.items import can_be_demangled, quote_for


def propose_for_other_files(library: PredictedLibrary, entry: TemplateEntry) -> None:
    """A new line's counterparts, for the targets that have a file of their own."""
    context, exports = library.context, library.exports_of[entry]
    if not entry.is_optional and not library.prediction.inline.isdisjoint(exports):
        return
    as_cpp = entry.kind == "c++" or entry.name.startswith(cxx_names.THUNK_PREFIXES)
    minver = entry.spec.minver
    kept = drop_tags(entry.spec.tags, *ARCH_TAGS, "c++", "subst")
    for targets in _by_file(t for t in library.targets if entry.place not in t.by_place):
        names = spellings.spelled_on(exports, targets, as_cpp, context.demangler)
        tags = spellings.tags_for(names, frozenset(t.arch for t in targets), context.demangler)
        for name, arches in names.items():
            spec = Spec(name, minver, (*tags[name], *kept, marks.unbuilt(minver, context.release)))
            if as_cpp and not name.startswith("_Z"):
                spec = spec._replace(tags=(*CPP, *spec.tags), quote=quote_for(name))
            _insert(library, targets, spec, arches, f"as {entry.name} is new")


def propose_unbuilt(library: PredictedLibrary) -> None:
    """Optional lines for what the headers declare on other architectures only."""
    context = library.context
    context.demangler.learn(library.prediction.unbuilt)
    as_cpp = is_demangled_style(context, context.views[0])
    for symbol, declared_on in sorted(library.prediction.unbuilt.items()):
        for targets in _by_file(library.targets):
            given = context.arches.union(target.arch for target in targets)
            if arches := declared_on & given:
                tags = spellings.tags_for({symbol: arches}, given, context.demangler)[symbol]
                tags = () if targets[0].is_architecture_specific else tags
                spec = Spec(symbol, context.release.minver, (*tags, marks.MAYBE))
                if as_cpp and can_be_demangled(symbol, name := context.demangler(symbol)):
                    spec = Spec(name, spec.minver, (*CPP, *spec.tags), quote_for(name))
                _insert(library, targets, spec, arches, "declared only there")


def _by_file(targets: Iterable[Expectation]) -> Iterable[list[Expectation]]:
    found = defaultdict(list)
    for target in targets:
        found[target.template].append(target)
    return found.values()


def _insert(
    library: PredictedLibrary, targets: Sequence[Expectation], spec: Spec, arches: Arches, note: str
) -> None:
    if not library.has_line(spec.name, targets):
        library.insert(targets[0], spec)
        file = targets[0].template.path
        library.report(
            "added", spec.name, arches, spec.minver, notes=[note], file=file, predicted_on=arches
        )
