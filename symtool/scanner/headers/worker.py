"""The process that runs libclang, and answers with pickles on standard output.

To a Job it answers with a Parse without types. Then it is told whether to make those, and answers
with another. Each message gets an answer, so that no copy of the process reads ahead into the next.
"""

import gc
import os
import pickle
import re
import resource
import select
import signal
import sys
import tempfile
from contextlib import suppress
from ctypes import c_void_p
from typing import Any, NoReturn

from symtool.scanner.headers import questions, skipping
from symtool.scanner.headers.confinement import confined
from symtool.scanner.headers.declared import type_table
from symtool.scanner.headers.items import items_in
from symtool.scanner.headers.job import MAIN_FILE, ClangError, Declared, Job, Packed, Parse
from symtool.scanner.headers.libclang import KEEP_PREPROCESSING, LibClang
from symtool.scanner.headers.references import references_in
from symtool.scanner.headers.tokens import lines_in
from symtool.scanner.headers.walk import Walk

_MEMORY = 4 << 30
# Structs and typedefs are followed to their ends.
_CALLS = 50_000
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# GCC accepts these, and clang goes on without them.
_DROPPED_ATTRIBUTE = re.compile(
    r"'_*(malloc|nodiscard|deprecated|maybe_unused|noreturn)_*' attribute "
    r"(takes no|cannot be applied)"
)


def main(library: str, seconds: str) -> NoReturn:
    """Serve jobs until the input ends.

    Each job gets a copy of this process. One that fails ends it, with a status as a shell's.
    """
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails only when a lower cap is inherited.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    for number in _STOPS:
        # So that the folder is removed.
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    sys.setrecursionlimit(_CALLS)
    gc.disable()
    clang, status = LibClang(library), 0
    with tempfile.TemporaryDirectory(prefix="symtool-") as scratch:
        while not status and (job := _receive()):
            status = _supervise(clang, job, scratch, int(seconds))
    os._exit(status if status >= 0 else 128 - status)


def _supervise(clang: LibClang, job: Job, scratch: str, seconds: int) -> int:
    """Serve the job in a copy of this process, which is killed if symtool ends first."""
    ended, held_by_child = os.pipe()
    child = os.fork() or _serve(clang, job, scratch, seconds)
    os.close(held_by_child)
    hangups = select.poll()
    for pipe in (ended, sys.stdin.fileno()):
        hangups.register(pipe, select.POLLHUP)
    try:
        hangups.poll()
    finally:
        # A child that has closed the pipe is already exiting, and keeps its own status.
        os.kill(child, signal.SIGKILL)
        status = os.waitpid(child, 0)[1]
    os.close(ended)
    return os.waitstatus_to_exitcode(status)


def _serve(clang: LibClang, job: Job, scratch: str, seconds: int) -> NoReturn:
    try:
        # Python's own handlers would wait for clang to finish.
        for number in (*_STOPS, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        signal.alarm(seconds)
        if job.texts:
            _send(Parse(items=list(map(items_in, lines_in(clang, job.texts)))))
            _receive()
            _send(Parse())
        else:
            _parse(clang, confined(job, scratch), scratch, seconds)
    except BaseException as error:
        print(str(error) or type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)
    # Freeing what clang and we have built would take longer than some parses.
    os._exit(0)


def _parse(clang: LibClang, job: Job, scratch: str, seconds: int) -> None:
    if job.traced or job.skips:
        job = job._replace(flags=(*job.flags, *KEEP_PREPROCESSING))
    if job.skips:
        job = job._replace(source=skipping.as_skipped_body(job.source))
    if (unit := questions.parse(clang, job)) is None:
        raise SystemExit("or it refused its options")
    parse = _declared(clang, job, unit)
    _send(parse._replace(skipped=skipping.skipped_lines(clang, job, unit)) if job.skips else parse)
    wants_types = _receive()
    signal.alarm(seconds)
    _send(_types(clang, job, unit, parse, scratch) if wants_types else Parse())


def _receive() -> Any:
    return pickle.load(sys.stdin.buffer)


def _send(answer: object) -> None:
    signal.alarm(0)
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _declared(clang: LibClang, job: Job, unit: c_void_p) -> Parse:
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
    declared = Declared()
    sound = inclusions.keys() - {path for problem in problems for path in problem.through}
    if job.declarations and (not job.sought or sound & job.sought):
        walk = Walk(clang, job, problems)
        walk.visit_members(clang.getTranslationUnitCursor(unit))
        declared = Declared(walk.declarations, walk.records, walk.instantiations)
    if job.traced:
        declared = declared._replace(references=references_in(clang, job, unit))
    return Parse(Packed(declared), problems, frozenset(inclusions) - {MAIN_FILE})


def _types(clang: LibClang, job: Job, unit: c_void_p, parse: Parse, scratch: str) -> Parse:
    asker = questions.Questions(clang, job, unit, f"{scratch}/headers.pch")
    table = type_table(clang, job, unit, parse, asker)
    return Parse(packed_types=Packed(table), questions=asker.asked)
