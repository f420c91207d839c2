"""Changes of types. benchmarks/breaks.py proves each planted break with a program."""

import shutil

import pytest
from releases import causes_of, planted, release, releases, spelled
from support import EXPLAINING, Workshop, changes, read, run, source_package, symtool, write

Case = planted["Case"]

# Whether these break a program depends on what it does.
UNDECIDED = {
    "parameter dropped",
    "parameters swapped",
    "member appended to the items of a returned array",
    "member: signed to unsigned",
    "another struct with the same layout",
    "enumerator removed",
    "struct passed as a void pointer",
    "virtual function appended to an interface",
    "variable became const",
    "array parameter grew",
    "option named like a limit",
    "enumerator named like a count",
    "maximum after minimum",
    "enumerator named like reserved space",
    "members named like reserved space",
    "real padding became a float",
    "struct behind an inline function",
}
# No program shows these at compile time, so they need debug information.
UNPROVED = {"union passed in other registers"}
TAKES = "int f$(struct s$ *s) { return !s; }"


def struct(members, before=""):
    return Case(f"{before} struct s$ {{ {members} }}; int f$(struct s$ *);", TAKES)


def enum(enumerators):
    return Case(f"enum e$ {{ {enumerators} }}; int f$(enum e$);", "int f$(enum e$ e) { return e; }")


HARMLESS_C = {
    "pointers became a struct": struct(
        "int n; {{void *queue[2]|struct q$ queue}}; int m;",
        "struct q$ { struct q$ *next, *prev; };",
    ),
    "member joined a union": struct("{{void *heap[3]|union { void *heap[3]; long n; } node}};"),
    "members renamed": struct("int {{x, y|width, height}};"),
    "struct renamed": Case(
        "struct {{a$|b$}} { int x; }; int f$(struct {{a$|b$}} *);",
        "int f$(struct {{a$|b$}} *s) { return s->x; }",
    ),
    "reserved array used up": struct("int x, {{reserved[4]|y, reserved[3]}}, z;"),
    "reserved pointers used up": struct("{{void *unused1|double y}}; void *unused2;"),
    "padding renumbered": struct("int {{pad1, pad2|y, pad1}};"),
    "bit-field appended": struct("unsigned x : 1{{|, y : 1}};"),
    "int became an enum": struct("{{int|enum e$}} x;", "enum e$ { A$ };"),
    "void pointer got a type": struct("{{void|struct s$}} *next;"),
    "bytes changed sign": struct("{{|unsigned}} char *text;"),
    "flexible array respelled": struct("int n; char data[{{0|}}];"),
    "enumerator appended": enum("A$, B${{|, C$}}"),
    "enumerator renamed": enum("A$, {{B$|C$}}"),
    "result added": Case("{{void|int}} f$(int);", "{{void|int}} f$(int x) { {{|return x;}} }"),
    "opaque struct": Case(
        "struct s$; int f$(struct s$ *);", "struct s$ { int {{|z, }}x; };" + TAKES
    ),
    "opaque member": Case(
        "struct s$ { struct d$ *d; }; int f$(struct s$ *);", "struct d$ { int {{|z, }}x; };" + TAKES
    ),
    "export that no header declares": Case("", "int hidden$f({{int|double}} x) { return x; }"),
    "variable that no header declares": Case("", "int table$v[{{2|4}}] = {1};"),
}
HARMLESS_CXX = {
    "member moved into a base": Case(
        "struct A$ { int a; }; struct s$ {{|: A$}} { int {{a, |}}b; }; int f$(s$ *);", TAKES
    ),
    "private class behind a pointer": Case(
        "\n#include <memory>\nclass S$ { struct D; std::unique_ptr<D> d; public: S$(); ~S$(); };",
        "struct S$::D { int {{|z, }}x; }; S$::S$() : d(new D) {} S$::~S$() {}",
    ),
    "virtual base now only inherited": Case(
        "struct O$ { virtual int a(); }; struct A$ : virtual O$ {};"
        "struct s$ : virtual A${{, virtual O$|}} {}; int f$(s$ *);",
        "int O$::a() { return 0; }" + TAKES,
    ),
    "override added": Case(
        "struct A$ { virtual int a(); }; struct B$ : A$ { {{|int a();}} virtual int b(); };",
        "int A$::a() { return 0; } int B$::b() { return 1; } {{|int B$::a() { return 2; } }}",
    ),
    "destructor added to a result that is too large for registers": Case(
        "struct s$ { long x[3]; {{|~s$() {} }} }; s$ f$();", "s$ f$() { return {}; }"
    ),
    "destructor added to a part of what travels in memory": Case(
        "struct i$ { long x; {{|~i$() {} }} }; struct s$ { i$ in; ~s$() {} }; int f$(s$);",
        "int f$(s$ s) { return s.in.x; }",
    ),
    "destructor added to a class that is never passed by value": Case(
        "struct s$ { long x; {{|~s$() {} }} }; int f$(s$ *);", TAKES
    ),
}
BREAKS = planted["C"] | planted["CXX"]
HARMLESS = HARMLESS_C | HARMLESS_CXX
SUFFIXES = {name: f"_{number:03}_" for number, name in enumerate(BREAKS | HARMLESS)}


