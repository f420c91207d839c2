"""transition: carries a symbols file over a change of SONAME or package name."""

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.model.build import Build
from symtool.model.changes import Change, UpdateOptions
from symtool.model.names import conventional_package, replace_package
from symtool.project import grouping, pairing
from symtool.project.request import Request, header_package
from symtool.project.source import Source, TemplateName
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Alternative, Field, Header, Include, Line, Spec
from symtool.reader.template import Loader, Section, Template
from symtool.reconciler.edits import Edits
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import libraries
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Release
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.writer import edit
from symtool.writer.rewrite import Rewrite


class _Renaming(NamedTuple):
    package: str
    # Each package name that is out of date, and each SONAME, with its successor.
    packages: Mapping[str, str]
    sonames: Mapping[str, str]

    def path(self, path: str) -> str:
        folder, name = os.path.split(path)
        owner, symbols, rest = name.partition(".symbols")
        is_renamed = symbols and owner in self.packages
        return os.path.join(folder, self.packages[owner] + symbols + rest) if is_renamed else path

    def line(self, line: Line) -> Line:
        if isinstance(line, Header):
            return Header(self.sonames.get(line.soname, line.soname), self._text(line.dependency))
        if isinstance(line, Alternative):
            return Alternative(self._text(line.dependency))
        if isinstance(line, Field):
            return Field(line.name, self._text(line.value))
        return line._replace(path=self.path(line.path)) if isinstance(line, Include) else line

    def _text(self, text: str) -> str:
        for old, new in self.packages.items():
            text = replace_package(text, old, new)
        return text


def transition(request: Request, builds: Sequence[Build]) -> Update:
    changes: list[Change] = []
    notes: list[str] = []
    rewrites = []
    for package, own in grouping.by_package(builds, request).items():
        own = [build for build in grouping.one_per_architecture(own) if build.libraries]
        if templates := _old_templates(package, own, request) if own else []:
            renaming = _renaming(package, own, templates, request)
            if renaming.sonames or renaming.packages:
                release = request.release(renaming.package, own)
                found, written = _carry(renaming, release, own, templates, request)
                changes += found.changes
                notes += found.notes
                rewrites += written
    if not rewrites:
        raise SymtoolError("no symbols file here is for an earlier SONAME or name of these builds")
    return Update(Result(changes, (), notes), rewrites)


def _old_templates(package: str, builds: Sequence[Build], request: Request) -> list[Template]:
    """The package's files, for every architecture, under its present or its former name."""
    paired = pairing.pair(builds[0]._replace(shipped=None), request)
    named = request.source.templates() if request.source.exists else {}
    found = [paired.template] if paired else pairing.orphan_for(builds, request)
    if not found:
        # debian/control may still have the old name.
        built = [library.soname for library in builds[0].libraries if library.public]
        others = (request.load(path) for path in named)
        found = [t for t in others if libraries.successors([*t.sections.keys() - built], built)]
        if len({request.package_of(template) for template in found}) > 1:
            raise SymtoolError(f"several files could be the one that {package} succeeds; use -f")
    name = TemplateName.of(found[0].path) if found else None
    if not name or not any(os.path.samefile(found[0].path, path) for path in named):
        return found
    return [request.load(path) for path, other in named.items() if other.package == name.package]


def _renaming(
    package: str, builds: Sequence[Build], templates: Sequence[Template], request: Request
) -> _Renaming:
    built = {library.soname for build in builds for library in build.libraries}
    listed = {soname for template in templates for soname in template.sections}
    lost, added = sorted(listed - built), sorted(built - listed)
    sonames = libraries.successors(lost, added)
    if len(lost) == len(added) == 1 and builds[0].kind != "library":
        sonames = {lost[0]: added[0]}
    is_guess = not request.package and builds[0].kind == "library" and not request.source.packages
    for before, after in sonames.items():
        if is_guess and request.package_of(templates[0]) == conventional_package(before):
            package = conventional_package(after)
    former = _former_names(package, templates[0], bool(sonames), request)
    packages = dict.fromkeys(former, package)
    # A -dev package that carries the library's version goes with it.
    for name in request.source.packages:
        if name.startswith(f"{package}-") and name.endswith("-dev"):
            packages |= {old + name.removeprefix(package): name for old in former}
    return _Renaming(package, packages, sonames)


