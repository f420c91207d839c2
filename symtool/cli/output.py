"""Prints results."""

import os
import sys
from collections.abc import Iterable, Sequence

from symtool.cli import options
from symtool.model.changes import Change
from symtool.report import machine, text
from symtool.results import Result, Update
from symtool.system import process
from symtool.system.text import printable

NEEDS_MAINTAINER = 1
BAD_INPUT = 2


def complain(level: str, message: str) -> None:
    print(f"symtool: {level}: {printable(message)}", file=sys.stderr, flush=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain("warning", warning)


def report(expand: bool = False) -> text.Report:
    return text.Report(process.wants_colour(sys.stdout), expand)


def show(lines: Iterable[str]) -> None:
    """`lines` are escaped already."""
    process.write("".join(f"{line}\n" for line in lines), is_escaped=True)


def show_json(found: Result, **extra: object) -> None:
    content = {"changes": found.changes, "warnings": found.warnings, "notes": found.notes}
    process.write(machine.as_json(**content, **extra))


def note_lines(notes: Sequence[str]) -> list[str]:
    return [printable(f"Note: {note}.") for note in notes]


def next_steps(changes: Sequence[Change], is_done: bool) -> list[str]:
    # A file inside a .deb is not there to be updated.
    files = set(filter(os.path.exists, {change.file or "" for change in changes}))
    changes = [change for change in changes if change.file in files]
    is_transition = any(change.blocked and change.kind == "library-added" for change in changes)
    arguments = options.repeated(*(("baseline", "used_by") if is_transition else ()))
    return text.next_steps(changes, arguments, is_done)


def conclude(update: Update, style: str, as_patch: bool, expand: bool = False) -> int:
    """Save an update, or print it as a patch, and say what it did."""
    status = 0 if update.ok else NEEDS_MAINTAINER
    warn(update.warnings)
    patch = update.diff() if as_patch else None
    if not as_patch:
        update.save()
    if style == "json":
        show_json(update, files=list(update.files), diff=patch)
        return status
    closing = [text.summary(update.changes)] if update.changes else []
    if left := sum(change.blocked for change in update.changes):
        closing += [f"{left:,} left unapplied.", *next_steps(update.changes, is_done=True)]
    if patch is not None:
        process.write(patch)
        print(*closing, sep="\n", end="\n" if closing else "", file=sys.stderr)
    else:
        written = [printable(f"Wrote {path}.") for path in update.files] or ["Nothing to write."]
        show(
            [*report(expand).changes(update.changes), *note_lines(update.notes), *written, *closing]
        )
    return status
