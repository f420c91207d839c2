"""Predictions from one build, judged by dpkg-gensymbols on what real cross compilers make."""

import os
import shutil

import pytest
from predicting import BEFORE_TIME64, FILE, Package, entries
from support import (
    ARCHES,
    HEADER,
    assert_passes,
    changelog,
    changes,
    gensymbols,
    read,
    run,
    source_package,
    symtool,
    write,
)

TYPES = """
namespace demo {
void plain(long); void sized(size_t); void wide(int64_t); void when(time_t);
void real(long double); void print(const char *, va_list);
struct A { virtual ~A(); long a; };
struct B { virtual void grow(size_t) = 0; virtual ~B(); };
struct C : A, B { explicit C(size_t); void grow(size_t) override; ~C() override; static int n; };
}
"""
TYPES_CODE = """
namespace demo {
void plain(long) {} void sized(size_t) {} void wide(int64_t) {} void when(time_t) {}
void real(long double) {} void print(const char *, va_list) {}
A::~A() {} B::~B() {} C::C(size_t) {} void C::grow(size_t) {} C::~C() {} int C::n;
}
"""


@pytest.fixture
def package(shop):
    return Package(shop)


@pytest.mark.parametrize(
    ("built", "style"), [("amd64", ()), ("amd64", ("--c++",)), ("armhf", ()), ("s390x", ())]
)
def test_one_build_gives_a_file_that_is_exact_on_all(package, built, style):
    package.release(TYPES, TYPES_CODE)
    package.predict("init", *style, built=built)
    assert_passes(FILE, *package.builds())
    assert "optional" not in read(FILE)
    before = read(FILE)
    package.predict("update", built=built)
    assert read(FILE) == before


def test_twins_stand_together_under_the_shortest_tags(package):
    package.functions("a(size_t)", "b(time_t)", "c(int64_t)", "d(long)")
    package.predict("init")
    lines = entries()
    assert lines[:2] == ["(arch-bits=32|predicted)_Z1aj@Base 1.0", "(arch-bits=64)_Z1am@Base 1.0"]
    assert lines[4:] == [
        "(arch-bits=64)_Z1cl@Base 1.0",
        "(arch-bits=32|predicted)_Z1cx@Base 1.0",
        "_Z1dl@Base 1.0",
    ]
    assert "!armhf" in lines[2]
    assert "i386" not in lines[2]


def test_subst_writes_one_line_for_twins(package):
    package.functions("a(size_t)")
    package.predict("init", "--subst")
    assert entries() == ["(subst)_Z1a{size_t}@Base 1.0"]
    for tree in package.builds():
        assert gensymbols(tree, FILE, program="pkgkde-gensymbols").status == 0


def test_each_predicted_name_is_guarded(package):
    package.functions("a(size_t)", "b(int)")
    package.predict("init")
    package.functions("b(int)", versions=("1.1-1", "1.0-1"))
    assert [gensymbols(tree, FILE).status for tree in package.builds()] == [1] * len(ARCHES)


def test_c_declarations_under_an_ifdef(package):
    parts = (
        "int all(void)@\n#ifdef __x86_64__\nint here(void)@\n#endif\n"
        "#ifdef __arm__\nint there(void)@\n#endif\n"
        "#if __SIZEOF_POINTER__ == 8\nint wide(void)@\n#endif\n"
    )
    package.release(parts.replace("@", ";"), parts.replace("@", " { return 0; }"), cxx=False)
    package.predict("init")
    assert_passes(FILE, *package.builds())
    assert entries() == [
        "all@Base 1.0",
        "(arch=amd64|predicted=absence)here@Base 1.0",
        "(arch=armhf|optional=predicted)there@Base 1.0",
        "(arch-bits=64|predicted=absence)wide@Base 1.0",
    ]
    assert "the builds confirm 2 lines" in symtool("update", *package.builds(), check=True).out
    assert "predicted" not in "".join(entries())
    assert "optional" not in "".join(entries())


