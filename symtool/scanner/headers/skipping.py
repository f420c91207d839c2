"""Asks clang's preprocessor which lines of a release's headers it skipped."""

from collections import Counter, defaultdict
from ctypes import c_void_p

from symtool.scanner.headers.job import Job
from symtool.scanner.headers.libclang import LibClang


def as_skipped_body(source: str) -> str:
    """Wrap the source so that clang preprocesses the headers, but parses none of them."""
    return f"void symtool(void) {{\n{source}}}\n"


def skipped_lines(clang: LibClang, job: Job, unit: c_void_p) -> dict[str, frozenset[int]]:
    """Return by real path the lines that were skipped each time that the file was included."""
    times: dict[str, Counter[int]] = defaultdict(Counter)
    for skipped in clang.skipped(unit):
        path, first = clang.place(clang.getRangeStart(skipped))
        if path in job.own:
            times[path].update(range(first, clang.place(clang.getRangeEnd(skipped))[1]))
    included = Counter(path for path, _ in clang.included(unit))
    return {
        path: frozenset(line for line, count in lines.items() if count >= included[path])
        for path, lines in times.items()
    }
