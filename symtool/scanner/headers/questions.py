"""Asks the compiler what libclang has no call for, with declarations put after the headers."""

from collections.abc import Callable, Sequence
from ctypes import c_void_p
from itertools import takewhile
from typing import NamedTuple

from symtool.scanner.headers.job import MAIN_FILE, Job
from symtool.scanner.headers.libclang import Cursor, CursorKind, CXType, LibClang

_PREFIX = "symtool_question_"
_NAME = "@"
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
    named = (source.replace(_NAME, f"{_PREFIX}{n}") for n, source in enumerate(job.questions))
    source = "\n".join([job.source, f"#error {_PREFIX}", *named, ""])
    return clang.parse(MAIN_FILE, source, (*job.flags, "-fno-access-control"), job.bodies)


def errors_in_headers(clang: LibClang, unit: c_void_p) -> list[tuple[str, int, str]]:
    """A question can cause an error in a template, which is no fault of its header."""
    return list(takewhile(lambda error: error[2] != _PREFIX, clang.errors(unit)))


class Questions:
    """One that makes no sense to the compiler goes unanswered, and harms no other."""

    def __init__(self, clang: LibClang, job: Job, unit: c_void_p) -> None:
        self._clang = clang
        self._job = job
        self._open: list[_Question] = []
        self._answers: dict[str, Cursor | None] = {}
        self._take_answers(unit, job.questions)

    def value(
        self, expression: str, take: Callable[[int], None], is_needed: bool = True, macro: str = ""
    ) -> None:
        """`macro` is one without which there is nothing to ask."""

        def evaluate(variable: Cursor) -> None:
            if (value := self._clang.integer(variable)) is not None:
                take(value)

        # Within two pairs of parentheses, clang recovers from any macro that is no expression.
        source = f"static const __auto_type {_NAME} = (({expression}));"
        self._open.append(
            _Question(f"#ifdef {macro}\n{source}\n#endif" if macro else source, evaluate, is_needed)
        )

    def complete_type(
        self, spelling: str, take: Callable[[CXType], None], is_needed: bool = True
    ) -> None:
        """Has a template instantiated, which naming it alone does not."""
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
            sources = tuple(dict.fromkeys(question.source for question in self._open))
            unit = parse(self._clang, self._job._replace(bodies=False, questions=sources))
            if unit is None:
                raise SystemExit("while it worked out constants and layouts")
            self._take_answers(unit, sources)

    @property
    def asked(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self._answers, *(q.source for q in self._open))))

    def _take_answers(self, unit: c_void_p, sources: Sequence[str]) -> None:
        clang = self._clang
        self._answers |= dict.fromkeys(sources)
        for cursor in clang.children(clang.getTranslationUnitCursor(unit)) if sources else ():
            name = clang.spelling(cursor) if cursor.kind == CursorKind.VARIABLE else ""
            if name.startswith(_PREFIX) and not clang.isInvalidDeclaration(cursor):
                self._answers[sources[int(name.removeprefix(_PREFIX))]] = cursor
