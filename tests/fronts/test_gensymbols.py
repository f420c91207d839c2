"""symtool-gensymbols, judged by the real dpkg-gensymbols."""

import os
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import HEADER, functions, gensymbols, named, read, run, source_package, write

SOURCE = """
#include <cstddef>
extern "C" { int c_one() { return 1; } int c_two() { return 2; } int c_three() { return 3; } }
extern "C" { int __aeabi_x() { return 0; } int _fbss() { return 0; } }
namespace n {
struct A { virtual ~A(); long a; }; struct B { virtual ~B(); };
struct C : A, B { C(); ~C(); void size(std::size_t); };
A::~A() {} B::~B() {} C::C() {} C::~C() {} void C::size(std::size_t) {}
}
"""
NODES = 'V1 { global: c_one; extern "C++" { n::A::*; }; }; V2 { global: c_two; _ZTV*; } V1;'
NAMES = (
    *("c_one@V1", "c_two@V2", "c_three@Base", "V1@V1", "gone@Base", "_fbss@Base", "__aeabi_x@Base"),
    *("_ZN1n1CC1Ev@Base", "_ZN1n1AD0Ev@V1", "_ZN1n1C4sizeEm@Base", "_ZN1n1C4sizeEj@Base", "*@V2"),
)
PATTERNS = (
    ("c++", '"n::C::~C()@Base"'),
    ("c++", "'n::A::~A()@V1'"),
    ("c++", '"non-virtual thunk to n::C::~C()@Base"'),
    ("c++", '"n::gone()@Base"'),
    ("symver", "V1"),
    ("symver", "V9"),
    ("regex", '"^c_[[:alpha:]]+@Base\\z"'),
    ("regex", '"^_ZT(?i)[is]\\h*(?<n>N1n)"'),
    ("regex", '"^\\Qc_\\E"'),
    ("c++|regex", '"^n::[BC]::"'),
    ("regex|c++", '"N1n1B"'),
    ("symver|regex", "^V[2-9]$"),
    ("c++|symver", "V2"),
)
TAGS = (
    *("optional", "optional=why not", "arch=amd64", "arch=!amd64 !s390x", "arch=any-i386,armhf"),
    *("arch=linux-any", "arch-bits=32", "arch-bits=64", "arch-endian=big", "allow-internal", "x=y"),
)
VERSIONS = ("0", "1.0", "1.2", "1.2-1", "1.2-1~", "1.3", "1:0.1")


def generated_lines(chance, count):
    for _ in range(count):
        tags = chance.sample(TAGS, chance.choice([0, 0, 1, 2]))
        name = chance.choice(NAMES)
        if chance.random() < 0.4:
            pattern, name = chance.choice(PATTERNS)
            tags.insert(chance.randint(0, len(tags)), pattern)
        missing = chance.choice(["", "", "", "", "#MISSING: 1.1#", "#DEPRECATED: 0.9#"])
        # dpkg's answer for such a pattern follows the order of a Perl hash.
        is_unstable = (missing and "optional" in f"{tags}") or name == "*@V2"
        minver = chance.choice(VERSIONS[:3] if is_unstable else VERSIONS)
        spec = f"({'|'.join(tags)}){name}" if tags else name
        yield f"{missing} {spec} {minver}{chance.choice(['', '', ' 1'])}\n"