UNPREDICTABLE = {
    "undeclared": ("", "#ifdef __x86_64__\nvoid secret() {}\n#endif\n", "secret()"),
    "inline": (
        "inline void small() {}\n",
        "#ifdef __x86_64__\nvoid (*keep())() { return small; }\n#endif\n",
        "small()",
    ),
    "one processor's": (
        "void blendAvx2();\n",
        "#ifdef __x86_64__\nvoid blendAvx2() {}\n#endif\n",
        "blendAvx2()",
    ),
    "private template": (
        "class K { template <class T> static void f(T); public: static void g(); };\n",
        "template <class T> __attribute__((noipa)) void K::f(T) {}\n"
        "void K::g() {\n#ifdef __x86_64__\nf(1);\n#endif\n}\n",
        "void K::f<int>(int)",
    ),
}


@pytest.mark.parametrize("kind", UNPREDICTABLE)
def test_what_cannot_be_predicted_is_required_only_where_it_was_seen(package, kind):
    header, code, symbol = UNPREDICTABLE[kind]
    package.release(f"void open();\n{header}", f"void open() {{}}\n{code}")
    package.predict("init")
    assert_passes(FILE, *package.builds())
    package.release(header, f"void open() {{}}\n{code.replace('ifdef __x86_64__', 'if 1')}")
    assert_passes(FILE, package.build("armhf"))
    assert {"_Z4openv@Base 1.0", f'(c++|arch=amd64)"{symbol}@Base" 1.0'} <= set(entries())


def test_a_constant_that_only_one_compiler_emits_is_required_only_where_it_was_seen(package):
    header = """struct A { static constexpr long N = 1; const long *get(); };
        template <class T> struct B { static constexpr long M = 2; };"""
    code = """const long *A::get() {
        #ifdef __x86_64__
            return time(0) ? &N : &B<void>::M;
        #endif
            return 0;
        }"""
    package.release(header, code)
    package.predict("init", "--mark-optional")
    assert_passes(FILE, *package.builds())
    assert '(c++|arch=amd64)"A::N@Base" 1.0' in entries()


def test_a_typedef_that_configure_wrote_is_trusted_only_on_the_same_kind(package, shop):
    code = "#include <stdint.h>\nvoid take(int64_t) {}\nvoid open() {}\n"
    write("include/demo_types.h", "typedef long demo_big;\n")
    write("include/demo.h", '#include "demo_types.h"\nvoid take(demo_big);\nvoid open();\n')
    trees = [shop.build(code, "1.0-1", arch, cxx=True) for arch in ARCHES]
    symtool("init", *package.asking(), trees[0], check=True)
    assert entries() == [
        '(c++|regex|arch=!amd64|optional=unpredictable)"^take[(@]" 1.0',
        "_Z4openv@Base 1.0",
        '(c++|arch=amd64 s390x)"take(long)@Base" 1.0',
    ]
    assert_passes(FILE, *trees)


def test_a_test_of_what_configure_measured_is_not_trusted(package, shop):
    branches = (
        "#if DEMO_SIZEOF_LONG == 8\nvoid wide()@\ntypedef long T;\n#else\ntypedef int T;\n#endif\n"
    )
    body = f"{branches}void take(T)@\nvoid open()@\n"
    write("include/demo.h", f"#define DEMO_SIZEOF_LONG 8\n{body.replace('@', ';')}")
    code = f"#define DEMO_SIZEOF_LONG __SIZEOF_LONG__\n{body.replace('@', ' {}')}"
    trees = [shop.build(code, "1.0-1", arch, cxx=True) for arch in ARCHES]
    symtool("init", *package.asking(), trees[0], check=True)
    assert_passes(FILE, *trees, level=1)
    assert "_Z4openv@Base 1.0" in entries()


