"""init: writes a first symbols file for each library package."""

import dataclasses
from collections.abc import Sequence

from symtool.model.build import Build
from symtool.model.names import checked_package
from symtool.planning.run import NO_LIBRARY, Run
from symtool.project import grouping
from symtool.project.options import (
    Builds,
    Options,
    Path,
    Paths,
    Progress,
    Words,
)
from symtool.results import Update
from symtool.system.errors import SymtoolError

_EXISTS = "already exists; 'symtool update' keeps it current"


def init(
    file: Path | None = None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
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
    """A first symbols file for each library package. It never replaces one."""
    options = Options.of(locals(), may_create=True, require_headers=bool(mark_private))
    dev = checked_package(dev_package) if dev_package else None
    with Run.of(options) as run:
        project, existing = run.project, []
        if project.template:
            raise SymtoolError(_EXISTS, options.path)
        for name, built in run.packages.items():
            built = list(filter(grouping.has_public_library, grouping.one_per_architecture(built)))
            paths = [project.file_for(name, build.architecture) for build in built]
            if any(paths) and not options.path:
                existing.append(next(filter(None, paths)))
                run.diagnostics.note(f"{existing[-1]} already exists, and is left alone")
            elif built:
                release = dataclasses.replace(
                    project.release(name, built), demangled_style=demangled
                )
                run.start_file(release, built, dev or _development_package(built[0], run.builds))
    if existing and not run.comparisons:
        raise SymtoolError(_EXISTS, existing[0])
    if not any(comparison.matching.views for comparison in run.comparisons):
        raise SymtoolError(NO_LIBRARY)
    return run.update(options)


def _development_package(library: Build, builds: Sequence[Build]) -> str | None:
    """The one -dev .deb of the same source among the arguments."""
    related = (build for build in builds if build.kind == "deb" and build.source == library.source)
    names = {build.package for build in related if build.package.endswith("-dev")}
    return names.pop() if len(names) == 1 else None
