"""Headers are read as each target's GCC builds them, and a prediction holds for one release."""

import re

import pytest
from predicting import BEFORE_TIME64, FILE, TIME64, Package, entries
from support import (
    ARCHES,
    HEADER,
    TOOLCHAINS,
    assert_passes,
    changelog,
    changes,
    gensymbols,
    named,
    read,
    run,
    shipped,
    source_package,
    symtool,
    write,
)

from symtool.model import distribution, time64
from symtool.scanner.headers import clang, targets

SECOND = {"versions": ("1.1-1", "1.0-1")}
THIRD = {"versions": ("1.2-1", "1.1-1", "1.0-1")}


@pytest.fixture
def package(shop):
    return Package(shop)


def both(text):
    """A header, and the code for it."""
    return text.replace("@", ";"), text.replace("@", " {}")


def on_armhf(command, *arguments, check=False):
    return symtool(command, "--headers", "include", "--target", "armhf", *arguments, check=check)


def is_required(symbol, tree):
    gensymbols(tree, FILE, "-t", "-V")
    lines = re.findall(r"(?m)^ (.*)\n((?:#MATCH.*\n)*)", read("shipped.symbols"))
    (line,) = (line for line, matches in lines if f"{symbol}@" in line + matches)
    return "optional" not in line


class TestAsGccBuilds:
    MACROS = (
        "__clang__ __llvm__ __BIG_ENDIAN__ __LITTLE_ENDIAN__ __ILP32__ _ILP32 __thumb__ __arm "
        "__FLOAT128__ __SIZEOF_FLOAT128__ __SIZEOF_INT128__ __FLOAT_WORD_ORDER__ __GCC_IEC_559 "
        "__SSE2__ __ARM_NEON __CHAR_UNSIGNED__ __LP64__"
    )

    @pytest.mark.parametrize("arch", ARCHES)
    def test_the_macros_are_those_of_the_real_compiler(self, arch):
        def macros(*compiler):
            listed = run(*compiler, "-E", "-dM", "-xc", "/dev/null", check=True).out
            defined = dict(re.findall(r"#define (\w+) (.*)", listed))
            return defined["__GNUC__"], defined.keys() & self.MACROS.split()

        target = targets.target(arch, distribution.of_this_system())
        assert macros(clang.find().program, *target.flags) == macros(f"{TOOLCHAINS[arch][0]}-gcc")

    def test_headers_take_the_branches_that_gcc_takes(self, package):
        text = """
#if defined __SIZEOF_INT128__ && __GNUC__ > 4
typedef unsigned __int128 wide;
#else
struct wide { unsigned low, high; };
#endif
#if defined __BIG_ENDIAN__ || defined __clang__
typedef short order;
#else
typedef char order;
#endif
void put(wide)@ void sort(order)@
#ifdef __x86_64__
void blend_sse2()@
#endif
#ifdef __thumb__
void small()@
#endif
"""
        header, code = both(text)
        package.release(header, code[code.index("void put") :])
        package.predict("init")
        assert_passes(FILE, *package.builds())
        assert [line for line in entries() if "optional" in line] == [
            "(arch=armhf|optional=predicted)_Z5smallv@Base 1.0"
        ]

    @pytest.mark.parametrize(("suite", "mangled"), [("focal", "c"), ("trixie", "s"), ("sid", "i")])
    def test_the_default_standard_is_the_distributions(self, package, suite, mangled):
        choice = "#if __cplusplus > 201703L\nint\n#elif __cplusplus > 201402L\nshort\n#else\nchar"
        header = f"#ifdef __arm__\ntypedef\n{choice}\n#endif\nT;\n#else\ntypedef bool T;\n#endif\n"
        package.release(f"{header}void f(T);", "void f(T) {}")
        write("debian/changelog", changelog("1.0-1").replace("unstable", suite))
        on_armhf("init", package.build(), check=True)
        assert f"_Z1f{mangled}@Base" in read(FILE)

    @pytest.mark.parametrize(
        ("suite", "rules", "flags"),
        [
            ("trixie", "export DEB_BUILD_MAINT_OPTIONS = hardening=+all abi=+time64", (True, True)),
            ("trixie", "DEB_BUILD_MAINT_OPTIONS += abi=+lfs,-time64", (False, False)),
            ("jammy", "", (False, False)),
            ("noble", "", (False, True)),
        ],
    )
    def test_time_t_follows_the_rules_and_the_suite(self, package, suite, rules, flags):
        package.functions("when(time_t)")
        write("debian/changelog", changelog("1.0-1ubuntu1" if not rules else "1.0-1"))
        write("debian/changelog", read("debian/changelog").replace("unstable", suite))
        write("debian/rules", f"{rules}\n%:\n\tdh $@\n")
        package.predict("init")
        for arch, is_wide in zip(("i386", "armhf"), flags, strict=True):
            assert_passes(FILE, package.build(arch, TIME64["armhf"] if is_wide else BEFORE_TIME64))
        assert "optional" not in read(FILE)

    def test_a_width_under_a_condition_of_makes_is_open(self):
        rules = "ifeq ($(DEB_HOST_ARCH),i386)\nDEB_BUILD_MAINT_OPTIONS += abi=+time64\nendif\n"
        assert time64.widths("i386", "debian 13", rules=rules) == (None, None)
        assert time64.widths("armhf", "debian 13", rules=rules) == (True, True)
        assert time64.widths("armhf", "debian 12", "libdemo1t64") == (True, True)

    def test_a_type_that_a_target_lacks_is_not_required_there(self, package):
        header = 'void keep(); void big(__int128);\nextern "C" void c_big(\n__int128);\n'
        code = "void keep() {}\n#ifdef __LP64__\nvoid big(__int128) {}\n"
        code += 'extern "C" void c_big(__int128) {}\n#endif\n'
        write("include/demo.h", header)
        trees = [package.shop.build(code, "1.0-1", arch, cxx=True) for arch in ARCHES]
        symtool("init", *package.asking(), trees[0], check=True)
        assert_passes(FILE, *trees)

    def test_what_a_dependencys_generated_header_decides_is_in_doubt(self, package):
        generated = "#define DEP_SIZEOF_LONG 8\n#define DEP_WORD unsigned long\ntypedef long dep_t;"
        text = """
typedef DEP_WORD word;
void by_macro(int,
    DEP_WORD)@ void by_typedef(dep_t *)@
void by_both(word)@ void in_callback(void (*)(dep_t))@
#if DEP_SIZEOF_LONG == 8
void only_wide()@
#endif
void plain(long)@
template <class T> struct Box;
template <> struct Box<dep_t> { int get(); };
template <class T> T make();
template <> dep_t make();
"""
        header, code = both(text)
        code += "int Box<dep_t>::get() { return 0; } template <> dep_t make() { return 0; }"
        write("dependency/dep.h", generated)
        write("include/demo.h", f"#include <dep.h>\n{header}")
        real = "#define DEP_SIZEOF_LONG __SIZEOF_LONG__\n#define DEP_WORD __SIZE_TYPE__\n"
        real += f"typedef __INT64_TYPE__ dep_t;\n{code}"
        trees = [package.shop.build(real, "1.0-1", arch, cxx=True) for arch in ARCHES]
        symtool("init", *package.asking(), "--cflags=-Idependency", trees[0], check=True)
        assert_passes(FILE, *trees)
        assert "_Z5plainl@Base 1.0" in entries()

    def test_what_large_files_change_is_in_doubt_however_it_is_named(self, package):
        types = """
#include <stdio.h>
#include <sys/stat.h>
#define OFFSET off_t
typedef decltype(stat::st_size) size;
#if _FILE_OFFSET_BITS == 64 || defined __LP64__
typedef int64_t either;
#else
typedef int32_t either;
#endif
"""
        functions = "void a(OFFSET)@ void b(size)@\nvoid c(decltype(stat::st_ino))@\n"
        functions += "void d(either)@\nvoid e(fpos_t *)@\nvoid f(void (*)(off_t))@\n"
        header, code = both(functions)
        package.release(types + header, code)
        package.predict("init")
        assert_passes(FILE, *package.builds(), package.build("i386", ("-D_FILE_OFFSET_BITS=64",)))
        assert is_required("_Z1ax", package.build("armhf"))

    @pytest.mark.parametrize("flags", [(), ("--subst",)])
    @pytest.mark.parametrize("given", ["s390x", "ppc64el"])
    def test_long_double_follows_the_distribution_in_twins(self, shop, given, flags):
        source_package("libdemo1")
        spelled = {"amd64": "e", "s390x": "g", "ppc64el": "u9__ieee128"}
        trees = {}
        for arch, code in spelled.items():
            trees[arch] = shop.build(named("keep", f"_Z4zoom{code}"))._replace(arch=arch)
            control = trees[arch].path / "DEBIAN/control"
            write(control, read(control).replace("amd64", arch))
        symtool("init", *flags, trees["amd64"], trees[given], check=True)
        if flags:
            assert "(subst)_Z4zoom{long_double}@Base 1.2" in entries()
            assert changes("check", *trees.values()) == (0, {})
        else:
            assert_passes(FILE, *trees.values(), level=1)


