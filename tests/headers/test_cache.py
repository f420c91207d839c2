"""What was read is kept, and serves only while all that it depends on is the same."""

import multiprocessing.synchronize
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from releases import releases
from support import HEADER, functions, read, run, symtool, write

import symtool as api
from symtool.model import types
from symtool.scanner.headers import clang
from symtool.scanner.headers.pool import Pool
from symtool.scanner.headers.providers import Providers
from symtool.system import workers
from symtool.system.cache import Cache

SWITCH = "#if ON\n#define NAME(x) x##n\n#else\n#define NAME(x) x##ff\n#endif\nint NAME(o)(void);\n"


@pytest.fixture
def home(shop, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.path / "cache"))
    return shop.path / "cache/symtool"


@pytest.fixture
def parses(home, monkeypatch):
    """The jobs that clang has been run on."""
    jobs, original = [], Pool.run
    monkeypatch.setattr(Pool, "run", lambda *given: jobs.append(given[1]) or original(*given))
    return jobs


def declared(shop, **options):
    """Which of the functions `on` and `off` the headers declare."""
    tree = shop.build(functions("on", "off"))
    symbols = write("symbols", HEADER)
    changes = api.reconcile(symbols, tree, headers="include", **options).changes
    return {change.symbol.partition("@")[0] for change in changes if change.declared == "public"}


def dev_package(shop):
    development = shop.tree(package="libdemo-dev")
    write(development.path / "usr/include/a.h", "int on(void);\n")
    return shop.build(functions("on", "leaked")), shop.deb(development)


def assert_is_read(given, **options):
    result = symtool("scan", "--format=json", *given, check=True, **options)
    assert result.out.count('"declared": "public"') == 1
    return result


def test_a_parse_is_repeated_only_for_another_compiler_or_code(shop, parses, monkeypatch):
    write("include/a.h", "#include <stdio.h>\nint on(void);\n")
    assert (declared(shop), declared(shop), len(parses)) == ({"on"}, {"on"}, 1)
    monkeypatch.setattr("symtool.system.cache._own_code", lambda: "another release")
    assert (declared(shop), len(parses)) == ({"on"}, 2)
    compiler = clang.find()
    os.symlink(compiler.library, "libclang.so")
    other = compiler._replace(library=os.path.abspath("libclang.so"))
    monkeypatch.setattr(clang, "find", lambda: other)
    assert (declared(shop), len(parses)) == ({"on"}, 3)


