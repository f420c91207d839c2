"""audit and releases from apt, on a local archive."""

import os
import shlex
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from archive import Archive
from support import Workshop, read, run, symtool, write

import symtool as api
from symtool.scanner.package import may_hold_headers
from symtool.system import isolation

OLD = "struct msg { int id, tag; }; int get(struct msg *);"
MOVED = "struct msg { int id; long when; int tag; }; int get(struct msg *);"
CODE = "int get(struct msg *m) { return m->tag; }"
SUITES = ("bookworm", "bookworm-security")
AUDIT = ("audit", *SUITES, "--no-predict")
VERDICTS = {"moved": "breaks", "damaged": "unchecked", "lost": "unchecked", "fine": "safe"}
VERDICTS |= {"renamed": "safe"}


@pytest.fixture(scope="module", autouse=True)
def archive(tmp_path_factory, compiled):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("audit"))
        archive = Archive(shop := Workshop(folder, compiled), patch)
        same = archive.source("same", "1.0-1", OLD, CODE)
        old = {name: archive.source(name, "1.0-1", OLD, CODE) for name in VERDICTS}
        headers = dict.fromkeys(VERDICTS, OLD) | {"moved": MOVED}
        new = {name: archive.source(name, "1.0-2", headers[name], CODE) for name in VERDICTS}
        old["overtaken"] = archive.source("overtaken", "1.0-3", OLD, CODE)
        new["overtaken"] = archive.source("overtaken", "1.0-2", MOVED, CODE)
        for side, version in ((old, "1.0-1"), (new, "1.0-2")):
            side["plugin"] = [archive.package("plugin", version, Source="plugin", Section="libs")]
        # One source has only a new library, and one has gained a package.
        other = shop.library("int other(void) { return 0; }", "libother.so.2", flags=("-s",))
        new["renamed"] = [archive.package("libother2", "1.0-2", other, Source="renamed")]
        added = shop.library("int added(void) { return 0; }", "libadded.so.1", flags=("-s",))
        new["fine"] += (archive.package("libadded1", "1.0-2", added, Source="fine"),)
        write(new["damaged"][0].library, new["damaged"][0].library.read_bytes()[:200])
        for control in (tree.path / "DEBIAN/control" for tree in new["fine"]):
            write(control, read(control).replace("Maintainer: m", "Maintainer: Fine Team"))
        for suite, side in zip(SUITES, (old, new), strict=True):
            archive.publish(*same, *(t for trees in side.values() for t in trees), suite=suite)
        next(shop.path.glob("archive/pool/*-security/main/liblost1_*")).unlink()
        yield archive


def verdicts(*words):
    return {s["source"]: s["verdict"] for s in symtool(*words, "--format=json").json["sources"]}


class TestAudit:
    def test_a_damaged_package_or_failed_download_stops_nothing_else(self):
        result = symtool(*AUDIT, "--format=json")
        sources = {source["source"]: source for source in result.json["sources"]}
        assert [(name, s["verdict"]) for name, s in sources.items()] == list(VERDICTS.items())
        assert (result.status, result.json["verdict"]) == (1, "breaks")
        assert result.json["counts"] == {"breaks": 1, "review": 0, "unchecked": 2, "safe": 2}
        assert "libdamaged.so.1" in sources["damaged"]["unchecked"][0]["reason"]
        assert "apt-get failed" in sources["lost"]["unchecked"][0]["reason"]
        moved = sources["moved"]
        assert (moved["previous_version"], moved["version"]) == ("1.0-1", "1.0-2")
        checked = run(*shlex.split(moved["command"]), "--format=json").json
        assert (checked["verdict"], checked["changes"]) == ("breaks", moved["changes"])

    def test_shards_add_up(self):
        first, second = (verdicts(*AUDIT, f"--shard={k}/2") for k in (1, 2))
        assert first and second and not first.keys() & second.keys()
        assert first | second == VERDICTS

    def test_only_safe_sources_exit_with_0(self):
        result = symtool("audit", *SUITES, "--maintainer", "fine team", "--format=json")
        (source,) = result.json["sources"]
        assert (result.status, source["source"]) == (0, "fine")
        assert "--no-predict" not in source["command"]
        assert symtool(*AUDIT, "damaged").status == 1

    def test_formats(self):
        text = symtool(*AUDIT, "moved", "fine").out.splitlines()
        assert text[0].endswith("on amd64: 1 breaks, 0 review, 0 unchecked, 1 safe.")
        assert text[2].startswith("breaks: moved 1.0-1 -> 1.0-2: 1 ")
        assert text[3].startswith("  symtool check --for-upload")
        assert text[4:] == ["", "Verdict: breaks."]
        cases = ElementTree.fromstring(symtool(*AUDIT, "moved", "fine", "--format=junit").out)
        failed = {c.get("name"): c.find("failure") is not None for c in cases.iter("testcase")}
        assert failed == {"moved": True, "fine": False, "verdict": True}
        page = symtool(*AUDIT, "moved", "--format=markdown").out
        assert page.startswith("## Verdict: breaks\n") and "<details>" in page
        annotations = symtool(*AUDIT, "damaged", "--format=github").out
        assert annotations.endswith("::error title=verdict::Verdict: unchecked.\n")

    def test_only_an_interrupted_run_leaves_its_results_to_the_next(self):
        def first_count(interrupt=False):
            counts = []

            def on_progress(task, done, total):
                counts.extend([done] if task == "Checking sources" else [])
                if interrupt and counts[-1:] == [1]:
                    raise KeyboardInterrupt

            audit = api.audit(*SUITES, ["fine", "moved"], predict=False, on_progress=on_progress)
            assert [one.result.verdict for one in audit.sources] == ["breaks", "safe"]
            return counts[0]

        with pytest.raises(KeyboardInterrupt):
            first_count(interrupt=True)
        assert (first_count(), first_count()) == (1, 0)

    def test_it_keeps_within_the_limit_of_the_cache(self, tmp_path):
        small = {"XDG_CACHE_HOME": str(tmp_path), "SYMTOOL_CACHE_MIB": "0"}
        assert symtool(*AUDIT, "fine", "plugin", env=small).status == 0
        assert list(tmp_path.glob("symtool/apt/*/*")) == []

    @pytest.mark.parametrize(
        ("words", "message"),
        [
            ("bookworm trixie", "they have bookworm, bookworm-security"),
            ("bookworm bookworm", "two different"),
            ("bookworm ;x", "not the name of a suite"),
            ("bookworm bookworm-security libfine1", "it is built from fine"),
            ("bookworm bookworm-security --shard 3/2", "is not K/N"),
            ("bookworm bookworm-security --timeout 0", "at least 1 second"),
        ],
    )
    def test_bad_input(self, words, message):
        result = symtool("audit", *words.split())
        assert (result.status, result.out) == (2, "")
        assert message in result.err


