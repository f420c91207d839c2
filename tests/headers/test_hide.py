"""Version scripts from `hide`, given to the real linker."""

import pytest
from support import ARCHES, assert_passes, functions, named, run, symtool, write

HEADER = """#include <cstddef>
#include <string>
#include <vector>
namespace demo {
struct Error { virtual ~Error(); };
struct Point { int x; };
inline int &calls() { static int n; return n; }
class Impl;
int fill(std::vector<Point> &, std::size_t);
void fail();
#ifdef __arm__
int only_there();
#endif
}
"""
CODE = """
namespace demo {
class Impl { public: static int grow(std::size_t); static int count; };
int Impl::count;
int Impl::grow(std::size_t n) { return count += n; }
namespace detail { int a(std::size_t) { return 0; } int b() { return 0; } }
Error::~Error() {}
int fill(std::vector<Point> &v, std::size_t n) { v.resize(n); ++calls(); return Impl::grow(n); }
void fail() { throw Error(); }
#ifdef __arm__
int only_there() { return 0; }
#endif
}
extern "C" int tool_helper() { return 0; }
"""
USER = """int main() {
    std::vector<demo::Point> v;
    demo::fill(v, 3);
    try { demo::fail(); } catch (demo::Error &) { return demo::calls() != 1; }
    return 1;
}"""


def exports(library):
    listed = run("nm", "-DC", "--defined-only", "--format=just-symbols", library, check=True)
    return set(listed.out.splitlines())


def starts(program, tree):
    return run(program, env={"LD_LIBRARY_PATH": str(tree.library.parent)}).status == 0


@pytest.fixture
def leaky(shop):
    write("include/demo.h", HEADER)
    return shop.build(HEADER + CODE, cxx=True, flags=("-O0",))


def test_internals_go_and_an_old_program_still_runs(shop, leaky):
    program = shop.program(HEADER + USER, leaky.library, cxx=True)
    result = symtool("hide", "--headers", "include", leaky, check=True)
    relinked = shop.build(HEADER + CODE, "1.3-1", cxx=True, flags=("-O0",), versions=result.out)
    before, after = exports(leaky.library), exports(relinked.library)
    assert starts(program, relinked)
    assert not [name for name in after if "Impl" in name or "detail::" in name or "helper" in name]
    assert {"typeinfo for demo::Error", "demo::calls()::n", "demo::fail()"} <= after
    assert len(after) < len(before) / 2
    assert (
        len([line for line in result.out.splitlines() if line.endswith(";") or "; " in line]) < 20
    )
    for system in ("private LDFLAGS", "already has a script", "CMake", "Meson", "libtool"):
        assert system in result.out

    (script,) = symtool("hide", "--format", "json", "--headers", "include", leaky).json["scripts"]
    scanned = (symtool("scan", "--format", "json", tree).json for tree in (leaky, relinked))
    old, new = ({e["symbol"] for e in s["builds"][0]["libraries"][0]["exports"]} for s in scanned)
    assert set(script["hidden"]) == old - new
    assert f"hides {len(old - new)} of {len(old)} exports" in result.err
    assert all(symbol.endswith("@Base") for symbol in new)
    assert "version node" not in result.err

    symtool("init", "-f", "symbols", leaky, check=True)
    assert symtool("update", "-f", "symbols", relinked).status == 1
    symtool("update", "-f", "symbols", "--accept-removals", relinked, check=True)
    assert_passes("symbols", relinked)


def test_the_script_holds_on_every_architecture(shop, leaky):
    script = symtool("hide", "--headers", "include", leaky, check=True).out
    for arch in ARCHES[1:]:
        names = exports(shop.library(HEADER + CODE, arch=arch, cxx=True, versions=script))
        assert any(name.startswith("demo::fill(") for name in names)
        assert ("demo::only_there()" in names) == (arch == "armhf")
        assert not [name for name in names if "Impl" in name or "detail::" in name]


