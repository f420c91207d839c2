"""init: writes a first symbols file for each library package."""

import os
from collections.abc import Sequence
from dataclasses import replace

from symtool.evidence import fetched
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION, UpdateOptions
from symtool.model.names import checked_package
from symtool.planning import comparing, run
from symtool.planning.inputs import NO_LIBRARY, Inputs, gathered
from symtool.project import grouping
from symtool.project.options import Builds, Options, Path, Paths, Progress, Words
from symtool.project.project import Project
from symtool.reconciler.proposals import history
from symtool.reconciler.proposals.comparison import Comparison
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.writer.settings import SettingsEdit

_UNDATED = (
    "apt gave no earlier {package}, so each symbol has the version {minver}; "
    "if there is one, mend apt's sources or --suite, delete the new file and run init again"
)
_EXISTS = "already exists; run 'symtool update' to bring it up to date"


def init(
    file: Path | None = None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    for_upload: bool | None = None,
    suite: str | None = None,
    demangled: bool = False,
    dev_package: str | None = None,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
    headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Words = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Make a first symbols file for each library package. It never replaces one."""
    options = Options.of(locals(), may_create=True, require_headers=bool(mark_private))
    dev = checked_package(dev_package) if dev_package else None
    with gathered(Project(options)) as inputs:
        project, existing, comparisons = inputs.project, [], list[Comparison]()
        if project.template:
            raise SymtoolError(_EXISTS, options.path)
        for name, built in inputs.packages.items():
            built = list(filter(grouping.has_public_library, grouping.one_per_architecture(built)))
            paths = [project.file_for(name, build.architecture) for build in built]
            if any(paths) and not options.path:
                existing.append(next(filter(None, paths)))
                inputs.diagnostics.note(f"{existing[-1]} already exists, and is left alone")
                comparisons += (
                    comparing.without_file(inputs, built) if project.is_for_upload else ()
                )
            elif built:
                release = replace(project.release(name, built), demangled_style=demangled)
                holder = dev or _development_package(built[0], inputs.builds)
                comparisons.append(comparing.with_first_file(inputs, release, built, holder))
                if project.is_for_upload:
                    _date_symbols(inputs, comparisons[-1])
        if not any(comparison.has_file and comparison.matching.views for comparison in comparisons):
            # `update` would refuse a damaged file, so say what is wrong with it instead.
            for path in existing:
                project.load(path)
            raise SymtoolError(_EXISTS, existing[0]) if existing else SymtoolError(NO_LIBRARY)
        settings = None
        if project.is_for_upload:
            marks = {"mark_optional": mark_optional, "mark_private": mark_private}
            options = options.updated({name: value is not False for name, value in marks.items()})
            settings = _settings(project, options) if project.source.packages else None
        return run.update(run.completed(inputs, comparisons), options, settings)


def _date_symbols(inputs: Inputs, comparison: Comparison) -> None:
    """Give each symbol the version of the first release in the archive that has it.

    A symbol whose types this release extends or changes gets this release's version instead.
    """
    release = comparison.release
    if release.version == UNKNOWN_VERSION:
        return
    builds = [build._replace(version=release.version) for build in comparison.builds]
    paths = [path for build in builds for path in inputs.collector.apt().earlier_releases(build)]
    earlier = fetched.builds(paths, inputs.project.options, inputs.cache)
    presence = history.runs([*earlier, *builds])
    if not earlier and not comparison.evidence.baselines and inputs.diagnostics.unchecked:
        inputs.project.notes.append(_UNDATED.format(package=release.package, minver=release.minver))
    for change in comparison.propose(UpdateOptions()).changes:
        if change.kind in ("bump", "changed") and change.symbol:
            presence[change.soname].pop(change.symbol, None)
    comparison.release = replace(
        release, runs=presence if earlier or comparison.evidence.baselines else {}
    )


def _settings(project: Project, options: Options) -> SettingsEdit:
    """Return the settings with which later runs treat the file as this one did."""
    top = project.source.path(os.pardir)
    keys = {
        "predict": options.predict is not False,
        "targets": list(options.targets),
        "headers": [os.path.relpath(path, top) for path in options.headers],
        "cflags": options.cflags,
        "mark-optional": options.mark_optional,
        "mark-private": options.mark_private,
    }
    return project.settings_edit({key: value for key, value in keys.items() if value})


def _development_package(library: Build, builds: Sequence[Build]) -> str | None:
    """Return the -dev .deb of the same source among the builds, if there is exactly one."""
    related = (build for build in builds if build.kind == "deb" and build.source == library.source)
    names = {build.package for build in related if build.package.endswith("-dev")}
    return names.pop() if len(names) == 1 else None
