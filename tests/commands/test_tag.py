"""symtool tag, and update --mark-existing."""

import pytest
from support import HEADER, assert_passes, functions, read, shipped, symtool, write


def tagged(lines, *arguments):
    write("symbols", HEADER + lines)
    symtool("tag", "-f", "symbols", *arguments, check=True)
    return read("symbols").removeprefix(HEADER)


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        (" a@Base 1 # Why.", ("optional", "a"), " (optional)a@Base 1 # Why."),
        (" (optional)a@Base 1", ("(optional=private)", "a"), " (optional=private)a@Base 1"),
        (" (optional=private)a@Base 1", ("optional", "a"), " (optional=private)a@Base 1"),
        (" (optional=private)a@Base 1", ("--remove", "optional", "a"), " a@Base 1"),
        (" (optional=x)a@Base 1", ("--remove", "optional=y", "a"), " (optional=x)a@Base 1"),
        (' (c++)"f()@Base" 1', ("arch=!i386", "_Z1fv"), ' (c++|arch=!i386)"f()@Base" 1'),
        (" ab@Base 1\n b@Base 1", ("optional", "a*"), " (optional)ab@Base 1\n b@Base 1"),
    ],
)
def test_one_line(shop, before, arguments, after):
    assert tagged(f"{before}\n", *arguments) == f"{after}\n"


def test_twins_share_every_tag_but_their_architectures(shop):
    lines = " (arch-bits=32)_Z1fj@Base 1\n (arch-bits=64)_Z1fm@Base 1\n"
    assert tagged(lines, "optional", "_Z1fm") == lines.replace(")", "|optional)")
    assert tagged(lines, "arch=amd64", "_Z1fm") == lines.replace("64)", "64|arch=amd64)")


def test_symbol_under_a_pattern_gets_its_own_line(shop):
    tree = shop.build(functions("p_a", "p_b"))
    pattern = ' (regex)"^p_" 1.0\n'
    before = shipped(tree, write("symbols", HEADER + pattern))
    assert tagged(pattern, "optional", "p_a", "-b", tree) == f"{pattern} (optional)p_a@Base 1.0\n"
    assert shipped(tree, "symbols") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("optional|x", "a"), "is not one tag"),
        (("c++", "a"), "'symtool convert'"),
        (("arch=amd46", "a"), "'amd46' is not a Debian architecture"),
        (("arch-bits=16", "a"), "must be 32 or 64"),
        (("optional", "nothing"), "nothing"),
        (("--remove", "optional", "b"), "inner:1: 'b@Base' gets (optional) from an #include"),
    ],
)
def test_refusals(shop, arguments, message):
    text = f'{HEADER} a@Base 1\n(optional)#include "inner"\n'
    write("symbols", text), write("inner", " b@Base 1\n")
    result = symtool("tag", "-f", "symbols", *arguments)
    assert (result.status, message in result.err, read("symbols")) == (2, True, text)


def test_tag_that_a_build_contradicts_is_refused(shop):
    write("symbols", f"{HEADER} a@Base 1.0\n")
    result = symtool("tag", "-f", "symbols", "arch=i386", "a", "-b", shop.build(functions("a")))
    assert (result.status, "nothing was written" in result.err) == (2, True)


class TestMarkExisting:
    CODE = """
        #include <vector>
        void fill(std::vector<int> &numbers) { numbers.push_back(1); }
    """

    def test_listed_incidental_entries_get_their_tag(self, shop):
        tree = shop.build(self.CODE, cxx=True)
        symtool("init", "-f", "symbols", tree, check=True)
        before = read("symbols")
        symtool("update", "-f", "symbols", "--mark-optional", tree, check=True)
        assert read("symbols") == before
        symtool("update", "-f", "symbols", "--mark-optional", "--mark-existing", tree, check=True)
        marked = [line for line in read("symbols").splitlines() if "(optional=" in line]
        assert marked
        assert all("_ZNSt6vector" in line for line in marked)
        assert_passes("symbols", tree)

    def test_it_needs_a_marking_flag(self, shop):
        write("symbols", f"{HEADER} a@Base 1.0\n")
        result = symtool("update", "-f", "symbols", "--mark-existing", shop.build(functions("a")))
        assert (result.status, "needs --mark-optional" in result.err) == (2, True)
