"""Options that several commands share, and the builds that they name."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

import click

from symtool import api
from symtool.model.build import Build
from symtool.project.request import Request
from symtool.scanner.scanning import ErrorHandler, reraise

_Function = TypeVar("_Function", bound=Callable[..., Any])
# symtool checks paths itself, so that every failure reads alike.
PATH = click.Path(readable=False)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def flag(*names: str, help: str) -> Callable[[_Function], _Function]:
    return click.option(*names, is_flag=True, help=help)


def formats(*extra: str) -> Callable[[_Function], _Function]:
    choices = click.Choice(["text", "json", *extra])
    return click.option("--format", "style", type=choices, default="text", help="Output format.")


builds = click.argument("paths", nargs=-1, type=PATH, metavar="[BUILD]...")
identity = _together(
    click.option("-p", "--package", metavar="NAME", help="The binary package."),
    click.option(
        "-v",
        "--package-version",
        "version",
        metavar="VERSION",
        help="Default: from the build, else debian/changelog.",
    ),
    click.option("-a", "--arch", "architecture", metavar="ARCH", help="Default: from the build."),
    click.option(
        "--minver",
        metavar="VERSION",
        help="The minimum version for new symbols. Default: the version without its revision.",
    ),
)
request = _together(
    click.option(
        "-f",
        "--file",
        type=PATH,
        metavar="FILE",
        help="The symbols file. Default: the package's, in debian/ or else in the build.",
    ),
    identity,
)
used_by = click.option(
    "--used-by",
    multiple=True,
    type=PATH,
    help="A program, library, tree or .deb that links against the library. Repeatable.",
)
evidence = _together(
    click.option(
        "--baseline",
        multiple=True,
        type=PATH,
        metavar="BUILD",
        help="The previous release. Repeat it for more architectures or a -dbgsym package.",
    ),
    used_by,
)
expand = flag("--all", "expand", help="List every symbol instead of folding noise into counts.")
patch = flag("--diff", "as_patch", help="Print a patch instead of writing.")
mark_optional = flag("--mark-optional", help="Tag incidental symbols, new or lost, as optional.")
subst = flag("--subst", help="Write pkg-kde-tools' (subst) placeholders for twins.")
removals = _together(
    flag("--accept-removals", help="Turn lost entries into #MISSING: lines."),
    flag("--prune", help="With --accept-removals, delete them instead."),
)


def scan(paths: Sequence[str], on_error: ErrorHandler = reraise) -> list[Build]:
    """Read builds on all cores, with a progress bar on a terminal."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and total > 1 and sys.stderr.isatty():
                bar = click.progressbar(
                    length=total, label="Scanning", file=sys.stderr, show_pos=True
                )
                bars.append(stack.enter_context(bar))
            for shown in bars:
                shown.update(1)

        jobs = len(os.sched_getaffinity(0))
        return api.scan(paths, jobs=jobs, on_error=on_error, on_progress=advance)


def scan_or_default(paths: Sequence[str], asked: Request) -> list[Build]:
    return scan(paths or asked.default_builds())


def scan_if_any(paths: Sequence[str], asked: Request) -> list[Build]:
    """For commands that can do without a build."""
    return scan(paths or asked.source.trees())


def repeated(*left_out: str) -> list[str]:
    """This run's builds and options, for suggesting the next command."""
    context = click.get_current_context()
    words = []
    for parameter in context.command.params:
        name = parameter.name or ""
        value = context.params.get(name)
        is_shared = name in ("file", "package", "version", "architecture", "minver")
        if value and name not in left_out and (is_shared or name in ("baseline", "used_by")):
            for item in [value] if is_shared else value:
                words += [parameter.opts[0], item]
    paths = context.params.get("paths", ())
    return [
        *words,
        *(f"./{path}" if path.startswith("-") and path != "-" else path for path in paths),
    ]
