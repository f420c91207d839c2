"""Asks the compiler what libclang has no call for, with declarations put after the headers."""

from collections.abc import Callable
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


class Questions:
    """One that makes no sense to the compiler goes unanswered, and harms no other."""

    def __init__(self, clang: LibClang, job: Job) -> None:
        self._clang = clang
        self._job = job
        self._open: list[_Question] = []
        self._is_worth_a_parse = False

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
            _Question(f"#ifdef {macro}\n{source}\n#endif" if macro else source, evaluate)
        )
        self._is_worth_a_parse |= is_needed

    def complete_type(self, spelling: str, take: Callable[[CXType], None]) -> None:
        """Has a template instantiated, which naming it alone does not."""
        clang = self._clang

        def unwrap(variable: Cursor) -> None:
            take(clang.getPointeeType(clang.getElementType(clang.getCursorType(variable))))

        self._open.append(_Question(f"static {spelling} *{_NAME}[sizeof({spelling})];", unwrap))
        self._is_worth_a_parse = True

    def ask(self) -> None:
        clang, job = self._clang, self._job
        for _ in range(_MOST_PARSES):
            if not self._is_worth_a_parse:
                return
            asked = {f"{_PREFIX}{number}": question for number, question in enumerate(self._open)}
            self._open, self._is_worth_a_parse = [], False
            lines = (question.source.replace(_NAME, name) for name, question in asked.items())
            flags = (*job.flags, "-fno-access-control")
            unit = clang.parse(MAIN_FILE, "\n".join([job.source, *lines, ""]), flags, bodies=False)
            if unit is None:
                raise SystemExit("while it worked out constants and layouts")
            for cursor in clang.children(clang.getTranslationUnitCursor(unit)):
                name = clang.spelling(cursor) if cursor.kind == CursorKind.VARIABLE else ""
                if name in asked and not clang.isInvalidDeclaration(cursor):
                    asked[name].take(cursor)
