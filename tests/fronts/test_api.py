"""The public library API."""

import dataclasses
import inspect
import os
import pickle
import re
import sys

import pytest
from support import HEADER, ROOT, functions, read, run, shipped, source_package, write

import symtool

TEXT = f"""{HEADER}| libdemo-private1 #MINVER#, #PACKAGE# (<< 2)
 a@Base 1.0
 b@Base 1.10
 c@Base 1.9
 inner@Base 1.5 1
 (c++)"f(int)@Base" 1.3
 (symver)V2 2.0~rc1
 (arch=i386)narrow@Base 1.4
#MISSING: 1.1# gone@Base 1.0
"""


def test_surface_is_what_the_manual_describes():
    manual = read(ROOT / "docs/api.md")
    options = (
        read(ROOT / "docs/commands.md").replace("--no-", "").replace("--", "").replace("-", "_")
    )
    for name in symtool.__all__:
        value = getattr(symtool, name)
        assert f"`{name}" in manual
        assert value.__doc__
        parameters = inspect.signature(value).parameters if inspect.isfunction(value) else ()
        assert [p for p in parameters if not re.search(rf"\b{p}\b", manual + options)] == []
    fields = [*dataclasses.fields(symtool.Change), *dataclasses.fields(symtool.Finding)]
    assert all(f"`{field.name}`" in read(ROOT / "docs/json.md") for field in fields if field.repr)


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, symtool; print([m for m in sys.modules if "
        "m.startswith(('symtool.', 'elf', 'click', 'debian'))])"
    )
    assert run(sys.executable, "-c", code).out == "[]\n"


def test_nothing_is_written_or_printed_before_save(shop, capfd):
    path, tree = (
        write("symbols", f"{HEADER} a@Base 1.0\n gone@Base 1.0\n"),
        shop.build(functions("a", "b")),
    )
    result = symtool.reconcile(symtool.load(path), symtool.scan(tree))
    assert (result.ok, [(c.kind, c.symbol) for c in result.changes]) == (
        False,
        [("removed", "gone@Base"), ("added", "b@Base")],
    )
    assert not result.apply().ok
    update = result.apply(accept_removals=True, prune=True)
    assert (update.ok, update.files) == (True, {"symbols": f"{HEADER} a@Base 1.0\n b@Base 1.2\n"})
    assert "gone" in read(path)
    update.save()
    assert symtool.reconcile(path, tree).changes == []
    assert capfd.readouterr() == ("", "")


def test_text_in_memory(shop):
    tree, file = shop.build(functions("a", "b", "c", "new")), symtool.loads(TEXT)
    assert (file.text, file.sonames) == (TEXT, ["libdemo.so.1"])
    assert file.render(tree) == shipped(tree, write("on-disk", TEXT))
    assert " new@Base 1.2\n" in symtool.reconcile(file, tree).apply().files["symbols"]
    assert [finding.check for finding in symtool.lint(file)] == ["missing-build-depends-package"]


@pytest.mark.parametrize(
    ("symbols", "expected"),
    [
        ([], "libdemo1 (>= 1.0)"),
        (["c", "b@Base", "a"], "libdemo1 (>= 1.10)"),
        ("_Z1fi", "libdemo1 (>= 1.3)"),
        (["any@V2"], "libdemo1 (>= 2.0~rc1)"),
        (["inner"], "libdemo1 (>= 1.0), libdemo-private1 (>= 1.5), libdemo1 (<< 2)"),
    ],
)
def test_dependency(symbols, expected):
    assert symtool.loads(TEXT).dependency(symbols, architecture="amd64") == expected


@pytest.mark.parametrize("symbol", ["gone", "narrow", "unknown"])
def test_dependency_of_an_unlisted_symbol_is_an_error(symbol):
    with pytest.raises(symtool.SymtoolError, match=symbol):
        symtool.loads(TEXT).dependency([symbol], architecture="amd64")


def test_errors_carry_their_place_across_processes():
    with pytest.raises(symtool.SymtoolError) as caught:
        symtool.loads(f"{HEADER} a@Base\n", "debian/symbols")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, str(error)) == (
        "debian/symbols",
        2,
        f"debian/symbols:2: {error.message}",
    )


def test_entries(shop):
    write("inner", ' (c++)"f()@Base" 1.1 1\n')
    text = f'{HEADER}| other\n#MISSING: 1.2# gone@Base 1.0\n(arch=i386)#include "inner"\n'
    gone, inner = symtool.load(write("symbols", text)).entries
    assert (gone.name, gone.minver, gone.missing, gone.tags) == ("gone@Base", "1.0", "1.2", {})
    assert (inner.soname, inner.file, inner.line) == ("libdemo.so.1", "inner", 1)
    assert (inner.tags, inner.missing, inner.dependency_id) == (
        {"arch": "i386", "c++": None},
        None,
        1,
    )


def test_dependency_on_the_current_version():
    file = symtool.loads(f"{HEADER}| #PACKAGE# #CURVER#\n inner@Base 1.0 1\n")
    assert file.dependency("inner", version="2-1").endswith("libdemo1 (= 2-1)")


