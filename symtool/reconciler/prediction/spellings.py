"""How the targets spell the exports behind one line, and the tags that say so."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.cxx.demangle import Demangler
from symtool.model.architecture import Arches
from symtool.reader.lines import Tags
from symtool.reconciler.prediction.expectation import Expectation
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.items import can_be_demangled


def spelled_on(
    exports: Sequence[str], targets: Sequence[Expectation], as_cpp: bool, demangler: Demangler
) -> dict[str, Arches]:
    """Each name that a line for these exports needs, with the targets that need it."""
    found = defaultdict(set)
    for target in targets:
        for name in filter(None, map(target.names.get, exports)):
            if as_cpp and can_be_demangled(name, demangler(name)):
                found[demangler(name)].add(target.arch)
            elif not name.startswith(cxx_names.THUNK_PREFIXES):
                found[name].add(target.arch)
    return {name: frozenset(arches) for name, arches in found.items()}


def tags_for(names: Mapping[str, Arches], known: Arches, demangler: Demangler) -> dict[str, Tags]:
    """The architecture tags for twins. Of the `known` architectures, each has exactly its own."""
    spellings = {name: twins.Spelling(demangler(name), arches) for name, arches in names.items()}
    matches = twins.find(spellings.values()) if len(names) > 1 else {}
    is_ambiguous = "i386" not in known and any(
        twins.is_time64_change(one.demangled, other.demangled, arch)
        for one in spellings.values()
        for other in spellings.values()
        for arch in other.arches
    )
    tags = {}
    for name, arches in names.items():
        match = matches.get(spellings[name])
        ports = match.predicted if match else None
        if arches == known:
            tags[name] = archtags.describe(arches, frozenset())
        elif is_ambiguous:
            # time_t or int64_t: only i386 tells them apart.
            tags[name] = archtags.listing(arches)
        elif ports and ports & known == arches:
            tags[name] = archtags.predicting(ports, known)
        elif len(arches) == 1:
            # One architecture is no evidence about its kind.
            tags[name] = archtags.listing(arches)
        else:
            tags[name] = archtags.describe(arches, known - arches)
    return tags
