"""Finds a package's symbols files under their former names, and what they are to be called."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from symtool.model.build import Build
from symtool.model.names import PACKAGE, conventional_package, replace_package
from symtool.project import pairing, served
from symtool.project.project import Project
from symtool.project.source import Source, TemplateName
from symtool.project.symbols_file import header_package
from symtool.reader.lines import Alternative, Field, Header, Include, Line
from symtool.reader.template import Template
from symtool.reconciler.proposals import libraries
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.system.text import shared_start
from symtool.writer.served import Served


class Renaming(NamedTuple):
    package: str
    # Each package name that is out of date, and each SONAME, with its successor.
    packages: Mapping[str, str]
    sonames: Mapping[str, str]
    # The same for -dev packages, which have no symbols file to rename.
    development: Mapping[str, str] = MappingProxyType({})

    def line(self, line: Line, files: Mapping[str, str]) -> Line:
        """Return the line with the new names. `files` has every renamed package, for includes."""
        if isinstance(line, Header):
            return Header(self.sonames.get(line.soname, line.soname), self._text(line.dependency))
        if isinstance(line, Alternative):
            return Alternative(self._text(line.dependency))
        if isinstance(line, Field):
            return Field(line.name, self._text(line.value))
        return line._replace(path=path(line.path, files)) if isinstance(line, Include) else line

    def _text(self, text: str) -> str:
        for old, new in (*self.packages.items(), *self.development.items()):
            text = replace_package(text, old, new)
        return text


def path(old: str, packages: Mapping[str, str]) -> str:
    folder, name = os.path.split(old)
    owner, symbols, rest = name.partition(".symbols")
    is_renamed = symbols and owner in packages
    return os.path.join(folder, packages[owner] + symbols + rest) if is_renamed else old


def owner_of(package: str, owners: Mapping[str, str], project: Project) -> str:
    """Return the package name on the package's files, or "" for a file outside debian/."""
    if not project.template:
        return owners.get(package, package)
    file = project.options.path or ""
    named = TemplateName.of(file) if Source.around(file) else None
    return (project.source.owner_of(named) if named and named.is_template else None) or ""


def files_of(package: str, owner: str, project: Project) -> list[Served]:
    """Return the package's files, for every architecture."""
    if project.template and not owner:
        return [served.as_served(project, package, project.template)]
    files = served.files_of(project.source, owner)
    return [Served(package, project.load(file), arches) for file, arches in files.items()]


def former_owners(builds: Mapping[str, Sequence[Build]], project: Project) -> dict[str, str]:
    """Map each package that has no file to the name on the files that list its libraries."""
    heirs = defaultdict(list)
    for package, group in builds.items() if not project.template else ():
        built = [build for build in group if build.libraries]
        if built and not served.files_of(project.source, package):
            owner = _former_owner(package, built, project)
            # A package that is built keeps its files.
            if owner and owner not in builds:
                heirs[owner].append(package)
    # After a split, the files go to the package with the nearest name.
    return {max(group, key=partial(shared_start, owner)): owner for owner, group in heirs.items()}


def _former_owner(package: str, builds: Sequence[Build], project: Project) -> str | None:
    source = project.source
    named = source.templates() if source.exists else {}
    paths = pairing.orphan_paths(builds, project)
    # What such a symlink leads to may be left behind as well.
    names = filter(None, map(TemplateName.of, [*paths, *map(os.path.realpath, paths)]))
    owners = [name.package for name in names if name.package not in ("", *source.packages)]
    if not owners:
        # debian/control may still have the old name.
        built = [library.soname for library in builds[0].libraries if library.public]
        owners = [
            source.owner_of(name) or ""
            for path, name in named.items()
            if libraries.successors(
                [*project.load(path, checked=False).sections.keys() - built], built
            )
        ]
        if len(set(owners)) > 1:
            message = f"several files could be the earlier symbols file of {package}"
            raise SymtoolError(f"{message}; name the right one with -f")
    return max(owners, key=partial(shared_start, package), default=None)


def of(
    package: str,
    owner: str,
    builds: Sequence[Build],
    templates: Sequence[Template],
    moved: Set[str],
    project: Project,
) -> Renaming:
    """Work out a package's new names. `moved` are the SONAMEs that change their package."""
    built = {library.soname for build in builds for library in build.libraries}
    listed = {soname for template in templates for soname in template.sections}
    lost, added = sorted(listed - built - moved), sorted(built - listed - moved)
    sonames = libraries.successors(lost, added)
    if len(lost) == len(added) == 1 and builds[0].kind != "library":
        sonames = {lost[0]: added[0]}
    is_guess = (
        not project.options.package and builds[0].kind == "library" and not project.source.packages
    )
    for before, after in sonames.items():
        if is_guess and project.package_of(templates[0]) == conventional_package(before):
            package = conventional_package(after)
    former = _former_names(package, owner, templates[0], bool(sonames), project)
    development = _development_packages(templates, project.source)
    return Renaming(package, dict.fromkeys(former, package), sonames, development)


def _development_packages(templates: Sequence[Template], source: Source) -> dict[str, str]:
    """Map each -dev package in a field to its successor in debian/control, if it has one."""
    fields = (section.fields for template in templates for section in template.sections.values())
    named = {
        name for values in fields for text in values.values() for name in re.findall(PACKAGE, text)
    }
    current = grouped(source.packages, _without_version)
    gone = (name for name in named if name.endswith("-dev") and name not in source.packages)
    return {old: new[0] for old in gone if len(new := current[_without_version(old)]) == 1}


def _without_version(package: str) -> str:
    return re.sub(r"[-.]?[0-9]+", "", package)


def _former_names(
    package: str, owner: str, template: Template, has_new_soname: bool, project: Project
) -> list[str]:
    """Return the package's old names in the file's name and header. Either may be new already."""
    former = [owner] if owner and owner != package else []
    header = header_package(template)
    if header is None or header in (package, owner):
        return former
    # A header may point at another package on purpose.
    is_foreign = header in project.source.packages or not (
        former or has_new_soname or package.startswith(header)
    )
    return former if owner and is_foreign else [*former, header]
