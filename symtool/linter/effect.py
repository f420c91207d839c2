"""Checks for lines and files that have no effect on what a package ships."""

import difflib
import os
import re
from collections.abc import Iterator

from symtool.linter.base import Flaw, Subject
from symtool.linter.headers import DEVELOPMENT_FIELDS
from symtool.model import architecture
from symtool.model.names import PACKAGE
from symtool.project.source import Source, TemplateName
from symtool.reader.entry import Place
from symtool.reader.lines import Alternative, Field
from symtool.reader.template import Section
from symtool.system.text import excerpt
from symtool.writer.generated import SUFFIX


def unknown_development_packages(subject: Subject) -> Iterator[Flaw]:
    source = subject.source
    if not source or not subject.stanza:
        return
    known = {*source.packages, *(name for p in source.packages.values() for name in p.provides)}
    for place, line in subject.lines():
        if isinstance(line, Field) and line.name in DEVELOPMENT_FIELDS and "#" not in line.value:
            # A list may go on naming a former package, for the sources that still ask for it.
            is_list = line.name == DEVELOPMENT_FIELDS[1]
            if known.isdisjoint(re.split(r"[,\s]+", line.value) if is_list else [line.value]):
                meant = source.development_package(subject.stanza.name)
                hint = f"; did you mean '{meant}'?" if meant else ""
                if not is_list and "," in line.value:
                    hint = f"; a list goes in {DEVELOPMENT_FIELDS[1]}"
                yield Flaw(f"debian/control has no package {excerpt(line.value)}{hint}", place)


def unversioned_dependencies(subject: Subject) -> Iterator[Flaw]:
    """Report a dependency without #MINVER#, unless it is virtual or has a fixed version."""
    for section in subject.template.sections.values():
        used = {e.spec.dependency for e in section.entries if e.spec.minver.strip("0~")}
        for number, place in _dependency_lines(section).items():
            dependency = section.dependencies[number].strip()
            is_bare = dependency in ("#PACKAGE#", subject.package) or (
                not subject.stanza and not number and re.fullmatch(PACKAGE, dependency)
            )
            if is_bare and (str(number) if number else "") in used:
                message = f"minimum versions have no effect; write #MINVER# after {dependency}"
                yield Flaw(message, place)


def unused_alternatives(subject: Subject) -> Iterator[Flaw]:
    includers = subject.source.includers if subject.source else {}
    for section in subject.template.sections.values():
        used = {int(entry.spec.dependency or 0) for entry in section.entries}
        for number, place in _dependency_lines(section).items():
            # Another file that includes this line may have the symbols for it.
            readers = includers.get(os.path.realpath(place.file), ())
            is_alone = {p.removesuffix(SUFFIX) for p in readers} <= {subject.template.path}
            if number and number not in used and is_alone:
                yield Flaw(f"this line has no effect: no symbol has its id, {number}", place)


def _dependency_lines(section: Section) -> dict[int, Place]:
    """Return the header in force and the '|' lines after it, by dependency id."""
    after = section.preamble[section.preamble.index(section.header) :]
    alternatives = (at for at in after if isinstance(at.document.lines[at.row], Alternative))
    return dict(
        zip(range(len(section.dependencies)), [section.header, *alternatives], strict=False)
    )


def unread_files(source: Source) -> Iterator[tuple[str, str | None, str]]:
    """Yield the path, package and cause for each package's file that no build reads."""
    for path, name in source.symbols_files().items():
        package = source.owner_of(name)
        if package in source.packages and not source.has_other_use(path):
            assert package
            if cause := _why_unread(path, name, package, source):
                yield path, package, cause


def files_read(source: Source) -> dict[str, list[str]]:
    """Map each usual file to those that builds read instead, where debian/rules passes -I."""
    read: dict[str, dict[str, None]] = {}
    for package, stanza in source.packages.items() if "-I" in source.rules else ():
        for arch in filter(stanza.builds_on, architecture.KNOWN):
            if usual := source.usual_template(package, arch):
                read.setdefault(usual, {})[source.template(package, arch) or usual] = None
    return {usual: list(paths) for usual, paths in read.items()}


def _why_unread(path: str, name: TemplateName, package: str, source: Source) -> str:
    stanza = source.packages[package]
    if not name.is_template:
        # Any other ending may be a backup, or the input of a generated file.
        near = difflib.get_close_matches(name.suffix, architecture.KNOWN, 1, 0.75)
        if near or architecture.is_known(name.suffix):
            return f"{excerpt(name.suffix)} is not an architecture, so no build reads the file"
        return ""
    is_architecture = architecture.traits(name.suffix) is not None
    arches = [name.suffix] if is_architecture else architecture.KNOWN
    built = list(filter(stanza.builds_on, arches))
    chosen = {source.template(package, arch) for arch in built}
    # A file for an operating system may be for an architecture that we do not list.
    is_for_system = name.suffix and path == source.template(package, f"{name.suffix}-amd64")
    is_usual = any(path == source.usual_template(package, arch) for arch in built)
    if path in chosen or is_for_system or is_usual or stanza.architectures == "all":
        return ""
    if not built:
        # With no ending, it may be for an architecture that we do not list.
        return (
            name.suffix and f"{package} is not built on {name.suffix}, so no build reads the file"
        )
    if not name.package and name.suffix:
        return f"dh_makeshlibs never reads this name; it reads PACKAGE.symbols.{name.suffix}"
    others = " or ".join(sorted(os.path.basename(other) for other in chosen if other))
    return f"every build of {package} reads {others} instead" if others and not name.suffix else ""
