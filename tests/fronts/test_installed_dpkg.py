"""Where releases of dpkg differ, every command sides with the one that is installed."""

import pytest
from support import HEADER, assert_passes, dpkg_is_at_least, gensymbols, named, read, symtool, write

SOURCE = """
template <class...> struct P {}; template <class, class...> struct T {};
void f(T<P<int>>) {}
"""
SPELLINGS = ["f(T<P<int>>)@Base", "f(T<P<int> >)@Base"]


def lint_errors(path):
    findings = symtool("lint", "--format", "json", path).json["findings"]
    return [finding["check"] for finding in findings if finding["severity"] == "error"]


def verdicts(tree, path):
    """The statuses of dpkg, the drop-in and check; the first two must ship the same file."""
    statuses, files = [], []
    for program in ("dpkg-gensymbols", "symtool-gensymbols"):
        statuses.append(gensymbols(tree, path, program=program).status)
        files.append(read("shipped.symbols"))
    assert files[0] == files[1]
    return *statuses, symtool("check", "-f", path, tree).status


@pytest.mark.parametrize("tags", ["c++", "c++|regex"])
@pytest.mark.parametrize("name", SPELLINGS)
def test_angle_brackets(shop, tags, name):
    pattern = name[2:].partition(")")[0] if "regex" in tags else name
    path = write("symbols", f'{HEADER} ({tags})"{pattern}" 1.0\n')
    fails = ("> >" in name) != dpkg_is_at_least("1.22.7")
    assert verdicts(shop.build(SOURCE, cxx=True), path) == (fails, fails, fails)


THUNK = """
struct A { virtual ~A(); long a; }; struct B { virtual void g(T<P<int>>) = 0; };
struct C : A, B { void g(T<P<int>>); }; void C::g(T<P<int>>) {}
"""


def test_update_writes_what_every_dpkg_reads(shop):
    trees = [shop.build(SOURCE + THUNK, cxx=True, arch=arch) for arch in ("amd64", "i386")]
    wrong = ">>" if dpkg_is_at_least("1.22.7") else "> >"
    names = ("f", "C::g", "non-virtual thunk to C::g")
    lines = "".join(f' (c++)"{name}(T<P<int{wrong})@Base" 0.9\n' for name in names)
    path = write("symbols", HEADER + lines)
    symtool("update", "-f", path, *trees, check=True)
    assert [line for line in read(path).splitlines() if line.endswith(" 0.9")] == [
        " _Z1f1TI1PIJiEEJEE@Base 0.9",
        " _ZN1C1gE1TI1PIJiEEJEE@Base 0.9",
        r' (c++|regex)"^non-virtual thunk to C::g\(T<P<int> ?>\)@Base$" 0.9',
    ]
    assert_passes(path, *trees)


@pytest.mark.parametrize("name", SPELLINGS)
def test_log_of_another_dpkg(shop, name):
    path = write("symbols", f'{HEADER} (c++)"{name}" 1.0\n')
    log = write(
        "log",
        "--- symbols (libdemo1_1.2-1_amd64)\n+++ x\n"
        f"@@ -1,2 +1,3 @@\n {HEADER}+ _Z1f1TI1PIJiEEJEE@Base 1.2-1\n"
        f'- (c++)"{name}" 1.0\n+#MISSING: 1.2-1# (c++)"{name}" 1.0\n',
    )
    assert symtool("check", "-f", path, log).status == 1
    symtool("update", "-f", path, log, check=True)
    assert read(path) == f"{HEADER} _Z1f1TI1PIJiEEJEE@Base 1.0\n"
    assert symtool("check", "-f", path, log).status == 0


def test_lint_on_angle_brackets(shop):
    path = write("symbols", f'{HEADER} (c++)"{SPELLINGS[0]}" 1.0\n')
    assert lint_errors(path) == ["dpkg-specific"] * dpkg_is_at_least("1.22.7")


def test_curver(shop):
    path = write("symbols", f"{HEADER}| #PACKAGE# #CURVER#\n one@Base 1.0 1\n")
    assert verdicts(tree := shop.build(named("one")), path) == (0, 0, 0)
    is_too_old = not dpkg_is_at_least("1.23.4")
    assert ("#CURVER#" in symtool("check", "-f", path, tree).err) == is_too_old
    assert lint_errors(path) == ["dpkg-specific"] * is_too_old


@pytest.mark.parametrize(
    "lines",
    [
        " (ignore-blacklist)__aeabi_x@Base 1\n",
        "* Ignore-Blacklist-Groups: aeabi\n __aeabi_x@Base 1\n",
    ],
)
def test_names_that_dpkg_dropped(shop, lines):
    tree, path = shop.build(named("__aeabi_x")), write("symbols", HEADER + lines)
    fails = dpkg_is_at_least("1.23.0")
    assert verdicts(tree, path) == (fails, fails, fails)
    assert lint_errors(path) == ["deprecated-syntax"] * fails
    symtool("lint", "--fix", path, check=True)
    assert verdicts(tree, path) == (0, 0, 0)
