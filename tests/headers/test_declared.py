"""What the public headers say of each export, and what follows from that."""

import os

import pytest
from support import assert_passes, changes, gensymbols, read, run, symtool, write

HEADER = """
namespace demo {
struct Base { virtual ~Base(); virtual int id() const; long serial; };
struct Other { virtual int size() const = 0; };
struct Both : Base, Other { Both(); int size() const override; static int count; };
struct Plain { virtual int get() const { return 1; } };
inline int &counter() { static int n = Both::count; return n; }
template <class T> struct Box { T get() const { return T(); } };
template <class T> struct Cell { T get() const { return T(); } };
extern template struct Cell<int>;
class Impl;
int open(const char *, Impl *);
}
extern "C" int demo_c(void);
#ifdef DEMO_DEPRECATED
extern "C" int demo_old(void);
#endif
#ifdef __sparc__
extern "C" int demo_doubt(void);
#endif
#define DEMO_GETTER(name) extern "C" int demo_get_##name(void)
#ifdef __hppa__
DEMO_GETTER(width);
#endif
"""
CODE = """
namespace demo {
Base::~Base() {} int Base::id() const { return 0; }
Both::Both() {} int Both::size() const { return 0; } int Both::count;
template struct Cell<int>;
class Impl { public: int work(); };
int Impl::work() { return 0; }
int leaked() { return 0; }
int open(const char *, Impl *) {
    Plain p, *q = &p; return counter() + Box<int>().get() + q->get();
}
}
extern "C" {
int demo_c(void) { return 0; } int demo_old(void) { return 0; } int demo_doubt(void) { return 0; }
int demo_get_width(void) { return 0; } int demo_secret(void) { return 0; }
}
"""
ANSWERS = {
    "public": (
        *("demo::open(char const*, demo::Impl*)", "demo_c", "demo_old", "demo::Both::count"),
        *("demo::Both::Both()", "demo::Base::~Base()", "demo::Cell<int>::get() const"),
        *("vtable for demo::Both", "typeinfo for demo::Base", "typeinfo name for demo::Base"),
        "non-virtual thunk to demo::Both::size() const",
    ),
    "inline": (
        *("demo::counter()", "demo::counter()::n", "guard variable for demo::counter()::n"),
        *("demo::Box<int>::get() const", "vtable for demo::Plain", "demo::Plain::get() const"),
        *("demo::Both::~Both()", "typeinfo for demo::Other"),
    ),
    "private": ("demo::Impl::work()", "demo::leaked()", "demo_secret"),
    None: ("demo_doubt", "demo_get_width"),
}
MARKS = ("--mark-optional", "--mark-private")


def scanned(*arguments):
    result = symtool("scan", "--format", "json", *arguments, check=True)
    libraries = (lib for build in result.json["builds"] for lib in build["libraries"])
    return {e["demangled"].rpartition("@")[0]: e for lib in libraries for e in lib["exports"]}


def release(shop, header, code, version, cxx=True, **recipe):
    """The library's .deb and its -dev package's."""
    tree = shop.build(header + code, version, cxx=cxx, **recipe)
    dev = shop.tree(package="libdemo-dev", version=version)
    write(dev.path / "usr/include/demo.h", header)
    return tree, shop.deb(dev)


@pytest.mark.parametrize("versions", [None, "DEMO_1 { global: *; };"])
def test_each_export_gets_its_answer(shop, versions):
    found = scanned(*release(shop, HEADER, CODE, "1.0-1", flags=("-O0",), versions=versions))
    expected = {name: answer for answer, names in ANSWERS.items() for name in names}
    assert {name: found[name]["declared"] for name in expected} == expected
    for name, answer in expected.items():
        is_incidental = found[name]["category"] == "incidental"
        assert is_incidental == (answer in ("inline", "private")), name
    assert (found["demo_c"]["header"], found["demo_c"]["header_line"]) == (
        "demo.h",
        14,
    )


def test_nothing_is_weakened_without_its_flag(shop):
    given = release(shop, HEADER, CODE, "1.0-1", flags=("-O0",))
    for name, flags in {"none": (), "inline": MARKS[:1], "private": MARKS[1:]}.items():
        symtool("init", "-f", name, *flags, *given, check=True)
    assert "optional" not in read("none")
    assert "(optional=inline)_ZN4demo7counterEv@" in read("inline")
    assert "optional=private" not in read("inline")
    assert "(optional=private)demo_secret@" in read("private")
    assert "optional=inline" not in read("private")


