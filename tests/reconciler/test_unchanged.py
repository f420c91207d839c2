"""Headers that have the same text, flags and dependencies are not parsed."""

import pytest
from releases import releases
from support import symtool, write

HEADER = "/* {{Old|New}} */ struct s { int x;\n#ifdef WIDE\nlong y;\n#endif\n}; int f(struct s *);"
CODE = "int f(struct s *s) { return {{1|2}}; }"
STRIPPED = {"flags": ("-s",)}


def compared(*arguments):
    """The verdict, and whether clang read the headers."""
    result = symtool("diff", "--verbose", *arguments)
    verdict = result.out.rpartition("Verdict: ")[2].partition(".")[0]
    return verdict, "read 1 public header" in result.out or "headers give the types" in result.out


def test_nothing_is_parsed_on_any_architecture(shop):
    trees = releases(shop, HEADER, CODE, **STRIPPED)
    assert compared(*trees, "--target", "armhf") == ("safe", False)
    assert "Compared on amd64 armhf." in symtool("diff", *trees, "--target", "armhf").out


def test_other_flags_are_parsed(shop):
    trees = releases(shop, HEADER, CODE, **STRIPPED)
    for tree, flags in zip(trees, ("", "-DWIDE"), strict=True):
        write(tree.path / "usr/lib/pkgconfig/demo.pc", f"Cflags: {flags}\n")
    assert compared(*trees) == ("breaks", True)


def test_a_pkg_config_file_that_cannot_be_read_is_still_a_gap(shop):
    trees = releases(shop, HEADER, CODE, **STRIPPED)
    for tree in trees:
        write(tree.path / "usr/lib/pkgconfig/demo.pc", "Cflags: " + "-DA " * 1_000_000)
    assert compared(*trees)[0] == "unchecked"


def test_the_headers_of_another_library_are_still_a_gap(shop):
    trees = releases(shop, "int other(void);", "int f(void) { return 0; }", **STRIPPED)
    assert compared(*trees)[0] == "unchecked"


@pytest.mark.parametrize(("code", "verdict"), [("{{|int g;}}", "safe"), ("{{int g;|}}", "breaks")])
def test_a_new_or_lost_symbol_is_still_judged_by_them(shop, code, verdict):
    trees = releases(shop, HEADER + " extern int g;", CODE + code, **STRIPPED)
    assert compared(*trees) == (verdict, True)


def test_the_verdict_says_what_debug_information_alone_cannot_show(shop):
    trees = releases(shop, HEADER, CODE)
    said = "Without headers, constants and inline code were not compared."
    assert said not in symtool("diff", *trees).out
    assert symtool("diff", *(tree.library for tree in trees)).out.endswith(f"{said}\n")


def test_a_space_inside_a_string_is_a_change(shop):
    trees = releases(shop, HEADER + '\n#define KEY "a{{ |  }}b"', CODE, **STRIPPED)
    assert compared(*trees) == ("review", True)
