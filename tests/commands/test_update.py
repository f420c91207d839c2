"""check and update on one architecture."""

import os
import random
from pathlib import Path

import pytest
from support import (
    HEADER,
    SAMPLES,
    assert_passes,
    changes,
    functions,
    gensymbols,
    named,
    read,
    run,
    source_package,
    symtool,
    write,
)

from symtool.model.version import minimum_version

CXX = "namespace n { struct A { A(); ~A(); void f(int); }; A::A() {} A::~A() {} void A::f(int) {} }"


def update(text, tree, *flags, status=0):
    """The file after update. A second run must leave it alone, and dpkg must then agree."""
    result = symtool("update", "-f", write("symbols", text), *flags, tree)
    assert result.status == status, result.out + result.err
    updated = read("symbols")
    assert symtool("update", "-f", "symbols", *flags, tree).status == status
    assert read("symbols") == updated
    if not status:
        assert_passes("symbols", tree)
    return updated


@pytest.mark.parametrize(
    ("version", "uploads", "expected"),
    [
        ("1:2.3-1", [], "1:2.3"),
        ("2.3", ["2.2"], "2.3"),
        ("2.3-4", ["2.3-4", "2.2-1"], "2.3"),
        ("2.3-4", ["2.3-4", "2.3-3"], "2.3-4~"),
        ("2.3-4~bpo12+1", ["2.3-4~bpo12+1", "2.3-4", "2.3-3"], "2.3-4~"),
        ("2.3-4+salsaci", ["2.3-4+salsaci", "2.3-4", "2.3-3"], "2.3-4~"),
        ("2.3-1~bpo12+1", ["2.3-1~bpo12+1", "2.3-1"], "2.3"),
        ("2.3-1+b1", ["2.3-1"], "2.3"),
        ("2.3-1ubuntu1", ["2.3-1"], "2.3-1ubuntu1~"),
        ("2.3-rc-1", [], "2.3-rc-0~"),
    ],
)
def test_minimum_version_rule(version, uploads, expected):
    assert minimum_version(version, uploads) == expected
    run("dpkg", "--compare-versions", expected, "le", version, check=True)


def test_changes_only_the_lines_it_must(shop):
    text = f"# Top.\n{HEADER}\n# About b.\n\tb@Base\t1.0\n# About d.\n d@Base 1.0 # here\n\n# End."
    expected = text.replace("\n\n# About b", "\n a@Base 1.2\n\n# About b").replace(
        "\n# About d", "\n c@Base 1.2\n# About d"
    )
    assert update(text, shop.build(functions(*"abcde"))) == expected.replace(
        "here\n", "here\n e@Base 1.2\n"
    )


def test_unsorted_file_grows_at_its_end(shop):
    text = f"{HEADER} d@Base 1.0\n c@Base 1.0\n a@Base 1.1"
    assert update(text, shop.build(functions(*"abcd"))) == f"{text}\n b@Base 1.2\n"


