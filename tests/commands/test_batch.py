"""Many .debs outside a source package: each one's job is a worker's, and the result is the same."""

import shutil
import tracemalloc

import pytest
from support import HEADER, functions, symtool, write

import symtool as api


def deb(shop, name, listed, built, arch="amd64", **recipe):
    library = shop.library(functions(*built), f"lib{name}.so.1", arch, **recipe)
    tree = shop.tree(library, package=f"lib{name}1", arch=arch)
    if listed:
        lines = "".join(f" {symbol}@Base 1.0\n" for symbol in listed)
        write(tree.path / "DEBIAN/symbols", HEADER.replace("demo", name) + lines)
    return shop.deb(tree)


def summary(result):
    return result.ok, result.changes, sorted(result.warnings), sorted(result.notes)


@pytest.mark.parametrize("jobs", [1, 2])
def test_result_is_that_of_comparing_all_at_once(shop, jobs):
    base = shop.library(functions("moved"), "libbase.so.1")
    debs = [
        deb(shop, "base", ["moved"], ["moved"]),
        deb(shop, "top", ["moved", "a"], ["a"], flags=("-Wl,--no-as-needed", base)),
        deb(shop, "good", ["a"], ["a"]),
        deb(shop, "grown", ["a"], ["a", "new"]),
        deb(shop, "wide", ["a", "b"], ["a"]),
        shutil.move(deb(shop, "wide", ["a", "b"], ["a", "b"], "i386"), "renamed.deb"),
        deb(shop, "bare", [], ["a"]),
        deb(shop, "bare", [], ["a"], "i386"),
    ]
    result = api.reconcile(None, debs, jobs=jobs)
    assert summary(result) == summary(api.reconcile(None, api.scan(debs)))
    lost = {change.symbol: change for change in result.changes}
    assert "libbase.so.1" in lost["moved@Base"].reason
    assert lost["b@Base"].architectures == ("amd64",)
    assert "libbare1 (amd64 i386) has a public library" in result.warnings[0]


def test_headers_of_another_package_judge_a_new_symbol(shop):
    dev = shop.tree(package="libgrown-dev")
    write(dev.path / "usr/include/grown.h", "int a(void);\n")
    debs = [deb(shop, "grown", ["a"], ["a", "inner"]), deb(shop, "b", ["a"], ["a"]), shop.deb(dev)]
    assert [change.declared for change in api.reconcile(None, debs).changes] == ["private"]


def test_statuses(shop):
    good = [deb(shop, name, ["a"], ["a"]) for name in "abcd"]
    bare = [deb(shop, name, [], ["a"]) for name in "efgh"]
    assert symtool("check", *good, *bare).status == symtool("update", *good).status == 0
    assert "no symbols file" in symtool("check", *bare).err
    assert symtool("check", *bare).status == 2
    grown = deb(shop, "grown", ["a"], ["a", "new"])
    assert symtool("check", "--strict", *good, grown).status == 1
    assert symtool("update", *good, grown).status == symtool("update", grown).status == 2
    result = symtool("check", *good, write("cut.deb", good[0].read_bytes()[:300]))
    assert (result.status, "cut.deb" in result.err) == (2, True)
    shutil.move(deb(shop, "a", ["a", "b"], ["a", "b"]), "other.deb")
    deb(shop, "a", ["a"], ["a"])
    assert "different builds" in symtool("check", *good, "other.deb").err


def test_memory_does_not_grow_with_the_packages(shop):
    names = [f"f{number}" for number in range(400)]
    tree = shop.build(functions(*names), flags=("-O0",))
    write(tree.path / "DEBIAN/symbols", HEADER + "".join(f" {n}@Base 1.0\n" for n in names))
    debs = []
    for number in range(24):
        fields = f"Package: libdemo{number}\nVersion: 1.2-1\nArchitecture: amd64\n"
        write(tree.path / "DEBIAN/control", f"{fields}Maintainer: m\nDescription: d\n")
        debs.append(shop.deb(tree._replace(package=f"libdemo{number}")))

    def kept(given):
        tracemalloc.start()
        try:
            result = api.reconcile(None, given)
            assert result.ok
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    kept(debs[:2])
    assert kept(debs) - kept(debs[:4]) < 1_000_000
