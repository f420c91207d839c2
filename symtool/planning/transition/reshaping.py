"""Gives symbols files the names and the libraries that their packages now have."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from symtool.model import time64
from symtool.model.build import Build
from symtool.planning.transition import moves, renaming
from symtool.planning.transition.moves import Move
from symtool.planning.transition.renaming import Renaming
from symtool.project import grouping, served
from symtool.project.project import Project
from symtool.project.source import TemplateName
from symtool.reader.document import Document
from symtool.reader.entry import Place
from symtool.reader.lines import Line
from symtool.reader.template import Section, Template
from symtool.reconciler.edits import Edits
from symtool.reconciler.matching.view import Pairing
from symtool.system.errors import SymtoolError
from symtool.writer import edit, introduction
from symtool.writer.draft import Draft
from symtool.writer.rewrite import DELETED, Relink
from symtool.writer.served import Served

_Replaced = dict[Place, tuple[Line, ...]]


class Reshaping:
    """Renames and moves symbols files in memory. `draft` has the result, with the old symbols."""

    def __init__(self, project: Project, builds: Sequence[Build], keep_versions: bool) -> None:
        self._project = project
        self._links = _symlinks(project)
        self._builds = {
            package: [b for b in grouping.one_per_architecture(built) if b.lists_exports]
            for package, built in grouping.by_package(builds, project).items()
        }
        self._owners = renaming.former_owners(self._builds, project)
        self.moves = moves.find(project, self._builds, self._owners)
        self.renamings: dict[str, Renaming] = {}
        self._files: dict[str, list[Served]] = {}
        for package in list(self._builds):
            self._consider(package)
        if not self.renamings and not self.moves:
            message = "no symbols file here is for an earlier SONAME or name of these builds"
            raise SymtoolError(
                message if project.options.file else f"{message}; if one is, name it with -f"
            )
        self.releases = {
            package: project.release(package, self._builds.get(package, ()))
            for package in self._files
        }
        self.draft = self._reshaped() if keep_versions else self._restarted(self._reshaped())

    def holder_of(self, move: Move) -> str:
        """Return the package whose files lose the library."""
        heirs = (package for package, owner in self._owners.items() if owner == move.owner)
        return next(heirs, move.owner)

    def still_loaded(self, package: str) -> frozenset[str]:
        """Return the package's SONAMEs that programs which were built earlier go on loading."""
        moved = {move.soname for move in self.moves if move.soname == move.new_soname}
        renamed = self.renamings.get(package)
        if renamed and renamed.packages and not self._stands_in_for(package, renamed.packages):
            return frozenset(moved)
        listed = {soname for file in self._files[package] for soname in file.template.sections}
        return frozenset(moved | listed.difference(renamed.sonames if renamed else ()))

    def _stands_in_for(self, package: str, former: Collection[str]) -> bool:
        """Whether the package provides a former name, as a t64 one does on most architectures."""
        stanza = self._project.source.packages.get(package)
        provided = stanza.provides if stanza else ()
        return any(old in provided or time64.is_rename(old, package) for old in former)

    def pairings(self, package: str) -> list[Pairing]:
        pairings = []
        for build in filter(grouping.has_public_library, self._builds.get(package, ())):
            files = self._files[package]
            fitting = [file for file in files if build.architecture in file.architectures]
            if not fitting and len(files) > 1:
                message = f"no file of {package} is for {build.architecture}"
                raise SymtoolError(message, build.origin)
            file = (fitting or files)[0]
            file = file._replace(template=self.draft.current(file.template))
            pairings.append(
                Pairing(build, file.template, self.draft.is_architecture_specific(file))
            )
        return pairings

    def _consider(self, package: str) -> None:
        project, builds = self._project, self._builds[package]
        received = [move for move in self.moves if move.package == package]
        given = [move for move in self.moves if self.holder_of(move) == package]
        owner = renaming.owner_of(package, self._owners, project)
        files = renaming.files_of(package, owner, project)
        built = [build for build in builds if build.libraries]
        if files and built:
            moved = {move.new_soname for move in received} | {move.soname for move in given}
            templates = [file.template for file in files]
            renamed = renaming.of(package, owner, built, templates, moved, project)
            if renamed.sonames or renamed.packages:
                package = renamed.package
                self.renamings[package] = renamed
                self._builds[package] = builds
        if package in self.renamings or received or given:
            sonames = frozenset(library.soname for build in built for library in build.libraries)
            arches = {build.architecture for build in built}
            self._files[package] = [
                Served(package, template, served_on, sonames if arches & served_on else frozenset())
                for _, template, served_on, _ in files or self._new_files(package, received)
            ]

    def _new_files(self, package: str, received: Sequence[Move]) -> Iterator[Served]:
        """Yield an empty file for each file that the package's first library has lines in."""
        for file in received[0].files if received else ():
            name = TemplateName.of(file.template.path)
            suffix = f".{name.suffix}" if name and name.suffix else ""
            path = self._project.source.path(f"{package}.symbols{suffix}")
            yield file._replace(template=Template(Document(path, "")))

    def _reshaped(self) -> Draft:
        names = {old: new for r in self.renamings.values() for old, new in r.packages.items()}
        orphans = (f for m in self.moves if self.holder_of(m) not in self._files for f in m.files)
        files = [*(file for group in self._files.values() for file in group), *orphans]
        draft = Draft.of(served.with_others(self._project, files, names))
        replaced: _Replaced = {}
        # Other packages may include a file that gets a new name.
        for file in draft.served:
            replaced |= _renamed(file.template, Renaming(file.package, {}, {}), names)
        paths: dict[Document, str] = {}
        for package, renamed in self.renamings.items():
            for template in (file.template for file in self._files[package]):
                replaced |= _renamed(template, renamed, names)
                paths |= {d: renaming.path(d.path, names) for d in template.documents}
        received: dict[Document, list[str]] = defaultdict(list)
        for move in self.moves:
            self._move(move, names, replaced, received)
        texts = edit.apply(replaced, ())
        for document, blocks in received.items():
            pieces = (texts.get(document, document.text), *blocks)
            texts[document] = "".join(t if t.endswith("\n") or not t else f"{t}\n" for t in pieces)
        emptied = (document for document, text in texts.items() if not text)
        paths |= dict.fromkeys(emptied, DELETED)
        moved = {document: path for document, path in paths.items() if path != document.path}
        return draft.with_texts(texts, moved, list(self._relinks(names)))

    def _move(
        self,
        move: Move,
        names: Mapping[str, str],
        replaced: _Replaced,
        received: dict[Document, list[str]],
    ) -> None:
        renamed = Renaming(move.package, {move.owner: move.package}, {move.soname: move.new_soname})
        holding = [file for file in move.files if move.soname in file.template.sections]
        for receiver in self._files[move.package]:
            fitting = [file for file in holding if file.architectures & receiver.architectures]
            if len(fitting) > 1:
                message = f"{move.soname} has lines in several files, and {move.package} has one"
                raise SymtoolError(f"{message}; move them by hand", receiver.template.path)
            for template in (file.template for file in fitting):
                is_first = not receiver.template.root.texts and not received[receiver.template.root]
                rows = _rows_of(template, move.soname, with_introduction=is_first)
                edited = _renamed(template, renamed, names)
                others = (Place(template.root, row) for row in range(len(template.root.lines)))
                kept = {place: lines for place, lines in edited.items() if place in rows}
                kept |= {place: () for place in others if place not in rows}
                block = edit.apply(kept, ()).get(template.root, template.root.text)
                received[receiver.template.root].append(block)
        for template in (file.template for file in holding):
            is_emptied = template.sections.keys() <= {other.soname for other in self.moves}
            rows = _rows_of(template, move.soname, with_introduction=is_emptied)
            replaced |= dict.fromkeys(rows, ())

    def _restarted(self, draft: Draft) -> Draft:
        """Reset the minimum versions of the renamed and moved libraries, and of no others."""
        edits = Edits()
        for package, template, *_ in draft.served:
            renamed = self.renamings.get(package, Renaming(package, {}, {}))
            received = (move.new_soname for move in self.moves if move.package == package)
            sonames = {*renamed.sonames.values(), *received}
            for soname, section in template.sections.items():
                if renamed.packages or soname in sonames:
                    restart = _restart(section, self.releases[package].minver)
                    edits.include(restart, (package, soname))
        return draft.edited(edits, next(iter(self.releases.values())).version)

    def _relinks(self, names: Mapping[str, str]) -> Iterator[Relink]:
        for link, target in self._links.items():
            relink = Relink(link, renaming.path(link, names), renaming.path(target, names))
            if relink != (link, link, target):
                yield relink


