"""The external programs that symtool runs.

subprocess is imported on first use: within a build, the drop-in seldom starts a program.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from symtool.system import limits
from symtool.system.errors import SymtoolError

if TYPE_CHECKING:
    from subprocess import CompletedProcess, Popen

_PACKAGES = {
    "abidw": "abigail-tools",
    "apt-cache": "apt",
    "apt-config": "apt",
    "apt-get": "apt",
    "c++filt": "binutils",
    "diff": "diffutils",
    "dpkg": "dpkg",
    "dpkg-architecture": "dpkg-dev",
    "dpkg-query": "dpkg",
    "perl": "perl-base",
    "unzstd": "zstd",
}


class Timeout(SymtoolError):
    """A program was stopped because it took too long."""


def start(
    command: Sequence[str], stdin: int | IO[bytes], cwd: str | None = None, **variables: str
) -> "Popen[bytes]":
    """Start a program with pipes for its output, and `variables` added to its environment."""
    import subprocess

    environment = {**os.environ, **variables} if variables else None
    try:
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=environment,
        )
    except OSError as error:
        name = os.path.basename(command[0])
        package = _PACKAGES.get(name, name)
        message = f"cannot run {name} ({error.strerror}); install the package {package}"
        raise SymtoolError(message) from error


def run(
    command: Sequence[str],
    data: bytes = b"",
    *,
    seconds: int | None = None,
    confined: bool = False,
    cwd: str | None = None,
    **variables: str,
) -> "CompletedProcess[bytes]":
    """Feed `data` to a program and return its result.

    It is stopped after `seconds`. If it is `confined`, its memory is limited too.
    """
    import resource
    import subprocess

    with start(command, subprocess.PIPE, cwd, **variables) as process:
        try:
            if confined:
                # It fails only when a lower cap is inherited, or the program has ended already.
                with suppress(OSError):
                    cap = (limits.HELPER_MEMORY, limits.HELPER_MEMORY)
                    resource.prlimit(process.pid, resource.RLIMIT_AS, cap)
            output, errors = process.communicate(data, seconds)
        except subprocess.TimeoutExpired:
            raise Timeout(f"{command[0]} did not finish in {seconds} seconds") from None
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
