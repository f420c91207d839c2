"""check, update, diff and accept."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

import symtool
from symtool.cli import advice, options, output, running
from symtool.report import machine, sections, verdict
from symtool.report.advice import consequences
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
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.flag("--strict", help="Also fail on additions, bumps and types that were not compared.")
@options.expand
@options.formats("github", "junit")
def check(strict: bool, expand: bool, style: str, **asked: Any) -> int:
    """Report what differs between the symbols file and the builds."""
    errors: list[symtool.SymtoolError] = []
    try:
        result: symtool.Result = running.call(symtool.reconcile, on_error=errors.append, **asked)
    except symtool.SymtoolError as error:
        result = symtool.Result(())
        errors.append(error)
    if not (result.ok or result.for_upload or errors or any(c.fails for c in result.changes)):
        errors.append(symtool.SymtoolError("not every architecture could be predicted"))
    output.warn(output.warnings(result))
    for problem in errors:
        output.complain("error", str(problem))

    def fails(change: symtool.Change) -> bool:
        return change.fails or (strict and bool(change.file) and change.kind in _STRICT_KINDS)

    has_failure = any(map(fails, result.changes))
    decided = "review" if has_failure and result.verdict != "breaks" else result.verdict
    gaps = [gap for gap in result.unchecked if gap.asked or result.for_upload]
    if style in ("github", "junit"):
        notes = [
            machine.Annotation("error", "bad input", e.message, e.file, e.line) for e in errors
        ]
        notes += [machine.annotate_change(change, fails(change)) for change in result.changes]
        notes += map(machine.annotate_gap, gaps)
        notes += [
            machine.Annotation("warning", "symtool", text) for text in output.warnings(result)
        ]
        process.write(machine.annotated(style, "symtool check", notes), is_escaped=True)
    elif style == "json":
        output.show_json(result, verdict=decided, errors=[vars(error) for error in errors])
    elif errors:
        if result.changes or len(errors) < len(asked["builds"] or ()):
            counts = sections.summary(result.changes)[:-1].replace("differences", "difference")
            _show_text(result, expand, [f"{counts} in what could be read; the rest is unchecked."])
    else:
        assert isinstance(result, symtool.Reconciliation)
        _show_text(result, expand, verdict.summary(result, expand))
        output.show(advice.next_steps(result, result.apply, is_done=False))
        output.show([verdict.line(result, decided)] if result.for_upload else [])
    if errors:
        return output.BAD_INPUT
    return output.NEEDS_MAINTAINER if has_failure or not result.ok or (strict and gaps) else 0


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
@options.baseline_headers
@options.prediction
@options.expand
@options.formats()
def diff(expand: bool, style: str, **asked: Any) -> int:
    """Compare two builds, with no symbols file.

    Further arguments are the -dbgsym and -dev packages of either side.
    """
    result = running.call(symtool.diff, **asked)
    output.warn(output.warnings(result))
    if style == "json":
        output.show_json(result)
    else:
        _show_text(result, expand, verdict.summary(result, expand))
        if not any(change.kind == "library-added" for change in result.changes):
            output.show(consequences(result))
    return 0 if result.ok else output.NEEDS_MAINTAINER


@click.command()
@click.argument("words", nargs=-1, required=True, type=options.PATH, metavar="ID... [BUILD]...")
@click.option("--reason", required=True, metavar="TEXT", help="Why the change is acceptable.")
@options.file_and_identity
@options.for_upload
@options.evidence
@options.headers
@options.prediction
@options.patch
@options.formats()
def accept(words: Sequence[str], as_patch: bool, style: str, **asked: Any) -> int:
    """Record findings in debian/symtool.toml, so that they no longer fail.

    Give the builds and options with which check showed them.
    """
    builds = [word for word in words if word == "-" or os.path.exists(word)]
    ids = [word for word in words if word not in builds]
    update = running.call(symtool.accept, ids=ids, builds=builds or None, **asked)
    return output.conclude(update, style, as_patch)


def _show_text(result: symtool.Result, expand: bool, summary: Iterable[str]) -> None:
    report = output.report(expand, can_accept=True).changes(result.changes)
    output.show([*report, *output.note_lines(result.notes), *summary])


COMMANDS = (check, update, diff, accept)