class TestExactness:
    CLASSES = """
struct A { virtual ~A(); long pad; };
struct B { virtual void run(size_t); virtual int inlined() { return 1; } };
struct C : A, B { void run(size_t) override; };
struct Error {};
"""
    CODE = "A::~A() {} void B::run(size_t) { throw Error(); } void C::run(size_t) {}"

    def test_vtables_and_what_they_point_to_are_required_everywhere(self, package):
        package.release(self.CLASSES, self.CODE)
        package.predict("init")
        assert_passes(FILE, *package.builds())
        assert {"_ZN1CD0Ev@Base 1.0", "_ZN1B7inlinedEv@Base 1.0"} <= set(entries())
        assert "optional" not in read(FILE)

    def test_other_instances_and_private_twins_pass_on_every_level(self, package):
        code = """
#include <vector>
template <class T> __attribute__((noipa)) void grow(std::vector<T> &v) { v.resize(9); }
namespace detail { struct Pool { void take(size_t); }; void Pool::take(size_t) {} }
void open() { std::vector<int> v; grow(v);
#ifdef __arm__
static std::vector<int> w; w.insert(w.begin(), v.size(), 1); w.insert(w.end(), 7, 2);
#endif
}
"""
        package.release("void open();", code)
        package.predict("init", "--mark-optional", "--mark-private")
        assert_passes(FILE, *package.builds())
        assert "_Z4openv@Base 1.0" in entries()

    def test_a_c_name_in_an_unread_header_follows_its_conditions(self, package, shop):
        functions = "int all(void)@\n#ifdef DEMO_FAST\nint quick(void)@\n#endif\n"
        choice = "#ifdef __x86_64__\n#define DEMO_FAST\n#endif\n"
        header, code = both(choice + functions)
        write("include/demo.h", f"#include <absent.h>\n#ifndef NEVER\n#else\n{header}#endif\n")
        trees = [shop.build(code, "1.0-1", arch) for arch in ARCHES]
        symtool("init", *package.asking(), trees[0], check=True)
        assert_passes(FILE, *trees)

    def test_a_pattern_follows_its_functions_and_yields_to_real_builds(self, package):
        package.release("void open();", "void open() {} void secret(size_t) {}")
        package.predict("init")
        code = "void open() {} void secret(size_t) {} void secret(char) {}"
        package.release("void open();", code, **SECOND)
        package.predict("update")
        armhf = package.build("armhf")
        assert " _Z6secretc@Base 1.1\n" in shipped(armhf, FILE)
        assert not is_required("_Z6secretj", armhf)
        symtool("update", package.build(), armhf, check=True)
        assert_passes(FILE, *package.builds())
        assert is_required("_Z6secretj", armhf)
        assert is_required("_Z6secretc", armhf)
        package.release("void open();", "void open() {}", **THIRD)
        package.predict("update", "--accept-removals", "--prune")
        assert not re.search(r"(?m)^ .*regex", read(FILE))

    def test_a_prediction_that_a_second_build_contradicts_is_not_trusted(self, package):
        header = "void open();\nvoid wide();\n"
        package.release(header, "void open() {}\n#ifdef __LP64__\nvoid wide() {}\n#endif\n")
        symtool("init", *package.asking("i386"), package.build(), package.build("i386"), check=True)
        assert not re.search(r"arch=!i386\b.*wide", read(FILE))
        assert_passes(FILE, *package.builds())

    def test_the_previous_release_settles_what_headers_leave_open(self, package, shop):
        code = "void open() {} void secret(size_t) {}\n"
        code += '#ifdef __arm__\nextern "C" void helper() {}\n#else\nvoid promised() {}\n#endif\n'
        package.release("void open(); void promised();", code, versions=("0.9-1",))
        baselines = [f"--baseline={package.build(arch).path}" for arch in ("amd64", "armhf")]
        package.release("void open(); void promised();", code, versions=("1.0-1", "0.9-1"))
        write(FILE, HEADER)
        on_armhf("update", *baselines, package.build(), check=True)
        assert_passes(FILE, package.build(), package.build("armhf"))
        assert is_required("_Z6secretj", package.build("armhf"))

    def test_a_dev_package_without_headers_still_gets_a_file(self, package, shop):
        package.functions("a(size_t)", "b(int)")
        source_package("libdemo1", "libdemo-dev", versions=("1.0-1",))
        development = shop.tree(package="libdemo-dev", version="1.0-1")
        flags = ("--predict", "--mark-optional", "--mark-private")
        assert "no headers" in symtool("init", *flags, package.build(), development, check=True).err
        assert_passes(FILE, *package.builds())
        assert is_required("_Z1am", package.build())
        assert is_required("_Z1bi", package.build("armhf"))


