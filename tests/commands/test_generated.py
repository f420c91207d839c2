"""Symbols files that debian/rules makes from a .in file."""

import os

import pytest
from support import HEADER, assert_passes, functions, read, run, source_package, symtool, write

COPY, SOURCE = "debian/libdemo1.symbols", "debian/libdemo1.symbols.in"
TEXT = f"{HEADER}| libdemo1 (= @DEB_VERSION@)\n a@Base 1.0\n inner@Base @DEB_VERSION_UPSTREAM@ 1\n"


def generate():
    write(
        COPY,
        read(SOURCE).replace("@DEB_VERSION@", "1.2-1").replace("@DEB_VERSION_UPSTREAM@", "1.2"),
    )


@pytest.fixture
def tree(shop):
    source_package("libdemo1")
    write(SOURCE, TEXT)
    return shop.tree(shop.library(functions("a", "b", "inner")), path="debian/libdemo1")


@pytest.mark.parametrize("is_built", [True, False])
@pytest.mark.parametrize("options", [(), ("-f", SOURCE)])
def test_update_edits_the_source_and_keeps_its_placeholders(tree, is_built, options):
    if is_built:
        generate()
    assert f"Wrote {SOURCE}." in symtool("update", *options, check=True).out
    assert read(SOURCE) == TEXT.replace(" inner", " b@Base 1.2\n inner")
    assert os.path.exists(COPY) == is_built
    symtool("check", "--strict", check=True)
    generate()
    assert_passes(COPY, tree)


def test_other_commands_edit_the_source(tree):
    generate()
    symtool("bump", "a", check=True)
    symtool("tag", "optional", "a", check=True)
    assert read(SOURCE) == TEXT.replace(" a@Base 1.0", " (optional)a@Base 1.2")


def test_patch_is_for_the_source(tree):
    run("patch", "-p1", input=symtool("update", "--diff").out.encode(), check=True)
    assert " b@Base 1.2\n" in read(SOURCE)


def test_transition_renames_the_source_and_keeps_its_placeholders(shop):
    source_package("libdemo2")
    text = (
        "libdemo.so.{0} libdemo{0} #MINVER#\n| libdemo{0} (= @DEB_VERSION@)\n"
        " DEMO_{0}@DEMO_{0} @DEB_VERSION_UPSTREAM@\n# Why.\n (optional)a@DEMO_{0} {1}\n"
        " (regex|optional)^inner_ {1}\n"
    )
    write(SOURCE, text.format(1, "1.0"))
    recipe = {"soname": "libdemo.so.2", "versions": "DEMO_2 { global: *; };"}
    symtool(
        "transition",
        shop.build(functions("a", "inner_a"), package="libdemo2", **recipe),
        check=True,
    )
    assert read("debian/libdemo2.symbols.in") == text.format(2, "1.2")
    assert [name for name in os.listdir("debian") if "symbols" in name] == ["libdemo2.symbols.in"]


def test_edited_line_keeps_its_placeholder(tree):
    generate()
    symtool("tag", "optional", "inner", check=True)
    assert read(SOURCE) == TEXT.replace(" inner", " (optional)inner")


def test_edit_to_what_a_placeholder_stands_for_is_printed_instead(tree):
    generate()
    before, result = read(COPY), symtool("bump", "inner", "--minver", "1.2-1")
    assert (result.status, read(SOURCE), read(COPY)) == (2, TEXT, before)
    assert f"{SOURCE}: " in result.err
    assert result.err.endswith("- inner@Base 1.2 1\n+ inner@Base 1.2-1 1\n")


@pytest.mark.parametrize("placeholder", ["@FIRST@", "#FIRST#"])
def test_placeholder_that_only_the_rules_know_needs_a_build(tree, placeholder):
    write(SOURCE, f"{HEADER} a@Base {placeholder}\n")
    result = symtool("update")
    assert (result.status, f"{SOURCE}:2: " in result.err) == (2, True)
    assert "build the package first" in result.err
    write(COPY, f"{HEADER} a@Base 1.0\n")
    symtool("update", check=True)
    assert read(SOURCE) == f"{HEADER} a@Base {placeholder}\n b@Base 1.2\n inner@Base 1.2\n"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("libother1.symbols.in", "libother.so.1 libother1 #MINVER#\n"),
        ("libother1.symbols.i386.in", "libother.so.1 libother1 #MINVER#\n"),
        ("libother1.symbols.in", "libother.so.@SOVERSION@ libother1\n x@Base @FIRST@\n"),
        ("libother1.symbols.in", "# debian/rules writes the header.\n"),
    ],
)
@pytest.mark.parametrize(
    "command",
    [("bump", "a"), ("tag", "optional", "a"), ("update", "--accept-removals", "debian/libdemo1")],
)
def test_include_that_another_packages_source_shares_is_left_alone(shop, name, start, command):
    source_package("libdemo1", "libother1")
    shop.tree(shop.library(functions("b")), path="debian/libdemo1")
    write(COPY, f'{HEADER}#include "common"\n')
    write(f"debian/{name}", f'{start}#include "common"\n')
    common = read(write("debian/common", " a@Base 1.0\n"))
    symtool(*command, "-p", "libdemo1", check=True)
    assert read("debian/common") == common
    assert "a@Base" in read(COPY)


def test_include_of_a_source_is_linted_as_a_part_of_it(shop):
    source_package("libdemo1")
    write(SOURCE, f'{HEADER}#include "common"\n')
    symtool("lint", write("debian/common", " a@Base 1.0\n"), check=True)
