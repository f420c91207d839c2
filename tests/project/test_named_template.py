"""Symbols files as the archive has them: unindented, a whole diff, or a stand-in for another."""

import os
import shutil

import pytest
from support import HEADER, assert_passes, functions, read, run, source_package, symtool, write

import symtool as api
from symtool.project.source import Source

USUAL, NAMED = "debian/libdemo1.symbols", "debian/symbols.linux"
DECOY = "only here so that debhelper runs the check\n\n"
DIFF = f"--- symbols (libdemo1_1.0_amd64)\n+++ new\n@@ -0,0 +1,2 @@\n+{HEADER}+ one@Base 1.0\n"
OVERRIDE = "override_dh_makeshlibs:\n\t"


@pytest.fixture
def tree(shop):
    source_package("libdemo1", "libother1")
    control = read("debian/control").replace("\n", "\nBuild-Depends: debhelper-compat (= 13)\n", 1)
    write("debian/control", control)
    return shop.tree(shop.library(functions("one", "two")), path="debian/libdemo1")


def test_lint_indents_symbols(tree):
    write(USUAL, f"{HEADER}one@Base 1.0\n(optional)two@Base 1.1 # late\n")
    assert symtool("lint").status == 1
    symtool("lint", "--fix", check=True)
    assert read(USUAL) == f"{HEADER} one@Base 1.0\n (optional)two@Base 1.1 # late\n"
    assert_passes(USUAL, tree)


@pytest.mark.parametrize("text", [DIFF, DECOY])
def test_advice_on_a_file_with_no_library_leads_out(tree, text):
    write(USUAL, text)
    for command in ("check", "update", "init"):
        result = symtool(command)
        assert (result.status, read(USUAL)) == (2, text)
        assert f"{USUAL}:1: " in result.err and "and run 'symtool init'" in result.err
    os.remove(USUAL)
    symtool("init", check=True)
    assert_passes(USUAL, tree)


@pytest.mark.parametrize(
    "option",
    ["-Idebian/symbols.$(DEB_HOST_ARCH_OS)", '-c4 -Inone "-I$(CURDIR)/debian/symbols.linux"'],
)
def test_template_that_the_rules_name_is_the_one_that_is_updated(tree, option):
    variables = "include /usr/share/dpkg/architecture.mk\n"
    write("debian/rules", f"{variables}{OVERRIDE}dh_makeshlibs -- {option}\n")
    write(USUAL, DECOY)
    write(NAMED, f"{HEADER} one@Base 1.0\n")
    for system in ("hurd", "kfreebsd") if "OS" in option else ():
        write(f"debian/symbols.{system}", HEADER)
    assert {finding.severity for finding in api.lint()} == {"info"}
    symtool("update", check=True)
    assert (read(USUAL), read(NAMED)) == (DECOY, f"{HEADER} one@Base 1.0\n two@Base 1.2\n")
    shutil.rmtree(tree.path / "DEBIAN")
    run("make", "-f", "debian/rules", "override_dh_makeshlibs", check=True)
    assert read(tree.path / "DEBIAN/symbols") == read(NAMED)


@pytest.mark.parametrize(
    "rules",
    [
        f"{OVERRIDE}dh_makeshlibs -plibother1 -- -I{NAMED}",
        f"{OVERRIDE}dh_makeshlibs -Nlibdemo1 -- -I{NAMED}",
        f"{OVERRIDE}dh_makeshlibs -- -I{NAMED}\n\tdh_makeshlibs -plibdemo1",
        f"{OVERRIDE}dh_makeshlibs -- -Idebian/symbols.$(SYSTEM)",
        f"{OVERRIDE}dh_makeshlibs -- -Idebian/absent",
        f"{OVERRIDE}dh_makeshlibs -- -Idebian/../outside",
        f"{OVERRIDE}cat a b >{NAMED}\n\tdh_makeshlibs -- -I{NAMED}",
        f"{OVERRIDE}if test -e a; then dh_makeshlibs -- -I{NAMED}; fi",
        f"ifdef A\n{OVERRIDE}dh_makeshlibs -- -I{NAMED}\nendif",
    ],
)
def test_option_that_may_not_apply_is_not_followed(tree, rules):
    write("debian/rules", f"{rules}\n")
    for path in (USUAL, NAMED, "outside"):
        write(path, HEADER)
    assert Source().template("libdemo1", "amd64") == USUAL


def test_without_a_usual_file_only_a_direct_call_reads_the_named_one(tree):
    write(NAMED, HEADER)
    write("debian/rules", f"{OVERRIDE}dh_makeshlibs -- -I{NAMED}\n")
    assert Source().template("libdemo1", "amd64") is None
    write("debian/rules", f"binary:\n\tdpkg-gensymbols -plibdemo1 -I{NAMED}\n")
    assert Source().template("libdemo1", "amd64") == NAMED
