"""Every difference in the headers is explained by a rule, or needs review."""

import os
import random
import re

import pytest
from releases import release, releases, spelled
from support import run, symtool, write

import symtool as api

STRIPPED = {"flags": ("-s", "-w")}
F = "int f(void) { return 0; }"
SEEDS = int(os.environ.get("SYMTOOL_TEST_SEEDS", "2"))


def found(*arguments):
    """By the subject of each cause, its rule."""
    changes = symtool("diff", "--format", "json", *arguments).json["changes"]
    return {cause["subject"]: cause["rule"] for change in changes for cause in change["causes"]}


def in_header(shop, text, *options, cxx=False):
    return found(*releases(shop, f"{text}\nint f(void);", F, cxx=cxx, **STRIPPED), *options)


def test_comments_spacing_order_additions_and_names_of_parameters_are_no_difference(shop):
    header = """/* {{Old|New}} */
        {{#define SUM(a, b) ((a) + (b))|#define SUM( x,y ) \\@ ((x)+(y))}}
        {{|inline int added() { return 1; } }}
        {{int early(int);|}}
        template <class {{T|U}}> struct Box {
            {{T|U}} value; Box({{T value|U v}}) : value({{value|v}}) {} };
        inline int twice(int {{n|count}}) { return 2 * {{n|count}}; } // {{one|two}}
        inline int local() { int {{n|count}} = 1; return {{n|count}}; }
        inline void *none() { return {{0|nullptr}}; }
        struct S { {{int get() const { return 1; }|int get() const;}} };
        {{|inline int S::get() const { return 1; } int early(int);}}"""
    trees = [
        release(shop, n, spelled(header, n).replace("@", "\n") + "int f();", F, True, **STRIPPED)
        for n in (0, 1)
    ]
    assert found(*trees) == dict.fromkeys(["S::get()", "local()"], "declaration-respelled")


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends_and_a_byte_order_mark_are_no_difference(shop, end):
    header = "#define SUM(a, b) \\\n  (a + b)\n// note \\\n more\n#if 1\nint f(void);\n#endif\n"
    old, new = releases(shop, header, F, **STRIPPED)
    saved = "\ufeff" + header.replace("\n", end) + "int g(void);"
    write(new.path / "usr/include/demo.h", saved)
    assert found(old, new) == {}
    write(new.path / "usr/include/demo.h", saved.replace("+", "-"))
    assert found(old, new) == {"SUM()": "inline-body-changed"}


def test_what_programs_compile_in_needs_review(shop):
    header = r"""
        #define KEY "a{{ |  }}b"
        #define RATE {{1.5|2.5}}
        #define BUFFER_SIZE {{64|256}}
        #define PACK(a) ((a) << {{16|20}})
        #define GETTER(name, n) inline int name() { return n; }
        GETTER(three, {{3|4}})
        {{#define WAS_MACRO(a) (a + 1)|inline int WAS_MACRO(int a) { return a + 2; } }}
        {{#define READ 1|#define DEMO_READ 2}}
        {{enum { LIMIT = 10 };|#define LIMIT 20}}
        constexpr double ratio = {{0.5|0.25}};
        static const int table[] = { 1, {{2|3}} };
        namespace n {
        template <class T> T half(T t) { return t / {{2|4}}; }
        template <class T> struct Pair { T {{a, b|b, a}}; };
        struct S {
            S() : x{1}, y({{2|3}}) {}
            int open(int mode = {{0|1}}), shut(int how {{|= 2}});
            {{int moved(int n = 1) { return 1; }|int moved(int n = 1);}}
            bool operator==(const S &) const { return {{true|false}}; }
            int x, y, z = {{5|6}};
        };
        {{|inline int S::moved(int n) { return 2; } }}
        }
        #if {{1|0}} + 0
        #define CHOSEN "a"
        #else
        #define CHOSEN "b"
        #endif
        #ifdef OTHER
        inline int split(int a) { if (a) {
        #else
        inline int split(long a) { if (a > {{1|2}}) {
        #endif
            return 1; } return 0; }
        """
    rules = {
        s: r for s, r in in_header(shop, header, cxx=True).items() if "declaration-re" not in r
    }
    assert rules == {
        **dict.fromkeys(["KEY", "RATE", "CHOSEN", "ratio", "table", "n::S::z"], "value-changed"),
        **dict.fromkeys(["BUFFER_SIZE", "READ"], "limit-changed"),
        **dict.fromkeys(["PACK()", "GETTER", "WAS_MACRO()", "n::half()"], "inline-body-changed"),
        **dict.fromkeys(
            ["n::S::S()", "n::S::moved()", "n::S::operator==()"], "inline-body-changed"
        ),
        "an unnamed declaration": "inline-body-changed",
        "LIMIT": "limit-changed",
        "n::Pair": "declaration-changed",
        "n::S::open()": "default-argument-changed",
    }