def job(kind):
    if kind == "hangs":
        signal.pause()
    if kind == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    return {"works": "done"}[kind]


def test_a_job_that_hangs_or_dies_stops_no_other():
    outcomes = dict(isolation.outcomes(job, ["dies", "raises", "works"], 2, 600, bool))
    outcomes |= isolation.outcomes(job, ["hangs"], 2, 1, bool)
    assert {kind: str(outcome) for kind, outcome in outcomes.items()} == {
        "dies": "its process died, perhaps for lack of memory",
        "raises": "symtool failed with KeyError('raises')",
        "works": "done",
        "hangs": "it did not finish in 1 second",
    }


def test_no_job_starts_beside_another_while_the_cache_is_full():
    outcomes = isolation.outcomes(job, ["hangs", "works"], 2, 1, lambda: True)
    assert [kind for kind, _ in outcomes] == ["hangs", "works"]


class TestNamesFromApt:
    @pytest.mark.parametrize(
        "names",
        [
            "apt:libmoved1/bookworm apt:libmoved1/bookworm-security",
            "apt:libmoved1=1.0-1 apt:src:moved=1.0-2",
        ],
    )
    def test_diff_needs_nothing_else(self, names):
        result = symtool("diff", *names.split())
        assert result.out.startswith("libmoved1 1.0-2, against 1.0-1\n\nbreaks: struct msg")

    def test_other_commands_take_them(self, tmp_path):
        name = "apt:libfine1/bookworm"
        assert [build.package for build in api.scan(name)] == ["libfine1", "libfine-dev"]
        assert "hides 0 of 1 export" in symtool("hide", name).err
        path = write(tmp_path / "symbols", "libfine.so.1 libfine1 #MINVER#\n get@Base 0.9\n")
        symtool("bump", "-f", path, "-b", name, "get", check=True)
        assert read(path).endswith(" get@Base 1.0\n")

    def test_the_next_command_names_them_again(self):
        words = ("--baseline", "apt:libmoved1=1.0-1", "apt:libmoved1=1.0-2")
        command = symtool("check", *words).out.partition("shows a break: ")[2].splitlines()[0]
        assert "#include <moved.h>" in run(*shlex.split(command), check=True).out

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("apt:libfine1=0.9-1", "no libfine1 0.9-1 for amd64; it knows 1.0-1, 1.0-2"),
            ("apt:src:fine=3", "no library package of fine 3 for amd64; it knows 1.0-1, 1.0-2"),
            ("apt:libnone1/bookworm", "it knows no version"),
            ("apt:libfine1/trixie", "no packages of trixie"),
            ("apt:libfine1", "neither apt:NAME=VERSION nor apt:NAME/SUITE"),
        ],
    )
    def test_bad_name(self, name, message):
        result = symtool("scan", name)
        assert (result.status, message in result.err) == (2, True), result.err


def test_diff_fetches_the_headers_that_a_release_includes(shop, monkeypatch):
    archive = Archive(shop, monkeypatch)
    needed = archive.package("libneeded-dev", "1-1", Source="needed")
    for top in (needed.path, Path("needed")):
        write(top / "usr/include/needed.h", "typedef int needed_t;\n")
    for suite, version, members in (("bookworm", "1.0-1", ""), ("trixie", "2.0-1", "long a;")):
        header = f"#include <needed.h>\nstruct msg {{ {members} needed_t tag; }};"
        header += "int get(struct msg *);"
        release = archive.release(header, CODE, version, depends="libdemo1, libneeded-dev")
        archive.publish(needed, *release, suite=suite)
    result = api.diff("apt:libdemo1/bookworm", "apt:libdemo1/trixie")
    assert (result.verdict, result.unchecked) == ("breaks", [])


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("usr/include/a.h", True),
        ("usr/share/pkgconfig/a.pc", True),
        ("usr/bin/a", False),
        ("", True),
    ],
)
def test_a_packages_checksums_tell_whether_it_may_hold_headers(shop, listed, expected):
    tree = shop.tree(package="tools")
    if listed:
        write(tree.path / "DEBIAN/md5sums", f"{'0' * 32}  usr/share/doc/a\n{'1' * 32}  {listed}\n")
    assert may_hold_headers(str(shop.deb(tree))) == expected