@pytest.mark.parametrize("is_own", [True, False])
def test_what_a_user_or_the_package_itself_imports_stays(shop, leaky, is_own):
    code = "int tool_helper(void); int main() { return tool_helper(); }"
    program = shop.program(code, leaky.library)
    if is_own:
        program = write(leaky.path / "usr/bin/tool", program.read_bytes())
        program.chmod(0o755)
    users = () if is_own else ("--used-by", program)
    script = symtool("hide", "--headers", "include", *users, leaky, check=True).out
    assert starts(program, shop.build(HEADER + CODE, cxx=True, versions=script))


def test_version_nodes_stay_as_they_are(shop):
    code = functions("demo_open", "demo_read", "demo_old", "inner_a", "inner_b")
    code += '__asm__(".symver demo_old, demo_read@V1");\n'
    nodes = "V1 { global: demo_open; inner_*; }; V2 { global: demo_read; local: *; } V1;"
    write("include/demo.h", "int demo_open(), demo_read();\n#if __arm__\nint arm();\n#endif\n")
    old = shop.build(code, versions=nodes)
    script = symtool("hide", "--headers", "include", old, check=True).out
    new = shop.library(code, versions=script)
    assert exports(old.library) - exports(new) == {"inner_a@@V1", "inner_b@@V1"}
    assert exports(new) <= exports(old.library)
    assert "} V1;" in script
    assert "ar[m];" in script and "_Z" not in script


def test_an_older_version_stays_where_every_node_has_one(shop):
    code = functions("f_1", "f_2", "f_3", "secret")
    code += '__asm__(".symver f_1, f@V1; .symver f_2, g@V2; .symver f_3, f@@V2");\n'
    write("include/demo.h", "int f(void);\n")
    old = shop.build(code, versions="V1 { f; }; V2 { global: f; g; secret; local: *; } V1;")
    result = symtool("hide", "--format", "json", "--headers", "include", old, check=True).json
    assert result["scripts"][0]["hidden"] == ["secret@V2"]
    assert len(result["warnings"]) == 1
    relinked = shop.library(code, versions=result["scripts"][0]["text"])
    assert exports(relinked) == exports(old.library) - {"secret@@V2"}


def test_a_name_in_doubt_stays(shop):
    write("include/demo.h", "int demo_open(void);\n#ifdef __sparc__\nint x_c(void);\n#endif\n")
    code = functions("demo_open", "x_c", "xx_a", "xx_b", "xx_d")
    script = symtool("hide", "--headers", "include", shop.build(code), check=True).out
    assert exports(shop.library(code, versions=script)) == {"demo_open", "x_c"}


def script_for(tree):
    return symtool("hide", "--headers", "include", tree, check=True).out


def test_data_that_cxx_must_share_stays(shop):
    write("include/demo.h", "int demo();\n")
    code = """
    struct Error { virtual ~Error(); static int count; }; Error::~Error() {} int Error::count;
    inline int &tally() { static int n; return n; }
    template <class T> struct Pool { static int n; }; template <> int Pool<int>::n = 0;
    int demo() { return tally(); }"""
    script = script_for(shop.build(code, cxx=True, flags=("-O0",)))
    assert exports(shop.library(code, cxx=True, flags=("-O0",), versions=script)) == {
        *("demo()", "tally()::n", "Pool<int>::n"),
        *("vtable for Error", "typeinfo for Error", "typeinfo name for Error"),
    }


def test_unversioned_exports_stay_in_a_versioned_library(shop):
    write("include/demo.h", "void put(int), put(long);\n")
    code = "void put(int) {} void put(long) {} void secret() {}"
    script = script_for(shop.build(code, cxx=True, versions="V1 { global: _Z3putl; };"))
    relinked = shop.library(code, cxx=True, versions=script)
    assert exports(relinked) == {"V1", "put(long)@@V1", "put(int)"}