def test_a_macro_that_switches_the_same_code_to_another_branch_needs_review(shop):
    header = """{{|#define DEMO_WIDE}}
        #ifdef DEMO_WIDE
        #define UNIT "wide"
        #define ONLY_THERE(a) (a)
        #else
        #define UNIT "narrow"
        #endif
        static inline int pack(int a) {
        #ifdef DEMO_WIDE
            a <<= 4;
        #endif
            return a; }
        #define CLEANED __attribute__((unused, cleanup({{release|destroy}})))
        #define DEPRECATED __attribute__((deprecated({{"old"|"older"}})))"""
    assert in_header(shop, header) == {
        **dict.fromkeys(["UNIT", "CLEANED"], "value-changed"),
        "pack()": "inline-body-changed",
        "DEPRECATED": "declaration-respelled",
    }


def test_the_report_shows_the_lines_that_differ(shop):
    header = "static inline int pack(int a)\n{\n  a++;\n  return a << {{16|20}};\n}\nint f(void);"
    header += "\n#define DEMO_VERSION_MINOR {{0|1}}"
    said = symtool("diff", *releases(shop, header, F, **STRIPPED)).out
    assert "    - return a << 16;\n    + return a << 20;\n" in said
    assert "a++" not in said
    assert "Also 1 version macro." in said and "DEMO_VERSION_MINOR" not in said


def test_qualifiers(shop):
    header = """#define SEALED {{|final}}
        struct Base { virtual ~Base(); virtual int get() {{|noexcept}}; };
        struct Leaf SEALED { virtual ~Leaf(); };
        struct Empty {}; struct Tagged {{|: Empty}} { int x; };
        typedef void (*Callback)({{|const}} char *);
        extern "C" {
        int writes({{const|}} char *); int reads({{|const}} char *); int throws() {{noexcept|}};
        int promises() {{|noexcept}}; {{|const}} char *name(); int uses(Tagged *, Callback);
        }"""
    code = """Base::~Base() {} int Base::get() {{|noexcept}} { return 0; } Leaf::~Leaf() {}
        int writes({{const|}} char *) { return 0; } int reads({{|const}} char *) { return 0; }
        int throws() {{noexcept|}} { return 0; } int promises() {{|noexcept}} { return 0; }
        {{|const}} char *name() { return 0; } int uses(Tagged *, Callback) { return 0; }"""
    rules = found(*releases(shop, header, code, cxx=True, **STRIPPED))
    assert {subject for subject, rule in rules.items() if rule == "qualifier-changed"} == {
        *("struct Leaf", "Base::get()", "Callback", "writes()", "throws()", "name()")
    }
    assert rules["struct Tagged"] == "declaration-changed"
    assert rules["reads()"] == rules["promises()"] == "declaration-respelled"


