"""A clean checkout after a build, Salsa's job, install prefixes, the GitHub Action and Markdown."""

import os
import re
import shutil
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest
from archive import Archive
from support import HEADER, ROOT, functions, read, run, source_package, symtool, write

OLD = "struct msg { int id, tag; }; int get(struct msg *);"
MOVED = "struct msg { int id; long when; int tag; }; int get(struct msg *);"
CODE = "int get(struct msg *m) { return m->tag; }"


def leave_changes(shop, folder, *trees):
    """The .debs and the .changes file, as a build leaves them in that folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    debs = [Path(shutil.move(shop.deb(tree), folder)) for tree in trees]
    version, files = trees[0].version, "".join(f" 0 0 libs optional {deb.name}\n" for deb in debs)
    name = f"demo_{version.rpartition(':')[2]}_{trees[0].arch}.changes"
    return write(Path(folder, name), f"Source: demo\nVersion: {version}\nFiles:\n{files}")


def last_script(path):
    """The last literal block of a YAML file."""
    *_, (_, block) = re.findall(r"(?m)^( +).* \|\n((?:\1 .*\n)+)", read(ROOT / path))
    return textwrap.dedent(block)


class TestCleanCheckout:
    @pytest.fixture(autouse=True)
    def checkout(self, shop):
        os.chdir(write("area/demo/README", "").parent)
        source_package("libdemo1", versions=("1.2-1", "1.0-1"))
        write("debian/libdemo1.symbols", f"{HEADER} a@Base 1.0\n")

    def added(self):
        result = symtool("check", "--format=json").json
        return [change["symbol"] for change in result["changes"]]

    def test_it_takes_each_architecture_of_this_version(self, shop):
        leave_changes(shop, "..", shop.build(functions("a", "older"), "1.0-1"))
        leave_changes(shop, "..", shop.build(functions("a", "b")))
        leave_changes(shop, "..", shop.build(functions("a", "b"), arch="i386"))
        write("../demo_1.2-1_source.changes", "Version: 1.2-1\n")
        taken = "took ../demo_1.2-1_amd64.changes, ../demo_1.2-1_i386.changes."
        assert taken in " ".join(symtool("update").out.split())
        assert read("debian/libdemo1.symbols").endswith(" a@Base 1.0\n b@Base 1.2\n")

    @pytest.mark.parametrize("version", ["1.0-1", "1.2-10", "1:1.2-1"])
    def test_it_never_takes_another_version(self, shop, version):
        leave_changes(shop, "..", shop.build(functions("a"), version))
        write("debian/gbp.conf", "[DEFAULT]\nexport-dir = ../build-area/\n")
        result = symtool("check")
        assert result.status == 2
        assert "no demo_1.2-1_ARCH.changes or .build is in ../ or ../build-area/;" in result.err

    def test_export_directory_of_gbp(self, shop, monkeypatch):
        monkeypatch.setenv("HOME", str(shop.path))
        write(shop.path / ".gbp.conf", "[buildpackage]\nexport-dir = ~/built\n")
        leave_changes(shop, shop.path / "built", shop.build(functions("a", "b")))
        assert self.added() == ["b@Base"]
        write("debian/gbp.conf", "export-dir\n")
        assert "debian/gbp.conf: not a valid gbp configuration" in symtool("check").err

    def test_a_failed_build_replaces_an_earlier_one(self, shop):
        changes = leave_changes(shop, "..", shop.build(functions("a", "b")))
        failed = read(shop.log(shop.build(functions("c")), "debian/libdemo1.symbols"))
        log = write("../demo_1.2-1_amd64.build", failed)
        os.utime(changes, (1000, 1000))
        assert self.added() == ["a@Base", "c@Base"]
        os.utime(log, (0, 0))
        assert self.added() == ["b@Base"]
        write(log, f" dpkg-genchanges --build=binary -O../{changes.name}\n")
        assert self.added() == ["b@Base"]


@pytest.mark.parametrize(("header", "verdict"), [(OLD, "safe"), (MOVED, "breaks")])
def test_salsa_job(shop, monkeypatch, header, verdict):
    archive = Archive(shop, monkeypatch)
    archive.publish(*archive.release(OLD, CODE, "1.0-1"))
    source_package("libdemo1", "libdemo-dev", versions=("1.2-1", "1.0-1"), architecture="amd64")
    built = archive.release(header, CODE, "1.2-1+salsaci+20260105+7")
    folder = leave_changes(shop, "debian/output", *built).parent
    variables = {"WORKING_DIR": str(folder.absolute()), "RELEASE": "unstable"}
    job = run("bash", "-ec", last_script("salsa-ci/symtool.yml"), env=variables)
    assert (job.status, f"\nVerdict: {verdict}." in job.out) == (verdict != "safe", True), job.out
    report = ElementTree.parse(folder / "symtool.xml")
    assert report.find(".//testcase[@name='verdict']/*").text == f"Verdict: {verdict}."


def install(shop, top, header, below="", soname="libdemo.so.1"):
    """The header reads only with the .pc file's flags, which name a place that does not exist."""
    prefix = Path(top, below)
    write(prefix / "include/demo-1/demo/types.h", f"#if DEMO_SHARED\n{header}\n#endif\n")
    write(prefix / "include/demo-1/demo/demo.h", "#include <demo/types.h>\n")
    flags = "Cflags: -I/elsewhere/include/demo-1 -DDEMO_SHARED\n"
    write(prefix / "lib/pkgconfig/demo.pc", flags)
    shutil.copy(shop.library(f"{header}\n{CODE}", soname, flags=("-s",)), prefix / "lib")
    return top


