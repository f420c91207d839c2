"""How headers are found and read for a release and an architecture."""

import os
import shutil
from pathlib import Path

import pytest
from archive import Archive
from releases import spelled
from support import functions, source_package, symtool, write

CODE = functions("f")
STRUCT = "struct s {{ {} a; int b; }};\nint f(struct s *);\n"


def release(shop, version, headers, arch="amd64", code=CODE):
    development = shop.tree(package="libdemo-dev", version=version, arch=arch)
    for name, text in headers.items():
        write(development.path / "usr/include" / name, text)
    return shop.build(code, version, arch=arch), development


def compared(shop, old, new, code=CODE):
    both = release(shop, "1-1", old, code=code), release(shop, "2-1", new, code=code)
    libraries, headers = zip(*both, strict=True)
    result = symtool("diff", "--format=json", *libraries, *headers)
    return result.json["verdict"], str(result.json["unchecked"])


@pytest.mark.parametrize(
    "headers",
    [
        pytest.param({"a.h": "#ifndef UNSTABLE\n#error define UNSTABLE\n#endif\n@"}, id="a macro"),
        pytest.param({"a.h": "#if WIDTH < 8\n#error too narrow\n#endif\n@"}, id="a value"),
        pytest.param(
            {
                "all.h": "#define INSIDE\n#include <b.h>\n#undef INSIDE\n",
                "b.h": "#if !defined(INSIDE) && !defined(BUILDING)\n#error only all.h\n#endif\n",
                "a.h": "#include <b.h>\n@",
            },
            id="no umbrella's",
        ),
        pytest.param(
            {"a.h": "#include <c.h>\n@", "c.h": "API T g(void);", "z.h": "#define API\n"}
            | {"y.h": "API int h(void);\ntypedef int T;\n"},
            id="not self-contained",
        ),
    ],
)
def test_a_break_is_seen_in_a_header_that_needs_help(shop, headers):
    old, new = (
        {name: text.replace("@", STRUCT.format(type_)) for name, text in headers.items()}
        for type_ in ("int", "long")
    )
    assert compared(shop, old, new) == ("breaks", "[]")


def test_a_change_is_seen_but_not_proved_in_a_header_that_no_program_can_compile(shop):
    body = "static inline int g(void) { return absent; }"
    old, new = ({"a.h": STRUCT.format(type_) + body} for type_ in ("int", "long"))
    assert compared(shop, old, new) == ("review", "[]")


@pytest.mark.parametrize(
    "guard",
    [
        "#ifndef B_H\n#define B_H\n#error obsolete\n",
        "#if !defined(BIG) && !defined(LITTLE)\n#error BIG or LITTLE?\n#elif BIG || LITTLE\n",
        "#ifndef __ARM_NEON\n#error needs __ARM_NEON\n",
    ],
)
def test_no_macro_is_guessed_that_could_hide_declarations(shop, guard):
    old, new = (
        {"a.h": "int f(void);", "b.h": f"{guard}struct t {{ {type_} a; }};\n#endif\n"}
        for type_ in ("int", "long")
    )
    verdict, gaps = compared(shop, old, new)
    assert verdict != "safe" and "b.h" in gaps


GLUE = '#include <absent.h>\n#include "b.h"\n'


