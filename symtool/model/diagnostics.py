"""What a run has to say beside its changes. The verdict rests on what it could not check."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from symtool.system.errors import SymtoolError
from symtool.system.text import some


@dataclass(frozen=True, slots=True)
class Unchecked:
    """Something that was not compared."""

    # Such as "the types of libfoo.so.1 on armhf".
    what: str
    reason: str
    # The one step that would mend it.
    remedy: str


@dataclass
class Diagnostics:
    # Takes an error that the run can go on after. Without it, such an error is raised.
    on_error: Callable[[SymtoolError], None] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)
    # The architectures on which types were compared.
    covered: set[str] = field(default_factory=set)
    # Those that nobody asked for by name, and that this machine's compiler cannot predict.
    left_out: set[str] = field(default_factory=set)
    # False once an input could not be read, or a target that was asked for not be predicted.
    is_complete: bool = True

    def note(self, *notes: str) -> None:
        self.notes += notes

    def warn(self, *warnings: str) -> None:
        self.warnings += warnings

    def skip(self, what: str, reason: str, remedy: str) -> None:
        self.unchecked.append(Unchecked(what, reason, remedy))

    def not_given(self, names: Collection[str]) -> None:
        """Packages or libraries that no build speaks for."""
        if names:
            self.note(f"{' '.join(sorted(names))}: not given, so not checked")

    @property
    def all_warnings(self) -> list[str]:
        gaps = [f"{gap.what} were not compared: {gap.reason}" for gap in self.unchecked]
        gaps = [gap for gap in dict.fromkeys(gaps) if gap.startswith("types")]
        return [*self.warnings, *filter(None, [some(gaps, 1)])]

    def fail(self, error: SymtoolError) -> None:
        if self.on_error is None:
            raise error
        self.is_complete = False
        self.skip(error.file or "an input", error.message, "mend or leave out that input")
        self.on_error(error)
