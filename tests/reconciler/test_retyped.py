"""A function whose integer type changes on one architecture, as with 64-bit time_t."""

import pytest
from support import HEADER, assert_passes, changelog, changes, read, source_package, symtool, write

FILE = "debian/libdemo1.symbols"
CODE = "void set({}) {{}}"
LINES = {
    "listed": " (arch=amd64 armhf i386)_Z3setl@Base 1.0\n",
    "untagged": " _Z3setl@Base 1.0\n",
    "demangled": ' (c++)"set(long)@Base" 1.0\n',
}


def builds(shop, package="libdemo1"):
    types = {"amd64": "long", "i386": "long", "armhf": "long long"}
    return [shop.build(CODE.format(t), arch=a, package=package, cxx=True) for a, t in types.items()]


def version_on(tree, file):
    assert_passes(file, tree)
    return read("shipped.symbols").split()[-1]


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("given", ["all", "alone", "log"])
def test_it_is_a_loss_that_needs_consent(shop, line, given):
    source_package("libdemo1", versions=("1.2-1", "1.0-1"))
    write(FILE, HEADER + LINES[line])
    trees = builds(shop)
    inputs = {"all": trees, "alone": trees[2:], "log": [shop.log(trees[2], FILE)]}[given]
    status, found = changes("update", *inputs)
    assert (status, [c["architectures"] for c in found.values() if c["blocked"]]) == (
        1,
        [["armhf"]],
    )
    assert LINES[line] in read(FILE)
    symtool("update", "--accept-removals", *inputs, check=True)
    assert [version_on(tree, FILE) for tree in trees] == ["1.0", "1.0", "1.2"]


@pytest.mark.parametrize(("earlier", "status"), [("Change.", 0), ("Rename to libdemo1t64.", 1)])
def test_only_the_upload_that_renames_the_package_needs_no_consent(shop, earlier, status):
    source_package("libdemo1t64")
    write(
        "debian/changelog",
        f"{changelog('1.2-1')}\n{changelog('1.0-1').replace('Change.', earlier)}",
    )
    file = write(
        "debian/libdemo1t64.symbols", HEADER.replace("demo1", "demo1t64") + LINES["listed"]
    )
    trees = builds(shop, "libdemo1t64")
    assert symtool("update", *trees).status == status
    symtool("update", "--accept-removals", *trees, check=True)
    assert [version_on(tree, file) for tree in trees] == ["1.0", "1.0", "1.2"]


def test_first_log_of_an_architecture_shows_a_twin_and_no_loss(shop):
    source_package("libdemo1", versions=("1.2-1", "1.0-1"))
    write(FILE, f"{HEADER} _Z3setm@Base 1.0\n")
    code = CODE.format("__SIZE_TYPE__")
    trees = [shop.build(code, arch=arch, cxx=True) for arch in ("amd64", "armhf")]
    symtool("update", shop.log(trees[1], FILE), check=True)
    assert [version_on(tree, FILE) for tree in trees] == ["1.0", "1.0"]


def test_first_upload_shows_a_twin_and_no_loss(shop):
    source_package("libdemo1")
    write(FILE, f"{HEADER} _Z3setl@Base 1.2\n")
    trees = builds(shop)
    symtool("update", shop.log(trees[2], FILE), check=True)
    assert_passes(FILE, trees[0], trees[2])


def test_a_real_build_corrects_a_predicted_line(shop):
    source_package("libdemo1", versions=("1.2-2", "1.2-1"))
    write(
        FILE,
        f"{HEADER} (arch=amd64 i386)_Z3setl@Base 1.2\n (arch=armhf|predicted)_Z3seti@Base 1.2\n",
    )
    trees = builds(shop)
    symtool("update", "-v", "1.2-2", trees[2], check=True)
    assert [version_on(tree, FILE) for tree in trees] == ["1.2"] * 3


def test_baseline_shows_that_the_architecture_had_the_old_name(shop):
    source_package("libdemo1", versions=("1.2-1", "1.0-1"))
    write(FILE, f"{HEADER} _Z3setm@Base 1.0\n")
    old = shop.build(CODE.format("unsigned long"), "1.0-1", "armhf", cxx=True)
    new = shop.build(CODE.format("unsigned"), arch="armhf", cxx=True)
    assert symtool("update", "--baseline", old, new).status == 1
    symtool("update", "--accept-removals", "--baseline", old, new, check=True)
    assert version_on(new, FILE) == "1.2"
