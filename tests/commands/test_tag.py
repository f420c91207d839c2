"""symtool tag, and update --mark-existing."""

from functools import partial

import pytest
from support import HEADER, functions, read, shipped, symtool, write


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
    TEXT = f"{HEADER} inner@Base 1.0\n open_it@Base 1.0\n"

    @pytest.fixture
    def update(self, shop):
        tree = shop.build(functions("inner", "open_it"))
        write("include/demo.h", "int open_it(void);\n")
        write("symbols", self.TEXT)
        return partial(symtool, "update", "-f", "symbols", tree)

    def test_listed_entries_are_tagged_only_with_it(self, update):
        update("--headers", "include", "--mark-private", check=True)
        assert read("symbols") == self.TEXT
        update("--headers", "include", "--mark-private", "--mark-existing", check=True)
        assert read("symbols") == self.TEXT.replace(" inner", " (optional=private)inner")

    @pytest.mark.parametrize(
        ("options", "message"),
        [(("--headers", "include"), "needs --mark-optional"), (("--mark-optional",), "headers")],
    )
    def test_it_needs_a_marking_flag_and_headers(self, update, options, message):
        result = update("--mark-existing", *options)
        assert (result.status, message in result.err, read("symbols")) == (2, True, self.TEXT)


@pytest.mark.parametrize(("tag", "is_warned"), [("optinal", True), ("reviewed", False)])
def test_a_mistyped_tag_draws_a_warning(shop, tag, is_warned):
    write("symbols", f"{HEADER} a@Base 1\n")
    result = symtool("tag", "-f", "symbols", tag, "a", check=True)
    assert ("did you mean 'optional'" in result.err) == is_warned
