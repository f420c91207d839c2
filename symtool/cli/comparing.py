"""The commands check, update, diff, audit, accept and witness."""

import os
from collections.abc import Sequence
from typing import Any

import click

import symtool
from symtool.cli import advice, formats, options, output, running
from symtool.cli.output import Display
from symtool.evidence.published import PREFIX
from symtool.report import machine
from symtool.report.advice import consequences
from symtool.system import limits, process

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
@options.flag(
    "--strict",
    help="Also fail on new symbols, versions to raise, and types that were not compared.",
)
@options.report
@options.report_formats
def check(**asked: Any) -> int:
    """Report what has changed in a build, and give a verdict.

    It compares the builds with their symbols files. With --for-upload or --baseline, it also
    compares their symbols and types with those of the previous release. It changes no file.
    """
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

    def next_steps() -> list[str]:
        if errors or not isinstance(result, symtool.Reconciliation):
            return []
        return advice.next_steps(result, result.apply, is_done=False)

    has_report = isinstance(result, symtool.Reconciliation) and (
        result.changes or len(errors) < len(asked["builds"] or ()) or not errors
    )
    formats.show_comparison("check", result, display, next_steps if has_report else None, errors)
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
@options.flag(
    "--mark-existing",
    help="Apply --mark-optional and --mark-private to the symbols already in the file too.",
)
@options.patch
@options.report
@options.formats()
def update(**asked: Any) -> int:
    """Edit the symbols file to match the builds.

    It changes only the lines that it must. A lost symbol stays unless you give --accept-removals.
    """
    display = Display.taken_from(asked)
    flags = {name: asked.pop(name) for name in _UPDATE_FLAGS}
    # Reading the headers now saves `apply` from comparing the builds again.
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
@options.rdepends
@options.headers
@options.baseline_headers
@options.prediction
@options.flag("--strict", help="Also fail if something could not be compared.")
@options.report
@options.report_formats
def diff(**asked: Any) -> int:
    """Compare two releases of a library, with no symbols file.

    OLD and NEW are each a library, a .deb, a .changes file, a package tree, an install prefix, a
    DESTDIR, or a release from apt, such as apt:libcups2/bookworm. Each PACKAGE is a -dev or -dbgsym
    package of either release.
    """
    display = Display.taken_from(asked)
    result = running.call(symtool.diff, **asked)
    formats.show_comparison(
        "diff", result, display, lambda: [*consequences(result, display.expand)]
    )
    return result._assessment.status


@click.command()
@click.argument("old_suite", metavar="FROM")
@click.argument("new_suite", metavar="TO")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option(
    "--maintainer",
    default="",
    metavar="TEXT",
    help="Check only the packages whose Maintainer field contains this text.",
)
@click.option("--shard", default="1/1", metavar="K/N", help="Check only the Kth of N parts.")
@click.option(
    "-a",
    "--arch",
    "architecture",
    metavar="ARCH",
    help="The architecture whose packages are compared. Default: this machine's.",
)
@click.option(
    "--predict/--no-predict",
    default=True,
    help="Work out the other architectures from the headers. This is the default.",
)
@click.option(
    "--timeout",
    type=int,
    default=limits.AUDIT_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="The time after which one source is given up as unchecked.",
)
@options.flag("--all", "expand", help="List the safe sources too.")
@options.report_formats
def audit(**asked: Any) -> int:
    """Check every library that differs between two suites.

    FROM and TO are suites in apt's sources, such as bookworm and bookworm-security. Each source
    package gets the verdict of 'check --for-upload'. Name SOURCE packages to check only those.

    The exit status is 0 only if all of them are safe.
    """
    display = Display.taken_from(asked)
    result = running.call(symtool.audit, **asked)
    formats.show_audit(result, display)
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
@options.report
@options.formats()
def accept(words: Sequence[str], **asked: Any) -> int:
    """Record that findings are intended, so that they pass.

    The record goes into debian/symtool.toml. Each ID is from the report of 'symtool check'. Give
    the same builds and options as you did there.
    """
    display = Display.taken_from(asked)
    builds = [
        word for word in words if word == "-" or word.startswith(PREFIX) or os.path.exists(word)
    ]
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
    """Print a short program that shows a break.

    The program works with the previous release, and not with this one. The ID is from the report
    of 'symtool check'. Give the same builds and options as you did there.
    """
    program = running.call(symtool.witness, **asked)
    process.write(machine.as_json(witness=program) if style == "json" else program)
    return 0


COMMANDS = (check, update, diff, audit, accept, witness)
