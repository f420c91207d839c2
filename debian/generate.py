"""Writes the manual pages and shell completions from the commands' own definitions."""

import inspect
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from symtool import __version__, gensymbols
from symtool.cli import symtool

COMPLETIONS = {"bash": "symtool", "zsh": "_symtool", "fish": "symtool.fish"}
MANUAL = "The full manual is in /usr/share/doc/symtool/docs."
ENVIRONMENT = {
    "DPKG_GENSYMBOLS_CHECK_LEVEL": "Overrides -c.",
    "DEB_HOST_ARCH, DEB_BUILD_ARCH": "The architectures being built for, and on.",
    "DPKG_COLORS": "auto, always or never.",
    "SYMTOOL_ADVICE": "If set, a readable report follows the diff. The dh addon sets it.",
}


def roff(text: str) -> str:
    return "\\&" + " ".join(text.split()).replace("\\", "\\e").replace("-", "\\-")


def paragraphs(text: str) -> Iterator[str]:
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        yield f".PP\n{roff(paragraph)}"


def definitions(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    for term, meaning in rows:
        yield f".TP\n\\fB{roff(term)}\\fR\n{roff(meaning)}"


def page(name: str, purpose: str, usage: str, body: Iterable[str], related: str) -> str:
    title = f'.TH {name.upper()} 1 "" "symtool {__version__}"'
    start = [title, ".SH NAME", f"{name} \\- {purpose}", ".SH SYNOPSIS", f".B {name}", roff(usage)]
    end = [".SH SEE ALSO", roff(related), *paragraphs(MANUAL), ""]
    return "\n".join([*start, ".SH DESCRIPTION", *body, *end])


def commands() -> Iterator[str]:
    yield from paragraphs(symtool.help or "")
    yield ".SH COMMANDS"
    for name, command in symtool.commands.items():
        if not command.hidden:
            context = click.Context(command)
            yield f".SS {roff(' '.join([name, *command.collect_usage_pieces(context)]))}"
            yield from paragraphs(command.help or "")
            yield from definitions(
                filter(None, (p.get_help_record(context) for p in command.params))
            )


def drop_in() -> Iterator[str]:
    yield from paragraphs(
        """Writes the symbols file that a library package ships, with the options, output and diff
        of dpkg-gensymbols. An option's value is attached to it, as in -Ofile.

        The exit status is the lowest check level that failed, 2 for bad usage, or 255 for an error.
        """
    )
    yield from (".SH OPTIONS", *definitions(gensymbols.OPTIONS.items()))
    yield from (".SH ENVIRONMENT", *definitions(ENVIRONMENT.items()))


def completion(shell: str) -> str:
    generator = get_completion_class(shell)
    assert generator
    script = generator(symtool, {}, "symtool", "_SYMTOOL_COMPLETE").source()
    # zsh loads the file at the first Tab, which click 8.1.3's script leaves unanswered.
    if shell == "zsh" and "loadautofunc" not in script:
        script += '_symtool_completion "$@"\n'
    return script


def main(folder: Path) -> None:
    files = {
        "symtool.1": page(
            "symtool",
            "check library uploads for ABI breaks, and keep their symbols files",
            "COMMAND [OPTION...] [BUILD...]",
            commands(),
            "symtool-gensymbols(1), dh_symtool(1), deb-src-symbols(5)",
        ),
        "symtool-gensymbols.1": page(
            gensymbols.PROGRAM,
            "generate a symbols file as dpkg\\-gensymbols does",
            "[OPTION...]",
            drop_in(),
            "symtool(1), dpkg-gensymbols(1)",
        ),
    }
    files |= {f"{shell}/{name}": completion(shell) for shell, name in COMPLETIONS.items()}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
