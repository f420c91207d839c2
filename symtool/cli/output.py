"""Prints results."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import click

import symtool
from symtool.cli import advice
from symtool.planning.verdict import BAD_INPUT as BAD_INPUT
from symtool.planning.verdict import NEEDS_MAINTAINER as NEEDS_MAINTAINER
from symtool.report import findings, machine, text
from symtool.report.advice import consequences
from symtool.system import process
from symtool.system.text import counted, printable

_WARNINGS_SHOWN = 8
_KEYS = ("changes", "warnings", "notes")
COMPARISON_KEYS = (*_KEYS, "verdict", "unchecked", "affected", "uninstallable", "releases")


class Display(NamedTuple):
    """The options that say what to print."""

    style: str = "text"
    expand: bool = False
    verbose: bool = False
    as_patch: bool = False

    @classmethod
    def taken_from(cls, asked: dict[str, Any]) -> "Display":
        return cls(**{name: asked.pop(name) for name in cls._fields if name in asked})

    @property
    def report(self) -> text.Report:
        colour = _coloured if process.wants_colour(sys.stdout) else None
        return text.Report(colour, self.expand, self.verbose)


def complain(level: str, message: str, details: Iterable[str] = ()) -> None:
    lines = (f"symtool: {level}: {message}", *details)
    sys.stderr.writelines(f"{printable(line)}\n" for line in lines)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        complain("warning", warning)


def warnings(result: symtool.Result) -> list[str]:
    """Leaves out those about what was not compared, since the report lists that itself."""
    gaps = set(map(str, result.unchecked))
    return [warning for warning in result.warnings if warning not in gaps]


def warn_briefly(result: symtool.Result, display: Display) -> int:
    """Prints the warnings that fit beside a report, and gives the number of lines."""
    said = warnings(result)
    if not display.expand and len(said) > _WARNINGS_SHOWN:
        said[_WARNINGS_SHOWN:] = [f"{len(said) - _WARNINGS_SHOWN:,} more (--all lists them)"]
    texts = (f"symtool: warning: {warning}" for warning in said)
    lines = [line for one in texts for line in text.wrapped(one, width=text.WIDEST)]
    sys.stderr.writelines(f"{line}\n" for line in lines)
    return len(lines)


def _coloured(words: str, style: str) -> str:
    if style in ("bold", "dim"):
        return click.style(words, bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(words, fg=style)


def show(lines: Iterable[str]) -> None:
    """Prints lines in which users' text has already been escaped."""
    process.write("".join(f"{line}\n" for line in lines), is_escaped=True)


def show_json(result: symtool.Result, **extra: object) -> None:
    # Commands such as bump compare nothing.
    has_compared = result.verdict != "unchecked" or result.unchecked or "errors" in extra
    keys = COMPARISON_KEYS if has_compared else _KEYS
    process.write(machine.as_json(**{key: getattr(result, key) for key in keys} | extra))


def note_lines(notes: Sequence[str]) -> list[str]:
    return [printable(f"Note: {note}.") for note in notes]


def written_lines(update: symtool.Update) -> list[str]:
    return [printable(f"Wrote {path}.") for path in update.files]


def save(update: symtool.Update, show_result: Callable[[], None]) -> int:
    """Exit status 2 promises that nothing was written, so a failure after the save gives 1."""
    update.save()
    try:
        show_result()
    except symtool.SymtoolError as error:
        if not update.files:
            raise
        complain("error", f"{error}; {' '.join(update.files)} was written all the same")
        return NEEDS_MAINTAINER
    return update._assessment.status


def conclude(
    update: symtool.Update, display: Display, apply: Callable[..., symtool.Update] | None = None
) -> int:
    """Save an update, or print it as a patch, and say what it did.

    `apply` works the update out again with more flags, to find the next step.
    """
    taken, report = warn_briefly(update, display), display.report
    patch = update.diff() if display.as_patch else None

    def closing() -> list[str]:
        left = sum(
            f.size for f in findings.each([c for c in update.changes if c.blocked]) if f.fails
        )
        lines = [f"{counted(left, 'change')} left unapplied."] if left else []
        if apply and not update.ok:
            lines += advice.next_steps(update, apply, is_done=True)
        else:
            lines += consequences(update, display.expand)
        return lines + [report.verdict(update)] * bool(update.for_upload or update.releases)

    def show_result() -> None:
        if display.style == "json":
            show_json(update, files=list(update.files), diff=patch)
        elif patch is not None:
            process.write(patch)
            lines = display.report.lines(update, closing(), is_brief=True, taken=taken)
            sys.stderr.writelines(f"{click.unstyle(line)}\n" for line in lines)
        else:
            written = written_lines(update) or ["Nothing to write."]
            show(report.lines(update, [*written, *closing()], taken=taken))

    if patch is None:
        return save(update, show_result)
    show_result()
    return update._assessment.status
