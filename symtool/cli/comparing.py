"""check, update, diff and accept."""

import os
from collections.abc import Sequence
from typing import Any

import click

import symtool
from symtool.cli import advice, options, output, running
from symtool.cli.output import Display
from symtool.report import machine
from symtool.report.advice import consequences
from symtool.system import process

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
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.flag("--strict", help="Also fail on additions, bumps and types that were not compared.")
@options.report
@options.formats("github", "junit")
def check(**asked: Any) -> int:
    """Report what differs between the symbols file and the builds."""
    display, errors = Display.taken_from(asked), list[symtool.SymtoolError]()
    try:
        result: symtool.Result = running.call(symtool.reconcile, on_error=errors.append, **asked)
    except symtool.SymtoolError as error:
        result = symtool.Result(())
        errors.append(error)
    status = (
        result._assessment.status
        if isinstance(result, symtool.Reconciliation)
        else output.BAD_INPUT
    )
    if status == output.BAD_INPUT and not errors:
        errors.append(symtool.SymtoolError("not every architecture could be predicted"))
    taken = output.warn_briefly(result, display) + len(errors)
    for problem in errors:
        output.complain("error", str(problem))
    if display.style == "json":
        output.show_json(result, errors=[vars(error) for error in errors])
    elif display.style != "text":
        notes = [
            machine.Annotation("error", "bad input", e.message, e.file, e.line) for e in errors
        ]
        notes += map(machine.annotate_change, result.changes)
        notes += (machine.annotate_gap(g) for g in result.unchecked if g.asked or result.for_upload)
        notes += (machine.Annotation("warning", "symtool", t) for t in output.warnings(result))
        process.write(machine.annotated(display.style, "symtool check", notes), is_escaped=True)
    elif isinstance(result, symtool.Reconciliation) and (
        result.changes or len(errors) < len(asked["builds"] or ()) or not errors
    ):
        steps = [] if errors else advice.next_steps(result, result.apply, is_done=False)
        closing = [*steps, display.report.verdict(result)]
        output.show(display.report.lines(result, closing, bool(result.releases), taken))
    return status


@click.command()
@options.builds
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.removals
@options.marking
@options.flag("--mark-existing", help="Let the marking flags tag listed entries too.")
@options.patch
@options.report
@options.formats()
def update(**asked: Any) -> int:
    """Bring the symbols file up to the builds, changing only the lines it must."""
    display = Display.taken_from(asked)
    flags = {name: asked.pop(name) for name in _UPDATE_FLAGS}
    # It spares `apply` a second comparison.
    is_needed = bool(flags["mark_private"] or flags["mark_existing"])
    result = running.call(symtool.reconcile, require_headers=is_needed, **asked)

    def apply(**more: bool) -> symtool.Update:
        return result.apply(**flags | more)

    return output.conclude(apply(), display, apply)


@click.command()
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.argument("companions", nargs=-1, type=options.PATH, metavar="[PACKAGE]...")
@options.identity
@options.users
@options.headers
@options.baseline_headers
@options.prediction
@options.report
@options.formats()
def diff(**asked: Any) -> int:
    """Compare two builds, with no symbols file.

    Further arguments are the -dbgsym and -dev packages of either side.
    """
    display = Display.taken_from(asked)
    result = running.call(symtool.diff, **asked)
    taken = output.warn_briefly(result, display)
    if display.style == "json":
        output.show_json(result)
    else:
        closing = [*consequences(result, display.expand), display.report.verdict(result)]
        output.show(display.report.lines(result, closing, taken=taken))
    return result._assessment.status


@click.command()
@click.argument("words", nargs=-1, required=True, type=options.PATH, metavar="ID... [BUILD]...")
@click.option("--reason", required=True, metavar="TEXT", help="Why the change is acceptable.")
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.patch
@options.report
@options.formats()
def accept(words: Sequence[str], **asked: Any) -> int:
    """Record findings in debian/symtool.toml, so that they no longer fail.

    Give the builds and options with which check showed them.
    """
    display = Display.taken_from(asked)
    builds = [word for word in words if word == "-" or os.path.exists(word)]
    ids = [word for word in words if word not in builds]
    update = running.call(symtool.accept, ids=ids, builds=builds or None, **asked)
    return output.conclude(update, display)


@click.command()
@click.argument("id")
@options.builds
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.formats()
def witness(style: str, **asked: Any) -> int:
    """Print a program that works with the previous release, and not with this one.

    Give the builds and options with which check showed the finding.
    """
    program = running.call(symtool.witness, **asked)
    process.write(machine.as_json(witness=program) if style == "json" else program)
    return 0


COMMANDS = (check, update, diff, accept, witness)
