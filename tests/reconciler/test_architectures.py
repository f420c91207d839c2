"""One file for several architectures."""

import itertools
import random

import pytest
from support import (
    ARCHES,
    HEADER,
    assert_passes,
    changes,
    functions,
    gensymbols,
    read,
    source_package,
    symtool,
    write,
)

from symtool.model.architecture import KNOWN
from symtool.reader.entry import applies
from symtool.reconciler.proposals import archtags

HEADERS = "#include <cstddef>\n#include <cstdint>\n#include <ctime>\n"


@pytest.fixture
def shapes(shop):
    return [shop.sample_build("libshapes-1.0", arch) for arch in ARCHES]


def builds(shop, exports, **options):
    return [
        shop.build(functions("all", *exports[arch].split()), arch=arch, **options)
        for arch in exports
    ]


def test_init_from_all_passes_on_all(shop, shapes):
    assert symtool("init", "-f", "symbols", *map(shop.deb, shapes)).status == 0
    assert_passes("symbols", *shapes)
    text = read("symbols")
    assert "optional" not in text
    assert " (arch-bits=32)_ZN6shapes6Canvas7reserveEj@Base 1.0\n" in text
    assert text.count('(c++)"non-virtual thunk to shapes::Circle::~Circle()@Base"') == 1
    assert changes("check", "--strict", "-f", "symbols", *shapes) == (0, {})


@pytest.mark.parametrize("style", [(), ("--c++",)])
def test_two_architectures_predict_the_others(shapes, style):
    assert symtool("init", "--mark-optional", "-f", "symbols", *style, *shapes[:2]).status == 0
    assert_passes("symbols", *shapes, level=1)


@pytest.mark.parametrize("evidence", ["trees", "logs", "logs and amd64", "one by one"])
@pytest.mark.parametrize("style", [(), ("--c++",)])
def test_amd64_file_learns_the_others(shop, shapes, evidence, style):
    first = ("--minver", "0.9", "--mark-optional", *style)
    symtool("init", "-f", "symbols", *first, shapes[0], check=True)
    write("symbols", read("symbols").replace("-dev\n", "-dev\n# Kept.\n"))
    logs = [shop.log(tree, "symbols") for tree in shapes]
    groups = {"trees": [shapes], "logs": [logs[1:]], "logs and amd64": [logs]}
    for given in groups.get(evidence, [[tree] for tree in shapes]):
        assert symtool("update", "-f", "symbols", *given).status == 0
        before = read("symbols")
        assert symtool("update", "-f", "symbols", *given).status == 0
        assert read("symbols") == before
    assert_passes("symbols", *shapes)
    assert "# Kept.\n" in before
    assert {line.split()[-1] for line in before.splitlines() if line[0] == " "} == {"0.9"}


def test_order_of_the_inputs_does_not_matter(shapes):
    symtool("init", "-f", "start", shapes[0], check=True)
    results = set()
    for order in list(itertools.permutations(shapes))[::7]:
        results.add(symtool("update", "--diff", "-f", "start", *order, check=True).out)
    assert len(results) == 1


def test_time_t_is_not_a_matter_of_bits(shop):
    source, wide = (
        HEADERS + "void at(std::time_t) {}",
        ("-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"),
    )
    trees = [
        shop.build(source, arch=a, cxx=True, flags=wide if a == "armhf" else ()) for a in ARCHES
    ]
    write("symbols", f"{HEADER} _Z2atl@Base 1.0\n")
    symtool("update", "-f", "symbols", *trees[:3], check=True)
    assert_passes("symbols", *trees)
    assert " (arch=armel armhf hppa m68k mipsel powerpc sh4 x32)_Z2atx@Base 1.0\n" in read(
        "symbols"
    )


@pytest.mark.parametrize(
    ("where", "tag"),
    [
        ("amd64 s390x", "arch-bits=64"),
        ("i386 armhf", "arch-bits=32"),
        ("amd64 i386 armhf", "arch-endian=little"),
        ("amd64 i386 s390x", "arch=!armhf"),
        ("amd64 i386", "arch=amd64 i386"),
    ],
)
def test_most_general_tag(shop, where, tag):
    trees = builds(shop, {arch: "some" if arch in where else "" for arch in ARCHES})
    symtool("update", "-f", write("symbols", f"{HEADER} all@Base 1.0\n"), *trees, check=True)
    assert read("symbols") == f"{HEADER} all@Base 1.0\n ({tag})some@Base 1.2\n"


