"""Works out which reverse dependencies a finding reaches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.model import version
from symtool.model.build import Importer
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.model.upload import Affected
from symtool.reconciler.evidence import Users


def users_of(change: Change, users: Users) -> list[Importer]:
    """Those that import its symbol, or need the library that is gone."""
    is_gone = change.kind == "library-removed" and change.was_released
    return users.linked_to(change.soname) if is_gone else users.labelled(change.users)


def name(user: Importer) -> str:
    return f"{user.package} {user.version}" if user.version else user.label


def packages(breaking: Sequence[Change], users: Mapping[str, Users]) -> Iterator[Affected]:
    imports: dict[tuple[str, str], set[str]] = defaultdict(set)
    versions: dict[str, set[str]] = defaultdict(set)

    def reach(package: str, user: Importer, *symbols: str) -> None:
        imports[user.package or user.label, package].update(filter(None, symbols))
        versions[user.package or user.label].update(filter(None, [user.version]))

    compiled_in = set()
    for change in (change for change in breaking if change.package in users):
        for user in users_of(change, users[change.package]):
            reach(change.package, user, without_node(change.demangled or ""))
        if any(c.is_compiled_in for c in change.causes if c.effect == "break" and not c.accepted):
            compiled_in.add((change.package, change.soname))
    for package, soname in compiled_in:
        for user in users[package].linked_to(soname):
            reach(package, user)
    for (dependent, library), symbols in sorted(imports.items()):
        newest = version.highest(versions[dependent]) if versions[dependent] else ""
        yield Affected(dependent, newest, tuple(sorted(symbols)), library)
