"""check, update and diff."""

from typing import Any

import click

import symtool
from symtool.cli import advice, options, output, running
from symtool.report import machine, sections
from symtool.report.advice import is_break
from symtool.system import process

_STRICT_KINDS = ("added", "bump", "arch", "library-added")
_UPDATE_FLAGS = (
    "accept_removals",
    "prune",
    "mark_optional",
    "mark_private",
    "mark_existing",
    "subst",
)


@click.command()
@options.builds
@options.request
@options.evidence
@options.headers
@options.prediction
@options.flag("--strict", help="Also fail on additions and bumps.")
@options.expand
@options.formats("github", "junit")
def check(strict: bool, expand: bool, style: str, **asked: Any) -> int:
    """Report what differs between the symbols file and the builds."""
    errors: list[symtool.SymtoolError] = []
    found: output.Reported = symtool.Result(())
    try:
        result = running.call(symtool.reconcile, on_error=errors.append, **asked)
        found = symtool.Result(result.changes, result.warnings, result.notes)
        if found.ok and not result.ok and not errors:
            errors.append(symtool.SymtoolError("not every architecture could be predicted"))
    except symtool.SymtoolError as error:
        errors.append(error)
    changes = found.changes
    output.warn(found.warnings)
    for problem in errors:
        output.complain("error", str(problem))

    def fails(change: symtool.Change) -> bool:
        return change.fails or (strict and change.kind in _STRICT_KINDS)

    if style in ("github", "junit"):
        notes = [
            machine.Annotation("error", "bad input", e.message, e.file, e.line) for e in errors
        ]
        notes += [machine.annotate_change(change, fails(change)) for change in changes]
        notes += [machine.Annotation("warning", "symtool", warning) for warning in found.warnings]
        process.write(machine.annotated(style, "symtool check", notes), is_escaped=True)
    elif style == "json":
        output.show_json(found, errors=[vars(error) for error in errors])
    elif changes or not errors or len(errors) < len(asked["builds"] or ()):
        _show_text(found, expand, has_errors=bool(errors))
        if changes and not errors:
            output.show(advice.next_steps(changes, result.apply, is_done=False))
    if errors:
        return output.BAD_INPUT
    return output.NEEDS_MAINTAINER if any(map(fails, changes)) else 0


@click.command()
@options.builds
@options.request
@options.evidence
@options.headers
@options.prediction
@options.removals
@options.marking
@options.flag("--mark-existing", help="Let the marking flags tag listed entries too.")
@options.patch
@options.expand
@options.formats()
def update(as_patch: bool, expand: bool, style: str, **asked: Any) -> int:
    """Bring the symbols file up to the builds, changing only the lines it must."""
    flags = {name: asked.pop(name) for name in _UPDATE_FLAGS}
    # It spares `apply` a second comparison.
    is_needed = bool(flags["mark_private"] or flags["mark_existing"])
    result = running.call(symtool.reconcile, require_headers=is_needed, **asked)

    def apply(**more: bool) -> symtool.Update:
        return result.apply(**flags | more)

    return output.conclude(apply(), style, as_patch, expand, apply)


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.argument("companions", nargs=-1, type=options.PATH, metavar="[PACKAGE]...")
@options.identity
@options.users
@options.headers
@options.expand
@options.formats()
def diff(expand: bool, style: str, **asked: Any) -> int:
    """Compare two builds, with no symbols file.

    Further arguments are the -dbgsym and -dev packages of either side.
    """
    found = running.call(symtool.diff, **asked)
    output.warn(found.warnings)
    if style == "json":
        output.show_json(found)
    else:
        _show_text(found, expand)
        has_new_soname = any(change.kind == "library-added" for change in found.changes)
        if any(map(is_break, found.changes)) and not has_new_soname:
            output.show(
                ["Programs built against the old release may break: consider a new SONAME."]
            )
    return 0 if found.ok else output.NEEDS_MAINTAINER


def _show_text(found: output.Reported, expand: bool, has_errors: bool = False) -> None:
    summary = sections.summary(found.changes)
    if has_errors:
        summary = f"{summary[:-1]} in what could be read; the rest is unchecked."
    report = output.report(expand).changes(found.changes)
    output.show([*report, *output.note_lines(found.notes), summary])


COMMANDS = (check, update, diff)
