"""A change to several files is wholly there or wholly absent."""

import errno
import fcntl
import gzip
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import HEADER, functions, read, run, source_package, symtool, write

import symtool as api
from symtool.writer import atomic

TEXT = f"{HEADER} a@Base 1.0\n b@Base 1.0\n"


def packaging():
    paths = Path("debian").iterdir()
    return {p.name: os.readlink(p) if p.is_symlink() else read(p) for p in paths}


class TestTransition:
    """Two files and a symlink are renamed: six steps."""

    AFTER = frozenset(["libdemo2.symbols", "libdemo2.symbols.i386", "libdemo2.symbols.inc"])

    @pytest.fixture
    def tree(self, shop):
        source_package("libdemo2")
        write("debian/libdemo1.symbols", f'{HEADER} a@Base 1.0\n#include "libdemo1.symbols.inc"\n')
        write("debian/libdemo1.symbols.inc", " b@Base 1.0\n")
        os.symlink("libdemo1.symbols", "debian/libdemo1.symbols.i386")
        return shop.build(functions("a", "b"), package="libdemo2", soname="libdemo.so.2")

    @staticmethod
    def at_step(monkeypatch, number, action):
        steps, replace = iter(range(99)), os.replace

        def counted(*paths):
            if next(steps) == number:
                action()
            replace(*paths)

        monkeypatch.setattr(os, "replace", counted)

    @pytest.mark.parametrize("step", range(6))
    def test_failed_rename_undoes_the_earlier_ones(self, tree, monkeypatch, step):
        def fail():
            raise OSError(errno.ENOSPC, "No space left on device")

        before, update = packaging(), api.transition(None, tree)
        self.at_step(monkeypatch, step, fail)
        with pytest.raises(api.SymtoolError, match="No space left"):
            update.save()
        assert packaging() == before

    @pytest.mark.parametrize("step", [0, 4])
    def test_interrupt_waits_for_the_last_rename(self, tree, monkeypatch, step):
        update = api.transition(None, tree)
        self.at_step(monkeypatch, step, lambda: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            update.save()
        assert packaging().keys() == {"changelog", "control", *self.AFTER}

    def test_patch_is_refused_as_it_cannot_rename_the_symlink(self, tree):
        with pytest.raises(api.SymtoolError, match="cannot rename a symlink"):
            api.transition(None, tree).diff()

    def test_file_in_the_way_is_not_replaced(self, tree):
        update = api.transition(None, tree)
        write("debian/libdemo2.symbols.inc", "# Mine.\n")
        before = packaging()
        with pytest.raises(api.SymtoolError, match="already exists"):
            update.save()
        assert packaging() == before


def test_second_run_waits_and_loses_no_edit(shop):
    write("symbols", TEXT)
    folder = os.open(".", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    command = ["symtool", "bump", "-f", "symbols", "-v", "2.0", "a"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
        while second.poll() is None and not _is_waiting(second.pid):
            time.sleep(0.02)
        first = read(write("symbols", TEXT.replace("b@Base 1.0", "b@Base 2.0")))
        os.close(folder)
        assert "changed since it was read" in second.stderr.read()
    assert (second.returncode, read("symbols")) == (2, first)


def _is_waiting(pid):
    """It opens the folder to lock it, after it has read the file."""
    here = os.getcwd()
    return any(os.path.realpath(link) == here for link in Path(f"/proc/{pid}/fd").iterdir())


@pytest.mark.parametrize(
    ("program", "suffix"), [("gzip", "gz"), ("xz", "xz"), ("bzip2", "bz2"), ("zstd", "zst")]
)
def test_compressed_file_stays_compressed(shop, program, suffix):
    run(program, write("symbols", TEXT), check=True)
    symtool("update", "-f", f"symbols.{suffix}", shop.build(functions("a", "b", "c")), check=True)
    # Without -f, each refuses what is not compressed.
    assert run(program, "-dc", f"symbols.{suffix}", check=True).out == f"{TEXT} c@Base 1.2\n"


class TestStreams:
    def test_full_output_after_a_save_does_not_say_that_nothing_was_written(self, shop):
        write("symbols", TEXT)
        result = run("sh", "-c", "symtool bump -f symbols -v 2.0 a >/dev/full")
        assert (result.status, "symbols was written all the same" in result.err) == (1, True)
        assert " a@Base 2.0\n" in read("symbols")

    @pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&-", "2>/dev/full"])
    def test_closed_stream(self, shop, redirection):
        write("symbols", TEXT)
        tree = shop.build(functions("a", "b")).path
        run("sh", "-c", f"symtool check -f symbols {tree} {redirection}", check=True)
        command = f"symtool-gensymbols -plibdemo1 -v1.2 -P{tree} -Isymbols -Oout {redirection}"
        run("sh", "-c", command, check=True)

    def test_log_from_a_closed_input(self, shop):
        write("symbols", TEXT)
        assert run("sh", "-c", "symtool check -f symbols - <&-").status == 2


def test_saved_file_keeps_its_mode_and_owner_and_leaves_nothing_beside_it(shop):
    write("symbols", TEXT).chmod(0o640)
    # Only root can give a file away.
    os.chown("symbols", owner := os.geteuid() or 1234, -1)
    api.bump("symbols", "a", version="2.0").save()
    status = os.stat("symbols")
    assert (os.listdir(), status.st_mode & 0o777, status.st_uid) == (["symbols"], 0o640, owner)


def test_folder_is_locked_while_its_files_are_replaced(shop, monkeypatch):
    def lock(*paths):
        with pytest.raises(BlockingIOError):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        replace(*paths)

    folder, replace = os.open(".", os.O_RDONLY), os.replace
    monkeypatch.setattr(os, "replace", lock)
    api.bump(write("symbols", TEXT), "a", version="2.0").save()
    os.close(folder)
    assert " a@Base 2.0\n" in read("symbols")


def test_output_to_a_pipe_does_not_replace_it(shop):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    atomic.overwrite("pipe", b"text")
    assert os.read(reader, 9) == b"text"
    os.close(reader)


def test_failed_output_leaves_the_old_file_alone(shop, monkeypatch):
    def fail(*paths):
        raise OSError(errno.EIO, "Input/output error")

    write("out", "old")
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(api.SymtoolError, match="Input/output"):
        atomic.overwrite("out", b"new")
    assert (os.listdir(), read("out")) == (["out"], "old")


def test_patch_is_refused_for_a_compressed_file(shop):
    update = api.bump(write("symbols.gz", gzip.compress(TEXT.encode())), "a", version="2.0")
    with pytest.raises(api.SymtoolError, match="a patch cannot change a compressed"):
        update.diff()
