"""The maintainer's year on the sample packages. Stock dpkg-gensymbols judges each result."""

import os
import re

import pytest
from support import (
    HEADER,
    assert_passes,
    changes,
    functions,
    read,
    run,
    shipped,
    source_package,
    symtool,
    write,
)

DEMO, SHAPES = "debian/libdemo1.symbols", "debian/libshapes1.symbols"


def without_comments(text):
    return re.sub(r"(?m)^# .*\n", "", text)


class TestInit:
    def test_opening_comment_explains_exactly_the_tags_in_use(self, shop):
        source = "#include <vector>\nvoid f(std::vector<int> &v, std::size_t n) { v.resize(n); }"
        trees = [shop.build(source, arch=arch, cxx=True) for arch in ("amd64", "i386")]
        symtool("init", "-f", "symbols", "--c++", "--mark-optional", *trees, check=True)
        comment, _, rest = read("symbols").partition(HEADER)
        assert '"symtool update --for-upload"' in comment
        assert max(map(len, comment.splitlines())) <= 80
        lists = re.findall(r"(?m)^ \(([^)]*)\)", rest)
        used = {tag.partition("=")[0] for tags in lists for tag in tags.split("|")}
        assert set(re.findall(r"(?m)^#   (\S+)", comment)) == used >= {"c++", "arch-bits"}
        assert_passes("symbols", *trees)
        assert "# " not in shipped(trees[0], "symbols")
        symtool("update", "-f", "symbols", *trees, check=True)
        assert read("symbols") == comment + HEADER + rest

    @pytest.mark.parametrize("style", [(), ("--c++",)])
    def test_first_file(self, shop, style):
        tree = shop.enter_built_sample("libshapes-1.0")
        symtool("init", *style, check=True)
        text = read(SHAPES)
        assert_passes(SHAPES, tree)
        assert text.startswith("# To update this file")
        assert without_comments(text).startswith(
            "libshapes.so.1 libshapes1 #MINVER#\n* Build-Depends-Package: libshapes-dev\n"
        )
        assert ("(c++)" in text, " _ZN6shapes" in text) == (bool(style), not style)
        assert symtool("lint").out == "No findings.\n"
        assert (symtool("init").status, symtool("init", "-f", SHAPES).status, read(SHAPES)) == (
            2,
            2,
            text,
        )

    def test_each_package_gets_its_file(self, shop):
        source_package("liba1", "liba-dev", "libb2", "libb-dev", "tools")
        for package, soname in (("liba1", "liba.so.1"), ("libb2", "libb.so.2")):
            shop.tree(
                shop.library(functions("f"), soname), package=package, path=f"debian/{package}"
            )
        shop.tree(package="tools", path="debian/tools")
        assert symtool("init", "--format", "json").json["files"] == [
            "debian/liba1.symbols",
            "debian/libb2.symbols",
        ]
        assert "Build-Depends-Package: libb-dev\n" in read("debian/libb2.symbols")

    def test_bare_library_names_its_package_by_policy(self, shop):
        result = symtool("init", "-v", "1:3-1", shop.library(functions("f"), "libx2.so.3"))
        assert (
            without_comments(read("libx2-3.symbols"))
            == "libx2.so.3 libx2-3 #MINVER#\n* Build-Depends-Package: libx2-dev\n f@Base 1:3\n"
        )
        assert "guess" in result.err

    @pytest.mark.parametrize(
        ("package", "dev"),
        [("libssl3", "libssl"), ("libssl3t64", "libssl"), ("liblua5.4-0", "liblua5.4")],
    )
    def test_development_package_is_guessed_from_the_package(self, shop, package, dev):
        symtool("init", "-f", "symbols", shop.build(functions("f"), package=package), check=True)
        assert f"* Build-Depends-Package: {dev}-dev\n" in read("symbols")

    def test_no_library_is_an_error(self, shop):
        result = symtool("init", shop.tree())
        assert (result.status, "no public shared library" in result.err) == (2, True)


