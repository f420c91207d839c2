"""What the reported changes allow an edit to do."""

from collections import defaultdict
from collections.abc import Iterable

from symtool.cxx.demangle import Demangler
from symtool.model.changes import Change, ChangeKind
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.writer.plan import Plan


class Allowed:
    """The changes that are reported for one library, by demangled name."""

    def __init__(self, changes: Iterable[Change], demangler: Demangler) -> None:
        self.library: set[ChangeKind] = set()
        self.kinds: dict[str, set[ChangeKind]] = defaultdict(set)
        # As they are reported: mangled, where they are exports.
        self.symbols: list[str] = []
        self.unapplied: set[str | None] = set()
        self.bumped: dict[str, Change] = {}
        changes = list(changes)
        demangler.learn(name for c in changes for name in (c.symbol, c.twin) if name)
        for change in changes:
            name = demangler(change.symbol) if change.symbol else None
            if change.blocked:
                self.unapplied.add(name)
            elif change.symbol and name:
                self.kinds[name].add(change.kind)
                self.symbols.append(change.symbol)
                # An addition that has a line already respells that line.
                respelled = change.counterpart if change.kind == "added" and change.line else None
                for other in filter(None, (change.twin, respelled)):
                    self.kinds[demangler(other)].add("arch")
                if change.kind == "bump":
                    self.bumped[change.symbol] = change
            else:
                self.library.add(change.kind)


class Permissions:
    def __init__(self, plan: Plan, demangler: Demangler) -> None:
        self.demangler = demangler
        by_library = grouped(plan.changes, lambda change: (change.package, change.soname))
        self._allowed = {key: Allowed(changes, demangler) for key, changes in by_library.items()}
        self._nothing = Allowed((), demangler)

    def of(self, package: str, soname: str) -> Allowed:
        return self._allowed.get((package, soname), self._nothing)


def refusal(cause: str, file: str, line: int | None = None) -> SymtoolError:
    message = f"nothing was written, because the edit {cause}; edit the file by hand"
    return SymtoolError(message, file, line)
