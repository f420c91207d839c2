"""A break is proved by a program that GCC accepts, or ruled out, or left open."""

import re
from contextlib import contextmanager

import pytest
from support import TOOLCHAINS, run, write

from symtool.evidence import witnesses
from symtool.evidence.readings import Headers, Setting
from symtool.model.diagnostics import Diagnostics
from symtool.model.witness import Claim
from symtool.project.options import Options
from symtool.scanner import files
from symtool.scanner.headers import clang, targets
from symtool.scanner.headers.cached import CachedClang
from symtool.scanner.headers.files import in_directories
from symtool.scanner.headers.providers import Providers
from symtool.scanner.headers.search import Installation
from symtool.system.cache import Cache


@contextmanager
def headers_in(folder, *libraries):
    read = [files.read_library(str(library)) for library in libraries]
    with Cache() as cache:
        setting = Setting(
            CachedClang(clang.find(), cache, 1),
            Providers(cache),
            lambda arch: targets.target(arch, "debian 12"),
            (),
            read,
            frozenset(symbol for library in read for symbol in library.exports),
            is_baseline=True,
            with_types=True,
        )
        installations = {"amd64": Installation(in_directories([folder]))}
        yield Headers(installations, setting, Options(), Diagnostics())


def builds(program, folder, *libraries, arch="amd64"):
    is_cxx = "as C++" in program
    compiler = f"{TOOLCHAINS[arch][0]}-{'g++' if is_cxx else 'gcc'}"
    source = write(f"witness.{'cpp' if is_cxx else 'c'}", program)
    options = ["-O2", f"-I{folder}", *re.findall(r"-std=[\w+]+", program)]
    return run(compiler, *options, source, *libraries, "-o", "witness").status == 0


def statuses(shop, header, code, names, cxx=True, arch="amd64", more=None, **recipe):
    """By name. Each proof is tried with GCC, on the library and on one without that symbol."""
    for name, text in {
        "demo.h": f"#pragma once\nint kept(void);\n{header}\n",
        **(more or {}),
    }.items():
        write(f"include/{name}", text)
    source = f'#include "demo.h"\nint kept(void) {{ return 0; }}\n{code}\n'
    flags = (f"-I{shop.path}/include", "-O0", *recipe.get("flags", ()))
    recipe |= {"cxx": cxx, "arch": arch, "flags": flags}
    library = shop.library(source, **recipe)
    exports = files.read_library(str(library)).exports
    symbols = {name: min((s for s in exports if name in s), key=len) for name in names}
    with headers_in("include", library) as old:
        found = witnesses.of_lost(old, list(symbols.values()), arch)
    for symbol, witness in found.items():
        assert witness.reason or witness.status == "unknown"
        assert bool(witness.program) == (witness.status == "proved")
        if witness.program:
            assert builds(witness.program, "include", library, arch=arch), witness.program
            if arch == "amd64":
                run("./witness", env={"LD_LIBRARY_PATH": str(library.parent)}, check=True)
            hiding = {"versions": f"{{ local: {symbol.partition('@')[0]}; }};"}
            without = shop.library(source, **recipe | hiding)
            assert not builds(witness.program, "include", without, arch=arch), witness.program
    return {name: found[symbol].status for name, symbol in symbols.items()}


def assert_all(status, shop, header, code, names, **options):
    names = names.split()
    assert statuses(shop, header, code, names, **options) == dict.fromkeys(names, status)


def test_c_functions_and_variables_are_proved(shop):
    header = """int plain(int); extern const int table[]; extern __thread int local;
        int shadowed(int);\n#define shadowed(x) 0\n#ifdef DEMO_UNSTABLE\nint opted(void);\n#endif"""
    code = """int plain(int a) { return a; } const int table[2]; __thread int local;
        int (shadowed)(int a) { return a; } int opted(void) { return 0; }"""
    assert_all("proved", shop, header, code, "plain table local shadowed opted", cxx=False)


def test_a_function_of_one_architecture_is_proved_there(shop):
    header, code = "#ifdef __arm__\nint tuned(void);\n#endif", "int tuned(void) { return 0; }"
    assert_all("proved", shop, header, code, "tuned", cxx=False, arch="armhf")
    assert_all("unknown", shop, header, code, "tuned", cxx=False)


