"""Pairs each build with its previous release, among the baselines."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from symtool.model import time64
from symtool.model.build import Build
from symtool.model.diagnostics import NO_BASELINE, Diagnostics
from symtool.project import grouping
from symtool.project.project import Project
from symtool.scanner.control import names_release, related_packages
from symtool.scanner.package import one_per_soname


class Predecessors:
    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        diagnostics: Diagnostics,
    ) -> None:
        self._project, self._diagnostics = project, diagnostics
        self._has_baselines = bool(baselines)
        # apt then tells of each build that has no previous release.
        self._asks_apt = project.is_for_upload and project.asks_apt_for_baseline
        self._packages = {build.package for build in builds}
        self.was_baseline_used = False
        self._baselines_by_stem = defaultdict(list)
        for old in baselines:
            old.require_exports()
            for key in (*grouping.stems(old), (old.architecture, old.package)):
                self._baselines_by_stem[key].append(old)

    def previous(self, builds: Sequence[Build]) -> list[Build]:
        """The previous release of those of one package's builds that have one."""
        return [old for build in builds for old in _as_one(self._related(build))]

    def with_previous(self, builds: Sequence[Build], previous: Sequence[Build]) -> list[Build]:
        """The builds that can be set against a previous release. The rest is unchecked."""
        released = {old.architecture for old in previous}
        for build in filter(grouping.has_public_library, builds):
            what = f"types of {build.package} on {build.architecture}"
            if not self._has_baselines and not self._asks_apt:
                self._diagnostics.unchecked.append(NO_BASELINE)
            elif not build.lists_exports:
                self._diagnostics.skip(what, "a log shows none", "give that build's .debs")
            elif build.architecture not in released and not self._asks_apt:
                self._diagnostics.skip(what, "it has no baseline", "give one with --baseline")
        return [b for b in builds if b.architecture in released and b.lists_exports]

    def _related(self, build: Build) -> list[Build]:
        """Return this package's baselines, and then those whose libraries or name it takes."""
        arch, provided = build.architecture, self.provided(build)
        provided -= {*self._packages, *self._project.source.packages}
        names = (build.package, *sorted(provided))
        keys = (*((arch, name) for name in names), *sorted(grouping.stems(build)))
        related = [old for key in keys for old in self._baselines_by_stem[key] if old.libraries]
        related = list({id(old): old for old in related}.values())
        self.was_baseline_used |= bool(related)
        if same := [old for old in related if old.package == build.package]:
            # Of a package that stays beside it, only what has moved here is its concern.
            moved = _sonames(build).difference(*map(_sonames, same))
            others = (old for old in related if old.package != build.package)
            related = same + [
                old if old.package in provided else _with(old, moved) for old in others
            ]
        return [old for old in related if old.libraries and not self._is_replaced(old, build)]

    def provided(self, build: Build) -> set[str]:
        """The names under which it satisfies the dependencies of old programs."""
        stanza = self._project.source.packages.get(build.package)
        provided = {*related_packages(build.provides), *(stanza.provides if stanza else ())}
        # debian/control leaves the name from before t64 to a substitution variable.
        return {*provided, build.package.removesuffix(time64.SUFFIX)} - {build.package}

    def _is_replaced(self, old: Build, build: Build) -> bool:
        """Whether the package has a new name that shuts the old one out."""
        project = self._project
        kept = {*self._packages, *project.source.packages, *self.provided(build)}
        is_gone = old.package not in kept
        if not project.is_for_upload or not is_gone or time64.is_rename(old.package, build.package):
            return False
        if is_replaced := names_release(
            project.breaks(build), old.package, old.version, build.architecture
        ):
            self._diagnostics.note(
                f"{build.package} replaces {old.package}, whose reverse dependencies need a rebuild"
            )
        return is_replaced


def _sonames(build: Build) -> set[str]:
    return {library.soname for library in build.libraries}


def _with(build: Build, sonames: Collection[str]) -> Build:
    return build._replace(libraries=tuple(lib for lib in build.libraries if lib.soname in sonames))


def _as_one(related: Sequence[Build]) -> list[Build]:
    """Return the previous release as one build, since a package can take over several."""
    if len({old.package for old in related}) < 2:
        return grouping.one_per_architecture(related)
    libraries = one_per_soname(library for old in related for library in old.libraries)
    return [related[0]._replace(libraries=libraries)]