@pytest.mark.parametrize("below", ["", "usr", "usr/local", "opt/demo"])
def test_diff_reads_an_install_prefix(shop, below):
    old, new = install(shop, "old", OLD, below), install(shop, "new", MOVED, below)
    result = symtool("diff", old, new, "--format=json").json
    (cause,) = result["changes"][0]["causes"]
    assert (result["verdict"], cause["subject"], result["unchecked"]) == (
        "breaks",
        "struct msg",
        [],
    )


def test_upstream_may_raise_the_soname_of_its_second_library(shop):
    for top, header, soname in (("old", OLD, "libdemo.so.1"), ("new", MOVED, "libdemo.so.2")):
        install(shop, top, header, soname=soname)
        shutil.copy(shop.library(functions("a"), "libaux.so.1"), Path(top, "lib"))
    rules = {c["rule"] for c in symtool("diff", "old", "new", "--format=json").json["changes"]}
    assert "soname-raised" in rules and "soname-changed" not in rules


@pytest.mark.parametrize(
    ("header", "verdict"), [(OLD, "safe"), (MOVED, "breaks"), (None, "unchecked")]
)
def test_github_action(shop, header, verdict):
    old = install(shop, "-old $(touch injected)", OLD)
    new = install(shop, "new '; touch injected", header or OLD)
    if not header:
        shutil.rmtree(Path(new, "include"))
    Path("symtool/bin").mkdir(parents=True)
    Path("symtool/bin/symtool").symlink_to(shutil.which("symtool"))
    variables = {"RUNNER_TEMP": ".", "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    variables |= {"SYMTOOL_OLD": old, "SYMTOOL_NEW": new, "SYMTOOL_CFLAGS": ""}
    script = last_script("action.yml")
    step = run("bash", "-ec", script, env=variables)
    assert (step.status, read("output")) == (verdict != "safe", f"verdict={verdict}\n"), step.err
    assert read("summary").startswith(f"## Verdict: {verdict}\n")
    assert "${{" not in script and not Path("injected").exists()


def test_markdown_folds_the_witness_under_its_finding(shop):
    old, new = install(shop, "old", OLD), install(shop, "new", MOVED)
    page = symtool("diff", old, new, "--format=markdown").out
    assert re.search(r"(?s)### breaks: `struct msg.*<details>.*```cpp\n.*main.*</details>", page)


def test_markdown_keeps_a_name_inside_its_code(shop):
    name = "lib```<b>@all`.so.1"
    old, new = (shop.library(functions("a", *more), name) for more in (["b"], []))
    page = symtool("diff", "-p", "libdemo1", old, new, "--format=markdown").out
    assert name in page
    outside = re.sub(r"(?s)(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", page)
    assert not re.search("[`<@]", outside), outside