def test_only_the_releases_own_version_that_the_library_never_gets_is_harmless(shop):
    header = """
        #define DEMO_VERSION_MINOR {{35|36}}
        #define FORMER_NAME DEMO_VERSION_MINOR
        #define DEMO_BANNER "demo {{1.0|1.1}}"
        #define PACKED_NUMBER {{0x010000|0x010100}}
        #define DEMO_RELEASEDATE {{20190420|20240201}}
        #define DEMO_ABI_VERSION {{14|15}}
        #define TLS_VERSION {{3|4}}
        #define DEMO_PLUGINS "/usr/lib/demo/{{1.0|1.1}}"
        #define DEMO_RELEASE {{7|9}}
        #define DEMO_DATE_DAY {{2|5}}
        #define DEMO_VERSION_STRING "{{1.0|1.1}}"
        #define demo_init() f(DEMO_VERSION_STRING)
        int f(const char *);"""
    rules = found(*releases(shop, header, "int f(const char *s) {}", **STRIPPED))
    assert {subject for subject, rule in rules.items() if rule == "version-changed"} == {
        *("DEMO_VERSION_MINOR", "FORMER_NAME", "DEMO_BANNER", "PACKED_NUMBER", "DEMO_RELEASEDATE")
    }
    assert sum(rule in ("limit-changed", "value-changed") for rule in rules.values()) == 6


@pytest.mark.parametrize(("values", "rule"), [("0|5", "version-changed"), ("0|6", "limit-changed")])
def test_the_version_in_the_librarys_file_name_is_its_own_too(shop, values, rule):
    header = "#define CLIENT_API (2 << 16 ^ {{" + values + "}})\nint f(void);\n"
    header += '#define NOTICE NAME "  Copyright (C) {{2022|2024}} Demo"'
    trees = releases(shop, header, F, **STRIPPED)
    for tree, version in zip(trees, ("2.0.0", "2.5.0"), strict=True):
        tree.library.rename(tree.library.with_name(f"libdemo.so.{version}"))
    assert found(*trees) == {"CLIENT_API": rule, "NOTICE": "version-changed"}


@pytest.mark.parametrize(
    ("attribute", "rule"),
    [("weak", "declaration-respelled"), ("aligned(64)", "conditional-text-changed")],
)
def test_an_attribute_under_a_condition_hides_no_type(shop, attribute, rule):
    header = "int\n#ifdef HAS_IT\n__attribute__((" + attribute + "))\n#endif\ng({{int|signed}});"
    assert in_header(shop, header) == {"g()": rule}


def test_text_under_a_condition_needs_review_unless_a_parse_saw_it_or_none_can(shop):
    header = """
        #ifdef DEMO_ADVANCED
        struct hidden { int {{a, b|b, a}}; };
        enum grows { A, B{{|, C}} };
        #else
        struct seen { {{int|signed}} a; };
        #endif
        struct partly { int {{a|b}};
        #ifdef DEMO_ADVANCED
            int more;
        #endif
        };
        #ifdef __arm__
        struct on_arm { {{int|signed}} a; };
        #endif
        #if defined(_WIN32) && !defined(DEMO_STATIC)
        #define API {{1|2}}
        #endif"""
    expected = {
        "hidden": "conditional-text-changed",
        "on_arm": "conditional-text-changed",
        "the text for other systems": "unused-text-changed",
        **dict.fromkeys(["seen", "partly", "grows"], "declaration-respelled"),
    }
    assert in_header(shop, header) == expected
    assert in_header(shop, header, "--target", "armhf")["on_arm"] == "declaration-respelled"


@pytest.mark.parametrize(
    "text",
    [
        "#ifdef MORE\nstruct s { unknown_t u; int {{a, b|b, a}}; };\n#endif",
        "#ifdef MORE\ntypedef unknown_t u_t;\nstruct s { u_t u; int {{a, b|b, a}}; };\n#endif",
        "struct s { int n;\n#ifdef MORE\nint {{a, b|b, a}};\n#endif\n};",
        "#ifdef MORE\nstruct s { int {{a, b|b, a}}; };\n#else\nstruct s { int n; };\n#endif",
        "#ifdef MORE\nextern {{int|float}} s;\n#else\nextern unsigned s;\n#endif",
        "#ifdef MORE\ntypedef {{int|char}} s;\n#else\ntypedef long s;\n#endif",
        "#ifdef MORE\n#define s {{64|128}}\n#else\n#define s 32\n#endif",
    ],
    ids=["error", "error elsewhere", "member", "struct", "variable", "typedef", "constant"],
)
def test_text_that_a_parse_saw_needs_review_unless_its_types_were_compared(shop, text):
    header = f"{text}\nint f(void);\n#ifdef MORE\nint g(void);\n#endif"
    code = f"{F} int g(void) {{ return 0; }}" + "unsigned s;" * ("extern" in text)
    trees = releases(shop, header, code, **STRIPPED)
    assert found(*trees)["s"] in ("conditional-text-changed", "value-changed")


