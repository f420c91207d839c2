"""The report agrees with itself, and the commands that it suggests do what it says."""

import re
from xml.etree import ElementTree

import pytest
from releases import releases
from support import (
    HEADER,
    assert_passes,
    changes,
    functions,
    named,
    read,
    run,
    source_package,
    symtool,
    write,
)

FILE = "debian/libdemo1.symbols"
INLINE = "_ZNSt6vectorIiSaIiEE9push_backERKi"


def follow(report):
    """Run the suggested command as a shell would."""
    (command,) = re.findall(
        r"(?m)^(?:Next|To go ahead with the removal): (.*)", report.out + report.err
    )
    return command, run("sh", "-c", command)


class TestNextCommand:
    @pytest.fixture
    def tree(self, shop):
        source_package("libdemo1")
        return shop.tree(shop.library(functions("a", "b")), path="debian/libdemo1")

    @pytest.mark.parametrize("first", [("check",), ("update",), ("update", "--diff")])
    @pytest.mark.parametrize(
        ("lost", "flags"),
        [
            (["gone"], "--accept-removals"),
            ([INLINE], "--mark-optional"),
            (["gone", INLINE], "--accept-removals --mark-optional"),
        ],
    )
    def test_after_a_loss(self, tree, first, lost, flags):
        write(FILE, HEADER + "".join(f" {name}@Base 1.0\n" for name in ("a", *lost)))
        command, result = follow(symtool(*first))
        assert (command, result.status) == (f"symtool update {flags}", 0)
        assert_passes(FILE, tree)

    def test_it_keeps_the_options_and_builds(self, shop):
        write("my file", f"{HEADER} a@Base 1.0\n")
        library = shop.library(functions("a", "b"))
        options = ("-f", "my file", "-v", "3-1", "--minver", "3~", "--strict", "--all")
        assert follow(symtool("check", *options, library))[1].status == 0
        assert read("my file").endswith(" b@Base 3~\n")

    def test_after_a_log(self, shop, tree):
        log = shop.log(tree, write(FILE, f"{HEADER} a@Base 1.0\n"))
        assert follow(symtool("check", log))[1].status == 0
        assert_passes(FILE, tree)

    def test_log_from_a_pipe_cannot_be_named_again(self, shop, tree):
        log = shop.log(tree, write(FILE, f"{HEADER} a@Base 1.0\n"))
        assert "Save the log in a file" in symtool("check", "-", input=log.read_bytes()).out

    @pytest.mark.parametrize("package", ["libdemo1", "libdemo2"])
    def test_after_a_new_soname(self, shop, package):
        source_package(package)
        write(FILE, f"{HEADER} a@Base 1.0\n gone@Base 1.0\n")
        tree = shop.build(functions("a"), package=package, soname="libdemo.so.2")
        command, result = follow(symtool("check", tree))
        assert (command.split()[1], result.status) == ("transition", 0)
        assert_passes(f"debian/{package}.symbols", tree)

    def test_after_history(self, shop, tree):
        write(FILE, f"{HEADER} a@Base 1.0\n gone@Base 1.0\n")
        command, result = follow(symtool("history", shop.build(functions("a"), "1.0-1"), tree))
        assert (command.split()[1], result.status) == ("history", 0)
        assert_passes(FILE, tree)

    def test_after_lint(self, tree):
        write(FILE, f"{HEADER} a@Base  1.0\n b@Base 1.0\n")
        command = re.search(r"'(symtool .*)' fixes 1 of them", symtool("lint").out)[1]
        assert "fixes" not in run("sh", "-c", command).out
        assert_passes(FILE, tree)

    def test_none_for_what_needs_an_edit_by_hand(self, shop):
        write("symbols", f"{HEADER} a@Base 1.0\nlibb.so.1 libdemo1 #MINVER#\n b@Base 1.0\n")
        both = shop.tree(shop.library(functions("a")), shop.library(functions("b"), "libb.so.1"))
        report = symtool("check", "-f", "symbols", both, shop.build(functions("a"), arch="i386"))
        assert report.out.splitlines()[-2] == "That takes an edit by hand."


def test_counts_are_of_the_lists(shop):
    new = ("_ZN1AC1Ev", "_ZN1AC2Ev", "_Z1fd", "back", "fresh")
    lines = f" _Z1fi@Base 1.0\n {INLINE}@Base 1.0\n#MISSING: 1.1# back@Base 1.0\n"
    write("symbols", HEADER + lines)
    report = symtool("check", "-f", "symbols", shop.build(functions(*new))).out
    assert [len(re.findall(rf"(?m)^ +\{sign} ", report)) for sign in "-^+"] == [2, 1, 2]
    assert re.findall(r"(?m)^(\w+): (\d) .*  ([a-z-]+)(?:  \w{12})?$", report) == [
        ("breaks", "1", "symbol-removed"),
        ("review", "1", "symbol-missing"),
        ("advice", "2", "symbol-added"),
        ("advice", "1", "minimum-version-changed"),
    ]


