"""Finds the symbols file for each build."""

import os
from collections.abc import Sequence

from symtool.model import architecture
from symtool.model.build import Build
from symtool.model.names import soname_stem
from symtool.project.request import Request
from symtool.project.source import TemplateName
from symtool.reader.document import Document
from symtool.reader.template import Loader, Template
from symtool.reconciler.matching.view import Pairing


def pair(build: Build, request: Request) -> Pairing | None:
    source = request.source
    template = request.template
    if not template and (path := source.template(build.package, build.architecture)):
        template = request.load(path)
    if template:
        name = TemplateName.of(template.path)
        is_own = bool(name and name.suffix and architecture.traits(name.suffix))
        return Pairing(build, template, is_own)
    if build.shipped and build.package not in source.packages:
        return Pairing(build, _shipped(build), is_architecture_specific=True)
    return None


def orphan_for(builds: Sequence[Build], request: Request) -> list[Template]:
    """The files, left under a former package name, that describe these libraries."""
    libraries = (library for build in builds for library in build.libraries if library.public)
    stems = {soname_stem(library.soname) for library in libraries}
    orphans = map(request.load, request.source.orphans() if stems else ())
    return [orphan for orphan in orphans if stems.intersection(map(soname_stem, orphan.sections))]


def blank(package: str, request: Request) -> Template:
    """The file that a package without one would get."""
    name = f"{package}.symbols"
    path = request.path or (request.source.path(name) if request.source.exists else name)
    return Template(Document(path, ""))


def shared_includes(templates: Sequence[Template], request: Request) -> set[Document]:
    """The included files that some other template reads too."""
    included = {document for template in templates for document in template.documents[1:]}
    if not included or not request.source.exists:
        return set()
    includers = request.source.includers
    return {d for d in included if len(includers.get(os.path.realpath(d.path), ())) > 1}


def _shipped(build: Build) -> Template:
    assert build.shipped
    document = Document.from_bytes(str(build.shipped.origin), build.shipped.data)
    document.is_shipped, document.is_packed = True, build.kind == "deb"
    # A package ships its file flattened; an include in it could only point at the host.
    return Loader(follows_includes=False).resolve(document).checked()
