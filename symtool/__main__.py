"""Starts both commands. Their imports come late, so that Ctrl-C is quiet during those too."""

from symtool.system.process import run_command


def command_line() -> None:
    def main() -> int:
        from symtool import cli

        return cli.main()

    run_command(main, fatal_status=2)


def gensymbols() -> None:
    def main() -> int:
        from symtool import gensymbols

        return gensymbols.main()

    run_command(main, fatal_status=255)


if __name__ == "__main__":
    command_line()