@pytest.mark.parametrize("flags", [(), ("-D_FILE_OFFSET_BITS=64",)])
def test_off_t_is_left_to_upstream_where_dpkg_does_not_set_it(package, flags):
    package.functions("seek(off_t)")
    package.predict("init")
    assert_passes(FILE, package.build("i386", flags), level=1)
    assert_passes(FILE, package.build("armhf"))


def test_debian_12_has_a_narrow_time_t(package):
    package.functions("when(time_t)")
    write("debian/changelog", changelog("1.0-1").replace("unstable", "bookworm"))
    package.predict("init")
    assert entries() == ["_Z4whenl@Base 1.0"]
    assert_passes(FILE, package.build("armhf", BEFORE_TIME64))


@pytest.mark.parametrize(("suite", "mangled"), [("trixie", "g"), ("unstable", "u9__ieee128")])
def test_long_double_on_ppc64el_follows_the_distribution(package, suite, mangled):
    package.functions("f(long double)")
    write("debian/changelog", changelog("1.0-1").replace("unstable", suite))
    package.predict("init", "--target", "ppc64el")
    (line,) = (line for line in entries() if line.endswith(f"_Z1f{mangled}@Base 1.0"))
    assert " ppc64el" in line.replace("=", " ")
    assert_passes(FILE, *package.builds())


def test_switched_off_declarations_and_allocators_are_predicted(package):
    header = "void open();\n#if DEMO_DEPRECATED\nvoid old(size_t);\n#endif\n"
    code = "void open() {}\nvoid old(size_t) {}\nvoid *operator new(size_t) { throw 1; }\n"
    package.release(header, code)
    package.predict("init", "--mark-optional", "--mark-private")
    assert_passes(FILE, *package.builds())
    assert "optional" not in read(FILE)


def test_a_class_whose_base_is_not_installed_is_still_predicted(package):
    derived = "struct D : Base { int f(); };\n"
    package.release("struct Base { virtual int f() = 0; };\n" + derived, "int D::f() { return 0; }")
    write("include/demo.h", f"#include <absent/base.h>\n{derived}")
    package.predict("init")
    assert {"_ZN1D1fEv@Base 1.0", "_ZTV1D@Base 1.0"} <= set(entries())
    assert_passes(FILE, *package.builds(), level=1)


def test_a_type_that_only_a_target_cannot_read_gives_no_twin(package):
    body = "struct S;\ntypedef S T;\nvoid f(T *)"
    package.release(f"{body};", "void f(T *) {}")
    write("include/demo.h", "#ifdef __x86_64__\nstruct S;\n#endif\ntypedef S T;\nvoid f(T *);\n")
    assert "have errors on armhf i386 s390x" in package.predict("init").err
    assert entries()[1:] == ['(c++|arch=amd64)"f(S*)@Base" 1.0']


def test_a_directory_of_the_packages_hides_no_system_header(package):
    package.release("#include <errno.h>\n#include <inner.h>\nvoid f(size_t);", "")
    write("include/sub/inner.h", "")
    write("include/sub/errno.h", "#ifndef DEMO_ALONE\n#error not the system's\n#endif\n")
    tree = package.shop.build("void f(unsigned long) {}", "1.0-1", cxx=True)
    result = symtool("init", *package.asking(), tree, check=True)
    assert "have errors on" not in result.err
    assert "(arch-bits=32|predicted)_Z1fj@Base 1.0" in entries()


def test_version_nodes_are_kept(package):
    package.functions("a(size_t)")
    script = {"versions": "V1 { global: *; };"}
    symtool("init", *package.asking(), package.build(**script), check=True)
    assert_passes(FILE, *package.builds(**script))