@pytest.mark.parametrize(
    ("include", "changed"),
    [
        pytest.param("#include <sub/b.h>", "late/sub/b.h", id="a file that was read"),
        pytest.param("#include <sub/b.h>", "early/sub/b.h", id="one that now comes first"),
        pytest.param("#if __has_include(<c.h>)\n#define ON 1\n#endif", "late/c.h", id="a test"),
        pytest.param('#include "../late/c.h"', "late/c.h", id="one that was missed"),
    ],
)
def test_a_change_outside_the_headers_is_seen(shop, home, include, changed):
    write("include/a.h", f"{include}\n{SWITCH}")
    write("early/sub/other.h", "")
    dated = write("late/sub/b.h", "#define ON 0\n").stat()
    assert declared(shop, cflags="-Iearly -Ilate") == {"off"}
    os.utime(write(changed, "#define ON 1\n"), ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert declared(shop, cflags="-Iearly -Ilate") == {"on"}


def test_a_damaged_entry_is_a_miss(shop, home):
    given = dev_package(shop)
    assert_is_read(given)
    write(next(home.glob("trees/*/usr/include/a.h")), "int no(void);\n")
    assert_is_read(given)
    values = sorted(home.glob("values/*"))
    shutil.copy(values[0], values[1])
    values[0].write_bytes(values[0].read_bytes()[:-9])
    assert_is_read(given)


def test_a_tree_without_files_that_was_removed_is_a_miss(home):
    with Cache() as cache:
        os.rmdir(cache.tree("key", lambda _: None))
        assert os.path.isdir(cache.tree("key", lambda _: None))


def test_types_are_made_once_they_are_wanted_and_then_kept(shop, parses):
    header = "struct s { int {{|a,}} b; }; int f(struct s *);"
    trees = releases(shop, header, "int f(struct s *s) {}", flags=("-s",))
    for tree in trees:
        api.classify(tree)
    assert len(parses) == 2
    for _ in range(2):
        assert not api.diff(*trees).ok
        assert len([job for job in parses if not job.texts]) == 4
        assert len(parses) == 6


@pytest.mark.parametrize("edited", [0, 1])
def test_what_was_compared_for_a_target_serves_only_the_same_headers(shop, home, edited):
    header = "struct s { long x; }; int f(struct s *){{|, g(void)}};"
    trees = releases(shop, header, "int f(struct s *s) {}", flags=("-s",))
    targets = ["arm64", "armhf"]
    assert api.diff(*trees, targets=targets).ok
    path = trees[edited].path / "usr/include/demo.h"
    os.utime(write(path, read(path).replace("long", "long long")), (0, 0))
    for _ in range(2):
        (change,) = (c for c in api.diff(*trees, targets=targets).changes if c.fails)
        assert change.architectures == ("armhf",)


@pytest.mark.parametrize("more", ["", "{{|, g(void)}}"])
def test_a_second_run_reads_no_types_until_a_header_changes(shop, home, monkeypatch, more):
    header = "struct s { int x; }; int f(struct s *)" + more + ";"
    trees = releases(shop, header, "int f(struct s *s) {}", flags=("-s",))
    assert api.diff(*trees, targets=["i386"]).ok
    with monkeypatch.context() as patch:
        patch.delattr(types, "joined")
        assert api.diff(*trees, targets=["i386"]).ok
    path = trees[1].path / "usr/include/demo.h"
    dated = path.stat()
    write(path, read(path).replace("int x", "int*x"))
    os.utime(path, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert not api.diff(*trees).ok


def test_what_was_compared_serves_only_the_same_exports(shop, home):
    header = "struct s { int {{|a,}} b; }; int f(struct s *), g(struct s *);"
    hidden = '{{|__attribute__((visibility("hidden")))}}'
    # The old release exports g either way, so the parses are the same.
    for mark, reached in ((hidden, {"f"}), ("", {"f", "g"})):
        code = "int f(struct s *s) {}\n" + mark + " int g(struct s *s) {}"
        trees = releases(shop, header, code, flags=("-s",))
        changes = api.diff(*trees, baseline_headers="include0", headers="include1").changes
        assert {c.symbol.partition("@")[0] for c in changes if c.kind == "changed"} == reached


def test_a_header_s_owner_is_asked_again_once_packages_change(home, monkeypatch):
    monkeypatch.setenv("DPKG_ADMINDIR", os.path.abspath("dpkg"))
    for package in ("one-dev", "two-dev"):
        fields = "Status: install ok installed\nVersion: 1\nArchitecture: all\n"
        write("dpkg/status", f"Package: {package}\n{fields}")
        write(f"dpkg/info/{package}.list", "/usr/include/libxml2/libxml/parser.h\n")
        with Cache() as cache:
            assert Providers(cache).owners("libxml/parser.h") == {"/usr/include/libxml2": package}


def test_a_switch_that_hides_only_a_name_in_std_is_turned_on(shop):
    swap = "template <> void swap<S>(S &, S &) noexcept"
    hidden = "struct S { int {{|a,}} b; };\nnamespace std { " + swap + "; }"
    header = f"#include <utility>\nint f();\n#ifdef FEATURE\n{hidden}\n#endif\n"
    code = f"int f() {{ return 0; }} namespace std {{ {swap} {{}} }}"
    assert not api.diff(*releases(shop, header, code, cxx=True, flags=("-s", "-DFEATURE"))).ok


def test_a_32_bit_target_is_asked_all_at_once(shop, home, monkeypatch):
    unasked, original = [], Pool.run

    def watched(pool, job, wants_types):
        parse = original(pool, job, wants_types)
        unasked.extend([set(parse.questions) - set(job.questions)] if job.questions else [])
        return parse

    monkeypatch.setattr(Pool, "run", watched)
    header = """#include <stdint.h>
        template <class T> struct Box { T {{|first,}} value; };
        Box<int64_t> when(); Box<uintptr_t> where();"""
    code = "Box<int64_t> when() { throw 1; } Box<uintptr_t> where() { throw 1; }"
    changes = api.diff(*releases(shop, header, code, cxx=True), targets=["i386"]).changes
    assert [change.architectures for change in changes] == [("amd64", "i386")] * 2
    assert unasked == [set(), set()]


def test_runs_at_one_time_share_it(shop, home):
    given = dev_package(shop)
    with ThreadPoolExecutor() as pool:
        list(pool.map(assert_is_read, [given] * 3))
    assert len(list(home.glob("trees/*/usr"))) == 1


def test_no_home_or_a_full_disk_gives_the_result_or_an_error(shop, home):
    given = dev_package(shop)
    assert_is_read(given, env={"XDG_CACHE_HOME": str(write("a-file", "").absolute())})
    full = ("prlimit", "--fsize=8", "symtool", "scan", "--format=json")
    result = run(*full, *given)
    assert (result.status, "File too large" in result.err) == (2, True)
    write("include/a.h", "int on(void);\n")
    result = run(*full, "--headers=include", given[0], check=True)
    # Without the file that confines it, clang reads nothing.
    assert "cannot read a.h" in result.err and "cannot write to the cache" in result.err


def test_the_oldest_entries_go_once_no_run_holds_the_cache(home, monkeypatch):
    monkeypatch.setenv("SYMTOOL_CACHE_MIB", "1")
    names = ("apt/packages/a/a.deb", "trees/b/b.h", "apt/lists/c/c")
    for age, name in enumerate(names):
        os.utime(write(home / name, "x" * 400_000).parent, (age, age))
    with Cache() as holder:
        holder.store("key", "value")
        with Cache() as other:
            assert other.load("key") == "value"
        assert all((home / name).exists() for name in names)
    assert [Path(home, name).exists() for name in names] == [False, True, True]


def test_work_goes_on_without_shared_memory(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(multiprocessing.synchronize.SemLock, "__init__", refuse)
    with workers.results(abs, [-1, -2], jobs=2) as results:
        assert list(results) == [1, 2]
