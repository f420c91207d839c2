"""--baseline and --used-by. Where a program can confirm a verdict, one does."""

import os
import shutil
from pathlib import Path

import pytest
from support import HEADER, assert_passes, changes, functions, read, run, shipped, symtool, write

DEBUG = ("-g",)
# Declarations and definitions before and after, and a program that exits 0 with the old library.
BREAKS = {
    "parameter": (
        "int f(int x) { return x; }",
        "int f(double x) { return x; }",
        "int f(int); int main(void) { return f(7) != 7; }",
    ),
    "return type": (
        "int f(void) { return 7; }",
        "double f(void) { return 7; }",
        "int f(void); int main(void) { return f() != 7; }",
    ),
    "member moved": (
        "struct p { int x, y; }; int f(struct p *p) { return p->y; }",
        "struct p { int y, x; }; int f(struct p *p) { return p->y; }",
        (
            "struct p { int x, y; }; int f(struct p *); "
            "int main(void) { struct p p = {1, 7}; return f(&p) != 7; }"
        ),
    ),
    "struct grew": (
        "struct p { int x; }; void f(struct p *p) { *p = (struct p){0}; }",
        "struct p { int x, y; }; void f(struct p *p) { *p = (struct p){0}; }",
        "void f(void *); int main(void) { int p[2] = {1, 7}; f(p); return p[1] != 7; }",
    ),
    "enumerator renumbered": (
        "enum e { A, B }; int f(enum e e) { return e == B; }",
        "enum e { A, NEW, B }; int f(enum e e) { return e == B; }",
        "int f(int); int main(void) { return !f(1); }",
    ),
    "callback": (
        "int f(int (*g)(int)) { return g(7); }",
        "int f(int (*g)(long, int)) { return g(0, 7); }",
        "int f(int (*)(int)); int g(int x) { return x; } int main(void) { return f(g) != 7; }",
    ),
    "array": (
        "int f[4] = {1, 2, 3, 7};",
        "int f[2] = {1, 2};",
        "extern int f[4]; int main(void) { return f[3] != 7; }",
    ),
    "function to data": (
        "int f(void) { return 0; }",
        "int f = 0;",
        "int f(void); int main(void) { return f(); }",
    ),
}
SEEN_IN_ELF = ("array", "function to data")
HARMLESS = {
    "ifunc": (
        functions("f"),
        (
            "static int g(void) { return 0; } static void *r(void) { return g; "
            '} int f(void) __attribute__((ifunc("r")));'
        ),
    ),
    "longer code": ("int f(int x) { return x; }", "int f(int y) { return y * y / 7 + 3; }"),
    "typedef and const": (
        "int f(char *s) { return !s; }",
        "typedef int n; n f(const char *s) { return !s; }",
    ),
    "renamed member": (
        "struct p { int x; }; int f(struct p p) { return p.x; }",
        "struct q { int y; }; int f(struct q q) { return q.y; }",
    ),
}


def works(program, tree):
    return run(program, env={"LD_LIBRARY_PATH": str(tree.library.parent)}).status == 0


def releases(shop, before, after, **recipe):
    old, new = shop.build(before, "1.0-1", **recipe), shop.build(after, **recipe)
    symtool("init", "-f", "symbols", old, check=True)
    return old, new


@pytest.mark.parametrize("case", BREAKS)
def test_incompatible_change(shop, case):
    before, after, user = BREAKS[case]
    old, new = releases(shop, before, after, flags=() if case in SEEN_IN_ELF else DEBUG)
    program = shop.program(user, old.library)
    assert (works(program, old), works(program, new)) == (True, False)
    assert_passes("symbols", new)
    text = read("symbols")
    status, found = changes(
        "update", "--accept-removals", "--mark-optional", "-f", "symbols", "--baseline", old, new
    )
    assert (status, list(found), read("symbols")) == (1, [("changed", "f@Base")], text)
    assert found["changed", "f@Base"]["outcome"] == "breaks"
    assert symtool("check", "-f", "symbols", "--baseline", old, new).status == 1


@pytest.mark.parametrize("case", HARMLESS)
def test_harmless_change(shop, case):
    old, new = releases(shop, *HARMLESS[case], flags=DEBUG)
    assert changes("diff", old, new) == (0, {})


