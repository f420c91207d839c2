"""Options that several commands share. Each is named as the API's argument is."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

_Function = TypeVar("_Function", bound=Callable[..., Any])
# symtool checks paths itself, so that every failure reads alike.
PATH = click.Path(readable=False)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Function], _Function]:
    def decorate(function: _Function) -> _Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _or_default(context: click.Context, parameter: click.Parameter, paths: Any) -> Any:
    """To the API, None means the source package's trees."""
    return paths or None


def flag(*names: str, help: str) -> Callable[[_Function], _Function]:
    return click.option(*names, is_flag=True, help=help)


def _setting(name: str, help: str) -> Callable[[_Function], _Function]:
    """A flag that debian/symtool.toml can set, and that therefore has an opposite."""
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


def formats(*extra: str) -> Callable[[_Function], _Function]:
    choices = click.Choice(["text", "json", *extra])
    return click.option("--format", "style", type=choices, default="text", help="Output format.")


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
        help="A build that shows the symbols behind patterns. Default: the trees in debian/.",
    ),
)
file = click.option(
    "-f",
    "--file",
    type=PATH,
    metavar="FILE",
    help="The symbols file. Default: the package's, in debian/ or else in the build.",
)
package = click.option("-p", "--package", metavar="NAME", help="The binary package.")
architecture = click.option(
    "-a", "--arch", "architecture", metavar="ARCH", help="Default: from the build."
)
identity = _together(
    package,
    click.option(
        "-v",
        "--package-version",
        "version",
        metavar="VERSION",
        help="Default: from the build, else debian/changelog.",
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
    help="A program, library, tree or .deb that links against the library. Repeatable.",
)
suite = click.option(
    "--suite", metavar="NAME", help="The suite that apt is asked for. Default: the changelog's."
)
for_upload = _setting(
    "for-upload", "Set the builds against the archive, on every architecture, and give a verdict."
)
users = _together(
    suite,
    used_by,
    flag("--users-from-apt", help="Use the reverse dependencies that apt offers."),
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
        help="The previous release. Repeat it for more architectures, or its -dbgsym and -dev.",
    ),
    flag("--baseline-from-apt", help="Use the release that apt offers."),
    baseline_headers,
    users,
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
        help="What the headers need beyond what symtool finds.",
    ),
)
prediction = _together(
    _setting("predict", "Work out the architectures that were not built, from the headers."),
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="ARCH",
        help="An architecture to predict. Repeatable. Default: the released ones.",
    ),
)
report = _together(
    flag("--all", "expand", help="List every finding and symbol instead of folding them."),
    flag("--verbose", help="Show the notes on what was read and fetched."),
)
patch = flag("--diff", "as_patch", help="Print a patch instead of writing.")
mark_optional = _setting(
    "mark-optional", "Tag inline and incidental symbols, new or lost, optional."
)
marking = _together(
    mark_optional,
    _setting("mark-private", "Tag exports that no public header declares (optional=private)."),
    flag("--subst", help="Write pkg-kde-tools' (subst) placeholders for twins."),
)
removals = _together(
    flag("--accept-removals", help="Turn lost entries into #MISSING: lines."),
    flag("--prune", help="With --accept-removals, delete them instead."),
)
