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
        return Pairing(logged.with_sonames(build, template), template, is_specific)
    if build.shipped and build.package not in source.packages:
        return Pairing(build, _shipped(build), is_architecture_specific=True)
    return None


def orphan_paths(builds: Sequence[Build], project: Project) -> list[str]:
    """Return the files that list these libraries but still have a former package's name."""
    libraries = (library for build in builds for library in build.libraries if library.public)
    stems = {soname_stem(library.soname) for library in libraries}
    return sorted({path for stem in stems for path in project.orphans_by_stem.get(stem, ())})


def orphan_for(builds: Sequence[Build], project: Project) -> list[Template]:
    return list(map(project.load, orphan_paths(builds, project)))


def blank(package: str, project: Project) -> Template:
    """Return an empty symbols file at the path where the package would get one."""
    name = f"{package}.symbols"
    source = project.source
    path = project.options.path or source.path(name if source.exists else f"../{name}")
    document = Document(path, "")
    document.distribution = lambda: project.distribution
    return Template(document)


def without_file(build: Build) -> Pairing:
    """Pair the build with an empty file that has no path, and so gets no edits."""
    return Pairing(build, Template(Document("", "")), is_architecture_specific=True)


def matched(builds: Sequence[Build], project: Project) -> dict[str, Matching]:
    """Match the builds that have a symbols file against it, by package."""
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
