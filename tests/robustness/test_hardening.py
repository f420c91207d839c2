"""Limits, interruptions, and names that try to be more than names."""

import gzip
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import HEADER, functions, gensymbols, named, read, run, symtool, write

import symtool as api
from symtool.system import limits


def capped(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


def refusal(*arguments):
    """The message of a refusal that came within a gigabyte and a minute of processor time."""

    def caps():
        capped(resource.RLIMIT_AS, limits.GIB)()
        capped(resource.RLIMIT_CPU, 60)()

    result = symtool(*arguments, preexec_fn=caps)
    assert result.status == 2, result.err
    return result.err


@pytest.fixture
def tree(shop):
    return shop.build(functions("a", "b"))


class TestLimits:
    def test_decompressed_template(self, tree):
        bomb = write("bomb.gz", gzip.compress(b"#" * limits.MIB) * 4000)
        assert "bomb.gz: larger than the limit of 256 MiB" in refusal("check", "-f", bomb, tree)

    def test_deb_whose_parts_loop(self, shop, tree):
        data = shop.deb(tree).read_bytes()
        assert "damaged .deb" in refusal(
            "scan", write("loop.deb", data[:56] + b"-60".ljust(10) + data[66:])
        )

    def test_deb_damaged_inside_a_library(self, shop):
        noise = ",".join(map(str, random.Random(0).randbytes(200_000)))
        deb = shop.deb(shop.build(f"unsigned char noise[] = {{{noise}}};"), "xz")
        data = deb.read_bytes()
        assert deb.name in refusal("scan", write(deb, data[:100_000] + bytes(99) + data[100_099:]))

    def test_endless_file(self, tree):
        assert "limit" in refusal("check", "-f", "/dev/zero", tree)
        assert "/dev/zero" in refusal("scan", "/dev/zero")

    def test_decompressed_log(self, shop):
        bomb = write("log.gz", gzip.compress(b"\n" * limits.MIB) * 4000)
        assert "limit" in refusal("check", "-f", write("symbols", HEADER), bomb)

    def test_lines(self, tree):
        assert "limit of 2,000,000 lines" in refusal(
            "check", "-f", write("long", "\n" * 3_000_000), tree
        )

    def test_include_depth(self, tree):
        for depth in range(100):
            write(f"{depth}", f'{HEADER}#include "{depth + 1}"\n')
        assert "32:2: includes are nested deeper" in refusal("check", "-f", "0", tree)

    def test_includes_that_double(self, tree):
        for depth in range(30):
            write(f"{depth}", HEADER + f'#include "{depth + 1}"\n' * 2)
        write("30", "")
        assert "limit of 1,000 includes" in refusal("check", "-f", "0", tree)

    def test_symbol_count(self, tree):
        data = bytearray(tree.library.read_bytes())
        table, count = int.from_bytes(data[40:48], "little"), int.from_bytes(data[60:62], "little")
        for header in range(table, table + 64 * count, 64):
            if data[header + 4 : header + 8] == b"\x0b\0\0\0":
                data[header + 32 : header + 40] = (24 * 10**9).to_bytes(8, "little")
        assert "limit of 2,000,000 symbols" in refusal("scan", write("libbig.so.1", bytes(data)))

    def test_member_of_a_deb(self, shop, tree):
        run("ar", "x", shop.deb(tree), check=True)
        info = tarfile.TarInfo("usr/lib/libbig.so.1")
        info.size = 6 * limits.GIB
        write("data.tar.gz", gzip.compress(info.tobuf()) + gzip.compress(bytes(limits.MIB)) * 6200)
        run("ar", "rc", "big.deb", "debian-binary", "control.tar.gz", "data.tar.gz", check=True)
        assert "limit of 4 GiB" in refusal("scan", "big.deb")

    def test_runaway_regex(self, shop):
        template = write("symbols", f'{HEADER} (regex)"^(a*)*(a*)*(a*)*(a*)*\\1\\2\\3b" 1.0\n')
        message = refusal("check", "-f", template, shop.build(functions("a" * 200 + "_b")))
        assert "symbols:2: the regex" in message

    def test_name_that_demangles_to_gigabytes(self, shop):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        name = "_Z1f1PIiiE" + "".join(f"S_IS{d}_S{d}_E" for d in digits[:30])
        assert "c++filt" in refusal("scan", "--demangle", shop.library(functions(name)))


class TestWrites:
    @pytest.fixture
    def files(self, shop):
        write("part", " a@Base 1.0\n gone@Base 1.0\n")
        write("symbols", f'{HEADER}#include "part"\n lost@Base 1.0\n' + "# Padding.\n" * 500)
        return {name: read(name) for name in ("part", "symbols")}

    def test_full_disk_leaves_every_file_old(self, tree, files):
        no_room = capped(resource.RLIMIT_FSIZE, 1000)
        result = symtool("update", "--accept-removals", "-f", "symbols", tree, preexec_fn=no_room)
        assert (result.status, "symbols: cannot write" in result.err) == (2, True)
        assert {path.name: read(path) for path in Path().iterdir() if path.is_file()} == files

    @pytest.mark.parametrize(
        ("call", "nth"), [("write", 1), ("write", 2), ("fsync", 2), ("rename", 1), ("rename", 2)]
    )
    def test_kill_leaves_every_file_whole(self, tree, files, call, nth):
        new = api.reconcile("symbols", tree).apply(accept_removals=True).files
        killer = write(
            "killer.c",
            f"""#define _GNU_SOURCE
            #include <dlfcn.h>
            int raise(int);
            long {call}(void *a, void *b, void *c) {{
                static int count;
                if (++count == {nth}) raise(9);
                return ((long (*)(void *, void *, void *))dlsym(RTLD_NEXT, "{call}"))(a, b, c);
            }}""",
        )
        run("gcc", "-w", "-shared", "-fPIC", "-o", "killer.so", killer, check=True)
        env = {
            "LD_PRELOAD": "./killer.so",
            "DEB_HOST_ARCH": "amd64",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        assert symtool("update", "--accept-removals", "-f", "symbols", tree, env=env).status == -9
        assert all(read(name) in (files[name], new[name]) for name in files)

    def test_file_that_changed_since_it_was_read(self, tree, files):
        update = api.reconcile("symbols", tree).apply(accept_removals=True)
        write("symbols", HEADER)
        with pytest.raises(api.SymtoolError, match="changed since it was read"):
            update.save()
        assert (read("symbols"), read("part")) == (HEADER, files["part"])


class TestNamesStayText:
    NAME = "evil\x1b[2J\x07\x9b<&>%0A,::"

    @pytest.mark.parametrize("style", ["text", "json", "github", "junit"])
    def test_check(self, shop, style):
        template = write("symbols", f"{HEADER} gone{self.NAME}@Base 1.0\n")
        result = symtool("check", "--format", style, "-f", template, shop.build(named(self.NAME)))
        assert (result.status, "evil" in result.out) == (1, True)
        assert result.out.replace("\n", "").isprintable()
        if style == "junit":
            assert "<&>" in ElementTree.fromstring(result.out).find(".//failure").text
        if style == "github":
            assert result.out.startswith(
                "::error file=symbols,line=2,title=symbol-removed%3A goneevil"
            )

    def test_scan_and_gensymbols(self, shop):
        tree = shop.build(named(self.NAME))
        for result in (symtool("scan", tree), gensymbols(tree, None, program="symtool-gensymbols")):
            assert "evil\\x1b[2J" in result.out

    def test_suggested_command_is_quoted(self, shop, tree):
        report = symtool("check", "-f", write("a b;touch ran", HEADER), tree).out
        run("sh", "-c", report.splitlines()[-2].removeprefix("Next: "), check=True)
        assert (" a@Base 1.2\n" in read("a b;touch ran"), os.path.exists("ran")) == (True, False)

    @pytest.mark.parametrize(
        ("old", "new"), [(b"a_function", b"a 1\n other"), (b"libdemo.so.1", b"x\n#include a")]
    )
    def test_line_break_cannot_add_a_line(self, shop, old, new):
        tree = shop.build(functions("a_function"))
        tree.library.write_bytes(tree.library.read_bytes().replace(old, new))
        assert "cannot stand in a symbols file" in refusal("init", tree)
        assert gensymbols(tree, None, program="symtool-gensymbols").status == 255

    def test_names_cannot_steer_a_write(self, shop, tree):
        write(tree.path / "DEBIAN/control", "Package: ../up\nVersion: 1\nArchitecture: amd64\n")
        assert "not a valid package name" in refusal("init", tree)
        library = shop.library(functions("a"), flags=("-Wl,-soname,../libup.so.1",))
        assert "not a valid package name" in refusal("init", "-v", "1", library)


def on_terminal(*command, env=None):
    main, side = pty.openpty()
    subprocess.run(
        command,
        stdout=side,
        stderr=side,
        env={**os.environ, "TERM": "xterm", **(env or {})},
        check=False,
    )
    return os.read(main, 65536).decode()


def test_colour_and_progress_only_on_a_terminal(shop, tree):
    command = ("symtool", "check", "-f", write("symbols", HEADER), tree)
    assert "\x1b[32madvice" in on_terminal(*command)
    assert "\x1b" not in on_terminal(*command, env={"NO_COLOR": "1"}) + run(*command).out
    other = shop.build(functions("a", "b"), arch="i386")
    assert "Scanning" in on_terminal(*command, other)
    assert run(*command, other).err == ""


def test_check_goes_on_past_a_bad_package(shop):
    debs = []
    for number in range(6):
        tree = shop.tree(shop.library(functions("a")), package=f"libdemo{number}")
        write(
            tree.path / "DEBIAN/symbols",
            f"{HEADER} a@Base 1\n gone@Base {'bad' if number == 1 else 1}\n",
        )
        debs.append(shop.deb(tree))
    os.truncate(debs[0], 300)
    result = symtool("check", "--format", "json", *debs)
    assert (result.status, len(result.json["errors"]), len(result.json["changes"])) == (2, 2, 4)
    assert debs[0].name in result.err


def test_closed_pipe_and_interrupt_end_quietly(shop, tree):
    reader, writer = os.pipe()
    os.close(reader)
    for command in (
        ("symtool", "scan", tree),
        ("symtool-gensymbols", "-px1", "-v1", "-q", "-O", f"-P{tree.path}"),
    ):
        done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
        assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")
    os.mkfifo("slow")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with (
        subprocess.Popen(
            ["symtool", "scan", "slow"], stderr=subprocess.PIPE, preexec_fn=restore
        ) as process,
        open("slow", "w"),
    ):
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (-signal.SIGINT, b"")


def test_missing_program_names_its_package(shop):
    tree, program = shop.build("void f() {}", cxx=True), shutil.which("symtool")
    assert "package binutils" in run(program, "scan", "-C", tree, env={"PATH": ""}).err
    assert "package zstd" in run(program, "scan", shop.deb(tree, "zstd"), env={"PATH": ""}).err
