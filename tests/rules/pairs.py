"""An old and a new release for each rule. {{OLD|NEW}} differs between them."""

import shutil

from archive import Archive, build_here
from releases import release, releases
from support import HEADER, functions, source_package, write

TAKE = "int f(struct s *s) { return 0; }"
VIRTUAL = "S::S() {} int S::a() { return 1; } {{|int S::b() { return 2; } }}"


def struct(members):
    return f"struct s {{ {members} }}; int f(struct s *);", TAKE


def function(declaration):
    return f"{declaration};", f"{declaration} {{}}"


def beside(text):
    return f"{text}\nint f(void);", "int f(void) {}"


def enum(values):
    return f"enum e {{ {values} }}; int f(enum e);", "int f(enum e e) { return e; }"


# The header and the code.
C = {
    "symbol-removed": ("int a(void){{, b(void)|}};", "int a(void) {} {{int b(void) {} |}}"),
    "symbol-added": ("int a(void){{|, b(void)}};", "int a(void) {} {{|int b(void) {} }}"),
    "incidental-symbol-removed": ("int a(void);", "int a(void) {} {{int inner(void) {} |}}"),
    "symbol-kind-changed": ("{{extern int x|int x(void)}};", "{{int x = 1;|int x(void) {} }}"),
    "variable-resized": ("extern int table[];", "int table[{{2|4}}] = {1};"),
    "member-moved": struct("int id; {{|long when;}} int tag;"),
    "member-removed": struct("int id; {{int tag;|}}"),
    "member-retyped": struct("{{int|float}} width;"),
    "member-added": struct("int a; int {{reserved|b}};"),
    "size-changed": struct("long sent{{|, lost}};"),
    "alignment-changed": struct("{{|_Alignas(16)}} float x[4];"),
    "type-became-opaque": ("struct s {{{ int fd; } |}}; int f(struct s *);", TAKE),
    "enumerator-changed": enum("READ, {{|PEEK,}} WRITE"),
    "enumerator-removed": enum("READ, WRITE{{, SYNC|}}"),
    "enumerator-added": enum("READ{{|, WRITE}}"),
    "constant-changed": (
        "#define F_READ 1\n#define F_WRITE {{2|8}}\n#define F_SYNC 4\nint f(int);",
        "int f(int flags) { return flags; }",
    ),
    "version-passed": (
        "#define VERSION {{1|2}}\n#define INIT f(VERSION)\nint f(int);",
        "int f(int version) { return version; }",
    ),
    "limit-changed": ("#define MAX_ITEMS {{100|200}}\nint f(void);", "int f(void) {}"),
    "value-changed": beside('#define KEY "{{host|name}}"'),
    "version-changed": beside("#define DEMO_VERSION_MINOR {{0|1}}"),
    "inline-body-changed": beside("#define PACK(a, b) (a << {{16|20}} ^ b)"),
    "conditional-text-changed": beside("#ifdef MORE\nstruct s { int {{a, b|b, a}}; };\n#endif"),
    "unused-text-changed": beside("#ifdef _WIN32\nint g({{void|int}});\n#endif"),
    "declaration-removed": beside("{{#define OLD_NAME f|}}"),
    "declaration-respelled": function("int f({{|const}} char *text)"),
    "qualifier-changed": function("int f({{const|}} char *text)"),
    "layout-depends-on-build": struct("\n#ifndef NDEBUG\nlong owner;\n#endif\nlong used;"),
    "symbol-undefined": ("int f(void);", "int g(void); int f(void) { return {{0|g()}}; }"),
    "static-tls-grew": (
        "int f(void);",
        'static __thread int n {{|__attribute__((tls_model("initial-exec")))}};'
        "int f(void) { return n++; }",
    ),
    "variable-bound-locally": (
        "extern int level;",
        'int level {{|__attribute__((visibility("protected")))}} = 1;',
    ),
    "parameters-changed": function("int f({{int|double}} by)"),
    "parameters-reordered": function("int f({{int x, int y|int y, int x}})"),
    "array-parameter-grew": function("void f(char out[{{16|32}}])"),
    "result-changed": function("{{int|double}} f(void)"),
    "result-added": function("{{void|int}} f(void)"),
    "type-reinterpreted": function("int f({{int|unsigned}} offset)"),
    "type-changed": ("typedef {{float|double}} real; int f(real);", "int f(real r) {}"),
    "variable-became-const": ("extern {{|const}} int debug;", "{{|const}} int debug = 1;"),
}
CXX = {
    "base-class-changed": (
        "struct B { int x; }; struct V : virtual B {}; struct W : virtual B {};"
        "struct S : {{virtual V, virtual W|virtual W, virtual V}} { S(); };",
        "S::S() {}",
    ),
    "unusable-symbol-removed": (
        "class S { {{int seek();|}} public: S(); };",
        "S::S() {} {{int S::seek() { return 0; } |}}",
    ),
    "virtual-slot-changed": ("struct S { S(); {{|virtual int b();}} virtual int a(); };", VIRTUAL),
    "virtual-function-added": (
        "struct S { S(); virtual int a(); {{|virtual int b();}} };",
        VIRTUAL,
    ),
    "unreachable-type-changed": (
        'extern "C" int f(void *); class Text { public: Text() {} char *s{{|, *owned}}; };',
        "int f(void *) { return 0; }",
    ),
    "data-size-changed": (
        "class S { public: S(); virtual ~S(); private: bool open{{|, dirty}}; };",
        "S::S() {} S::~S() {}",
    ),
    "default-argument-changed": ("int f(int mode = {{0|1}});", "int f(int) { return 0; }"),
    "declaration-changed": (
        "template <class T> struct Span { T *begin; {{T *end|long size}}; }; int f();",
        "int f() { return 0; }",
    ),
    "passing-changed": (
        "struct S { long n; {{|~S() {} }} }; long f(S);",
        "long f(S) { return 0; }",
    ),
}
FILE = "debian/libdemo1.symbols"
# The lines of a symbols file, for a library that exports a() and b().
LINES = {
    "symbol-missing": " a@Base 1.0\n b@Base 1.0\n _ZNSt6vectorIiSaIiEE5clearEv@Base 1.0\n",
    "optional-symbol-removed": " a@Base 1.0\n b@Base 1.0\n (optional)c@Base 1.0\n",
    "minimum-version-changed": " a@Base 1.0\n#MISSING: 1.1-1# b@Base 1.0\n",
    "architectures-differ": " a@Base 1.0\n (arch=armhf)b@Base 1.0\n",
    "library-missing": " a@Base 1.0\n b@Base 1.0\nlibgone.so.1 libdemo1 #MINVER#\n",
}
# The functions that give the arguments of a command.
OTHERS = {}


