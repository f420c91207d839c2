"""debian/symtool.toml in use: findings that are accepted, and the fronts that read the file."""

import re

import pytest
from support import (
    HEADER,
    ROOT,
    changes,
    functions,
    gensymbols,
    read,
    run,
    source_package,
    symtool,
    write,
)

import symtool as api

FILE, SETTINGS = "debian/libdemo1.symbols", "debian/symtool.toml"
CODE = (
    "{} struct s {{ int {}; }}; int f(struct s *s) {{ return s->x; }} int g(void) {{ return 1; }}"
)


def build(shop, members, version="1.2-1", above=""):
    return shop.build(CODE.format(above, members), version, flags=("-g",))


@pytest.fixture
def old(shop):
    source_package("libdemo1", versions=("1.2-1", "1.0-1"))
    write(FILE, f"{HEADER}* Build-Depends-Package: libdemo-dev\n f@Base 1.0\n g@Base 1.0\n")
    return build(shop, "x", "1.0-1")


def accept(old, new):
    """Run the command that the report prints."""
    (command,) = re.findall("To accept it: (.*)", symtool("check", "--baseline", old, new).out)
    run("sh", "-c", command.replace("TEXT", "'Nobody allocates one.'"), check=True)


def test_the_command_of_the_report_accepts_that_change_only(shop, old):
    new = build(shop, "x, y")
    status, found = changes("check", "--baseline", old, new)
    write(SETTINGS, "\n".join(found["changed", "f@Base"]["causes"][0]["to_accept"]))
    assert status == 1
    assert "'accept[1].reason': say why" in symtool("check", "--baseline", old, new).err
    write(SETTINGS, "")
    accept(old, new)
    symtool("update", "--baseline", old, new, check=True)
    result = symtool("check", "--all", "--baseline", old, new, check=True)
    assert "Accepted: Nobody allocates one." in result.out and "SONAME" not in result.out
    assert api.reconcile(None, [new], baseline=[old]).ok
    assert symtool("diff", old, new).status == 0
    assert symtool("check", "--baseline", old, build(shop, "x, y", above="\n\n")).status == 0
    assert symtool("check", "--baseline", old, build(shop, "x, y, z")).status == 1
    assert symtool("check", "--baseline", new, build(shop, "x, y, z", "1.3-1")).status == 1


def test_new_programs_need_an_accepted_change(shop, old):
    new = build(shop, "x, y")
    accept(old, new)
    status, found = changes("check", "--baseline", old, new)
    assert (status, found["bump", "f@Base"]["rule"]) == (1, "minimum-version-too-low")
    symtool("update", "--baseline", old, new, check=True)
    assert read(FILE).endswith(" f@Base 1.2\n g@Base 1.0\n")
    status, found = changes("check", "--strict", "--baseline", old, new)
    assert (status, found["changed", "f@Base"]["causes"][0]["accepted"]) == (
        0,
        "Nobody allocates one.",
    )


def test_change_that_the_symbol_table_shows_can_be_accepted(shop):
    source_package("libdemo1")
    write(FILE, f"{HEADER} table@Base 1.0\n")
    old, new = (shop.build(f"int table[{length}] = {{1}};") for length in (2, 4))
    accept(old, new)
    assert symtool("update", "--baseline", old, new).status == 0
    assert symtool("check", "--baseline", old, new).status == 0


def test_acceptance_for_one_package_is_for_no_other(shop, old):
    new = build(shop, "x, y")
    accept(old, new)
    symtool("update", "--baseline", old, new, check=True)
    source_package("libdemo1", "libother1")
    accepted = read(SETTINGS)
    for package, status in (("libdemo1", 0), ("libother1", 1)):
        write(SETTINGS, accepted.replace("[[accept]]", f"[[package.{package}.accept]]"))
        assert symtool("check", "--baseline", old, new).status == status


def test_pre_commit_hook_reports_a_stale_acceptance(shop, old):
    accept(old, build(shop, "x, y"))
    hook = dict(re.findall(r"^\W*(entry|files): (.*)", read(ROOT / ".pre-commit-hooks.yaml"), re.M))
    assert re.search(hook["files"].strip("'"), SETTINGS)
    assert "stale" not in run(*hook["entry"].split(), SETTINGS).out
    source_package("libdemo1", versions=("1.2-2", "1.2-1", "1.0-1"))
    assert f"{SETTINGS}:6: warning" in run(*hook["entry"].split(), SETTINGS).out
    assert "stale-acceptance" in [finding.check for finding in api.lint()]
    write(SETTINGS, 'ignore-checks = ["stale-acceptance"]\n' + read(SETTINGS))
    assert "stale" not in symtool("lint").out


def test_marking_comes_from_the_file_and_a_flag_wins(shop):
    source_package("libdemo1")
    write("include/demo.h", "int f(void);\n")
    text = f"{HEADER} f@Base 1.0\n"
    tree = shop.build("int f(void) { return 0; } int inner(void) { return 1; }")
    write(SETTINGS, '[package.libdemo1]\nheaders = ["include"]\nmark-private = true\n')
    for flags, tag in (((), "(optional=private)"), (("--no-mark-private",), "")):
        write(FILE, text)
        symtool("update", *flags, tree, check=True)
        assert read(FILE) == f"{text} {tag}inner@Base 1.2\n"


def test_the_addon_reads_the_file(shop, old):
    write("include/demo.h", "int f(void *), g(void);\n")
    write(SETTINGS, 'headers = ["include"]\n')
    tree = shop.build(functions("f", "g", "inner"))
    addon = {"program": "symtool-gensymbols", "env": {"SYMTOOL_ADVICE": "1"}}
    result = gensymbols(tree, FILE, **addon)
    assert "no public header mentions inner" in result.out + result.err
    write(SETTINGS, "version = 4\n")
    result = gensymbols(tree, FILE, "-c1", **addon)
    assert (result.status, "upgrade symtool" in result.out + result.err) == (0, True)


@pytest.mark.parametrize("command", ["check", "update", "lint"])
def test_error_in_the_file_stops_a_command(shop, old, command):
    write(SETTINGS, "predikt = true\n")
    result = symtool(command, *([old] if command != "lint" else []))
    assert (result.status, f"{SETTINGS}: 'predikt': unknown key" in result.err) == (2, True)
