"""check, update and diff."""

from collections.abc import Sequence
from typing import Any

import click

from symtool import api
from symtool.cli import options, output
from symtool.model.changes import Change
from symtool.project.request import Request
from symtool.report import machine, text
from symtool.results import Result
from symtool.system import process
from symtool.system.errors import SymtoolError

_STRICT_KINDS = ("added", "bump", "arch", "library-added")


@click.command()
@options.builds
@options.request
@options.evidence
@options.flag("--strict", help="Also fail on additions and bumps.")
@options.expand
@options.formats("github", "junit")
def check(
    paths: Sequence[str],
    baseline: Sequence[str],
    strict: bool,
    expand: bool,
    style: str,
    **asked: Any,
) -> int:
    """Report what differs between the symbols file and the builds."""
    errors: list[SymtoolError] = []
    found = Result(())
    try:
        builds = options.scan(paths or Request(asked["file"]).default_builds(), errors.append)
        if builds or not errors:
            old = options.scan(baseline)
            result = api.reconcile(builds=builds, baseline=old, on_error=errors.append, **asked)
            found = Result(result.changes, result.warnings, result.notes)
    except SymtoolError as error:
        errors.append(error)
    output.warn(found.warnings)
    for problem in errors:
        output.complain("error", str(problem))

    def fails(change: Change) -> bool:
        return change.fails or (strict and change.kind in _STRICT_KINDS)

    if style in ("github", "junit"):
        notes = [
            machine.Annotation("error", "bad input", e.message, e.file, e.line) for e in errors
        ]
        notes += [machine.annotate_change(change, fails(change)) for change in found.changes]
        notes += [machine.Annotation("warning", "symtool", warning) for warning in found.warnings]
        process.write(machine.annotated(style, "symtool check", notes), is_escaped=True)
    elif style == "json":
        output.show_json(found, errors=[vars(error) for error in errors])
    elif found.changes or not errors or len(errors) < len(paths):
        _show_text(found, expand, has_errors=bool(errors))
        output.show(output.next_steps(found.changes, is_done=False))
    if errors:
        return output.BAD_INPUT
    return output.NEEDS_MAINTAINER if any(map(fails, found.changes)) else 0


@click.command()
@options.builds
@options.request
@options.evidence
@options.removals
@options.mark_optional
@options.subst
@options.patch
@options.expand
@options.formats()
def update(
    paths: Sequence[str],
    baseline: Sequence[str],
    as_patch: bool,
    expand: bool,
    style: str,
    **asked: Any,
) -> int:
    """Bring the symbols file up to the builds, changing only the lines it must."""
    flags = {
        name: asked.pop(name) for name in ("accept_removals", "prune", "mark_optional", "subst")
    }
    builds = options.scan_or_default(paths, Request(asked["file"]))
    result = api.reconcile(builds=builds, baseline=options.scan(baseline), **asked)
    return output.conclude(result.apply(**flags), style, as_patch, expand)


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.argument("companions", nargs=-1, type=options.PATH, metavar="[DBGSYM]...")
@options.identity
@options.used_by
@options.expand
@options.formats()
def diff(
    old: str,
    new: str,
    companions: Sequence[str],
    used_by: Sequence[str],
    expand: bool,
    style: str,
    **asked: Any,
) -> int:
    """Compare two builds, with no symbols file.

    Further arguments are the -dbgsym and -dev packages of either side.
    """

    from symtool.commands import diff as workflow

    sides = options.scan([old]), options.scan([new]), options.scan(companions)
    found = workflow.compare(Request(**asked), *sides, used_by)
    output.warn(found.warnings)
    if style == "json":
        output.show_json(found)
    else:
        _show_text(found, expand)
    if not any(change.fails for change in found.changes):
        return 0
    is_break = any(change.fails and change.category == "interface" for change in found.changes)
    if style == "text" and is_break and all(c.kind != "library-added" for c in found.changes):
        output.show(["Programs built against the old release may break: consider a new SONAME."])
    return output.NEEDS_MAINTAINER


def _show_text(found: Result, expand: bool, has_errors: bool = False) -> None:
    summary = text.summary(found.changes)
    if has_errors:
        summary = f"{summary[:-1]} in what could be read; the rest is unchecked."
    report = output.report(expand).changes(found.changes)
    output.show([*report, *output.note_lines(found.notes), summary])


COMMANDS = (check, update, diff)