@pytest.fixture(scope="module", params=["-g", "-s"], ids=["both sources", "headers alone"])
def flag(request):
    return request.param


@pytest.fixture(scope="module")
def verdicts(flag, tmp_path_factory, compiled):
    """For each case, the effects that reach its symbols or name its types."""
    reported = []
    for cases, cxx in ((planted["C"] | HARMLESS_C, False), (planted["CXX"] | HARMLESS_CXX, True)):
        texts = [
            "\n".join(case[part].replace("$", SUFFIXES[name]) for name, case in cases.items())
            for part in (0, 1)
        ]
        shop = Workshop(tmp_path_factory.mktemp("types"), compiled)
        trees = releases(shop, *texts, cxx=cxx, flags=(flag,))
        reported += symtool("diff", "--format", "json", *trees).json["changes"]
    return {
        name: {
            cause["effect"]
            for change in reported
            for cause in change["causes"]
            if suffix in (change["symbol"] or cause["text"]) and cause["rule"] not in EXPLAINING
        }
        for name, suffix in SUFFIXES.items()
    }


def test_every_planted_break_is_found(verdicts, flag):
    doubted = UNDECIDED | UNPROVED if flag == "-s" else UNDECIDED
    wrong = {n for n in BREAKS if ("undecided" if n in doubted else "break") not in verdicts[n]}
    assert wrong == {name for name in UNDECIDED if "break" in verdicts[name]} == set()


def test_harmless_changes_are_no_breaks(verdicts):
    # Only the headers show that these have other base classes, which needs review.
    reviewed = {"member moved into a base", "virtual base now only inherited"}
    assert {name for name in HARMLESS if verdicts[name] - {"extension"}} == reviewed
    assert all(verdicts[name] == {"undecided"} for name in reviewed)
    assert verdicts["reserved array used up"] == verdicts["enumerator appended"] == {"extension"}
    assert verdicts["pointers became a struct"] == verdicts["members renamed"] == set()


def test_one_finding_for_each_cause(shop):
    header = "struct in { int x{{|, y}}; };\nstruct out { struct in in; int z; };\n"
    header += "typedef {{int|long}} id;\n"
    declared = [f"int f{n}(struct out *o)" for n in range(6)] + ["int g(id i)", "int h(id i, id j)"]
    code = "".join(f"{line} {{ return {n}; }}\n" for n, line in enumerate(declared))
    old, new = releases(shop, header + ";\n".join(declared) + ";", code)
    lines = symtool("diff", old, new).out.splitlines()
    assert sorted(line.split("  ")[0] for line in lines if line.startswith("breaks:")) == [
        "breaks: id (demo.h:3)",
        "breaks: struct in (demo.h:1)",
    ]
    grew = "struct in gained `y` at its end; it changed size from 4 to 8 bytes (demo.h:1)"
    found = changes("diff", old, new)[1]
    assert (len(found), found["changed", "f5@Base"]["cause"]) == (8, grew)


def test_instances_of_a_template_are_one_finding(shop):
    header = "template <class T> struct box { T {{|z, }}x; }; int f(box<int> &, box<char> &);"
    code = "int f(box<int> &a, box<char> &b) { return a.x + b.x; }"
    ((effect, text),) = causes_of(*releases(shop, header, code, cxx=True))
    assert (effect, "with 1 more instance of its template" in text) == ("break", True)


def test_what_may_break_advises_no_new_soname(shop):
    header = "struct s { int x{{|, y}}; }; struct s *f(void);"
    old, new = releases(shop, header, "struct s *f(void) { static struct s s; return &s; }")
    symtool("init", "-f", "symbols", old, check=True)
    for command in (("diff", old), ("check", "-f", "symbols", "--baseline", old)):
        result = symtool(*command, new)
        assert (result.status, "review: struct s" in result.out) == (1, True)
        assert "SONAME" not in result.out + symtool(*command, new, "--format", "json").out