def test_loss_on_some_is_an_arch_change_and_on_all_a_removal(shop):
    write(
        "symbols",
        (
            f"{HEADER} all@Base 1.0\n none@Base 1.0\n"
            f" (arch=amd64 i386 mipsel)told@Base 1.0\n some@Base 1.0\n"
        ),
    )
    trees = builds(shop, {"amd64": "some told", "i386": ""})
    status, found = changes("check", "-f", "symbols", *trees)
    assert (status, set(found)) == (
        1,
        {("removed", "none@Base"), ("arch", "some@Base"), ("arch", "told@Base")},
    )
    result = symtool("update", "-f", "symbols", *trees)
    assert "symbols:4: 'told@Base' is gone on i386, which the file names" in result.err
    assert "\n  amd64 i386  (x built" in result.out
    assert "\n    x    .    some@Base" in result.out
    assert read("symbols").endswith(
        " none@Base 1.0\n (arch=amd64 mipsel)told@Base 1.0\n (arch=!i386)some@Base 1.0\n"
    )


@pytest.mark.parametrize(
    ("line", "arch", "after"),
    [
        ("(arch=amd64 mipsel)", "amd64", "(arch=mipsel)"),
        ("(arch-bits=64)", "amd64", "(arch-bits=64|arch=!amd64)"),
        ("", "i386", "(arch=!i386)"),
    ],
)
def test_accepted_removal_keeps_the_architectures_not_given(shop, line, arch, after):
    write("symbols", f"{HEADER} all@Base 1.0\n {line}gone@Base 1.0\n")
    symtool(
        "update",
        "--accept-removals",
        "--prune",
        "-f",
        "symbols",
        *builds(shop, {arch: ""}),
        check=True,
    )
    assert read("symbols") == f"{HEADER} all@Base 1.0\n {after}gone@Base 1.0\n"


def test_adjusting_a_tag_touches_no_other_architecture():
    chance = random.Random(4)
    lists = [
        "amd64 i386",
        "!s390x !armhf",
        "any-amd64 any-arm",
        "linux-any",
        "!hurd-any",
        "!i386 any",
    ]
    for _ in range(300):
        choices = [("arch", chance.choice(lists)), ("arch-bits", "64"), ("arch-endian", "little")]
        tags = tuple(chance.sample(choices, chance.randint(1, 2)))
        flipped = set(chance.sample(KNOWN, chance.randint(1, 4)))
        before = {arch for arch in KNOWN if applies(tags, arch)}
        after = archtags.adjust(tags, frozenset(flipped - before), frozenset(flipped & before))
        assert {a for a in KNOWN if after is not None and applies(after, a)} == before ^ flipped


@pytest.mark.parametrize("given", [("amd64",), ("s390x",), ("amd64", "i386")])
def test_changed_parameter_is_a_break_and_no_twin(shop, given):
    write("symbols", f"{HEADER} _Z1fi@Base 1.0\n")
    trees = [shop.build("void f(long) {}", arch=arch, cxx=True) for arch in given]
    status, found = changes("update", "-f", "symbols", *trees)
    assert (status, found["removed", "_Z1fi@Base"]["counterpart"]) == (1, "_Z1fl@Base")
    assert found["added", "_Z1fl@Base"]["minver"] == "1.2"


def test_each_variant_of_a_constructor_is_paired_with_its_like(shop):
    old, new = (
        shop.build(f"struct A {{ A({type_}); }}; A::A({type_}) {{}}", version, cxx=True)
        for type_, version in (("int", "1.1-1"), ("char *", "1.2-1"))
    )
    for seed in "0123":
        report = symtool("diff", "--format=json", old, new, env={"PYTHONHASHSEED": seed}).json
        lost = {c["symbol"]: c["counterpart"] for c in report["changes"] if c["kind"] == "removed"}
        assert lost == {f"_ZN1AC{n}Ei@Base": f"_ZN1AC{n}EPc@Base" for n in (1, 2)}


def test_baseline_shows_a_break_that_looks_like_a_twin(shop):
    write("symbols", f"{HEADER} _Z1fi@Base 1.0\n")
    old = shop.build("void f(int) {}", "1.0-1", cxx=True)
    trees = [
        shop.build(HEADERS + "void f(std::ptrdiff_t) {}", arch=a, cxx=True) for a in ARCHES[:2]
    ]
    status, found = changes("update", "-f", "symbols", "--baseline", old, *trees)
    assert (status, found["removed", "_Z1fi@Base"]["architectures"]) == (1, ["amd64"])
    assert found["added", "_Z1fl@Base"]["minver"] == "1.2"