@pytest.mark.parametrize(
    ("glue", "included", "is_gap"),
    [
        pytest.param("/* {{|2026}} */", "", False, id="a comment"),
        pytest.param("{{|#define WIDE}}", "", True, id="its own text"),
        pytest.param("int g(void);", "#define MINOR {{1|2}}", False, id="a macro that it ignores"),
        pytest.param("#ifdef WIDE\n#endif", "{{|#define WIDE}}", True, id="one that it tests"),
        pytest.param("char a[N];", "#define N M\n#define M {{1|2}}", True, id="through another"),
        pytest.param(
            "char a[N];", "#if {{1|0}}\n#define N 1\n#else\n#define N 2\n#endif", True, id="an #if"
        ),
        pytest.param("t h(void);", "typedef int t; {{|int i(void);}}", False, id="no export"),
        pytest.param("t g(void);", "typedef int t; {{|int i(void);}}", True, id="an export"),
        pytest.param('#include "c.inc"', "", True, id="a part that only it includes"),
        pytest.param('#define B "b.h"\n#include B', "", True, id="a computed include"),
    ],
)
def test_an_unread_header_is_a_gap_only_if_its_meaning_may_have_changed(
    shop, glue, included, is_gap
):
    texts = {"a.h": "int f(void){{|, j(void)}};", "glue.h": GLUE + glue, "b.h": included}
    texts["c.inc"] = "absent_t {{x|y}};"
    old, new = ({name: spelled(text, n) for name, text in texts.items()} for n in (0, 1))
    assert ("glue.h" in compared(shop, old, new, functions("f", "g"))[1]) == is_gap


def test_a_header_that_only_one_release_can_read_is_a_gap(shop):
    old = {
        "a.h": "int f(void);",
        "b.h": "typedef int t;",
        "c.h": '#include "b.h"\nstruct c { t x; };',
    }
    assert "c.h" in compared(shop, old, old | {"b.h": ""})[1]


@pytest.mark.parametrize(
    ("condition", "is_gap"),
    [
        ("#ifdef _WIN32", False),
        ("#if defined(__linux__)\n#else", False),
        ("#if DEMO_ASM\n#elif defined(__sparc__) || defined(__alpha__)", False),
        ("#if defined(__linux__) && defined(DEMO_GTK)", True),
        ("#if defined(_WIN32) || defined(DEMO_GTK)", True),
        ("#ifdef _DEMO_GTK", True),
        ("#ifdef __linux__", True),
    ],
)
def test_a_header_for_another_platform_is_no_gap(shop, condition, is_gap):
    old, new = (
        {
            "a.h": f'{condition}\n#include "other.h"\n#endif\n',
            "f.h": "int f(void);",
            "other.h": f"#include <absent.h>\nHANDLE console{number}(void);",
        }
        for number in (1, 2)
    )
    assert ("other.h" in compared(shop, old, new)[1]) == is_gap


@pytest.mark.parametrize(
    ("start", "cflags"),
    [
        pytest.param("#include <immintrin.h>", "", id="intrinsics"),
        pytest.param("#include <stdio.h>", "-D__x86_64__", id="a .pc file"),
    ],
)
def test_what_was_configured_for_one_processor_hides_no_break_on_another(shop, start, cflags):
    trees = []
    for version, type_ in (("1-1", "long"), ("2-1", "long long")):
        trees += release(shop, version, {"a.h": f"{start}\n{STRUCT.format(type_)}"})
        write(trees[-1].path / "usr/lib/pkgconfig/demo.pc", f"Cflags: {cflags}\n")
    targets = ("--target=armhf", "--target=i386")
    result = symtool("diff", "--format=json", *targets, *trees[::2], *trees[1::2]).json
    assert not result["unchecked"]
    assert {arch for c in result["changes"] for arch in c["architectures"]} >= {"armhf", "i386"}


def test_each_release_is_read_with_the_macro_that_its_exports_show(shop):
    header = """#if DEMO_DOUBLE\ntypedef double real;\n#else\ntypedef float real;\n#endif
        struct Box { real side; }; void scale(Box *, real); real get();"""
    code = "struct Box; void scale(Box *, double) {} double get() { return 0; }"
    trees = []
    for version in ("1-1", "2-1"):
        development = release(shop, version, {"a.h": header})[1]
        trees += shop.build(code, version, cxx=True), development
    write(trees[1].path / "usr/lib/pkgconfig/demo.pc", "Cflags: -DDEMO_DOUBLE=1\n")
    result = symtool("diff", "--format=json", *trees[::2], *trees[1::2]).json
    assert result["verdict"] == "safe" and not any(c["causes"] for c in result["changes"])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("#error one; two", "demo/b.h:1: one; two"),
        ("_Static_assert(0, __FILE__);", "demo/b.h"),
        ("struct { int a; } s; int i = s;", "at demo/b.h:1"),
    ],
)
def test_an_unread_header_is_named_as_a_program_includes_it(shop, fault, cause):
    old, new = (
        release(shop, f"{n}-1", {"a.h": "int f(void);", "demo/b.h": f"{fault}\nint v{n};"})
        for n in (1, 2)
    )
    debs = map(shop.deb, (old[0], new[0], old[1], new[1]))
    (gap,) = symtool("diff", "--format=json", *debs).json["unchecked"]
    assert cause in gap["reason"] and "include/" not in gap["reason"]
    assert "--cflags" in gap["remedy"]


