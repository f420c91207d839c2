"""Packages whose debian/rules does part of dh_makeshlibs' work, or undoes it."""

import os
import shutil

import pytest
from support import HEADER, changes, functions, read, run, source_package, symtool, write

PATH, FOLDER = "debian/libdemo1.symbols", "usr/lib/x86_64-linux-gnu"
LIBRARY = f"debian/libdemo1/{FOLDER}/libdemo.so.1"
REAL = f"debian/libreal1/{FOLDER}/real/libdemo.so.1"
REMOVED = (1, [("library-removed", "libdemo.so.1")])


def install(shop, path, name="one"):
    write(path, shop.library(functions(name), os.path.basename(path)).read_bytes())


def outcome(*arguments):
    status, reported = changes("check", *arguments)
    return status, list(reported)


@pytest.fixture(autouse=True)
def built(shop):
    source_package("libreal1", "libdemo1")
    control = read("debian/control").replace("\n", "\nBuild-Depends: debhelper-compat (= 13)\n", 1)
    write("debian/control", f"{control}Depends: libreal1\n")
    install(shop, LIBRARY)
    write(PATH, f"{HEADER} one@Base 1.0\n")
    run("dh_makeshlibs", check=True)


class TestLibraryReplacedByASymlink:
    @pytest.fixture(autouse=True)
    def link(self, shop, built):
        install(shop, REAL)
        os.remove(LIBRARY)
        os.symlink("real/libdemo.so.1", LIBRARY)

    def test_is_checked_in_the_package_that_holds_it(self, shop):
        assert outcome() == (0, [])
        install(shop, REAL, "other")
        assert outcome() == (1, [("removed", "one@Base"), ("added", "other@Base")])

    def test_is_said_to_be_unchecked_without_that_package(self):
        assert "it is a symlink into another package" in symtool("check", "debian/libdemo1").out

    def test_is_lost_if_that_package_lacks_it(self):
        os.remove(REAL)
        assert outcome() == REMOVED

    def test_is_lost_if_dpkg_never_saw_it(self):
        shutil.rmtree("debian/libdemo1/DEBIAN")
        assert outcome() == REMOVED

    def test_is_lost_if_the_link_merely_dangles(self):
        os.remove(LIBRARY)
        os.symlink("libdemo.so.1.0", LIBRARY)
        assert outcome("debian/libdemo1") == REMOVED


class TestScriptInPlaceOfMakeshlibs:
    @pytest.fixture(autouse=True)
    def script(self, shop, built):
        write("debian/rules", "%:\n\tdh $@\noverride_dh_makeshlibs:\n\tdebian/shlibs.sh\n")
        install(shop, f"debian/libdemo1/{FOLDER}/libmore.so.1")
        install(shop, f"debian/libdemo1/{FOLDER}/demo/libplugin.so.0")

    def test_its_file_tells_which_libraries_count(self):
        assert outcome() == (0, [])
        os.remove(LIBRARY)
        assert ("library-removed", "libdemo.so.1") in outcome()[1]

    def test_before_it_has_run_every_public_library_counts(self):
        shutil.rmtree("debian/libdemo1/DEBIAN")
        assert outcome() == (0, [("library-added", "libmore.so.1")])

    def test_released_library_that_it_leaves_out_is_said_to_be_unchecked(self):
        result = symtool("check", "--baseline", shutil.copytree("debian/libdemo1", "old"))
        assert "debian/rules keeps it out" in result.out