class TestRealBuildsWin:
    @pytest.fixture
    def wrong(self, package):
        """The build defines a macro on armhf that symtool is not told of."""
        header = "#ifndef T\n#define T size_t\n#endif\nvoid a(T);\nvoid b(size_t);\n"
        package.release(header, "void a(T) {}\nvoid b(size_t) {}\n")
        package.predict("init")
        trees = package.builds()
        trees[ARCHES.index("armhf")] = package.build("armhf", ("-DT=short",))
        return trees

    @pytest.mark.parametrize("as_log", [False, True])
    def test_a_wrong_prediction_is_corrected_without_consent(self, package, shop, wrong, as_log):
        armhf = wrong[ARCHES.index("armhf")]
        symtool("update", shop.log(armhf, FILE) if as_log else armhf, check=True)
        assert_passes(FILE, *wrong, level=1)
        assert_passes(FILE, armhf)
        assert "MISSING" not in read(FILE)
        package.predict("update")
        assert_passes(FILE, armhf)
        assert_passes(FILE, *wrong, level=1)
        settled = read(FILE)
        package.predict("update")
        assert read(FILE) == settled

    def test_what_one_later_build_adds_fails_no_other(self, package):
        package.release("void a();\n", "void a() {}\n#ifdef __arm__\nvoid b() {}\n#endif\n")
        package.predict("init")
        symtool("update", package.build("armhf"), check=True)
        assert_passes(FILE, *package.builds())

    def test_builds_take_the_marks_off(self, wrong):
        symtool("update", *wrong, check=True)
        assert_passes(FILE, *wrong)
        assert "predicted" not in "".join(entries())

    def test_a_later_loss_of_a_predicted_name_is_a_loss(self, package):
        package.functions("a(size_t)", "b(int)")
        package.predict("init")
        before = read(FILE)
        package.functions("b(int)", versions=("1.1-1", "1.0-1"))
        status, found = changes("update", package.build("armhf"))
        assert (status, list(found), read(FILE)) == (1, [("removed", "_Z1aj@Base")], before)


class TestLaterReleases:
    BY_HAND = (
        f"{HEADER}# Kept as it is.\n"
        ' (c++|arch=amd64 s390x)"a(unsigned long)@Base" 0.9\n'
        ' (c++|arch=!amd64 !s390x)"a(unsigned int)@Base" 0.9\n'
        ' (c++)"z(int)@Base" 0.8\n'
    )
    NEXT = {"versions": ("1.1-1", "1.0-1")}  # noqa: RUF012

    def test_update_touches_only_what_is_new(self, package):
        write(FILE, self.BY_HAND)
        package.functions("a(size_t)", "n(int64_t)", "z(int)", **self.NEXT)
        package.predict("update")
        assert_passes(FILE, *package.builds())
        added = [line for line in read(FILE).splitlines() if line not in self.BY_HAND]
        assert sorted(added) == [
            ' (c++|arch-bits=32|predicted)"n(long long)@Base" 1.1',
            ' (c++|arch-bits=64)"n(long)@Base" 1.1',
        ]

    def test_a_removal_takes_its_twins_along_with_consent(self, package):
        write(FILE, self.BY_HAND)
        package.functions("z(int)", **self.NEXT)
        assert (package.predict("update", check=False).status, read(FILE)) == (1, self.BY_HAND)
        package.predict("update", "--accept-removals")
        assert_passes(FILE, *package.builds())

    def test_check_names_the_architectures_and_lines_that_would_fail(self, package):
        package.functions("a(size_t)", "z(int)")
        symtool("init", package.build(), check=True)
        status, found = changes("check", *package.asking(), package.build())
        failing = [c for c in found.values() if c["fails"]]
        assert status == 1
        assert [(c["symbol"], c["line"], c["predicted_on"]) for c in failing] == [
            ("_Z1am@Base", read(FILE).split("\n").index(" _Z1am@Base 1.0") + 1, ["armhf", "i386"])
        ]
        assert "predicted" in package.predict("check", check=False).out
        package.predict("update")
        assert package.predict("check", "--strict").status == 0

    def test_time64_needs_consent_unless_the_package_is_renamed(self, package):
        write(FILE, f"{HEADER} _Z4whenl@Base 0.9\n _Z1zi@Base 0.9\n")
        package.functions("when(time_t)", "z(int)", versions=("1.0-2", "1.0-1"))
        before = read(FILE)
        assert (package.predict("update", check=False).status, read(FILE)) == (1, before)
        source_package("libdemo1t64", versions=("1.0-2", "1.0-1"))
        trees = [tree._replace(package="libdemo1t64") for tree in package.builds()]
        for tree in trees:
            control = tree.path / "DEBIAN/control"
            write(control, read(control).replace("libdemo1", "libdemo1t64"))
        symtool("transition", *package.asking(), trees[0], check=True)
        assert_passes("debian/libdemo1t64.symbols", *trees)
        assert not os.path.exists(FILE)

    def test_each_architectures_own_file_gets_its_own_name(self, package):
        for arch in ARCHES:
            write(f"{FILE}.{arch}", f"{HEADER} _Z1zi@Base 0.9\n")
        package.functions("n(size_t)", "z(int)", **self.NEXT)
        package.predict("update")
        for tree in package.builds():
            assert_passes(f"{FILE}.{tree.arch}", tree)


