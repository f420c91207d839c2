"""history: sets each minimum version from a series of past releases."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.planning.comparisons import NO_LIBRARY, Comparisons
from symtool.planning.reconciliation import Reconciliation
from symtool.project import grouping, pairing
from symtool.project.request import Request
from symtool.reconciler.evidence import Evidence, Users
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import history as releases
from symtool.system.errors import SymtoolError


def history(request: Request, builds: Sequence[Build]) -> Reconciliation:
    for build in builds:
        if build.kind not in ("deb", "tree") or not build.version:
            raise SymtoolError("history needs a .deb, or a tree with DEBIAN/control", build.origin)
    with EvidenceCollector(request, (), (), Users()) as collector:
        comparisons = Comparisons(request, collector)
        for package, own in grouping.by_package(builds, request).items():
            if any(map(grouping.has_public_library, own)):
                _compare(comparisons, package, _one_per_release(own))
    if not comparisons.compared:
        raise SymtoolError(NO_LIBRARY)
    return comparisons.reconciliation()


def _one_per_release(builds: Sequence[Build]) -> list[Build]:
    by_version = defaultdict(list)
    for build in builds:
        by_version[build.version].append(build)
    return [build for own in by_version.values() for build in grouping.one_per_architecture(own)]


def _compare(comparisons: Comparisons, package: str, builds: Sequence[Build]) -> None:
    request, latest = comparisons.request, releases.newest(builds)
    release = request.release(package, latest, [build.version for build in builds])
    release = dataclasses.replace(release, runs=releases.runs(builds))
    found = (pairing.pair(build._replace(shipped=None), request) for build in latest)
    pairings = [paired for paired in found if paired]
    if not pairings and os.path.exists(path := pairing.blank(package, request).path):
        pairings = [Pairing(build, request.load(path)) for build in latest]
    if pairings:
        comparisons.add(release, Matching(pairings), Evidence())
    else:
        comparisons.start_file(release, latest)
