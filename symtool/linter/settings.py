"""Checks on debian/symtool.toml."""

from collections.abc import Collection, Iterator

from symtool.linter.base import Finding
from symtool.model import version
from symtool.model.settings import Acceptance, Settings
from symtool.project.source import Source
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

STALE_ACCEPTANCE = "stale-acceptance"


def require_known_checks(settings: Settings, known: Collection[str]) -> None:
    tables = {"": settings.source} | {f"package.{n}.": s for n, s in settings.packages.items()}
    for prefix, table in tables.items():
        for name in (name for name in table.ignore_checks if name not in known):
            message = f"no check is called {excerpt(name)}; see 'symtool lint --list'"
            raise SymtoolError(f"'{prefix}ignore-checks': {message}", settings.path)


def stale_acceptances(source: Source, settings: Settings) -> Iterator[Finding]:
    """Report each [[accept]] that no comparison with the previous upload can need."""
    owners: dict[Acceptance, str | None] = dict.fromkeys(settings.source.accept)
    for package, table in settings.packages.items():
        owners = dict.fromkeys(table.accept, package) | owners
    if not owners:
        return
    listed = {
        (owner, soname)
        for path, name in source.templates().items()
        for soname in source.loader.load(path).sections
        for owner in (None, source.owner_of(name))
    }
    # The newest entry of the changelog is the upload being prepared.
    previous = next(iter(source.uploads[1:]), None)
    for accepted, owner in owners.items():
        if STALE_ACCEPTANCE in settings.of(owner).ignore_checks:
            continue
        # A package needs no symbols file to accept something, so its release tells better.
        if not accepted.release and (owner, accepted.library) not in listed:
            cause = f"no symbols file{f' of {owner}' if owner else ''} lists {accepted.library}"
        elif previous and accepted.release and version.compare(accepted.release, previous) <= 0:
            cause = f"the previous upload, {previous}, already has the change"
        else:
            continue
        message = f"the acceptance of {excerpt(accepted.change or accepted.id)} can go: {cause}"
        yield Finding(STALE_ACCEPTANCE, "warning", message, settings.path, accepted.line)
