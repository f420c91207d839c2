"""Types and constants from headers alone, on the architecture that was built and on others."""

import shutil
from contextlib import closing

import pytest
from releases import causes_in, causes_of, release, releases, spelled
from support import HEADER, changes, read, run, source_package, symtool, write

from symtool.model.types import RECORDS
from symtool.reconciler.types import vtables
from symtool.scanner import abidw, files
from symtool.scanner.headers import clang, targets
from symtool.scanner.headers.job import Job
from symtool.scanner.headers.pool import Pool

STRIPPED = {"flags": ("-s",)}
MESSAGE = (
    "struct msg { int id; {{|long when;}} int tag; };\nint f(struct msg *);",
    "int f(struct msg *m) { return m->tag; }",
)


def said(*arguments):
    return symtool("diff", "--format", "json", *arguments).json


@pytest.mark.parametrize("flag", ["-s", "-g"])
def test_the_edit_comes_first_and_once(shop, flag):
    ((effect, text),) = causes_of(*releases(shop, *MESSAGE, flags=(flag,)))
    assert effect == "break"
    assert text.startswith("struct msg gained `when` before `tag`; it moved its member tag")


def test_a_callback_is_named_by_its_member_and_an_alias_is_not_reported_again(shop):
    header = """struct ops { int (*open)(void), (*read)({{int|double}}); };
        enum e { A, {{|N,}} B };
        #define OLD_A A
        #define OLD_B B
        #define OLD_C 9
        int f(struct ops *, enum e);"""
    trees = releases(shop, header, "int f(struct ops *o, enum e e) {}", **STRIPPED)
    assert sorted(text for _, text in causes_of(*trees)) == [
        "enum e gained `N` before `B`; it changed B from 1 to 2 (demo.h:2)",
        "the callback read of struct ops changed its parameter 1 from int to double (demo.h:1)",
    ]


def test_a_new_enumerator_raises_the_symbols_that_reach_it(shop):
    header = (
        "enum mode { READ{{|, APPEND}} }; struct o { enum mode m; }; int f(struct o *), g(void);"
    )
    old, new = releases(shop, header, "int f(struct o *o) {} int g(void) {}", **STRIPPED)
    write("symbols", f"{HEADER} f@Base 1.0\n g@Base 1.0\n")
    symtool("update", "-f", "symbols", "--baseline", old, new, check=True)
    assert read("symbols") == f"{HEADER} f@Base 1.1\n g@Base 1.0\n"


@pytest.mark.parametrize(
    ("keyword", "parameter", "effect"),
    [("enum", "int", "break"), ("enum class", "int", "undecided"), ("enum class", "e", "break")],
)
def test_a_scoped_enum_reaches_the_library_unnamed_only_by_a_cast(shop, keyword, parameter, effect):
    header = keyword + " e { A, {{|N,}} B };" + f"int f({parameter});"
    trees = releases(shop, header, f"int f({parameter}) {{ return 0; }}", cxx=True, **STRIPPED)
    assert [found for found, _ in causes_of(*trees)] == [effect]


def test_a_header_that_cuts_up_gccs_name_for_a_function_is_read(shop):
    header = """template <class T> constexpr char initial() {
            return __PRETTY_FUNCTION__[sizeof("constexpr char initial() [with T = ") - 1];
        }
        struct s { {{|int a;}} int b; };
        static_assert(initial<s>());
        int f(s *);"""
    trees = releases(shop, header, "int f(s *) { return 0; }", cxx=True, **STRIPPED)
    assert (said(*trees)["verdict"], said(*trees)["unchecked"]) == ("breaks", [])


def test_unbuilt_architectures(shop):
    header = """#include <stdint.h>
        #include <stddef.h>
        struct file { {{long|int64_t}} size; int mode; };
        struct box { {{int|long}} x; };
        int f(file *), g(box *), h({{size_t|unsigned long}});
        struct id { int n; };
        {{int|id}} i();"""
    code = "int f(file *) { return 0; } int g(box *) { return 1; } int h(size_t) { return 2; }"
    trees = releases(shop, header, code + "{{int|id}} i() { return {3}; }", cxx=True, **STRIPPED)
    assert list(changes("diff", *trees)[1]) == [("changed", "_Z1gP3box@Base")]
    reported = changes("diff", "--target", "armhf", "--target", "s390x", *trees)[1]
    assert {symbol: change["architectures"] for (_, symbol), change in reported.items()} == {
        "_Z1fP4file@Base": ["armhf"],
        "_Z1gP3box@Base": ["amd64", "s390x"],
        "_Z1hm@Base": ["armhf"],
        "_Z1iv@Base": ["armhf", "s390x"],
    }
    assert reported["changed", "_Z1fP4file@Base"]["cause"].endswith(" on armhf (demo.h:3)")


