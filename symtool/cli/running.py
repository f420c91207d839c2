"""Calls the API on all cores, with a progress bar on a terminal."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

import click

_Result = TypeVar("_Result")


def call(function: Callable[..., _Result], **arguments: Any) -> _Result:
    with ExitStack() as shown:
        bars: dict[tuple[str, int], Any] = {}

        def advance(task: str, done: int, total: int) -> None:
            if total > 1 and sys.stderr.isatty():
                if (task, total) not in bars:
                    shown.close()
                    bars.clear()
                    bar = click.progressbar(
                        length=total, label=task, file=sys.stderr, show_pos=True
                    )
                    bars[task, total] = shown.enter_context(bar)
                bars[task, total].update(done - bars[task, total].pos)

        return function(**arguments, jobs=len(os.sched_getaffinity(0)), on_progress=advance)
