"""Proposes predicted lines for the symbols and files that no build has."""

from collections.abc import Iterable, Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.model.architecture import Arches
from symtool.reader.entry import ARCH_TAGS, UNPREDICTABLE, TemplateEntry, arch_tags
from symtool.reader.lines import Spec, Tag, demangled_line, drop_tags
from symtool.reconciler.prediction import spellings, widening
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.prediction.library import PredictedLibrary
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.gathering import is_demangled_style
from symtool.reconciler.proposals.items import can_be_demangled
from symtool.system.groups import grouped


def propose_for_other_files(library: PredictedLibrary, entry: TemplateEntry) -> None:
    """Copy a new line to the targets that have a file of their own, under their names."""
    context, exports = library.context, library.exports_of[entry]
    if not entry.is_optional and not library.prediction.inline.isdisjoint(exports):
        return
    as_cpp = entry.kind == "c++" or entry.name.startswith(cxx_names.THUNK_PREFIXES)
    minver = entry.spec.minver
    kept = drop_tags(entry.spec.tags, *ARCH_TAGS, "c++", "subst")
    for targets in _by_file(t for t in library.targets if entry.place not in t.by_place):
        names = spellings.spelled_on(exports, targets, as_cpp, context.demangler)
        tags = spellings.tags_for(names, frozenset(t.arch for t in targets), context)
        for name, arches in names.items():
            spec = Spec(
                name, minver, (*tags[name], *kept, marks.predicted_tag(minver, context.release))
            )
            if as_cpp and not name.startswith("_Z"):
                spec = demangled_line(spec, name)
            _insert(library, targets, spec, arches, f"it is the new {entry.name} there")


def propose_unbuilt(library: PredictedLibrary) -> None:
    """Propose optional lines for what the headers declare on other architectures only."""
    context, unbuilt = library.context, library.prediction.unbuilt
    context.demangler.learn(unbuilt)
    wanted = {
        symbol: arches
        for symbol, declared_on in unbuilt.items()
        if (arches := frozenset(a for a in declared_on if not _is_undefined(library, symbol, a)))
    }
    _add_optional(library, wanted, marks.DECLARED_ONLY, "the headers declare it only there")


def propose_from_previous_release(library: PredictedLibrary) -> None:
    """Propose optional lines for what the previous release had on other architectures only."""
    exports = library.previous.only_on_targets()
    wanted = {
        symbol: exports[symbol]
        for symbol in exports
        if not symbol.startswith(cxx_names.THUNK_PREFIXES)
    }
    _add_optional(library, wanted, UNPREDICTABLE, "the previous release had it only there")


def _is_undefined(library: PredictedLibrary, symbol: str, arch: str) -> bool:
    """Whether the previous release's headers named it too, and its build there lacked it."""
    context, old_headers = library.context, library.context.evidence.old_headers
    if not old_headers or library.previous.had(arch, symbol) is not False:
        return False
    name = cxx_names.entity(context.demangler(symbol)).path[-1]
    return name in old_headers.interface.vocabulary.words


def _add_optional(
    library: PredictedLibrary, symbols: Mapping[str, Arches], tag: Tag, note: str
) -> None:
    context = library.context
    as_cpp = bool(symbols) and is_demangled_style(context, context.views[0])
    for symbol, declared_on in sorted(symbols.items()):
        for targets in _by_file(library.targets):
            given = context.arches.union(target.arch for target in targets)
            if arches := declared_on & given:
                tags = spellings.tags_for({symbol: arches}, given, context)[symbol]
                tags = () if targets[0].is_architecture_specific else tags
                spec = Spec(symbol, context.release.minver, (*tags, tag))
                if as_cpp and can_be_demangled(symbol, name := context.demangler(symbol)):
                    spec = demangled_line(spec, name)
                _insert(library, targets, spec, arches, note)


def _by_file(targets: Iterable[Expectation]) -> Iterable[list[Expectation]]:
    return grouped(targets, lambda target: target.template).values()


def _insert(
    library: PredictedLibrary, targets: Sequence[Expectation], spec: Spec, arches: Arches, note: str
) -> None:
    line = targets[0].line_for(spec.name)
    if line and line.place in library.edited:
        return
    if (
        line
        and line.spec.missing
        and line.name in library.just_removed
        and marks.DECLARED_ONLY in spec.tags
    ):
        # It has moved under an #if. The real builds lost it, but these targets have not.
        kept = line.spec._replace(missing="")
        library.rewrite(line, archtags.retagged(kept, line.inherited, arch_tags(spec.tags)), ())
        spec, note = kept, "the headers still declare it there"
    elif not library.has_line(spec.name, targets):
        library.insert(targets[0], spec)
    elif line and marks.DECLARED_ONLY in line.tags:
        if not (arches := frozenset(arch for arch in arches if not line.applies(arch))):
            return
        wider = widening.widened(library, line, arches)
        library.rewrite(line, wider._replace(minver=spec.minver), ())
    else:
        return
    library.report("added", spec.name, arches, spec.minver, note, file=targets[0].template.path)
