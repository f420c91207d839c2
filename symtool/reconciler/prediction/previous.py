"""The previous release's real builds for the targets. They settle what the headers leave open."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from symtool.cxx import twins
from symtool.cxx.demangle import spaced
from symtool.model.architecture import Arches
from symtool.model.prediction import LibraryPrediction
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.context import Context
from symtool.system.groups import grouped
from symtool.system.text import shared_start


class PreviousRelease:
    def __init__(self, context: Context) -> None:
        self._context, evidence, demangler = context, context.evidence, context.demangler
        # The t64 rename changes names, so they tell nothing across it.
        builds = {} if context.release.is_renamed_for_time64 else evidence.other_builds
        found = ((arch, build.library(context.soname)) for arch, build in builds.items())
        exports = {arch: library.exports.keys() for arch, library in found if library}
        baselines = (evidence.baseline(arch, context.soname) for arch in context.arches if exports)
        self._where_built = {export for old in baselines if old for export in old.exports}
        demangler.learn(self._where_built.union(*exports.values()))
        self._names = {
            arch: {*names, *(spaced(demangler(name)) for name in names)}
            for arch, names in exports.items()
        }
        # By target and skeleton, the exports that the built architectures did not have.
        self._others: dict[str, dict[str, list[str]]] = {}
        for arch, names in exports.items() if self._where_built else ():
            others = sorted(names - self._where_built)
            self._others[arch] = grouped(others, lambda export: twins.skeleton(demangler(export)))

    def had(self, arch: str, name: str) -> bool | None:
        """Whether it exported this mangled or demangled name there, or None if that is unknown."""
        return spaced(name) in self._names[arch] if arch in self._names else None

    def settled(self, prediction: LibraryPrediction) -> LibraryPrediction:
        if not self._others:
            return prediction
        demangler = self._context.demangler
        names = {export: dict(there) for export, there in prediction.names.items()}
        covered = (pair for view in self._context.views for pair in view.covered.items())
        were_undeclared = {export for export, entry in covered if marks.ABSENCE in entry.tags}
        for export in self._where_built.intersection(names) - prediction.inline:
            demangled, there = demangler(export), names[export]
            for arch, others in self._others.items():
                spellings = others.get(twins.skeleton(demangled), [])
                if self.had(arch, demangled):
                    there.setdefault(arch, export)
                elif len(set(map(demangler, spellings))) == 1:
                    # Of a constructor's variants, the twin is the one that begins alike.
                    there.setdefault(arch, max(spellings, key=lambda s: shared_start(export, s)))
                elif not spellings and there.get(arch) and export not in were_undeclared:
                    # Declared there, and yet not defined.
                    del there[arch]
        return replace(prediction, names=names)

    def only_on_targets(self) -> Mapping[str, Arches]:
        """Return what it exported on some targets, with no twin on a built architecture."""
        skeletons = {twins.skeleton(self._context.demangler(name)) for name in self._where_built}
        exports = defaultdict(set)
        for arch, others in self._others.items():
            for skeleton in others.keys() - skeletons:
                for export in others[skeleton]:
                    exports[export].add(arch)
        return {export: frozenset(arches) for export, arches in exports.items()}
