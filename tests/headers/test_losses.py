"""Which losses `update` may excuse, and which need the maintainer's consent."""

import pytest
from support import HEADER, assert_passes, changes, functions, named, read, symtool, write

HEADERS = ("-f", "symbols", "--headers", "include")
MARKS = ("--mark-optional", "--mark-private")


def released(shop, header, code, version="1.0-1", **recipe):
    write("include/demo.h", f"int kept();\n{header}\n")
    source = f"{header}\nint kept() {{ return 0; }}\n{code}"
    return shop.build(source, version, cxx=True, **recipe)


@pytest.mark.parametrize(
    ("header", "code", "name"),
    [
        (
            "template <> struct std::hash<Key> { int operator()(Key) const; };",
            "int std::hash<Key>::operator()(Key) const { return 0; }",
            "_ZNKSt4hashI3KeyEclES0_",
        ),
        (
            "extern template struct std::default_delete<Key>;",
            "template struct std::default_delete<Key>;",
            "_ZNKSt14default_deleteI3KeyEclEPS0_",
        ),
    ],
)
def test_what_init_left_required_is_not_tagged_away(shop, header, code, name):
    start = "#include <memory>\nstruct Key {};\n"
    symtool("init", *HEADERS, *MARKS, released(shop, start + header, code), check=True)
    new, line = released(shop, start, "", "2.0-1"), f"\n {name}@Base 1.0\n"
    status, found = changes("update", *HEADERS, *MARKS, new)
    assert (status, found["removed", f"{name}@Base"]["category"]) == (1, "interface")
    assert line in read("symbols")
    symtool("update", *HEADERS, "--accept-removals", new, check=True)
    assert line not in read("symbols")


class TestOnePort:
    def test_a_public_function_needs_consent(self, shop):
        write("include/demo.h", "int a(), b();\n#ifdef __x86_64__\nint c();\n#endif\n")
        write("symbols", f"{HEADER} a@Base 1.0\n b@Base 1.0\n c@Base 1.0\n")
        here = shop.build(functions("a", "b", "c"))
        log = shop.log(shop.build(functions("a"), arch="armhf"), "symbols")
        assert symtool("update", *HEADERS, here, log).status == 1
        assert read("symbols").endswith("\n b@Base 1.0\n (arch=!armhf)c@Base 1.0\n")
        symtool("update", *HEADERS, "--accept-removals", here, log, check=True)
        assert "\n (arch=!armhf)b@Base 1.0\n" in read("symbols")

    @pytest.mark.parametrize("head", ["", "template <class T = int>"])
    def test_an_inline_destructor_becomes_optional(self, shop, head):
        header = f"void drop(); {head} struct Zone {{ ~Zone() {{ drop(); }} }};"
        code = f"void drop() {{}} void visit() {{ Zone{'<>' * bool(head)} zone; }}"
        here = released(shop, header, code, "2.0-1", flags=("-fno-inline",))
        port = released(shop, header, code, "2.0-1", arch="armhf")
        symtool("init", "-f", "symbols", "--c++", "-v", "1.0-1", here, check=True)
        log = shop.log(port, "symbols")
        symtool("update", *HEADERS, MARKS[0], here, log, check=True)
        assert "optional" in next(line for line in read("symbols").split("\n") if "~Zone" in line)
        assert_passes("symbols", here, port)

    def test_accepting_a_removal_here_leaves_the_line_to_ports_that_declare_it(self, shop):
        write("include/demo.h", "int a();\n#ifndef __x86_64__\nint b();\nextern int c;\n#endif\n")
        others = " (arch=armhf)e@Base 1.0\n"
        write("symbols", f"{HEADER} a@Base 1.0\n b@Base 1.0\n c@Base 1.0\n d@Base 1.0\n{others}")
        here = shop.build(functions("a"))
        symtool("update", *HEADERS, "--accept-removals", "--prune", here, check=True)
        kept = " a@Base 1.0\n (arch=!amd64)b@Base 1.0\n (arch=!amd64)c@Base 1.0\n"
        assert read("symbols") == HEADER + kept + others


def test_a_function_that_moved_into_a_header_is_not_excused_by_its_weak_copy(shop):
    old = released(shop, "int f();", "int f() { return 0; }")
    symtool("init", "-f", "symbols", old, check=True)
    new = released(shop, "inline int f() { return 0; }", "auto p = f;", "2.0-1")
    symtool("update", *HEADERS, *MARKS, "--mark-existing", "--baseline", old, new, check=True)
    assert "\n _Z1fv@Base 1.0\n" in read("symbols")


def test_another_librarys_inline_code_may_go_under_lto(shop):
    base = "struct Surface { virtual ~Surface(); virtual int kind() const { return 0; } };"
    code = f"{base} struct Sheet : Surface {{ ~Sheet(); int hook(); }}; Sheet::~Sheet() {{}}"
    hook = "__attribute__((weak)) int Sheet::hook() { return 0; }"
    old, new = (
        shop.build(code + hook, "1.0-1", cxx=True),
        shop.build(code, cxx=True, flags=("-flto",)),
    )
    symtool("init", "-f", "symbols", old, check=True)
    assert symtool("update", "-f", "symbols", MARKS[0], "--baseline", old, new).status == 1
    assert "(optional=inline)_ZNK7Surface4kindEv@" in read("symbols")
    assert "\n _ZN5Sheet4hookEv@" in read("symbols")


class TestRust:
    def build(self, shop, legacy, crate, **recipe):
        runtime = (f"_ZN4core3fmt5write17h{legacy}E", f"_RNvCs{crate}_7___rustc12___rust_alloc")
        return shop.build(named("demo_parse", "rust_eh_personality", *runtime), **recipe)

    def test_a_new_compiler_changes_nothing_in_the_file(self, shop):
        write("include/demo.h", "int demo_parse(void);\n")
        old = self.build(shop, "0123456789abcdef", "1aB2cD3eF4g")
        symtool("init", *HEADERS, *MARKS, old, check=True)
        required = [line for line in read("symbols").splitlines() if "optional" not in line]
        assert [line for line in required if line[0] == " "] == [" demo_parse@Base 1.2"]
        assert_passes("symbols", self.build(shop, "fedcba9876543210", "5hI6jK7lM8n"))
        hiding = symtool("hide", "--format", "json", "--headers", "include", old).json
        assert len(hiding["scripts"][0]["hidden"]) >= 1

    def test_a_library_for_rust_programs_keeps_its_names(self, shop):
        tree = self.build(
            shop, "0123456789abcdef", "1aB2cD3eF4g", soname="libstd-0123456789abcdef.so"
        )
        symtool("init", "-f", "symbols", MARKS[0], tree, check=True)
        assert "regex" not in read("symbols")


def test_names_that_need_no_c_header_are_not_private(shop):
    write("include/demo.h", "#include <dependency.h>\nint demo(void);\n")
    write("other/dependency.h", "#if EXTENSIONS > 0\nint extension(void);\n#endif\n")
    names = ("demo", "extension", "dgemm_", "__demo_MOD_run", "PyInit_demo", "_ZGVbN4v_demo")
    tree = shop.build(named(*names, "secret"))
    symtool("init", *HEADERS, *MARKS, "--cflags=-Iother", tree, check=True)
    assert read("symbols").count("(optional") == read("symbols").count("private)secret@") == 1