def test_a_header_is_included_through_its_umbrella(shop):
    part = "#ifndef INSIDE\n#error only demo.h\n#endif\nint inner(void);\n"
    header, code = '#define INSIDE\n#include "part.h"', "int inner(void) { return 0; }"
    assert_all("proved", shop, header, code, "inner", cxx=False, more={"part.h": part})


@pytest.mark.parametrize("arch", ["amd64", "armhf"])
def test_cxx_members_are_proved(shop, arch):
    header = """#include <cstdarg>\n#include <memory>\n#include <string>
        namespace n { struct Box {
            Box(std::unique_ptr<int>, std::size_t); virtual ~Box();
            std::string name() const; void over(int); void over(void (*)(int), va_list);
            static int make(const char *, ...); static int count; virtual void draw() &&;
            operator bool() const; friend bool operator==(const Box &, const Box &);
          protected: Box(char); void guarded(long); static int shared;
          private: virtual void hook(); }; }"""
    code = """namespace n { Box::Box(std::unique_ptr<int>, std::size_t) {} Box::~Box() {}
        std::string Box::name() const { return ""; } void Box::over(int) {} Box::Box(char) {}
        void Box::over(void (*)(int), va_list) {} int Box::make(const char *, ...) { return 0; }
        int Box::count, Box::shared; void Box::draw() && {} void Box::guarded(long) {}
        Box::operator bool() const { return 0; } void Box::hook() {}
        bool operator==(const Box &, const Box &) { return 0; } }"""
    names = "BoxC1ESt BoxC2Ec BoxD1 BoxD2 4name overEi overEPF 4make 5count 4draw cvb 1neq"
    assert_all("proved", shop, header, code, f"{names} guarded 6shared hook _ZTIN1n3Box", arch=arch)


def test_a_definition_in_another_header_rules_out_no_import(shop):
    more = {f"{name}.h": f"#pragma once\nint {name}();" for name in ("alpha", "beta")}
    more["box.h"] = "#pragma once\ntemplate <class T> T boxed(T);"
    more["gamma.h"] = """#pragma once\n#include "box.h"
        template <class T> T boxed(T value) { return value; } int gamma_ray();"""
    code = """#include "gamma.h"\ntemplate int boxed(int);
        int alpha() { return 0; } int beta() { return 0; } int gamma_ray() { return 0; }"""
    found = statuses(shop, "", code, ["alpha", "beta", "gamma_ray", "boxed"], more=more)
    assert set(found.values()) == {"proved"}


PRIVATE = "class Box {{ int secret(); public: int open(); {} }}; {}"
DEFINED = "int Box::secret() { return 0; } int Box::open() { return secret(); }"


@pytest.mark.parametrize(
    ("inside", "after", "status"),
    [
        ("", "", "ruled-out"),
        (
            "friend class BoxPrivate;",
            "\nstruct Other { int secret() { return secret(); } };",
            "ruled-out",
        ),
        ("int get() { return secret(); }", "", "proved"),
        ("int get() { return via(); } private: int via() { return secret(); }", "", "proved"),
        ("friend int peek(Box &);", "inline int peek(Box &b) { return b.secret(); }", "proved"),
        ("\n#define PROPERTY(...)\nPROPERTY(int x READ secret CONSTANT)", "", "ruled-out"),
        ("\n#define TRACE(...)\nvoid f() { TRACE(secret()); }", "", "unknown"),
        ("int value = secret();", "", "unknown"),
        ("template <class T> int get(T &t) { return t.secret(); }", "", "unknown"),
        (
            "\n#ifdef DEMO_X\n#if DEMO_X > 1\nint get() { return secret(); }\n#endif\n#endif\n",
            "",
            "unknown",
        ),
        (
            "friend struct Hook;",
            "\n#define HOOK struct Hook { int f(Box b) { return b.secret(); } }",
            "unknown",
        ),
    ],
)
def test_a_private_function_counts_only_if_the_headers_use_it(shop, inside, after, status):
    assert_all(status, shop, PRIVATE.format(inside, after), DEFINED, "secret")


def test_a_friend_in_another_header_may_call_a_private_function(shop):
    more = {
        "spy.h": "#pragma once\nstruct Spy { template<class T> int f(T t) { return t.secret(); } };"
    }
    header = '#include "spy.h"\n' + PRIVATE.format("friend struct Spy;", "")
    assert_all("unknown", shop, header, DEFINED, "secret", more=more)


