"""What to run next. Each command is tried in memory before it is suggested."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from symtool.model.changes import Change
from symtool.report import findings
from symtool.report.text import wrapped
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.system.text import printable, some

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
    """`is_done`: the edits that need no consent have been made."""
    changes = result.changes
    if remedies := dict.fromkeys(change.remedy for change in changes if change.remedy):
        has_file = any(change.remedy and _is_editable(change) for change in changes)
        words = commands.words("transition", {}) if has_file else None
        then = [f"Then: {shlex.join(['symtool', *words])}"] if words else []
        return [*(line for remedy in remedies for line in wrapped(remedy)), *map(printable, then)]
    blocked = [change for change in changes if change.blocked]
    steps = [*consequences(result, expand), *_accepting(result, commands)]
    changes = list(filter(_is_editable, changes))
    if not changes:
        return steps
    if any(change.kind == "library-added" for change in blocked):
        return [*steps, *_suggested("Next", commands, "transition", {}, ())]
    lost = [c for c in changes if c.blocked and c.kind != "changed" and not c.is_recorded]
    flags = {
        "mark_private" if change.declared == "private" else "mark_optional": True
        for change in lost
        if change.category != "interface"
    }
    if any(change.category == "interface" for change in lost):
        flags["accept_removals"] = True
        label = "To record the removal" if result.verdict == "breaks" else "Next"
        steps += _suggested(label, commands, commands.editing, flags, lost)
    elif flags or (not is_done and any(map(_is_edit, changes))):
        steps += _suggested("Next", commands, commands.editing, flags, lost)
    return steps


def consequences(result: Result, expand: bool) -> Iterator[str]:
    """Whom a break reaches, and what keeps them from harm."""
    if result.verdict != "breaks":
        return
    packaged = [user for user in result.affected if user.version]
    if not packaged:
        yield _UNDO
        if result._assessment.is_searched and not result.affected:
            yield "No package in the archive uses what changed, but other programs may."
    for number, package in enumerate(dict.fromkeys(user.broken_by for user in packaged)):
        broken = [user for user in packaged if user.broken_by == package]
        names = some([user.package for user in broken], 1 + (len(broken) == 2), " and ")
        rebuild = f"have {names} rebuilt, and add to {package} in debian/control:"
        yield from wrapped(f"Also {rebuild}" if number else f"{_UNDO} Or {rebuild}")
        relations = ", ".join(f"{user.package} (<= {user.version})" for user in broken)
        yield printable(f"  Breaks: {relations}")


def _accepting(result: Result, commands: Commands) -> list[str]:
    open_ = (f for f in findings.of(result.changes) if f.fails and not f.decided.accepted)
    ids = list(dict.fromkeys(f.id for f in open_ if f.id and not f.changes[0].is_recorded))
    if not ids or (words := commands.words("accept", {})) is None:
        return []
    ids = ids if len(ids) <= _NAMES_SHOWN else ["ID..."]
    command = shlex.join(["symtool", "accept", *ids, *words[1:], "--reason", "TEXT"])
    return [printable(f"To accept {'them' if ids[1:] or ids == ['ID...'] else 'it'}: {command}")]


def _is_editable(change: Change) -> bool:
    """A file inside a .deb is not there to be updated."""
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
        c.blocked and c.kind != "changed" and not c.id and not c.is_recorded for c in update.changes
    )
    if not update.files and (left or not lost):
        return ["That takes an edit by hand."] if left else []
    if (words := commands.words(command, flags)) is None:
        return [f"Save the log in a file, and check that, to get the 'symtool {command}' for it."]
    steps = [printable(f"{label}: {shlex.join(['symtool', *words])}")]
    return [*steps, "The rest takes an edit by hand."] if left else steps