def test_each_architecture_is_read_from_its_own_package(shop):
    def both(version, narrow):
        types = {"amd64": "int", "i386": narrow}
        built = (release(shop, version, {"a.h": STRUCT.format(types[a])}, a) for a in types)
        return [tree for pair in built for tree in pair]

    baselines = [f"--baseline={tree.path}" for tree in both("1-1", "int")]
    write("symbols", "libdemo.so.1 libdemo1 #MINVER#\n f@Base 1\n")
    result = symtool("check", "-f", "symbols", "--format=json", *baselines, *both("2-1", "double"))
    assert [c["architectures"] for c in result.json["changes"] if c["kind"] == "changed"] == [
        ["i386"]
    ]


def test_a_large_file_or_a_header_in_utf16_spoils_no_other(shop):
    write("src/a.h", "int f(void);\n")
    Path("src/b.h").write_bytes("int g(void);\n".encode("utf-16"))
    os.truncate(write("src/libdemo.a", ""), 17 << 20)
    write("src/demo.o", "\x7fELF\0leaked\0")
    given = (
        "--headers=src",
        "--mark-private",
        "--verbose",
        shop.build(functions("f", "g", "leaked")),
    )
    result = symtool("init", "-f", "symbols", *given, check=True)
    assert "read 1 of 2 public headers" in result.out and "b.h: UTF-16" in result.err
    assert "\n f@Base 1.2\n g@Base 1.2\n (optional=private)leaked@" in Path("symbols").read_text()
    os.rename("src/libdemo.a", "src/huge.h")
    result = symtool("init", "-f", "other", *given, check=True)
    assert "huge.h" in result.err and "optional" not in Path("other").read_text()


def test_pkgconf_reads_the_pc_files_and_its_errors_are_told(shop):
    tree, development = release(shop, "1-1", {"a.h": "#if A + B == 3\nint f(void);\n#endif\n"})
    folder = development.path / "usr/lib/pkgconfig"
    write(folder / "demo.pc", "Requires: absent >= 2\nCFLAGS: -DA=1 \\\n -DB=2 # -UA\n")
    write(folder / "huge.pc", "#" * (2 << 20))
    result = symtool("scan", "--format=json", tree, development, check=True)
    assert '"declared": "public"' in result.out
    assert "absent" not in result.err and "flags in huge.pc are not used" in result.err
    old, old_development = release(shop, "0-1", {"a.h": "int f(void);\n"})
    result = symtool("diff", "--format=json", old, tree, old_development, development)
    assert result.json["verdict"] == "unchecked"
    write(development.path / "usr/include/b.h", "#include <missing.h>\n")
    assert "pkgconf lacks absent" in symtool("scan", tree, development).err


def test_a_log_among_the_arguments_does_not_hide_the_built_headers(shop):
    source_package("libdemo1", "libdemo-dev")
    symbols = write("debian/libdemo1.symbols", "libdemo.so.1 libdemo1 #MINVER#\n f@Base 1\n")
    code = functions("f", "leaked")
    tree = shop.tree(shop.library(code), path="debian/libdemo1")
    write("debian/libdemo-dev/usr/include/a.h", "int f(void);\n")
    log = shop.log(shop.build(code, arch="i386"), symbols)
    symtool("update", "--mark-private", tree, log, check=True)
    assert "(optional=private)leaked@" in symbols.read_text()


