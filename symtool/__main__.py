"""Where both commands start. Their imports come later, so that Ctrl-C is quiet during those too."""

from symtool.system.process import run_front


def command_line() -> None:
    def main() -> int:
        from symtool import cli

        return cli.main()

    run_front(main, fatal_status=2)


def gensymbols() -> None:
    def main() -> int:
        from symtool import gensymbols

        return gensymbols.main()

    run_front(main, fatal_status=255)


if __name__ == "__main__":
    command_line()