def _former_names(
    package: str, template: Template, has_new_soname: bool, request: Request
) -> list[str]:
    """What the file's name and its header call the package. Either may be edited already."""
    name = TemplateName.of(template.path)
    owner = name.package if name and Source.around(template.path) else ""
    former = [owner] if owner and owner != package else []
    header = header_package(template)
    if header is None or header in (package, owner):
        return former
    # A header may point at another package on purpose.
    is_foreign = header in request.source.packages or not (
        former or has_new_soname or package.startswith(header)
    )
    return former if owner and is_foreign else [*former, header]


def _carry(
    renaming: _Renaming,
    release: Release,
    builds: Sequence[Build],
    templates: Sequence[Template],
    request: Request,
) -> tuple[Result, list[Rewrite]]:
    """Rename and reset in memory, then bring that file up to the builds as update would."""
    originals = list(dict.fromkeys(d for template in templates for d in template.documents))
    reset = edit.apply(_reset(renaming, release, templates))
    _refuse_shared(reset, templates, request)
    drafts = {d: Document(renaming.path(d.path), reset.get(d, d.text)) for d in originals}
    loader = Loader(drafts.values())
    by_suffix = {_suffix(t): loader.resolve(drafts[t.root]).checked() for t in templates}
    pairings = []
    for build in builds:
        suffix = max(by_suffix, key=lambda found: (found == build.architecture, not found))
        pairings.append(Pairing(build, by_suffix[suffix], suffix == build.architecture))
    proposals = Comparison(release, Matching(pairings), Evidence()).propose(
        UpdateOptions(True, prune=True)
    )
    final = edit.apply(proposals.edits)
    rewrites = [Rewrite(d, final.get(draft, draft.text), draft.path) for d, draft in drafts.items()]
    rewrites = [r for r in rewrites if (r.text, r.path) != (r.document.text, r.document.path)]
    notes = [f"{old} is now {new}" for old, new in renaming.sonames.items()]
    notes += [f"{r.document.path} is now {r.path}" for r in rewrites if r.path != r.document.path]
    notes.append(f"minimum versions start again at {release.minver}")
    changes = (dataclasses.replace(change, line=None) for change in proposals.changes)
    return Result(changes, (), notes), rewrites


def _suffix(template: Template) -> str:
    name = TemplateName.of(template.path)
    return name.suffix if name else ""


def _reset(renaming: _Renaming, release: Release, templates: Sequence[Template]) -> Edits:
    edits = Edits()
    for template in templates:
        for document in template.documents:
            for row, line in enumerate(document.lines):
                if not isinstance(line, Spec) and renaming.line(line) != line:
                    edits.replace(Place(document, row), renaming.line(line))
        for section in _affected(renaming, template):
            for entry in section.entries:
                spec = entry.spec._replace(minver=release.minver)
                edits.replace(entry.place, *(() if spec.missing else (spec,)))
    return edits


def _affected(renaming: _Renaming, template: Template) -> Iterator[Section]:
    for soname, section in template.sections.items():
        if soname in renaming.sonames or renaming.packages:
            yield section


def _refuse_shared(
    edited: Mapping[Document, str], templates: Sequence[Template], request: Request
) -> None:
    ours = {os.path.realpath(template.path) for template in templates}
    for document in edited if request.source.exists else ():
        for path in request.source.includers.get(os.path.realpath(document.path), ()):
            if os.path.realpath(path) not in ours:
                raise SymtoolError(
                    f"{path} includes it too; give each package a copy", document.path
                )
