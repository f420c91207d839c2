"""Neither the locale nor the spelling of a path changes a result."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from archive import Archive, build_here
from support import HEADER, assert_passes, functions, gensymbols, read, run, symtool, write

FILE = "debian/libdemo1.symbols"
ODD = "caf\udce9 日本 'a' [b]*%41#$c;=\\d"
UNQUOTABLE = '-"a"\nb'
OLD, CODE = "struct msg { int id; }; int get(struct msg *);", "int get(struct msg *m) { return 0; }"
NEW = OLD.replace("int id;", "long größe; int id;") + "int put(void);"


@pytest.fixture(scope="session")
def latin1(tmp_path_factory):
    """A Latin-1 locale, compiled here so that the machine needs none."""
    folder = tmp_path_factory.mktemp("locales")
    run("localedef", "-f", "ISO-8859-1", "-i", "de_DE", folder / "latin1", check=True)
    env = {"LOCPATH": str(folder), "LC_ALL": "latin1"}
    asked = run(sys.executable, "-c", "import sys; print(sys.getfilesystemencoding())", env=env)
    assert asked.out == "iso8859-1\n"
    return env


@pytest.fixture(params=["C", "POSIX", "latin1"])
def locale(request, latin1):
    # Without PYTHONUTF8=0, Python takes C and POSIX for UTF-8.
    plain = {"C": {"LC_ALL": "C"}, "POSIX": {"LC_ALL": "POSIX", "PYTHONUTF8": "0"}}
    return plain.get(request.param, latin1)


@pytest.mark.parametrize("name", ["日本", "café", "caf\udce9"])
def test_included_file_is_found_by_its_bytes(shop, locale, name):
    tree = shop.build(functions("one"))
    write(name, " one@Base 1.0\n")
    write("symbols", f'{HEADER}#include "{name}"\n')
    assert_passes("symbols", tree)
    assert gensymbols(tree, "symbols", program="symtool-gensymbols", env=locale).status == 0
    symtool("update", "-f", "symbols", shop.build(functions("one", "two")), env=locale, check=True)
    assert_passes("symbols", shop.build(functions("one", "two")))


def enter_odd_places(shop, name):
    """Work in a folder with this name. Gives a HOME and a TMPDIR below it."""
    top = shop.path / name
    for folder in ("home", "tmp"):
        (top / folder).mkdir(parents=True)
    os.chdir(top)
    return {"HOME": f"{top}/home", "TMPDIR": f"{top}/tmp", "XDG_CACHE_HOME": ""}


@pytest.mark.parametrize(
    ("here", "home"), [(ODD, ODD), ("café 日本", "café 日本"), ("-a", UNQUOTABLE)]
)
def test_upload_is_judged_alike_anywhere(shop, monkeypatch, latin1, here, home):
    archive = Archive(shop, monkeypatch)
    headers = {"日本": "int extra(void);", "caf\udce9": "int other(void);"}
    old = archive.release(OLD, CODE, "1.0-1", **headers)
    archive.publish(*old, archive.user("reader", "1-1", "return get(0);", old))
    new = archive.release(NEW, CODE + functions("put"), "2.0-1", **headers)

    def judged(env):
        build_here(new)
        write(FILE, f"{HEADER} get@Base 1.0\n")
        result = symtool("check", "--for-upload", "--format=json", env=env).json
        return result["verdict"], result["affected"], result["unchecked"], len(result["changes"])

    expected = judged({})
    assert expected[1]
    env = latin1 | enter_odd_places(shop, home)
    (shop.path / here).mkdir(exist_ok=True)
    os.chdir(shop.path / here)
    assert judged(env) == expected


@pytest.mark.parametrize("name", [ODD, UNQUOTABLE])
def test_every_command_takes_odd_paths(shop, latin1, name):
    old = shop.build(functions("get"), "1.0-1")
    new = shop.build(functions("get", "put"), "2.0-1")
    deb, log = shop.deb(new), shop.log(new, write("plain", f"{HEADER} get@Base 1.0\n"))
    env = latin1 | enter_odd_places(shop, name)
    file, headers = f"./{name}.symbols", f"--headers=./{name}.include"
    write(f"{name}.include/{ODD}.h", "int get(void); int put(void);\n")
    old, new = (shutil.copytree(tree, f"./{name}.{tree.version}") for tree in (old, new))
    deb, log = (shutil.copy(path, f"./{name}{path.suffix}") for path in (deb, log))
    formats = [f"--format={style}" for style in ("text", "json", "github", "junit")]
    for command in (
        ("init", "-f", file, old, headers),
        *(("check", "-f", file, deb, headers, style) for style in formats),
        *(("lint", file, style) for style in formats),
        ("lint", "--fix", file),
        ("check", "-f", file, log),
        ("update", "-f", file, "--diff", new),
        ("update", "-f", file, new),
        ("diff", old, deb, headers),
        ("scan", deb, headers),
        ("hide", new, headers),
        ("explain", "-f", file, "get", new),
        ("bump", "-f", file, "-v", "2.0-1", "get"),
        ("tag", "-f", file, "optional", "put"),
        ("convert", "-f", file, "--to=c++", new),
        ("history", "-f", file, old, new),
    ):
        result = symtool(*command, env=env)
        assert result.status == 0, (command, result)
    assert " (optional)put@Base 2.0\n" in read(file)
    assert symtool("check", "-f", f"./{name}.absent", new, env=env).status == 2


def test_deleted_working_directory_is_an_error(shop):
    Path("gone").mkdir()
    script = 'cd gone && rmdir ../gone && exec symtool check -f symbols "$0"'
    assert run("sh", "-c", script, shop.build(functions("one"))).status == 2
