"""Finds the symbols file for each build."""

from collections.abc import Sequence

from symtool.model.build import Build
from symtool.model.names import soname_stem
from symtool.project import grouping, served
from symtool.project.project import Project
from symtool.reader.document import Document
from symtool.reader.template import Loader, Template
from symtool.reconciler.matching import logged
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing


def pair(build: Build, project: Project) -> Pairing | None:
    source = project.source
    template = project.template
    if not template and (path := project.file_for(build.package, build.architecture)):
        template = project.load(path)
    if template:
        is_specific = served.is_architecture_specific(project, build.package, template)
        return Pairing(logged.pinned(build, template), template, is_specific)
    if build.shipped and build.package not in source.packages:
        return Pairing(build, _shipped(build), is_architecture_specific=True)
    return None


def orphan_paths(builds: Sequence[Build], project: Project) -> list[str]:
    """The files, left under a former package name, that describe these libraries."""
    libraries = (library for build in builds for library in build.libraries if library.public)
    stems = {soname_stem(library.soname) for library in libraries}
    return sorted({path for stem in stems for path in project.orphans_by_stem.get(stem, ())})


def orphan_for(builds: Sequence[Build], project: Project) -> list[Template]:
    return list(map(project.load, orphan_paths(builds, project)))


def blank(package: str, project: Project) -> Template:
    """The file that a package without one would get."""
    name = f"{package}.symbols"
    source = project.source
    path = project.options.path or source.path(name if source.exists else f"../{name}")
    document = Document(path, "")
    document.distribution = lambda: project.distribution
    return Template(document)


def without_file(build: Build) -> Pairing:
    """A missing symbols file is an empty one that has no path, and so gets no edits."""
    return Pairing(build, Template(Document("", "")), is_architecture_specific=True)


def matched(builds: Sequence[Build], project: Project) -> dict[str, Matching]:
    """By package, those of the builds that have a symbols file."""
    by_package = {
        package: [paired for build in built if (paired := pair(build, project))]
        for package, built in grouping.by_package(builds, project).items()
    }
    return {package: Matching(pairings) for package, pairings in by_package.items() if pairings}


def _shipped(build: Build) -> Template:
    assert build.shipped
    document = Document.from_bytes(str(build.shipped.origin), build.shipped.data)
    document.is_shipped, document.is_packed = True, build.kind == "deb"
    # A package ships its file flattened; an include in it could only point at the host.
    return Loader(follows_includes=False).resolve(document).checked()