class TestNewRelease:
    def test_addition(self, shop):
        tree = shop.enter_built_sample("libdemo-1.1")
        before = read(DEMO)
        assert symtool("check").out.splitlines()[-2:] == [
            "Next: symtool update",
            "Verdict: unchecked. Only names were compared; --for-upload compares types too.",
        ]
        symtool("update", check=True)
        assert read(DEMO) == before.replace(" demo_set", " demo_read@Base 1.1\n demo_set")
        assert_passes(DEMO, tree)

    def test_changed_signature_is_one_item(self, shop):
        tree = shop.enter_built_sample("libshapes-1.1")
        report = symtool("check")
        pair = "- shapes::Circle::scale(int)@Base -> shapes::Circle::scale(double)@Base"
        assert (report.status, f"\n  {pair}  {SHAPES}:" in report.out) == (1, True)
        assert report.out.count("scale(double)") == 1
        run("sh", "-c", report.out.splitlines()[-2].partition(": ")[2], check=True)
        assert_passes(SHAPES, tree)

    def test_move_between_version_nodes_is_one_item(self, shop):
        tree = shop.build(functions("f"), versions="V2 { global: f; };")
        write("symbols", f"{HEADER} V2@V2 1.0\n f@V1 1.0\n")
        found = changes("check", "-f", "symbols", tree)[1]
        assert {key: c["counterpart"] for key, c in found.items()} == {
            ("removed", "f@V1"): "f@V2",
            ("added", "f@V2"): "f@V1",
        }
        assert "- f@V1 -> f@V2" in symtool("check", "-f", "symbols", tree).out


class TestBump:
    def test_by_name(self, shop):
        tree = shop.enter_built_sample("libdemo-1.1")
        symtool("update", check=True)
        symtool("bump", "demo_set_mode", check=True)
        assert " demo_set_mode@Base 1.1\n" in read(DEMO)
        assert_passes(DEMO, tree)
        assert "Nothing to write" in symtool("bump", "demo_set_mode", check=True).out

    @pytest.mark.parametrize(
        "query",
        [
            "_ZN6shapes6Circle5scaleEi",
            "shapes::Circle::scale(int)@Base",
            "shapes::Circle::scale",
            "*::sca?e(*",
        ],
    )
    def test_any_spelling(self, shop, query):
        shop.enter_sample("libshapes-1.1")
        before = read(SHAPES)
        symtool("bump", query, check=True)
        assert read(SHAPES) == before.replace('scale(int)@Base" 1.0', 'scale(int)@Base" 1.1')

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (("demo_opne",), "did you mean 'demo_open'"),
            (("demo_*", "--minver", "1.0"), "refusing to lower"),
        ],
    )
    def test_refusals(self, shop, arguments, message):
        shop.enter_sample("libdemo-1.2")
        before, result = read(DEMO), symtool("bump", *arguments)
        assert (result.status, message in result.err, read(DEMO)) == (2, True, before)

    @pytest.mark.parametrize("pattern", ["(symver)V1", '(regex)"@V1$"'])
    def test_symbol_under_a_pattern_gets_its_own_line(self, shop, pattern):
        tree = shop.build(functions("f", "g"), versions="V1 { global: *; };")
        for arguments in (("f", "-b", tree), ("f@V1", "-v", "1.2-1")):
            write("symbols", f"{HEADER}| extra\n {pattern} 1.0 1\n")
            symtool("bump", "-f", "symbols", *arguments, check=True)
            assert shipped(tree, "symbols").endswith(" V1@V1 1.0 1\n f@V1 1.2 1\n g@V1 1.0 1\n")
        write("symbols", f"{HEADER} {pattern} 1.0\n")
        symtool("bump", "-f", "symbols", "*", "-b", tree, check=True)
        assert read("symbols") == f"{HEADER} {pattern} 1.2\n"