def test_a_private_constructor_that_is_called_without_its_name_is_not_ruled_out(shop):
    header = """class Lone { Lone(int); };
        class Part { Part(); friend struct Whole; }; struct Whole { Part part; };"""
    found = statuses(shop, header, "Lone::Lone(int) {} Part::Part() {}", ["LoneC1", "PartC1"])
    assert found == {"LoneC1": "ruled-out", "PartC1": "unknown"}


def by_class(shop, cases, members, code, symbol, before="", more=None):
    """Each case is the rest of a class's body, and what follows it. `@` is the class's name."""
    header = "\n".join(
        f"class @ {members} {rest}".replace("@", name) for name, rest in cases.items()
    )
    code = "\n".join(code.replace("@", name) for name in cases)
    names = {name: f"{len(name)}{name}{symbol}" for name in cases}
    found = statuses(shop, f"{before}\n{header}", code, names.values(), more=more)
    return {name for name in cases if found[names[name]] == "ruled-out"}


def test_a_private_constructor_counts_only_if_the_class_or_a_friend_may_call_it(shop):
    harmless = {
        "Single": "static @ *self(); struct Tag {}; static int id() { return 1; } };",
        "Befriended": "friend struct F1; }; struct F1 { @ get(@); int f() { return 1; } @ *p; };",
        "Compared": "bool same(const @ &o) const { return &*this == &o; } };",
        "Overloaded": "\n@(char); static @ make() { return @('a'); } };",
        "Described": "PROPERTY(@::Kind kind READ kind) }; template <class T> T f(@ &, T t);",
        "Literal": 'static void f(const char * = __STRING("a=b")); };',
        "Remote": "friend struct F0; }; struct F0 { friend int main(); };",
        "Held": "}; struct Stranger { @ part; };",
    }
    used = {
        "Member": "friend struct F2; }; struct F2 { @ part[2]; };",
        "Derived": "friend struct F3; }; struct F3 : @ {};",
        "Nested": "struct In; }; struct @::In { @ part; };",
        "Braced": "friend void f4(); }; struct A4 { @ m; }; inline void f4() { A4 a = {}; }",
        "Converted": "static void take(const @ &); static void f() { take(1); } };",
        "Listed": "static void f() { @ all[] = {1, 2}; } };",
        "Defaulted": "static void take(const @ & = {}); };",
        "Initialised": "friend struct F5; }; struct F5 { void *p = new @; };",
        "Outlined": "friend struct F6; }; struct F6 { void f(); }; inline void F6::f() { @ x; }",
        "Inherited": "friend void f7(); }; struct D7 : @ { using @::@; };"
        "inline void f7() { D7 d(1); }",
        "Generic": "template <class T> static T make() { return {}; } };",
        "Lambda": "static auto f() { return [](auto *p) { return decltype(+*p)(); }; } };",
        "Variable": "template <class T> static inline T one{}; };",
        "Factory": "template <class T> friend struct Maker; };",
        "Foreign": "friend class other::access; };",
        "Main": "friend int main(); };",
        "Skipped": "\n#if DEMO_LEVEL > 1\nstatic auto f() { return take({}); }\n#endif\n};",
        "Later": "friend struct F8; };\n#if DEMO_LEVEL > 1\nstruct F8 { Alias a; };\n#endif",
        "Macro": "friend struct F9; };\n#define HOOK(T) struct F9 { T made; }",
        "Asserted": "static void take(const @ &); static void f() { assert((take(1), 1)); } };",
        "Optional": "EXTRA };",
        "Apart": "friend struct F10; };",
    }
    before = """#define NDEBUG\n#include <assert.h>\n#define PROPERTY(...)
        #if DEMO_LEVEL > 1\n#define EXTRA static auto f() { return take({}); }
        #else\n#define EXTRA\n#endif\nnamespace other { class access; }"""
    members = "{ @(int = 0); public:"
    more = {"apart.tcc": "struct F10 { Alias a; };\n"}
    found = by_class(shop, harmless | used, members, "@::@(int) {}", "C1Ei", before, more)
    assert found == set(harmless)


