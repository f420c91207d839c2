"""Decides which headers belong to a release."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from symtool.evidence.archive import Archive
from symtool.evidence.dependencies import Dependencies, DependencyTrees
from symtool.evidence.readings import Headers, Setting
from symtool.evidence.widths import WidthFinder
from symtool.model import architecture, time64, version
from symtool.model.build import Build
from symtool.model.diagnostics import Diagnostics, Unchecked
from symtool.model.names import is_named_for_development
from symtool.model.settings import PackageSettings
from symtool.project.grouping import name_of
from symtool.project.project import Project
from symtool.scanner import files, inputs
from symtool.scanner.control import related_packages
from symtool.scanner.headers import clang, targets
from symtool.scanner.headers.cached import CachedClang
from symtool.scanner.headers.files import in_directories, in_packages
from symtool.scanner.headers.providers import Providers
from symtool.scanner.headers.search import Installation
from symtool.scanner.headers.targets import Target
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError

_WITHOUT_CLANG = (
    "with the package clang installed, symtool would read the public headers, "
    "and tell interface from inline and private code"
)


class HeaderReader:
    """What it gives serves until the cache is closed."""

    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        diagnostics: Diagnostics,
        *,
        cache: Cache,
        baseline_directories: Sequence[str] = (),
        archive_for: Callable[[str], Archive] | None = None,
    ) -> None:
        """With `archive_for`, the headers of the packages that they depend on are fetched."""
        self.archive_for = archive_for
        self._project = project
        self._builds = builds
        self._baselines = baselines
        self._baseline_directories = baseline_directories
        self._diagnostics = diagnostics
        self._cache = cache
        self._trees: dict[str, DependencyTrees] = {}
        self._releases: dict[object, Headers] = {}
        # Packages of the same source that are needed in any version, with their headers' names.
        self._doubtful: dict[Unchecked, frozenset[str]] = {}
        self._widths: dict[tuple[str, bool], WidthFinder] = {}

    def are_needed(self, builds: Sequence[Build]) -> bool:
        """Whether a flag or setting was given that cannot do without them."""
        built = [build for build in builds if build.libraries]
        is_predicting = any(self._project.settings(build.package).predict for build in built)
        return self._project.options.require_headers or is_predicting

    def of_builds(self, builds: Sequence[Build]) -> Headers | None:
        """Return the headers of one package's builds, or None if there are none."""
        options, directories = self._project.options, self._settings(builds).headers
        # Before an upload, their absence makes the verdict "unchecked" instead.
        is_lenient = self._project.is_for_upload and not options.require_headers
        is_required = self.are_needed(builds) and not is_lenient
        packages = []
        if not directories:
            packages = self._of_release(builds, self._builds)
            packages = packages or self._of_release(builds, self._built_trees(builds))
            packages += self._stand_ins(packages, is_baseline=False)
        if packages or directories:
            headers = self._headers(builds, packages, directories, is_baseline=False)
            if not headers and (is_required or options.headers or options.cflags):
                raise SymtoolError("cannot read the public headers; install the package clang")
            return headers
        if not is_required:
            return None
        given = (*self._builds, *self._built_trees(builds))
        if empty := [b for b in given if name_of(b).endswith("-dev") and not b.headers]:
            self._diagnostics.warn(f"{name_of(empty[0])} holds no headers")
            return None
        raise SymtoolError(
            f"found no public headers for {builds[0].package or builds[0].origin}; "
            "give the -dev package of this version that holds them too, or --headers DIR"
        )

    def of_baselines(self, builds: Sequence[Build]) -> Headers | None:
        directories = self._baseline_directories
        packages = [] if directories else self._of_release(builds, self._baselines)
        packages += self._stand_ins(packages, is_baseline=True)
        if not builds or not (packages or directories):
            return None
        return self._headers(builds, packages, directories, is_baseline=True)

    def of_both(
        self, builds: Sequence[Build], baselines: Sequence[Build]
    ) -> tuple[Headers | None, Headers | None]:
        """Return the new release's and the previous one's."""
        both = self.of_builds(builds), self.of_baselines(baselines)
        for gap, names in self._doubtful.items():
            if any(names & headers.surface_names for headers in both if headers):
                self._diagnostics.unchecked.append(gap)
            else:
                self._diagnostics.note(f"{gap.reason}, but no export's header includes any of it")
        self._doubtful.clear()
        # Beside a previous release, they are read only if something differs.
        if both[0] and not self._baselines:
            _ = both[0].declarations.interface
        self._diagnostics.warn(*filter(None, [self._cache.failure]))
        return both

    def why_lacking(self, builds: Sequence[Build]) -> tuple[str, str]:
        """The reason that `of_both` gives less than both, and the remedy."""
        if self._clang is None:
            return "clang is not installed", "install the package clang"
        if self.of_builds(builds):
            remedy = "give its -dev package too, or --baseline-headers DIR"
            return "the previous release's headers were not found", remedy
        given = {build.package for build in self._builds}
        development = [build for build in self._builds if build.package.endswith("-dev")]
        # A -dev package can leave the headers to another of its release.
        siblings = [
            name
            for build in development
            for name in related_packages(build.depends)
            if name not in given and f"{name} (= {build.version})" in build.depends
        ]
        holder = " and ".join(siblings) or "the package that holds them"
        return "this release's headers were not found", f"give {holder} too, or --headers DIR"

    def widths(self, builds: Sequence[Build], is_baseline: bool) -> WidthFinder:
        """Return what finds the widths of time_t and off_t in one package's builds."""
        package = builds[0].package
        if (package, is_baseline) not in self._widths:
            side = self._baselines if is_baseline else self._builds
            at_hand = [*builds, *(b for b in side if b.package == package and b not in builds)]
            finder = WidthFinder(self._project, at_hand, is_baseline, self.archive_for)
            self._widths[package, is_baseline] = finder
        return self._widths[package, is_baseline]

    def _stand_ins(self, packages: Sequence[Build], is_baseline: bool) -> list[Build]:
        """Records each package of the same source whose headers are needed and were not given.

        The other release's copy stands in, so that its absence does not pass for a change.
        """
        own, other = self._builds, self._baselines
        own, other = (other, own) if is_baseline else (own, other)
        # One with the headers of another release is as good as not given.
        given = {name_of(build) for build in (*packages, *(b for b in own if not b.headers))}
        needed = self._needed_by(packages)
        if packages and not is_baseline:
            listed = self._project.source.packages.keys() - set(map(name_of, own))
            needed |= {old.package: True for old in other if old.headers and old.package in listed}
        stand_ins = []
        for name, is_sibling in needed.items() if self._baselines else ():
            copies = [build for build in other if name_of(build) == name]
            is_known = any(copy.headers for copy in copies)
            is_likely = not copies and is_sibling and is_named_for_development(name)
            sources = {build.source for build in (*own, *other) if build.libraries}
            is_ours = is_sibling or any(copy.source in sources for copy in copies)
            if name not in given and is_ours and (is_known or is_likely):
                whose = "the previous release's" if is_baseline else "this release's"
                remedy = f"give {name} too" + (", with --baseline" if is_baseline else "")
                gap = Unchecked(f"types in {name}", f"{whose} {name} was not given", remedy)
                if is_sibling:
                    self._diagnostics.unchecked.append(gap)
                else:
                    self._doubtful[gap] = frozenset().union(*(copy.headers for copy in copies))
                stand_ins += [copy for copy in copies if copy.headers]
        return stand_ins

    def _needed_by(self, packages: Sequence[Build]) -> dict[str, bool]:
        """The packages that they depend on, and whether each is known to be of their source."""
        needed: dict[str, bool] = {}
        for build in packages:
            field = build.depends or ",".join(self._project.depends(build))
            versions = "|".join(map(re.escape, (build.version, build.source_version)))
            for relation in (part for part in field.split(",") if "|" not in part):
                is_locked = bool(re.search(rf"\(\s*=\s*({versions})\s*\)", relation))
                for name in related_packages(relation):
                    is_sibling = is_locked or name in self._project.source.packages
                    needed[name] = needed.get(name, False) or is_sibling
        return needed

    def _settings(self, builds: Sequence[Build]) -> PackageSettings:
        return self._project.settings(builds[0].package)

    def _of_release(self, builds: Sequence[Build], given: Sequence[Build]) -> list[Build]:
        """The packages with headers that are of the same release as these builds."""
        # A baseline can hold the libraries of several packages.
        origins = {library.origin for build in builds for library in build.libraries}
        owners = (b for b in given if any(library.origin in origins for library in b.libraries))
        builds = [*builds, *owners]
        releases = set().union(*map(_upstream_versions, builds))
        sources = {build.source for build in builds if build.source}
        candidates = [build for build in given if build.headers]
        packages = [
            build
            for build in candidates
            if not (build.version and releases) or releases & _upstream_versions(build)
        ]
        if candidates and not packages:
            warning = f"{candidates[0].origin} is of another release, so its headers were not read"
            self._diagnostics.warn(warning)
        return [build for build in packages if build.source in sources] or packages

    def _built_trees(self, builds: Sequence[Build]) -> list[Build]:
        """The source package's -dev trees speak only for what was built beside them."""
        trees = self._project.source.trees()
        top = os.path.dirname(os.path.dirname(os.path.abspath(trees[0]))) if trees else ""
        is_beside = [
            build.kind != "deb" and files.stays_inside(build.origin, top)
            for build in builds
            if build.lists_exports
        ]
        if not trees or not is_beside or not all(is_beside):
            return []
        trees = [t for t in trees if t.endswith("-dev") or os.path.isdir(f"{t}/usr/include")]
        return [build for tree in trees for build in inputs.read_builds(tree)]

    def _headers(
        self,
        builds: Sequence[Build],
        packages: Sequence[Build],
        directories: Sequence[str],
        is_baseline: bool,
    ) -> Headers | None:
        if self._clang is None:
            self._diagnostics.note(_WITHOUT_CLANG)
            return None
        by_arch = self._by_architecture(builds, packages)
        cflags = self._settings(builds).cflags
        target = partial(self._target, self.widths(builds, is_baseline))
        origins = tuple((arch, *(b.origin for b in by_arch[arch])) for arch in by_arch)
        # Packages share a reading, unless their name or their imports decide the width of time_t.
        package = builds[0].package
        widths = (
            package if time64.is_set_in(self._project.source.rules) else time64.is_renamed(package)
        )
        key = (origins, tuple(directories), cflags, widths, is_baseline)
        if key not in self._releases:
            side = self._baselines if is_baseline else self._builds
            libraries = [library for build in side for library in build.libraries]
            # The new headers are asked about what the previous release exported, too.
            asked = (*libraries, *(lib for build in self._baselines for lib in build.libraries))
            exports = frozenset(symbol for library in asked for symbol in library.exports)
            setting = Setting(
                self._clang,
                self._providers,
                target,
                _split(cflags),
                libraries,
                exports,
                is_baseline,
                with_types=bool(self._baselines),
                with_symbols=not is_baseline and self._may_predict_symbols,
            )
            self._releases[key] = Headers(
                {a: self._installation(a, by_arch[a], directories, side) for a in by_arch},
                setting,
                self._project.options,
                self._diagnostics,
            )
        return self._releases[key]

    def _by_architecture(
        self, builds: Sequence[Build], packages: Sequence[Build]
    ) -> dict[str, list[Build]]:
        """Return one build of each package, for the primary architecture and all that have their
        own.
        """
        host, packaged = self._project.host, {package.architecture for package in packages}
        built = {build.architecture for build in builds if build.lists_exports}
        readable = [a for a in sorted(built) if architecture.traits(a) and targets.has_headers(a)]
        readable.sort(key=lambda arch: (arch not in packaged, arch != host))
        primary, *others = readable or [architecture.build_architecture()]
        by_arch = {}
        for arch in (primary, *(other for other in others if other in packaged)):
            best_last = sorted(
                packages, key=lambda b: (b.architecture == arch, b.architecture == primary)
            )
            chosen = {build.package or build.origin: build for build in best_last}
            by_arch[arch] = [chosen[name] for name in sorted(chosen)]
        return by_arch

    def _installation(
        self,
        arch: str,
        packages: Sequence[Build],
        directories: Sequence[str],
        release: Sequence[Build],
    ) -> Installation:
        header_files = (
            in_packages(packages, self._cache) if packages else in_directories(directories)
        )
        # Only a package's own control file tells which names are alternatives.
        fields = [p.depends or ",".join(self._project.depends(p)) for p in packages]
        stanzas = self._project.source.packages.items() if directories else ()
        fields += (",".join(stanza.depends) for name, stanza in stanzas if name.endswith("-dev"))
        names = frozenset(name for field in fields for name in related_packages(field))
        installation = Installation(header_files, names - {build.package for build in release})
        if not self.archive_for:
            return installation
        if arch not in self._trees:
            archive = self.archive_for(arch)
            self._trees[arch] = DependencyTrees(archive, self._project.options, self._cache)
        dependencies = Dependencies(self._trees[arch], self._project, release)
        return dependencies.added_to(installation, fields)

    def _target(self, widths: WidthFinder, arch: str) -> Target:
        return targets.target(arch, self._project.distribution, widths.on(arch))

    @cached_property
    def _may_predict_symbols(self) -> bool:
        """Whether a symbols file may be predicted. A wrong guess only costs a second parse."""
        project = self._project
        has_files = bool(project.source.packages or project.options.file)
        return has_files or not (project.is_for_upload and self._baselines)

    @cached_property
    def _providers(self) -> Providers:
        return Providers(self._cache)

    @cached_property
    def _clang(self) -> CachedClang | None:
        compiler = clang.find()
        return CachedClang(compiler, self._cache, self._project.options.jobs) if compiler else None


def _upstream_versions(build: Build) -> set[str]:
    """Return the upstream versions of the package and of its source, which can differ."""
    return {version.without_revision(v) for v in (build.version, build.source_version) if v}


def _split(cflags: str) -> list[str]:
    try:
        return shlex.split(cflags)
    except ValueError as error:
        raise SymtoolError(f"cannot split --cflags into words: {error}") from error