@pytest.mark.parametrize(
    "text", ["struct s { u_t u; int {{a, b|b, a}}; };", "int s({{u_t|char}});"]
)
def test_a_change_beside_a_type_from_an_unread_header_is_never_safe(shop, text):
    for number, folder in enumerate(["old", "new"]):
        write(f"{folder}/a.h", "typedef unknown_t u_t;\n")
        write(f"{folder}/b.h", spelled(f"{text}\nint f(void);\n", number))
    library = shop.library(f"{F} int s(char c) {{ return c; }}", **STRIPPED)
    result = api.diff(library, library, headers=["new"], baseline_headers=["old"])
    assert result.verdict == "review"


def test_a_typedef_is_compared_with_its_self_under_the_same_macros(shop):
    header = """#ifdef MORE\ntypedef char t; int g(void);\n#else\ntypedef long t;\n#endif
        int f(void); {{|int h(void);}}"""
    assert found(*releases(shop, header, f"{F} int g(void) {{ return 0; }}", **STRIPPED)) == {}


def unseen(text):
    return f"#ifdef OPT\n{text}\n#endif"


PACKED = "__attribute__((packed))"
HOLDER = "struct s { char a;\n#ifdef HAS_B\nint b;\n#endif\nlong c; };"
# By the subject of the finding.
INDIRECT = {
    "pragma": ("s", unseen("{{|#pragma pack(1)}}\nstruct s { char a; long b; };")),
    "unseen pragma": ("s", unseen("{{|#pragma pack(1)}}") + "\nstruct s { char a; long b; };"),
    "attribute": ("P", f"#define P {{{{|{PACKED}}}}}\n" + unseen("struct s { long b; } P;")),
    "type": ("T", "#define T {{int|long}}\n#define U T\n" + unseen("struct s { U a; };")),
    "list": ("L()", "#define L(X) {{X(a) X(b)|X(b) X(a)}}\n" + unseen("enum e { L(ITEM) };")),
    "unseen type": ("T", unseen("#define T {{int|long}}\n#else\n#define T int") + "\nT g(T);"),
    "switch": ("s", "{{#define HAS_B|}}\n" + unseen(HOLDER)),
    "switch in a template": ("s", "{{#define HAS_B|}}\ntemplate <class T> " + HOLDER),
    "redefinition": ("KEY", '#define KEY "a"\n#undef KEY\n{{|#define KEY "b"}}'),
    "union": ("u", "typedef union { int *a; } {{__attribute__((transparent_union))|}} u;"),
    "struct or union": ("s", "{{struct|union}} s { int a, b; };"),
    "mutable": ("s", "struct s { {{|mutable}} int a; };"),
}


@pytest.mark.parametrize(("subject", "text"), INDIRECT.values(), ids=INDIRECT)
def test_a_change_that_no_compared_type_shows_needs_review(shop, subject, text):
    rule = in_header(shop, text, cxx="mutable" in text or "template" in text)[subject]
    assert api.rules(rule)[0].outcome == "review"


@pytest.mark.parametrize("targets", ["{{struct a|struct b}}", "{{int|struct a}}"])
def test_a_typedef_that_no_export_names_may_not_name_another_struct(shop, targets):
    header = f"struct a {{ int x, y; }}; struct b {{ int y, x; }}; typedef {targets} t;"
    assert set(in_header(shop, header).values()) - {"declaration-respelled"}


