"""Build logs as evidence."""

import gzip
import lzma
import re

import pytest
from support import HEADER, assert_passes, changes, functions, read, source_package, symtool, write

TEXT = f"{HEADER}| libdemo-extra1 #MINVER#\n# Kept.\n a@Base 1.1 1\n gone@Base 1.0\n m@Base 1.0\n"
EXPECTED = {("removed", "gone@Base"), ("added", "new@Base")}


def prefixed(pattern):
    return lambda log: "".join(
        pattern.format(998 + n) + x for n, x in enumerate(log.splitlines(True), -5)
    )


WRAPPINGS = {
    "plain": lambda log: log,
    "timestamps": prefixed("2026-01-05T10:15:02.{}Z "),
    "padded seconds": prefixed("[{:5}s] "),
    "docker": prefixed("#24 {}.2 "),
    "mail": prefixed("> > "),
    "unheard of": prefixed("job(7)+{}| "),
    "terminal": lambda log: log.replace("\n", "\r\n").replace("error", "\x1b[1;31merror\x1b[0m"),
    "interleaved": lambda log: log.replace(
        "+#MISS", "make[2]: Leaving\n   dh_foo -a\n+---+\n- x y\n+#MISS"
    ),
    "translated": lambda log: re.sub(r"(?m)^(dpkg-gensymbols: ).*", r"\1Warnung: anders", log),
    "only the diff": lambda log: log[log.index("--- ") : log.rindex("dh_make")],
    "gzip": lambda log: gzip.compress(log.encode()),
    "xz": lambda log: lzma.compress(log.encode()),
}


@pytest.fixture
def log(shop):
    return read(shop.log(shop.build(functions("a", "m", "new")), write("symbols", TEXT)))


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_any_wrapping_gives_the_same_changes(log, wrap):
    status, found = changes("check", "-f", "symbols", write("log", wrap(log)))
    assert (status, set(found)) == (1, EXPECTED)
    assert found["added", "new@Base"]["minver"] == "1.2"


def test_standard_input_and_a_file_edited_since(log):
    write("symbols", TEXT.replace("# Kept.\n", "# Kept.\n# Moved\n# down.\n"))
    symtool("update", "--accept-removals", "-f", "symbols", "-", input=log.encode(), check=True)
    assert read("symbols").endswith("#MISSING: 1.2-1# gone@Base 1.0\n m@Base 1.0\n new@Base 1.2\n")


def test_log_cut_at_any_line_is_an_error(log):
    lines = log.splitlines(keepends=True)
    for length in range(len(lines) - 1):
        result = symtool(
            "update", "--accept-removals", "-f", "symbols", write("log", "".join(lines[:length]))
        )
        assert (result.status, read("symbols")) == (2, TEXT)
        assert re.search("cut short|before the symbols check|reaches the symbols check", result.err)


def test_quiet_check_is_no_evidence(shop):
    log = (
        "dpkg-buildpackage: info: host architecture i386\n"
        "\tdpkg-gensymbols -plibdemo1 -q\n   dh_shlibdeps\n"
    )
    assert "-q" in symtool("check", "-f", write("symbols", TEXT), write("log", log)).err


def test_lowered_versions_and_dropped_tags_are_not_imported(shop):
    write("symbols", f"{HEADER} a@Base 9.0\n (arch=s390x)b@Base 1.0\n")
    symtool(
        "update", "-f", "symbols", shop.log(shop.build(functions("a", "b")), "symbols"), check=True
    )
    assert read("symbols") == f"{HEADER} a@Base 9.0\n (arch=amd64 s390x)b@Base 1.0\n"


def test_log_with_no_diff_is_evidence(shop):
    write("symbols", f"{HEADER} a@Base 1.0\n b@Base 1.0\n")
    trees = [shop.build(functions("a", "b"), arch="s390x"), shop.build(functions("a"), arch="i386")]
    clean, failed = (shop.log(tree, "symbols") for tree in trees)
    assert list(changes("check", "-f", "symbols", failed)[1]) == [("removed", "b@Base")]
    assert list(changes("update", "-f", "symbols", failed, clean)[1]) == [("arch", "b@Base")]
    assert_passes("symbols", *trees)


