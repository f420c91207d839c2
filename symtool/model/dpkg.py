"""Where the supported releases of dpkg read a symbols file differently."""

from functools import cache

from symtool.model import version
from symtool.system import programs
from symtool.system.text import decode

# The release that brought each change.
SPACED_BRACKETS = "1.22.7"
NO_BLACKLIST_NAMES = "1.23.0"
NO_COMPILER_TARGET = "1.23.0"
CURVER = "1.23.4"


@cache
def installed() -> str:
    """Return the version of the installed dpkg.

    Asking costs a process, so callers first see whether the answer matters.
    """
    answer = decode(programs.run(["dpkg", "--robot", "--version"]).stdout)
    return version.checked(answer.strip(), "dpkg --version")


def has(change: str) -> bool:
    return version.compare(installed(), change) >= 0