def test_older_build_cannot_hide_a_removal(shop):
    write("symbols", f"{HEADER} all@Base 1.0\n gone@Base 1.0\n")
    trees = [*builds(shop, {"amd64": ""}), *builds(shop, {"i386": "gone"}, version="1.1-1")]
    assert ("removed", "gone@Base") in changes("update", "-f", "symbols", *trees)[1]


def test_two_builds_for_one_architecture_are_refused(shop):
    trees = [*builds(shop, {"amd64": ""}), *builds(shop, {"amd64": "more"})]
    assert "different builds" in symtool("check", "-f", write("symbols", HEADER), *trees).err


def test_subst_only_on_request_or_where_used(shop):
    trees = [
        shop.build(HEADERS + "void f(std::size_t) {} void g(std::int64_t) {}", arch=a, cxx=True)
        for a in ARCHES
    ]
    symtool("init", "--subst", "-f", "symbols", *trees[:2], check=True)
    expected = read("symbols")
    assert expected.endswith(" (subst)_Z1f{size_t}@Base 1.2\n (subst)_Z1g{int64_t}@Base 1.2\n")
    assert all(gensymbols(t, "symbols", program="pkgkde-gensymbols").status == 0 for t in trees)
    write("symbols", expected.replace("(subst)_Z1g{int64_t}", "_Z1gl"))
    symtool(
        "update",
        "-f",
        "symbols",
        shop.log(trees[1], write("flat", f"{HEADER} _Z1fj@Base 1\n _Z1gl@Base 1\n")),
        check=True,
    )
    assert read("symbols") == expected


def test_subst_tag_with_no_placeholder_keeps_the_file_fit_for_stock_dpkg(shop):
    source = HEADERS + "void f(std::size_t) {} void g() {}"
    trees = [shop.build(source, arch=arch, cxx=True) for arch in ARCHES]
    write("symbols", f"{HEADER} _Z1fm@Base 1.0\n (subst)_Z1gv@Base 1.0\n")
    symtool("update", "-f", "symbols", *trees, check=True)
    assert_passes("symbols", *trees)


def test_files_per_architecture_and_their_include(shop):
    source_package("libdemo1", architecture="amd64 i386 armhf")
    write("debian/libdemo1.symbols.common", " all@Base 1.0\n some@Base 1.0\n")
    start = f'{HEADER}#include "libdemo1.symbols.common"\n'
    paths = [write(f"debian/libdemo1.symbols{suffix}", start) for suffix in ("", ".i386")]
    trees = builds(shop, {"amd64": "some wide", "i386": "narrow"})
    assert (
        "did not check the lines of libdemo1 on armhf." in symtool("update", *trees, check=True).out
    )
    assert [read(path) for path in paths] == [
        f"{start} wide@Base 1.2\n",
        f"{start} narrow@Base 1.2\n",
    ]
    assert read("debian/libdemo1.symbols.common") == " all@Base 1.0\n (arch=!i386)some@Base 1.0\n"


def test_line_under_a_tagged_include_can_be_widened(shop):
    write("wide", " some@Base 1.0\n")
    write("symbols", f'{HEADER} all@Base 1.0\n(arch-bits=64)#include "wide"\n')
    trees = builds(shop, {"amd64": "some", "i386": "some", "armhf": "", "s390x": "some"})
    symtool("update", "-f", "symbols", trees[1], check=True)
    assert_passes("symbols", *trees)


def test_library_built_on_some_architectures_only(shop):
    common, extra = (
        shop.library(functions("a"), soname) for soname in ("libdemo.so.1", "libx.so.1")
    )
    trees = [shop.tree(common, extra), shop.build(functions("a"), arch="i386")]
    assert (
        "libx.so.1 is not built on i386" in symtool("init", "-f", "symbols", *trees, check=True).err
    )
    status, found = changes("update", "--accept-removals", "-f", "symbols", *trees)
    assert (status, found["library-removed", "libx.so.1"]["architectures"]) == (1, ["i386"])


def test_new_symbols_seen_only_on_64_bit_draw_a_warning(shop):
    write("symbols", HEADER)
    trees = [shop.build(HEADERS + "void f(std::size_t) {}", arch=a, cxx=True) for a in ARCHES[:2]]
    assert "differently on 32-bit" in symtool("check", "-f", "symbols", trees[0]).err
    assert symtool("check", "-f", "symbols", *trees).err == ""
