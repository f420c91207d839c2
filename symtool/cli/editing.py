"""init, bump, tag, history, convert and transition."""

from typing import Any

import click

import symtool
from symtool.cli import options, output, running
from symtool.cli.output import Display


@click.command()
@options.builds
@options.file_and_identity
@options.for_upload
@options.suite
@options.flag("--c++", "--demangle", "demangled", help="Write C++ symbols as (c++) lines.")
@click.option("--dev-package", metavar="NAME", help="Default: the -dev package in debian/control.")
@options.headers
@options.prediction
@options.marking
@options.patch
@options.report
@options.formats()
def init(**asked: Any) -> int:
    """Write a first symbols file for each library package. Never overwrites one."""
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.init, **asked), display)


@click.command()
@options.symbols
@options.file_and_identity
@options.patch
@options.report
@options.formats()
def bump(**asked: Any) -> int:
    """Raise the minimum version of symbols whose behaviour changed.

    A SYMBOL is mangled, demangled or a glob; its @Base may be left off.
    """
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.bump, **asked), display)


@click.command()
@click.argument("tag")
@options.symbols
@options.flag("--remove", help="Take the tag off.")
@options.file
@options.package
@options.architecture
@options.patch
@options.report
@options.formats()
def tag(**asked: Any) -> int:
    """Add a tag to entries, or take it off.

    A TAG is such as optional, optional=private or arch=amd64. A SYMBOL is as for bump.
    """
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.tag, **asked), display)


@click.command()
@options.some_builds
@options.file_and_identity
@options.removals
@options.mark_optional
@options.patch
@options.report
@options.formats()
def history(**asked: Any) -> int:
    """Set each minimum version from a series of past releases, in any order.

    This may lower versions, including those raised on purpose: read --diff first.
    """
    display = Display.taken_from(asked)

    def apply(**more: bool) -> symtool.Update:
        return running.call(symtool.history, **asked | more)

    return output.conclude(apply(), display, apply)


@click.command()
@options.builds
@click.option("--to", required=True, type=click.Choice(["c++", "mangled"]), help="The spelling.")
@options.file_and_identity
@options.patch
@options.report
@options.formats()
def convert(**asked: Any) -> int:
    """Respell C++ entries without changing what the package ships."""
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.convert, **asked), display)


@click.command()
@options.builds
@options.file_and_identity
@options.for_upload
@options.suite
@options.flag("--keep-versions", help="Keep minimum versions instead of starting them again.")
@options.headers
@options.prediction
@options.marking
@options.patch
@options.report
@options.formats()
def transition(**asked: Any) -> int:
    """Carry a symbols file over a change of SONAME or package name."""
    display = Display.taken_from(asked)

    def update(**flags: bool) -> symtool.Update:
        names = (
            "file",
            "builds",
            "package",
            "version",
            "architecture",
            "minver",
            "for_upload",
            "suite",
        )
        return running.call(symtool.reconcile, **{n: asked[n] for n in names}).apply(**flags)

    # What is left can be worked out only from the saved files, under their new names.
    follow_up = None if display.as_patch or asked["file"] else update
    result = running.call(symtool.transition, **asked)
    return output.conclude(result, display, follow_up)


COMMANDS = (init, bump, tag, history, convert, transition)
