"""One run of a command: its inputs, each package's comparison, and the result or the update."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Self

from symtool.evidence.collector import EvidenceCollector
from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.model.diagnostics import Diagnostics
from symtool.model.names import conventional_development_package
from symtool.model.upload import Assessment
from symtool.planning import passes, releases, remarks, verdict
from symtool.planning.development import dropped_files
from symtool.planning.predictor import Predictor
from symtool.planning.types import TypeReader
from symtool.project import grouping, pairing, served
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals, Release
from symtool.results import Result, Update
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError, located
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan
from symtool.writer.settings import SettingsEdit

NO_LIBRARY = "no public shared library found in the builds"


class Run:
    """Compare inside a `with` statement, which holds the cache. Ask for the outcome after it."""

    def __init__(self, project: Project, needs_builds: bool = True) -> None:
        self.diagnostics = Diagnostics(project.options.on_error)
        self.cache = Cache(is_kept=project.options.keeps_cache)
        self.project, self.builds = project.with_builds(
            needs_builds, self.diagnostics.fail, self.cache
        )
        self.collector = EvidenceCollector(self.project, self.builds, self.diagnostics, self.cache)
        self.baselines, self.users = self.collector.baselines, self.collector.users
        self._types = TypeReader(
            self.project, self.builds, self.baselines, self.collector.headers, self.diagnostics
        )
        self._predictor = Predictor(self.project, self.collector.headers, self.diagnostics)
        self.comparisons: list[Comparison] = []
        # Of the libraries that no symbols file describes, against their previous release.
        self.unfiled: list[Comparison] = []
        # Those that no comparison gives.
        self.changes: list[Change] = []
        self._reported: Proposals | None = None
        self.changes_without_file = cache(lambda comparison: list(releases.changes(comparison)))
        self.diagnostics.warn(*dropped_files(self.builds, self.baselines, self.project.source))

    @classmethod
    def of(cls, options: Options) -> "Run":
        return cls(Project(options))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self.cache:
            if not error and self.project.is_for_upload:
                self._fetch_more()

    @cached_property
    def packages(self) -> dict[str, list[Build]]:
        return grouping.by_package(self.builds, self.project, self.baselines)

    def evidence(self, matching: Matching, baselines: Sequence[Build] | None = None) -> Evidence:
        """`baselines` stand in for those that the run was given."""
        builds = [paired.build for paired in matching.pairings]
        previous = self.collector.predecessors.previous(builds) if baselines is None else baselines
        comparable = self._types.comparable(
            self.collector.predecessors.with_previous(builds, previous), previous
        )
        evidence = self.collector.evidence_for(matching, previous, bool(comparable))
        return replace(evidence, types=self._types.compare_all(builds, comparable, evidence))

    def compare(self, release: Release, matching: Matching, evidence: Evidence) -> None:
        templates = list(dict.fromkeys(paired.template for paired in matching.pairings))
        self.diagnostics.warn(*(text for template in templates for text in template.warnings()))
        fields = (s.fields for template in templates for s in template.sections.values())
        if named := next(filter(None, (f.get("Build-Depends-Package") for f in fields)), None):
            release = replace(release, development_package=named)
        comparison = self._comparison(release, matching, evidence)
        # What a package ships is its own architecture's, and no other build will read it.
        if self.project.is_for_upload and all(template.root.is_shipped for template in templates):
            self.diagnostics.note("run this in the source package to check its symbols files too")
        elif self.project.settings(release.package).predict:
            comparison.prediction = self._predictor.predict(comparison)
        self.comparisons.append(comparison)
        # A library that the file does not list yet can break its users all the same.
        views = (view for views in matching.views.values() for view in views if not view.section)
        if new := {v.library.soname for v in views if v.library and evidence.baselines}:
            apart = releases.matching(comparison.builds, evidence.baselines, new)
            self.unfiled.append(self._comparison(release, apart, evidence.with_lost(apart)))
        builds = comparison.builds
        if any(build.kind == "library" for build in builds):
            listed = {soname for template in templates for soname in template.sections}
            self.diagnostics.not_given(listed - matching.views.keys() - matching.lost_sonames)
        if len({version.without_revision(build.version) for build in builds if build.version}) > 1:
            self.diagnostics.warn(
                f"the builds of {release.package} are of different upstream versions"
            )

    def start_file(self, release: Release, builds: Sequence[Build], dev: str | None = None) -> None:
        template = pairing.blank(release.package, self.project)
        if not (dev := dev or release.development_package):
            dev = conventional_development_package(release.package)
            self.diagnostics.warn(
                located(f"Build-Depends-Package is a guess: {dev}", template.path)
            )
        matching = Matching([Pairing(build, template) for build in builds])
        self.compare(replace(release, development_package=dev), matching, self.evidence(matching))

    def compare_unfiled(self, package: str, builds: Sequence[Build]) -> None:
        """For a package without a symbols file."""
        previous = {old.architecture: old for old in self.collector.predecessors.previous(builds)}
        was_private = not any(map(grouping.has_public_library, previous.values()))
        if was_private and grouping.is_named_as_library(package):
            builds = list(map(releases.exposed, builds))
            previous = {arch: releases.exposed(old) for arch, old in previous.items()}
        if builds := self.collector.predecessors.with_previous(builds, list(previous.values())):
            # A SONAME that is gone is judged apart, since the package may have a new name too.
            kept = {library.soname for build in builds for library in build.libraries}
            matching = releases.matching(builds, previous, kept)
            earlier = [old.version for old in previous.values() if old.version]
            release = self.project.release(package, builds, earlier)
            evidence = self.evidence(matching, list(previous.values()))
            self.unfiled.append(self._comparison(release, matching, evidence))

    def result(self) -> Result:
        return Result(*self.outcome(self._reported or self._report(), is_applied=False))

    def update(self, options: Options, settings: SettingsEdit | None = None) -> Update:
        """The edits that `options` allow."""
        allowed = {p: options.for_update(self.project.stored.of(p)) for p in self.matchings}
        is_marking = any(flags.mark_optional or flags.mark_private for flags in allowed.values())
        if options.mark_existing and not is_marking:
            raise SymtoolError("--mark-existing needs --mark-optional or --mark-private")
        proposals, draft = passes.edit(self.comparisons, self.draft, allowed)
        changes, warnings, notes, assessment = self.outcome(proposals, is_applied=True)
        may_lower = any(comparison.release.runs for comparison in self.comparisons)
        plan = Plan(
            draft,
            changes,
            self.matchings,
            updates=True,
            may_lower_versions=may_lower,
            settings=settings,
        )
        return Update(plan, warnings, notes, assessment)

    def outcome(
        self, proposals: Proposals, is_applied: bool
    ) -> tuple[list[Change], list[str], list[str], Assessment]:
        """All changes, the warnings, the notes and the verdict."""
        changes = [*self.changes, *proposals.changes, *self._unfiled_changes(is_applied)]
        changes = [remarks.with_remedy(change, self.project) for change in changes]
        compared = [*self.comparisons, *self.unfiled]
        assessment = verdict.assess(self.project, self.diagnostics, compared, changes, is_applied)
        gaps = (str(gap) for gap in assessment.unchecked if gap.asked)
        notes = [*self.diagnostics.notes, *remarks.rebuilds(compared)]
        notes += remarks.unverified(self.comparisons, changes, self.project)
        return changes, [*self.diagnostics.warnings, *gaps, *proposals.warnings], notes, assessment

    @property
    def matchings(self) -> dict[str, Matching]:
        return {c.release.package: c.matching for c in self.comparisons}

    @cached_property
    def draft(self) -> Draft:
        return served.draft_of(self.project, self.matchings)

    def _comparison(self, release: Release, matching: Matching, evidence: Evidence) -> Comparison:
        needed = {
            name for paired in matching.pairings for name in self.project.depends(paired.build)
        }
        brought = (build for name in needed for build in self.packages.get(name, ()))
        brings = frozenset(library.soname for build in brought for library in build.libraries)
        return Comparison(replace(release, brings=brings), matching, evidence)

    def _unfiled_changes(self, is_applied: bool) -> Iterator[Change]:
        filed = {*self.matchings, *(change.package for change in self.changes if change.file)}
        for comparison in self.unfiled:
            has_file = comparison.release.package in filed
            for change in self.changes_without_file(comparison):
                is_repeated = has_file and change.kind == "library-removed"
                if (change.fails or not (has_file or is_applied)) and not is_repeated:
                    yield change

    def _report(self) -> Proposals:
        is_predicting = any(comparison.prediction for comparison in self.comparisons)
        return passes.report(self.comparisons, self.draft if is_predicting else None)

    def _fetch_more(self) -> None:
        """Users and other architectures are large downloads, so only where they have a say."""
        reported, compared = self._report(), [*self.comparisons, *self.unfiled]
        changes = [
            *reported.changes,
            *(c for u in self.unfiled for c in self.changes_without_file(u)),
        ]
        at_stake = [
            comparison for comparison in compared if verdict.needs_users(comparison, changes)
        ]
        if at_stake and not self.project.options.users_from_apt:
            self.collector.fetch_users([build for c in at_stake for build in c.builds])
        self._reported = reported
        for comparison in compared:
            evidence = before = comparison.evidence
            if (users := self.collector.users_of(comparison.builds)) is not evidence.users:
                evidence = replace(evidence, users=users)
            if comparison.prediction and verdict.needs_ports(comparison, changes):
                evidence = self.collector.with_ports(evidence, comparison.prediction.targets)
            if evidence is not before:
                comparison.evidence, self._reported = evidence, None
                self.changes_without_file.cache_clear()