@pytest.mark.parametrize("with_old_headers", [True, False])
def test_renamed_header_hides_no_growth(shop, with_old_headers):
    texts = "struct cfg { {{|long z;}} int a; }; int f(struct cfg *);", "int f(struct cfg *c) {}"
    old, new = release(shop, 0, *texts), release(shop, 1, *texts, name="demo-core.h")
    ((effect, text),) = causes_of(old if with_old_headers else old.library, new)
    assert (effect, "struct cfg gained `z` before `a`" in text) == ("break", True)


def test_struct_that_changes_as_it_leaves_the_headers(shop):
    header = "struct s {{ { int x; } |}}; int f(struct s *);"
    old, new = releases(shop, header, "{{|struct s { int z, x; };}} int f(struct s *s) {}")
    assert {effect for effect, _ in causes_of(old, new)} == {"break"}


def test_private_header(shop):
    trees = []
    for number in (0, 1):
        write(f"include{number}/inner.h", spelled("struct s { int {{|z, }}x; };", number))
        header, code = "typedef struct s s; int f(s *);", '#include "inner.h"\nint f(s *p) {}'
        trees.append(release(shop, number, header, code))
        (trees[-1].path / "usr/include/inner.h").unlink()
    without_clang = shop.path / "bin"
    without_clang.mkdir()
    (without_clang / "abidw").symlink_to(shutil.which("abidw"))
    for env in ({}, {"PATH": str(without_clang), "DEB_HOST_ARCH": "amd64"}):
        result = run(shutil.which("symtool"), "diff", "--verbose", *trees, env=env)
        said = result.out + result.err
        assert (result.status, "struct s changed, but is taken" in said) == (0, True)
    result = symtool("diff", "--verbose", *(tree.library for tree in trees))
    assert "review: struct s" in result.out and "-dev package would tell" in result.out + result.err


def test_another_librarys_headers_excuse_nothing(shop):
    trees = releases(shop, "struct s { int {{|z, }}x; };", "int f(struct s *s) {}")
    for tree in trees:
        (tree.path / "usr/include/demo.h").unlink()
        write(tree.path / "usr/include/other.h", "int other(void);")
    assert {effect for effect, _ in causes_of(*trees)} == {"break"}


def test_header_of_a_package_that_was_not_given_excuses_nothing(shop):
    trees = []
    for number in (0, 1):
        write(f"include{number}/demo-base.h", spelled("struct s { int {{|z, }}x; };", number))
        write(f"include{number}/more.h", '#include "demo-base.h"\nint f(struct s *);')
        code = '#include "more.h"\nint f(struct s *p) {} int g(void) {}'
        trees.append(release(shop, number, "int g(void);", code))
        (trees[-1].path / "usr/include/demo-base.h").unlink()
    assert {effect for effect, _ in causes_of(*trees)} == {"break"}
    installed = f"--cflags=-I{shop.path}/include0"
    assert {effect for effect, _ in causes_of(installed, *trees)} == {"undecided"}


def test_deeply_nested_types(shop):
    nested = "".join(f"struct s{n + 1} {{ struct s{n} in; }};\n" for n in range(600))
    code = "struct s0 { int {{|z, }}x; };" + nested + "int f(struct s600 *s) { return 0; }"
    old, new = (shop.build(spelled(code, number), flags=("-g",)) for number in (0, 1))
    ((_, text),) = causes_of(old, new)
    assert text.startswith("struct s0 gained `z` before `x`")


def test_types_of_the_system(shop):
    """The prefix map makes the header look like one of libc's."""
    trees = []
    for number in (0, 1):
        folder = write(
            f"libc{number}/io.h", spelled("struct io { int {{|z, }}x; };", number)
        ).parent
        flags = (
            "-g",
            f"-I{folder.absolute()}",
            f"-fdebug-prefix-map={folder.absolute()}=/usr/include",
        )
        code = "#include <io.h>\nint f(struct io *p) { return 0; } int g(struct io v) { return 1; }"
        trees.append(shop.build(code, flags=flags))
    assert list(changes("diff", *trees)[1]) == [("changed", "g@Base")]


def test_64_bit_time_t_in_c(shop):
    code = "#include <time.h>\nint f(time_t t) { return 0; } int g(struct tm *t) { return 1; }"
    wide = ("-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64")
    old, new = (shop.build(code, arch="i386", flags=("-g", *flags)) for flags in ((), wide))
    status, found = changes("diff", old, new)
    assert (status, list(found)) == (1, [("changed", "f@Base")])
    assert found["changed", "f@Base"]["cause"].startswith(
        "time_t changed its type from long int to long long"
    )


