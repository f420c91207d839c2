"""The time of `check --for-upload`, beside what clang itself needs for the same parses.

usage: python benchmarks/clang_share.py LIBRARY.deb DEV.deb
The packages are an upload to Debian 12. Run it twice, so that the downloads are in the cache.
"""

import gc
import os
import resource
import shutil
import sys
import time
from contextlib import contextmanager
from multiprocessing import Pool as Processes
from tempfile import TemporaryDirectory

from harness import CACHE, print_row

import symtool
from symtool.scanner.headers import clang, probing, questions, skipping
from symtool.scanner.headers.confinement import confined
from symtool.scanner.headers.libclang import LibClang
from symtool.scanner.headers.pool import Pool
from symtool.system import cache

LIBRARY = LibClang(clang.find().library)


def cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def recorded(owner, name):
    """Gives the arguments of each call."""
    calls, function = [], getattr(owner, name)
    setattr(owner, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    yield calls
    setattr(owner, name, function)


def parse(job):
    """Parses the headers, and reads nothing from the result."""
    with TemporaryDirectory() as scratch:
        source = skipping.as_skipped_body(job.source) if job.skips else job.source
        questions.parse(LIBRARY, confined(job._replace(source=source), scratch))


def cpu_of(function, calls):
    """Each call gets a copy of this process, since libclang frees nothing."""
    start = cpu()
    with Processes(maxtasksperchild=1) as processes:
        processes.starmap(function, calls, chunksize=1)
    return cpu() - start


def main(*debs):
    gc.disable()
    os.environ["XDG_CACHE_HOME"] = str(CACHE / "upload")
    for kind in ("values", "trees"):
        shutil.rmtree(f"{cache.directory()}/{kind}", ignore_errors=True)
    with recorded(Pool, "run") as runs, recorded(probing, "_run") as compilations:
        start, started = cpu(), time.monotonic()
        options = {"for_upload": True, "suite": "bookworm", "jobs": os.cpu_count()}
        verdict = symtool.reconcile(None, debs, **options).verdict
        whole, wall = cpu() - start, time.monotonic() - started
    headers = cpu_of(parse, [(job,) for _, job, _ in runs if not job.texts])
    witnesses = cpu_of(probing._run, compilations)
    columns = "clang on headers", "clang on witnesses", "CPU / clang"
    print_row("Verdict", "Time", "CPU", *columns, heading=True)
    seconds = (f"{each:.0f} s" for each in (wall, whole, headers, witnesses))
    print_row(verdict, *seconds, f"{whole / (headers + witnesses):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
