"""init: writes a first symbols file for each library package."""

import dataclasses
from collections.abc import Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.planning.comparisons import NO_LIBRARY, Comparisons
from symtool.planning.reconciliation import Reconciliation
from symtool.project import grouping
from symtool.project.request import Request
from symtool.reconciler.evidence import Users
from symtool.system.errors import SymtoolError

_EXISTS = "already exists; 'symtool update' keeps it current"


def init(
    request: Request, builds: Sequence[Build], demangled: bool, dev: str | None
) -> Reconciliation:
    if request.template:
        raise SymtoolError(_EXISTS, request.path)
    with EvidenceCollector(request, builds, (), Users()) as collector:
        return _start_files(Comparisons(request, collector), builds, demangled, dev)


def _start_files(
    comparisons: Comparisons, builds: Sequence[Build], demangled: bool, dev: str | None
) -> Reconciliation:
    request = comparisons.request
    existing = []
    for package, own in grouping.by_package(builds, request).items():
        own = list(filter(grouping.has_public_library, grouping.one_per_architecture(own)))
        paths = [request.file_for(package, build.architecture) for build in own]
        if any(paths) and not request.path:
            existing.append(next(filter(None, paths)))
            comparisons.notes.append(f"{existing[-1]} already exists, and is left alone")
        elif own:
            release = dataclasses.replace(request.release(package, own), demangled_style=demangled)
            comparisons.start_file(release, own, dev or _given_development_package(own, builds))
    if existing and not comparisons.compared:
        raise SymtoolError(_EXISTS, existing[0])
    if not any(one.comparison.matching.views for one in comparisons.compared):
        raise SymtoolError(NO_LIBRARY)
    return comparisons.reconciliation()


def _given_development_package(own: Sequence[Build], builds: Sequence[Build]) -> str | None:
    """The one -dev .deb of the same source among the arguments."""
    related = (build for build in builds if build.kind == "deb" and build.source == own[0].source)
    names = {build.package for build in related if build.package.endswith("-dev")}
    return names.pop() if len(names) == 1 else None
