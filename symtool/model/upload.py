"""The answer to "can I upload this?"."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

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
    # False where it only may have the change compiled in, or may load the library by itself.
    is_certain: bool = True


class ReverseDependency(NamedTuple):
    """A package in the archive that depends on, recommends or suggests a library package."""

    package: str
    # The upload's package that it depends on.
    library: str
    # Each architecture and version that the suite has of it.
    builds: frozenset[tuple[str, str]]
    # False if its own dependencies keep it from being installed with the upload.
    is_installable: bool = True
    # True for the upload's own headers, which load nothing.
    is_development: bool = False


@dataclass(frozen=True, slots=True)
class ComparedRelease:
    """A package, and the release that it was compared with."""

    package: str
    version: str
    previous_package: str
    previous_version: str
    # The suite that apt was asked for; "" if the previous release was given.
    suite: str


@dataclass(frozen=True)
class Assessment:
    verdict: UploadVerdict = "unchecked"
    # The command's exit status.
    status: int = 0
    unchecked: tuple[Unchecked, ...] = ()
    affected: tuple[Affected, ...] = ()
    # The reverse dependencies that cannot be installed with the upload.
    uninstallable: tuple[str, ...] = ()
    # The architectures that the verdict covers, and those that this machine cannot predict.
    covered: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    # Whether the types of some library came from debug information alone.
    lacks_headers: bool = False
    releases: tuple[ComparedRelease, ...] = ()
    # Whether the archive was searched for the reverse dependencies of all that breaks.
    is_searched: bool = False
    for_upload: bool = False
    # The notes on what was read and fetched.
    details: tuple[str, ...] = ()
