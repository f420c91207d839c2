"""What to run next. Each command is tried in memory before it is suggested."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from glob import escape
from typing import NamedTuple

from symtool.model.causes import Cause
from symtool.model.changes import Change
from symtool.model.rules import DOUBTS, LASTING_DOUBTS
from symtool.model.settings import as_toml
from symtool.model.upload import Affected
from symtool.report import findings
from symtool.report.details import LISTED_BY_ALL
from symtool.report.text import WIDEST, wrapped
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, printable, some

_NAMES_SHOWN = 3
_UNDO = "Ask upstream to undo the change or to raise the SONAME."
Flags = dict[str, bool]


class Commands(NamedTuple):
    """How a front runs and spells a command, given more flags than the user has used."""

    editing: str
    attempt: Callable[[str, Flags], Update]
    # None where the builds cannot be named again.
    words: Callable[[str, Flags], list[str] | None]


def next_steps(
    result: Result, commands: Commands, is_done: bool, expand: bool = False
) -> list[str]:
    """Return the commands to run next. `is_done` says that the plain edits have been made."""
    changes = result.changes
    if renamings := [c for c in changes if c.remedy and c.rule == "soname-changed" and c.fails]:
        words = commands.words("transition", {}) if any(map(_is_editable, renamings)) else None
        then = [printable(f"Then: {shlex.join(['symtool', *words])}")] if words else []
        return [*_remedies(renamings), *then]
    blocked = [change for change in changes if change.blocked]
    steps = [*consequences(result, expand), *_accepting(result, commands)]
    changes = list(filter(_is_editable, changes))
    if not changes:
        return steps
    if any(change.kind == "library-added" for change in blocked):
        return [*steps, *_suggested("Next", commands, "transition", {}, ())]
    lost = [c for c in changes if c.blocked and c.kind != "changed" and not _is_on_record(c)]
    flags = {
        "mark_private" if change.declared == "private" else "mark_optional": True
        for change in lost
        if change.category != "interface"
    }
    if any(change.category == "interface" for change in lost):
        flags["accept_removals"] = True
        label = "To go ahead with the removal" if result.verdict == "breaks" else "Next"
        steps += _suggested(label, commands, commands.editing, flags, lost)
    elif flags or (not is_done and any(map(_is_edit, changes))):
        steps += _suggested("Next", commands, commands.editing, flags, lost)
    return steps


def consequences(result: Result, expand: bool) -> Iterator[str]:
    """Yield the lines that say whom a break reaches, and what keeps them from harm."""
    certain = [rdepend for rdepend in result.affected if rdepend.version and rdepend.is_certain]
    if result.verdict == "breaks" and not certain:
        yield _UNDO
        if result._assessment.is_searched and not result.affected:
            yield "No package in the archive uses what changed, but other programs may."
    for number, package in enumerate(dict.fromkeys(rdepend.broken_by for rdepend in certain)):
        broken = [rdepend for rdepend in certain if rdepend.broken_by == package]
        names = some([rdepend.package for rdepend in broken], 1 + (len(broken) == 2), " and ")
        rebuild = f"have {names} rebuilt, and add to {package} in debian/control:"
        yield from wrapped(f"Also {rebuild}" if number else f"{_UNDO} Or {rebuild}", width=WIDEST)
        yield printable(f"  Breaks: {_relations(broken)}")
    if others := [rdepend for rdepend in result.affected if not rdepend.is_certain]:
        more = "more " * bool(certain)
        count = counted(len(others), f"{more}package depends", f"{more}packages depend")
        libraries = some(list(dict.fromkeys(rdepend.broken_by for rdepend in others)), 2)
        names = some([rdepend.package for rdepend in others], _NAMES_SHOWN)
        is_all = len(others) <= _NAMES_SHOWN
        listed = (
            f": {_relations(others)}" if expand else f": {names}" if is_all else f" {LISTED_BY_ALL}"
        )
        yield from wrapped(
            f"{count} on {libraries} and could not be ruled out{listed}.", width=WIDEST
        )
    yield from _remedies([c for c in result.changes if c.kind == "packaging" and c.fails])
    causes = (f.cause for f in findings.each(result.changes) if f.cause and f.label == "review")
    lasting = [c for c in causes if c.doubt in LASTING_DOUBTS and (c.names or c.type_name)]
    for cause in lasting if expand else lasting[:1]:
        yield from map(printable, _allowing(cause))


def _allowing(cause: Cause) -> Iterator[str]:
    """Yield the narrowest [[allow]] for the reason.

    A struct that carries its size may only grow.
    """
    yield f"To allow this for {cause.subject} for good, add to debian/symtool.toml (version 3):"
    keys = [{"symbol": name} for name in cause.names] or [{"type": escape(cause.type_name)}]
    if cause.doubt in ("sized", "passed-with-size") and not cause.other_rules:
        keys[0]["rule"] = cause.rule
    for table in keys:
        lines = ["[[allow]]", *as_toml({**table, "reason": DOUBTS[cause.doubt]})]
        yield from (f"  {line}" for line in lines)


def _relations(rdepends: Sequence[Affected]) -> str:
    return ", ".join(f"{u.package} (<= {u.version})" if u.version else u.package for u in rdepends)


def _remedies(changes: Sequence[Change]) -> Iterator[str]:
    for remedy in dict.fromkeys(change.remedy for change in changes if change.remedy):
        first, *to_paste = remedy.split("\n")
        yield from (*wrapped(first, width=WIDEST), *map(printable, to_paste))


def _accepting(result: Result, commands: Commands) -> Iterator[str]:
    found = [
        f for f in findings.each(result.changes) if f.fails and f.id and not f.decided.accepted
    ]
    if (proved := next((f for f in found if f.has_witness), None)) and (
        words := commands.words("witness", {})
    ):
        command = shlex.join(["symtool", "witness", proved.id, *words[1:]])
        yield printable(f"For a program that shows a break: {command}")
    # A loss that a symbols file lists is recorded there.
    ids = [f.id for f in found if f.cause or not _is_for_the_file(f.changes[0])]
    if ids and (words := commands.words("accept", {})):
        ids = list(dict.fromkeys(ids))
        named = ids if len(ids) <= _NAMES_SHOWN else ["ID..."]
        command = shlex.join(["symtool", "accept", *named, *words[1:], "--reason", "TEXT"])
        yield printable(f"To accept {'them' if ids[1:] else 'it'}: {command}")


def _is_for_the_file(change: Change) -> bool:
    is_listed = change.kind == "removed" and _is_editable(change)
    return change.is_recorded or (is_listed and not _is_on_record(change))


def _is_on_record(change: Change) -> bool:
    return change.is_recorded or change.rule == "removal-not-cleared"


def _is_editable(change: Change) -> bool:
    """Whether the change's file can be updated, which one inside a .deb cannot."""
    return change.file is not None and os.path.isdir(os.path.dirname(change.file) or ".")


def _is_edit(change: Change) -> bool:
    return (
        not change.blocked
        and change.kind != "changed"
        and (change.fails or change.kind != "removed")
    )


def _suggested(
    label: str, commands: Commands, command: str, flags: Flags, lost: Sequence[Change]
) -> list[str]:
    try:
        update = commands.attempt(command, flags)
    except SymtoolError as error:
        return wrapped(f"'symtool {command}' cannot do this yet: {error}")
    left = any(
        c.blocked and c.file and c.kind != "changed" and not _is_on_record(c)
        for c in update.changes
    )
    if not update.files and (left or not lost):
        return ["That takes an edit by hand."] if left else []
    if (words := commands.words(command, flags)) is None:
        return [f"Save the log in a file, and check that, to get the 'symtool {command}' for it."]
    steps = [printable(f"{label}: {shlex.join(['symtool', *words])}")]
    return [*steps, "The rest takes an edit by hand."] if left else steps
