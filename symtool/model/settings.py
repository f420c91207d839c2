"""What a maintainer has decided once, in debian/symtool.toml. docs/settings.md is the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FORMAT_VERSION = 1
FILE_NAME = "symtool.toml"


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

    def as_toml(self) -> tuple[str, ...]:
        """The lines that record it."""
        keys = ("library", "change", "id", "release")
        given = (f"{key} = {_quoted(getattr(self, key))}" for key in keys if getattr(self, key))
        return ("[[accept]]", *given, f"reason = {_quoted(self.reason)}")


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


@dataclass(frozen=True)
class Settings:
    # "" where there is no file.
    path: str = ""
    source: PackageSettings = field(default_factory=PackageSettings)
    # Each already holds what it takes over from `source`.
    packages: Mapping[str, PackageSettings] = field(default_factory=dict)

    def of(self, package: str | None) -> PackageSettings:
        return self.packages.get(package or "", self.source)


def _quoted(text: str) -> str:
    def spelled(character: str) -> str:
        if character in '"\\':
            return f"\\{character}"
        # TOML has no way to write a stray byte.
        code = 0xFFFD if "\ud800" <= character <= "\udfff" else ord(character)
        return character if character.isprintable() else f"\\U{code:08X}"

    return f'"{"".join(map(spelled, text))}"'
