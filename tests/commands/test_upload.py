"""--for-upload, its verdict and `accept`, against a local archive."""

import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from archive import Archive, build_here
from support import HEADER, assert_passes, changelog, functions, read, run, symtool, write

import symtool as api

FILE, SETTINGS = "debian/libdemo1.symbols", "debian/symtool.toml"
CALLS = "int get(struct msg *); int ping(void); int spare(void);\n"
FLAGS = "#define DEMO_READ 1\n#define DEMO_WRITE 2\n#define DEMO_SYNC 4\n"
OLD = f"{FLAGS}struct msg {{ int id; int tag; }}; {CALLS}"
MOVED = OLD.replace("int id;", "int id; long when;")
GET = "int get(struct msg *m) { return m->tag; }\n"
CODE = GET + functions("ping", "spare")
LISTED = f"{HEADER} get@Base 1.0\n ping@Base 1.0\n spare@Base 1.0\n"


@pytest.fixture
def archive(shop, monkeypatch):
    return Archive(shop, monkeypatch)


@pytest.fixture
def published(archive):
    """Release 1.0, a user of its struct, and a user of another function."""
    old = archive.release(OLD, CODE, "1.0-1")
    reader = archive.user("reader", "3.1-2", "struct msg m = {0}; return get(&m);", old)
    archive.publish(*old, reader, archive.user("pinger", "1.0-1", "return ping();", old))
    return archive


def check(*more):
    result = symtool("check", "--for-upload", *more)
    assert result.status != 2, result.err
    return result


def verdict(*more):
    result = check("--format", "json", *more)
    assert result.status == (result.json["verdict"] != "safe")
    return result.json["verdict"]


def downloads():
    return {deb.name.partition("_")[0] for deb in Path("cache").rglob("*.deb")}


def test_compatible_release_is_safe_and_needs_no_users(published):
    build_here(published.release(f"{OLD}int more(void);", CODE + functions("more"), "2.0-1"))
    result = check()
    assert (result.status, result.err) == (0, "")
    assert result.out.splitlines() == [
        "libdemo1 2.0-1 for unstable, against 1.0-1",
        "1 new symbol.",
        "Verdict: safe. Compared on amd64.",
    ]
    assert downloads() == {"libdemo1", "libdemo-dev"}


