"""What a maintainer has decided once, in debian/symtool.toml. docs/settings.md is the format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

FORMAT_VERSION = 3
FILE_NAME = "symtool.toml"
ALLOWANCE_KEYS = ("rule", "symbol", "type", "header", "node")


@dataclass(frozen=True, slots=True, kw_only=True)
class Acceptance:
    """Consent to one change of one library's types. `library` and `id` identify the change."""

    library: str
    id: str
    reason: str
    # The change in words, for the reader.
    change: str = ""
    # The first version of the package that has the change.
    release: str = ""
    line: int | None = field(default=None, compare=False)

    @property
    def table(self) -> dict[str, str]:
        keys = ("library", "change", "id", "release")
        given = {key: getattr(self, key) for key in keys if getattr(self, key)}
        return {key: _as_unicode(text) for key, text in {**given, "reason": self.reason}.items()}

    def as_toml(self) -> tuple[str, ...]:
        """The lines that record it."""
        return ("[[accept]]", *as_toml(self.table))


@dataclass(frozen=True, slots=True)
class Allowance:
    """A standing decision: an [[allow]] table. `globs` has some of ALLOWANCE_KEYS."""

    reason: str
    globs: Mapping[str, str]

    def covers(self, names: Mapping[str, Sequence[str]]) -> bool:
        """Whether each glob matches one of the names that a finding has for its key."""
        return all(
            any(fnmatchcase(name, glob) for name in names[key] if name)
            for key, glob in self.globs.items()
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class PackageSettings:
    """What holds for one binary package, or for all of them."""

    # As paths from the current directory.
    headers: tuple[str, ...] = ()
    cflags: str = ""
    predict: bool = False
    targets: tuple[str, ...] = ()
    mark_optional: bool = False
    mark_private: bool = False
    ignore_checks: tuple[str, ...] = ()
    accept: tuple[Acceptance, ...] = ()
    allow: tuple[Allowance, ...] = ()


@dataclass(frozen=True)
class Settings:
    # "" where there is no file.
    path: str = ""
    for_upload: bool = False
    # The keys that stand at its top.
    keys: frozenset[str] = frozenset()
    source: PackageSettings = field(default_factory=PackageSettings)
    # Each already holds what it takes over from `source`.
    packages: Mapping[str, PackageSettings] = field(default_factory=dict)

    def of(self, package: str | None) -> PackageSettings:
        return self.packages.get(package or "", self.source)


def as_toml(table: Mapping[str, str | int | Sequence[str]]) -> list[str]:
    return [f"{key} = {_spelled(value)}" for key, value in table.items()]


def _spelled(value: str | int | Sequence[str]) -> str:
    if isinstance(value, int):
        return str(value).lower()
    if not isinstance(value, str):
        return f"[{', '.join(map(_spelled, value))}]"
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in escaped) + '"'


def _as_unicode(text: str) -> str:
    """Replace each stray byte, which TOML has no way to write."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)
