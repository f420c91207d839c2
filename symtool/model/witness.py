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
    # Such as `sizeof(foo_t) == 16`. It must be constant, unless there are statements.
    expression: str
    # "" if it is both C and C++.
    language: Literal["", "c", "c++"] = ""
    # What the expression needs outside main(), and inside it. `@` begins each global name.
    declarations: str = ""
    statements: tuple[str, ...] = ()
    # Claims that share one are alternatives, so the search ends when one of them is proved.
    finding: str = ""