def test_a_build_is_judged_by_its_own_architectures_layouts(shop):
    header = "struct a { {{int|long}} x; }; struct b { {{long|long long}} x; };"
    header += "int f(struct a *), g(struct b *);"
    code = "int f(struct a *a) {} int g(struct b *b) {}"
    trees = releases(shop, header, code, arch="i386", **STRIPPED)
    assert list(changes("diff", *trees)[1]) == [("changed", "g@Base")]


def test_a_rename_for_64_bit_time_t_leaves_no_programs_to_break(shop):
    texts = "struct s { {{long|long long}} x; }; int f(struct s *);", "int f(struct s *s) {}"
    old, new = releases(shop, *texts, **STRIPPED)
    control = new.path / "DEBIAN/control"
    write(control, read(control).replace("libdemo1", "libdemo1t64"))
    reported = changes("diff", "--target", "armhf", "--target", "i386", old, new)[1]
    assert reported["changed", "f@Base"]["architectures"] == ["i386"]


def test_constants(shop):
    header = """
        #define DEMO_VERSION_MAJOR 1
        #define DEMO_VERSION_MINOR {{3|4}}
        #define DEMO_CREATE 0x01
        {{|#define DEMO_DIRECT 0x02}}
        #define DEMO_NOSYNC ({{1 << 1|1 << 2}})
        #define DEMO_OPENMASK {{3|7}}
        #define DEMO_BEGIN DEMO_OPEN_BRACE
        #define DEMO_OPEN_BRACE {
        #define BUF_MAX_NAME {{16|64}}
        #define BUF_MAX_PATH 32
        #define HAVE_A {{0|1}}
        #define HAVE_B 2
        #define OPT_NAME 1
        #define OPT_PORT 2
        #define OPT_TIMEOUT {{3|9}}
        #define SIGN_A 1
        #define SIGN_B {{(1u << 31)|(1 << 31)}}
        #define KIND_A 0
        #define KIND_B 1
        {{|#define KIND_C 2}}
        #define KIND_COUNT {{2|3}}
        {{#define MOVED_A 1|}}
        {{#define MOVED_B 2|enum { MOVED_A = 1, MOVED_B = 3 };}}
        enum mode { SLOW, FAST, MODE_DEFAULT = {{SLOW|FAST}} };
        int f(enum mode);"""
    result = said(*releases(shop, header, "int f(enum mode m) {}", **STRIPPED))
    assert sorted(c["cause"] for c in result["changes"] if c["rule"] == "constant-changed") == [
        "DEMO_NOSYNC changed from 2 to 4; the header gained `DEMO_DIRECT` before `DEMO_NOSYNC` "
        "(demo.h:6)",
        "MOVED_B changed from 2 to 3 (demo.h:24)",
        "OPT_TIMEOUT changed from 3 to 9 (demo.h:16)",
    ]
    listed = str([c["cause"] for c in result["changes"] if c["rule"] == "limit-changed"])
    assert "BUF_MAX_NAME changed from 16 to 64" in listed and "MODE_DEFAULT" in listed
    assert [c["rule"] for c in result["changes"] if "VERSION" in c["cause"]] == ["version-changed"]


@pytest.mark.parametrize("is_changed", [False, True])
def test_an_unread_header_is_a_gap_only_if_it_differs(shop, is_changed):
    trees = releases(shop, "int f(void); {{|int g(void);}}", "int f(void) {}", **STRIPPED)
    for number, tree in enumerate(trees):
        text = "#include <absent.h>\nstruct s { absent_t a; int {{x|y, x}}; };\n"
        write(tree.path / "usr/include/more.h", spelled(text, number * is_changed))
    result = said(*trees)
    assert not result["changes"]
    assert ["more.h" in gap["reason"] for gap in result["unchecked"]] == [True] * is_changed


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_new_unread_header_is_a_gap_only_if_something_may_have_moved_there(shop, has_moved):
    header = "int f(void);" + ("{{enum { A };|}}" if has_moved else "")
    trees = releases(shop, header, "int f(void) {}", **STRIPPED)
    write(trees[1].path / "usr/include/more.h", "#include <absent.h>\n")
    assert bool(said(*trees)["unchecked"]) == has_moved