def test_reordered_virtual_functions(shop):
    layout = "struct S {{ virtual int {}(); virtual int {}(); }};"
    code = " int S::a() { return 0; } int S::b() { return 1; } S *make() { return new S; }"
    old, new = releases(
        shop, layout.format("a", "b") + code, layout.format("b", "a") + code, cxx=True, flags=DEBUG
    )
    program = shop.program(
        layout.format("a", "b") + " S *make(); int main() { return make()->a(); }",
        old.library,
        cxx=True,
    )
    assert (works(program, old), works(program, new)) == (True, False)
    assert "virtual function" in changes("diff", old, new)[1]["changed", "_Z4makev@Base"]["reason"]


def test_base_classes(shop):
    bases = "struct A { int a; }; struct B { int b; }; "
    use = " int f(C *c) { return c->a - c->b; }"
    layouts = ("struct C : A { int b; };", "struct C : A, B {};", "struct C : B, A {};")
    flat, split, swapped = (shop.build(bases + c + use, cxx=True, flags=DEBUG) for c in layouts)
    assert changes("diff", flat, split) == (0, {})
    empty = [
        shop.build(f"struct {e} {{}}; struct C : {e} {{ int a, b; }};{use}", cxx=True, flags=DEBUG)
        for e in "EF"
    ]
    assert changes("diff", *empty) == (0, {})
    assert "moved" in changes("diff", split, swapped)[1]["changed", "_Z1fP1C@Base"]["reason"]


def test_new_enumerator_bumps_exactly_the_functions_that_reach_it(shop):
    code = """enum mode {{ A, {} }}; struct options {{ struct options *next; enum mode mode; }};
        int direct(enum mode m) {{ return m > {}; }}
        int nested(struct options **o) {{ return !o; }}
        int unrelated(int x) {{ return x; }}"""
    old, new = releases(shop, code.format("B", "B"), code.format("B, C", "C"), flags=DEBUG)
    program = shop.program("int direct(int); int main(void) { return direct(2); }", new.library)
    assert (works(program, new), works(program, old)) == (True, False)
    status, found = changes("update", "-f", "symbols", "--baseline", old, new)
    assert (status, set(found)) == (0, {("bump", "direct@Base"), ("bump", "nested@Base")})
    assert found["bump", "nested@Base"]["reason"] == "enum mode gained C (code.c:1)"
    assert read("symbols").endswith(" direct@Base 1.2\n nested@Base 1.2\n unrelated@Base 1.0\n")
    assert changes("check", "--strict", "-f", "symbols", "--baseline", old, new) == (0, {})


def test_opaque_struct_may_grow(shop):
    write("handle.h", "typedef struct handle handle;\n")
    code = '#include "handle.h"\nstruct handle {{ int {}; }}; int f(handle *h) {{ return h->a; }}'
    old, new = releases(
        shop, code.format("a"), code.format("b, a"), flags=(*DEBUG, f"-I{shop.path}")
    )
    result = symtool("diff", "--verbose", old, new)
    assert (result.status, "struct handle changed, but is taken to be opaque" in result.out) == (
        0,
        True,
    )


def test_debug_information_from_dbgsym_packages(shop):
    debs = {}
    for release in ("1.0", "1.1"):
        shop.enter_sample(f"libdemo-{release}")
        run("dpkg-buildpackage", "-b", "--no-sign", check=True)
        debs[release] = shop.path / f"libdemo1_{release}-1_amd64.deb"
    bump = ("bump", "demo_set_mode@Base")
    assert bump in changes("check", "--baseline", debs["1.0"], debs["1.1"])[1]
    symbols = [shutil.move(path, ".") for path in sorted(shop.path.glob("*dbgsym*"))]
    assert bump not in changes("diff", *debs.values())[1]
    assert bump in changes("diff", *debs.values(), *symbols)[1]
    assert (
        bump
        in changes(
            "check", "--baseline", debs["1.0"], "--baseline", symbols[0], debs["1.1"], symbols[1]
        )[1]
    )


def test_says_once_that_types_were_not_compared(shop):
    libraries = [shop.library(functions("f"), f"lib{name}.so.1") for name in "ab"]
    result = symtool("diff", shop.tree(*libraries), shop.tree(*libraries))
    assert (result.out + result.err).count("Not compared") == 1
    tree = shop.build(functions("f"), flags=DEBUG)
    result = run(
        shutil.which("symtool"), "diff", tree, tree, env={"PATH": "", "DEB_HOST_ARCH": "amd64"}
    )
    assert "abidw is not installed" in result.out + result.err


