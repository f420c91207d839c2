"""bump: raises the minimum version of symbols whose behaviour changed."""

from functools import cache

from symtool.model import version
from symtool.model.changes import UNKNOWN_VERSION
from symtool.planning.inputs import scanned_builds
from symtool.planning.selection import Selection
from symtool.project.options import Builds, File, Options, Path, Progress, Words, flattened
from symtool.reader.entry import TemplateEntry
from symtool.reconciler.proposals import raising
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt


def bump(
    file: File | None,
    symbols: Words,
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
    project, scanned = scanned_builds(Options.of(locals()), are_needed=False)
    selection = Selection(project, scanned)
    # A tree in debian/ may be left from an earlier build, so the changelog comes first.
    dated = () if project.source.has_changelog else scanned
    minver_for = cache(lambda package: project.release(package, dated).minver)
    for selected in selection.find(flattened(symbols)):
        entry, minver = selected.entry, minver_for(selected.package)
        name = selection.demangler(selected.symbols[0])
        if not _is_raise(entry, name, minver):
            selection.notes.append(f"{name} is already at {minver}")
            continue
        line, own_lines = raising.lines_for(
            entry, dict.fromkeys(selected.symbols, minver), selected.covered
        )
        selection.edit(selected, line, own_lines)
        reason = f"was {entry.spec.minver}" + ("; it gets a line of its own" if own_lines else "")
        if line.tags != entry.spec.tags:
            reason += "; the pattern becomes optional, as it may have nothing left to match"
        selection.report(selected, "bump", minver, reason)
    return selection.update()


def _is_raise(entry: TemplateEntry, name: str, minver: str) -> bool:
    if minver == UNKNOWN_VERSION:
        raise SymtoolError("no version to bump to; give one with -v or --minver")
    difference = version.compare(minver, entry.spec.minver)
    if difference < 0:
        message = f"{excerpt(name)} is at {entry.spec.minver}; refusing to lower it to {minver}"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return difference > 0