@pytest.mark.parametrize("first", ["-O0", "-O2", "-O2 -flto"])
def test_a_first_file_survives_other_optimisation(shop, first):
    symtool(
        "init", "-f", "symbols", *MARKS, *release(shop, HEADER, CODE, "1.0-1", flags=first.split())
    )
    levels = (("-O0",), ("-O3", "-flto"), ("-O2", "-fvisibility-inlines-hidden"))
    rebuilt = (shop.build(HEADER + CODE, "1.0-2", cxx=True, flags=flags) for flags in levels)
    assert_passes("symbols", *rebuilt, level=1)


def test_every_command_gives_one_answer(shop):
    tree, dev = release(shop, HEADER, CODE, "1.0-1", flags=("-O0",))
    write("symbols", "libdemo.so.1 libdemo1 #MINVER#\n")
    listed = {e["symbol"]: e["declared"] for e in scanned(tree, dev).values()}
    added = changes("check", "-f", "symbols", tree, dev)[1]
    assert all(added["added", symbol]["declared"] == answer for symbol, answer in listed.items())
    symtool("update", "-f", "symbols", tree, check=True)
    explained = symtool("explain", "-f", "symbols", "demo_c", tree, dev, check=True).out
    assert " demo.h:14" in explained


# The old header and code, the new header and code, and what an old program does.
BREAKS = {
    "moved into the header": (
        ("int f();", "int f() { return 0; }"),
        ("inline int f() { return 0; }", ""),
        "return f();",
    ),
    "gone from both": (("int f();", "int f() { return 0; }"), ("", ""), "return f();"),
    "member moved into its class": (
        ("struct S { int f(); };", "int S::f() { return 0; }"),
        ("struct S { int f() { return 0; } };", ""),
        "return S().f();",
    ),
    "key function made inline": (
        ("struct S { virtual int f(); };", "int S::f() { return 0; }"),
        ("struct S { virtual int f() { return 0; } };", ""),
        "S *volatile s = new S; return s->f();",
    ),
    "extern instantiation dropped": (
        (
            "template <class T> struct B { T f(); }; template <class T> T B<T>::f() { return 0; }"
            "\nextern template struct B<int>;",
            "template struct B<int>;",
        ),
        ("template <class T> struct B { T f() { return 0; } };", ""),
        "return B<int>().f();",
    ),
    "extern function instantiation dropped": (
        (
            "template <class T> T f(T) { return 0; }\nextern template int f<int>(int);",
            "template int f<int>(int);",
        ),
        ("template <class T> T f(T) { return 0; }", ""),
        "return f(1);",
    ),
    "extern instantiation of the standard library's": (
        (
            "#include <vector>\nstruct P { int x; };\nextern template class std::vector<P>;",
            "template class std::vector<P>;",
        ),
        ("#include <vector>\nstruct P { int x; };", ""),
        "std::vector<P> v; return v.size();",
    ),
    "template defined only in the library": (
        (
            "template <class T> T f(T);",
            "template <class T> T f(T) { return 0; } template int f(int);",
        ),
        ("template <class T> T f(T);", ""),
        "return f(1);",
    ),
    "declared specialisation": (
        (
            "template <class T> T f(T) { return 1; } template <> int f(int);",
            "template <> int f(int) { return 0; }",
        ),
        ("template <class T> T f(T) { return 1; }", ""),
        "return f(1);",
    ),
    "static member of a template": (
        (
            "template <class T> struct B { static int n; };",
            "template <class T> int B<T>::n; template struct B<int>;",
        ),
        ("template <class T> struct B { static int n; };", ""),
        "return B<int>::n;",
    ),
    "private member that inline code calls": (
        ("class S { int g(); public: int f() { return g(); } };", "int S::g() { return 0; }"),
        ("class S { public: int f() { return 0; } };", ""),
        "return S().f();",
    ),
    "weak by attribute": (
        ("int f();", "__attribute__((weak)) int f() { return 0; }"),
        ("", ""),
        "return f();",
    ),
    "behind a macro that the user defines": (
        ("#if defined(USER) && USER > 0\nint f();\n#endif", "int f() { return 0; }"),
        ("", ""),
        "return f();",
    ),
    "named by pasting": (
        (
            "#define DECLARE(x) int get_##x()\n#if USER > 0\nDECLARE(it);\n#endif",
            "int get_it() { return 0; }",
        ),
        ("", ""),
        "return get_it();",
    ),
    "declared inside an inline function": (
        ("inline int f() { extern int g(); return g(); }", "int g() { return 0; }"),
        ("inline int f() { return 0; }", ""),
        "return f();",
    ),
    "in a header that cannot be read": (
        ("#ifndef USER\n#include <absent/other.h>\n#endif\nint f();", "int f() { return 0; }"),
        ("", ""),
        "return f();",
    ),
    "renamed by asm": (
        ('int f() __asm__("other_name");', "int f() { return 0; }"),
        ("", ""),
        "return f();",
    ),
}