def _rows_of(template: Template, soname: str, with_introduction: bool) -> set[Place]:
    """Return the library's lines, with or without the comment that `init` put at the top."""
    root = template.root
    opening = {
        Place(root, row) for row, line in root.unusual.items() if introduction.includes(line)
    }
    rows = set(moves.rows_of(template, soname))
    return rows | opening if with_introduction else rows - opening


def _renamed(template: Template, renamed: Renaming, names: Mapping[str, str]) -> _Replaced:
    return {
        Place(document, row): (new_line,)
        for document in template.documents
        for row, line in enumerate(document.lines)
        if (new_line := renamed.line(line, names)) != line
    }


def _restart(section: Section, minver: str) -> Edits:
    edits = Edits()
    for entry in section.entries:
        is_dropped = entry.spec.missing and not section.shadows(entry)
        edits.replace(entry.place, *(() if is_dropped else [entry.spec._replace(minver=minver)]))
    return edits


def _symlinks(project: Project) -> dict[str, str]:
    """Return the target of each symbols file that is a symlink.

    The targets are loaded here, so that they are known by their own names.
    """
    source = project.source
    links = list(filter(os.path.islink, source.symbols_files())) if source.exists else []
    for link in links:
        inside = os.path.relpath(os.path.realpath(link), os.path.realpath(source.debian))
        source.loader.document(source.path(inside))
    return {link: os.readlink(link) for link in links}