def test_cause_names_its_architectures_unless_it_holds_on_all(shop):
    code = "int f({{long|long long}} x) { return 0; } int g({{int|float}} x) { return 1; }"
    old, new = (
        [
            shop.build(spelled(code, n), f"1.{n}-1", arch, flags=("-g",))
            for arch in ("amd64", "i386")
        ]
        for n in (0, 1)
    )
    symtool("init", "-f", "symbols", *old, check=True)
    found = changes("check", "-f", "symbols", "--baseline", old[0], "--baseline", old[1], *new)[1]
    assert found["changed", "f@Base"]["cause"].endswith("on i386 (code.c:1)")
    assert [c["text"][-10:] for c in found["changed", "g@Base"]["causes"]] == ["(code.c:1)"]


def test_symbol_that_gains_a_default_version(shop):
    code, nodes = "int f({{int|double}} x) { return 0; }", "V1 { global: *; };"
    old = shop.build(spelled(code, 0), "1.0-1", flags=("-g",))
    new, retyped = (shop.build(spelled(code, n), versions=nodes, flags=("-g",)) for n in (0, 1))
    program = shop.program("int f(int); int main(void) { return f(1); }", old.library)
    run(program, env={"LD_LIBRARY_PATH": str(new.library.parent)}, check=True)
    result = symtool("diff", "--used-by", program, old, new)
    assert (result.status, "SONAME" in result.out) == (0, False)
    assert changes("diff", old, retyped)[1]["changed", "f@V1"]["fails"]
    symtool("init", "-f", "symbols", old, check=True)
    # dpkg-gensymbols would stop at the old line.
    result = symtool("check", "-f", "symbols", new)
    assert (result.status, "SONAME" in result.out) == (1, False)
    symtool("update", "-f", "symbols", "--baseline", old, new, check=True)
    assert " f@V1 1.2\n" in read("symbols") and "\n f@Base" not in read("symbols")
    assert changes("check", "--strict", "-f", "symbols", "--baseline", old, new) == (0, {})


def test_symbol_that_is_left_only_a_hidden_version_is_lost(shop):
    code = 'int g(void) { return 0; } __asm__(".symver g, f@V2");'
    new = shop.build(code, versions="V1 { local: g; }; V2 {} V1;")
    assert changes("diff", shop.build("int f(void) { return 0; }"), new)[0] == 1


def test_debug_information_that_dh_strip_left_beside_the_tree(shop):
    old, new = releases(shop, "", "int f({{int|double}} x) { return 0; }")
    source_package("libdemo1")
    symtool("init", old, check=True)
    shutil.copytree(new.path / "usr/lib", "debian/libdemo1/usr/lib")
    write("debian/compat", "10\n")
    run("dh_strip", check=True)
    assert ("changed", "f@Base") in changes("check", "--baseline", old)[1]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'abidw: 4.0'", "abidw writes ABIXML '4.0'"),
        ("{abidw} \"$@\" | sed \"s/corpus version='[0-9.]*'/corpus version='9.1'/\"", "'9.1'"),
        (
            '{abidw} "$@" | sed "s/ elf-symbol-id=/ symbol=/; s/ filepath=/ file=/"',
            "no export a type",
        ),
        ('{abidw} "$@" | head -n 3', "abidw cannot read it"),
    ],
)
def test_output_that_is_not_understood_is_an_error(shop, script, message):
    tree = shop.build("int f(int x) { return x; }", flags=("-g",))
    write("bin/abidw", f"#!/bin/sh\n{script.format(abidw=shutil.which('abidw'))}\n").chmod(0o755)
    path = f"{shop.path}/bin:/usr/bin"
    result = run(shutil.which("symtool"), "diff", tree, tree, env={"PATH": path})
    assert (result.status, message in result.err) == (2, True)


def test_debug_information_without_types_is_an_error(shop):
    tree = shop.build(
        "".join(f"int f{n}(int x) {{ return {n}; }}" for n in range(9)), flags=("-g1",)
    )
    result = symtool("diff", tree, tree)
    assert (result.status, "it gives no export a type" in result.err) == (2, True)


def test_lost_virtual_function_is_reported_from_debug_information(shop):
    header = "struct L { virtual int a(); {{virtual int b() = 0;|}} }; int f(L *);"
    trees = releases(shop, header, "int L::a() { return 0; } int f(L *) { return 1; }", cxx=True)
    texts = [text for _, text in causes_of(*(tree.library for tree in trees))]
    assert any("lost its virtual function b" in text for text in texts)
