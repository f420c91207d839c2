"""Works out who reads each symbols file: directly, through a symlink or through an #include."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.project.project import Project
from symtool.project.source import Source, TemplateName, has_includes
from symtool.reader.template import Template
from symtool.reconciler.matching.package import Matching
from symtool.system.errors import SymtoolError
from symtool.writer import generated
from symtool.writer.draft import Draft
from symtool.writer.served import Served


def files_of(source: Source, package: str) -> dict[str, Arches]:
    """Map each file that dh_makeshlibs takes for the package to the architectures that read it."""
    suffixes = source.named_architectures
    stanza = source.packages.get(package)
    arches = {*architecture.KNOWN, *suffixes}
    files = defaultdict(set)
    for arch in sorted(arches) if source.exists else ():
        is_built = stanza is None or stanza.builds_on(arch) or arch in suffixes
        if is_built and (path := source.template(package, arch)):
            files[path].add(arch)
    return {path: frozenset(reading) for path, reading in files.items()}


def architectures_of(project: Project, package: str, template: Template) -> Arches:
    """Return the architectures that read this file or, if none does, those that its name says."""
    real = os.path.realpath(template.path)
    files = files_of(project.source, package)
    if reading := [arches for path, arches in files.items() if os.path.realpath(path) == real]:
        return frozenset().union(*reading)
    name = TemplateName.of(template.path)
    if name and name.suffix and architecture.traits(name.suffix):
        return frozenset([name.suffix])
    return frozenset(architecture.KNOWN)


def is_architecture_specific(project: Project, package: str, template: Template) -> bool:
    name = TemplateName.of(template.path)
    if not (name and name.suffix and architecture.traits(name.suffix)):
        return False
    served = with_others(project, [as_served(project, package, template)])
    return Draft.of(served).is_architecture_specific(served[0])


def as_served(project: Project, package: str, template: Template) -> Served:
    return Served(package, template, architectures_of(project, package, template))


def draft_of(project: Project, builds: Mapping[str, Matching]) -> Draft:
    """Return a draft of the files that the builds of these packages read."""
    given = []
    for package, matching in builds.items():
        for template in dict.fromkeys(pairing.template for pairing in matching.pairings):
            arches = architectures_of(project, package, template)
            built = {p.build.architecture for p in matching.pairings if p.template is template}
            seen = (
                s for s, views in matching.views.items() for v in views if v.template is template
            )
            given.append(Served(package, template, arches | built, frozenset(seen)))
    return Draft.of(with_others(project, given))


def requested(project: Project) -> list[Served]:
    """Return the files that a command is about when it is given no builds."""
    if template := project.template:
        package = project.options.package or project.package_of(template) or ""
        return [as_served(project, package, template)]
    source = project.source
    names = source.originals.values()
    files = [
        Served(package, project.load(path), arches)
        for package in dict.fromkeys(source.owner_of(name) or "" for name in names)
        if project.options.package in (None, package)
        for path, arches in files_of(source, package).items()
        # A file under a name that no package has may be there only to be included.
        if package in source.packages or not source.has_other_use(path)
    ]
    if not files:
        raise SymtoolError("no symbols file here; run this in a source package, or use -f")
    return _merged(files)


def with_others(
    project: Project, given: Iterable[Served], renamed: Mapping[str, str] | None = None
) -> list[Served]:
    """Return `given`, their packages' other files, and every file that shares a line with those."""
    given = list(given)
    packages = {served.package for served in given}
    candidates = [
        served._replace(package=(renamed or {}).get(served.package, served.package))
        for served in _candidates(project, {*packages, *(renamed or ())}, given)
    ]
    if not project.options.file:
        given += [served for served in candidates if served.package in packages]
    documents = {document for served in given for document in served.template.documents}
    sharing = (other for other in candidates if not documents.isdisjoint(other.template.documents))
    return _merged([*given, *sharing])


def _candidates(project: Project, packages: set[str], given: list[Served]) -> Iterator[Served]:
    source = project.source
    read = {os.path.realpath(d.path) for served in given for d in served.template.documents}
    owners = (
        source.owner_of(name) or ""
        for path, name in source.originals.items()
        if source.owner_of(name) in packages or os.path.realpath(path) in read or has_includes(path)
    )
    for package in dict.fromkeys(owners):
        if package in source.packages or not source.packages:
            for path, arches in files_of(source, package).items():
                template = _as_far_as_known(project, path)
                # With no debian/control, a file's name is no second package.
                if source.packages or all(served.template is not template for served in given):
                    yield Served(package, template, arches)


def _as_far_as_known(project: Project, path: str) -> Template:
    """Load a file despite bad lines and unknown placeholders, which are reported elsewhere."""
    if os.path.exists(path):
        return project.load(path, checked=False)
    try:
        return project.load(path)
    except SymtoolError:
        return project.source.loader.resolve(generated.unfilled(path))


def _merged(readers: Iterable[Served]) -> list[Served]:
    """Merge the readers into one for each package and file, whatever symlinks lead to it."""
    merged: dict[object, Served] = {}
    for served in readers:
        first = merged.setdefault((served.package, served.template.root), served)
        merged[served.package, served.template.root] = first._replace(
            architectures=first.architectures | served.architectures,
            examined=first.examined | served.examined,
        )
    return list(merged.values())
