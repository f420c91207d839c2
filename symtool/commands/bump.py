"""bump: raises the minimum version of symbols whose behaviour changed."""

from collections.abc import Sequence
from functools import cache

from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION
from symtool.planning.selection import Selection
from symtool.project.request import Request
from symtool.reader.entry import TemplateEntry
from symtool.reconciler.proposals import raising
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt


def bump(request: Request, queries: Sequence[str], builds: Sequence[Build]) -> Update:
    selection = Selection(request, builds)
    # A tree in debian/ may be left from an earlier build, so the changelog comes first.
    dated = () if request.source.has_changelog else builds
    minver_for = cache(lambda package: request.release(package, dated).minver)
    for found in selection.find(queries):
        entry, minver = found.entry, minver_for(found.package)
        name = selection.demangler(found.symbols[0])
        if not _is_raise(entry, name, minver):
            selection.notes.append(f"{name} is already at {minver}")
            continue
        line, own = raising.lines_for(entry, dict.fromkeys(found.symbols, minver), found.covered)
        selection.edit(found, line, own)
        reason = f"was {entry.spec.minver}" + ("; it gets a line of its own" if own else "")
        if line.tags != entry.spec.tags:
            reason += "; the pattern becomes optional, as it may have nothing left to match"
        selection.report(found, "bump", minver, reason)
    return selection.update()


def _is_raise(entry: TemplateEntry, name: str, minver: str) -> bool:
    if minver == UNKNOWN_VERSION:
        raise SymtoolError("no version to bump to; give one with -v or --minver")
    difference = version.compare(minver, entry.spec.minver)
    if difference < 0:
        message = f"{excerpt(name)} is at {entry.spec.minver}; refusing to lower it to {minver}"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return difference > 0