def assert_equal(tree, template, *options, original="dpkg-gensymbols", env=None):
    results = []
    for program in (original, "symtool-gensymbols"):
        result = gensymbols(tree, template, *options, program=program, env=env)
        written = read("shipped.symbols") if os.path.exists("shipped.symbols") else None
        results.append((result.status, written, re.sub(r"(?m)^\+\+\+ .*", "", result.out)))
    assert results[1] == results[0]
    return results[1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYMTOOL_TEST_SEEDS", "40"))))
def test_generated_template(shop, seed):
    chance = random.Random(seed)
    arch = chance.choice(["amd64", "i386", "s390x"])
    tree = shop.build(SOURCE, arch=arch, cxx=True, versions=NODES)
    if chance.random() < 0.5:
        tree.library.with_name("libdemo.so").symlink_to("libdemo.so.1")

    def lines(count):
        return "".join(generated_lines(chance, count))

    def include(name):
        return f'{chance.choice(["", f"({chance.choice(TAGS)})"])}#include "{name}"\n'

    write("parts/inner", lines(3))
    write("parts/outer", lines(2) + include("inner") + lines(2))
    preamble = "libdemo.so.1 #PACKAGE# #MINVER#\n| #PACKAGE#-x (>= 1)\n* build-depends-package: d\n"
    groups = chance.choice(["", "* Allow-Internal-Symbol-Groups: aeabi\n"])
    lost = chance.choice(["", "", "libgone.so.1 libgone1 #MINVER#\n x@Base 1\n"])
    write("symbols", preamble + groups + lines(6) + include("parts/outer") + lines(3) + lost)
    assert_equal(tree, "symbols", *chance.choice([(), ("-t",), ("-V",), ("-t", "-V"), ("-c2",)]))


@pytest.mark.parametrize("level", ["-c", "-c0", "-c1", "-c2", "-c3", "-c4", "-c9", "-q"])
@pytest.mark.parametrize(
    "entries", [" one@Base 1\n gone@Base 1\n", " gone@Base 9\n", "libx.so.1 x1\n"]
)
def test_check_levels(shop, level, entries):
    tree = shop.tree(shop.library(functions("one")), shop.library(functions("n"), "libn.so.1"))
    assert_equal(tree, write("symbols", HEADER + entries), level)


@pytest.mark.parametrize(("value", "status"), [("0", 0), ("2", 2), ("", 0), ("2x", 2)])
def test_environment_beats_the_option(shop, value, status):
    tree, env = shop.build(functions("one")), {"DPKG_GENSYMBOLS_CHECK_LEVEL": value}
    assert assert_equal(tree, write("symbols", HEADER), env=env)[0] == status


def test_template_search_and_defaults(shop):
    tree = shop.tree(shop.library(functions("one")), path="debian/tmp")
    source_package("libdemo1", versions=("2:3.0-1", "2:2.0-1"))
    names = ["symbols", "libdemo1.symbols", "symbols.amd64", "libdemo1.symbols.amd64"]
    for number, name in enumerate(names):
        write(f"debian/{name}", f"{HEADER} one@Base 0.{number}\n")
        for program in ("dpkg-gensymbols", "symtool-gensymbols"):
            assert run(program) == (0, "", "")
            assert read(tree.path / "DEBIAN/symbols") == f"{HEADER} one@Base 0.{number}\n"
            (tree.path / "DEBIAN/symbols").unlink()
    assert (
        run("symtool-gensymbols", "-O", "-q", "-ai386").out
        == run("dpkg-gensymbols", "-O", "-q", "-ai386").out
    )
    assert run("symtool-gensymbols", "-Ofresh", "-q", "-Iabsent").status == 0
    assert "absent does not exist" in run("symtool-gensymbols", "-Iabsent").err


def test_output_file_is_also_the_template(shop):
    tree = shop.build(functions("one", "two"))
    for program in ("dpkg-gensymbols", "symtool-gensymbols"):
        write("both", f"{HEADER} one@Base 0.5\n")
        run(program, "-plibdemo1", "-v2", f"-P{tree.path}", "-Oboth", check=True)
        assert read("both") == f"{HEADER} one@Base 0.5\n two@Base 2\n"


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("-l/opt/demo",),
        ("-e{tree}/opt/*/lib{{demo,none}}*",),
        ("-e{tree}/nothing*",),
        ("-ai386",),
    ],
)
def test_library_search(shop, options):
    tree = shop.build(functions("one"))
    for folder, name in (
        ("opt/demo", "demo2"),
        ("usr/lib32", "b"),
        ("usr/lib/sub", "c"),
        ("real", "d"),
    ):
        library = shop.library(functions(f"in_{name}"), f"lib{name}.so.1")
        write(tree.path / folder / library.name, library.read_bytes())
    (tree.path / "lib").symlink_to("real")
    assert_equal(tree, None, *(option.format(tree=tree.path) for option in options))
    assert_equal(tree, None, env={"LD_LIBRARY_PATH": "/usr/lib/sub"})


def test_two_libraries_with_one_soname_merge_in_turn(shop):
    first, second = (shop.library(functions("both", name)) for name in ("a_first", "a_second"))
    template = write("symbols", f'{HEADER} both@Base 1.0\n (regex)"^a_" 1.0\n')
    for options in ((), ("-t", "-V")):
        assert_equal(shop.tree(), template, f"-e{first}", f"-e{second}", *options)