def test_explain(shop):
    shop.enter_built_sample("libdemo-1.2")
    (found,) = symtool("explain", "demo_read", "--format", "json").json["symbols"]
    assert (found["file"], found["line"], found["dependency"]) == (DEMO, 7, "libdemo1 (>= 1.1)")
    assert found["builds"][0]["type"] == "FUNC"
    assert "absent in debian/libdemo1" in symtool("explain", "demo_legacy").out
    assert "none in debian/libdemo1.symbols covers it" in symtool("explain", "demo_seek").out


def test_diff(shop):
    old, new, broken = (
        shop.sample_build(f"libdemo-{release}") for release in ("1.0", "1.1", "2.0")
    )
    status, found = changes("diff", old, new)
    assert (status, set(found)) == (
        0,
        {("added", "demo_read@Base"), ("bump", "demo_set_mode@Base")},
    )
    status, found = changes("diff", new.library, broken.library)
    assert status == 1
    assert found.keys() >= {
        ("library-removed", "libdemo.so.1"),
        ("removed", "demo_legacy@Base"),
        ("changed", "demo_open@Base"),
    }
    assert symtool("diff", old, old).out.count(
        "No public symbol or type was removed or changed. Compared on amd64."
    )


class TestConvert:
    def test_there_and_back_ships_the_same(self, shop):
        tree = shop.enter_built_sample("libshapes-1.0")
        symtool("init", "--mark-optional", check=True)
        mangled, expected = read(SHAPES), shipped(tree, SHAPES)
        symtool("convert", "--to", "c++", check=True)
        assert "_Z" not in read(SHAPES)
        assert read(SHAPES).count('"shapes::Circle::~Circle()@Base"') == 1
        assert_passes(SHAPES, tree)
        assert shipped(tree, SHAPES) == expected
        symtool("convert", "--to", "mangled", check=True)
        assert read(SHAPES) == mangled

    def test_variants_that_differ_stay_mangled(self, shop):
        tree = shop.build("struct A { A(); ~A(); }; A::A() {} A::~A() {}", cxx=True)
        text = (
            f"{HEADER} _ZN1AC1Ev@Base 1.0\n _ZN1AC2Ev@Base 1.1\n"
            f' _ZN1AD1Ev@Base 1.0\n (regex)"D2" 1.1\n'
        )
        for builds in ([tree], []):
            symtool("convert", "--to", "c++", "-f", write("symbols", text), *builds, check=True)
            assert read("symbols") == text

    def test_repeated_demangled_lines_go_together(self, shop):
        tree = shop.build("struct A { A(); }; A::A() {}", cxx=True)
        write("symbols", HEADER + ' (c++)"A::A()@Base" 1.0\n' * 2)
        symtool("convert", "--to", "mangled", "-f", "symbols", tree, check=True)
        assert read("symbols") == f"{HEADER} _ZN1AC1Ev@Base 1.0\n _ZN1AC2Ev@Base 1.0\n"

    @pytest.mark.parametrize(
        ("to", "lines"),
        [
            ("mangled", ' (c++)"A::A()@Base" 1.0\n (c++)"A::A()@Base" 1.1\n'),
            ("mangled", ' (c++|arch=amd64)"A::A()@Base" 1.0\n'),
            ("c++", " (arch=amd64)_ZN1AC1Ev@Base 1.0\n (arch=amd64)_ZN1AC2Ev@Base 1.0\n"),
            ("c++", "".join(f" _ZN1AC{variant}Ev@Base 1.0\n" for variant in "123")),
        ],
        ids=["unequal repeats", "excluded pattern", "excluded symbol", "lost variant"],
    )
    def test_lines_stay_where_the_verdict_would_change(self, shop, to, lines):
        source = "struct A { A(); }; A::A() {}"
        trees = [shop.build(source, arch=arch, cxx=True) for arch in ("amd64", "i386")]
        symtool("convert", "--to", to, "-f", write("symbols", HEADER + lines), *trees, check=True)
        assert read("symbols") == HEADER + lines

    def test_mangled_needs_a_build(self, shop):
        shop.enter_sample("libshapes-1.1")
        assert symtool("convert", "--to", "mangled").status == 2


