"""Proof that a change can break a program, or that it cannot."""

from typing import Literal, NamedTuple


class Witness(NamedTuple):
    status: Literal["proved", "ruled-out", "unknown"]
    # A whole C or C++ program that links and exits 0 with the previous release; "" if none.
    program: str = ""
    reason: str = ""


class Claim(NamedTuple):
    """Something that holds in the previous release, and that programs have compiled in."""

    # The file that declares the thing, as in Type.file.
    header: str
    # A constant expression in the headers' language, such as `sizeof(foo_t) == 16`.
    expression: str
