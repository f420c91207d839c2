"""What both commands share as processes: standard output, signals and the way they end."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TextIO

from symtool.system.errors import os_errors
from symtool.system.text import encode, printable_lines


class _ClosedPipe(BaseException):
    pass


class _BestEffort(io.FileIO):
    """Standard error. If it is full or closed, there is nowhere left to say so."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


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


def run_command(main: Callable[[], int], fatal_status: int) -> NoReturn:
    """Run a command to its exit. Ctrl-C and a closed pipe end it as they end any Unix tool."""
    _use_utf8()
    # Nearly every object lives until the end, so collecting or freeing them only costs time.
    gc.disable()
    _open_standard_streams()
    try:
        status = main()
    except MemoryError:
        sys.stderr.write("symtool: error: out of memory\n")
        status = fatal_status
    except KeyboardInterrupt:
        _die_of(signal.SIGINT)
    except (_ClosedPipe, BrokenPipeError):
        _die_of(signal.SIGPIPE)
    except OSError as error:
        # Such as help that is printed to a full disk.
        sys.stderr.write(f"symtool: error: {error.strerror}\n")
        status = fatal_status
    sys.stderr.flush()
    os._exit(status)


def _use_utf8() -> None:
    """Start again in Python's UTF-8 mode, if the locale has another encoding.

    A path is then the same text whether it comes from the system, a file, a package or clang.
    """
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]])


def _open_standard_streams() -> None:
    """Open the null device for a closed stream, so that no file of ours takes its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    raw = _BestEffort(os.dup(sys.stderr.fileno()), "w")
    sys.stderr = io.TextIOWrapper(raw, sys.stderr.encoding, "backslashreplace", write_through=True)


def _die_of(number: signal.Signals) -> NoReturn:
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    os._exit(128 + number)
