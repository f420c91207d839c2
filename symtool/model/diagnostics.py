"""What a run has to say beside its changes. The verdict rests on what it could not check."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from symtool.system.errors import SymtoolError


@dataclass(frozen=True, slots=True)
class Unchecked:
    """Something that was not compared."""

    # Such as "the types of libfoo.so.1 on armhf".
    what: str
    reason: str
    # The one step that would mend it.
    remedy: str
    # False where the user chose to do without it, by giving no baseline or only some of the builds.
    asked: bool = True

    def __str__(self) -> str:
        return f"not compared: {self.what}, because {self.reason}"


NO_BASELINE = Unchecked(
    "types", "no previous release was compared", "give --for-upload, or --baseline", False
)


@dataclass
class Diagnostics:
    # Takes an error that the run can go on after. Without it, such an error is raised.
    on_error: Callable[[SymtoolError], None] | None = None
    # What was read and fetched. Only --verbose shows these.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    # The architectures on which types were compared.
    covered: set[str] = field(default_factory=set)
    # Whether the types of some library came from debug information alone.
    lacks_headers: bool = False
    # Those that nobody asked for by name, and that this machine's compiler cannot predict.
    left_out: set[str] = field(default_factory=set)
    # False once an input could not be read, or a target that was asked for not be predicted.
    is_complete: bool = True
    has_bad_input: bool = False
    # The library packages whose reverse dependencies were all looked for in the archive.
    searched: set[str] = field(default_factory=set)

    def note(self, *notes: str) -> None:
        self.notes += notes

    def warn(self, *warnings: str) -> None:
        self.warnings += warnings

    def skip(self, what: str, reason: str, remedy: str, asked: bool = True) -> None:
        self.unchecked.append(Unchecked(what, reason, remedy, asked))

    def not_given(self, names: Collection[str]) -> None:
        """Record the packages or libraries that no build speaks for."""
        if listed := " ".join(sorted(names)):
            self.note(f"{listed}: not given, so not checked")
            self.skip(listed, "not among the builds", "build it, or name its .deb too", False)

    def fail(self, error: SymtoolError) -> None:
        if self.on_error is None:
            raise error
        self.is_complete, self.has_bad_input = False, True
        self.skip(error.file or "an input", error.message, "mend or leave out that input", False)
        self.on_error(error)
