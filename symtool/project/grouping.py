"""Sorts a mix of builds into packages, with one build for each architecture."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from symtool.model import version
from symtool.model.build import Build
from symtool.model.names import checked_package, conventional_package, soname_stem
from symtool.project import makeshlibs
from symtool.project.project import Project
from symtool.scanner.package import one_per_soname
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped

_NOT_RUNTIME = ("-dev", "-doc", "-bin", "-common", "-data", "-tools", "-utils", "-dbg")


def by_package(
    builds: Sequence[Build], project: Project, baselines: Sequence[Build] = ()
) -> dict[str, list[Build]]:
    """Group the builds by package, with their package and architecture filled in."""
    builds = [with_architecture(build, project) for build in builds if not _is_debug(build)]
    others = [build for build in builds if not _is_log_without_diff(build)]
    source, chosen = project.source, _chosen(others, project)
    built = (makeshlibs.as_built(build, source, baselines, others) for build in chosen)
    packages = grouped(built, lambda build: build.package)
    for build in filter(_is_log_without_diff, builds):
        for package in _checked_in(build, packages, project):
            logs = (other for other in packages[package] if not other.lists_exports)
            if all(other.architecture != build.architecture for other in logs):
                packages[package].append(build._replace(package=package))
    return dict(sorted(packages.items()))


def with_architecture(build: Build, project: Project) -> Build:
    arch = project.options.architecture or build.architecture or project.host
    # An ELF header names the processor alone, and i386 may well be hurd-i386.
    if not build.package and not project.options.architecture and project.host.endswith(f"-{arch}"):
        arch = project.host
    return build._replace(architecture=arch)


def one_per_architecture(builds: Iterable[Build]) -> list[Build]:
    by_arch = grouped(sorted(builds, key=lambda b: b.origin), lambda build: build.architecture)
    return [_merged(by_arch[arch]) for arch in sorted(by_arch)]


def has_public_library(build: Build) -> bool:
    return any(library.public for library in build.libraries) or bool(build.hunks)


def is_named_as_library(package: str) -> bool:
    return (
        package.startswith("lib")
        and not package.endswith(_NOT_RUNTIME)
        and bool(re.search(r"\d(t64|v5|[a-z])?$", package))
    )


def has_only_modules(build: Build, upload: Sequence[Build], project: Project) -> bool:
    """Whether all its libraries are private, and nothing shows that other packages link to them."""
    if not build.libraries or has_public_library(build):
        return False
    name = re.sub(r"(?<=\d)(t64|v5|[a-z])$", "", build.package)
    return not (
        build.extends_loader_path
        or build.shipped
        or build.headers
        or name in (conventional_package(library.soname) for library in build.libraries)
        or any(other.headers and build.package in project.depends(other) for other in upload)
    )


def name_of(build: Build) -> str:
    """Return the build's package or, for a tree with no control file yet, its folder's name."""
    return build.package or os.path.basename(os.path.normpath(build.origin))


def stems(build: Build) -> set[tuple[str, str]]:
    """Return the architecture and SONAME stems, which a build shares with its other releases."""
    return {(build.architecture, soname_stem(library.soname)) for library in build.libraries}


def _is_debug(build: Build) -> bool:
    return bool(build.debug_files) and not build.libraries


def _is_log_without_diff(build: Build) -> bool:
    """Whether the build is the part of a log that stands for the packages without a diff."""
    return not build.lists_exports and not build.package


def _merged(builds: list[Build]) -> Build:
    """Merge one architecture's builds. A binary takes its log's diff, and must agree with it."""
    binaries = [build for build in builds if build.lists_exports]
    logs = [build for build in builds if not build.lists_exports]
    if not binaries or not logs:
        return _merged_alike(builds)
    binary, log = _merged_alike(binaries), _merged_alike(logs)
    if len({version.without_revision(b.version) for b in (binary, log) if b.version}) > 1:
        raise _different_builds(binary, log)
    return binary._replace(hunks=log.hunks, version=binary.version or log.version)


def _merged_alike(builds: list[Build]) -> Build:
    """Merge builds of one kind. Bare libraries add up, and any others must be equal."""
    first, *others = builds
    libraries = [library for build in builds for library in build.libraries]
    for other in others:
        if first.kind == other.kind == "library":
            soname = other.libraries[0].soname
            agrees = all(
                a.exports == other.libraries[0].exports for a in libraries if a.soname == soname
            )
        else:
            agrees = _content(first) == _content(other)
        if not agrees:
            raise _different_builds(first, other)
    described = max(builds, key=lambda build: bool(build.version))
    return described._replace(libraries=one_per_soname(libraries))


def _different_builds(one: Build, other: Build) -> SymtoolError:
    return SymtoolError(
        f"{one.origin} and {other.origin} are different builds of {one.package} for "
        f"{one.architecture}; give one, and an older one as --baseline"
    )


def _content(build: Build) -> object:
    return build.hunks, [(library.soname, library.exports) for library in build.libraries]


def _chosen(builds: list[Build], project: Project) -> list[Build]:
    named = {b.package for b in builds if b.package and (b.libraries or not b.lists_exports)}
    if package := project.options.package:
        owners = [build.package or _tree_name(build, project) for build in builds]
        if package not in owners and len(named) > 1:
            raise SymtoolError(f"none of the builds is of the package {package}")
        # -p picks among packages; where none has that name, it names the one with the libraries.
        wanted = {None, package} if package in owners else {None, *named}
        chosen = [build for build, owner in zip(builds, owners, strict=True) if owner in wanted]
        return [build._replace(package=package) for build in chosen or builds]
    builds = [b if b.package else b._replace(package=_guess(b, named, project)) for b in builds]
    if project.options.path and len({build.package for build in builds}) > 1:
        return _served_by_file(builds, project)
    return builds


def _served_by_file(builds: list[Build], project: Project) -> list[Build]:
    """Return the builds of the one package that the file named with -f is about."""
    packages = {build.package for build in builds if has_public_library(build)}
    if template := project.template:
        listed = set(map(soname_stem, template.sections))
        owner = project.package_of(template)
        related = {
            b.package for b in builds for lib in b.libraries if soname_stem(lib.soname) in listed
        }
        packages = {owner} if owner and any(b.package == owner for b in builds) else related
    if len(packages) != 1:
        raise SymtoolError(
            "the builds are of several packages; choose one with -p", project.options.path
        )
    return [build for build in builds if build.package in packages]


def _tree_name(build: Build, project: Project) -> str | None:
    name = os.path.basename(os.path.abspath(build.origin))
    return name if build.kind == "tree" and name in project.source.packages else None


def _guess(build: Build, named: set[str], project: Project) -> str:
    """Return the package of a bare library, or of a tree with no control file."""
    if name := _tree_name(build, project):
        return name
    source, sonames = project.source, [library.soname for library in build.libraries]
    owner = project.package_of(project.template) if project.template else None
    if owner and (owner in source.packages or not source.packages):
        return owner
    conventional = [conventional_package(soname) for soname in sonames]
    for package in source.packages:
        if package in conventional or _listed(project, package, build.architecture) & set(sonames):
            return package
    runtime = [p for p in source.packages if p.startswith("lib") and not p.endswith(_NOT_RUNTIME)]
    for candidates in (named, runtime, source.packages):
        if len(candidates) == 1:
            return next(iter(candidates))
    if source.packages and not project.options.path:
        raise SymtoolError(
            "cannot tell which package this belongs to; name it with -p", build.origin
        )
    if not conventional:
        raise SymtoolError("no shared library found in it", build.origin)
    return checked_package(conventional[0], build.origin)


def _listed(project: Project, package: str, arch: str) -> set[str]:
    """Return the SONAMEs in the package's file. An unreadable file is reported elsewhere."""
    with suppress(SymtoolError):
        if path := project.file_for(package, arch):
            return set(project.load(path, checked=False).sections)
    return set()


def _checked_in(log: Build, given: Collection[str], project: Project) -> set[str]:
    """Return the packages that a log shows to have passed, by printing no diff for them."""
    if project.options.package:
        return {project.options.package}
    if project.template:
        return set(given) or set(filter(None, [project.package_of(project.template)]))
    source, arch = project.source, log.architecture
    packages = {name for name, stanza in source.packages.items() if stanza.builds_on(arch)}
    return {name for name in packages or given if project.file_for(name, arch)}
