"""The exception that symtool raises for bad input or usage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


def located(message: str, file: str | None, line: int | None = None) -> str:
    if file is None:
        return message
    return f"{file}:{line}: {message}" if line else f"{file}: {message}"


class SymtoolError(Exception):
    """Bad input or usage. `file` and `line` say where, when that is known."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        *,
        details: Sequence[str] = (),
    ) -> None:
        super().__init__(message, file, line)
        self.message = message
        self.file = file
        self.line = line
        # Further lines to print below the message.
        self.details = tuple(details)

    def __str__(self) -> str:
        return located(self.message, self.file, self.line)


@contextmanager
def os_errors(action: str, file: str) -> Iterator[None]:
    """Report a failure of the operating system as an error that names `file`."""
    try:
        yield
    except OSError as error:
        raise SymtoolError(f"cannot {action}: {error.strerror or error}", file) from error
