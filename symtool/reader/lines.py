"""What one line of a symbols file says."""

from typing import NamedTuple

Tag = tuple[str, str | None]
Tags = tuple[Tag, ...]
CPP: Tags = (("c++", None),)


class Spec(NamedTuple):
    """A symbol or pattern. `missing` is the version in a #MISSING: marker."""

    name: str
    minver: str
    tags: Tags = ()
    quote: str = ""
    dependency: str = ""
    missing: str = ""

    def __str__(self) -> str:
        name = f"{format_tags(self.tags)}{self.quote}{self.name}{self.quote}"
        line = f" {name if self.tags else self.name} {self.minver}"
        if self.dependency:
            line += f" {self.dependency}"
        return f"#MISSING: {self.missing}#{line}" if self.missing else line


class Header(NamedTuple):
    soname: str
    dependency: str

    def __str__(self) -> str:
        return f"{self.soname} {self.dependency}"


class Alternative(NamedTuple):
    dependency: str

    def __str__(self) -> str:
        return f"| {self.dependency}"


class Field(NamedTuple):
    name: str
    value: str

    def __str__(self) -> str:
        return f"* {self.name}: {self.value}"


class Include(NamedTuple):
    path: str
    tags: Tags

    def __str__(self) -> str:
        return f'{format_tags(self.tags)}#include "{self.path}"'


class Comment(NamedTuple):
    """A comment, or a blank line when `text` is empty."""

    text: str

    def __str__(self) -> str:
        return self.text


class Skipped(NamedTuple):
    """A line that dpkg drops with a warning, and that cannot hide a loss."""

    cause: str


class Bad(NamedTuple):
    """A line that cannot be understood. It is kept, so that all of them can be reported."""

    cause: str
    is_prose: bool = False


Line = Spec | Header | Alternative | Field | Include | Comment | Skipped | Bad


def format_tags(tags: Tags) -> str:
    parts = [name if value is None else f"{name}={value}" for name, value in tags]
    return f"({'|'.join(parts)})" if parts else ""


def has_tag(tags: Tags, name: str) -> bool:
    return any(tag == name for tag, _ in tags)


def merge_tags(tags: Tags, overrides: Tags) -> Tags:
    """Return both sets of tags. A repeated tag keeps its first position and its last value."""
    return tuple(dict((*tags, *overrides)).items())


def drop_tags(tags: Tags, *names: str) -> Tags:
    return tuple(tag for tag in tags if tag[0] not in names)


def demangled_line(spec: Spec, name: str) -> Spec:
    quote = "'" if '"' in name else '"'
    return spec._replace(name=name, tags=merge_tags(CPP, spec.tags), quote=quote)


def mangled_line(spec: Spec, symbol: str) -> Spec:
    return spec._replace(name=symbol, tags=drop_tags(spec.tags, "c++"), quote="")
