"""`safe` also promises that no program is installed with a release of the library that fails it."""

import re
import shutil
from pathlib import Path

import pytest
from archive import Archive, build_here
from support import HEADER, functions, read, run, symtool, write

import symtool as api
from symtool.system import limits

FILE = "debian/libdemo1.symbols"
BOTH, ONE = ("int a(void), b(void);", functions("a", "b")), ("int a(void);", functions("a"))
RECORDED = f"{HEADER} a@Base 1.0\n#MISSING: 2.0-1# b@Base 1.0\n"


@pytest.fixture
def archive(shop, monkeypatch):
    return Archive(shop, monkeypatch)


def check(*more):
    return symtool("check", "--for-upload", "--format", "json", *more).json


def rules(*more):
    return {change["rule"] for change in check(*more)["changes"] if change["fails"]}


def add_fields(tree, fields):
    write(Path(tree, "DEBIAN/control"), read(Path(tree, "DEBIAN/control")) + fields)


def lose_b(archive, *more, depends="libdemo1", source="caller", fields=""):
    """The archive has a caller of b(), and this upload drops that function."""
    old = archive.release(*BOTH, "1.0-1")
    add_fields(old[0], fields)
    caller = archive.user("caller", "1-1+b1", "return b();", old)
    control = read(caller.path / "DEBIAN/control").replace("Source: caller", f"Source: {source}")
    write(
        caller.path / "DEBIAN/control", control.replace("Depends: libdemo1", f"Depends: {depends}")
    )
    archive.publish(*old, caller, *more)
    build_here(archive.release(*ONE, "2.0-1"), architectures="amd64 arm64")


def declare_breaks(relation):
    control = re.sub(r"Breaks: .*\n", "", read("debian/control"))
    write("debian/control", control.replace("arm64\n", f"arm64\nBreaks: {relation}\n"))


@pytest.mark.parametrize(
    ("header", "line", "is_too_low"),
    [
        (HEADER, " b@Base 1.0", True),
        (HEADER, " b@Base 1.5", False),
        (f"{HEADER}| libdemo1 (>> 1.9), libdemo1 (<< 2.1)\n", " b@Base 0 1", False),
        (f"{HEADER}| libdemo1 (<< 3)\n", " b@Base 0 1", True),
    ],
)
def test_new_symbol_that_the_previous_release_satisfies(archive, header, line, is_too_low):
    archive.publish(*archive.release(*ONE, "1.0-1"))
    build_here(archive.release(*BOTH, "2.0-1"))
    write(FILE, f"{header} a@Base 1.0\n{line}\n")
    assert rules() == ({"minimum-version-too-low"} if is_too_low else set())
    if header == HEADER:
        symtool("update", "--for-upload", check=True)
        assert (" b@Base 2.0" in read(FILE), check()["verdict"]) == (is_too_low, "safe")


def test_shlibs_version_is_judged_and_the_printed_command_mends_it(archive):
    archive.publish(*archive.release(*ONE, "1.0-1"))
    build_here(archive.release(*BOTH, "2.0-1"))
    write("debian/compat", "13\n")
    run("dh_makeshlibs", "-plibdemo1", "-Vlibdemo1 (>= 1.0)", check=True)
    assert rules() == {"shlibs-version-too-low"}
    (command,) = re.findall(r"(?m)^  (dh_makeshlibs .*)", symtool("check", "--for-upload").out)
    run("sh", "-c", command, check=True)
    assert check()["verdict"] == "safe"


def test_accepted_break_needs_a_new_shlibs_version(archive):
    header, code = "struct s { int %s; }; int f(struct s *);", "int f(struct s *s) { return s->x; }"
    archive.publish(*archive.release(header % "x", code, "1.0-1"))
    build_here(archive.release(header % "w, x", code, "2.0-1"))
    write("debian/libdemo1/DEBIAN/shlibs", "udeb: libdemo 1 x\nlibdemo 1 libdemo1\n")
    key = check()["changes"][0]["causes"][0]["id"]
    symtool("accept", key, "--for-upload", "--reason", "Rebuilt.", check=True)
    assert rules() == {"shlibs-version-too-low"}


def test_breaks_covers_each_architecture_and_binnmu(archive):
    lose_b(archive)
    write(FILE, RECORDED)
    index = read(archive.path / "dists/unstable/main/binary-amd64/Packages")
    other = index.replace("Architecture: amd64", "Architecture: arm64").replace("1-1+b1", "1-1+b2")
    write(archive.path / "dists/unstable/main/binary-arm64/Packages", other)
    (archive.path / "dists/unstable/Release").unlink()
    line = f"deb [trusted=yes arch=amd64,arm64] file:{archive.path} unstable main\n"
    write("etc/sources.list.d/unstable.list", line)
    assert "  Breaks: caller (<= 1-1+b2)\n" in symtool("check", "--for-upload").out
    for relation, expected in (
        ("caller (<= 1-1+b1)", "breaks"),
        ("caller (<= 1-1+b2) [arm64]", "breaks"),
        ("caller (<= 1-1+b2) <stage1>", "breaks"),
        ("caller (<= 1-1+b1) [!arm64], caller (<= 1-1+b2) [arm64]", "safe"),
    ):
        declare_breaks(relation)
        assert check()["verdict"] == expected, relation