@pytest.mark.parametrize("kind", BREAKS)
def test_a_real_break_is_never_excused(shop, kind):
    (old_header, old_code), (new_header, new_code), use = BREAKS[kind]
    kept, flags = ("\nint kept();\n", "\nint kept() { return 0; }\n"), ("-DUSER=1", "-O0")
    old, old_dev = release(shop, old_header + kept[0], old_code + kept[1], "1.0-1", flags=flags)
    new, new_dev = release(shop, new_header + kept[0], new_code + kept[1], "1.1-1", flags=flags)
    program = shop.program(f"{old_header}\nint main() {{ {use} }}", old.library, True, flags)

    def start(tree):
        env = {"LD_LIBRARY_PATH": str(tree.library.parent), "LD_BIND_NOW": "1"}
        return run(program, env=env)

    assert start(old).status == 0
    assert start(new).status != 0

    status, found = changes("diff", old, new, old_dev, new_dev)
    assert status == 1
    assert any(c["kind"] == "removed" and c["category"] == "interface" for c in found.values())
    symtool("init", "-f", "marked", *MARKS, old, old_dev, check=True)
    assert gensymbols(new, "marked").status == 1
    # With the new headers alone, the flags may excuse the standard library's code and no more.
    symtool("init", "-f", "strict", old, check=True)
    is_excused = symtool("update", "-f", "strict", *MARKS, new, new_dev).status == 0
    assert is_excused == ("standard library" in kind)


def test_the_old_headers_excuse_inline_and_private_losses(shop):
    old = release(shop, HEADER, CODE, "1.0-1", flags=("-O0",))
    new = release(shop, HEADER, CODE.replace("int leaked() { return 0; }", ""), "1.1-1")
    found = changes("diff", old[0], new[0], old[1], new[1])[1].values()
    assert {c["declared"] for c in found if c["kind"] == "removed"} == {"inline", "private"}
    symtool("init", "-f", "symbols", old[0], check=True)
    baseline = ("--baseline", old[0], "--baseline", old[1])
    assert symtool("update", "-f", "symbols", MARKS[0], *baseline, *new).status == 1
    symtool("update", "-f", "symbols", *MARKS, *baseline, *new, check=True)
    assert_passes("symbols", new[0])


def test_a_real_user_outranks_the_headers(shop):
    tree, dev = release(shop, HEADER, CODE, "1.0-1")
    program = shop.program(
        "int demo_secret(void); int main() { return demo_secret(); }", tree.library
    )
    write("symbols", "libdemo.so.1 libdemo1 #MINVER#\n")
    symtool("update", "-f", "symbols", *MARKS, "--used-by", program, tree, dev, check=True)
    assert "\n demo_secret@Base" in read("symbols")
    assert "(optional=private)_ZN4demo6leakedEv@" in read("symbols")


