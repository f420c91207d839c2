"""Each break of a type or constant has a program that GCC confirms, or else is for review."""

import pytest
from releases import causes_in, releases, spelled
from support import run, write

# By a word of each cause's subject.
C = {
    "moved": "struct moved { int id; {{|long when;}} int tag; }; int f$(struct moved *);",
    "grown": "typedef struct { long sent{{|, lost}}; } grown; int f$(grown *);",
    "nameless": "typedef struct { int {{x, y|y, x}}; } *handle; int f$(handle);",
    "retyped": "struct retyped { {{int|float}} width; }; int f$(struct retyped *);",
    "aligned": "struct aligned { {{|_Alignas(16)}} float x[4]; }; int f$(struct aligned *);",
    "bits": "struct bits { unsigned x : 2, y : {{4|2}}; }; int f$(struct bits *);",
    "mode": "enum mode { READ, {{|PEEK,}} WRITE }; int f$(enum mode);",
    "F_WRITE": "#define F_READ 1\n#define F_WRITE {{2|8}}\n#define F_SYNC 4",
    "scale": "int scale(const char *restrict, {{int|double}}, ...);",
    "ops": "struct ops { int (*read)({{int|double}}); }; int f$(struct ops *);",
    "hook": "typedef {{int|double}} (*hook)(void); int f$(hook);",
    "level": "extern {{int|float}} level;",
}
CXX = {
    "Store": "struct Store { virtual void {{wait(int) = 0, wait(char)|wait(char) = 0, wait(int)}}"
    " = 0; }; int f$(Store *);",
    "Guarded": "class Guarded { protected: virtual int {{a() = 0, b|b() = 0, a}}() = 0; };"
    "int f$(Guarded *);",
    "Ended": "struct Ended { virtual int a() = 0; {{|virtual int n() = 0;}} virtual ~Ended() {} };"
    "int f$(Ended *);",
    "Joined": "struct A { int a; }; struct B { int b; }; struct Joined : {{A, B|B, A}} {};"
    "int f$(Joined *);",
    "Parent": "class Parent { protected: Parent() {} int {{x, y|y, x}}; }; int f$(Parent *);",
    "Value": "struct Value { long x; {{|~Value() {} }} }; int f$(Value);",
    "pair": "template <class T, class U> struct pair { T {{|z, }}x; }; int f$(pair<int, char> &);",
    "Colour": "enum class Colour { RED, {{|GREEN,}} BLUE }; int f$(Colour);",
    "length": "struct Line { {{float|double}} length(bool) const; };",
}


def library(shop, cases, cxx, **recipe):
    lines = [text.replace("$", str(number)) for number, text in enumerate(cases.values())]
    header = "\n".join(lines)
    functions = (line[line.index("int f") : -1] for line in lines if "int f" in line)
    code = "".join(f"{function} {{ return 0; }}\n" for function in functions)
    if cxx:
        header = f"namespace n {{\n{header}\n}}"
        code = f"namespace n {{ {code} {{{{float|double}}}} Line::length(bool) const {{}} }}"
    else:
        code += "int scale(const char *s, {{int|double}} by, ...) {} {{int|float}} level = 1;"
    return releases(shop, header, code, cxx=cxx, flags=("-s",), **recipe)


def succeeds(program, tree, cxx):
    source = write("witness.cc" if cxx else "witness.c", program)
    built = run("g++" if cxx else "gcc", source, f"-I{tree.path}/usr/include", "-o", "witness")
    return not built.status and not run("./witness").status


@pytest.mark.parametrize(("cases", "cxx"), [(C, False), (CXX, True)], ids=["C", "C++"])
def test_gcc_confirms_each_witness(shop, cases, cxx):
    old, new = library(shop, cases, cxx)
    causes = causes_in(old, new)
    assert [cause["text"] for cause in causes if cause["effect"] != "break"] == []
    assert len(causes) == len(cases)
    for program in (cause["witness"] for cause in causes):
        assert succeeds(program, old, cxx) and not succeeds(program, new, cxx), program


@pytest.mark.parametrize(("cases", "cxx"), [(C, False), (CXX, True)], ids=["C", "C++"])
@pytest.mark.parametrize("arch", ["armhf", "s390x"])
def test_another_architecture_has_its_own_witnesses(shop, cases, cxx, arch):
    causes = causes_in(*library(shop, cases, cxx, arch=arch))
    assert [f"on {arch}" in cause["witness"] for cause in causes] == [True] * len(cases)