@pytest.mark.parametrize(
    "header",
    [
        pytest.param("struct msg { {{|int a;}} FILE *b; }; int f(struct msg *);", id="prelude"),
        pytest.param("#ifdef OLD_API\n" + MESSAGE[0] + "\n#endif", id="switch"),
    ],
)
def test_a_later_attempt_gives_types_too(shop, header):
    flags = ("-s", "-DOLD_API", "-includestdio.h")
    trees = releases(shop, header, "int f(struct msg *m) { return 0; }", flags=flags)
    for tree in trees:
        write(tree.path / "usr/include/plain.h", "int plain(void);")
    assert [effect for effect, _ in causes_of(*trees)] == ["break"]


def test_a_type_that_one_release_could_not_read_is_no_finding(shop):
    header = "{{|#include <absent.h>}}\ntypedef {{long|absent_t}} n; struct s { n a; int b; };"
    trees = releases(shop, "int f(void *s);", "int f(void *s) {}", **STRIPPED)
    for number, tree in enumerate(trees):
        write(tree.path / "usr/include/demo.h", spelled(f"{header}\nint f(struct s *);", number))
    result = said(*trees)
    assert (result["changes"], result["verdict"]) == ([], "unchecked")


def test_a_template_that_derives_from_another_instance_of_itself(shop):
    header = """template <class... T> struct Chain {};
        template <class T, class... R> struct Chain<T, R...> : Chain<R...> { T {{|z,}} x; };
        int f(Chain<int, char> &);"""
    trees = releases(shop, header, "int f(Chain<int, char> &) { return 0; }", cxx=True, **STRIPPED)
    assert [effect for effect, _ in causes_of(*trees)] == ["break"]


def test_a_c_librarys_cxx_header_is_read_as_cxx(shop):
    header = """#ifdef __cplusplus
        enum mode { {{|first,}} second };
        extern "C"
        #endif
        int f(void);"""
    trees = releases(shop, header, "int f(void) { return 0; }", name="demo.hpp", **STRIPPED)
    assert ["mode gained `first`" in text for _, text in causes_of(*trees)] == [True]


def test_headers_of_another_library_compare_nothing(shop):
    trees = releases(shop, "int other(void);", "int f(int x) { return x; }", **STRIPPED)
    (gap,) = said(*trees)["unchecked"]
    assert "declare none of its symbols" in gap["reason"]


def test_the_gap_names_what_is_lacking(shop):
    old, new = releases(shop, *MESSAGE, **STRIPPED)

    def remedy(*given, **options):
        report = symtool("diff", "--format=json", old, new, *given, **options).json
        return [gap["remedy"] for gap in report["unchecked"]]

    assert remedy(env={"SYMTOOL_CLANG": ""}) == ["install the package clang"]
    shutil.rmtree(old.path / "usr/include")
    assert remedy() == ["give its -dev package too, or --baseline-headers DIR"]
    shutil.rmtree(new.path / "usr/include")
    assert remedy() == ["give the package that holds them too, or --headers DIR"]
    development = shop.tree(package="libdemo-dev", version="1.1-1")
    control = development.path / "DEBIAN/control"
    write(control, f"{read(control)}Depends: libc6-dev, libdemo-headers (= 1.1-1)\n")
    report = symtool("check", "--format=json", "--baseline", old, new, development).json
    assert report["unchecked"][0]["remedy"] == "give libdemo-headers too, or --headers DIR"


def test_a_type_belongs_to_the_library_that_reaches_it(shop):
    trees = releases(shop, MESSAGE[0] + "int g(void);", MESSAGE[1], **STRIPPED)
    for tree in trees:
        for soname, code in (("liba.so.1", "int g(void) {}"), ("libinner.so.1", "int h(void) {}")):
            shutil.copy(shop.library(code, soname), next(tree.path.glob("usr/lib/*")))
    result = said(*trees)
    assert [(c["soname"], c["symbol"]) for c in result["changes"]] == [("libdemo.so.1", "f@Base")]
    assert not result["unchecked"]


def test_an_old_version_of_a_symbol_keeps_its_old_prototype(shop):
    header = "int f({{int|double}});"
    old = shop.build("int f(int x) { return x; }", "1.0-1", versions="V1 { f; };")
    code = 'int a(int x) {} int b(double x) {} __asm__(".symver a, f@V1; .symver b, f@@V2");'
    new = shop.build(code, versions="V1 { local: a; b; }; V2 {} V1;")
    for number, tree in enumerate((old, new)):
        write(tree.path / "usr/include/demo.h", spelled(header, number))
    assert not causes_in(old, new)