@pytest.mark.parametrize(
    ("names", "rule"),
    [
        ("SYNC|TRUNCATE", "constant-changed"),
        ("SYNC|SYNCED", "declaration-removed"),
        ("OPEN_SYNC|SEEK_END", "declaration-removed"),
    ],
)
def test_a_macro_is_renamed_only_if_its_like_has_its_value(shop, names, rule):
    header = "#define F_READ 1\n#define F_{{" + names + "}} 2\n#define F_WRITE 4"
    assert in_header(shop, header) == {f"F_{names.partition('|')[0]}": rule}


@pytest.mark.parametrize("name", ["box.tcc", "box-inl.h"])
def test_code_that_no_header_includes_is_compared(shop, name):
    trees = releases(shop, "int f(void);", F, **STRIPPED)
    for number, tree in enumerate(trees):
        write(tree.path / "usr/include" / name, f"inline int box() {{ return {number}; }}")
    assert found(*trees) == {"box()": "inline-body-changed"}


def test_such_a_change_is_explained_where_the_types_show_none(shop):
    header = f"""#define T {{{{int|signed}}}}
        {{{{|#pragma pack(push, 8)}}}}
        struct packed {{ T a; }};
        {{{{|#pragma pack(pop)}}}}
        {unseen("struct later { int a; };")}"""
    assert in_header(shop, header) == dict.fromkeys(["T", "packed"], "declaration-respelled")


def test_a_branch_for_another_compiler_may_be_added_to_an_export_macro(shop):
    header = """#if {{!defined OLD|defined OTHER}}
        #define API {{extern|__global}}
        #else
        {{|#define API __attribute__((used)) extern}}
        #endif
        API int g(void);"""
    assert in_header(shop, header) == {"API": "declaration-respelled"}


def test_a_function_that_programs_define_for_the_library_is_compared(shop):
    header = "int on_event({{|double when, }}int code);\nint unused({{int|long}});\nint f(void);"
    code = "int f(void) { return on_event({{|0, }}1); }"
    expected = {"on_event()": "declaration-changed", "unused()": "declaration-respelled"}
    assert found(*releases(shop, header, code, **STRIPPED)) == expected


def test_an_export_macro_may_stand_before_a_macro_that_declares(shop):
    header = """#define API extern
        #define DECLARE(name) int name(void);
        API DECLARE(g)
        struct s { {{int|signed}} a; };"""
    assert in_header(shop, header) == {"s": "declaration-respelled"}


@pytest.mark.parametrize(
    ("include", "rule"),
    [('"private.h"', "unused-text-changed"), ("<optional.h>", "conditional-text-changed")],
)
def test_no_program_can_switch_on_text_that_needs_an_unshipped_header(shop, include, rule):
    header = f"#ifdef INTERNAL\n#include {include}\n" + "struct s { int {{a, b|b, a}}; };\n#endif"
    assert in_header(shop, header) == {"s": rule}


@pytest.mark.parametrize(
    ("values", "is_reviewed"),
    [
        ("{{READ, WRITE|DEMO_READ, DEMO_WRITE}}", False),
        ("{{READ, WRITE|DEMO_NONE, DEMO_READ, DEMO_WRITE}}", True),
        ("READ, {{SYNC|TRUNCATE}}", True),
    ],
)
def test_an_enumerator_is_renamed_only_if_its_like_has_its_value(shop, values, is_reviewed):
    rules = in_header(shop, f"enum mode {{ {values} }};")
    assert ("enumerator-removed" in rules.values()) == is_reviewed


def test_a_list_of_limits_may_lose_one(shop):
    rules = in_header(shop, "enum { NAME_MAX = {{64|128}}{{, PATH_MAX = 256|}} };")
    assert rules == {"NAME_MAX": "limit-changed", "an unnamed declaration": "declaration-respelled"}


def test_a_typedef_that_no_export_names_is_compared(shop):
    assert in_header(shop, "typedef {{int|double}} id;") == {"id": "type-changed"}


