"""The public library API."""

import dataclasses
import inspect
import pickle
import re
import sys

import pytest
from support import HEADER, ROOT, functions, read, run, shipped, write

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
    for name in symtool.__all__:
        value = getattr(symtool, name)
        assert f"`{name}" in manual
        assert value.__doc__
        parameters = inspect.signature(value).parameters if inspect.isfunction(value) else ()
        assert all(re.search(rf"\b{parameter}\b", manual) for parameter in parameters)
    fields = [*dataclasses.fields(symtool.Change), *dataclasses.fields(symtool.Finding)]
    assert all(f"`{field.name}`" in read(ROOT / "docs/json.md") for field in fields)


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
