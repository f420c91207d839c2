"""Libraries that have moved from one package to another, as in a split or a merge."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.model.build import Build
from symtool.project import served
from symtool.project.project import Project
from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Header
from symtool.reader.template import Template
from symtool.reconciler.proposals.libraries import successors
from symtool.system.errors import SymtoolError
from symtool.writer.served import Served


class Move(NamedTuple):
    # The files that describe the library now, and the name that they go by.
    files: Sequence[Served]
    owner: str
    soname: str
    package: str
    new_soname: str


def find(
    project: Project, builds: Mapping[str, Sequence[Build]], owners: Mapping[str, str]
) -> list[Move]:
    """Return the libraries that moved. `owners` maps a package to the old name on its files."""
    source = project.source
    built = {
        package: {lib.soname for build in group for lib in build.libraries if lib.public}
        for package, group in builds.items()
        if all(build.lists_exports for build in group)
    }
    if project.options.file or not source.packages or not any(built.values()):
        return []

    def files(owner: str) -> list[Served]:
        read = served.files_of(source, owner).items()
        return [Served(owner, project.load(path, checked=False), arches) for path, arches in read]

    def differences(owner: str, sonames: set[str]) -> tuple[list[str], list[str]]:
        """Return the SONAMEs that the files list in vain, and those that they lack.

        A SONAME that has merely changed is in neither list.
        """
        listed = {soname for file in files(owner) for soname in file.template.sections}
        lost, added = sorted(listed - sonames), sorted(sonames - listed)
        kept = successors(lost, added)
        return [s for s in lost if s not in kept], [s for s in added if s not in kept.values()]

    compared = {p: differences(owners.get(p, p), sonames) for p, sonames in built.items()}
    added = {soname: package for package, (_, new) in compared.items() for soname in new}
    if not added:
        return []
    lost = {soname: owners.get(p, p) for p, (gone, _) in compared.items() for soname in gone}
    for owner in set(source.orphans().values()) - set(owners.values()):
        lost |= dict.fromkeys(differences(owner, set())[0], owner)
    pairs = {soname: soname for soname in lost if soname in added}
    pairs |= successors(sorted(lost.keys() - pairs), sorted(added.keys() - pairs))
    return [
        Move(files(lost[old]), lost[old], old, added[new], new)
        for old, new in sorted(pairs.items())
    ]


def rows_of(template: Template, soname: str) -> Iterator[Place]:
    """Yield the library's lines in the file itself, from the comments above its header on."""
    root, section = template.root, template.sections[soname]
    foreign = (s for s in template.sections.values() if s.header.document is not root)
    if section.header.document is not root or any(foreign):
        message = f"{soname} has moved to another package, but an included file has a header"
        raise SymtoolError(f"{message}; move its lines by hand", template.path)
    current, comments = "", []
    for row, line in enumerate(root.lines):
        comments.append(Place(root, row))
        if not isinstance(line, Comment):
            current = line.soname if isinstance(line, Header) else current
            yield from comments if current == soname else ()
            comments = []
    yield from comments if current == soname else ()