class TestEveryCommand:
    """From outside the source package."""

    FILE = "source/debian/libdemo1.symbols"
    START = f"{HEADER} _Z1fv@Base 1.0\n a@Base 1.0\n"

    @pytest.fixture(autouse=True)
    def tree(self, shop):
        source_package("libdemo1", "libdemo-dev")
        write("debian/libdemo1.symbols", self.START)
        os.renames("debian", "source/debian")
        return shop.tree(shop.library(functions("a", "_Z1fv")), path="source/debian/libdemo1")

    def text(self, update):
        assert (update.ok, read(self.FILE)) == (True, self.START)
        return update.files[self.FILE]

    def test_init(self):
        os.unlink(self.FILE)
        symtool.init(source_dir="source", demangled=True).save()
        assert read(self.FILE).endswith('libdemo-dev\n a@Base 1.2\n (c++)"f()@Base" 1.2\n')

    def test_bump(self):
        assert self.text(symtool.bump(None, "a", source_dir="source")).endswith(" a@Base 1.2\n")

    def test_tag(self):
        assert " (optional)_Z1fv@Base" in self.text(symtool.tag(self.FILE, "optional", ["f()"]))

    def test_convert(self):
        assert '(c++)"f()@Base" 1.0' in self.text(symtool.convert(self.FILE, to="c++"))

    def test_history(self, shop, tree):
        releases = [shop.build(functions("a"), "1.0-1"), tree]
        assert " _Z1fv@Base 1.2\n" in self.text(symtool.history(self.FILE, releases))

    def test_transition(self, shop):
        new = shop.build(functions("a"), soname="libdemo.so.2")
        update = symtool.transition(None, new, keep_versions=True, source_dir="source")
        assert self.text(update) == "libdemo.so.2 libdemo1 #MINVER#\n a@Base 1.0\n"

    def test_diff(self, shop, tree):
        result = symtool.diff(tree, *symtool.scan(shop.build(functions("a"), "1.3-1")))
        assert (result.ok, [change.demangled for change in result.changes]) == (False, ["f()@Base"])

    def test_explain(self):
        (found,) = symtool.explain(None, "f", source_dir="source").symbols
        assert (found.line, found.dependency) == (2, "libdemo1 (>= 1.0)")

    def test_classify(self, tree):
        ((_, exports),) = symtool.classify(tree).listings[0].libraries
        assert [(e.demangled, e.judgement.category) for e in exports] == [
            ("f()@Base", "interface"),
            ("a@Base", "interface"),
        ]

    def test_hide(self):
        write("include/demo.h", "int a(void);\n")
        (script,) = symtool.hide(source_dir="source", headers="include").scripts
        assert (script.exports, script.hidden) == (2, ("_Z1fv@Base",))

    def test_lint_and_fix(self):
        write(self.FILE, self.START.replace(" 1.0", "  1.0"))
        assert any(finding.fixable for finding in symtool.lint(source_dir="source"))
        symtool.fix(source_dir="source").save()
        assert read(self.FILE).endswith(" _Z1fv@Base 1.0\n a@Base 1.0\n")


def test_debian_folder_here_has_no_say_about_a_file_elsewhere(shop):
    path, library = write("symbols", f"{HEADER} a@Base 1.0\n"), shop.library(functions("a", "b"))

    def outcome():
        result = symtool.reconcile(path, library, version="1.2-3")
        return result.changes, result.warnings, result.notes, result.apply().files

    alone = outcome()
    source_package("libelse9", versions=("1.2-3", "1.2-2"))
    write("debian/symtool.toml", "nonsense")
    assert outcome() == alone


def test_unreadable_build_goes_to_on_error(shop):
    errors, builds = [], [write("bad.deb", "!<arch>\n"), shop.build(functions("a", "b"))]
    result = symtool.reconcile(
        symtool.loads(f"{HEADER} a@Base 1\n"), builds, on_error=errors.append
    )
    assert [error.file for error in errors] == ["bad.deb"]
    assert (result.ok, [change.symbol for change in result.changes]) == (False, ["b@Base"])


def test_results_cannot_be_changed(shop):
    result = symtool.reconcile(symtool.loads(HEADER), shop.build(functions("a")))
    result.changes.clear()
    with pytest.raises(AttributeError):
        result.changes = []
    with pytest.raises(AttributeError):
        result.changes[0].fails = True


def test_apply_reads_the_headers_that_its_flags_need(shop):
    write("include/demo.h", "int f(void);\n")
    path = write("symbols", f"{HEADER} f@Base 1.0\n inner@Base 1.0\n")
    tree, flags = shop.build(functions("f", "inner")), {"mark_private": True, "mark_existing": True}
    update = symtool.reconcile(path, tree, headers="include").apply(**flags)
    assert "+ (optional=private)inner@Base 1.0" in update.diff()
    with pytest.raises(symtool.SymtoolError, match="no public headers"):
        symtool.reconcile(path, tree).apply(**flags)


def test_setting_reaches_only_the_commands_that_have_its_flag(shop):
    write("debian/symtool.toml", "version = 2\npredict = true\nfor-upload = true\n")
    old, new = shop.library(functions("f")), shop.library(functions("f", "g"))
    assert [change.symbol for change in symtool.diff(old, new).changes] == ["g@Base"]
    assert symtool.classify(old).listings
