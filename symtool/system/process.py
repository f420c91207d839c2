"""What the fronts share as processes: standard output, signals and the way they end."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn, TextIO

from symtool.system.errors import os_errors
from symtool.system.text import encode, printable_lines


class _ClosedPipe(BaseException):
    pass


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write(text: str, *, is_escaped: bool = False) -> None:
    """Print exact bytes to a pipe or file, but never raw control characters to a terminal."""
    if not is_escaped and sys.stdout.isatty():
        text = printable_lines(text)
    with os_errors("write", "standard output"):
        try:
            sys.stdout.buffer.write(encode(text))
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise _ClosedPipe from None


def run_front(main: Callable[[], int], fatal_status: int) -> NoReturn:
    """Run a command to its exit. Ctrl-C and a closed pipe end it as they end any Unix tool."""
    # Nearly every object lives until the end, so collecting or freeing them only costs time.
    gc.disable()
    try:
        status = main()
    except MemoryError:
        os.write(2, b"symtool: error: out of memory\n")
        status = fatal_status
    except KeyboardInterrupt:
        _die_of(signal.SIGINT)
    except (_ClosedPipe, BrokenPipeError):
        _die_of(signal.SIGPIPE)
    sys.stderr.flush()
    os._exit(status)


def _die_of(number: signal.Signals) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)