def test_a_struct_that_leaves_the_headers_may_break_unless_debug_information_clears_it(shop):
    texts = "struct s {{ { int x; } |}}; int f(struct s *);", "{{|struct s { int x; };}}"
    trees = releases(shop, texts[0], texts[1] + "int f(struct s *s) { return s->x; }")
    assert not causes_in(*trees)
    run("strip", trees[0].library, check=True)
    ((effect, text),) = causes_of(*trees)
    assert (effect, "no longer defined" in text) == ("undecided", True)


def test_indirect_functions_are_a_gap_in_debug_information(shop):
    code = "int g(int x) {} static void *r(void) { return g; }"
    code += 'int f(int) __attribute__((ifunc("r")));'
    tree = release(shop, 0, "", code)
    (gap,) = said(tree.library, tree.library)["unchecked"]
    assert "f@Base" in gap["reason"]


def test_a_library_of_clones_alone_is_judged_by_its_headers(shop):
    code = '__attribute__((target_clones("avx2", "default"))) int f({{int|double}} x) { return x; }'
    trees = releases(shop, "int f({{int|double}});", code, flags=("-g",))
    assert [effect for effect, _ in causes_of(*trees)] == ["break"]
    assert said(*(tree.library for tree in trees))["verdict"] == "unchecked"


def test_an_interface_class_is_a_gap_in_debug_information(shop):
    header = "struct Listener { virtual int a() = 0; }; int f(Listener *);"
    tree = release(shop, 0, header, "int f(Listener *l) { return l->a(); }", cxx=True)
    (gap,) = said(tree.library, tree.library)["unchecked"]
    assert "Listener" in gap["reason"]
    assert not said(tree, tree)["unchecked"]


def test_debug_information_that_dh_dwz_shared_and_nothing_stripped(shop):
    source_package("libdemo1")
    write("debian/compat", "12\n")
    debs = []
    for number in (0, 1):
        header = "#include <stdio.h>\n#include <sys/stat.h>\n"
        header += spelled("struct p { {{|long n;}} int y; struct stat s; FILE *f; };", number)
        include = f"-I{write(shop.path / f'include{number}/p.h', header).parent}"
        codes = {name: f'#include "p.h"\nint {name}(struct p *p) {{}}' for name in "ab"}
        built = [shop.library(codes[n], f"lib{n}.so.1", flags=("-g", include)) for n in codes]
        tree = shop.tree(*built, version=f"1.{number}-1", path="debian/libdemo1")
        run("dh_dwz", check=True)
        assert list(tree.path.glob("usr/lib/debug/.dwz/*/*"))
        debs.append(shop.deb(tree))
        shutil.rmtree(tree.path)
    ((_, text),) = causes_of(*debs)
    assert "struct p gained `n`" in text


@pytest.mark.parametrize("arch", ["amd64", "armhf"])
def test_slots_and_offsets_are_those_of_gcc(shop, arch):
    header = """
        struct Empty {}; struct Plain { char c; }; struct Shared { virtual void s(); };
        struct A { virtual void a(); virtual ~A(); virtual void a(int) const; char x; };
        struct B { virtual void b(); virtual void a(); long y; };
        template <class T> struct Base : Plain { virtual T get(T) { return T(); } T t; };
        template <class T> struct Box : Base<T> { virtual void box() {} };
        struct Two : Empty, Plain, A, B { void b(); void a(); virtual void two(); char z; };
        struct Late : B, A { virtual void late(); };
        struct Later : Late { virtual void later(); };
        struct Near : virtual Shared { virtual void near(); void s(); };
        struct Item : Box<long> { long get(long); virtual void item(); };"""
    functions = "Shared::s A::a B::b B::a Two::b Two::a Two::two Late::late Later::later Near::near"
    code = "".join(f"void {name}() {{}}" for name in f"{functions} Near::s Item::item".split())
    code += "A::~A() {} void A::a(int) const {} long Item::get(long) { return 0; }"
    tree = release(shop, 0, header, code, cxx=True, arch=arch)
    path, compiler = str((tree.path / "usr/include/demo.h").resolve()), clang.find()
    flags = ("-x", "c++", *targets.target(arch, "debian 12").flags)
    job = Job(f'#include "{path}"', flags, {path: path}, frozenset())
    by_gcc = abidw.read_types(files.read_library(str(tree.library)), [], True)

    def facts(table):
        return {
            record.path: (
                record.size,
                [base.offset for base in record.bases if not base.is_virtual],
                [(method.slot, method.name) for method in vtables.declared(record)],
            )
            for record in table.named.values()
            if record.kind in RECORDS and record.is_defined and not record.is_foreign
        }

    assert len(facts(by_gcc)) == 12
    with closing(Pool(compiler.library)) as pool:
        assert facts(pool.run(job, lambda _: True).packed_types.value) == facts(by_gcc)