def test_an_installed_header_is_taken_only_from_a_library_that_ours_links_to(shop):
    """Debian's libxml2-dev keeps its headers in a folder of their own."""
    write("include/a.h", "#include <libxml/xmlexports.h>\nint f(void);\n")
    advice = "--cflags=-I/usr/include/libxml2"
    assert advice in symtool("scan", "--headers=include", shop.build(CODE)).err
    assert "cannot read" not in symtool("scan", "--headers=include", advice, shop.build(CODE)).err
    linked = shop.build(CODE, flags=("-Wl,--no-as-needed", "-lxml2"))
    assert "cannot read" not in symtool("scan", "--headers=include", linked, check=True).err


class TestDependencies:
    HEADER = "#include <needed.h>\nstruct s {{ {} a; needed b; }};\nint f(struct s *);\n"
    CODE = "int f(struct s *s) { return 0; }"

    def verdict(self, shop, monkeypatch, others, depends, library_depends="", type_="long"):
        """`others` are the archive's packages, each with its fields and files."""
        archive = Archive(shop, monkeypatch)
        write("needed/usr/include/needed.h", "typedef int needed;\n")
        old, new = (
            archive.release(self.HEADER.format(t), self.CODE, version, depends=depends)
            for t, version in (("int", "1-1"), (type_, "2-1"))
        )
        shutil.rmtree("needed")
        for library, _ in (old, new) if library_depends else ():
            with open(library.path / "DEBIAN/control", "a") as control:
                control.write(f"Depends: {library_depends}\n")
        trees = []
        for name, (fields, files) in others.items():
            trees.append(archive.package(name, "1-1", **{"Source": "other", **fields}))
            for path, text in files.items():
                write(trees[-1].path / "usr" / path, text)
        archive.publish(*old, *trees)
        upload = ("--for-upload", "--suite=unstable", "--target=i386", *map(shop.deb, new))
        result = symtool("check", "--format=json", *upload).json
        return result["verdict"], str(result["unchecked"])

    def test_they_are_followed_by_name_without_the_toolchain(self, shop, monkeypatch):
        broken = {"include/needed.h": "#error\n", "include/stdc-predef.h": "#error\n"}
        module = "Name: n\nDescription: n\nVersion: 1\nCflags: -I/usr/include/n-1\n"
        others = {
            "libc6-dev": ({"Source": "glibc"}, broken),
            "libouter-dev": ({"Depends": "libc6-dev, absent-dev | virtual-dev | liblast-dev"}, {}),
            "liblast-dev": ({}, broken),
            "libinner-dev": (
                {"Provides": "virtual-dev", "Depends": "libouter-dev"},
                {"include/n-1/needed.h": "typedef int needed;\n", "lib/pkgconfig/n.pc": module},
            ),
        }
        depends = "libdemo1, libouter-dev (>= 9)"
        assert self.verdict(shop, monkeypatch, others, depends) == ("breaks", "[]")

    def test_a_linked_library_serves_where_the_package_names_none(self, shop, monkeypatch):
        files = {"include/needed.h": "typedef int needed;\n"}
        others = {"libneeded1": ({}, {}), "libneeded-dev": ({"Depends": "libneeded1"}, files)}
        assert self.verdict(shop, monkeypatch, others, "libdemo1", "libneeded2") == ("breaks", "[]")

    def test_a_namesake_deep_in_a_dependency_is_not_taken(self, shop, monkeypatch):
        others = {"libother-dev": ({}, {"include/other/needed.h": "typedef int needed;\n"})}
        _, gaps = self.verdict(shop, monkeypatch, others, "libdemo1, libother-dev")
        assert "needed.h was not found" in gaps

    def test_a_sibling_that_was_not_given_is_a_gap(self, shop, monkeypatch):
        files = {"include/needed.h": "typedef int needed;\n"}
        others = {"demo-headers": ({"Source": "demo"}, files)}
        verdict, gaps = self.verdict(shop, monkeypatch, others, "libdemo1, demo-headers", "", "int")
        assert (verdict, "give demo-headers too" in gaps) == ("unchecked", True)