class TestTransition:
    def test_c_sample(self, shop):
        tree = shop.enter_built_sample("libdemo-2.0")
        write(
            DEMO,
            read(DEMO)
            .replace("\n* ", "\n| libdemo1-extra, libdemo1 (<< 9)\n* ")
            .replace("1.2\n", "1.2 1\n"),
        )
        os.chmod(DEMO, 0o664)
        symtool("transition", check=True)
        new = "debian/libdemo2.symbols"
        assert read(new) == (
            "libdemo.so.2 libdemo2 #MINVER#\n| libdemo1-extra, libdemo2 (<< 9)\n"
            "* Build-Depends-Package: libdemo-dev\n demo_close@Base 2.0\n"
            "# Upstream calls this one deprecated.\n demo_open@Base 2.0\n demo_read@Base 2.0\n"
            " demo_seek@Base 2.0 1\n demo_set_mode@Base 2.0\n"
        )
        assert (os.path.exists(DEMO), os.stat(new).st_mode & 0o777) == (False, 0o664)
        assert_passes(new, tree)
        assert symtool("transition").status == 2

    def test_cxx_sample_keeps_other_architectures(self, shop):
        tree = shop.enter_built_sample("libshapes-2.0")
        symtool("transition", check=True)
        assert_passes("debian/libshapes2.symbols", tree)
        assert '(c++|arch-bits=32)"shapes::Canvas::reserve(unsigned int)@Base" 2.0' in read(
            "debian/libshapes2.symbols"
        )

    def test_architecture_files_and_includes_move_too(self, shop):
        source_package("libdemo2", versions=("2.0-1",))
        write(f"{DEMO}.common", " a@Base 1.0\n")
        for suffix in ("", ".i386"):
            write(DEMO + suffix, f'{HEADER}#include "libdemo1.symbols.common"\n')
        trees = [
            shop.build(functions("a"), "2.0-1", arch, "libdemo2", soname="libdemo.so.2")
            for arch in ("amd64", "i386")
        ]
        run(
            "patch", "-p1", input=symtool("transition", "--diff", trees[0]).out.encode(), check=True
        )
        assert not [name for name in os.listdir("debian") if "libdemo1" in name]
        assert_passes("debian/libdemo2.symbols.i386", trees[1])
        assert read("debian/libdemo2.symbols.common") == " a@Base 2.0\n"

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            (("libx-16.so.0", "libx-8.so.0"), ("libx-16.so.1", "libx-8.so.1")),
            (("libx5.3-c++.so.0", "libx5.3.so.0"), ("libx5.4-c++.so.0", "libx5.4.so.0")),
        ],
    )
    def test_each_of_several_libraries_finds_its_own_successor(self, shop, old, new):
        def text(sonames, package, version):
            sections = (
                f"{soname} {package} #MINVER#\n# Of {n}.\n f{n}@Base {version}\n"
                for n, soname in enumerate(sonames)
            )
            return "".join(sections)

        source_package("libdemo2", versions=("2.0-1",))
        write(DEMO, text(old, "libdemo1", "1.0"))
        libraries = (shop.library(functions(f"f{n}"), soname) for n, soname in enumerate(new))
        tree = shop.tree(*libraries, package="libdemo2", version="2.0-1")
        symtool("transition", tree, check=True)
        assert read("debian/libdemo2.symbols") == text(new, "libdemo2", "2.0")
        assert_passes("debian/libdemo2.symbols", tree)

    @pytest.mark.parametrize(
        ("header", "expected"),
        [("libdemo2", "libdemo2"), ("libdemo1a", "libdemo2"), ("libmeta1", "libmeta1")],
    )
    def test_file_is_renamed_whatever_its_header_names(self, shop, header, expected):
        source_package("libdemo2", "libdemo2-dev", "libmeta1", versions=("2.0-1",))
        text = (
            "libdemo.so.{0} {1} #MINVER#\n* Build-Depends-Package: libdemo{0}-dev\n a@Base {0}.0\n"
        )
        write(DEMO, text.format(1, header))
        tree = shop.build(functions("a"), "2.0-1", package="libdemo2", soname="libdemo.so.2")
        symtool("transition", tree, check=True)
        assert read("debian/libdemo2.symbols") == text.format(2, expected)

    @pytest.mark.parametrize("header", ["libmeta1", "libvirtual1"])
    def test_header_that_names_another_package_is_no_transition(self, shop, header):
        source_package("libdemo1", "libmeta1")
        text = read(write(DEMO, f"libdemo.so.1 {header} #MINVER#\n a@Base 1.0\n"))
        assert symtool("transition", shop.build(functions("a"))).status == 2
        assert read(DEMO) == text

    def test_before_debian_control_is_edited(self, shop):
        tree = shop.sample_build("libdemo-2.0")
        shop.enter_sample("libdemo-1.2")
        symtool("transition", shop.deb(tree), check=True)
        assert_passes("debian/libdemo2.symbols", tree)

    def test_file_that_was_renamed_by_hand(self, shop):
        tree = shop.enter_built_sample("libdemo-2.0")
        os.rename(DEMO, "debian/libdemo2.symbols")
        symtool("transition", check=True)
        assert shipped(tree, "debian/libdemo2.symbols").startswith(
            "libdemo.so.2 libdemo2 #MINVER#\n"
        )


