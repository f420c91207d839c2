"""symtool sees a package as the real dh_makeshlibs does."""

import os
import shutil

import pytest
from support import HEADER, changelog, changes, functions, read, run, source_package, symtool, write

import symtool as api
from symtool.project.source import Source

PATH = "debian/libdemo1.symbols"
FOLDER = "debian/libdemo1/usr/lib/x86_64-linux-gnu"


@pytest.fixture(autouse=True)
def package(shop):
    source_package("libdemo1")
    control = read("debian/control").replace("\n", "\nBuild-Depends: debhelper-compat (= 13)\n", 1)
    write("debian/control", control)
    install(shop, FOLDER, "libdemo.so.1")


def install(shop, folder, soname):
    write(f"{folder}/{soname}", shop.library(functions("one"), soname).read_bytes())


def found(*baseline):
    result = api.reconcile(None, "debian/libdemo1", baseline=baseline)
    return {(change.kind, change.soname) for change in result.changes}


def test_file_is_the_one_that_dh_makeshlibs_passes():
    names = ["libdemo1.symbols.amd64", "libdemo1.symbols.linux", "libdemo1.symbols", "symbols"]
    for number, name in enumerate([*names, "symbols.amd64"]):
        write(f"debian/{name}", f"{HEADER} one@Base 0.{number}\n")
    for _ in names:
        run("dh_makeshlibs", check=True)
        path = Source().template("libdemo1", "amd64")
        assert read(path) == read("debian/libdemo1/DEBIAN/symbols")
        os.remove(path)
    assert Source().template("libdemo1", "amd64") is None
    write("debian/rules", "binary:\n\tdpkg-gensymbols -plibdemo1\n")
    assert Source().template("libdemo1", "amd64") == "debian/symbols.amd64"


@pytest.mark.parametrize("field", ["Package-Type", "XC-Package-Type"])
def test_udeb_gets_no_file_but_can_be_the_first_package(field):
    udeb = f"\nPackage: libdemo1-udeb\n{field}: udeb\nArchitecture: any\n\nPackage: libdemo1"
    write("debian/control", read("debian/control").replace("\nPackage: libdemo1", udeb))
    write("debian/symbols", f"{HEADER} one@Base 1.0\n")
    run("dh_makeshlibs", check=True)
    assert not os.path.exists("debian/libdemo1/DEBIAN/symbols")
    assert (list(Source().packages), Source().template("libdemo1", "amd64")) == (["libdemo1"], None)


def test_private_library_is_listed_as_the_build_needs(shop):
    install(shop, f"{FOLDER}/demo", "libpriv.so.0")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    assert found() == {("library-added", "libpriv.so.0")}
    os.remove(PATH)
    symtool("init", check=True)
    run("dh_makeshlibs", "--", "-c4", check=True)
    assert found() == set()


@pytest.mark.parametrize(
    "options", ["-Xlibpriv", "-a \\\n\t--exclude=/usr/lib/$(DEB_HOST_MULTIARCH)/demo/ -- -c4"]
)
def test_excluded_library_is_not(shop, options):
    install(shop, f"{FOLDER}/demo", "libpriv.so.0")
    install(shop, "debian/libdemo1/usr/lib/python3/dist-packages", "_demo.so")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    write("debian/rules", f"override_dh_makeshlibs:\n\tdh_makeshlibs {options}\n")
    assert found() == set()


@pytest.mark.parametrize(
    ("options", "is_passed"),
    [("-Xlibmore", False), ("-plibdemo1 -Xlibmore", False), ("-Xlibother", True), ("-X.so", True)],
)
def test_public_library_can_be_excluded_too(shop, options, is_passed):
    install(shop, FOLDER, "libmore.so.1")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    write("debian/rules", f"override_dh_makeshlibs:\n\tdh_makeshlibs {options}\n")
    assert found() == ({("library-added", "libmore.so.1")} if is_passed else set())
    assert bool(run("dh_makeshlibs", *options.split(), "--", "-c4").status) == is_passed


@pytest.mark.parametrize("options", ["-X$(UNKNOWN)", "-plibother1 -Xlibmore"])
def test_exclusion_in_doubt_takes_no_public_library_from_the_check(shop, options):
    install(shop, FOLDER, "libmore.so.1")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    write("debian/rules", f"override_dh_makeshlibs:\n\tdh_makeshlibs {options}\n")
    assert found() == {("library-added", "libmore.so.1")}


@pytest.mark.parametrize("folder", ["usr/lib/usr/lib", "usr/lib/x86_64-linux-gnu/demo", "opt/d"])
def test_library_that_left_the_loaders_directories_is_lost(shop, folder):
    shutil.rmtree(FOLDER)
    install(shop, f"debian/libdemo1/{folder}", "libdemo.so.1")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    status, lost = changes("check")
    assert (status, list(lost)) == (1, [("library-removed", "libdemo.so.1")])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("libdemo1.install", "usr/lib/*/demo/libdemo.so.*\n"),
        ("libdemo1/etc/ld.so.conf.d/demo.conf", "/usr/lib/x86_64-linux-gnu/demo\n"),
    ],
)
def test_private_directory_that_is_meant(shop, name, text):
    shutil.rmtree(FOLDER)
    install(shop, f"{FOLDER}/demo", "libdemo.so.1")
    write(PATH, f"{HEADER} one@Base 1.0\n")
    write(f"debian/{name}", text)
    assert found() == set()


def test_any_library_that_the_baseline_had_in_public_is_lost(shop):
    old = shop.tree(*(shop.library(functions("one"), f"lib{n}.so.1") for n in ("demo", "more")))
    install(shop, f"{FOLDER}/demo", "libmore.so.1")
    write(PATH, f"{HEADER} one@Base 1.0\n{HEADER.replace('libdemo.', 'libmore.')} one@Base 1.0\n")
    assert (found(), found(old)) == (set(), {("library-removed", "libmore.so.1")})


def test_header_that_names_the_former_package():
    write(PATH, "libdemo.so.1 libdemo0 #MINVER#\n one@Base 1.0\n")
    warning = f"{PATH}:1: programs that use libdemo.so.1 would depend on libdemo0"
    assert warning in symtool("check").err


@pytest.mark.parametrize(
    ("version", "suites", "present", "absent"),
    [
        ("1.2-1", ["bookworm-security"], "mipsel", "riscv64"),
        ("1.2-1", ["UNRELEASED", "trixie-backports"], "armel", "mipsel"),
        ("1.2-1", ["unstable", "bookworm"], "loong64", "armel"),
        ("1.2-1", ["noble"], "riscv64", "armel"),
        ("1.2-1ubuntu1", ["UNRELEASED", "unstable"], "riscv64", "loong64"),
    ],
)
def test_released_architectures_follow_the_changelog(version, suites, present, absent):
    write("debian/changelog", "\n".join(changelog(version).replace("unstable", s) for s in suites))
    assert {present, absent} & set(Source().released_architectures) == {present}


def test_an_old_upload_to_unstable_leaves_the_distribution_to_the_system():
    write("debian/changelog", changelog("1.2-1").replace("unstable", "UNRELEASED"))
    of_system = Source().distribution
    write("debian/changelog", changelog("1.2-1").replace("2026", "2023"))
    assert Source().distribution == of_system
