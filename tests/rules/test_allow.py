"""[[allow]]: standing decisions in debian/symtool.toml."""

import pytest
from archive import Archive, build_here
from releases import releases
from support import HEADER, assert_passes, functions, read, source_package, symtool, write

FILE, SETTINGS = "debian/libdemo1.symbols", "debian/symtool.toml"
CALLS = "int a(void), b(void), c(void);"
STRUCTS = """struct conn { int fd; {{|%s}} }; struct box { int w; {{|%s}} int h; };
    int dial(struct conn *), area(struct box *);"""
CODE = "int dial(struct conn *c) {} int area(struct box *b) {}"


def allow(*tables):
    text = "".join(f'[[allow]]\n{keys}\nreason = "Ours alone."\n' for keys in tables)
    write(SETTINGS, f"version = 3\n{text}")


def verdict(*arguments):
    return symtool(*arguments, "--format", "json").json["verdict"]


@pytest.fixture(autouse=True)
def package(shop):
    source_package("libdemo1")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('type = "conn"', "safe"),
        ('type = "c*"\nrule = "size-*"\nheader = "demo.h"\nnode = "Base"', "safe"),
        ('symbol = "dial"', "safe"),
        ('type = "box"', "breaks"),
        ('type = "conn"\nrule = "member-moved"', "breaks"),
        ('type = "conn"\nheader = "other.h"', "breaks"),
    ],
)
def test_all_keys_must_match(shop, keys, expected):
    allow(keys)
    assert verdict("diff", *releases(shop, STRUCTS % ("long sent;", ""), CODE)) == expected


def test_it_holds_for_later_changes_and_is_counted(shop):
    allow('type = "conn"')
    old, new = releases(shop, STRUCTS % ("long sent, lost;", ""), CODE)
    said = symtool("check", "--baseline", old, new, check=True).out
    assert "1 resized type (covered by [[allow]])" in said
    assert "Allowed: Ours alone." in symtool("check", "--all", "--baseline", old, new).out
    assert verdict("diff", *releases(shop, STRUCTS % ("long sent;", "int d;"), CODE)) == "breaks"


def test_a_rule_does_not_cover_another_in_the_same_type(shop):
    header = "struct s { {{int|float}} a; {{|int b;}} int c; }; int f(struct s *);"
    trees = releases(shop, header, "int f(struct s *s) {}")
    allow('rule = "member-moved"')
    assert verdict("diff", *trees) == "breaks"
    allow('rule = "member-moved"', 'rule = "member-retyped"')
    assert verdict("diff", *trees) == "safe"


def test_a_symbol_covers_only_itself(shop):
    header = "struct s { {{|int b;}} int c; }; int f(struct s *), g(struct s *);"
    allow('symbol = "f"')
    trees = releases(shop, header, "int f(struct s *s) {} int g(struct s *s) {}")
    assert verdict("diff", *trees) == "breaks"


@pytest.mark.parametrize("has_file", [False, True])
def test_it_never_excuses_a_loss_that_a_package_imports(shop, monkeypatch, has_file):
    archive = Archive(shop, monkeypatch)
    old = archive.release(CALLS, functions("a", "b", "c"), "1.0-1")
    archive.publish(*old, archive.user("caller", "1-1", "return b();", old))
    allow('rule = "symbol-removed"')
    for kept, expected in (("b", "safe"), ("c", "breaks")):
        build_here(new := archive.release(CALLS, functions("a", kept), "2.0-1"))
        if has_file:
            write(FILE, f"{HEADER} a@Base 1.0\n b@Base 1.0\n c@Base 1.0\n")
            # The build would still fail on the line, so that goes first.
            assert verdict("check", "--for-upload") == expected.replace("safe", "review")
            assert symtool("update", "--for-upload").status == (expected == "breaks")
            assert ("#MISSING" in read(FILE)) == (expected == "safe")
            assert_passes(FILE, *new[: expected == "safe"])
        assert verdict("check", "--for-upload") == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[allow]]\nrule = "member-move"\nreason = "r"', "no rule is called 'member-move'"),
        ('[[allow]]\nrule = "member-moved"', "'allow[1].reason': say why"),
        ('[[allow]]\nreason = "r"', "say what it covers"),
        ('[[allow]]\ntype = ""\nreason = "r"', "say what it covers"),
        ('[[allow]]\ntype = "struct s"\nreason = "r"', "without struct"),
        ('[[allow]]\nrule = "symbol-missing"\nreason = "r"', "cannot be allowed"),
        ('[[allow]]\ntypes = "s"\nreason = "r"', "did you mean 'type'"),
        ('[allow]\ntype = "s"\nreason = "r"', "two brackets"),
        ('version = 2\n[[allow]]\ntype = "s"\nreason = "r"', "it needs version = 3"),
    ],
)
def test_lint_refuses(text, cause):
    write(FILE, f"{HEADER} a@Base 1.0\n"), write(SETTINGS, text)
    result = symtool("lint")
    assert (result.status, cause in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("header", "later"),
    [
        (
            "struct s { unsigned size; int a; {{|int b;}} }; int f(struct s *);",
            ("int a;", "{{|int z;}} int a;"),
        ),
        ("enum s { A, B, {{|C,}} S_COUNT }; int f(enum s *);", ("B,", "{{|Z,}} B,")),
    ],
)
def test_the_printed_table_settles_designed_growth_and_nothing_else(shop, header, later):
    code = header.rpartition("}; ")[2].replace("*);", "*s) { return 0; }")
    trees = releases(shop, header, code)
    said = symtool("diff", *trees).out
    assert "Verdict: review" in said and "Breaks:" not in said
    write(SETTINGS, "[[allow]]" + said.partition("[[allow]]")[2].partition("Verdict")[0])
    assert verdict("diff", *trees) == "safe"
    assert verdict("diff", *releases(shop, header.replace(*later), code)) == "breaks"
