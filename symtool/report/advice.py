"""What to run next. Each command is tried in memory before it is suggested."""

import os
import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from symtool.model.changes import Change
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import printable

Flags = dict[str, bool]


class Commands(NamedTuple):
    """How a front runs and spells a command, given more flags than the user has used."""

    editing: str
    attempt: Callable[[str, Flags], Update]
    # None where the builds cannot be named again.
    words: Callable[[str, Flags], list[str] | None]


def next_steps(changes: Sequence[Change], commands: Commands, is_done: bool) -> list[str]:
    """`is_done`: the edits that need no consent have been made."""
    # A file inside a .deb is not there to be updated.
    if not any(os.path.isdir(os.path.dirname(c.file) or ".") for c in changes if c.file):
        return []
    blocked = [change for change in changes if change.blocked]
    if any(change.kind == "library-added" for change in blocked):
        return _suggested("Next", commands, "transition", {}, ())
    changed = [change for change in blocked if change.kind == "changed"]
    lost = [change for change in blocked if change.kind != "changed"]
    steps = []
    if any(map(is_break, changed)):
        steps.append(
            "Programs built against the old library may break: the SONAME probably has to change."
        )
    flags = {
        "mark_private" if change.declared == "private" else "mark_optional": True
        for change in lost
        if change.category != "interface"
    }
    if any(change.category == "interface" for change in lost):
        steps.append("A removal breaks the programs that use it, and calls for a new SONAME.")
        flags["accept_removals"] = True
        steps += _suggested("If none does", commands, commands.editing, flags, lost)
    elif flags or (not is_done and any(map(_is_edit, changes))):
        steps += _suggested("Next", commands, commands.editing, flags, lost)
    return steps


def is_break(change: Change) -> bool:
    """Whether old programs are known to be at risk, so that a new SONAME is called for."""
    if change.causes:
        return any(cause.effect == "break" and not cause.accepted for cause in change.causes)
    return change.fails and change.category == "interface"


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
        return [printable(f"'symtool {command}' cannot do this yet: {error}")]
    left = sum(change.blocked and change.kind != "changed" for change in update.changes)
    if not update.files and (left or not lost):
        return ["That takes an edit by hand."] if left else []
    if (words := commands.words(command, flags)) is None:
        return [f"Save the log in a file, and check that, to get the 'symtool {command}' for it."]
    steps = [printable(f"{label}: {shlex.join(['symtool', *words])}")]
    return [*steps, "The rest takes an edit by hand."] if left else steps