def test_unrelated_baseline_is_refused(shop):
    other = shop.library(functions("f"), "libother.so.1")
    result = symtool(
        "check", "-f", write("symbols", HEADER), "--baseline", other, shop.build(functions("f"))
    )
    assert (result.status, "cannot be the baseline" in result.err) == (2, True)


@pytest.mark.parametrize("pattern", ["(symver)V1", "*@V1", '(regex)"@V1$"'])
def test_what_a_pattern_hides(shop, pattern):
    nodes = "V1 { global: *; };"
    old = shop.build(functions("kept", "gone"), "1.0-1", versions=nodes, flags=DEBUG)
    new = shop.build(functions("kept", "late"), versions=nodes, flags=DEBUG)
    assert_passes(write("symbols", f"{HEADER} {pattern} 1.0\n"), new)
    arguments = ("-f", "symbols", "--baseline", old, new)
    status, found = changes("check", *arguments)
    assert (status, set(found)) == (1, {("removed", "gone@V1"), ("added", "late@V1")})
    user = shop.program("int gone(void); int main(void) { return gone(); }", old.library)
    assert not works(user, new)
    assert changes("check", "-f", "symbols", "--used-by", user, new)[0] == 1
    symtool("update", "--accept-removals", *arguments, check=True)
    assert shipped(new, "symbols") == f"{HEADER} V1@V1 1.0\n kept@V1 1.0\n late@V1 1.2\n"
    assert changes("check", "--strict", *arguments) == (0, {})


def test_users_in_programs_libraries_and_debs(shop):
    nodes = "V1 { global: *; };"
    old = shop.build(
        functions("kept", "called", "unused") + "int copied = 1;", "1.0-1", versions=nodes
    )
    new = shop.build(functions("kept"), versions=nodes)
    package = shop.tree(package="player")
    program = shop.program(
        "extern int copied; int main(void) { return copied; }", old.library, flags=("-no-pie",)
    )
    write(package.path / "usr/bin/player", program.read_bytes())
    plugin = shop.library("int called(void); int plug(void) { return called(); }", "plug.so")
    lines = " (symver)V1 1.0\n called@V1 1.0\n (optional)copied@V1 1.0\n unused@V1 1.0\n"
    for user in (package, shop.deb(package)):
        found = changes(
            "check",
            "-f",
            write("symbols", HEADER + lines),
            "--used-by",
            user,
            "--used-by",
            plugin,
            new,
        )[1]
        assert found["removed", "copied@V1"]["reason"].endswith("usr/bin/player")
        assert found["removed", "copied@V1"]["fails"]
        assert found["removed", "called@V1"]["users"] == [str(plugin)]
        assert found["removed", "unused@V1"]["reason"] == "no known program imports it"


def test_symbol_that_moved_into_a_needed_library(shop):
    base = shop.library(functions("moved"), "libbase.so.1")
    new = shop.library("int moved(void); int f(void) { return moved(); }", flags=(os.fspath(base),))
    for library in (base, new):
        shutil.copy(library, ".")
    write("symbols", f"{HEADER} f@Base 1.0\n moved@Base 1.0\n")
    status, found = changes("check", "-f", "symbols", Path(new.name))
    assert (status, found["removed", "moved@Base"]["reason"]) == (
        1,
        "libbase.so.1, which this library needs, now provides it",
    )


def test_explain_takes_its_users_from_a_changes_file(shop):
    tree = shop.build(functions("f"))
    player = shop.program("int f(void); int main(void) { return f(); }", tree.library)
    deb = shop.deb(shop.tree(player, package="player"))
    upload = write("player.changes", f"Files:\n 0 1 utils optional {deb.name}\n")
    file = write("symbols", f"{HEADER} f@Base 1.0\n")
    result = symtool("explain", "--format", "json", "-f", file, "--used-by", upload, "f", tree)
    (found,) = result.json["symbols"]
    assert found["users"] == [f"{deb.name}:usr/lib/x86_64-linux-gnu/{player.name}"]
