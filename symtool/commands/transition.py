"""transition: carries a symbols file over a change of SONAME or package name."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.model.changes import UpdateOptions
from symtool.planning import passes, renaming
from symtool.planning.comparisons import Comparisons
from symtool.planning.renaming import Renaming
from symtool.project import grouping, served
from symtool.project.request import Request
from symtool.reader.entry import Place
from symtool.reader.lines import Spec
from symtool.reconciler.edits import Edits
from symtool.reconciler.evidence import Users
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.context import Release
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.writer import edit
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan
from symtool.writer.rewrite import Relink
from symtool.writer.served import Served


class _Carried(NamedTuple):
    renaming: Renaming
    release: Release
    builds: Sequence[Build]
    # The files under their old names, with the package's new one.
    files: Sequence[Served]


def transition(
    request: Request,
    builds: Sequence[Build],
    keep_versions: bool = False,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
) -> Update:
    """Rename and reset in memory, then bring those files up to the builds as update would."""
    links = _symlinks(request)
    carried = list(_to_carry(request, builds))
    if not carried:
        raise SymtoolError("no symbols file here is for an earlier SONAME or name of these builds")
    names = {old: new for one in carried for old, new in one.renaming.packages.items()}
    draft = Draft.of(served.with_others(request, (f for one in carried for f in one.files), names))
    draft = _renamed(draft, _reset(carried, names, keep_versions), carried, names, links)
    with EvidenceCollector(request, builds, (), Users()) as collector:
        comparisons = Comparisons(request, collector)
        for one in carried:
            matching = Matching([_paired(build, one.files, draft) for build in one.builds])
            comparisons.add(one.release, matching, collector.evidence_for(matching))
    options = {
        package: UpdateOptions(
            accept_removals=True,
            prune=True,
            subst=subst,
            **request.marking(package, mark_optional, mark_private),
        )
        for package in (one.package for one in comparisons.compared)
    }
    found, draft = passes.edit(comparisons.compared, draft, options)
    plan = Plan(
        draft,
        [dataclasses.replace(change, line=None) for change in found.changes],
        {one.package: one.comparison.matching for one in comparisons.compared},
        updates=True,
        restarted=frozenset(options),
        sonames={old: new for one in carried for old, new in one.renaming.sonames.items()},
    )
    notes = [f"{old} is now {new}" for old, new in plan.sonames.items()]
    moved = [(r.document.path, r.path) for r in draft.rewrites if r.path != r.document.path]
    notes += [f"{old} is now {new}" for old, new, *_ in (*moved, *draft.links) if old != new]
    if not keep_versions:
        notes += [f"minimum versions start again at {one.release.minver}" for one in carried]
    aside = comparisons.aside()
    return Update(plan, [*aside.warnings, *found.warnings], [*notes, *aside.notes])


def _symlinks(request: Request) -> dict[str, str]:
    """Those among the symbols files. Their targets are read first, and so under their own names."""
    source = request.source
    paths = map(source.path, sorted(os.listdir(source.debian))) if source.exists else ()
    links = [p for p in paths if ".symbols" in p and os.path.islink(p) and os.path.isfile(p)]
    for link in links:
        inside = os.path.relpath(os.path.realpath(link), os.path.realpath(source.debian))
        source.loader.document(source.path(inside))
    return {link: os.readlink(link) for link in links}


def _to_carry(request: Request, builds: Sequence[Build]) -> Iterator[_Carried]:
    for package, own in grouping.by_package(builds, request).items():
        own = [build for build in grouping.one_per_architecture(own) if build.libraries]
        if files := renaming.old_files(package, own, request) if own else []:
            found = renaming.of(package, own, [file.template for file in files], request)
            if found.sonames or found.packages:
                examined = frozenset(lib.soname for build in own for lib in build.libraries)
                built = {build.architecture for build in own}
                files = [
                    Served(
                        found.package,
                        template,
                        arches,
                        frozenset() if built.isdisjoint(arches) else examined,
                    )
                    for _, template, arches, _ in files
                ]
                yield _Carried(found, request.release(found.package, own), own, files)


def _reset(carried: Sequence[_Carried], names: Mapping[str, str], keep_versions: bool) -> Edits:
    edits = Edits()
    for one in carried:
        for template in (file.template for file in one.files):
            for document in template.documents:
                for row, line in enumerate(document.lines):
                    if (renamed := one.renaming.line(line, names)) != line:
                        edits.replace(Place(document, row), renamed)
            for soname, section in template.sections.items():
                if soname in one.renaming.sonames or one.renaming.packages:
                    for entry in section.entries if not keep_versions else ():
                        spec = entry.spec._replace(minver=one.release.minver)
                        kept: tuple[Spec, ...] = (spec,)
                        edits.replace(
                            entry.place,
                            *(() if spec.missing and not section.shadows(entry) else kept),
                        )
    return edits


def _renamed(
    draft: Draft,
    reset: Edits,
    carried: Sequence[_Carried],
    names: Mapping[str, str],
    links: Mapping[str, str],
) -> Draft:
    """Text and names change in one step, since an #include names its file."""
    templates = (file.template for one in carried for file in one.files)
    paths = {d: renaming.path(d.path, names) for template in templates for d in template.documents}
    relinks = (
        Relink(link, renaming.path(link, names), renaming.path(target, names))
        for link, target in links.items()
    )
    changed = [link for link in relinks if link[1:] != (link.old_path, links[link.old_path])]
    moved = {document: path for document, path in paths.items() if path != document.path}
    return draft.with_texts(edit.apply(reset.replaced, ()), moved, changed)


def _paired(build: Build, files: Sequence[Served], draft: Draft) -> Pairing:
    own = [file for file in files if build.architecture in file.architectures]
    if not own and len(files) > 1:
        raise SymtoolError(f"no file of {build.package} is for {build.architecture}", build.origin)
    file = (own or files)[0]
    current = file._replace(template=draft.current(file.template))
    return Pairing(build, current.template, draft.is_architecture_specific(current))
