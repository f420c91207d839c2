"""Runs libclang in processes that may hang or crash, and keeps them for further jobs."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from symtool.scanner.headers import clang
from symtool.scanner.headers.job import Job, Parse
from symtool.system import programs
from symtool.system.text import decode

# -I keeps the current directory, which may be anyone's source tree, off the module path.
_COMMAND = (
    *(sys.executable, "-I", "-S", "-Xutf8", "-c"),
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from symtool.scanner.headers.worker import main; main(*sys.argv[2:])",
    str(Path(__file__).parents[3]),
)
# They save a twelfth of a parse. clang parses in a thread, whose own arena would not get them.
_HUGE_PAGES = "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.top_pad=16777216"


class Pool:
    """The processes that run libclang. It is thread-safe."""

    def __init__(self, library: str, started: int = 0) -> None:
        """`started` workers load the library while the caller is still busy."""
        self._library = library
        self._idle = [_Worker(library) for _ in range(started)]

    def run(self, job: Job, wants_types: Callable[[Parse], bool]) -> Parse:
        """Run a job in a worker.

        Types cost more, so they are made only if the rest shows that they are wanted.
        """
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker(self._library)
        try:
            parse = worker.ask(job)
            rest = parse if parse.failure else worker.ask(wants_types(parse))
        except BaseException:
            worker.close()
            raise
        if rest.failure:
            return rest
        self._idle.append(worker)
        return parse._replace(packed_types=rest.packed_types, questions=rest.questions)

    def close(self) -> None:
        for worker in self._idle:
            worker.tell(None)
        while self._idle:
            self._idle.pop().close()


class _Worker:
    def __init__(self, library: str) -> None:
        command = [*_COMMAND, library, str(clang.SECONDS)]
        self._process = programs.start(command, subprocess.PIPE, GLIBC_TUNABLES=_HUGE_PAGES)

    def tell(self, message: object) -> None:
        assert self._process.stdin
        # The next answer shows that it has ended.
        with suppress(BrokenPipeError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def ask(self, message: object) -> Parse:
        assert self._process.stdout
        self.tell(message)
        with suppress(EOFError, pickle.UnpicklingError):
            parse: Parse = pickle.load(self._process.stdout)
            return parse
        last_words = self.close().strip().rpartition("\n")[2]
        if self._process.returncode == 128 + signal.SIGALRM:
            return Parse(failure=f"clang did not finish in {clang.SECONDS} seconds", has_hung=True)
        return Parse(failure=": ".join(filter(None, ("clang crashed", last_words))))

    def close(self) -> str:
        """End the process, and return what it wrote to standard error."""
        return decode(self._process.communicate()[1])
