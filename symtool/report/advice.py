"""What to run next. Each command is tried in memory before it is suggested."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from symtool.model.changes import Change, is_break
from symtool.model.diagnostics import USERS
from symtool.model.upload import Affected
from symtool.reconciler.proposals.unlisted import ON_RECORD
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.system.text import counted, printable, some

_USERS_SHOWN = 20
_IMPORTS_SHOWN = 3
Flags = dict[str, bool]


class Commands(NamedTuple):
    """How a front runs and spells a command, given more flags than the user has used."""

    editing: str
    attempt: Callable[[str, Flags], Update]
    # None where the builds cannot be named again.
    words: Callable[[str, Flags], list[str] | None]


def next_steps(result: Result, commands: Commands, is_done: bool) -> list[str]:
    """`is_done`: the edits that need no consent have been made."""
    changes = result.changes
    if remedies := dict.fromkeys(change.remedy for change in changes if change.remedy):
        has_file = any(change.remedy and _is_editable(change) for change in changes)
        words = commands.words("transition", {}) if has_file else None
        then = [f"Then: {shlex.join(['symtool', *words])}"] if words else []
        return list(map(printable, [*remedies, *then]))
    blocked = [change for change in changes if change.blocked]
    steps = [*consequences(result)]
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
        label = "Then" if result.affected else "If none does" if steps else "Next"
        steps += _suggested(label, commands, commands.editing, flags, lost)
    elif flags or (not is_done and any(map(_is_edit, changes))):
        steps += _suggested("Next", commands, commands.editing, flags, lost)
    return steps


def consequences(result: Result) -> Iterator[str]:
    """Whom a break reaches, and what keeps them from harm."""
    breaking = list(filter(is_break, result.changes)) if result.verdict == "breaks" else []
    if result.affected:
        yield from map(printable, _affected(result.affected, breaking))
        return
    if breaking and result.for_upload and all(gap.what != USERS for gap in result.unchecked):
        yield "No package in the archive depends on the change, but another program may."
    if any(map(_is_proved, breaking)):
        yield "Programs built against the old library may break: consider a new SONAME."
    elif breaking and not result.for_upload:
        yield "A removal breaks any program that uses it; --for-upload looks for those."


def _is_proved(change: Change) -> bool:
    """A name alone does not show that programs could use the symbol."""
    return change.kind != "removed" or change.declared == "public" or bool(change.users)


def _affected(affected: Sequence[Affected], breaking: Sequence[Change]) -> Iterator[str]:
    importing = [user for user in affected if user.imports]
    if importing:
        yield f"It reaches {counted(len(importing), 'user')}:"
    for user in importing[:_USERS_SHOWN]:
        name = f"{user.package} {user.version}".strip()
        yield f"  {name}, through {some(user.imports, _IMPORTS_SHOWN)}"
    if rest := len(importing[_USERS_SHOWN:]):
        yield f"  and {rest:,} more (--format json lists them)"
    if others := some([user.package for user in affected if not user.imports], _USERS_SHOWN):
        if any(change.kind == "library-removed" for change in breaking):
            yield f"These load a library that is gone: {others}"
        else:
            yield f"Inline code or a constant can carry it, so imports cannot clear: {others}"
    for package in dict.fromkeys(user.broken_by for user in affected if user.version):
        broken = (user for user in affected if user.version and user.broken_by == package)
        yield f"Change the SONAME, or have them rebuilt and add to {package} in debian/control:"
        yield f"  Breaks: {', '.join(f'{user.package} (<= {user.version})' for user in broken)}"
    if not any(user.version for user in affected):
        yield "That calls for a new SONAME."


def _is_editable(change: Change) -> bool:
    """A file inside a .deb is not there to be updated."""
    return change.file is not None and os.path.isdir(os.path.dirname(change.file) or ".")


def _is_on_record(change: Change) -> bool:
    return ON_RECORD in change.notes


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
    left = any(
        c.blocked and c.kind != "changed" and not c.id and not _is_on_record(c)
        for c in update.changes
    )
    if not update.files and (left or not lost):
        return ["That takes an edit by hand."] if left else []
    if (words := commands.words(command, flags)) is None:
        return [f"Save the log in a file, and check that, to get the 'symtool {command}' for it."]
    steps = [printable(f"{label}: {shlex.join(['symtool', *words])}")]
    return [*steps, "The rest takes an edit by hand."] if left else steps
