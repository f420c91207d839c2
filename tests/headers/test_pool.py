"""The processes that run libclang, as they go from one job to the next."""

import os
import signal
import subprocess
import time
from contextlib import closing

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
    os.mkfifo("pipe")
    write("include/a.h", f'#include "{os.path.abspath("pipe")}"\n')
    command = ["symtool", "scan", "--headers=include", shop.build("int one;")]
    with subprocess.Popen(command, start_new_session=True) as process, open("pipe", "w"):
        os.killpg(process.pid, number)
        assert process.wait() == -number
        for _ in range(600):
            time.sleep(0.1 if list(scratch.glob("symtool-*")) else 0)
    assert not list(scratch.glob("symtool-*"))
