"""Asks the compiler what libclang has no call for, with declarations put after the headers."""

from collections.abc import Callable, Sequence
from ctypes import c_void_p
from itertools import takewhile
from typing import NamedTuple

from symtool.scanner.headers.job import MAIN_FILE, Job
from symtool.scanner.headers.libclang import Cursor, CursorKind, CXType, LibClang

_PREFIX = "symtool_question_"
_NAME = "@"
_FILE = "/symtool-questions"
_ACCESS = "-fno-access-control"
# An answer can raise more questions, as when a template's instance turns out to have a base.
_MOST_PARSES = 3


class _Question(NamedTuple):
    source: str
    take: Callable[[Cursor], None]
    # False if it is not worth a parse by itself.
    is_needed: bool


def parse(clang: LibClang, job: Job) -> c_void_p | None:
    """The headers, followed by the job's questions."""
    if not job.questions:
        return clang.parse(MAIN_FILE, job.source, job.flags, job.bodies)
    source = f"{job.source}\n#error {_PREFIX}\n{_numbered(job.questions, 0)}"
    return clang.parse(MAIN_FILE, source, (*job.flags, _ACCESS), job.bodies)


def _numbered(sources: Sequence[str], first: int) -> str:
    return "".join(f"{s.replace(_NAME, f'{_PREFIX}{n}')}\n" for n, s in enumerate(sources, first))


def errors_in_headers(clang: LibClang, unit: c_void_p) -> list[tuple[str, int, str]]:
    """Return the errors that come before the questions.

    A question can cause an error in a template, which is no fault of its header.
    """
    return list(takewhile(lambda error: error[2] != _PREFIX, clang.errors(unit)))


class Questions:
    """A question that makes no sense to the compiler goes unanswered, and harms no other."""

    def __init__(self, clang: LibClang, job: Job, unit: c_void_p, precompiled: str) -> None:
        """`precompiled` is a path at which to save the unit, so that it is parsed only once."""
        self._clang = clang
        self._job = job
        self._unit = unit
        self._precompiled = precompiled
        self._is_saved = False
        self._open: list[_Question] = []
        self._answers: dict[str, Cursor | None] = {}
        self._take_answers(unit, job.questions, 0)

    def value(
        self,
        expression: str,
        take: Callable[[int], None],
        is_needed: bool = True,
        macro: str = "",
        before: str = "",
    ) -> None:
        """Ask for the value of an integer expression.

        `macro` is one without which there is nothing to ask. `before` declares what it needs.
        """

        def evaluate(variable: Cursor) -> None:
            if (value := self._clang.integer(variable)) is not None:
                take(value)

        # Within two pairs of parentheses, clang recovers from any macro that is no expression.
        source = f"{before}static const __auto_type {_NAME} = (({expression}));"
        self._open.append(
            _Question(f"#ifdef {macro}\n{source}\n#endif" if macro else source, evaluate, is_needed)
        )

    def complete_type(
        self, spelling: str, take: Callable[[CXType], None], is_needed: bool = True
    ) -> None:
        """Ask for an instance of a template to be completed, which naming it alone does not do."""
        clang = self._clang

        def unwrap(variable: Cursor) -> None:
            take(clang.getPointeeType(clang.getElementType(clang.getCursorType(variable))))

        self._open.append(
            _Question(f"static {spelling} *{_NAME}[sizeof({spelling})];", unwrap, is_needed)
        )

    def ask(self) -> None:
        """Parses again for as long as an answer that is needed is not at hand."""
        for parses_left in reversed(range(_MOST_PARSES + 1)):
            while answered := [q for q in self._open if q.source in self._answers]:
                self._open = [q for q in self._open if q.source not in self._answers]
                for question in answered:
                    if answer := self._answers[question.source]:
                        question.take(answer)
            if not parses_left or not any(question.is_needed for question in self._open):
                return
            self._parse(tuple(dict.fromkeys(question.source for question in self._open)))

    @property
    def asked(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._answers, *(q.source for q in self._open))))

    def _parse(self, sources: Sequence[str]) -> None:
        # The job's own questions are in the saved unit, and keep their numbers.
        clang, first = self._clang, len(self._job.questions)
        self._is_saved = self._is_saved or clang.save(self._unit, self._precompiled)
        if not self._is_saved:
            raise SystemExit(f"while it wrote {self._precompiled}")
        flags = (*self._job.flags, _ACCESS)
        unit = clang.parse(_FILE, _numbered(sources, first), flags, False, self._precompiled)
        if unit is None:
            raise SystemExit("while it worked out constants and layouts")
        self._take_answers(unit, sources, first)

    def _take_answers(self, unit: c_void_p, sources: Sequence[str], first: int) -> None:
        clang = self._clang
        self._answers |= dict.fromkeys(sources)
        for cursor in clang.children(clang.getTranslationUnitCursor(unit)) if sources else ():
            name = clang.spelling(cursor) if cursor.kind == CursorKind.VARIABLE else ""
            if name.startswith(_PREFIX) and not clang.isInvalidDeclaration(cursor):
                self._answers[sources[int(name.removeprefix(_PREFIX)) - first]] = cursor