class TestOneRelease:
    X86 = "void base()@\n#ifdef __x86_64__\nvoid fast()@ void sized(size_t)@\n#endif\n"
    ARM = "void base()@\n#ifdef __arm__\nvoid special()@\n#endif\n"

    @pytest.mark.parametrize("is_built", [False, True])
    def test_an_absence_ends_with_the_release_that_declares_it(self, package, is_built):
        package.release(*both(self.X86))
        on_armhf("init", package.build(), check=True)
        package.functions("base()", "fast()", "sized(size_t)", **SECOND)
        armhf = package.build("armhf")
        on_armhf("update", package.build(), *[armhf] * is_built, check=True)
        assert_passes(FILE, package.build(), armhf)
        assert " _Z4fastv@Base 1.1\n _Z5sizedj@Base 1.1\n" in shipped(armhf, FILE)
        package.release(*both(self.X86), **THIRD)
        assert on_armhf("check", package.build()).status == 1

    def test_an_optional_line_hides_no_loss_after_its_release(self, package):
        package.functions("base()")
        on_armhf("init", package.build(), check=True)
        package.release(*both(self.ARM), **SECOND)
        on_armhf("update", package.build(), check=True)
        assert "(arch=armhf|optional=predicted)_Z7specialv@Base 1.1" in entries()
        package.functions("base()", **THIRD)
        assert on_armhf("check", package.build()).status == 1
        assert symtool("check", package.build("armhf")).status == 1
        on_armhf("update", "--accept-removals", package.build(), check=True)
        assert on_armhf("check", package.build()).status == 0

    def test_what_one_port_alone_declared_is_predicted_afresh(self, package):
        package.release(*both(self.ARM.replace("special()@", "special()@ void sized(size_t)@")))
        package.predict("init")
        package.functions("base()", "special()", "sized(size_t)", **SECOND)
        package.predict("update")
        assert_passes(FILE, *package.builds())
        assert not re.search(r"(?m)^ .*optional", read(FILE))
        assert " _Z5sizedj@Base 1.1\n _Z7specialv@Base 1.1\n" in shipped(
            package.build("i386"), FILE
        )

    def test_a_file_made_on_amd64_alone_gets_its_twins(self, package):
        package.release(TestExactness.CLASSES, TestExactness.CODE)
        symtool("init", package.build(), check=True)
        package.release(TestExactness.CLASSES, TestExactness.CODE, **SECOND)
        assert "SONAME" not in package.predict("update").out
        assert_passes(FILE, *package.builds())
        assert "1.1" not in shipped(package.build("armhf"), FILE)

    def test_a_new_twin_in_a_file_that_was_checked_there_is_a_break(self, package):
        package.functions("a(size_t)", "b(long)")
        package.predict("init")
        package.functions("a(size_t)", "b(ptrdiff_t)", **SECOND)
        before = read(FILE)
        assert (package.predict("update", check=False).status, read(FILE)) == (1, before)

    def test_accepting_a_removal_leaves_other_architectures_alone(self, package):
        kept = [" (arch=armhf)_Z1hj@Base 1.0", " (arch=armhf)helper@Base 1.0"]
        lost = [" (arch=amd64)_Z1hl@Base 1.0", " (arch=amd64 i386)sse@Base 1.0"]
        write(
            FILE, HEADER + "\n".join([" _Z4basev@Base 1.0", *kept, *lost, " _Z7specialv@Base 1.0"])
        )
        package.release(*both(self.ARM), **SECOND)
        on_armhf("update", "--accept-removals", "--prune", package.build(), check=True)
        assert {*map(str.strip, kept), "(arch=i386)sse@Base 1.0"} <= set(entries())
