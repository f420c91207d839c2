"""Checks on headers and fields, and on how a file fits its source package."""

import difflib
import os
import re
from collections.abc import Iterator

from symtool.linter.base import Flaw, Subject, and_others
from symtool.model.names import PACKAGE
from symtool.project.makeshlibs import foreign_headers
from symtool.project.source import Source
from symtool.reader.deprecations import GROUP_FIELD, OLD_GROUP_FIELD
from symtool.reader.lines import Alternative, Field, Header
from symtool.system.groups import grouped
from symtool.system.text import excerpt

DEVELOPMENT_FIELDS = ("Build-Depends-Package", "Build-Depends-Packages")
_FIELDS = (*DEVELOPMENT_FIELDS, GROUP_FIELD, OLD_GROUP_FIELD)
_MODULE = re.compile(r"-(dev|plugins?|mod|modules?|tests|dbd|fmt)-|^lib(pam|nss)-")
_RELATION = re.compile(
    rf"(?:{PACKAGE}|#PACKAGE#[a-z0-9+.-]*)(?::[a-z0-9-]+)? *"
    r"(?:#MINVER#|#CURVER#|\( *(?:<<|<=|=|>=|>>) *[^\s()]+ *\))?"
)


def invalid_dependencies(subject: Subject) -> Iterator[Flaw]:
    for place, line in subject.lines():
        if isinstance(line, Header | Alternative):
            relations = (part.strip() for part in re.split(r"[,|]", line.dependency))
            for relation in (r for r in relations if not _RELATION.fullmatch(r)):
                yield Flaw(
                    f"{excerpt(relation)} is not a package with #MINVER# or a version", place
                )


def invalid_dependency_ids(subject: Subject) -> Iterator[Flaw]:
    for section in subject.template.sections.values():
        last = len(section.dependencies) - 1
        wrong = [e for e in section.entries if int(e.spec.dependency or 0) > last >= 0]
        for number, uses in grouped(wrong, lambda entry: entry.spec.dependency).items():
            message = f"dependency id {number}, but {section.soname} has {last} '|' lines"
            yield Flaw(message + and_others(len(uses)), uses[0].place)


def repeated_headers(subject: Subject) -> Iterator[Flaw]:
    seen = set()
    for place, line in subject.lines():
        if isinstance(line, Header):
            if (place.document, line.soname) in seen:
                yield Flaw(f"this second header for {line.soname} overrides the first", place)
            seen.add((place.document, line.soname))


def unknown_fields(subject: Subject) -> Iterator[Flaw]:
    for place, line in subject.lines():
        if isinstance(line, Field) and line.name not in _FIELDS:
            near = difflib.get_close_matches(line.name[:60], _FIELDS, 1)
            hint = f"; did you mean '{near[0]}'?" if near else ""
            yield Flaw(f"dpkg knows no field {excerpt(line.name)}{hint}", place)


def package_placeholder(subject: Subject) -> Iterator[Flaw]:
    for place, line in subject.lines():
        if (
            isinstance(line, Field)
            and line.name in DEVELOPMENT_FIELDS
            and "#PACKAGE#" in line.value
        ):
            yield Flaw("#PACKAGE# is the library package; name the -dev package in full", place)


def missing_development_package(subject: Subject) -> Iterator[Flaw]:
    source, package = subject.source, subject.package
    known = source.development_package(package) if source and package else None
    for section in subject.template.sections.values():
        if section.fields.keys().isdisjoint(DEVELOPMENT_FIELDS):
            last = section.preamble[-1]
            lines = (last.document.lines[last.row], Field(DEVELOPMENT_FIELDS[0], known or ""))
            fix = {last: lines} if known and last.document is subject.template.root else None
            yield Flaw(
                f"{section.soname} has no {DEVELOPMENT_FIELDS[0]} field", section.header, fix
            )


def dependency_on_other_package(subject: Subject) -> Iterator[Flaw]:
    if subject.source and subject.package:
        for section, message in foreign_headers(subject.template, subject.package, subject.source):
            yield Flaw(message, section.header)


def orphan_file(subject: Subject) -> Iterator[Flaw]:
    source = subject.source
    if source and source.path(subject.template.path.rpartition("/")[2]) in source.orphans():
        message = "debian/control has no package of this name, so no build reads the file"
        if any(os.path.exists(source.path(f"control.{ending}")) for ending in ("in", "m4")):
            yield Flaw(f"{message}, unless it makes another debian/control", None, None, "warning")
        else:
            yield Flaw(message, None)


def no_library(subject: Subject) -> Iterator[Flaw]:
    stanza = subject.stanza
    if stanza and stanza.architectures == "all":
        yield Flaw(f"{stanza.name} is 'Architecture: all', so it has no shared library", None)
    elif not subject.template.sections and not subject.template.problems:
        yield Flaw("the file names no library", None, severity="warning")


def packages_without_file(source: Source) -> Iterator[str]:
    """Yield the packages that are named like a shared library's and have no symbols file."""
    covered = set(map(source.owner_of, (source.symbols_files() | source.originals).values()))
    # debian/rules may make a file for any package.
    sources = (name for name in source.symbols_files().values() if name.suffix == "in")
    has_unowned_source = any(source.owner_of(name) not in source.packages for name in sources)
    if has_unowned_source or re.search(r"\$\S*\.symbols\b", source.rules):
        return
    for name, stanza in source.packages.items():
        is_library = re.fullmatch(r"lib.*[0-9](?:[a-z]|t64|v5)?", name) and not _MODULE.search(name)
        if is_library and stanza.architectures != "all" and name not in covered:
            yield name
