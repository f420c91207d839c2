"""Prints results."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

import click

import symtool
from symtool.cli import advice
from symtool.report import machine, sections, text, verdict
from symtool.report.advice import consequences
from symtool.system import process
from symtool.system.text import printable

NEEDS_MAINTAINER = 1
BAD_INPUT = 2


def complain(level: str, message: str, details: Iterable[str] = ()) -> None:
    lines = (f"symtool: {level}: {message}", *details)
    sys.stderr.writelines(f"{printable(line)}\n" for line in lines)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain("warning", warning)


def warnings(result: symtool.Result) -> list[str]:
    """Without what was not compared, which the report says itself."""
    gaps = set(map(str, result.unchecked))
    return [warning for warning in result.warnings if warning not in gaps]


def report(expand: bool = False, can_accept: bool = False) -> text.Report:
    colour = _coloured if process.wants_colour(sys.stdout) else None
    return text.Report(colour, expand, advice.accepting() if can_accept else None)


def _coloured(words: str, style: str) -> str:
    if style in ("bold", "dim"):
        return click.style(words, bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(words, fg=style)


def show(lines: Iterable[str]) -> None:
    """`lines` are escaped already."""
    process.write("".join(f"{line}\n" for line in lines), is_escaped=True)


def show_json(result: symtool.Result, **extra: object) -> None:
    keys = ["changes", "warnings", "notes"]
    # Commands such as bump compare nothing.
    if result.verdict != "unchecked" or result.unchecked or "errors" in extra:
        keys += ["verdict", "unchecked", "affected"]
    process.write(machine.as_json(**{key: getattr(result, key) for key in keys} | extra))


def note_lines(notes: Sequence[str]) -> list[str]:
    return [printable(f"Note: {note}.") for note in notes]


def written_lines(update: symtool.Update) -> list[str]:
    return [printable(f"Wrote {path}.") for path in update.files]


def save(update: symtool.Update, show_result: Callable[[], None]) -> int:
    """Status 2 says that nothing was written, so nothing that fails after the save gives it."""
    update.save()
    try:
        show_result()
    except symtool.SymtoolError as error:
        if not update.files:
            raise
        complain("error", f"{error}; {' '.join(update.files)} was written all the same")
        return NEEDS_MAINTAINER
    return 0 if update.ok else NEEDS_MAINTAINER


def conclude(
    update: symtool.Update,
    style: str,
    as_patch: bool,
    expand: bool = False,
    apply: Callable[..., symtool.Update] | None = None,
) -> int:
    """Save an update, or print it as a patch, and say what it did. `apply` makes it anew."""
    warn(warnings(update))
    patch = update.diff() if as_patch else None

    def closing() -> Iterator[str]:
        if any(gap.asked or update.for_upload for gap in update.unchecked):
            yield from verdict.summary(update, expand)
        elif update.changes:
            yield sections.summary(update.changes)
        if left := sections.count([change for change in update.changes if change.blocked]):
            yield f"{left:,} left unapplied."
        if apply and (left or update.affected):
            yield from advice.next_steps(update, apply, is_done=True)
        elif update.for_upload:
            yield from consequences(update)
        if update.for_upload:
            yield verdict.line(update)

    def show_result() -> None:
        if style == "json":
            show_json(update, files=list(update.files), diff=patch)
        elif patch is not None:
            process.write(patch)
            sys.stderr.writelines(f"{line}\n" for line in closing())
        else:
            written = written_lines(update) or ["Nothing to write."]
            changes = report(expand, can_accept=True).changes(update.changes)
            show([*changes, *note_lines(update.notes), *written, *closing()])

    if not as_patch:
        return save(update, show_result)
    show_result()
    return 0 if update.ok else NEEDS_MAINTAINER
