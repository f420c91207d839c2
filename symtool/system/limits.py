"""Sizes past which input is refused. docs/limits.md sets them beside real use."""

import os

from symtool.system.errors import SymtoolError

MIB = 1 << 20
GIB = 1 << 30

TEMPLATE_BYTES = 256 * MIB
TEMPLATE_LINES = 2_000_000
INCLUDE_DEPTH = 32
INCLUDES = 1000
LINE_BYTES = MIB
TAGS = 64
LOG_BYTES = 512 * MIB
LOG_LINES_OF_NOTE = 2_000_000
SYMBOLS = 2_000_000
ELF_TABLE_BYTES = 512 * MIB
ARCHIVE_MEMBER_BYTES = 4 * GIB
ARCHIVE_BYTES = 16 * GIB
ARCHIVE_MEMBERS = 500_000
HEADERS = 20_000
HEADER_BYTES = 16 * MIB
SETTINGS_BYTES = MIB
# For each architecture.
APT_RDEPENDS = 1000
APT_RDEPENDS_BYTES = 4 * GIB
# For one update, or one batch of downloads.
APT_SECONDS = 3600
# For this long, a remote archive is not asked again for its package lists.
APT_LISTS_SECONDS = 600
# For one source package of an audit, with its downloads.
AUDIT_SECONDS = 1800
HELPER_MEMORY = GIB
# Both grow with the input, so that a slow machine has time for a large library.
REGEX_SECONDS = 5
DEMANGLE_SECONDS = 10
ABIDW_SECONDS = 1800


def size(count: int) -> str:
    return f"{count // GIB} GiB" if count >= GIB else f"{count // MIB} MiB"


def from_environment(name: str) -> int | None:
    """Return the number in an environment variable, or None if it is not set."""
    given = os.environ.get(name, "")
    if given and not given.isdecimal():
        raise SymtoolError(f"{name} is '{given}', not a number")
    return int(given) if given else None
