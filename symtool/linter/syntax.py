"""Checks on how lines are written."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator

from symtool.cxx import subst
from symtool.cxx.demangle import spaced
from symtool.linter.base import Flaw, Severity, Subject, and_others
from symtool.model import architecture, dpkg
from symtool.model.names import node_of
from symtool.reader.deprecations import ALLOW_TAG, OLD_ALLOW_TAG, deprecations
from symtool.reader.entry import (
    ARCH_TAG_VALUES,
    ARCH_TAGS,
    Place,
    TemplateEntry,
    applies,
    arch_tags,
)
from symtool.reader.lines import Bad, Comment, Include, Line, Spec
from symtool.system.groups import grouped
from symtool.system.text import excerpt

_TAGS = (
    *("optional", "c++", "symver", "regex", *ARCH_TAGS, ALLOW_TAG, OLD_ALLOW_TAG),
    *("subst", "predicted", "confirmed"),
)
_ALIASES = {"cpp": "c++", "cxx": "c++", "c+": "c++", "architecture": "arch", "bits": "arch-bits"}
# Architectures that some versions of dpkg know and others do not.
_SOMETIME = ("avr32", "m32r", "tilegx", "powerpcspe", "arm64ilp32", "lpia", "kfreebsd-", "knetbsd-")


def syntax_errors(subject: Subject) -> Iterator[Flaw]:
    for message, place in subject.template.problems:
        line = place.document.lines[place.row]
        if isinstance(line, Include) and subject.source and line.path in subject.source.rules:
            yield Flaw(f"{message}; debian/rules may make it", place, severity="warning")
        else:
            yield Flaw(message, place)


def misread_whitespace(subject: Subject) -> Iterator[Flaw]:
    for document in subject.template.documents:
        causes = document.dpkg_misreadings
        for misreading, misread in grouped(causes, causes.__getitem__).items():
            good = (row for row in misread if not isinstance(document.lines[row], Bad))
            fix = {Place(document, row): (document.lines[row],) for row in good}
            message = f"stock dpkg-gensymbols misreads {misreading}{and_others(len(misread))}"
            severity: Severity | None = "warning" if misreading == "trailing whitespace" else None
            yield Flaw(message, Place(document, misread[0]), fix, severity)


def ignored_text(subject: Subject) -> Iterator[Flaw]:
    for place, line in subject.lines():
        if message := place.document.ignored.get(place.row):
            yield Flaw(message, place)
        elif isinstance(line, Comment) and re.match(r"#include\s*(['<\"]|\S+$)", line.text):
            yield Flaw('this is a comment to dpkg; an include reads #include "FILE"', place)
    for place in subject.template.loops:
        yield Flaw("dpkg skips this include: the file is already being read", place)


def _distinct_tags(subject: Subject) -> Iterator[tuple[str, str | None, Place, str]]:
    places: dict[tuple[str, str | None], list[Place]] = defaultdict(list)
    for place, line in subject.lines():
        for tag in line.tags if isinstance(line, Spec | Include) else ():
            places[tag].append(place)
    for (name, value), uses in places.items():
        yield name, value, uses[0], and_others(len(uses))


def mistyped_tags(subject: Subject) -> Iterator[Flaw]:
    """Report the tags that resemble a real one. Any other unknown tag is legal."""
    for name, value, place, others in _distinct_tags(subject):
        if name in ARCH_TAG_VALUES and value is not None and value not in ARCH_TAG_VALUES[name]:
            allowed = " or ".join(ARCH_TAG_VALUES[name])
            yield Flaw(f"{name} must be {allowed}, not {excerpt(value)}{others}", place)
        elif typo := tag_typo(name):
            yield Flaw(typo + others, place)


def tag_typo(name: str) -> str:
    """Return what is wrong with a tag that resembles a real one, or "" for any other."""
    if name in _TAGS:
        return ""
    words = re.split(r"[\s,;:=]+", name.lower())
    if len(words) > 1 and set(words) & set(_TAGS):
        return f"{excerpt(name)} is one unknown tag; separate tags with '|'"
    near = difflib.get_close_matches(name.lower()[:40], _TAGS, 1, 0.72)
    meant = _ALIASES.get(name.lower()) or next(iter(near), "")
    return meant and f"dpkg ignores the tag {excerpt(name)}; did you mean '{meant}'?"


def unknown_architectures(subject: Subject) -> Iterator[Flaw]:
    reported: set[str] = set()
    for name, value, place, others in _distinct_tags(subject):
        listed = architecture.split_list(value or "") if name == "arch" else []
        if len({item.startswith("!") for item in listed}) > 1:
            message = "the list mixes names with and without '!', so it also includes all others"
            yield Flaw(message + others, place, severity="warning")
        for arch in {item.removeprefix("!") for item in listed} - reported:
            reported.add(arch)
            if not architecture.is_known(arch) and not arch.startswith(_SOMETIME):
                near = difflib.get_close_matches(arch[:40], architecture.KNOWN, 1)
                hint = f"; did you mean '{near[0]}'?" if near else ""
                yield Flaw(f"{excerpt(arch)} is not a Debian architecture{hint}", place)


def unmatchable_entries(subject: Subject) -> Iterator[Flaw]:
    for entry in subject.entries():
        if not entry.spec.missing and (cause := _why_unmatchable(entry)):
            yield Flaw(f"{excerpt(entry.name)} can match nothing: {cause}", entry.place)


def _why_unmatchable(entry: TemplateEntry) -> str:
    name = entry.name
    if entry.kind == "symver":
        return f"(symver) takes the version node alone, {node_of(name)}" if "@" in name else ""
    if entry.kind == "generic":
        return ""
    if "@" not in name:
        return "it has no @Base or @VERSION"
    if entry.kind == "c++" and name.startswith("_Z"):
        return "(c++) takes a demangled name"
    if entry.kind == "exact" and ("::" in name or name.startswith('"')):
        return "a quoted or demangled name needs the tag (c++)"
    placeholders = [match[2] for match in subst.PLACEHOLDER.finditer(name)] if "{" in name else []
    if entry.has("subst"):
        unknown = [word for word in placeholders if word not in subst.TYPES]
        return f"{{{unknown[0]}}} is not a known placeholder" if unknown else ""
    return "its placeholder needs the tag (subst)" if set(placeholders) & set(subst.TYPES) else ""


def shadowed_entries(subject: Subject) -> Iterator[Flaw]:
    repeated: dict[Place, tuple[Line, ...]] = {}
    for section in subject.template.sections.values():
        for entry, earlier in section.overrides.items():
            name, where = excerpt(entry.name), f"{entry.place.file}:{entry.place.line}"
            if _leaves_architectures_out(entry, earlier):
                message = f"dpkg keeps only the last line for {name} ({where}), whatever the tags"
                yield Flaw(message, earlier.place, severity="error")
            elif earlier.document is not entry.document or earlier.row == entry.row:
                # Overriding an included line is a documented use.
                continue
            elif earlier.spec == entry.spec:
                repeated[entry.place] = ()
            else:
                yield Flaw(f"{name} is overridden by {where}", earlier.place)
    if repeated:
        # Running a file through c++filt leaves one of these for every constructor.
        message = f"a harmless repeat of an earlier line{and_others(len(repeated))}"
        yield Flaw(message, next(iter(repeated)), repeated, "info")


def _leaves_architectures_out(entry: TemplateEntry, earlier: TemplateEntry) -> bool:
    """Whether the later line takes away architectures that the earlier one was meant to keep."""
    if arch_tags(entry.tags) in ((), arch_tags(earlier.tags)):
        return False
    before, after = (set(filter(e.applies, architecture.KNOWN)) for e in (earlier, entry))
    is_override = entry.document is not earlier.document and not entry.inherited and before & after
    # Tags that contradict those of their include leave a line in force nowhere.
    is_void = not before and any(applies(earlier.spec.tags, arch) for arch in architecture.KNOWN)
    return not is_override and not is_void and not (before and before <= after)


def deprecated_syntax(subject: Subject) -> Iterator[Flaw]:
    found = (old for document in subject.template.documents for old in deprecations(document))
    for message, uses in grouped(found, lambda old: old.message).items():
        fix = {old.place: (old.replacement,) for old in uses}
        severity: Severity | None = "error" if uses[0].is_dropped else None
        yield Flaw(message + and_others(len(uses)), uses[0].place, fix, severity)


def dpkg_specific(subject: Subject) -> Iterator[Flaw]:
    for message, place in subject.template.unfilled_placeholders():
        yield Flaw(message, place, severity="error")
    demangled = (e for e in subject.entries() if e.kind == "c++" and not e.spec.missing)
    if unspaced := [entry for entry in demangled if spaced(entry.name) != entry.name]:
        message = (
            f"dpkg {dpkg.SPACED_BRACKETS} and later match '> >', never '>>'"
            f"{and_others(len(unspaced))}; there, 'symtool update' writes what every dpkg reads"
        )
        fails = dpkg.has(dpkg.SPACED_BRACKETS) and not all(e.is_optional for e in unspaced)
        yield Flaw(message, unspaced[0].place, severity="error" if fails else None)