def test_a_private_destructor_counts_only_if_the_class_or_a_friend_may_call_it(shop):
    harmless = {
        "Counted": "@(); void release(); };",
        "Befriended": "friend struct F1; }; struct F1 { @ *p; @ *get() { return p; } };",
    }
    used = {
        "Deleted": "void release() { delete this; } };",
        "Local": "static void f() { @ x; } };",
        "Temporary": "static @ get(); static void f() { get(); } };",
        "Explicit": "void f() { this->~@(); } };",
        "Member": "friend struct F2; }; struct F2 { @ part; };",
        "Deleter": "struct Free { void operator()(@ *p) { delete[] p; } }; };",
        "Generic": "template <class T> static void drop(T *p) { delete p; } };",
    }
    assert by_class(shop, harmless | used, "{ ~@(); public:", "@::~@() {}", "D1") == set(harmless)


def test_a_private_virtual_destructor_counts_if_a_compiler_can_know_the_class(shop):
    body = ": public Base { ~@() override; @(); public: static @ *self();"
    sole = f"{body} @(const @ &) = delete;"
    cases = {
        "Single": f"{sole} }};",
        "Final": f"final {sole} }};",
        "Sealed": f"{sole.replace('override', 'final')} }};",
        "Open": f"{sole} @(int); }};",
        "Copied": f"{body} }};",
        "Made": f"{sole} static Base *make() {{ return new @; }} }};",
        "Returned": f"{sole} static @ get(); }};",
        "Keyed": f": public Base {{ virtual void key(); {sole.partition('{')[2]} }};"
        "inline void @::key() {}",
        "Static": f"{sole} static @ one; }};",
        "Derived": f"{sole} friend struct F1; }}; struct F1 : @ {{}};",
    }
    before = "struct Base { virtual ~Base() {} };"
    assert by_class(shop, cases, "", "@::~@() {}", "D0", before) == {"Single"}


def test_a_constructor_that_could_only_get_null_counts_if_programs_are_meant_to_pass_it(shop):
    hidden = "protected: @(@Data *); public: @();"
    cases = {
        "Usual": f"{hidden} }};",
        "Only": "protected: @(@Data *); };",
        "Public": "public: @(@Data *); @(); };",
        "Default": "protected: @(@Data * = nullptr); public: @(int); };",
        "Inline": f"{hidden} }}; struct D1 : @ {{ D1() : @(nullptr) {{}} }};",
        "Generic": f"{hidden} }}; template <class T> struct D2 : @ {{ D2(T t) : @(t) {{}} }};",
        "Skipped": f"{hidden} }};\n#if LEVEL > 1\nstruct D3 : @ {{ D3() : @(0) {{}} }};\n#endif",
        "Given": f"{hidden} static @Data *data(); }};",
    }
    before = " ".join(f"class {name}Data;" for name in cases)
    members = "{ friend class @Data;"
    assert by_class(shop, cases, members, "@::@(@Data *) {}", "C2", before) == {"Usual"}


@pytest.mark.parametrize(
    ("parameter", "more", "status"),
    [
        ("Inner &", "friend class Inner;", "ruled-out"),
        ("Inner *", "friend class Inner;", "unknown"),
        ("Inner &", "friend class Inner; public: static Inner &get();", "proved"),
        # It may be another library's.
        ("Inner &", "", "proved"),
    ],
)
def test_a_constructor_needs_arguments_that_a_program_can_make(shop, parameter, more, status):
    header = f"class Inner; class Job {{ protected: Job({parameter}); Inner *d; {more} }};"
    assert_all(status, shop, header, f"Job::Job({parameter}) {{}}", "JobC2")


def test_what_each_program_defines_for_itself_is_ruled_out(shop):
    header = """#include <vector>
        template <class T> T twice(T t) { return t + t; } inline int counter = 1;
        template <class T> struct Pool { static T slot; }; template <class T> T Pool<T>::slot;"""
    code = (
        "int use() { std::vector<int> v; v.push_back(1); return twice(counter) + Pool<int>::slot; }"
    )
    assert_all("ruled-out", shop, header, code, "twice counter slot push_back")


@pytest.mark.parametrize(
    ("again", "status"),
    [("template <class T> constexpr int Pool<T>::slot;", "ruled-out"), ("", "unknown")],
)
def test_a_constexpr_member_counts_if_programs_in_older_cxx_import_it(shop, again, status):
    header = f"template <class T> struct Pool {{ static constexpr int slot = 1; }};\n{again}"
    assert_all(status, shop, header, "const int *use() { return &Pool<int>::slot; }", "slot")


