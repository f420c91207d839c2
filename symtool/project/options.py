"""A command's options. Its keywords override debian/symtool.toml, which overrides the defaults."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

from symtool.model import architecture, names, version
from symtool.model.build import Build
from symtool.model.changes import UpdateOptions
from symtool.model.settings import PackageSettings
from symtool.project.symbols_file import SymbolsFile
from symtool.reader.document import Document
from symtool.scanner.scanning import ErrorHandler
from symtool.system.errors import SymtoolError

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Builds = Path | Build | Iterable[Path | Build]
File = SymbolsFile | Path
Words = str | Iterable[str]
# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Options:
    """The settings decide a switch that is None. One that a command lacks stays False."""

    file: str | Document | None = None
    # None stands for the source package's trees, or else its last build.
    builds: Sequence[str | Build] | None = None
    package: str | None = None
    version: str | None = None
    architecture: str | None = None
    minver: str | None = None
    baseline: Sequence[str | Build] = ()
    baseline_from_apt: bool = False
    used_by: Sequence[str] = ()
    users_from_apt: bool = False
    for_upload: bool | None = False
    strict: bool = False
    suite: str | None = None
    headers: Sequence[str] = ()
    baseline_headers: Sequence[str] = ()
    cflags: str = ""
    require_headers: bool = False
    predict: bool | None = False
    targets: Sequence[str] = ()
    accept_removals: bool = False
    prune: bool = False
    subst: bool = False
    mark_optional: bool | None = False
    mark_private: bool | None = False
    mark_existing: bool = False
    # Whether `file` is one that the command may have to create.
    may_create: bool = False
    # Whether a release was named as apt:NAME. The headers that it includes are then fetched too.
    is_from_apt: bool = False
    # Whether whole sources are compared, so that a library with no baseline may be new.
    has_whole_baseline: bool = False
    # A package build must not write to the home directory.
    keeps_cache: bool = True
    # The folder that holds debian/.
    source_dir: str | None = None
    jobs: int = 1
    on_progress: Progress | None = None
    on_error: ErrorHandler | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **implied: Any) -> "Options":
        """Takes a public function's `locals()`, so that none of its keywords can be forgotten."""
        return cls().updated({**arguments, **implied})

    def updated(self, arguments: Mapping[str, Any]) -> "Options":
        given = {f.name: arguments[f.name] for f in fields(self) if f.name in arguments}
        for name, convert in _CONVERSIONS.items():
            if given.get(name) is not None:
                given[name] = convert(given[name])
        return replace(self, **given)

    @property
    def path(self) -> str | None:
        return self.file.path if isinstance(self.file, Document) else self.file

    def over(self, stored: PackageSettings) -> PackageSettings:
        """Return what the settings say, unless an option says otherwise."""
        stored = replace(stored, predict=stored.predict or bool(self.targets))
        shared = {f.name: getattr(self, f.name, None) for f in fields(stored)}
        return replace(stored, **{n: v for n, v in shared.items() if v not in (None, "", ())})

    def for_update(self, stored: PackageSettings) -> UpdateOptions:
        settings = self.over(stored)
        marks = settings.mark_optional, settings.mark_private
        if self.prune and not self.accept_removals:
            raise SymtoolError("--prune needs --accept-removals")
        return UpdateOptions(
            self.accept_removals, self.prune, self.subst, *marks, self.mark_existing
        )

    def progress(self, task: str) -> Callable[[int, int], None] | None:
        return partial(self.on_progress, task) if self.on_progress else None


def document_of(file: File) -> Document | str:
    return file._template.root if isinstance(file, SymbolsFile) else os.fspath(file)


def flattened(given: object) -> tuple[Any, ...]:
    """Turns one or several paths, words, builds or files into a tuple."""
    if isinstance(given, Build | SymbolsFile):
        return (given,)
    if isinstance(given, str | os.PathLike):
        return (os.fspath(given),)
    if not isinstance(given, Iterable):
        raise TypeError(f"expected builds or paths, not {type(given).__name__}")
    return tuple(item for part in given for item in flattened(part))


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "file": document_of,
    "source_dir": os.fspath,
    "suite": names.checked_suite,
    "package": names.checked_package,
    "architecture": architecture.checked,
    **dict.fromkeys(("version", "minver"), version.checked),
    **dict.fromkeys(
        ("builds", "baseline", "used_by", "headers", "baseline_headers", "targets"), flattened
    ),
}