def test_file_made_for_this_upload_still_passes_where_it_was_made(shop):
    trees = [
        shop.build(functions("a", own), arch=arch) for arch, own in (("amd64", "x"), ("s390x", "z"))
    ]
    symtool("init", "-f", "symbols", trees[0], check=True)
    symtool("update", "-f", "symbols", shop.log(trees[1], "symbols"), check=True)
    assert_passes("symbols", *trees)


@pytest.mark.parametrize(
    ("at_home", "elsewhere"),
    [
        ("", {"s390x": "quirk", "armhf": "quirk", "i386": ""}),
        ("", {"s390x": "__start_noise", "i386": "__start_noise"}),
        ("new", {"s390x": "new", "i386": "new"}),
        ("new", {"s390x": "new", "i386": ""}),
    ],
    ids=["irregular", "incidental", "new everywhere", "new on 64-bit"],
)
def test_older_file_is_right_where_it_was_made_unless_the_interface_grew(shop, at_home, elsewhere):
    write("symbols", f"{HEADER} a@Base 1.0\n")
    exports = {"amd64": at_home, **elsewhere}
    trees = [shop.build(functions("a", *own.split()), arch=arch) for arch, own in exports.items()]
    symtool("update", "-f", "symbols", *(shop.log(t, "symbols") for t in trees[1:]), check=True)
    assert_passes("symbols", *trees)


def test_twin_betrays_a_loss_that_dpkg_did_not_log(shop):
    source = "#include <cstddef>\nvoid f(std::size_t) {}"
    log = shop.log(
        shop.build(source, arch="i386", cxx=True), write("symbols", f"{HEADER} _Z1fm@Base 1.2-1\n")
    )
    assert "MISSING" not in read(log)
    symtool("update", "-f", "symbols", log, check=True)
    assert (
        read("symbols")
        == f"{HEADER} (arch-bits=32)_Z1fj@Base 1.2-1\n (arch-bits=64)_Z1fm@Base 1.2-1\n"
    )


def test_hunks_find_their_library_and_diffs_their_package(shop):
    source_package("libdemo1", "libmore1")
    names = [f"s{number:02}" for number in range(30)]
    listing = "".join(f" {name}@Base 1.0\n" for name in names)
    write("debian/libdemo1.symbols", f"libz.so.1 libdemo1 #MINVER#\n{listing}{HEADER}{listing}")
    write("debian/libmore1.symbols", "libgone.so.1 libmore1 #MINVER#\n g@Base 1.0\n")
    libraries = [
        shop.library(functions(*names, extra), soname)
        for soname, extra in (("libdemo.so.1", "s10a"), ("libz.so.1", "s20a"))
    ]
    trees = [
        shop.tree(*libraries),
        shop.build(functions("m"), package="libmore1", soname="libmore.so.1"),
    ]
    log = write("log", "".join(read(shop.log(t, f"debian/{t.package}.symbols")) for t in trees))
    found = changes("update", "--accept-removals", log)[1]
    assert {(change["soname"], *key) for key, change in found.items()} == {
        ("libdemo.so.1", "added", "s10a@Base"),
        ("libz.so.1", "added", "s20a@Base"),
        ("libgone.so.1", "library-removed", "libgone.so.1"),
        ("libmore.so.1", "library-added", "libmore.so.1"),
    }
    for tree in trees:
        assert_passes(f"debian/{tree.package}.symbols", tree)


def test_init_from_a_first_builds_log(shop):
    tree = shop.build(functions("a", "b"))
    symtool("init", shop.log(tree, None), check=True)
    assert_passes("libdemo1.symbols", tree)


def test_path_in_a_log_steers_nothing(log):
    source_package("libdemo1")
    write("debian/libdemo1.symbols", TEXT)
    symtool("update", write("log", log.replace("--- symbols", "--- debian/../symbols")))
    assert (read("symbols"), "new@Base" in read("debian/libdemo1.symbols")) == (TEXT, True)