def test_a_constexpr_member_that_the_library_defines_is_proved_in_older_cxx(shop):
    header, code = "struct Way { static constexpr int kind = 1; };", "constexpr int Way::kind;"
    assert_all("proved", shop, header, code, "kind", flags=["-std=gnu++14"])
    assert_all("unknown", shop, header, "const int *use() { return &Way::kind; }", "kind")


def test_an_extern_template_is_proved(shop):
    header = "template <class T> T twice(T t); extern template int twice(int);"
    code = "template <class T> T twice(T t) { return t + t; } template int twice(int);"
    assert_all("proved", shop, header, code, "twice")


@pytest.mark.parametrize(("needed", "status"), [("Row *first();", "ruled-out"), ("", "unknown")])
def test_a_body_under_ifndef_counts_if_no_program_can_turn_it_off(shop, needed, status):
    header = f"""template <class T> T twice(T t);\n#ifndef DEMO_SKIP
        struct Row; template <class T> T twice(T t) {{ return t + t; }}\n#endif\n{needed}"""
    assert_all(status, shop, header, "int use() { return twice(1); }", "twice")


def test_a_name_of_any_length_is_read(shop):
    tags = [f"token_of_the_grammar_number_{number}" for number in range(40)]
    code = f"""namespace lexer {{ {"".join(f"struct {tag};" for tag in tags)}
        template <class...> int match() {{ return 0; }} int go = match<{",".join(tags)}>(); }}"""
    assert_all("ruled-out", shop, "", code, "match")


def test_a_symbol_that_no_header_declares_is_ruled_out_unless_it_needs_none(shop):
    header = "#if 0\nint skipped(void);\n#endif"
    code = "int stray_, leaked; void solve_(void) {} void PyInit_demo(void) {} void skipped() {}"
    assert_all("ruled-out", shop, header, code, "stray_ leaked", cxx=False)
    assert_all("unknown", shop, header, code, "solve_ PyInit_demo skipped", cxx=False)


def test_nothing_is_ruled_out_while_a_header_is_unread(shop):
    more = {"bad.h": "#error no\n"}
    assert_all("unknown", shop, PRIVATE.format("", ""), DEFINED, "secret", more=more)


def test_an_older_version_of_a_symbol_stays_open(shop):
    code = (
        'int older(void) { return 0; } __asm__(".symver older,get@V1"); int get(void) { return 1; }'
    )
    versions = "V1 { local: older; }; V2 { global: get; kept; } V1;"
    assert_all("unknown", shop, "int get(void);", code, "get@V1", cxx=False, versions=versions)


@pytest.mark.parametrize("cxx", [False, True])
def test_an_assertion_is_proved_if_only_the_new_headers_refuse_it(shop, cxx):
    write("old/demo.h", "struct msg { int id, tag; };\nenum { READ, WRITE };\n#define MAX 4\n")
    write("new/demo.h", "struct msg { int id; long when; int tag; };\nenum { READ, WRITE };\n")
    write("old/gone.h", "#define GONE 1\n")
    library = shop.library("int f(void) { return 0; }", cxx=cxx)
    expected = {
        Claim("old/demo.h", "offsetof(struct msg, tag) == 4"): "proved",
        Claim("old/demo.h", "MAX == 4"): "proved",
        Claim("old/demo.h", "WRITE == 1"): "unknown",
        Claim("old/demo.h", "sizeof(struct msg) == 99"): "unknown",
        Claim("old/demo.h", "not ( an expression"): "unknown",
        Claim("old/demo.h", "sizeof(struct msg) == 8"): "proved",
        Claim("old/gone.h", "GONE == 1"): "unknown",
    }
    with headers_in("old", library) as old, headers_in("new", library) as new:
        found = witnesses.of_assertions(old, new, list(expected), "amd64")
        narrow = Claim("old/demo.h", "sizeof(struct msg) == 2 * sizeof(long)")
        on_i386 = witnesses.of_assertions(old, new, [narrow], "i386")
    assert [witness.status for witness in (*found, *on_i386)] == [*expected.values(), "proved"]
    for program in filter(None, (witness.program for witness in found)):
        assert builds(program, "old") and not builds(program, "new")
