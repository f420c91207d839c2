"""Finds how wide time_t and off_t were in each release, where debian/rules changes them."""

from collections.abc import Callable, Sequence

from symtool.evidence.archive import Archive
from symtool.model import time64
from symtool.model.build import Build
from symtool.model.time64 import Widths
from symtool.project.project import Project
from symtool.scanner import inputs
from symtool.system import workers


class WidthFinder:
    """Finds the widths of time_t and off_t for one release of a package. It is thread-safe."""

    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        is_baseline: bool,
        archive_for: Callable[[str], Archive] | None,
    ) -> None:
        """`builds` are the package's that are at hand, on any architecture."""
        self._project = project
        self._builds = builds
        self._is_baseline = is_baseline
        self._archive_for = archive_for
        self._found: workers.Once[tuple[Widths, frozenset[str]]] = workers.Once()

    def on(self, arch: str) -> Widths:
        """Return the widths to read its headers with."""
        return self._found.get(arch, lambda: self._find(arch))[0]

    def in_doubt(self, arch: str) -> frozenset[str]:
        """Return which of time_t and off_t may have had another width than `on` gives."""
        return self._found.get(arch, lambda: self._find(arch))[1]

    def _find(self, arch: str) -> tuple[Widths, frozenset[str]]:
        project, package = self._project, self._builds[0].package
        usual = time64.widths(arch, project.distribution, package)
        asked = time64.widths(arch, project.distribution, package, project.source.rules)
        # debian/rules speaks for the upload alone: the previous release may have had other flags.
        unsure = {n for n in Widths._fields if getattr(asked, n) != getattr(usual, n)}
        unsure = {n for n in unsure if self._is_baseline or getattr(asked, n) is None}
        unsure |= {"time_t"} if asked.time_t is None else set()
        if not unsure:
            return asked, frozenset()
        shown = time64.shown_by(self._imports(arch))._asdict()
        settled = {name: shown[name] for name in unsure if shown[name] is not None}
        return asked._replace(**settled), frozenset(unsure - settled.keys())

    def _imports(self, arch: str) -> set[str]:
        """Return what its libraries import there."""
        first = self._builds[0]
        paths = [b.origin for b in self._builds if b.architecture == arch and b.lists_exports]
        if not paths and self._is_baseline and self._archive_for and first.source_version:
            archive = self._archive_for(arch)
            offers = archive.versions(first.package)
            same = [offer for offer in offers if offer.source_version == first.source_version]
            paths = archive.download(same[:1])
        files = (file for path in paths for file in inputs.read_importers(path))
        return {name for file, library in files if library for name, _, _ in file.imports}
