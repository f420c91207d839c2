"""The symtool command."""

import click

from symtool import __version__
from symtool.cli import comparing, editing, inspecting, output
from symtool.system.errors import SymtoolError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="symtool %(version)s")
def symtool() -> None:
    """Check and update the symbols files of Debian library packages.

    A BUILD is a shared library, a package tree, a .deb, a .changes file or a build log ('-' reads
    a log from standard input), in any mix of packages and architectures. With none, the builds
    are the debian/PACKAGE trees of the source package in the current directory.

    Exit status: 0 if nothing needs the maintainer; 1 for a loss, an incompatible change, a lint
    error or a change left unapplied; 2 for bad usage or input, when nothing is written.
    """


for _command in (*comparing.COMMANDS, *editing.COMMANDS, *inspecting.COMMANDS):
    symtool.add_command(_command)


def main() -> int:
    try:
        return int(symtool.main(prog_name="symtool", standalone_mode=False) or 0)
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
    except SymtoolError as error:
        output.complain("error", str(error), error.details)
    return output.BAD_INPUT
