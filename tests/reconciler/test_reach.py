"""Which exports a change reaches, and which changes none can."""

import pytest
from releases import causes_in, releases, spelled
from support import symtool, write

STRIPPED = {"flags": ("-s",)}
WRAPPER = "namespace n { class text { public: text() {} char *s{{|, *owned}}; }; }"


def with_header(trees, name, text):
    for number, tree in enumerate(trees):
        write(tree.path / "usr/include" / name, spelled(text, number))
    return trees


def reached(*trees):
    changes = symtool("diff", "--format", "json", *trees).json["changes"]
    return {(c["symbol"], cause["is_compiled_in"]) for c in changes for cause in c["causes"]}


def test_only_a_cxx_class_is_out_of_a_c_librarys_reach(shop):
    header = WRAPPER + "struct plain { int {{x, y|y, x}}; }; enum mode { A, {{|N,}} B };"
    trees = releases(shop, "int f(void *);", "int f(void *p) {}", **STRIPPED)
    causes = causes_in(*with_header(trees, "demo.hpp", header))
    assert {cause["subject"]: cause["effect"] for cause in causes} == {
        "class n::text": "harmless",
        "struct plain": "undecided",
        "enum mode": "break",
    }


def test_a_cxx_library_can_be_handed_a_class_as_a_void_pointer(shop):
    trees = releases(shop, WRAPPER + "int f(void *);", "int f(void *) {}", cxx=True, **STRIPPED)
    assert [cause["effect"] for cause in causes_in(*trees)] == ["undecided"]


def test_a_constant_reaches_the_exports_that_a_macro_hands_it_to(shop):
    header = """#define F_READ 1\n#define F_WRITE {{2|8}}\n#define F_SYNC 4
        #define create() f(F_WRITE)\nint f(int), g(void);"""
    trees = releases(shop, header, "int f(int n) {} int g(void) {}", **STRIPPED)
    assert reached(*trees) == {("f@Base", True)}


@pytest.mark.parametrize(("other", "is_compiled_in"), [("void", False), ("int n", True)])
def test_an_enum_is_compiled_in_if_it_can_travel_as_a_number(shop, other, is_compiled_in):
    header = "enum e { A, {{|N,}} B }; void f(enum e), g(" + other + ");"
    trees = releases(shop, header, f"void f(enum e e) {{}} void g({other}) {{}}", **STRIPPED)
    assert reached(*trees) == {("f@Base", is_compiled_in)}


def test_virtual_slots_reach_all_that_a_derived_class_imports(shop):
    header = "struct S { S(); virtual ~S(); virtual int {{a() = 0, b|b() = 0, a}}() = 0; };"
    code = "S::S() {} S::~S() {} int f(S &) { return 0; } int g() { return 1; }"
    trees = releases(shop, header + "int f(S &), g();", code, cxx=True, **STRIPPED)
    names = {symbol.removesuffix("@Base") for symbol, _ in reached(*trees)}
    assert names >= {"_ZTV1S", "_ZTI1S", "_ZN1SC2Ev", "_ZN1SD2Ev", "_Z1fR1S"}
    assert "_Z1gv" not in names


def test_a_star_that_moves_into_a_typedef_changes_nothing(shop):
    header = "typedef int ({{|*}}hook)(int); int f(hook {{*|}});"
    assert causes_in(*releases(shop, header, "int f(hook {{*|}}h) {}", **STRIPPED)) == []


def test_a_namesake_in_a_new_header_is_no_successor(shop):
    header = "typedef enum { CLAMP = 1, WRAP } edge; int f(edge);"
    trees = releases(shop, header, "int f(edge e) {}", **STRIPPED)
    write(trees[1].path / "usr/include/demo2.h", "typedef enum { CLAMP, WRAP } edge;")
    assert causes_in(*trees) == []


@pytest.mark.parametrize(("body", "is_break"), [("= default;", False), ("{}", True)])
def test_a_defaulted_constructor_leaves_the_padding_of_a_base_alone(shop, body, is_break):
    header = "struct B { {{|B() %s }} long a; int b; }; struct D : B { int c; int get(); };"
    trees = releases(shop, header % body, "int D::get() { return c; }", cxx=True, **STRIPPED)
    assert [cause["effect"] for cause in causes_in(*trees)] == ["break"] * is_break
