"""Suggests the next command, with the builds and options of this one."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

import symtool
from symtool.cli import running
from symtool.evidence.published import PREFIX
from symtool.report import advice

# These options change only what is printed, so a suggested command leaves them out.
_OUTPUT = ("style", "expand", "verbose", "as_patch", "strict")


def next_steps(
    result: symtool.Result, apply: Callable[..., symtool.Update], is_done: bool
) -> list[str]:
    """Return the advice that follows a report.

    `apply` tries this command's edit with more flags. `is_done` says that the edit was made.
    """
    context = click.get_current_context()
    editing = "history" if context.command.name == "history" else "update"

    def attempt(command: str, flags: dict[str, bool]) -> symtool.Update:
        if command == "transition":
            return running.call(symtool.transition, **_taken_by(command, _given()))
        return apply(**flags)

    commands = advice.Commands(editing, attempt, _words)
    return advice.next_steps(result, commands, is_done, bool(context.params.get("expand")))


def _given() -> dict[str, Any]:
    params = click.get_current_context().params
    return {name: value for name, value in params.items() if name not in _OUTPUT}


def _words(command: str, flags: dict[str, bool]) -> list[str] | None:
    paths, running_now = _given().get("builds") or (), click.get_current_context().command.name
    has_source = os.path.isdir("debian") or _given().get("file")
    if (command == "accept" and not has_source) or (running_now == "history" != command):
        return None
    # What came through a pipe cannot be read again.
    if not all(os.path.isfile(p) or os.path.isdir(p) or p.startswith(PREFIX) for p in paths):
        return None
    if any(path == "-" or path.startswith(("/dev/", "/proc/")) for path in paths):
        return None
    escaped = (f"./{path}" if path.startswith("-") else path for path in paths)
    return [command, *_options(command, _given() | flags), *escaped]


def _parameters(command: str) -> Sequence[click.Parameter]:
    group = click.get_current_context().find_root().command
    assert isinstance(group, click.Group)
    return group.commands[command].params


def _taken_by(command: str, given: dict[str, Any]) -> dict[str, Any]:
    return {p.name: given[p.name] for p in _parameters(command) if p.name and p.name in given}


def _options(command: str, given: dict[str, Any]) -> Iterator[str]:
    for option in _parameters(command):
        value = given.get(option.name or "")
        if not isinstance(option, click.Option):
            continue
        if option.is_flag:
            yield from (
                (option.opts if value else option.secondary_opts)[:1] if value is not None else ()
            )
        elif value:
            for item in value if option.multiple else [value]:
                yield from (option.opts[0], item)