def test_crlf_mode_and_symlink_survive(shop):
    target = write("real/file", f"{HEADER} a@Base 1.0\n".replace("\n", "\r\n"))
    target.chmod(0o640)
    Path("symbols").symlink_to(target)
    assert symtool("update", "-f", "symbols", shop.build(functions("a", "b"))).status == 0
    assert read(target).endswith(" a@Base 1.0\r\n b@Base 1.2\r\n")
    assert (Path("symbols").is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert os.listdir("real") == ["file"]


def test_removal_needs_consent(shop):
    text, tree = f"{HEADER} a@Base 1.0\n gone@Base 1.0 # why\n", shop.build(functions("a", "b"))
    grown = text.replace(" gone", " b@Base 1.2\n gone")
    assert update(text, tree, status=1) == grown
    assert update(text, tree, "--accept-removals") == grown.replace(
        " gone", "#MISSING: 1.2-1# gone"
    )
    assert (
        update(text, tree, "--accept-removals", "--prune") == f"{HEADER} a@Base 1.0\n b@Base 1.2\n"
    )
    assert symtool("update", "--prune", "-f", "symbols", tree).status == 2


def test_lost_optional_entry_is_reported_and_left(shop):
    text, tree = f"{HEADER} a@Base 1.0\n (optional)gone@Base 1.0\n", shop.build(functions("a"))
    assert update(text, tree) == text
    status, found = changes("check", "--strict", "-f", "symbols", tree)
    assert (status, list(found)) == (0, [("removed", "gone@Base")])


def test_symbol_that_returns_is_bumped(shop):
    text = f"{HEADER}#MISSING: 1.1# a@Base 1.0\n#MISSING: 1.1# (optional)b@Base 1.0\n"
    tree = shop.build(functions("a", "b"))
    assert (
        changes("check", "-f", write("symbols", text), tree)[1]["bump", "a@Base"]["minver"] == "1.2"
    )
    assert symtool("check", "--strict", "-f", "symbols", tree).status == 1
    assert update(text, tree) == f"{HEADER} a@Base 1.2\n (optional)b@Base 1.0\n"


def test_pruning_does_not_revive_a_shadowed_line(shop):
    text = f"{HEADER} a@Base 1.0\n gone@Base 0.5\n gone@Base 1.0\n"
    assert "#MISSING" in update(text, shop.build(functions("a")), "--accept-removals", "--prune")


def test_repeats_of_a_line_change_with_it(shop):
    line, start = ' (c++)"n::B::B()@Base" 1.0\n', f"{HEADER} a@Base 1.0\n"
    tree = shop.build(functions("a"))
    assert update(start + line * 2, tree, "--accept-removals", "--prune") == start
    marked = update(start + line * 2, tree, "--accept-removals")
    assert marked == start + f"#MISSING: 1.2-1#{line}" * 2
    symtool("bump", "-v", "2-1", "-f", write("twice", start + line * 2), "n::B::B", check=True)
    assert read("twice") == start + line.replace("1.0", "2") * 2


def test_repeated_regex_is_no_loss(shop):
    text = HEADER + ' (regex)"^a@" 1.0\n' * 2
    assert update(text, shop.build(functions("a"))) == text


def test_package_that_was_not_built_is_named(shop):
    source_package("libdemo1", "libmore1")
    for package in ("libdemo1", "libmore1"):
        write(f"debian/{package}.symbols", f"{HEADER} a@Base 1.0\n")
    shop.tree(shop.library(functions("a")), path="debian/libdemo1")
    assert "unchecked: libmore1\n" in symtool("check", check=True).out


class TestBlindSpots:
    def test_loss_hidden_by_the_version(self, shop):
        tree, template = (
            shop.build(functions("a")),
            write("symbols", f"{HEADER} a@Base 1\n b@Base 1.2-1\n"),
        )
        assert_passes(template, tree)
        status, found = changes("check", "-f", template, tree)
        assert (status, found["removed", "b@Base"]["line"]) == (1, 3)

    def test_high_version_is_not_lowered(self, shop):
        text, tree = f"{HEADER} a@Base 2.0\n", shop.build(functions("a"))
        assert update(text, tree) == text
        assert "symbols:2: 1 minimum version above" in symtool("check", "-f", "symbols", tree).err

    @pytest.mark.parametrize(
        ("tags", "widened"),
        [
            ("arch=i386 s390x", "(arch=amd64 i386 s390x)"),
            ("arch=!amd64 !armhf", "(arch=!armhf)"),
            ("optional|arch=!amd64", "(optional)"),
        ],
    )
    def test_arch_tag_is_widened_and_not_dropped(self, shop, tags, widened):
        updated = update(f"{HEADER} ({tags})a@Base 1.0\n", shop.build(functions("a")))
        assert updated == f"{HEADER} {widened}a@Base 1.0\n"

    @pytest.mark.parametrize("name", ["libdemo1", "libdemo2"])
    def test_soname_change(self, shop, name):
        source_package("libdemo2")
        path = write(f"debian/{name}.symbols", f"{HEADER} a@Base 1.0\n")
        shop.tree(
            shop.library(functions("a"), "libdemo.so.2"), package="libdemo2", path="debian/libdemo2"
        )
        status, found = changes("check")
        assert (status, set(found)) == (
            1,
            {("library-removed", "libdemo.so.1"), ("library-added", "libdemo.so.2")},
        )
        result = symtool("update", "--accept-removals")
        assert (result.status, "Next: symtool transition" in result.out) == (1, True)
        assert read(path) == f"{HEADER} a@Base 1.0\n"


def test_edits_land_in_the_file_that_holds_the_line(shop):
    write("parts/common", " a@Base 1.0\n c@Base 1.0\n gone@Base 1.0\n")
    write("parts/wide", " wide@Base 1.0\n")
    text = f'{HEADER}#include "parts/common"\n(arch-bits=64)#include "parts/wide"\n'
    assert (
        update(text, shop.build(functions("a", "b", "c", "wide", "wider")), "--accept-removals")
        == text
    )
    assert read("parts/common") == (
        " a@Base 1.0\n b@Base 1.2\n c@Base 1.0\n#MISSING: 1.2-1# gone@Base 1.0\n wider@Base 1.2\n"
    )


def test_line_that_two_packages_share_changes_for_the_one_that_lost_it(shop):
    source_package("liba1", "libb1")
    common = write("debian/common", " both@Base 1.0\n half@Base 1.0\n")
    for name, exports in (("a", ["both", "half"]), ("b", ["both", "own"])):
        write(
            f"debian/lib{name}1.symbols", f'lib{name}.so.1 lib{name}1 #MINVER#\n#include "common"\n'
        )
        library = shop.library(functions(*exports), f"lib{name}.so.1")
        shop.tree(library, package=f"lib{name}1", path=f"debian/lib{name}1")
    assert symtool("update").status == 1
    assert read("debian/libb1.symbols").endswith('"common"\n own@Base 1.2\n')
    symtool("update", "--accept-removals", check=True)
    assert read("debian/libb1.symbols").endswith("#MISSING: 1.2-1# half@Base 1.0\n")
    assert symtool("check", "--strict").status == 0
    assert read(common) == " both@Base 1.0\n half@Base 1.0\n"


def test_libraries_come_and_go(shop):
    write("old", " x@Base 1.0\n")
    text = (
        f"{HEADER}* Build-Depends-Package: d-dev\n a@Base 1.0\n"
        f'libold.so.1 libdemo1 #MINVER#\n#include "old"\n y@Base 1.0\n'
    )
    tree = shop.tree(shop.library(functions("a")), shop.library(functions("n"), "libnew.so.1"))
    new = "libnew.so.1 libdemo1 #MINVER#\n* Build-Depends-Package: d-dev\n n@Base 1.2\n"
    assert update(text, tree, status=1) == text + new
    assert "\n#libold.so.1" in update(text, tree, "--accept-removals")
    assert update(text, tree, "--accept-removals", "--prune") == text.partition("libold")[0] + new


def test_development_package_is_no_evidence_of_a_loss(shop):
    write("symbols", f"{HEADER} a@Base 1.0\n")
    headers, library = shop.deb(shop.tree(package="libdemo-dev")), shop.library(functions("a"))
    assert symtool("update", "--accept-removals", "-f", "symbols", headers).status == 2
    for options in ((), ("-p", "libdemo1")):
        assert changes("check", "-f", "symbols", *options, headers, library) == (0, {})


def test_bare_library_says_nothing_of_the_others(shop):
    write("symbols", f"{HEADER} a@Base 1.0\nlibother.so.1 libdemo1 #MINVER#\n x@Base 1.0\n")
    library = shop.library(functions("a", "b"))
    status, found = changes("check", "-f", "symbols", library)
    assert (status, [(*key, c["minver"]) for key, c in found.items()]) == (
        0,
        [("added", "b@Base", None)],
    )
    assert "-v" in symtool("update", "-f", "symbols", library).err
    assert symtool("update", "-f", "symbols", "--minver", "3~", library).status == 0
    assert " b@Base 3~\n" in read("symbols")


def test_demangled_file_gets_one_demangled_line_per_name(shop):
    text = f'{HEADER} (c++)"n::A::f(int)@Base" 1.0\n'
    lines = ['"n::A::A()@Base" 1.2', '"n::A::f(int)@Base" 1.0', '"n::A::~A()@Base" 1.2']
    assert update(text, shop.build(CXX, cxx=True)) == HEADER + "".join(
        f" (c++){x}\n" for x in lines
    )


def test_name_that_looks_like_syntax_stays_a_name(shop):
    tree = shop.build(named("(optional)c", "#d", "|e"))
    assert symtool("update", "-f", write("symbols", HEADER), tree).status == 0
    assert changes("check", "--strict", "-f", "symbols", tree) == (0, {})
    assert gensymbols(tree, "symbols").out == ""


@pytest.mark.parametrize("tool", [("patch", "-p1"), ("git", "apply")])
def test_diff_is_a_patch(shop, tool):
    write("debian/my parts", " a@Base 1.0\n gone@Base 1.0")
    text = f'{HEADER}# \udce9\n#include "my parts"\n x@Base 1.0'
    arguments = (
        "--accept-removals",
        "-f",
        write("debian/symbols", text),
        shop.build(functions(*"axy")),
    )
    patch = symtool("update", "--diff", *arguments).out
    assert read("debian/symbols") == text
    run(*tool, input=patch.encode("utf-8", "surrogateescape"), check=True)
    assert read("debian/symbols") == f"{text}\n y@Base 1.2\n"
    assert symtool("update", "--diff", *arguments)[:2] == (0, "")


def test_outside_a_source_package_the_shipped_file_is_checked(shop):
    tree = shop.build(functions("a", "_fbss"))
    write(tree.path / "DEBIAN/symbols", f"{HEADER} _fbss@Base 1.0\n a@Base 1.0\n gone@Base 1.0\n")
    deb = shop.deb(tree)
    status, found = changes("check", deb)
    assert (status, [c["file"] for c in found.values()]) == (1, [f"{deb}:DEBIAN/symbols"])
    assert "symtool update" not in symtool("check", deb).out
    assert "inside a .deb" in symtool("update", "--accept-removals", deb).err


def test_real_file_is_restored_in_place(shop):
    lines = read(SAMPLES / "libdnnl2.symbols").splitlines(keepends=True)
    source = named(*(line.split()[0].removesuffix("@Base") for line in lines[1:]))
    tree = shop.build(source, "2.6.3-1", package="libdnnl2", soname="libdnnl.so.2")
    assert changes("check", "--strict", "-f", SAMPLES / "libdnnl2.symbols", tree) == (0, {})
    dropped = {1, len(lines) - 1, *random.Random(1).sample(range(1, len(lines)), 30)}
    damaged = (
        "".join(line for row, line in enumerate(lines) if row not in dropped)
        + " invented@Base 2.0\n"
    )
    expected = {("added", lines[row].split()[0]) for row in dropped} | {
        ("removed", "invented@Base")
    }
    assert set(changes("check", "-f", write("symbols", damaged), tree)[1]) == expected
    restored = [
        f" {line.split()[0]} 2.6.3\n" if row in dropped else line for row, line in enumerate(lines)
    ]
    assert update(damaged, tree, "--accept-removals", "--prune") == "".join(restored)