@pytest.mark.parametrize(
    ("members", "arches"),
    [
        ("float x, y; {{float reserved[2]|int id, flags}}", ["amd64", "arm64", "armhf"]),
        ("double x, y, z; {{double reserved|long long id}}", ["arm64", "armhf"]),
        ("float x, y; {{float reserved[2]|float z, w}}", []),
    ],
)
def test_the_compiler_tells_where_a_struct_moves_to_other_registers(shop, members, arches):
    header = f"struct v {{ {members}; }}; int f(struct v);"
    trees = releases(shop, header, "int f(struct v v) {}", **STRIPPED)
    targets = [word for arch in ("arm64", "armhf", "i386") for word in ("--target", arch)]
    causes = {
        cause["detail"]
        for change in symtool("diff", "--format", "json", *trees, *targets).json["changes"]
        for cause in change["causes"]
        if cause["rule"] == "passing-changed"
    }
    assert sorted(re.findall(r"amd64|arm64|armhf|i386", " ".join(causes))) == (
        ["i386"] if len(arches) == 3 else arches
    )


@pytest.mark.parametrize(
    "body",
    [
        "virtual ~S(); private: bool open{{|, dirty}};",
        "~S(); int get() const { return a; } private: int {{a, b|b, a}};",
    ],
)
def test_gcc_confirms_a_witness_of_tail_padding_or_of_an_inline_getter(shop, body):
    header = f"class S {{ public: S(); {body} }};"
    trees = releases(shop, header, "S::S() {} S::~S() {}", cxx=True, **STRIPPED)
    changes = symtool("diff", "--format", "json", *trees).json["changes"]
    (witness,) = {c["witness"] for change in changes for c in change["causes"] if c["witness"]}
    write("witness.cpp", witness)
    works = [
        not run("g++", "witness.cpp", f"-I{tree.path}/usr/include").status
        and not run("./a.out").status
        for tree in trees
    ]
    assert works == [True, False]


@pytest.mark.parametrize(
    ("flag", "code", "is_reviewed"),
    [("-s", "", True), ("-g", "", False), ("-s", "assert(p);", False)],
)
def test_debug_information_or_assertions_show_how_a_layout_was_built(shop, flag, code, is_reviewed):
    header = "struct s {\n#ifndef NDEBUG\nlong owner;\n#endif\nlong used; }; long f(struct s *);"
    code = f"#include <assert.h>\nlong f(struct s *p) {{ {code} return p->used; }}"
    assert bool(found(*releases(shop, header, code, flags=(flag,)))) == is_reviewed


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pkgconfig/demo.pc", "Cflags: -I/usr/share/demo\n"),
        (
            "cmake/demo/demoTargets.cmake",
            "set_target_properties(demo PROPERTIES\n"
            '  INTERFACE_INCLUDE_DIRECTORIES "${_IMPORT_PREFIX}/share/demo"\n)\n',
        ),
    ],
)
def test_a_header_is_read_wherever_the_build_files_lead(shop, file, text):
    trees = releases(
        shop,
        "struct s { int {{a, b|b, a}}; }; int f(struct s *);",
        "int f(struct s *s) {}",
        **STRIPPED,
    )
    for tree in trees:
        (tree.path / "usr/share/demo").mkdir(parents=True)
        (tree.path / "usr/include").rename(tree.path / "usr/share/demo/ext")
        write(tree.path / "usr/lib" / file, text)
    assert found(*map(shop.deb, trees)) == {"struct s": "member-moved"}


def test_each_library_is_read_with_its_own_flags(shop):
    header = "#ifdef WIDE\ntypedef double real;\n#else\ntypedef {{float|int}} real;\n#endif\n"
    trees = releases(shop, header + "int f(real);", "int f(real r) {}", **STRIPPED)
    for tree in trees:
        wide = shop.library("int f(double d) { return 0; }", "libwide.so.1", **STRIPPED)
        write(tree.library.with_name(wide.name), wide.read_bytes())
        write(tree.path / "usr/lib/pkgconfig/demo.pc", "Libs: -ldemo\n")
        write(tree.path / "usr/lib/pkgconfig/wide.pc", "Libs: -lwide\nCflags: -DWIDE\n")
    changes = symtool("diff", "--format", "json", *trees).json["changes"]
    assert [(c["soname"], c["rule"]) for c in changes if c["fails"]] == [
        ("libdemo.so.1", "type-changed")
    ]