def pair(make):
    OTHERS[make.__name__.replace("_", "-")] = make
    return make


def arguments(shop, rule):
    """The command that shows the rule."""
    if rule in C or rule in CXX:
        return "diff", *releases(shop, *(C | CXX)[rule], cxx=rule in CXX, flags=("-s", "-w"))
    if rule in LINES:
        return against(shop.build(functions("a", "b")), LINES[rule])
    return OTHERS[rule](shop)


def against(build, lines=" a@Base 1.0\n", *more, package="libdemo1"):
    source_package(package)
    write(FILE, HEADER + lines)
    return "check", build, *more


def old(shop, *more):
    return shop.tree(shop.library(functions("a")), *more, version="1.0-1")


@pair
def library_removed(shop):
    return "diff", old(shop, shop.library("", "libutil.so.1")), shop.build(functions("a"))


@pair
def library_added(shop):
    both = shop.tree(shop.library(functions("a")), shop.library("", "libextra.so.1"))
    return "diff", old(shop), both


@pair
def soname_changed(shop):
    return "diff", old(shop), shop.build(functions("a"), soname="libdemo.so.2")


@pair
def soname_raised(shop):
    return "diff", old(shop), shop.build(functions("a"), package="libdemo2", soname="libdemo.so.2")


@pair
def file_misnamed(shop):
    return against(shop.build(functions("a"), package="libdemo1a"), package="libdemo1a")