def test_accepted_removal_stays_a_break_until_the_line_is_there(archive):
    lose_b(archive)
    symtool("accept", check()["changes"][0]["id"], "--for-upload", "--reason", "r", check=True)
    assert check()["verdict"] == "breaks"
    assert "symtool accept" not in symtool("check", "--for-upload").out
    declare_breaks("caller (<= 1-1+b1)")
    assert check()["verdict"] == "safe"


@pytest.mark.parametrize(
    ("depends", "is_shut_out"),
    [
        ("libdemo1 (<< 1.1)", True),
        ("libdemo1, demo-abi-1", True),
        ("libdemo1, demo-abi-1 | other", False),
        ("libdemo1 (<< 3)", False),
    ],
)
def test_no_breaks_for_what_cannot_be_installed_anyway(archive, depends, is_shut_out):
    lose_b(archive, depends=depends, fields="Provides: demo-abi-1\n")
    write(FILE, RECORDED)
    result = symtool("check", "--for-upload")
    assert ("makes caller uninstallable" in result.out, "Breaks:" in result.out) == (
        is_shut_out,
        not is_shut_out,
    )
    assert result.status == (not is_shut_out)


@pytest.mark.parametrize(("depends", "verdict"), [("(>= 1.0)", "breaks"), ("(= 1.0-1)", "safe")])
def test_package_of_the_same_source_counts_unless_its_version_is_exact(archive, depends, verdict):
    lose_b(archive, depends=f"libdemo1 {depends}", source="demo")
    write(FILE, RECORDED)
    assert (check()["verdict"], check()["uninstallable"]) == (verdict, [])


def test_package_that_imports_nothing_is_not_cleared(archive):
    old = archive.release(*BOTH, "1.0-1")
    archive.publish(*old, archive.package("binding", "1", Source="binding", Depends="libdemo1"))
    build_here(archive.release(*ONE, "2.0-1"))
    write(FILE, f"{HEADER} a@Base 1.0\n b@Base 1.0\n")
    result = symtool("update", "--for-upload", "--accept-removals")
    assert (result.status, "could not be ruled out: binding" in result.out) == (1, True)
    assert rules() == {"removal-not-cleared"}
    symtool("accept", check()["changes"][0]["id"], "--for-upload", "--reason", "r", check=True)
    assert check()["verdict"] == "safe"


def test_first_file_requires_what_a_sibling_imports(archive, shop):
    old = archive.release(ONE[0], functions("a", "inner"), "1.0-1")
    tools = archive.user("tools", "1.0-1", "int inner(void); return inner();", old)
    archive.publish(*old, tools)
    new = archive.release(ONE[0], functions("a", "inner", "newer", "unused"), "2.0-1")
    build_here(new, more="\nPackage: tools\nArchitecture: any\n")
    shutil.copytree(
        archive.user("tools", "2.0-1", "int newer(void); return newer();", new), "debian/tools"
    )
    symtool("init", "--for-upload", check=True)
    assert re.findall(r"\(optional=private\)(\w+)", read(FILE)) == ["unused"]


@pytest.mark.parametrize("more", ["", "Breaks: libdemo1\n"])
def test_renamed_package_needs_replaces_and_the_printed_lines_do(archive, more):
    archive.publish(*archive.release(*ONE, "1.0-1"))
    build_here(archive.release(*ONE, "2.0-1", package="libdemo1a"), more=more)
    assert rules() == {"replaces-missing"}
    fields = re.findall(r"(?m)^  (\w+: libdemo1 .*\n)", symtool("check", "--for-upload").out)
    write("debian/control", read("debian/control").replace("amd64\n", "amd64\n" + "".join(fields)))
    assert check()["verdict"] == "safe"


def test_soname_that_a_renamed_package_drops_is_a_break(archive, shop):
    old = archive.release(*ONE, "1.0-1")
    shutil.copy(util := shop.library(functions("u"), "libutil.so.1"), old[0].library.parent)
    program = shop.program("int u(void); int main(void) { return u(); }", util)
    archive.publish(*old, archive.package("app", "1", program, Source="app", Depends="libdemo1"))
    new = archive.release(*ONE, "2.0-1", package="libdemo1t64")
    add_fields(new[0], "Provides: libdemo1 (= 2.0-1)\nReplaces: libdemo1\nBreaks: libdemo1\n")
    said = symtool("check", "--for-upload", *new).out
    assert "breaks: libutil.so.1" in said and "  Breaks: app (<= 1)\n" in said
    add_fields(new[0], "Depends: libutil1\n")
    assert [gap["remedy"] for gap in check(*new)["unchecked"]] == [
        "give libutil1 and its -dev package too"
    ]


