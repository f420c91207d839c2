"""The dh addon and the plain recipes, through real package builds."""

import os
import re
from pathlib import Path

import pytest
from support import HEADER, ROOT, changes, functions, read, run, symtool, write

ADDON = {"PERL5LIB": str(ROOT / "symtool/debhelper/share/perl5")}
DEMO = "debian/libdemo1.symbols"


def build(*options, dh="--with symtool", rules=""):
    """The status, and the log with both streams in order."""
    if dh is not None:
        write("debian/rules", f"#!/usr/bin/make -f\n%:\n\tdh $@ {dh}\n{rules}")
    script = 'exec dpkg-buildpackage -b --no-sign -d "$@" 2>&1'
    env = {**ADDON, "DEB_BUILD_OPTIONS": "noautodbgsym"}
    return run("sh", "-c", script, "sh", *options, env=env)[:2]


def shipped_file():
    return read("debian/libdemo1/DEBIAN/symbols")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def recipe(heading):
    section = read(ROOT / "docs/building.md").partition(heading)[2]
    return re.search(r"```make\n(.*?)```", section, re.S)[1]


def test_build_dependency_is_the_whole_set_up(shop):
    shop.enter_sample("libdemo-1.1")
    assert build(dh="")[0] == 0
    expected = shipped_file()
    run("debian/rules", "clean", check=True)
    write("debian/control", read("debian/control").replace("(= 13)", "(= 13), dh-sequence-symtool"))
    before = snapshot()
    status, log = build(dh="")
    assert (status, shipped_file()) == (0, expected)
    assert "symtool: Next: symtool update debian/libdemo1\n" in log
    run("debian/rules", "clean", env=ADDON, check=True)
    assert snapshot() == before


@pytest.mark.parametrize(
    "addons", ["symtool", "symtool,pkgkde_symbolshelper", "pkgkde_symbolshelper,symtool"]
)
def test_failing_build_tells_how_to_mend_it(shop, addons):
    shop.enter_sample("libdemo-1.2")
    status, log = build(dh=f"--with {addons}")
    assert status != 0
    assert "+#MISSING: 1.2-1# demo_legacy@Base 1.0\n" in log
    assert f"symtool:   - demo_legacy@Base  {DEMO}:5\n" in log
    found = changes("check", write(shop.path / "log", log))[1]
    assert set(found) == {("removed", "demo_legacy@Base"), ("added", "demo_seek@Base")}
    run("sh", "-c", re.search(r"To go ahead with the removal: (.*)", log)[1], check=True)
    status, log = build(dh=f"--with {addons}")
    assert (status, "symtool: " in log) == (0, False)
    assert changes("check", write(shop.path / "log", log)) == (0, {})


def test_override_target_with_a_check_level(shop):
    shop.enter_sample("libdemo-1.1")
    status, log = build(rules="override_dh_makeshlibs:\n\tdh_makeshlibs -- -c4\n")
    assert (status != 0, "symtool-gensymbols: error: some new symbols" in log) == (True, True)


def test_cross_build(shop):
    shop.enter_sample("libshapes-1.1")
    # The cross toolchain's libraries are not installed as Debian packages of that architecture.
    rules = "override_dh_shlibdeps:\n"
    assert build("-aarmhf", rules=rules)[0] != 0
    symtool("update", "--accept-removals", check=True)
    assert build("-aarmhf", rules=rules)[0] == 0
    assert " _ZN6shapes6Canvas7reserveEj@Base 1.0\n" in read("debian/libshapes1/DEBIAN/symbols")


def test_warnings_where_dpkg_is_silent(shop):
    shop.enter_sample("libdemo-1.0")
    write(DEMO, read(DEMO) + " demo_vanished@Base 1.0-1\n")
    write("debian/libdemo0.symbols", "libold.so.0 libdemo0 #MINVER#\n")
    write(
        "debian/control",
        read("debian/control")
        + "\nPackage: libextra1\nArchitecture: any\nDescription: more\n more\n",
    )
    write("debian/libextra1.install", "libextra.so.1 usr/lib\n")
    write("libextra.so.1", shop.library("int extra;", "libextra.so.1").read_bytes())
    status, log = build()
    assert status == 0
    assert "warning: 'demo_vanished@Base' is gone, but dpkg passes it" in log
    assert "warning: debian/libdemo0.symbols is named after no package" in log
    assert "warning: libextra1 has libextra.so.1 but no symbols file" in log


def test_programs_get_the_right_depends(shop):
    shop.enter_sample("libdemo-1.1")
    write(DEMO, read(DEMO) + " demo_read@Base 1.1\n")
    assert build()[0] == 0
    run(
        "dpkg-deb", "-R", shop.path / "libdemo1_1.1-1_amd64.deb", shop.path / "unpacked", check=True
    )
    library = next(shop.path.glob("unpacked/usr/lib/*/libdemo.so.1"))
    for function, minver in (("demo_close", "1.0"), ("demo_read", "1.1")):
        program = shop.program(
            f"int {function}(int); int main(void) {{ return {function}(3); }}", library
        )
        result = run("dpkg-shlibdeps", "-O", f"-S{shop.path}/unpacked", program, check=True)
        assert f"libdemo1 (>= {minver})" in result.out


@pytest.mark.parametrize(("release", "passes"), [("1.1", True), ("1.2", False)])
class TestWithoutTheAddon:
    def test_check_before_dh_makeshlibs(self, shop, release, passes):
        shop.enter_sample(f"libdemo-{release}")
        status, log = build(dh="", rules=recipe("## Without the addon"))
        assert (status == 0, " in libdemo.so.1 " in log) == (passes, True)

    def test_rules_file_with_no_dh(self, shop, release, passes):
        shop.enter_sample(f"libdemo-{release}")
        write("debian/rules", "#!/usr/bin/make -f\n" + recipe("## Without dh"))
        assert (build(dh=None)[0] == 0) == passes
        assert os.path.exists(shop.path / f"libdemo1_{release}-1_amd64.deb") == passes
        assert " demo_open@Base 1.0\n" in shipped_file()


def test_advice_repeats_none_of_the_drop_ins_work(shop):
    """Perl compiles and runs a regex, so its starts count the readings and the matches."""
    tree = shop.build(functions("one", "two"))
    path = write(
        "symbols", f'{HEADER} (regex)"^one@" 1.0\n (regex|optional)"^gone@" 1.0\n two@Base 1.0\n'
    )
    command = ("symtool-gensymbols", "-plibdemo1", "-v1.2-1", f"-P{tree.path}", f"-I{path}", "-Oo")
    counts = []
    for advice in ("", "1"):
        trace = ("strace", "-f", "-otrace", "-etrace=execve,openat")
        said = run(*trace, *command, env={"SYMTOOL_ADVICE": advice}, check=True).out
        counts.append([read("trace").count(name) for name in ('"/usr/bin/perl"', "libdemo.so.1")])
    assert "symtool: " in said
    assert counts[0] == counts[1]
