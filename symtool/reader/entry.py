"""A symbol line in its context: the file that holds it and the tags it inherits."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from symtool.model import architecture, version
from symtool.reader.document import Document
from symtool.reader.lines import Spec, Tags, has_tag, merge_tags

ARCH_TAGS = ("arch", "arch-bits", "arch-endian")
ARCH_TAG_VALUES = {"arch-bits": ("32", "64"), "arch-endian": ("little", "big")}
# The tag of a pattern for what --predict cannot name on the architectures that were not built.
UNPREDICTABLE = ("optional", "unpredictable")
MatchKind = Literal["exact", "c++", "symver", "generic"]


class Place(NamedTuple):
    document: Document
    row: int

    @property
    def file(self) -> str:
        return self.document.path

    @property
    def line(self) -> int:
        return self.row + 1


class TemplateEntry:
    """A symbol line. `spec` is the line as written, and `name` and `tags` are what it means."""

    __slots__ = ("document", "inherited", "kind", "name", "row", "spec", "tags")

    def __init__(self, spec: Spec, document: Document, row: int, inherited: Tags = ()) -> None:
        self.spec = spec
        self.document = document
        self.row = row
        self.inherited = inherited
        self.name = spec.name
        self.tags = merge_tags(inherited, spec.tags) if inherited else spec.tags
        if spec.name.startswith("*@"):
            self.name = spec.name[2:]
            implied = ((tag, None) for tag in ("symver", "optional") if not self.has(tag))
            self.tags = (*self.tags, *implied)
        self.kind: MatchKind = _kind(self.tags) if self.tags else "exact"

    @property
    def place(self) -> Place:
        return Place(self.document, self.row)

    @property
    def is_optional(self) -> bool:
        return self.has("optional")

    @property
    def is_symver_or_regex(self) -> bool:
        """Whether it can match unrelated symbols, so that the loss of one can go unnoticed."""
        return self.kind in ("symver", "generic")

    @property
    def flattened(self) -> Spec:
        """The line as dpkg prints it in a template: with every tag spelled out."""
        spec = self.spec
        if self.tags is spec.tags:
            return spec
        return spec._replace(name=spec.name if spec.tags else self.name, tags=self.tags)

    def replaced_by(self, spec: Spec) -> "TemplateEntry":
        """Return the entry that `spec` would be if it stood in this line's place."""
        return TemplateEntry(spec, self.document, self.row, self.inherited)

    def has(self, tag: str) -> bool:
        return has_tag(self.tags, tag)

    def applies(self, arch: str) -> bool:
        return not self.tags or applies(self.tags, arch)

    def name_on(self, arch: str) -> str:
        if "{" in self.name and self.has("subst"):
            # Few files need it, and importing it would slow every start of the drop-in.
            from symtool.cxx import subst

            return subst.expand(self.name, arch, self.document.distribution)
        return self.name


@lru_cache(maxsize=1024)
def _kind(tags: Tags) -> MatchKind:
    is_cpp, is_symver = has_tag(tags, "c++"), has_tag(tags, "symver")
    if has_tag(tags, "regex") or (is_cpp and is_symver):
        return "generic"
    return "c++" if is_cpp else "symver" if is_symver else "exact"


@lru_cache(maxsize=8192)
def applies(tags: Tags, arch: str) -> bool:
    names, bits, endian = map(dict(tags).get, ARCH_TAGS)
    if names is not None and not architecture.in_list(arch, names):
        return False
    if (bits is None and endian is None) or (traits := architecture.traits(arch)) is None:
        return True
    return bits in (None, traits.bits) and endian in (None, traits.endian)


def arch_tags(tags: Tags) -> Tags:
    return tuple(tag for tag in tags if tag[0] in ARCH_TAGS)


def listed_architectures(tags: Tags) -> list[str]:
    """Return the words of the arch= tag, as they are written."""
    return architecture.split_list(dict(tags).get("arch") or "")


def above_version(entries: Iterable[TemplateEntry], current: str) -> list[TemplateEntry]:
    """Return the entries whose minimum version dpkg silently lowers to `current`."""
    live = [entry for entry in entries if not entry.spec.missing]
    future = {v for v in {entry.spec.minver for entry in live} if version.compare(v, current) > 0}
    return [entry for entry in live if entry.spec.minver in future]
