"""Edits to files that serve several architectures. test_layouts.py generates many more."""

from support import (
    HEADER,
    assert_passes,
    functions,
    read,
    shipped,
    source_package,
    symtool,
    write,
)

MAIN, NARROW = "debian/libdemo1.symbols", "debian/libdemo1.symbols.i386"


def builds(shop, wide, narrow):
    source_package("libdemo1")
    return shop.build(functions(*wide)), shop.build(functions(*narrow), arch="i386")


def test_addition_to_a_file_that_another_architecture_includes(shop):
    wide, narrow = builds(shop, ["a", "c"], ["a", "x"])
    write(MAIN, f"{HEADER} a@Base 1.0\n")
    write(NARROW, '#include "libdemo1.symbols"\n x@Base 1.0\n')
    symtool("update", wide, narrow, check=True)
    assert_passes(MAIN, wide)
    assert_passes(NARROW, narrow)


def test_twins_for_a_library_that_only_a_common_file_describes(shop):
    source_package("libdemo1")
    write(f"{MAIN}.common", f"{HEADER} a@Base 1.0\nlibb.so.1 libdemo1 #MINVER#\n b@Base 1.0\n")
    trees = {}
    for path, arch, twin in ((MAIN, "amd64", "_Z4sizem"), (NARROW, "i386", "_Z4sizej")):
        write(path, '#include "libdemo1.symbols.common"\n')
        first = shop.library(functions("a", twin), arch=arch)
        trees[path] = shop.tree(first, shop.library(functions("b"), "libb.so.1", arch), arch=arch)
    symtool("update", *trees.values(), check=True)
    for path, tree in trees.items():
        assert_passes(path, tree)


def test_bump_under_a_pattern_reaches_every_architecture(shop):
    wide, narrow = builds(shop, ["p_a", "p_b"], ["p_a", "p_b", "x"])
    write(MAIN, f'{HEADER} (regex)"^p_" 1.0\n')
    write(NARROW, '#include "libdemo1.symbols"\n x@Base 1.0\n')
    symtool("bump", "p_a", "-b", wide, "-b", narrow, check=True)
    for tree, path in ((wide, MAIN), (narrow, NARROW)):
        assert " p_a@Base 1.2\n p_b@Base 1.0\n" in shipped(tree, path)


def test_bump_raises_the_twins(shop):
    source_package("libdemo1")
    text = f"{HEADER} (arch-bits=32)_Z4sizej@Base 1.0\n (arch-bits=64)_Z4sizem@Base 1.0\n"
    write(MAIN, text)
    symtool("bump", "size(unsigned long)", check=True)
    assert read(MAIN) == text.replace(" 1.0", " 1.2")


def test_bump_of_what_may_be_a_pattern_s_only_symbol(shop):
    source_package("libdemo1")
    write(MAIN, f'{HEADER} a@Base 1.0\n (regex)"^p_" 1.0\n')
    symtool("bump", "p_a@Base", check=True)
    assert_passes(MAIN, shop.build(functions("a", "p_a")))


def test_pruning_revives_no_line_that_a_placeholder_shadows(shop):
    source_package("libdemo1")
    write(MAIN, f"{HEADER} _Z1fm@Base 0.5\n (subst)_Z1f{{size_t}}@Base 1.0\n a@Base 1.0\n")
    tree = shop.build(functions("a"))
    symtool("update", "--accept-removals", "--prune", tree, check=True)
    symtool("check", tree, check=True)


def test_history_of_two_different_builds_of_one_version(shop):
    source_package("libdemo1")
    result = symtool("history", shop.build(functions("a")), shop.build(functions("a", "b")))
    assert (result.status, "are different builds" in result.err) == (2, True)