@pytest.mark.parametrize(
    ("flag", "expected"), [("-s", ("undecided", "unproved")), ("-g", ("break", ""))]
)
def test_without_a_witness_only_debug_information_proves_a_break(shop, flag, expected):
    header = "class S { virtual int {{a(), b|b(), a}}(); public: S(); };"
    code = "S::S() {} int S::a() { return 0; } int S::b() { return 1; }"
    (cause,) = causes_in(*releases(shop, header, code, cxx=True, flags=(flag,)))
    assert (cause["effect"], cause["doubt"], cause["witness"]) == (*expected, "")


def test_a_header_is_named_as_a_program_includes_it(shop):
    texts = "struct s { int {{x, y|y, x}}; }; int f(struct s *);", "int f(struct s *s) {}"
    trees = releases(shop, *texts, flags=("-s",))
    for include in (tree.path / "usr/include" for tree in trees):
        (include / "demo").mkdir()
        (include / "demo.h").rename(include / "demo/api.h")
    (cause,) = causes_in(*trees)
    assert (cause["header"], "<demo/api.h>" in cause["witness"]) == ("demo/api.h", True)


def test_gcc_confirms_the_witness_of_a_resized_variable(shop):
    code = "const int table[{{2|3}}] = {1};"
    trees = releases(shop, "extern const int table[];", code, flags=("-s",))
    (cause,) = causes_in(*trees)
    assert (cause["rule"], cause["effect"]) == ("variable-resized", "break")
    source, statuses = write("witness.c", cause["witness"]), []
    for tree in trees:
        paths = f"-I{tree.path}/usr/include", f"-Wl,-rpath,{tree.library.parent}"
        run("gcc", source, tree.library, *paths, "-o", "witness", check=True)
        statuses.append(run("./witness").status)
    assert statuses == [0, 1]


def test_a_resized_variable_that_no_program_is_shown_to_import_needs_review(shop):
    header = "int f(void);\n#ifdef __alpha__\nextern const int table[];\n#endif"
    code = "const int table[{{2|3}}] = {1}; int f(void) { return 0; }"
    (cause,) = causes_in(*releases(shop, header, code, flags=("-s",)))
    assert (cause["rule"], cause["effect"]) == ("variable-resized", "undecided")


def test_a_parameter_that_clang_could_not_read_is_not_taken_for_int(shop):
    header = "struct data { long a; }; int f(void);"
    trees = releases(shop, header, "int f(void) { return 0; }", cxx=True, flags=("-s",))
    for tree, start in zip(trees, ('#include "demo.h"', "struct other;"), strict=True):
        text = f"{start}\nnamespace n {{ using callback = void (*)(int, data d); }}\n"
        write(tree.path / "usr/include/a.hh", text)
    assert "parameters-changed" not in {cause["rule"] for cause in causes_in(*trees)}


@pytest.mark.parametrize("is_refused", [False, True])
def test_cxx_headers_share_a_witness_unless_a_release_refuses_that(shop, is_refused):
    structs = {n: f"struct {n} {{ int {{{{x, y|y, x}}}}; }}; int f({n} *);\n" for n in "ABCD"}
    code = "".join(f"struct {name}; int f({name} *) {{ return 0; }}" for name in structs)
    trees = releases(shop, "", code, cxx=True, flags=("-s",))
    for number, tree in enumerate(trees):
        for name, text in structs.items():
            clash = "extern {{int|long}} level;" if name == "A" else "extern int level;"
            text += clash * (is_refused and name in "AB")
            write(tree.path / f"usr/include/{name}.h", spelled(text, number))
    causes = [cause for cause in causes_in(*trees) if cause["rule"] == "member-moved"]
    assert [cause["witness"].count("#include") for cause in causes] == [2 if is_refused else 5] * 4
    for program in (cause["witness"] for cause in causes):
        assert succeeds(program, trees[0], True) and not succeeds(program, trees[1], True)


def test_an_attribute_that_only_gcc_takes_there_costs_no_witness(shop):
    header = "struct S { int {{x, y|y, x}}; int [[nodiscard]] get(); }; int f(S *);"
    trees = releases(shop, header, "int f(S *) { return 0; }", cxx=True, flags=("-s", "-w"))
    assert [(cause["effect"], cause["rule"]) for cause in causes_in(*trees)] == [
        ("break", "member-moved")
    ]
