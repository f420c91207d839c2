"""The second step: sets one package's builds against its symbols file and its previous release."""

from collections.abc import Sequence
from dataclasses import replace

from symtool.model import version
from symtool.model.build import Build
from symtool.model.names import conventional_development_package
from symtool.planning.inputs import Inputs
from symtool.project import grouping, pairing
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Release
from symtool.system.errors import located


def compare(
    inputs: Inputs,
    pairings: Sequence[Pairing],
    release: Release | None = None,
    previous: Sequence[Build] | None = None,
    has_types: bool = True,
) -> Comparison:
    """Compare one package's builds with its symbols file and its previous release.

    By default, `release` follows from the builds and `previous` comes from the baselines.
    `has_types` is false if the previous release's types and sizes are not to be compared.
    """
    project, diagnostics, matching = inputs.project, inputs.diagnostics, Matching(pairings)
    builds = [paired.build for paired in matching.pairings]
    predecessors = inputs.collector.predecessors
    previous = predecessors.previous(builds) if previous is None else previous
    typed = previous if has_types else []
    upgrades = inputs.types.comparable(predecessors.with_previous(builds, typed), typed)
    evidence = inputs.collector.evidence_for(matching, previous, bool(upgrades))
    evidence = replace(evidence, types=inputs.types.compare_all(builds, upgrades, evidence))
    earlier = [old.version for old in evidence.baselines.values() if old.version]
    release = release or project.release(builds[0].package, builds, earlier)
    templates = list(dict.fromkeys(p.template for p in pairings if p.template.path))
    diagnostics.warn(*(text for template in templates for text in template.warnings()))
    fields = (s.fields for template in templates for s in template.sections.values())
    if named := next(filter(None, (f.get("Build-Depends-Package") for f in fields)), None):
        release = replace(release, development_package=named)
    needed = {name for build in builds for name in project.depends(build)}
    brought = (build for name in needed for build in inputs.packages.get(name, ()))
    brings = frozenset(library.soname for build in brought for library in build.libraries)
    provided = set().union(*map(predecessors.provided, builds)) - inputs.packages.keys()
    takes_over = release.takes_over | provided | {release.package}
    comparison = Comparison(
        replace(release, brings=brings, takes_over=takes_over), matching, evidence
    )
    if templates and project.settings(release.package).predict:
        # What a package ships is its own architecture's, and no other build will read it.
        if project.is_for_upload and all(template.root.is_shipped for template in templates):
            diagnostics.note("run this in the source package to check its symbols files too")
        else:
            comparison.prediction = inputs.predictor.predict(comparison)
    if any(build.kind == "library" for build in builds):
        listed = {soname for template in templates for soname in template.sections}
        diagnostics.not_given(listed - matching.views.keys() - matching.lost_sonames)
    if len({version.without_revision(build.version) for build in builds if build.version}) > 1:
        diagnostics.warn(f"the builds of {release.package} are of different upstream versions")
    return comparison


def with_first_file(
    inputs: Inputs, release: Release, builds: Sequence[Build], dev: str | None = None
) -> Comparison:
    """Compare the builds with the empty file that is about to be written."""
    template = pairing.blank(release.package, inputs.project)
    if not (dev := dev or release.development_package):
        dev = conventional_development_package(release.package)
        inputs.diagnostics.warn(located(f"Build-Depends-Package is a guess: {dev}", template.path))
    pairings = [Pairing(build, template) for build in builds]
    return compare(inputs, pairings, replace(release, development_package=dev))


def without_file(inputs: Inputs, builds: Sequence[Build]) -> list[Comparison]:
    """Compare the builds with an empty file.

    There is nothing to compare without a previous release.
    """
    previous = inputs.collector.predecessors.previous(builds)
    was_private = not any(map(grouping.has_public_library, previous))
    are_modules = all(grouping.has_only_modules(b, inputs.builds, inputs.project) for b in builds)
    if was_private and grouping.is_named_as_library(builds[0].package) and not are_modules:
        builds, previous = list(map(exposed, builds)), list(map(exposed, previous))
    builds = inputs.collector.predecessors.with_previous(builds, previous)
    pairings = list(map(pairing.without_file, builds))
    return [compare(inputs, pairings, previous=previous)] if pairings else []


def exposed(build: Build) -> Build:
    """Return the build with its libraries made public, if it has only private ones.

    Such a package offers them in some other way, such as through alternatives.
    """
    if any(library.public for library in build.libraries):
        return build
    return build._replace(libraries=tuple(lib._replace(public=True) for lib in build.libraries))
