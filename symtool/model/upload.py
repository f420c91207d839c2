"""The answer to "can I upload this?"."""

from dataclasses import dataclass
from typing import Literal

from symtool.model.diagnostics import Unchecked

UploadVerdict = Literal["breaks", "review", "unchecked", "safe"]


@dataclass(frozen=True, slots=True)
class Affected:
    """A package that a break reaches."""

    # For a bare program, its path, with no version.
    package: str
    version: str
    # Empty where the change is compiled into programs, or the library is gone.
    imports: tuple[str, ...]
    # The library package that breaks it.
    broken_by: str


@dataclass(frozen=True)
class Assessment:
    verdict: UploadVerdict = "unchecked"
    unchecked: tuple[Unchecked, ...] = ()
    affected: tuple[Affected, ...] = ()
    # The architectures that the verdict covers, and those that this machine cannot predict.
    covered: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    # Whether anything but "safe" fails.
    for_upload: bool = False
