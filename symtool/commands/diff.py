"""diff: compares two releases, with no symbols file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symtool.evidence.published import Published
from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.model.names import conventional_package
from symtool.planning import comparing, run
from symtool.planning.inputs import Inputs, gathered
from symtool.project import grouping, pairing
from symtool.project.options import Builds, Options, Path, Paths, Progress, Words, flattened
from symtool.project.project import Project
from symtool.reconciler.proposals import libraries
from symtool.reconciler.proposals.comparison import Comparison
from symtool.results import Result
from symtool.system.cache import Cache
from symtool.system.errors import SymtoolError


def diff(
    old: Path | Build,
    new: Path | Build,
    companions: Builds = (),
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    used_by: Paths = (),
    users_from_apt: bool = False,
    suite: str | None = None,
    headers: Paths = (),
    baseline_headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Words = (),
    strict: bool = False,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Result:
    """Compare two releases. `companions` are the -dbgsym and -dev packages of either one."""
    project = Project(
        Options.of(locals(), predict=bool(flattened(targets)) if predict is None else predict)
    )
    with Cache() as cache:
        given = project.with_options(builds=flattened(new), baseline=flattened(old))
        project = Published(given, cache).project()
        others = Published(project, cache).resolved(flattened(companions))
        return _compare_sides(project, others)


def _compare_sides(project: Project, companions: Sequence[str | Build]) -> Result:
    options = project.options
    before, after, others = map(project.scan, (options.baseline, options.builds or (), companions))
    olds, news = _sides(others, before, after)
    pairs = list(
        _pairs(_with_libraries(before, project), _with_libraries(after, project, may_lack=True))
    )
    # An install prefix belongs to no package, so it has no name that a new SONAME should change.
    is_packaged = bool(options.package) or any(build.package for build in after)
    both = project.with_options(baseline=[*before, *olds], builds=[*after, *news])
    with gathered(both) as inputs:
        comparisons = [_compare(inputs, *pair) for pair in pairs]
        changes = [change for pair in pairs for change in _soname_changes(*pair, is_packaged)]
        return run.result(run.completed(inputs, comparisons, changes))


def _sides(
    companions: Sequence[Build], old: Sequence[Build], new: Sequence[Build]
) -> tuple[list[Build], list[Build]]:
    """Sorts the companions into the old release's and the new one's.

    Debug files can go on either side, since each names its own library.
    """
    olds, news = [], []
    unplaced = []
    for build in companions:
        likeness = [max(_likeness(build, other) for other in side) for side in (old, new)]
        if likeness[0] > likeness[1]:
            olds.append(build)
        elif likeness[0] < likeness[1] or not build.headers:
            news.append(build)
        else:
            unplaced.append(build)
    # If versions do not tell, the first half goes with the old release, provided that both halves
    # have the same names. Otherwise all go with the new one.
    half = len(unplaced) // 2 if len(unplaced) % 2 == 0 else 0
    names = [build.package for build in unplaced]
    half = half if sorted(names[:half]) == sorted(names[half:]) else 0
    return olds + unplaced[:half], news + unplaced[half:]


def _likeness(one: Build, other: Build) -> tuple[bool, bool]:
    if not one.version or not other.version:
        return False, False
    upstream = {version.without_revision(build.version) for build in (one, other)}
    return len(upstream) == 1, one.version == other.version


def _compare(inputs: Inputs, before: Build, after: Build) -> Comparison:
    replaced = _replaced_sonames(before, after)
    # The old library takes the new SONAME, so that the report shows why that had to change.
    renamed = (
        lib._replace(soname=replaced.get(lib.soname, lib.soname)) for lib in before.libraries
    )
    previous = before._replace(libraries=tuple(renamed))
    if before.architecture != after.architecture:
        previous = _names_only(previous)._replace(architecture=after.architecture)
    release = inputs.project.release(after.package, [after], list(filter(None, [before.version])))
    release = replace(release, takes_over=frozenset([before.package]))
    pairings, has_types = [pairing.without_file(after)], before.architecture == after.architecture
    return comparing.compare(inputs, pairings, release, [previous], has_types)


def _names_only(build: Build) -> Build:
    """Drops the symbols' types, so that sizes are not compared between architectures."""
    libraries = (
        lib._replace(exports={s: e._replace(type="NOTYPE") for s, e in lib.exports.items()})
        for lib in build.libraries
    )
    return build._replace(libraries=tuple(libraries))


def _with_libraries(
    builds: Sequence[Build], project: Project, may_lack: bool = False
) -> list[Build]:
    for build in builds:
        build.require_exports()
    public = [build for build in builds if grouping.has_public_library(build)]
    builds = public or list(map(comparing.exposed, builds))
    named = [
        grouping.with_architecture(build, project)._replace(
            package=project.options.package
            or build.package
            or conventional_package(build.libraries[0].soname)
        )
        for build in builds
        if build.libraries
    ]
    if not named and not may_lack:
        origin = builds[0].origin if builds else None
        raise SymtoolError("cannot be compared: no library in it", origin)
    return named


def _pairs(old: list[Build], new: list[Build]) -> Iterator[tuple[Build, Build]]:
    if len(old) == len(new) == 1:
        yield old[0], new[0]
        return

    unmatched = list(new)
    for before in old:
        related = [after for after in unmatched if grouping.stems(after) & grouping.stems(before)]
        if after := max(related, key=lambda build: build.package == before.package, default=None):
            unmatched.remove(after)
        yield before, after or before._replace(libraries=())
    for after in unmatched:
        yield after._replace(libraries=()), after


def _replaced_sonames(before: Build, after: Build) -> dict[str, str]:
    old, new = ({library.soname for library in build.libraries} for build in (before, after))
    return libraries.successors(sorted(old - new), sorted(new - old))


def _soname_changes(before: Build, after: Build, is_packaged: bool) -> Iterator[Change]:
    rule = "soname-changed" if is_packaged and before.package == after.package else "soname-raised"
    for old, new in _replaced_sonames(before, after).items():
        for name, soname, other, reason in (
            (rule, old, new, f"the SONAME is now {new}"),
            ("library-added", new, old, f"it replaces {old}"),
        ):
            arches = [after.architecture]
            yield libraries.change(
                name, after.package, soname, arches, reason=reason, counterpart=other
            )
