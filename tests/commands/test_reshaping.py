"""Packages that are renamed, split or merged while their libraries stay."""

import os
import shutil

import pytest
from support import (
    HEADER,
    assert_passes,
    functions,
    read,
    run,
    shipped,
    source_package,
    symtool,
    write,
)

CORE = f"{HEADER} a@Base 0.9\n"
EXTRA = "# The codec.\nlibextra.so.1 {} #MINVER#\n x@Base 1.0\n# Seeks.\n (optional)y@Base 1.1\n"


def built(shop, package, *libraries):
    return shop.tree(*libraries, package=package, path=f"debian/{package}")


@pytest.fixture
def core(shop):
    return shop.library(functions("a"))


@pytest.fixture
def extra(shop):
    return shop.library(functions("x", "y"), "libextra.so.1")


class TestSplit:
    def test_section_moves_with_its_comments(self, shop, core, extra):
        source_package("libdemo1", "libextra1")
        trees = built(shop, "libdemo1", core), built(shop, "libextra1", extra)
        write("debian/libdemo1.symbols", CORE + EXTRA.format("libdemo1"))
        report = symtool("check")
        assert (report.status, "SONAME" in report.out) == (1, False)
        assert "\nNext: symtool transition\n" in report.out
        symtool("transition", "--keep-versions", check=True)
        assert read("debian/libdemo1.symbols") == CORE
        assert read("debian/libextra1.symbols") == EXTRA.format("libextra1")
        for tree in trees:
            assert_passes(f"debian/{tree.package}.symbols", tree)

    def test_versions_start_again_in_the_new_package(self, shop, core, extra):
        source_package("libdemo1", "libextra1")
        built(shop, "libdemo1", core), built(shop, "libextra1", extra)
        write("debian/libdemo1.symbols", CORE + EXTRA.format("libdemo1"))
        symtool("transition", check=True)
        assert read("debian/libdemo1.symbols") == CORE
        assert " x@Base 1.2\n" in read("debian/libextra1.symbols")

    def test_loss_from_the_moved_library_still_needs_consent(self, shop, core):
        source_package("libdemo1", "libextra1")
        built(shop, "libdemo1", core)
        built(shop, "libextra1", shop.library(functions("y"), "libextra.so.1"))
        write("debian/libdemo1.symbols", CORE + EXTRA.format("libdemo1"))
        assert symtool("transition", "--keep-versions").status == 1
        assert read("debian/libextra1.symbols") == EXTRA.format("libextra1")


def test_merge(shop, core, extra):
    source_package("libdemo1")
    tree = built(shop, "libdemo1", core, extra)
    write("debian/libdemo1.symbols", CORE)
    write("debian/libextra1.symbols", EXTRA.format("libextra1"))
    assert "\nNext: symtool transition\n" in symtool("check").out
    symtool("transition", check=True)
    restarted = EXTRA.format("libdemo1").replace(" 1.0", " 1.2").replace(" 1.1", " 1.2")
    assert read("debian/libdemo1.symbols") == CORE + restarted
    assert not os.path.exists("debian/libextra1.symbols")
    assert_passes("debian/libdemo1.symbols", tree)


def test_opening_comment_stays_once_at_the_top_of_each_file(shop, core, extra):
    source_package("libdemo1")
    built(shop, "libdemo1", core, extra)
    symtool("init", check=True)
    whole = read("debian/libdemo1.symbols")
    opening = whole.partition(HEADER)[0]
    for first in (core, extra):
        shutil.rmtree("debian/libdemo1")
        source_package("libdemo1", "libother1")
        built(shop, "libother1", first), built(shop, "libdemo1", extra if first is core else core)
        symtool("transition", check=True)
        for package in ("libdemo1", "libother1"):
            assert read(f"debian/{package}.symbols").startswith(f"{opening}lib")
        shutil.rmtree("debian/libdemo1"), shutil.rmtree("debian/libother1")
        source_package("libdemo1")
        built(shop, "libdemo1", core, extra)
        symtool("transition", check=True)
        assert read("debian/libdemo1.symbols").count(opening) == 1
        assert not os.path.exists("debian/libother1.symbols")


class TestRename:
    TEXT = "libdemo.so.1 {} #MINVER#\n* Build-Depends-Package: libdemo1-dev\n a@Base {}\n"

    @pytest.mark.parametrize(("options", "minver"), [((), "1.2"), (("--keep-versions",), "0.9")])
    def test_time64_leaves_the_development_package(self, shop, core, options, minver):
        source_package("libdemo1t64", "libdemo1-dev")
        built(shop, "libdemo1t64", core)
        write("debian/libdemo1.symbols", self.TEXT.format("libdemo1", "0.9"))
        symtool("transition", *options, check=True)
        assert read("debian/libdemo1t64.symbols") == self.TEXT.format("libdemo1t64", minver)

    def test_wider_time_t_in_a_log_after_the_rename(self, shop):
        source_package("libdemo1t64", versions=("1.2-1.1", "1.2-1"))
        identity = {"package": "libdemo1t64", "version": "1.2-1.1"}
        trees = [
            shop.build(functions("_Z2atx" if arch == "armhf" else "_Z2atl"), arch=arch, **identity)
            for arch in ("amd64", "i386", "armhf")
        ]
        write("debian/libdemo1.symbols", f"{HEADER} _Z2atl@Base 1.0\n")
        symtool("transition", trees[0], check=True)
        symtool("update", shop.log(trees[2], "debian/libdemo1t64.symbols"), check=True)
        assert_passes("debian/libdemo1t64.symbols", *trees)

    @pytest.mark.parametrize(
        ("package", "provides", "status"),
        [("libdemo1t64", "${t64:Provides}", 1), ("libnew1", "libdemo1", 1), ("libdemo1v5", "x", 0)],
    )
    def test_loss_needs_consent_where_old_programs_get_the_new_package(
        self, shop, core, package, provides, status
    ):
        source_package(package)
        write("debian/control", f"{read('debian/control')}Provides: {provides}\n")
        tree = built(shop, package, core)
        write("debian/libdemo1.symbols", f"{CORE} gone@Base 0.9\n")
        result = symtool("transition")
        path = f"debian/{package}.symbols"
        assert (result.status, " gone@Base" in read(path)) == (status, bool(status))
        if status:
            run("sh", "-c", result.out.splitlines()[-1].partition(": ")[2], check=True)
        assert_passes(path, tree)