def test_many_findings_fit_one_screen_with_the_worst_first(shop):
    long = "x" * 150
    types = "".join(f"struct s{n} {{ int a, {{{{|b,}}}} {long}; }};" for n in range(40))
    types += "".join(f"enum e{n} {{ A{n}{{{{, B{n}|}}}} }};" for n in range(40))
    calls = [f"int f{n}_{long}(struct s{n} *s, enum e{n} e)" for n in range(40)]
    calls += [f"{{{{int old{n}_{long}|int new{n}}}}}(void)" for n in range(300)]
    trees = releases(shop, types + ";".join([*calls, ""]), " {}".join([*calls, ""]), flags=("-s",))
    result = symtool("diff", *trees)
    lines = (result.err + result.out).splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) <= 160
    labels = re.findall(r"(?m)^(breaks|review|advice): ", result.out)
    assert (
        labels == sorted(labels, key=["breaks", "review", "advice"].index) and len(set(labels)) == 3
    )
    assert "breaks: 300 removed symbols" in result.out and lines[-1].startswith("Verdict: breaks.")
    assert "Note" not in result.out and "Note: read" in symtool("diff", "--verbose", *trees).out
    everything = symtool("diff", "--all", *trees).out
    assert (everything.count("member-moved"), everything.count("  - old")) == (40, 300)


@pytest.mark.parametrize("more", ["", "int b(void) { return 0; }"])
def test_no_differences_stands_only_beside_safe(shop, more):
    old, new = (shop.build(functions("a") + code, flags=("-g",)) for code in ("", more))
    assert ("was removed or changed" in symtool("diff", old, new).out) == (not more)
    run("strip", old.library, check=True)
    assert "was removed or changed" not in symtool("diff", old, new).out


@pytest.mark.parametrize("name", ["plain", INLINE, "__hip_cuid_0123456789abcdef"])
def test_every_command_gives_a_symbol_one_category(shop, name):
    old, new = shop.build(functions("a"), "1.0-1"), shop.build(functions("a", name))
    write("symbols", f"{HEADER} a@Base 1.0\n")
    key = ("added", f"{name}@Base")
    exports = symtool("scan", "--format", "json", new).json["builds"][0]["libraries"][0]["exports"]
    found = [
        changes("check", "-f", "symbols", new)[1][key],
        changes("diff", old, new)[1][key],
        next(export for export in exports if export["symbol"] == key[1]),
        symtool("explain", "--format", "json", "-f", "symbols", name, new).json["symbols"][0],
    ]
    assert len({one["category"] for one in found}) == 1


@pytest.mark.parametrize(("name", "is_noted"), [("plain", False), ("_Z4sizem", True)])
def test_other_architectures_are_called_unverified_only_where_they_may_differ(shop, name, is_noted):
    source_package("libdemo1")
    write(FILE, f"{HEADER} a@Base 1.0\n")
    assert ("did not check" in symtool("check", shop.build(functions("a", name))).out) == is_noted


def test_no_name_acts_as_a_command_to_a_ci_service(shop):
    write("symbols", f"{HEADER} a@Base 1.0\n")
    tree = shop.build(named("a", "::error::x", "##[error]", "##vso[task.complete]"))
    for command in (("check", "-f", "symbols"), ("scan",), ("explain", "-f", "symbols", "*")):
        report = symtool(*command, tree).out
        assert "error" in report
        assert not re.search(r"(?m)^\s*::|##\w*\[", report)


def test_junit_cases_have_distinct_names(shop):
    write("symbols", f"{HEADER} a@Base 1.0\n")
    tree = shop.build(functions("a", "_ZN1AC1Ev", "_ZN1AC2Ev"))
    document = ElementTree.fromstring(
        symtool("check", "-f", "symbols", "--format", "junit", tree).out
    )
    names = [case.get("name") for case in document.iter("testcase")]
    assert len(set(names)) == len(names) >= 2


def test_diff_of_two_architectures_compares_only_names(shop):
    code = "long table[2] = {1}; int f(long n) { return 0; }"
    old, new = (shop.build(code, arch=arch, flags=("-g",)) for arch in ("amd64", "armhf"))
    result = symtool("diff", "--format", "json", old, new).json
    assert (result["verdict"], result["changes"]) == ("unchecked", [])


def test_one_edit_is_one_finding_whatever_it_does_on_each_architecture(shop):
    trees = releases(shop, "int f({{int|unsigned long}} n);", "int f({{int|unsigned long}} n) {}")
    said = symtool("diff", "--target", "armhf", *trees).out
    assert re.findall(r"(?m)^(\w+): f\(\)", said) == ["breaks"]
    assert re.search(r"Also, type-reinterpreted \w{12}: .* on armhf", said)


def test_packages_that_share_a_header_share_its_findings(shop):
    header = "struct s { int {{x, y|y, x}}; }; int f(struct s *), g(struct s *);"
    sides = []
    for number, tree in enumerate(releases(shop, header, "int f(struct s *s) {}", flags=("-s",))):
        other = shop.library("int g(void *s) { return 0; }", "libother.so.1", flags=("-s",))
        sides.append([tree, shop.tree(other, package="libother1", version=f"1.{number}-1")])
    said = symtool("check", *sides[1], *(f"--baseline={tree.path}" for tree in sides[0])).out
    assert re.findall(r"(?m)^breaks: (struct s)", said) == ["struct s"]
    assert "It reaches f, g." in said
