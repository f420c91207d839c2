"""The API's functions that plan an edit. None writes; `Update.save` does."""

from typing import Literal

from symtool.api import arguments
from symtool.api.arguments import Builds, Names, Path, Paths, Progress
from symtool.api.files import File, document_of
from symtool.commands.bump import bump as _bump
from symtool.commands.convert import convert as _convert
from symtool.commands.history import history as _history
from symtool.commands.init import init as _init
from symtool.commands.tag import tag as _tag
from symtool.commands.transition import transition as _transition
from symtool.model.names import checked_package
from symtool.project.request import Request
from symtool.results import Update
from symtool.system.errors import SymtoolError


def init(
    file: Path | None = None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    demangled: bool = False,
    dev_package: str | None = None,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
    headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Names = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """A first symbols file for each library package. It never replaces one."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        may_create=True,
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        needs_headers=bool(mark_private),
        predict=predict,
        targets=arguments.names(targets),
        jobs=jobs,
        on_progress=on_progress,
    )
    dev = checked_package(dev_package) if dev_package else None
    result = _init(*arguments.with_builds(request, builds), demangled, dev)
    return result.apply(mark_optional=mark_optional, mark_private=mark_private, subst=subst)


def bump(
    file: File | None,
    symbols: Names,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Raise the minimum version of symbols, on every architecture."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        jobs=jobs,
        on_progress=on_progress,
    )
    request, built = arguments.with_any_builds(request, builds)
    return _bump(request, arguments.names(symbols), built)


def tag(
    file: File | None,
    tag: str,
    symbols: Names,
    builds: Builds | None = None,
    *,
    remove: bool = False,
    package: str | None = None,
    architecture: str | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Add a tag to the entries of symbols or, with `remove`, take it off."""
    request = Request(
        *(document_of(file), package, None, architecture),
        source_dir=arguments.folder(source_dir),
        jobs=jobs,
        on_progress=on_progress,
    )
    request, built = arguments.with_any_builds(request, builds)
    return _tag(request, tag, arguments.names(symbols), built, remove)


def history(
    file: File | None,
    builds: Builds,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    accept_removals: bool = False,
    prune: bool = False,
    mark_optional: bool | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Set each minimum version from a series of past releases. It may lower them."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        may_create=True,
        source_dir=arguments.folder(source_dir),
        predict=False,
        jobs=jobs,
        on_progress=on_progress,
    )
    return _history(*arguments.with_builds(request, builds)).apply(
        accept_removals=accept_removals,
        prune=prune,
        mark_optional=mark_optional,
        mark_private=False,
    )


def convert(
    file: File | None,
    builds: Builds | None = None,
    *,
    to: Literal["c++", "mangled"],
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Respell C++ entries without changing what the package ships."""
    if to not in ("c++", "mangled"):
        raise SymtoolError("the spelling must be 'c++' or 'mangled'")
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        jobs=jobs,
        on_progress=on_progress,
    )
    return _convert(*arguments.with_any_builds(request, builds), to == "c++")


def transition(
    file: File | None = None,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    keep_versions: bool = False,
    mark_optional: bool | None = None,
    mark_private: bool | None = None,
    subst: bool = False,
    headers: Paths = (),
    cflags: str = "",
    predict: bool | None = None,
    targets: Names = (),
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Carry symbols files over a change of SONAME or package name."""
    request = Request(
        *(document_of(file), package, version, architecture, minver),
        source_dir=arguments.folder(source_dir),
        headers=arguments.paths(headers),
        cflags=cflags,
        needs_headers=bool(mark_private),
        predict=predict,
        targets=arguments.names(targets),
        jobs=jobs,
        on_progress=on_progress,
    )
    request, built = arguments.with_builds(request, builds)
    return _transition(request, built, keep_versions, mark_optional, mark_private, subst)
