"""Options that several commands share. Each has the name of the API's argument."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_Function = TypeVar("_Function", bound=Callable[..., Any])
# symtool checks paths itself, so that all errors about them have one form.
PATH = click.Path(readable=False)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _or_default(context: click.Context, parameter: click.Parameter, paths: Any) -> Any:
    """The API takes None to mean that the user has named no build."""
    return paths or None


def flag(*names: str, help: str) -> Callable[[_Function], _Function]:
    return click.option(*names, is_flag=True, help=help)


def _setting(name: str, help: str) -> Callable[[_Function], _Function]:
    """Return a flag that debian/symtool.toml can set, and that therefore has an opposite."""
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


def formats(*extra: str) -> Callable[[_Function], _Function]:
    choices = click.Choice(["text", "json", *extra])
    return click.option(
        "--format", "style", type=choices, default="text", help="The format of the output."
    )


report_formats = formats("markdown", "github", "junit")
builds = click.argument("builds", nargs=-1, type=PATH, metavar="[BUILD]...", callback=_or_default)
some_builds = click.argument("builds", nargs=-1, required=True, type=PATH, metavar="BUILD...")
symbols = _together(
    click.argument("symbols", nargs=-1, required=True, metavar="SYMBOL..."),
    click.option(
        "-b",
        "--build",
        "builds",
        multiple=True,
        type=PATH,
        metavar="BUILD",
        callback=_or_default,
        help="A build, to find the symbols that patterns match. Default: the trees in debian/.",
    ),
)
file = click.option(
    "-f",
    "--file",
    type=PATH,
    metavar="FILE",
    help="The symbols file. Default: the one in debian/, or else the one that the build ships.",
)
package = click.option("-p", "--package", metavar="NAME", help="The binary package to work on.")
architecture = click.option(
    "-a",
    "--arch",
    "architecture",
    metavar="ARCH",
    help="The architecture. Default: that of the build.",
)
identity = _together(
    package,
    click.option(
        "-v",
        "--package-version",
        "version",
        metavar="VERSION",
        help="The package's version. Default: that of the build, or else of debian/changelog.",
    ),
    architecture,
    click.option(
        "--minver",
        metavar="VERSION",
        help="The minimum version for new symbols. Default: the version without its revision.",
    ),
)
file_and_identity = _together(file, identity)
used_by = click.option(
    "--used-by",
    multiple=True,
    type=PATH,
    help="A reverse dependency, as a program, library, tree or .deb. Repeatable.",
)
suite = click.option(
    "--suite",
    metavar="NAME",
    help="The suite that the upload is for. Default: that of the .changes file or changelog.",
)
for_upload = _setting(
    "for-upload",
    "Compare with the release in the archive, on every architecture. Only 'safe' passes.",
)
rdepends = _together(
    suite,
    used_by,
    flag("--users-from-apt", help="Fetch the reverse dependencies with apt."),
)
baseline_headers = click.option(
    "--baseline-headers",
    multiple=True,
    type=PATH,
    metavar="DIR",
    help="The previous release's public headers. Repeatable. Default: those of its -dev packages.",
)
evidence = _together(
    click.option(
        "--baseline",
        multiple=True,
        type=PATH,
        metavar="BUILD",
        help="The previous release. Repeat it to add architectures, or -dev and -dbgsym packages.",
    ),
    flag(
        "--baseline-from-apt",
        help="Fetch the previous release with apt, where --baseline gives none.",
    ),
    baseline_headers,
    rdepends,
)
headers = _together(
    click.option(
        "--headers",
        multiple=True,
        type=PATH,
        metavar="DIR",
        help="The public headers. Repeatable. Default: those of the -dev packages.",
    ),
    click.option(
        "--cflags",
        default="",
        metavar="FLAGS",
        help="Compiler flags that the headers need, beyond those that symtool finds.",
    ),
)
prediction = _together(
    _setting("predict", "Use the headers to work out the architectures that were not built."),
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="ARCH",
        help="An architecture to predict. Repeatable. Default: those that the suite releases.",
    ),
)
report = _together(
    flag("--all", "expand", help="List every finding and symbol, however long the report gets."),
    flag("--verbose", help="Show the notes on what was read and fetched."),
)
patch = flag("--diff", "as_patch", help="Print a patch, and change no file.")
mark_optional = _setting(
    "mark-optional",
    "Tag new or lost symbols as optional if they are inline code or compiler output.",
)
marking = _together(
    mark_optional,
    _setting("mark-private", "Tag symbols as optional=private if no public header declares them."),
    flag(
        "--subst",
        help="Write one (subst) line of pkg-kde-tools for a name that differs by architecture.",
    ),
)
removals = _together(
    flag("--accept-removals", help="Record lost symbols as #MISSING: lines."),
    flag("--prune", help="With --accept-removals, delete their lines instead."),
)