class TestHistory:
    @pytest.fixture
    def releases(self, shop):
        exports = {
            "1.2-1": "old back mid",
            "1.0-1": "old back",
            "1.2-2": "old back mid late",
            "1.1-1": "old mid",
        }
        return [
            shop.build(functions(*names.split()), version) for version, names in exports.items()
        ]

    def test_first_file(self, shop, releases):
        symtool("history", *map(shop.deb, releases), check=True)
        assert read("libdemo1.symbols").endswith(
            " back@Base 1.2\n late@Base 1.2-2~\n mid@Base 1.1\n old@Base 1.0\n"
        )
        assert_passes("libdemo1.symbols", releases[2])

    def test_correction(self, releases):
        write(
            "symbols",
            f"{HEADER} back@Base 1.0\n late@Base 1.2\n mid@Base 1.2\n# Older.\n old@Base 0.5\n",
        )
        found = changes("history", "-f", "symbols", *releases)[1]
        assert "too low" in found["bump", "back@Base"]["reason"]
        assert "needlessly high" in found["bump", "mid@Base"]["reason"]
        assert read("symbols") == (
            f"{HEADER} back@Base 1.2\n late@Base 1.2-2~\n mid@Base 1.1\n# Older.\n old@Base 0.5\n"
        )
        assert changes("history", "-f", "symbols", *releases) == (0, {})

    def test_missing_line_returns_with_its_own_first_version(self, releases):
        symtool(
            "history",
            "-f",
            write("symbols", f"{HEADER}#MISSING: 1.0# mid@Base 0.5\n"),
            *releases,
            check=True,
        )
        assert "\n mid@Base 1.1\n" in read("symbols")

    def test_pattern_gives_up_its_younger_symbols(self, releases):
        symtool(
            "history", "-f", write("symbols", f'{HEADER} (regex)"." 1.1\n'), *releases, check=True
        )
        assert (
            shipped(releases[2], "symbols")
            == f"{HEADER} back@Base 1.2\n late@Base 1.2-2~\n mid@Base 1.1\n old@Base 1.0\n"
        )
        assert changes("history", "-f", "symbols", *releases) == (0, {})