def test_empty_tree_writes_no_file(shop):
    tree = shop.tree()
    assert run("symtool-gensymbols", "-plibdemo1", "-v1", f"-P{tree.path}").status == 0
    assert not (tree.path / "DEBIAN/symbols").exists()


def test_names_sort_by_their_bytes(shop):
    assert_equal(shop.build(named("z", "\udc80", "é", "\ue000", "Z")), write("symbols", HEADER))


@pytest.mark.parametrize("arch", ["amd64", "i386"])
def test_subst_is_pkgkde_gensymbols(shop, arch):
    source = (
        "#include <cstdint>\n#include <cstddef>\n"
        "void f(std::size_t, std::int64_t) {} void g(std::size_t) {}"
    )
    entries = ' (subst)_Z1f{size_t}{int64_t}@Base 1.0\n (c++|subst)"g({c++:size_t})@Base" 1.0\n'
    tree, template = shop.build(source, arch=arch, cxx=True), write("symbols", HEADER + entries)
    for options in ((), ("-t",)):
        assert assert_equal(tree, template, *options, original="pkgkde-gensymbols")[0] == 0


def test_time_t_placeholder_follows_debian_13(shop):
    template = write("symbols", HEADER + " (subst)_Z1f{time_t}@Base 1.0\n")
    for arch, kind in (("amd64", "long"), ("i386", "long"), ("armhf", "long long")):
        tree = shop.build(f"void f({kind}) {{}}", arch=arch, cxx=True)
        assert gensymbols(tree, template, program="symtool-gensymbols").status == 0


@pytest.mark.parametrize("arguments", [("-O", "file"), ("-qt",), ("-c10",), ("--nope",), ("-v",)])
def test_usage_errors(arguments):
    assert run("symtool-gensymbols", *arguments).status == run("dpkg-gensymbols", *arguments).status


@pytest.mark.parametrize(
    "arguments", [("-pBad", "-v1"), ("-pok", "-vbad"), ("-pok",), ("-v1",), ("-pok", "-v1", "-eno")]
)
def test_fatal_errors(shop, arguments):
    result = run("symtool-gensymbols", *arguments)
    assert (result.status, "error" in result.err) == (255, True)


def test_damaged_changelog_does_not_give_the_previous_version(shop):
    source_package("libdemo1", versions=("2.0-1", "1.0-1"))
    shop.tree(shop.library(functions("one")), path="debian/tmp")
    good = read("debian/changelog")
    write("debian/changelog", "\ufeff" + good.replace("\n", "\r\n"))
    assert " one@Base 2.0-1\n" in run("symtool-gensymbols", "-O", "-q").out
    write("debian/changelog", good.replace("(2.0-1)", "2.0-1"))
    assert "debian/changelog:1:" in run("symtool-gensymbols", "-O").err


def test_runs_with_no_binutils(shop):
    tree = shop.build(functions("one"), arch="s390x")
    Path("bin").mkdir()
    program = shutil.which("symtool-gensymbols")
    result = gensymbols(tree, None, "-q", "-c0", program=program, env={"PATH": "bin"})
    assert (result.status, read("shipped.symbols")) == (0, f"{HEADER} one@Base 1.2-1\n")


def test_heavy_modules_stay_out(shop):
    shop.tree(shop.library(functions("one")), path="debian/tmp")
    source_package("libdemo1")
    write("debian/symbols", f"{HEADER} one@Base 1.0\n")
    script = shutil.which("symtool-gensymbols")
    in_a_build = {"DEB_HOST_ARCH": "amd64", "DEB_BUILD_ARCH": "amd64"}

    def imports(*arguments):
        trace = run(sys.executable, "-X", "importtime", *arguments, env=in_a_build, check=True).err
        return {line.rpartition("|")[2].strip() for line in trace.splitlines()}

    imported = imports(script)
    assert {"elftools.elf.structs", "debian.debian_support"} <= imported
    heavy = {"click", "packaging", "elftools.elf.elffile", "elftools.dwarf", "debian.deb822"}
    heavy |= {"debian.changelog", "debian.debfile", "tarfile", "json", "symtool.api", "subprocess"}
    # With Python 3.14, pyelftools brings in subprocess by itself.
    assert imported & heavy <= imports("-c", "import elftools.elf.structs")
