"""The CPU time of `check --for-upload`, beside what clang itself needs for the same parses.

usage: python benchmarks/clang_share.py LIBRARY.deb DEV.deb
The packages are an upload to Debian 12. Run it twice, so that the downloads are in the cache.
It deletes the parses in symtool's cache.
"""

import gc
import os
import resource
import shutil
import sys
import time
from tempfile import TemporaryDirectory

from harness import print_row

import symtool
from symtool.scanner.headers import clang, probing, questions, skipping
from symtool.scanner.headers.confinement import confined
from symtool.scanner.headers.libclang import LibClang
from symtool.scanner.headers.pool import Pool
from symtool.system import cache


def cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def recorded(owner, name):
    """The arguments of each later call."""
    calls, function = [], getattr(owner, name)
    setattr(owner, name, lambda *arguments: calls.append(arguments) or function(*arguments))
    return calls


def parse(library, job):
    """Parses the headers in a copy of this process, and reads nothing from the result."""
    with TemporaryDirectory() as scratch:
        source = skipping.as_skipped_body(job.source) if job.skips else job.source
        job = confined(job._replace(source=source), scratch)
        if not (child := os.fork()):
            questions.parse(library, job)
            os._exit(0)
        os.waitpid(child, 0)


def main(*debs):
    gc.disable()
    shutil.rmtree(f"{cache.directory()}/values", ignore_errors=True)
    compile_ = probing._run
    parses, witnesses = recorded(Pool, "run"), recorded(probing, "_run")
    start, started = cpu(), time.monotonic()
    options = {"for_upload": True, "suite": "bookworm", "jobs": os.cpu_count()}
    verdict = symtool.reconcile(None, debs, **options).verdict
    whole, wall = cpu() - start, time.monotonic() - started
    library, start = LibClang(clang.find().library), cpu()
    for job in (job for _, job, _ in parses if not job.texts):
        parse(library, job)
    for arguments in witnesses:
        compile_(*arguments)
    alone = cpu() - start
    print_row("Verdict", "Time", "CPU", "Parses", "Witnesses", "clang alone", "Ratio", heading=True)
    counts = len(parses), len(witnesses), f"{alone:.0f} s", f"{whole / alone:.1f}"
    print_row(verdict, f"{wall:.0f} s", f"{whole:.0f} s", *counts)


if __name__ == "__main__":
    main(*sys.argv[1:])