class TestSetUp:
    def test_default_targets_follow_the_architecture_field(self, package):
        package.functions("a(size_t)")
        source_package("libdemo1", versions=("1.0-1",), architecture="amd64 i386 m68k")
        flags = ("--predict", "--verbose", "--headers", "include")
        result = symtool("init", *flags, package.build(), check=True)
        assert "predicted libdemo1 for i386." in result.out

    def test_a_target_newer_than_the_system_is_named_and_left_out(self, package):
        package.functions("a(size_t)")
        source_package("libdemo1", versions=("1.0-1",), architecture="amd64 i386 loong64")
        options = "--predict", "--verbose", "--headers", "include"
        result = symtool("init", *options, package.build(), check=True)
        is_old = run("g++", "-dumpversion").out.strip() == "12"
        assert ("loong64 was not predicted" in result.err) == is_old
        assert ("for i386 loong64." in result.out) != is_old

    def test_settings_ask_for_it_and_headers_come_from_the_dev_tree(self, package):
        package.functions("a(size_t)")
        source_package("libdemo1", "libdemo-dev", versions=("1.0-1",))
        write("debian/symtool.toml", 'predict = true\ntargets = ["armhf", "s390x"]\n')
        shutil.copytree("include", "debian/libdemo-dev/usr/include")
        shutil.copytree(package.build().path, "debian/libdemo1")
        symtool("init", check=True)
        assert_passes(FILE, *package.builds())

    def test_missing_headers_of_a_target_name_the_packages(self, package):
        package.functions("a(size_t)")
        result = package.predict("init", "--target", "sparc64", "--target", "m68k", check=False)
        assert result.status == 2
        assert "apt-get install libstdc++-" in result.err
        assert "-dev-m68k-cross libstdc++-" in result.err
        assert not os.path.exists(FILE)

    def test_a_default_target_that_was_not_predicted_does_not_pass(self, package, monkeypatch):
        import symtool as api
        from symtool.scanner.headers import targets

        package.functions("a(size_t)")
        source_package("libdemo1", versions=("1.0-1",), architecture="amd64 i386 s390x")
        package.predict("init")
        installed = targets.has_headers
        monkeypatch.setattr(targets, "has_headers", lambda a: a != "s390x" and installed(a))
        result = api.reconcile(None, package.build(), predict=True, headers="include")
        assert (result.ok, len(result.changes)) == (False, 0)
        assert "-dev-s390x-cross" in result.warnings[0]

    @pytest.mark.parametrize(
        ("flags", "cause"),
        [
            (("--predict",), "found no public headers"),
            (("--headers", "include", "--target", "amd46"), "no such architecture"),
        ],
    )
    def test_what_cannot_be_done_is_an_error(self, package, flags, cause):
        package.functions("a(size_t)")
        result = symtool("init", *flags, package.build())
        assert (result.status, cause in result.err) == (2, True)
