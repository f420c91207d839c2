"""The symtool command."""

import click

from symtool import __version__
from symtool.cli import comparing, editing, inspecting, output
from symtool.system.errors import SymtoolError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="symtool %(version)s")
def symtool() -> None:
    """Tell whether a library upload breaks other programs, and keep its symbols file.

    After a build, start with 'symtool check --for-upload' in the source package.

    A BUILD is a shared library, a package tree, a .deb, a .changes file, a build log ('-' for
    standard input), or a release from apt: apt:NAME=VERSION or apt:NAME/SUITE. You can mix packages
    and architectures. If you name none, symtool takes the debian/PACKAGE trees, or else the
    .changes file or log that sbuild, pbuilder or gbp has left for the changelog's version.

    The exit status is 0 if nothing needs your attention. It is 1 for a break, a finding to review,
    a lint error or a change that was not applied. It is 2 for bad usage or input, and then nothing
    has been written.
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