@pair
def library_misplaced(shop):
    new = shop.build(functions("a"))
    (folder := new.path / "usr/lib/usr/lib").mkdir(parents=True)
    shutil.move(new.library, folder)
    return against(new)


@pair
def symbol_missing_on_architecture(shop):
    code = "void f(__SIZE_TYPE__) {}"
    wide, narrow = (shop.build(code, arch=arch, cxx=True) for arch in ("amd64", "armhf"))
    return against(wide, " _Z1fm@Base 1.2\n", narrow)


@pair
def line_misspelled(shop):
    new = shop.build(functions("a"), versions="V1 { global: a; };")
    return against(new, " (symver)V1@V1 1.0\n")


@pair
def minimum_version_too_low(shop):
    new = shop.build(functions("a", "b"))
    return against(new, " a@Base 1.0\n b@Base 1.0\n", "--baseline", old(shop))


@pair
def tags_changed(shop):
    against(None)
    return "tag", "--diff", "optional", "a"


@pair
def development_file_removed(shop):
    before, after = releases(shop, *function("int f(void)"))
    write(before.path / "usr/include/tls.h", "")
    return "diff", before, after


@pair
def symbol_moved(shop):
    bar = shop.library(functions("b"), "libbar.so.0")
    new = shop.library(functions("a"), flags=("-Wl,--no-as-needed", str(bar)))
    return "diff", shop.build(functions("a", "b"), "1.0-1"), shop.tree(new, bar)


@pair
def shlibs_version_too_low(shop):
    new = shop.build(functions("a", "b"))
    write(new.path / "DEBIAN/shlibs", "libdemo 1 libdemo1 (>= 1.0)\n")
    return "diff", old(shop), new


@pair
def replaces_missing(shop):
    return "diff", old(shop), shop.build(functions("a"), package="libdemo1a")


@pair
def removal_not_cleared(shop):
    archive = Archive(shop, shop.monkeypatch)
    previous = archive.release("int a(void), b(void);", functions("a", "b"), "1.0-1")
    archive.publish(
        *previous, archive.package("binding", "1", Source="binding", Depends="libdemo1")
    )
    build_here(archive.release("int a(void);", functions("a"), "2.0-1"))
    write(FILE, f"{HEADER} a@Base 1.0\n#MISSING: 2.0-1# b@Base 1.0\n")
    return "check", "--for-upload"


@pair
def flags_changed(shop):
    trees = releases(shop, *beside("#ifdef WIDE\n#endif"))
    for tree, flags in zip(trees, ("", "-DWIDE"), strict=True):
        write(tree.path / "usr/lib/pkgconfig/demo.pc", f"Cflags: {flags}\n")
    return "diff", *trees


def needing(shop, *sonames):
    """For each SONAME, a release that needs it and takes its struct, or needs none for ""."""
    write("needed/bar.h", "struct bar { int x; }; int bar(void);\n")
    for number, soname in enumerate(sonames):
        needed = [shop.library(functions("bar"), soname)] if soname else []
        flags = ("-s", f"-I{shop.path}/needed", "-Wl,--no-as-needed", *map(str, needed))
        header = "#include <bar.h>\nint f(struct bar *);"
        yield release(shop, number, header, "int f(struct bar *b) { return 0; }", flags=flags)


@pair
def dependency_changed(shop):
    return "diff", *needing(shop, "libbar.so.1", ""), "--cflags=-Ineeded"


@pair
def dependency_soname_changed(shop):
    return "diff", *needing(shop, "libbar.so.1", "libbar.so.2"), "--cflags=-Ineeded"


@pair
def needed_library_dropped(shop):
    before, after = needing(shop, "libbar.so.1", "")
    bar = shop.library(functions("bar"), "libbar.so.1")
    code = "int f(void *), bar(void); int run(void) { return f(0) + bar(); }"
    plugin = shop.library(code, "plugin.so", flags=("-Wl,--no-as-needed", str(before.library)))
    given = "--used-by", plugin, "--used-by", bar
    return "diff", before, after, *given, "--cflags=-Ineeded"
