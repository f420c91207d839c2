"""Works out who reads each symbols file: directly, through a symlink or through an #include."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.project.project import Project
from symtool.project.source import Source, TemplateName
from symtool.reader.template import Template
from symtool.reconciler.matching.package import Matching
from symtool.system.errors import SymtoolError
from symtool.writer.draft import Draft
from symtool.writer.served import Served


def files_of(source: Source, package: str) -> dict[str, Arches]:
    """Each file that dh_makeshlibs takes for the package, and on which architectures."""
    suffixes = source.named_architectures
    stanza = source.packages.get(package)
    arches = {*architecture.PORTS, *suffixes}
    found = defaultdict(set)
    for arch in sorted(arches) if source.exists else ():
        is_built = stanza is None or stanza.builds_on(arch) or arch in suffixes
        if is_built and (path := source.template(package, arch)):
            found[path].add(arch)
    return {path: frozenset(own) for path, own in found.items()}


def architectures_of(project: Project, package: str, template: Template) -> Arches:
    """Where the package's builds read this file; for one that none reads, what its name says."""
    real = os.path.realpath(template.path)
    files = files_of(project.source, package)
    if own := [arches for path, arches in files.items() if os.path.realpath(path) == real]:
        return frozenset().union(*own)
    name = TemplateName.of(template.path)
    if name and name.suffix and architecture.traits(name.suffix):
        return frozenset([name.suffix])
    return frozenset(architecture.PORTS)


def is_architecture_specific(project: Project, package: str, template: Template) -> bool:
    name = TemplateName.of(template.path)
    if not (name and name.suffix and architecture.traits(name.suffix)):
        return False
    served = with_others(project, [as_served(project, package, template)])
    return Draft.of(served).is_architecture_specific(served[0])


def as_served(project: Project, package: str, template: Template) -> Served:
    return Served(package, template, architectures_of(project, package, template))


def draft_of(project: Project, builds: Mapping[str, Matching]) -> Draft:
    """The files that the builds of these packages read, ready to be edited."""
    given = []
    for package, matching in builds.items():
        for template in dict.fromkeys(pairing.template for pairing in matching.pairings):
            one = as_served(project, package, template)
            built = {p.build.architecture for p in matching.pairings if p.template is template}
            seen = (
                s for s, views in matching.views.items() for v in views if v.template is template
            )
            given.append(Served(package, template, one.architectures | built, frozenset(seen)))
    return Draft.of(with_others(project, given))


def requested(project: Project) -> list[Served]:
    """The files that a command without builds is about."""
    if template := project.template:
        return [
            as_served(
                project, project.options.package or project.package_of(template) or "", template
            )
        ]
    source = project.source
    names = source.symbols_files().values() if source.exists else ()
    found = [
        Served(package, project.load(path), arches)
        for package in dict.fromkeys(source.owner_of(name) or "" for name in names)
        if project.options.package in (None, package)
        for path, arches in files_of(source, package).items()
        # A file under a name that no package has may be there only to be included.
        if package in source.packages or not source.has_other_use(path)
    ]
    if not found:
        raise SymtoolError("no symbols file here; run this in a source package, or use -f")
    return _merged(found)


def with_others(
    project: Project, given: Iterable[Served], renamed: Mapping[str, str] | None = None
) -> list[Served]:
    """`given`, their packages' other files, and every file that shares a line with those."""
    given = list(given)
    packages = {one.package for one in given}
    candidates = [
        one._replace(package=(renamed or {}).get(one.package, one.package))
        for one in _candidates(project, {*packages, *(renamed or ())}, given)
    ]
    own = [
        *given,
        *(one for one in candidates if one.package in packages and not project.options.file),
    ]
    documents = {document for one in own for document in one.template.documents}
    sharing = (one for one in candidates if not documents.isdisjoint(one.template.documents))
    return _merged([*own, *sharing])


def _candidates(project: Project, packages: set[str], given: list[Served]) -> Iterator[Served]:
    source = project.source
    names = source.templates() if source.exists else {}
    read = {os.path.realpath(d.path) for one in given for d in one.template.documents}
    # Reading a large file takes time, and one with no #include can share lines only as a whole.
    owners = (
        source.owner_of(name) or ""
        for path, name in names.items()
        if source.owner_of(name) in packages or os.path.realpath(path) in read or _includes(path)
    )
    for package in dict.fromkeys(owners):
        if package in source.packages or not source.packages:
            for path, arches in files_of(source, package).items():
                # A broken file is its own package's problem, and is reported there.
                with suppress(SymtoolError):
                    template = project.load(path, checked=False)
                    # With no debian/control, a file's name is no second package.
                    if source.packages or all(one.template is not template for one in given):
                        yield Served(package, template, arches)


def _includes(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as stream:
        return any(b"#include" in line for line in stream)
    return False


def _merged(served: Iterable[Served]) -> list[Served]:
    """One for each package and file, whatever symlinks lead to it."""
    found: dict[object, Served] = {}
    for one in served:
        first = found.setdefault((one.package, one.template.root), one)
        found[one.package, one.template.root] = first._replace(
            architectures=first.architectures | one.architectures,
            examined=first.examined | one.examined,
        )
    return list(found.values())
