"""The commands init, bump, tag, history, convert and transition."""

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
@click.option(
    "--dev-package",
    metavar="NAME",
    help="The package for Build-Depends-Package. Default: the -dev package in debian/control.",
)
@options.headers
@options.prediction
@options.marking
@options.patch
@options.report
@options.formats()
def init(**asked: Any) -> int:
    """Write a first symbols file for each library package.

    It never overwrites a file.
    """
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

    A SYMBOL is a mangled name, a demangled name or a glob. You can leave out its @Base.
    """
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.bump, **asked), display)


@click.command()
@click.argument("tag")
@options.symbols
@options.flag("--remove", help="Remove the tag instead.")
@options.file
@options.package
@options.architecture
@options.patch
@options.report
@options.formats()
def tag(**asked: Any) -> int:
    """Add a tag to symbols, or remove it.

    Examples of a TAG are optional, optional=private and arch=amd64. A SYMBOL is a mangled name, a
    demangled name or a glob.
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
    """Work out the minimum versions from past releases.

    Name the releases in any order. This may lower versions, even those that were raised on
    purpose, so look at the output of --diff first.
    """
    display = Display.taken_from(asked)

    def apply(**more: bool) -> symtool.Update:
        return running.call(symtool.history, **asked | more)

    return output.conclude(apply(), display, apply)


@click.command()
@options.builds
@click.option(
    "--to", required=True, type=click.Choice(["c++", "mangled"]), help="The form to write."
)
@options.file_and_identity
@options.patch
@options.report
@options.formats()
def convert(**asked: Any) -> int:
    """Rewrite C++ symbols as demangled or as mangled names.

    The symbols file that the package ships stays the same.
    """
    display = Display.taken_from(asked)
    return output.conclude(running.call(symtool.convert, **asked), display)


@click.command()
@options.builds
@options.file_and_identity
@options.for_upload
@options.suite
@options.flag(
    "--keep-versions", help="Keep the minimum versions, instead of resetting them to this version."
)
@options.headers
@options.prediction
@options.marking
@options.patch
@options.report
@options.formats()
def transition(**asked: Any) -> int:
    """Adapt a symbols file to a new SONAME or package name."""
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

    # The next step can be worked out only once the files are saved under their new names.
    follow_up = None if display.as_patch or asked["file"] else update
    result = running.call(symtool.transition, **asked)
    return output.conclude(result, display, follow_up)


COMMANDS = (init, bump, tag, history, convert, transition)
