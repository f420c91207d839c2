"""Turns bytes into text that encodes back to the same bytes, and words it for messages."""

import os
import re
from collections.abc import Sequence

_CONTROL = "\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff"
# CI runners obey a line that starts with "::", and "##[" or "##NAME[" anywhere in one.
_CI_COMMAND = r"^\s*:(?=:)|(?<=#)#(?=\w*\[)"
_STRAY_BYTES = "\udc80-\udcff"


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def decode_file(data: bytes, errors: str = "surrogateescape") -> str:
    """Return the text of a file that is only read, without any byte order mark at its start."""
    return data.decode("utf-8-sig", errors)


def encode(text: str) -> bytes:
    """Return the bytes of a text. This is also the key by which dpkg sorts names."""
    return text.encode("utf-8", "surrogateescape")


def printable(text: str, keep_bytes: bool = False) -> str:
    """Spell out control characters and stray bytes, so that `text` stays one harmless line.

    With `keep_bytes` it is for another program to read, and only control characters change.
    """
    if not text.isprintable():
        unsafe = f"[{_CONTROL}]" if keep_bytes else f"[{_CONTROL}{_STRAY_BYTES}]"
        text = re.sub(unsafe, _spelled_out, text)
    if not keep_bytes and ("##" in text or text.lstrip().startswith("::")):
        text = re.sub(_CI_COMMAND, _spelled_out, text)
    return text


def _spelled_out(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in encode(found[0]))


def printable_lines(text: str, keep_bytes: bool = False) -> str:
    return "\n".join(printable(line, keep_bytes) for line in text.split("\n"))


def excerpt(text: str) -> str:
    """Return the start of some input in quotes, for a message."""
    return f"'{text}'" if len(text) <= 70 else f"'{text[:67]}...'"


def shared_start(one: str, other: str) -> int:
    """Return the length of the prefix that two names share."""
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 - names, not paths


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """Join the first few names, and say how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more
