"""The processes that run libclang, as they go from one job to the next."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from support import write

from symtool.scanner.headers import clang
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.pool import Pool


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


@pytest.fixture
def pool(scratch):
    with closing(Pool(clang.find().library)) as pool:
        yield pool


def job(source):
    return Job(source, ("-x", "c"), {}, frozenset())


def test_each_job_gets_its_own_answer(pool):
    for number in range(200):
        parse = pool.run(job(f"int f{number}(void);"), lambda _, number=number: number % 50 == 0)
        assert [declared.symbols for declared in parse.declarations] == [(f"f{number}",)]
        assert bool(parse.packed_types) == (number % 50 == 0)


def test_a_crash_harms_no_later_job_and_leaves_no_file(pool, scratch):
    assert "crashed" in pool.run(job("#pragma clang __debug crash\n"), bool).failure
    assert not pool.run(job("int f(void);"), bool).failure
    pool.close()
    assert not list(scratch.glob("symtool-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_parse_ends_all_and_leaves_no_file(shop, scratch, number):
    write("include/a.h", '#include "pipe"\n')
    os.mkfifo("include/pipe")
    command = ["symtool", "scan", "--headers=include", shop.build("int one;")]
    with subprocess.Popen(command, start_new_session=True) as process, open("include/pipe", "w"):
        os.killpg(process.pid, number)
        assert process.wait() == -number
        for _ in range(600):
            time.sleep(0.1 if list(scratch.glob("symtool-*")) else 0)
    assert not list(scratch.glob("symtool-*"))


def assert_all_end(session):
    """Wait for the processes of a session, and kill any that stay."""

    def living():
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                state, _, _, its_session = path.read_bytes().rpartition(b")")[2].split()[:4]
                if int(its_session) == session and state != b"Z":
                    yield int(path.parent.name)

    for _ in range(300):
        if not (left := list(living())):
            return
        time.sleep(0.1)
    os.killpg(session, signal.SIGKILL)
    pytest.fail(f"still running: {left}")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_clang_ends_when_symtool_alone_is_killed_in_mid_parse(scratch, number):
    os.mkfifo(pipe := scratch / "pipe")
    script = f"""
from symtool.scanner.headers import clang, job, pool
blocked = job.Job('#include "{pipe}"', ("-x", "c", "-I{scratch}"), {{}}, frozenset())
pool.Pool(clang.find().library, started=2).run(blocked, bool)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, start_new_session=True) as process, open(pipe, "w"):
        process.send_signal(number)
        assert_all_end(process.pid)
    assert not list(scratch.glob("symtool-*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_busy_and_idle_workers_end_when_symtool_alone_is_killed(number):
    script = """
import time
from symtool.system import workers
with workers.results(time.sleep, [0, 600, 600, 0], jobs=4) as results:
    for _ in results:
        print(flush=True)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert_all_end(process.pid)