def test_new_soname_excuses_no_loss_in_the_package_s_other_library(shop):
    source_package("libdemo1")
    libraries = (shop.library(functions("f"), name) for name in ("libdemo.so.1", "libextra.so.2"))
    built(shop, "libdemo1", *libraries)
    write("debian/libdemo1.symbols", CORE + EXTRA.format("libdemo1"))
    assert symtool("transition").status == 1
    text = read("debian/libdemo1.symbols")
    assert (" a@Base 0.9\n" in text, " x@Base" in text) == (True, False)


def test_each_system_s_file_keeps_its_own_lines(shop):
    source_package("libdemo2")
    built(shop, "libdemo2", shop.library(functions("a"), "libdemo.so.2"))
    write("debian/libdemo1.symbols.linux", f"{CORE} gone@Base 1.0\n")
    write("debian/libdemo1.symbols.hurd", f"{CORE} mach@Base 1.0\n")
    symtool("transition", check=True)
    start = "libdemo.so.2 libdemo2 #MINVER#\n a@Base 1.2\n"
    assert read("debian/libdemo2.symbols.linux") == start
    assert read("debian/libdemo2.symbols.hurd") == f"{start} mach@Base 1.2\n"


def test_included_file_with_a_package_s_kind_of_name_is_passed_over(shop, core, extra):
    source_package("libdemo1", "libextra1")
    built(shop, "libdemo1", core), built(shop, "libextra1", extra)
    write("debian/libdemo1.symbols", f'{HEADER}#include "demo-core.symbols"\n')
    write("debian/demo-core.symbols", " a@Base 0.9\n")
    assert "no symbols file here is for an earlier" in symtool("transition").err


@pytest.mark.parametrize(
    "field", ["Package: libdemo-{0}-dev", "Packages: libdemo-{0}-dev, libx-dev"]
)
def test_development_package_that_carries_a_version_follows(shop, field):
    source_package("libdemo-2-0", "libdemo-2-dev")
    built(shop, "libdemo-2-0", shop.library(functions("a"), "libdemo-2.so.0"))
    text = "libdemo-{0}.so.0 libdemo-{0}-0 #MINVER#\n* Build-Depends-" + f"{field}\n"
    write("debian/libdemo-1-0.symbols", text.format(1))
    symtool("transition", check=True)
    assert read("debian/libdemo-2-0.symbols").startswith(text.format(2))


def test_another_package_follows_an_included_file_to_its_new_name(shop, extra):
    source_package("libdemo2", "libextra1")
    new = built(shop, "libdemo2", shop.library(functions("x"), "libdemo.so.2"))
    other = built(shop, "libextra1", extra)
    include = '#include "libdemo1.symbols.common"\n'
    write("debian/libdemo1.symbols.common", " x@Base 1.0\n")
    write("debian/libdemo1.symbols", HEADER + include)
    write("debian/libextra1.symbols", f"libextra.so.1 libextra1 #MINVER#\n{include} y@Base 1.0\n")
    symtool("transition", check=True)
    assert " x@Base 1.2\n" in shipped(new, "debian/libdemo2.symbols")
    assert " x@Base 1.0\n" in shipped(other, "debian/libextra1.symbols")


class TestPackagesThatShareAFileByASymlink:
    @pytest.fixture(autouse=True)
    def files(self, shop):
        write("debian/libdemo1.symbols", "libdemo.so.1 #PACKAGE# #MINVER#\n a@Base 0.9\n")
        os.symlink("libdemo1.symbols", "debian/lib32demo1.symbols")

    def test_that_is_no_rename(self, shop, core):
        source_package("libdemo1", "lib32demo1")
        built(shop, "libdemo1", core), built(shop, "lib32demo1", core)
        assert "no symbols file here is for an earlier" in symtool("transition").err

    def test_both_get_their_new_names(self, shop):
        source_package("libdemo2", "lib32demo2")
        library = shop.library(functions("a", "b"), "libdemo.so.2")
        trees = [built(shop, package, library) for package in ("libdemo2", "lib32demo2")]
        symtool("transition", check=True)
        assert os.readlink("debian/lib32demo2.symbols") == "libdemo2.symbols"
        assert len(os.listdir("debian")) == 6
        for tree in trees:
            assert_passes(f"debian/{tree.package}.symbols", tree)