def test_a_new_import_is_checked_against_the_libraries_that_are_needed(shop):
    bar = shop.library("int bar(void) { return 0; }", "libbar.so.1")
    code = "int bar(void); int f(void) { return {{0|bar()}}; }"
    flags = ("-s", "-Wl,--no-as-needed", str(bar))
    trees = releases(shop, "int f(void);", code, flags=flags)
    (gap,) = symtool("diff", "--format", "json", *trees).json["unchecked"]
    assert "libbar.so.1 could not be read" in gap["reason"]
    for tree in trees:
        write(tree.library.with_name(bar.name), bar.read_bytes())
        write(tree.path / "usr/include/bar.h", "int bar(void);")
    assert symtool("diff", "--format", "json", *trees).json["verdict"] == "safe"


def test_an_old_import_is_checked_if_its_library_is_no_longer_needed(shop):
    bar = shop.library("int bar(void) { return 0; }", "libbar.so.1")
    texts = "int f(void);", "int bar(void); int f(void) { return bar(); }"
    old = release(shop, 0, *texts, flags=("-s", "-Wl,--no-as-needed", str(bar)))
    changes = symtool("diff", "--format", "json", old, release(shop, 1, *texts, **STRIPPED))
    assert [c["rule"] for c in changes.json["changes"] if c["fails"]] == ["symbol-undefined"]


# Each @ is a token that old programs compile in.
COMPILED_IN = (
    "#define NAME @1",
    '#define NAME @"text"',
    "#define NAME ( @2.5 @* @4 )",
    "#define NAME( a ) ( ( a ) @<< @3 )",
    "inline int NAME ( int a , int b ) { if ( @a @< b ) return @7 ; return @b ; }",
    "template < class T > T NAME ( T a ) { return a @+ @1 ; }",
    "template < class T > struct NAME { @int size ; T get ( ) { return @5 ; } } ;",
    "enum NAME { NAME_A = @10 , NAME_B } ;",
    "struct NAME { @short a ; @int b [ @3 ] ; int c = @4 ; } ;",
    "typedef @int NAME ;",
    "constexpr int NAME = @8 ;",
    'static const char NAME [ ] = @"text" ;',
    "struct NAME { NAME ( ) : a ( @1 ) { } int a ; int get ( int n = @2 ) ; } ;",
    "\n#ifdef NAME_ON\nstruct NAME { @int a ; } ;\n#endif",
)
OTHER_TOKEN = {"*": "/", "<<": ">>", "<": ">", "+": "-", "a": "b", "b": "a", '"text"': '"next"'}
OTHER_TOKEN |= {"int": "float", "short": "long"}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_one_changed_token_that_programs_compile_in_is_never_safe(shop, seed):
    chance = random.Random(seed)
    names = (f"{chance.choice(['demo', 'MAX', 'SERIAL', 'RELEASE', 'DAY'])}_{n}" for n in range(99))
    chosen = chance.sample(COMPILED_IN, len(COMPILED_IN))
    header = "".join(text.replace("NAME", next(names)) + "\n" for text in chosen) + "int f();\n"
    library = shop.library("int f() { return 0; }", cxx=True, **STRIPPED)
    write("old/demo.h", header.replace("@", ""))
    for token in chance.sample(list(re.finditer(r"@(\S+)", header)), 12):
        other = OTHER_TOKEN.get(token[1]) or f"1{token[1]}"
        changed = header[: token.start()] + other + header[token.end() :]
        write("new/demo.h", changed.replace("@", ""))
        result = api.diff(library, library, headers=["new"], baseline_headers=["old"])
        assert result.verdict in ("breaks", "review"), header[token.start() - 40 : token.end()]
