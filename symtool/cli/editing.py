"""init, bump, history, convert and transition."""

from collections.abc import Sequence
from typing import Any

import click

from symtool.cli import options, output
from symtool.commands import compare
from symtool.model.names import checked_package
from symtool.project.request import Request


@click.command()
@options.builds
@options.request
@options.flag("--c++", "--demangle", "demangled", help="Write C++ symbols as (c++) lines.")
@click.option("--dev-package", metavar="NAME", help="Default: the -dev package in debian/control.")
@options.mark_optional
@options.subst
@options.patch
@options.formats()
def init(
    paths: Sequence[str],
    demangled: bool,
    dev_package: str | None,
    mark_optional: bool,
    subst: bool,
    as_patch: bool,
    style: str,
    **asked: Any,
) -> int:
    """Write a first symbols file for each library package. Never overwrites one."""
    request = Request(**asked, may_create=True)
    dev = checked_package(dev_package) if dev_package else None
    result = compare.initialise(request, options.scan_or_default(paths, request), demangled, dev)
    return output.conclude(result.apply(mark_optional=mark_optional, subst=subst), style, as_patch)


@click.command()
@click.argument("symbols", nargs=-1, required=True, metavar="SYMBOL...")
@options.request
@click.option(
    "-b",
    "--build",
    "paths",
    multiple=True,
    type=options.PATH,
    metavar="BUILD",
    help="A build that shows the symbols behind patterns. Default: the trees in debian/.",
)
@options.patch
@options.formats()
def bump(
    symbols: Sequence[str], paths: Sequence[str], as_patch: bool, style: str, **asked: Any
) -> int:
    """Raise the minimum version of symbols whose behaviour changed.

    A SYMBOL is mangled, demangled or a glob; its @Base may be left off.
    """
    from symtool.commands import bump as workflow

    request = Request(**asked)
    update = workflow.bump(request, symbols, options.scan_if_any(paths, request))
    return output.conclude(update, style, as_patch)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="BUILD...")
@options.request
@options.removals
@options.mark_optional
@options.patch
@options.expand
@options.formats()
def history(paths: Sequence[str], as_patch: bool, expand: bool, style: str, **asked: Any) -> int:
    """Set each minimum version from a series of past releases, in any order.

    This may lower versions, including those raised on purpose: read --diff first.
    """
    flags = {name: asked.pop(name) for name in ("accept_removals", "prune", "mark_optional")}
    result = compare.from_history(Request(**asked, may_create=True), options.scan(paths))
    return output.conclude(result.apply(**flags), style, as_patch, expand)


@click.command()
@options.builds
@click.option("--to", required=True, type=click.Choice(["c++", "mangled"]), help="The spelling.")
@options.request
@options.patch
@options.formats()
def convert(paths: Sequence[str], to: str, as_patch: bool, style: str, **asked: Any) -> int:
    """Respell C++ entries without changing what the package ships."""
    from symtool.commands import convert as workflow

    request = Request(**asked)
    update = workflow.convert(request, options.scan_if_any(paths, request), to == "c++")
    return output.conclude(update, style, as_patch)


@click.command()
@options.builds
@options.request
@options.patch
@options.expand
@options.formats()
def transition(paths: Sequence[str], as_patch: bool, expand: bool, style: str, **asked: Any) -> int:
    """Carry a symbols file over a change of SONAME or package name."""
    from symtool.commands import transition as workflow

    request = Request(**asked)
    update = workflow.transition(request, options.scan_or_default(paths, request))
    return output.conclude(update, style, as_patch, expand)


COMMANDS = (init, bump, history, convert, transition)
