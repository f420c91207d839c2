"""The process that runs libclang: a Job comes on standard input, and a Parse goes out."""

import gc
import os
import pickle
import re
import resource
import sys
from contextlib import suppress

from symtool.scanner.headers import questions
from symtool.scanner.headers.declared import with_types
from symtool.scanner.headers.job import MAIN_FILE, ClangError, Job, Parse
from symtool.scanner.headers.libclang import LibClang
from symtool.scanner.headers.walk import Walk

_MEMORY = 4 << 30
# Structs and typedefs are followed to their ends.
_CALLS = 50_000
# GCC accepts these, and clang goes on without them.
_DROPPED_ATTRIBUTE = re.compile(
    r"'_*(malloc|nodiscard|deprecated|maybe_unused|noreturn)_*' attribute "
    r"(takes no|cannot be applied)"
)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails only when a lower cap is inherited.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    sys.setrecursionlimit(_CALLS)
    gc.disable()
    pickle.dump(_parse(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.buffer.flush()
    # Freeing what clang and we have built would take longer than some parses.
    os._exit(0)


def _parse(job: Job) -> Parse:
    clang = LibClang(job.libclang)
    unit = questions.parse(clang, job)
    if unit is None:
        return Parse(failure="clang crashed, or refused its options")
    inclusions = clang.inclusions(unit)
    problems = tuple(
        ClangError(
            message,
            job.own.get(file, file),
            line,
            tuple(path for path in (file, *inclusions.get(file, ())) if path in job.own),
        )
        for file, line, message in questions.errors_in_headers(clang, unit)
        if not _DROPPED_ATTRIBUTE.match(message)
    )
    walk = Walk(clang, job, problems)
    walk.visit_members(clang.getTranslationUnitCursor(unit))
    declared = tuple(walk.declarations), tuple(walk.records), tuple(walk.instantiations)
    parse = Parse(*declared, problems, frozenset(inclusions) - {MAIN_FILE})
    return with_types(clang, job, unit, parse) if job.types else parse