def test_break_names_the_one_user_that_it_reaches(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    said = check().out
    assert "Used by reader 3.1-2." in said and "  Breaks: reader (<= 3.1-2)\n" in said
    result = api.reconcile(None, for_upload=True)
    assert (result.verdict, result.ok) == ("breaks", False)
    assert result.affected == [api.Affected("reader", "3.1-2", ("get",), "libdemo1")]


def test_imports_cannot_clear_a_user_of_a_constant(published):
    swapped = OLD.replace("READ 1", "READ 2").replace("WRITE 2", "WRITE 1")
    build_here(published.release(swapped, CODE, "2.0-1"))
    said = check().out
    assert "could not be ruled out: pinger, reader" in said and "Breaks:" not in said
    assert "pinger (<= 1.0-1), reader (<= 3.1-2)" in check("--all").out


def test_debs_and_changes_need_no_source_package(published, shop):
    debs = list(map(shop.deb, published.release(MOVED, CODE, "2.0-1")))
    published.publish(*published.release(MOVED, CODE, "1.5-1"), suite="experimental")
    assert verdict("--suite", "unstable", *debs) == "breaks"
    files = "".join(f" 0 0 libs optional {deb.name}\n" for deb in debs)
    assert verdict(write("demo.changes", f"Distribution: experimental\nFiles:\n{files}")) == "safe"


def test_shipped_file_is_not_held_to_other_architectures(archive, shop):
    header, code = "#include <stddef.h>\nvoid f(size_t);", "void f(size_t) {}"
    trees = []
    for version in ("1.0-1", "2.0-1"):
        development = archive.package("libdemo-dev", version, Depends="libdemo1")
        write(development.path / "usr/include/demo.h", header)
        library = archive.package("libdemo1", version, shop.library(header + code, cxx=True))
        write(library.path / "DEBIAN/symbols", f"{HEADER} _Z1fm@Base 1.0\n")
        trees += library, development
    archive.publish(*trees[:2])
    assert verdict("--target", "armhf", *map(shop.deb, trees[2:])) == "safe"


def test_library_outside_the_loaders_directories_is_compared(archive):
    old, new = archive.release(OLD, CODE, "1.0-1"), archive.release(MOVED, CODE, "2.0-1")
    for tree, _ in (old, new):
        (folder := tree.library.parent / "variant").mkdir()
        shutil.move(tree.library, folder)
        write(tree.path / "DEBIAN/postinst", "#!/bin/sh\nupdate-alternatives\n").chmod(0o755)
    archive.publish(*old)
    assert verdict(*new) == "breaks"
    assert "breaks: struct msg" in symtool("diff", old[0], new[0], old[1], new[1]).out


def test_suite_comes_from_the_last_released_entry(published):
    build_here(published.release(OLD, CODE, "2.0-1"))
    entries = changelog("2.0-1", "1.0-1").replace("unstable", "UNRELEASED", 1)
    write("debian/changelog", entries)
    assert verdict() == "safe"
    write("debian/changelog", entries.replace("unstable", "trixie"))
    result = check()
    assert (result.status, "was removed or changed" in result.out) == (1, False)
    assert f"deb file:{published.path} trixie main;" in result.out
    assert "or give --suite unstable" in result.out
    assert (verdict(), verdict("--suite", "unstable")) == ("unchecked", "safe")


def test_first_upload_has_nothing_to_break(archive):
    archive.publish(archive.package("other", "1", Source="other"))
    build_here(archive.release(OLD, CODE, "2.0-1"))
    write("debian/changelog", changelog("2.0-1"))
    assert verdict() == "safe"


def test_header_that_cannot_be_read_is_unchecked(archive):
    old = archive.release(OLD, CODE, "1.0-1")
    write(old[1].path / "usr/include/demo.h", f"#include <absent.h>\nabsent_t x;{OLD}")
    archive.publish(*old)
    build_here(archive.release(OLD, CODE, "2.0-1"))
    result = check()
    assert (result.status, "was removed or changed" in result.out) == (1, False)
    assert "absent.h" in result.out and "Verdict: unchecked" in result.out
    assert "<skipped " in check("--format", "junit").out


def test_headers_of_dependencies_are_fetched(archive):
    needed = archive.package("libneeded-dev", "1", path="needed", Source="needed")
    write(needed.path / "usr/include/needed.h", "typedef int needed_t;\n")
    old, new = (
        archive.release(f"#include <needed.h>\n{header}", CODE, version, depends=needed.package)
        for header, version in ((OLD, "1.0-1"), (OLD.replace("int id", "needed_t id, n"), "2.0-1"))
    )
    archive.publish(*old, needed)
    build_here(new)
    assert verdict() == "breaks"
    damaged = write(next(Path("cache").rglob("needed.h")), "#error damaged\n")
    assert (verdict(), read(damaged)) == ("breaks", "typedef int needed_t;\n")


def test_what_the_archive_gains_is_seen_by_the_next_run(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    assert verdict() == "breaks"
    shutil.rmtree(published.path)
    published.publish(*published.release(MOVED, CODE, "1.5-1"))
    assert verdict() == "safe"


def test_a_deb_that_is_rebuilt_in_place_is_read_again(published, shop):
    for code, expected in ((CODE, "safe"), (GET + functions("spare"), "breaks")):
        library, development = map(shop.deb, published.release(OLD, code, "2.0-1"))
        os.utime(shutil.copy(library, "library.deb"), (0, 0))
        assert verdict("--suite", "unstable", "library.deb", development) == expected


def test_library_that_the_file_does_not_list_is_compared(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    write(FILE, "# Nothing yet.\n")
    assert verdict() == "breaks"


def test_package_that_was_not_built_is_unchecked(published):
    build_here(
        published.release(OLD, CODE, "2.0-1"), more="\nPackage: libmore2\nArchitecture: any\n"
    )
    assert [gap["what"] for gap in check("--format", "json").json["unchecked"]] == ["libmore2"]


def test_addition_needs_review_where_the_build_would_fail_on_it(published):
    build_here(published.release(OLD, CODE + functions("more"), "2.0-1"))
    write(FILE, LISTED)
    assert (verdict(), verdict("--strict")) == ("safe", "review")
    write("debian/rules", "export DPKG_GENSYMBOLS_CHECK_LEVEL = 4\n")
    assert verdict() == "review"


def test_optional_tag_does_not_excuse_a_declared_function(published):
    build_here(published.release(OLD, GET + functions("ping"), "2.0-1"))
    for line in (" (optional)spare@Base", ' (regex|optional)"^s|^p"'):
        write(FILE, LISTED.replace(" spare@Base", line))
        assert verdict() == "breaks"
        symtool("update", "--for-upload", "--accept-removals", check=True)
        assert verdict() == "safe"


def test_accepted_removal_still_breaks_its_user(published):
    build_here(published.release(OLD, GET + functions("spare"), "2.0-1"))
    write(FILE, LISTED)
    result = symtool("update", "--for-upload", "--accept-removals")
    assert (result.status, "Breaks: pinger (<= 1.0-1)" in result.out) == (1, True)
    assert "#MISSING: 2.0-1# ping@Base" in read(FILE)
    assert verdict() == "breaks"
    control = read("debian/control")
    for bound, expected in (("<< 1.0-1", "breaks"), ("<= 1.0-1", "safe")):
        write("debian/control", control.replace("amd64\n", f"amd64\nBreaks: pinger ({bound})\n"))
        assert verdict() == expected


def test_new_soname_under_the_old_name_fails_before_and_after_transition(published):
    build_here(published.release(OLD, CODE, "2.0-1", "libdemo.so.2"))
    write(FILE, LISTED), write("debian/libdemo1.install", "usr/lib/*/libdemo.so.1*\n")
    said = check().out
    assert "Rename the package libdemo1 to libdemo2 in debian/control debian/libdemo1.i" in said
    assert "libdemo1 keeps its name without libdemo.so.1" in symtool("transition").err
    assert read(FILE).startswith("libdemo.so.2 libdemo1")
    assert verdict() == "breaks"
    assert symtool("check", "--baseline-from-apt").status == 1


def test_new_soname_sorts_the_users(published):
    build_here(published.release(OLD, GET, "2.0-1", "libdemo.so.2", "libdemo2"))
    write(FILE, LISTED)
    assert verdict() == "review"
    said = symtool("transition", "--for-upload", check=True).out
    assert "1 reverse dependency needs only a rebuild for libdemo.so.2: reader" in said
    assert "1 reverse dependency imports what libdemo.so.2 lacks: pinger (ping)" in said
    assert verdict() == "safe"


def test_library_may_move_to_a_package_that_the_old_one_depends_on(published):
    moved = published.release(OLD, CODE, "2.0-1", package="libdemo-core1")
    control = moved[0].path / "DEBIAN/control"
    write(control, read(control) + "Replaces: libdemo1 (<< 2.0)\n")
    for depends, expected in (("libc6", "breaks"), ("libdemo-core1", "safe")):
        assert verdict(*moved, published.package("libdemo1", "2.0-1", Depends=depends)) == expected


def test_new_package_name_may_shut_the_old_programs_out(published):
    library, development = published.release(MOVED, CODE, "2.0-1", package="libdemo1a")
    control = read(library.path / "DEBIAN/control")
    for fields, expected in (
        ("", "breaks"),
        ("Conflicts: libdemo1\n", "safe"),
        ("Conflicts: libdemo1\nProvides: libdemo1\n", "breaks"),
    ):
        write(library.path / "DEBIAN/control", control + fields)
        assert verdict(library, development) == expected


def test_dropped_development_files_are_named(archive):
    old = archive.release(OLD, CODE, "1.0-1", tls="int tls(void);")
    for name in ("pkgconfig/demo.pc", "cmake/demo-1.0/demo-config.cmake", "cmake/x/gone.cmake"):
        write(old[1].path / "usr/lib" / name, "")
    new = archive.release(OLD, CODE, "2.0-1")
    write(new[1].path / "usr/lib/cmake/demo-2.0/demo-config.cmake", "")
    said = symtool("diff", old[0], new[0], old[1], new[1]).out
    assert "/usr/include/tls.h, /usr/lib/cmake/x/gone.cmake, /usr/lib/pkgconfig/demo.pc.\n" in said
    brief = symtool("check", *new, "--baseline", old[0], "--baseline", old[1]).out
    assert "3 lost development files (tls.h, gone.cmake and 1 more)." in brief


def test_first_file_gets_the_versions_that_the_archive_proves(published):
    published.publish(*published.release(OLD, GET, "0.9-3"), suite="stable")
    new = published.release(f"{OLD}int more(void);", CODE + functions("more", "leak"), "1.0-2")
    build_here(new)
    write(SETTINGS, "# Ours.\nmark-private = true\n\n# Of one.\n[package.libdemo1]\n")
    assert (
        symtool("init", "--for-upload", check=True).out.splitlines()[-1].startswith("Verdict: safe")
    )
    assert [line for line in read(FILE).splitlines() if line[0] != "#"][2:] == [
        " get@Base 0.9",
        " (optional=private)leak@Base 1.0-2~",
        " more@Base 1.0-2~",
        " ping@Base 1.0",
        " spare@Base 1.0",
    ]
    assert_passes(FILE, new[0])
    added = "predict = true\nmark-optional = true\n"
    assert (
        read(SETTINGS) == f"# Ours.\nmark-private = true\n{added}\n# Of one.\n[package.libdemo1]\n"
    )


def test_first_file_says_when_apt_could_not_date_its_symbols(archive):
    archive.publish(archive.package("unrelated", "1.0-1"))
    build_here(archive.release(OLD, CODE, "1.1-1"))
    said = " ".join(symtool("init", "--for-upload", "--suite", "trixie").out.split())
    assert "each symbol has the version 1.1;" in said and "run init again" in said


def test_trees_from_before_the_newest_changelog_entry_are_never_safe(published):
    build_here(published.release(OLD, CODE, "1.1-1"))
    write(FILE, LISTED)
    assert verdict() == "safe"
    write("debian/changelog", changelog("1.1-2", "1.1-1", "1.0-1"))
    assert verdict() == "unchecked"
    assert "the trees in debian/ were built as 1.1-1" in symtool("update").out


def test_first_file_does_not_hide_a_break(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    result = symtool("init", "--for-upload", "--format", "json")
    assert (result.status, result.json["verdict"]) == (1, "breaks")
    assert " get@Base 2.0\n ping@Base 1.0\n" in read(FILE)


def test_setting_reaches_check_but_neither_the_addon_nor_other_commands(published, shop):
    new = published.release(MOVED, CODE + functions("more"), "2.0-1")
    build_here(new)
    write(FILE, LISTED)
    symtool("check", check=True)
    write(SETTINGS, "version = 2\nfor-upload = true\n")
    symtool("check", "--no-for-upload", check=True), symtool("explain", "get", check=True)
    dropin = ("symtool-gensymbols", "-plibdemo1", "-Pdebian/libdemo1", "-Oshipped")
    assert "symtool: Next" in run(*dropin, env={"SYMTOOL_ADVICE": "1"}, check=True).out
    assert not list(shop.path.glob("cache/symtool/apt/*"))
    assert "Verdict: breaks" in symtool("check").out


def first_id():
    return re.search(r"symtool accept (\w{12})", check().out)[1]


def test_accept_keeps_the_layout_and_covers_one_change(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    before = '\ufeff# Ours.\r\nversion = 1   # the first\r\n\r\n[package.libdemo1]\r\ncflags="-DX"'
    write(SETTINGS, before)
    reason = 'Only "we" make one.\n[x]\\'
    symtool("accept", first_id(), "--for-upload", "--reason", reason, check=True)
    assert read(SETTINGS).startswith(f"{before}\r\n\r\n[[accept]]\r\n")
    (accepted,) = tomllib.loads(read(SETTINGS)[1:])["accept"]
    assert (accepted["reason"], accepted["release"], verdict()) == (reason, "2.0-1", "safe")
    assert symtool("lint", write(FILE, LISTED)).status == 0
    build_here(published.release(MOVED.replace("when", "when, until"), CODE, "2.0-1"))
    assert verdict() == "breaks"


def test_accept_refuses_what_it_cannot_prove(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    key = first_id()
    for settings, words, cause in (
        ("", ("0123456789ab", "--reason", "r"), "no finding has the id '0123456789ab'"),
        ("", (key, "--reason", " "), "give a --reason"),
        ("accept = []\n", (key, "--reason", "r"), "add it by hand"),
    ):
        write(SETTINGS, settings)
        result = symtool("accept", "--for-upload", *words)
        assert (result.status, cause in result.err, read(SETTINGS)) == (2, True, settings)


ONLY = f"{HEADER} get@Base 1.0\n"
# The new header, the new code, and the symbols file.
FINDINGS = {
    "member": (MOVED, CODE, LISTED),
    "member, no file": (MOVED, CODE, None),
    "constant": (OLD.replace("READ 1", "READ 8"), CODE, LISTED),
    "unused loss": (OLD, GET + functions("ping"), LISTED),
    "used loss": (OLD, GET + functions("spare"), LISTED),
    "unlisted loss": (OLD, GET, ONLY),
    "loss under a pattern": (OLD, GET, f'{HEADER} (regex)"." 1.0\n'),
    "optional loss": (OLD, GET + functions("spare"), LISTED.replace(" ping", " (optional)ping")),
    "loss, no file": (OLD, GET, None),
    "loss and member": (MOVED, GET + functions("more"), ONLY),
    "stale line": (OLD, CODE, f"{LISTED} never@Base 1.0\n"),
    "new SONAME": (OLD, GET, LISTED, "libdemo.so.2"),
}


@pytest.mark.parametrize("kind", FINDINGS)
def test_advice_ends(published, kind):
    """Do whatever the report says, as it says it, until nothing is left."""
    header, code, symbols, *soname = FINDINGS[kind]
    build_here(published.release(header, code, "2.0-1", *soname))
    if symbols:
        write(FILE, symbols)
    seen = []
    while (result := check()).status or "Next:" in result.out:
        assert result.out not in seen, result.out
        seen.append(result.out)
        if renamed := re.search(r"Rename the package libdemo1 to (\w+)", result.out):
            shutil.rmtree("debian/libdemo1")
            build_here(published.release(header, code, "2.0-1", *soname, renamed[1]))
            continue
        if breaks := re.search(r"(?m)^  (Breaks: .*\n)", result.out):
            write(
                "debian/control", read("debian/control").replace("amd64\n", f"amd64\n{breaks[1]}")
            )
        for command in re.findall(r"(?m): symtool (.*)$", result.out):
            assert symtool(*shlex.split(command)).status != 2
    assert seen and "Verdict: safe" in result.out


def test_diff_reports_a_package_that_has_lost_its_only_library(shop):
    result = symtool("diff", shop.build(functions("a"), "1.0-1"), shop.tree())
    assert (result.status, "library-removed" in result.out) == (1, True)


def test_addon_and_check_give_the_same_advice(shop):
    shop.enter_built_sample("libdemo-1.2")
    dropin = ("symtool-gensymbols", "-plibdemo1", "-Pdebian/libdemo1", f"-I{FILE}", "-Oshipped")
    addon = run(*dropin, env={"SYMTOOL_ADVICE": "1"}).out.splitlines()
    checked = [f"symtool: {line}".strip() for line in symtool("check").out.splitlines()[:-1]]
    assert addon[-len(checked) : -1] == checked[:-1] and "raise the SONAME" in addon[-2]
    assert addon[-1] == f"{checked[-1]} debian/libdemo1"


def test_nothing_is_safe_whose_types_were_not_compared(shop):
    old, new = shop.build(functions("a"), "1.0-1"), shop.build(functions("a"))
    path = write("symbols", f"{HEADER} a@Base 1.0\n")
    results = api.reconcile(path, new), api.history(path, [old, new]), api.diff(old, new)
    assert [(result.verdict, result.ok) for result in results] == [("unchecked", True)] * 3
    symtool("check", "--strict", "-f", path, new, check=True)
    result = symtool("check", "--strict", "-f", path, "--baseline", old, new)
    assert (result.status, "was removed or changed" in result.out) == (1, False)


def test_unlisted_loss_can_be_accepted_without_apt(shop):
    old, new = shop.build(functions("a", "gone"), "1.0-1"), shop.build(functions("a"))
    arguments = ("-f", write("symbols", f"{HEADER} a@Base 1.0\n"), "--baseline", old, new)
    symtool("update", "--accept-removals", "--prune", *arguments, check=True)
    assert read("symbols").endswith("#MISSING: 1.2-1# gone@Base 1.0\n")
    symtool("check", *arguments, check=True)


def test_failed_download_is_never_safe(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    (deb,) = published.path.rglob("libdemo-dev*.deb")
    write(deb, deb.read_bytes()[:-20])
    result = symtool("check", "--for-upload")
    assert (result.status, "libdemo-dev" in result.err, "safe" in result.out) == (2, True, False)


def test_damaged_download_in_the_cache_is_fetched_again(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    check()
    for deb in Path("cache").rglob("*.deb"):
        write(deb, deb.read_bytes()[::-1])
    assert verdict() == "breaks"


def test_interrupted_download_leaves_nothing_that_passes(published, shop):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    script = f"""#!/bin/sh
        case "$*" in *" download "*) echo cut >libdemo1_1.0_all.deb; kill -9 $PPID; exit;; esac
        exec {shutil.which("apt-get")} "$@"\n"""
    write("bin/apt-get", script).chmod(0o755)
    path = {"PATH": f"{shop.path}/bin:{os.environ['PATH']}"}
    assert symtool("check", "--for-upload", env=path).status == -signal.SIGKILL
    assert verdict() == "breaks"


@pytest.mark.parametrize("room", [0, 700, 3000])
def test_full_disk_is_never_safe(published, room):
    build_here(published.release(MOVED, CODE, "2.0-1"))

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = symtool("check", "--for-upload", preexec_fn=fill, stdin=subprocess.DEVNULL)
    is_clear = result.status == 2 and "error:" in result.err
    assert is_clear or re.search("Verdict: (breaks|unchecked)", result.out), result
    assert verdict() == "breaks"


def test_runs_share_one_cache(published):
    build_here(published.release(MOVED, CODE, "2.0-1"))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: verdict(), range(3))) == ["breaks"] * 3


def test_dead_source_matters_only_for_its_suite(published, shop):
    build_here(published.release(OLD, CODE, "2.0-1"))
    write("etc/sources.list", f"deb [trusted=yes] file:{shop.path}/gone other main\n")
    assert verdict() == "safe"
    shutil.rmtree(published.path / "dists")
    result = symtool("check", "--for-upload")
    assert (result.status, "apt-get failed" in result.err) == (2, True)


def test_source_with_two_architectures_gives_each_its_own_users(published, shop):
    build_here(published.release(OLD, GET, "2.0-1"))
    index = published.path / "dists/unstable/main/binary-amd64/Packages"
    write(
        published.path / "dists/unstable/main/binary-i386/Packages",
        read(index).replace("Architecture: amd64", "Architecture: i386"),
    )
    (published.path / "dists/unstable/Release").unlink()
    line = f"deb [trusted=yes arch=amd64,i386] file:{published.path} unstable main\n"
    write("etc/sources.list.d/unstable.list", line)
    assert "imported by pinger 1.0-1" in check().out
    assert not list(Path("cache").rglob("*_i386.deb"))
