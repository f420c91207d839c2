"""How the targets spell the exports behind one line, and the tags that say so."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.cxx.demangle import Demangler
from symtool.model.architecture import Arches
from symtool.reader.entry import ARCH_TAGS, TemplateEntry
from symtool.reader.lines import Spec, Tags, demangled_line, drop_tags
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.context import Context, Release
from symtool.reconciler.proposals.items import can_be_demangled


def spelled_on(
    exports: Sequence[str], targets: Sequence[Expectation], as_cpp: bool, demangler: Demangler
) -> dict[str, Arches]:
    """Map each name that a line for these exports needs to the targets that need it."""
    spellings = defaultdict(set)
    for target in targets:
        for name in filter(None, map(target.names.get, exports)):
            if as_cpp and can_be_demangled(name, demangler(name)):
                spellings[demangler(name)].add(target.arch)
            elif not name.startswith(cxx_names.THUNK_PREFIXES):
                spellings[name].add(target.arch)
    return {name: frozenset(arches) for name, arches in spellings.items()}


def twin_of(
    entry: TemplateEntry, name: str, tags: Tags, minver: str, release: Release, as_cpp: bool
) -> Spec:
    """Return the line for another spelling of an entry. `tags` are its architecture tags."""
    kept = drop_tags(marks.unmarked(entry.spec).tags, *ARCH_TAGS, "c++", "subst")
    spec = Spec(name, minver, dependency=entry.spec.dependency)
    spec = archtags.retagged(spec, entry.inherited, tags)
    spec = spec._replace(tags=(*spec.tags, *kept, marks.predicted_tag(minver, release)))
    return demangled_line(spec, name) if as_cpp and not name.startswith("_Z") else spec


def tags_for(names: Mapping[str, Arches], known: Arches, context: Context) -> dict[str, Tags]:
    """Return architecture tags for twins, so that each `known` architecture gets only its own."""
    spellings = {
        name: twins.Spelling(context.demangler(name), arches) for name, arches in names.items()
    }
    distribution = context.release.distribution
    matches = twins.find(spellings.values(), distribution=distribution) if len(names) > 1 else {}
    is_ambiguous = "i386" not in known and any(
        twins.is_time64_change(here.demangled, there.demangled, arch)
        for here in spellings.values()
        for there in spellings.values()
        for arch in there.arches
    )
    tags = {}
    for name, arches in names.items():
        match = matches.get(spellings[name])
        predicted = match.predicted if match else None
        if arches == known:
            tags[name] = archtags.describe(arches, frozenset())
        elif is_ambiguous:
            # time_t or int64_t: only i386 tells them apart.
            tags[name] = archtags.listing(arches)
        elif predicted and predicted & known == arches:
            tags[name] = archtags.predicting(predicted, known)
        elif len(arches) == 1:
            # One architecture is no evidence about its kind.
            tags[name] = archtags.listing(arches)
        else:
            tags[name] = archtags.describe(arches, known - arches)
    return tags