class TestReading:
    NAMES = ("one", "two", "hidden")

    def answers(self, shop, headers, *flags, cxx=False, pkg_config=None):
        tree = shop.build(
            "".join(f"int {name}(void) {{ return 0; }}\n" for name in self.NAMES), cxx=cxx
        )
        dev = shop.tree(package="libdemo-dev")
        for name, text in headers.items():
            write(dev.path / "usr/include" / name, text)
        if pkg_config:
            write(dev.path / "usr/lib/x86_64-linux-gnu/pkgconfig/demo.pc", pkg_config)
        self.report = symtool("scan", tree, shop.deb(dev), *flags, check=True)
        found = {n.removesuffix("()"): e for n, e in scanned(tree, dev, *flags).items()}
        return [found[name]["declared"] for name in self.NAMES]

    @pytest.mark.parametrize(
        "headers",
        [
            pytest.param(
                {"a.h": "int one(FILE *);\n", "b.h": "size_t two(void);\n"}, id="no includes"
            ),
            pytest.param(
                {"a.h": "typedef int t;\nt one(void);\n", "b.h": "typedef long t;\nt two(void);\n"},
                id="exclusive",
            ),
            pytest.param(
                {
                    "demo/a.h": '#ifndef ALL\n#error "include z.h"\n#endif\nint one(void);\n',
                    "z.h": "#define ALL\n#include <demo/a.h>\nint two(void);\n",
                },
                id="umbrella",
            ),
            pytest.param(
                {
                    "demo-1/sub/a.h": "int one(void);\n",
                    "demo-1/b.h": "#include <sub/a.h>\nint two();",
                },
                id="versioned directory",
            ),
            pytest.param(
                {"a.h": "int one(int class);\n", "b.h": "int two(int new);\n"}, id="only C"
            ),
            pytest.param(
                {"a.h": "\ufeffint one(void);\r\n/* \udce9 */\r\nint two(void);"}, id="Windows"
            ),
        ],
    )
    def test_headers_are_read_with_no_set_up(self, shop, headers):
        assert self.answers(shop, headers) == ["public", "public", "private"]
        assert "cannot read" not in self.report.err
        assert f"read {len(headers)} public header" in self.report.out + self.report.err

    def test_a_generated_header_beside_the_library_is_found(self, shop):
        generated = "../lib/x86_64-linux-gnu/demo/demo-config.h"
        headers = {
            "a.h": "#include <demo-config.h>\nT one(), two();\n",
            generated: "typedef int T;",
        }
        assert self.answers(shop, headers) == ["public", "public", "private"]

    def test_pkg_config_and_cflags_give_defines(self, shop):
        headers = {"a.h": "#if A + B != 3\n#error no\n#else\nint one(), two();\n#endif\n"}
        pkg_config = "x=1\nCflags: -DA=${x} -fplugin=evil.so\n"
        found = self.answers(shop, headers, "--cflags", "-DB=2", pkg_config=pkg_config)
        assert found == ["public", "public", "private"]

    def test_a_missing_dependency_makes_nothing_private_and_says_what_to_do(self, shop):
        headers = {"a.h": "#include <absent/x.h>\nint one(void);\n", "b.h": "int two(void);\n"}
        assert self.answers(shop, headers) == ["public", "public", None]
        assert "absent/x.h was not found" in self.report.err
        assert "read 1 of 2 public headers" in self.report.out + self.report.err

    @pytest.mark.parametrize("head", ["class OTHER_W S { public:", "struct S { OTHER_API"])
    def test_an_export_macro_from_a_missing_header_hides_nothing(self, shop, head):
        write("include/a.h", f"#include <absent/x.h>\n{head} int f(); }};\n")
        tree = shop.build("struct S { int f(); }; int S::f() { return 0; }", cxx=True)
        assert scanned("--headers", "include", tree)["S::f()"]["declared"] == "public"

    def test_templates_of_a_missing_dependency_are_not_interface(self, shop):
        own = "namespace demo { template <class T> T get(); int f(); }\n"
        write("include/a.h", f"#include <absent/dep.h>\n{own}void g(dep::Box<int>::get);\n")
        code = (
            "namespace dep { template <class T> struct Box { static T get() { return 0; } }; }\n"
            "template <class T> T demo::get() { return 0; }\ntemplate int demo::get();\n"
            "int demo::f() { return dep::Box<int>::get(); }\n"
        )
        found = scanned("--headers", "include", shop.build(own + code, cxx=True, flags=("-O0",)))
        assert found["dep::Box<int>::get()"]["category"] == "incidental"
        assert found["int demo::get<int>()"]["category"] == "interface"

    def test_another_librarys_headers_make_nothing_private(self, shop):
        assert self.answers(shop, {"a.h": "int unrelated(void);\n"}) == [None, None, None]

    def test_a_header_that_crashes_clang_costs_a_message(self, shop):
        headers = {
            "a.h": "#pragma clang __debug crash\nint one(void);\n",
            "b.h": "int two(void);\n",
        }
        assert self.answers(shop, headers)[:2] == [None, "public"]
        assert "a.h: clang crashed" in self.report.err

    def test_a_header_that_hangs_clang_costs_a_message(self, shop, monkeypatch):
        import symtool as api
        from symtool.scanner.headers import clang

        monkeypatch.setattr(clang, "SECONDS", 1)
        write("include/a.h", '#include "pipe"\nint one(void);\n')
        os.mkfifo("include/pipe")
        update = api.init("symbols", shop.build("int one;"), headers="include", mark_private=True)
        assert any("did not finish" in warning for warning in update.warnings)
        assert "optional" not in update.diff()


def test_without_clang_commands_work_and_flags_name_the_package(shop):
    given, env = release(shop, HEADER, CODE, "1.0-1"), {"SYMTOOL_CLANG": ""}
    result = symtool("init", "-f", "symbols", MARKS[0], "--verbose", *given, env=env, check=True)
    assert (result.out + result.err).count("package clang") == 1
    for flags in (
        ("init", "-f", "other", MARKS[1]),
        ("init", "-f", "other", "--predict"),
        ("hide",),
    ):
        result = symtool(*flags, *given, env=env)
        assert (result.status, "install the package clang" in result.err) == (2, True)
