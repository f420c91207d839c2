"""Forms that dpkg has renamed, each with the line that every supported dpkg reads."""

from collections.abc import Iterator
from typing import NamedTuple

from symtool.model import dpkg
from symtool.reader.document import Document
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Field, Include, Spec, has_tag

ALLOW_TAG, OLD_ALLOW_TAG = "allow-internal", "ignore-blacklist"
GROUP_FIELD, OLD_GROUP_FIELD = "Allow-Internal-Symbol-Groups", "Ignore-Blacklist-Groups"


class Deprecation(NamedTuple):
    message: str
    place: Place
    replacement: Spec | Field | Include
    # Whether the installed dpkg no longer knows the old form.
    is_dropped: bool = False


def deprecations(document: Document) -> Iterator[Deprecation]:
    for row, line in document.unusual.items():
        place = Place(document, row)
        if isinstance(line, Field) and line.name == OLD_GROUP_FIELD:
            yield _renamed(OLD_GROUP_FIELD, GROUP_FIELD, place, line._replace(name=GROUP_FIELD))
        elif isinstance(line, Spec | Include) and has_tag(line.tags, OLD_ALLOW_TAG):
            tags = tuple((ALLOW_TAG if n == OLD_ALLOW_TAG else n, v) for n, v in line.tags)
            yield _renamed(OLD_ALLOW_TAG, ALLOW_TAG, place, line._replace(tags=tags))
        elif isinstance(line, Spec) and line.name.startswith("*@"):
            plain = TemplateEntry(line, document, row)
            spec = line._replace(name=plain.name, tags=plain.tags)
            yield Deprecation("*@VERSION is now (symver|optional)VERSION", place, spec)
        elif isinstance(line, Spec) and line.missing and "#DEPRECATED:" in document.texts[row]:
            yield Deprecation("#DEPRECATED: is now #MISSING:", place, line)


def _renamed(old: str, new: str, place: Place, line: Spec | Field | Include) -> Deprecation:
    is_dropped = dpkg.has(dpkg.NO_BLACKLIST_NAMES)
    consequence = f", and dpkg {dpkg.installed()} ignores the old name" if is_dropped else ""
    return Deprecation(f"{old} is now {new}{consequence}", place, line, is_dropped)