def test_symbol_that_a_new_dependency_has_is_no_break(archive, shop):
    bar = shop.library(functions("b"), "libbar.so.0")
    lose_b(archive, archive.package("libbar0", "1", bar, Source="bar"))
    library = shop.library(functions("a"), flags=("-Wl,--no-as-needed", str(bar)))
    shutil.copy(library, next(Path("debian/libdemo1").rglob("*.so.1")))
    assert rules() == {"symbol-moved"}


def test_private_version_node_may_be_renamed(archive, shop):
    trees = []
    for number, version in enumerate(("1.0-1", "2.0-1")):
        script = f"V1 {{ global: a; local: *; }}; V_PRIVATE_{number} {{ global: inner; }};"
        library = shop.library(functions("a", "inner"), versions=script)
        trees += archive.package("libdemo1", version, library), archive.release(*ONE, version)[1]
    archive.publish(*trees[:2])
    assert check(*trees[2:])["verdict"] == "safe"


def test_report_claims_no_reverse_dependencies_only_after_a_search(archive):
    old = archive.release(*BOTH, "1.0-1")
    archive.publish(*old)
    build_here(archive.release(*ONE, "2.0-1"))
    given = ("check", "--for-upload", "--baseline", old[0], "--baseline", old[1])
    assert "No package in the archive" in symtool(*given).out
    assert "No package in the archive" not in symtool(*given, "--suite", "trixie").out


@pytest.mark.parametrize("is_listed", [False, True])
def test_witness_of_a_loss_links_only_with_the_previous_release(archive, is_listed):
    old = archive.release(*BOTH, "1.0-1")
    archive.publish(*old)
    build_here(new := archive.release(*ONE, "2.0-1"))
    if is_listed:
        write(FILE, f"{HEADER} a@Base 1.0\n b@Base 1.0\n")
    (command,) = re.findall(r"(?m): (symtool witness .*)", symtool("check", "--for-upload").out)
    write("witness.c", run("sh", "-c", command, check=True).out)
    builds = (
        run("gcc", "witness.c", f"-I{dev.path}/usr/include", tree.library)
        for tree, dev in (old, new)
    )
    assert [build.status for build in builds] == [0, 1]
    assert symtool("witness", "0123456789ab", "--for-upload").status == 2


def test_optional_version_node_needs_only_review(archive, shop):
    trees, script = [], "V1 { global: a; local: *; }; EXPERIMENTAL { global: b; c; };"
    for version, names in (("1.0-1", "abc"), ("2.0-1", "ac")):
        library = shop.library(functions(*names), versions=script)
        development = archive.release("int a(void), b(void), c(void);", "", version)[1]
        trees += archive.package("libdemo1", version, library), development
    archive.publish(*trees[:2])
    build_here(trees[2:])
    for tags, expected in (("symver", "breaks"), ("symver|optional", "review")):
        write(FILE, f"{HEADER} (symver)V1 1.0\n ({tags})EXPERIMENTAL 1.0\n")
        assert check()["verdict"] == expected


def test_the_advice_on_too_many_reverse_dependencies_works(archive, monkeypatch):
    lose_b(archive)
    monkeypatch.setattr(limits, "APT_RDEPENDS", 0)
    (gap,) = api.reconcile(None, for_upload=True).unchecked
    monkeypatch.setenv(*gap.remedy.split()[1].split("="))
    result = api.reconcile(None, for_upload=True)
    assert (result.unchecked, [user.package for user in result.affected]) == ([], ["caller"])


def test_low_version_of_a_template_instance_is_only_advice(shop):
    instance = "_ZNSt6vectorIiSaIiEE5clearEv"
    weak = f"__attribute__((weak)) {functions(instance)}"
    old, new = shop.build(functions("a"), "1.0-1"), shop.build(functions("a") + weak)
    write("symbols", f"{HEADER} a@Base 1.0\n {instance}@Base 1.0\n")
    result = symtool("check", "-f", "symbols", "--baseline", old, new, "--format", "json")
    assert (result.status, [c["outcome"] for c in result.json["changes"]]) == (0, ["advice"])


@pytest.mark.parametrize(("content", "verdict"), [(None, "unchecked"), ("text", "breaks")])
def test_library_that_loses_only_its_soname_entry_still_loads(archive, content, verdict):
    archive.publish(*archive.release(*ONE, "1.0-1"))
    library, development = archive.release(*ONE, "2.0-1")
    run("gcc", "-shared", write("a.c", ONE[1]), "-o", library.library, check=True)
    if content:
        write(library.library, content)
    assert check(library, development)["verdict"] == verdict


def test_symbol_that_the_library_now_imports_is_no_break(archive, shop):
    """Its provider is newer than anything in the archive, as the C library often is."""
    lose_b(archive)
    newer = shop.library(functions("b"), "libbar.so.0", versions="BAR_2 { global: b; };")
    library = shop.library("int b(void); int a(void) { return b(); }", flags=(str(newer),))
    shutil.copy(library, next(Path("debian/libdemo1").rglob("*.so.1")))
    assert rules() == {"symbol-moved"}