def test_overloads_keep_their_nodes_on_every_architecture(shop):
    header = """#include <stdarg.h>
    #include <stddef.h>
    void put(size_t), put(const char *), put(ptrdiff_t, int), put(char, va_list), put(long double);
    #ifdef __arm__
    void put(float);
    int arm_only();
    #endif
    #if OTHER > 0
    int unrelated();
    #endif
    """
    code = header + "void put(size_t) {} void put(const char *) {} void put(ptrdiff_t, int) {}"
    code += "void put(char, va_list) {} void put(long double) {} void secret() {}"
    code += "\n#ifdef __arm__\nvoid put(float) {} int arm_only() { return 0; }\n#endif\n"
    nodes = """V1 { global: _Z3put[jmf]; _Z6secretv; local: *; };
    V2 { global: _Z3putPKc; _Z3put[il]i; _Z3put[eg]; _Z3putc*; _Z8arm_onlyv; } V1;"""
    write("include/demo.h", header)
    result = symtool("hide", "--headers", "include", shop.build(code, cxx=True, versions=nodes))
    assert "version node of arm_only;" in result.err
    assert "has a script already" in result.out
    for arch in ARCHES:
        old, new = (
            shop.library(code, arch=arch, cxx=True, versions=v) for v in (nodes, result.out)
        )
        assert exports(new) == exports(old) - {"secret()@@V1"}, arch


def test_no_pattern_takes_what_only_another_architecture_declares(shop):
    header = """
    #define DECLARE(name) extern "C" int xx_##name()
    struct A { virtual void a() {} }; struct B { virtual void b() {} };
    namespace boost { template <class T> struct Box { T get() { return 0; } }; }
    int demo();
    #ifdef __arm__
    DECLARE(neon);
    namespace ns { struct Arm : A, B { void b(); }; }
    extern template struct boost::Box<short>;
    #endif
    """
    code = f"""{header}
    namespace boost {{
    template <class T> struct Both : A, B {{ void b() {{}} }};
    template <class T> T get(T) {{ return 0; }}
    }}
    namespace ns {{ void secret() {{}} }}
    int demo() {{ boost::Both<int> both; return boost::get(0); }}
    extern "C" {{ {functions("xx_a1", "xx_b1", "xx_c1")} }}
    #ifdef __arm__
    int xx_neon() {{ return 0; }} void ns::Arm::b() {{}} template struct boost::Box<short>;
    #endif
    """
    write("include/demo.h", header)
    result = symtool("hide", "--headers", "include", shop.build(code, cxx=True, flags=("-O0",)))
    assert "warning" not in result.err
    names = exports(shop.library(code, arch="armhf", cxx=True, flags=("-O0",), versions=result.out))
    assert {"xx_neon", "boost::Box<short>::get()", "non-virtual thunk to ns::Arm::b()"} <= names
    assert not {"xx_a1", "ns::secret()", "int boost::get<int>(int)"} & names


def test_the_recipe_for_make_does_not_reach_programs(shop):
    write("include/demo.h", "int demo(void);\n")
    script = script_for(shop.build(functions("demo", "secret")))
    recipe = next(line for line in script.splitlines() if "private LDFLAGS" in line).lstrip("# ")
    rules = "program: libdemo.so.1\n\t@echo $@ $(LDFLAGS)\nlibdemo.so.1:\n\t@echo $@ $(LDFLAGS)\n"
    write("Makefile", f"{rules}{recipe}\n")
    linked = run("make", "-s", check=True).out.splitlines()
    assert linked == ["libdemo.so.1 -Wl,--version-script=debian/libdemo.map", "program"]


def test_one_script_serves_one_library(shop):
    write("include/demo.h", "int demo(void);\n")
    other = shop.library(functions("demo", "secret"), soname="libother.so.1")
    tree = shop.tree(shop.library(functions("demo")), other)
    write(
        tree.path / "usr/lib/demo/libplugin.so.1", shop.library("", "libplugin.so.1").read_bytes()
    )
    hide = ("hide", "--headers", "include", tree)
    assert symtool(*hide).err.rstrip().endswith("--soname from libdemo.so.1 libother.so.1")
    assert "is a removal" not in symtool(*hide, "--soname", "libdemo.so.1", check=True).err
    assert "no public library libabsent" in symtool(*hide, "--soname", "libabsent.so.1").err


def test_what_no_script_can_be_made_from_is_refused(shop):
    write("include/demo.h", "int demo(void);\n")
    quoted = shop.build(named("demo", 'a\\"b'))
    assert "cannot stand in a version" in symtool("hide", "--headers", "include", quoted).err
    log = shop.log(shop.build(functions("demo")), write("symbols", "libdemo.so.1 libdemo1\n"))
    assert "a log lists no exports" in symtool("hide", "--headers", "include", log).err
