"""A constant with a new value that the headers' own code hands to the library."""

from releases import releases
from support import HEADER, read, symtool, write

FUNCTIONS = ("by_macro", "by_inline", "by_wrapper", "by_struct", "by_string", "beside", "by_same")


def test_the_function_that_is_handed_it_gets_the_new_minimum_version(shop):
    header = """
        #define DEMO_MINOR {{0|1}}
        #define DEMO_NAME "{{1.0|1.1}}"
        #define DEMO_MAJOR 1
        #define DEMO_CURRENT DEMO_MINOR
        int by_macro(int), by_inline(int), by_wrapper(int), by_struct(void *);
        int by_string(const char *), beside(int), by_same(int);
        #define DEMO_INIT by_macro(DEMO_MINOR)
        #define DEMO_CHECK() (by_string(DEMO_NAME) + by_same(DEMO_MAJOR))
        static inline int start(void) { if (beside(0)) { return 1; } return by_inline(DEMO_MINOR); }
        static inline int wrap(int n) { return by_wrapper(n); }
        #define DEMO_OPEN() wrap(DEMO_CURRENT)
        static inline int fill(void) { struct { int n; } s = { DEMO_MINOR }; return by_struct(&s); }
        """
    code = "int by_struct(void *p) {} int by_string(const char *s) {}"
    code += "".join(f"int {name}(int n) {{}}" for name in FUNCTIONS if "_str" not in name)
    old, new = releases(shop, header, code, flags=("-s",))
    write("symbols", HEADER + "".join(f" {name}@Base 1.0\n" for name in sorted(FUNCTIONS)))
    said = symtool("update", "--all", "-f", "symbols", "--baseline", old, new).out
    assert "review: DEMO_MINOR" in said
    kept = [line.split("@")[0].strip() for line in read("symbols").splitlines() if " 1.0" in line]
    assert kept == ["beside", "by_same"]
    assert "DEMO_INIT" in said


def test_a_default_argument_is_compiled_into_the_caller(shop):
    header = """namespace n { enum { Version = {{1|2}} };
        class App { public: App(int, int = Version); int run(int = 0); }; }"""
    code = "n::App::App(int, int) {} int n::App::run(int) { return 0; }"
    trees = releases(shop, header, code, cxx=True, flags=("-s",))
    changes = symtool("diff", "--format", "json", *trees).json["changes"]
    assert {(change["symbol"], change["rule"]) for change in changes} == {
        (None, "declaration-respelled"),
        (None, "limit-changed"),
        ("_ZN1n3AppC1Eii@Base", "version-passed"),
        ("_ZN1n3AppC2Eii@Base", "version-passed"),
    }
