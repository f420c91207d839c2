"""Where releases of dpkg differ, every command sides with the one that is installed."""

import pytest
from support import HEADER, dpkg_is_at_least, gensymbols, named, read, symtool, write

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
