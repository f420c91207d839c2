"""--baseline-from-apt and --users-from-apt, against a local repository."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from support import HEADER, changes, functions, read, run, source_package, symtool, write

import symtool as api
from symtool.system import limits

HEADER_FILE = "struct handle; struct s { int x; }; int f(struct s *, struct handle *);\n"
CODE = """struct s {{ int {0}; }}; struct handle {{ int {0}; }};
    int f(struct s *s, struct handle *h) {{ return s->x + h->x; }}\n"""


class Repository:
    def __init__(self, shop):
        self._shop = shop
        self.path = shop.path / "repository"
        self.path.mkdir()

    def add(self, tree, **fields):
        control = tree.path / "DEBIAN/control"
        lines = "".join(
            f"{name}: {value}\n" for name, value in {"Source": "demo", **fields}.items()
        )
        write(control, read(control) + lines)
        return Path(shutil.move(self._shop.deb(tree), self.path))

    def add_release(self, code, version="1.0-1", debug="libdemo1-dbgsym", **identity):
        tree = self._shop.build(code, version, flags=("-g",), **identity)
        if debug:
            files = self._shop.tree(package=debug, version=version)
            build_id = run("readelf", "-n", tree.library).out.split("Build ID: ")[1].split()[0]
            file = write(
                files.path / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug", ""
            )
            run("objcopy", "--only-keep-debug", tree.library, file, check=True)
            self.add(files, Depends=f"{tree.package} (= {version})")
        if tree.arch == "amd64":
            run("strip", tree.library, check=True)
        self.add(tree)
        return tree

    def add_user(self, name, symbol, library, **fields):
        code = f"int {symbol}(void); int main(void) {{ return {symbol}(); }}"
        tree = self._shop.tree(self._shop.program(code, library), package=name)
        return self.add(tree, Source=name, **fields)

    def publish(self, more=""):
        listed = run("dpkg-scanpackages", "--multiversion", ".", cwd=self.path, check=True).out
        write(self.path / "Packages", listed + more)


@pytest.fixture
def repository(shop, monkeypatch):
    found = Repository(shop)
    for folder in ("etc/apt.conf.d", "etc/sources.list.d", "etc/preferences.d", "state/lists"):
        (shop.path / folder).mkdir(parents=True)
    write("etc/sources.list", f"deb [trusted=yes] file:{found.path} ./\n")
    places = f'Dir::Etc "{shop.path}/etc"; Dir::State "{shop.path}/state";\n'
    monkeypatch.setenv("APT_CONFIG", str(write(shop.path / "apt.conf", places)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.path / "cache"))
    source_package("libdemo1", versions=("1.2-1", "1.0-1"))
    write("debian/libdemo1.symbols", f"{HEADER} f@Base 1.0\n")
    return found


def test_baseline_comes_with_its_debug_information_and_headers(shop, repository):
    for version in ("0.9-1", "1.0-1", "1.3-1"):
        repository.add_release(CODE.format("x") + f"// {version}", version)
    development = shop.tree(package="libdemo-dev", version="1.0-1")
    write(development.path / "usr/include/demo.h", HEADER_FILE)
    repository.add(development, Depends="libdemo1 (= 1.0-1)")
    repository.publish()
    new = shop.build(CODE.format("z, x"), flags=("-g",))
    result = symtool("check", "--verbose", "--baseline-from-apt", new)
    assert (result.status, result.err) == (1, "")
    assert "libdemo1 1.0-1 from apt, with libdemo1-dbgsym and libdemo-dev" in result.out
    assert "breaks: struct s " in result.out and "struct handle changed, but" in result.out
    for deb in repository.path.glob("*.deb"):
        deb.unlink()
    assert "struct s gained" in symtool("explain", "--baseline-from-apt", "f", new).out


def test_without_a_debug_package_names_are_still_compared(shop, repository):
    repository.add_release(functions("f") + "int table[2] = {1};", debug=None)
    repository.publish()
    new = shop.build(functions("f") + "int table[4] = {1};", flags=("-g",))
    result = symtool("check", "--baseline-from-apt", new)
    assert (result.status, "changed size from 8 to 16 bytes" in result.out) == (1, True)
    assert "unchecked: types of libdemo.so.1" in result.out
    assert "add to apt's sources: deb MIRROR/debian-debug SUITE-debug main" in result.err


def test_debug_package_of_the_older_kind(shop, repository):
    repository.add_release(CODE.format("x"), debug="demo-dbg")
    repository.publish()
    new = shop.build(CODE.format("z, x"), flags=("-g",))
    result = symtool("check", "--verbose", "--baseline-from-apt", new)
    assert "with demo-dbg" in result.out and "breaks: struct s " in result.out


def test_sources_line_follows_the_suite(shop, repository):
    repository.add_release(functions("f"), debug=None)
    repository.publish()
    write(
        repository.path / "dists/sid/main/binary-amd64/Packages", read(repository.path / "Packages")
    )
    write("etc/sources.list", f"deb [trusted=yes] file:{repository.path} sid main\n")
    result = symtool("check", "--baseline-from-apt", shop.build(functions("f")))
    assert f"deb file:{repository.path}-debug sid-debug main" in result.err


def test_baseline_of_another_architecture_and_package_name(shop, repository):
    repository.add_release(functions("f", "g"), debug=None, arch="i386")
    repository.publish()
    source_package("libdemo1t64")
    write("debian/libdemo1t64.symbols", "libdemo.so.1 libdemo1t64 #MINVER#\n f@Base 1.0\n")
    new = shop.build(functions("f"), arch="i386", package="libdemo1t64")
    write(new.path / "DEBIAN/control", read(new.path / "DEBIAN/control") + "Source: demo\n")
    write("debian/control", read("debian/control") + "Replaces: libdemo1\n")
    assert list(changes("check", "--baseline-from-apt", new)[1]) == [("removed", "g@Base")]


def test_package_that_apt_does_not_offer(shop, repository):
    repository.publish()
    for flag in ("--baseline-from-apt", "--users-from-apt"):
        result = symtool("check", flag, shop.build(functions("f")))
        assert (result.status, "apt offers no libdemo1 for amd64" in result.err) == (2, True)


@pytest.fixture
def used(shop, repository):
    """The old and new release, and the .deb of a user."""
    old = repository.add_release(functions("f", "g", "h"), debug=None)
    deb = repository.add_user("player", "g", old.library, Depends="other | libdemo1 (>= 1.0)")
    repository.add_user("demo-tools", "h", old.library, Depends="libdemo1 (= 1.0-1)")
    repository.add_user("stranger", "h", old.library, Depends="libdemo10")
    repository.publish()
    write("debian/libdemo1.symbols", f"{HEADER} f@Base 1.0\n (optional)g@Base 1.0\n h@Base 1.0\n")
    return old, shop.build(functions("f")), deb


def test_users(used):
    old, new, deb = used
    for command in (("check", new), ("diff", old, new)):
        result = symtool(*command, "--users-from-apt", "--format", "json").json
        found = {change["symbol"]: change for change in result["changes"]}
        assert found["g@Base"]["fails"] and found["g@Base"]["users"][0].startswith(deb.name)
        assert found["h@Base"]["reason"] == "no known program imports it"
        assert result["uninstallable"] == ["demo-tools"] and "stranger" not in str(result)


def test_progress_is_reported(used):
    steps = []
    api.reconcile(
        None, [used[1]], users_from_apt=True, on_progress=lambda *step: steps.append(step)
    )
    assert ("Downloading for amd64", 1, 1) in steps


@pytest.mark.parametrize("damage", [os.unlink, lambda deb: write(deb, deb.read_bytes()[::-1])])
def test_failed_download_is_an_error(used, damage):
    damage(used[2])
    result = symtool("update", "--users-from-apt", "--accept-removals", used[1])
    assert (result.status, "player" in result.err) == (2, True)
    assert "MISSING" not in read("debian/libdemo1.symbols")


def test_source_that_cannot_be_read_is_an_error(shop, used):
    write("etc/sources.list.d/more.list", f"deb [trusted=yes] file:{shop.path}/gone ./\n")
    result = symtool("check", "--users-from-apt", used[1])
    assert (result.status, "apt-get failed" in result.err) == (2, True)


def test_apt_that_never_answers_is_an_error(shop, repository, monkeypatch):
    monkeypatch.setattr(limits, "APT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        write("etc/sources.list", f"deb [trusted=yes] {address} ./\n")
        write("etc/apt.conf.d/direct", 'Acquire::http::Proxy "DIRECT";\n')
        with pytest.raises(api.SymtoolError, match="apt-get did not finish"):
            api.reconcile(None, [shop.build(functions("f"))], users_from_apt=True)


def test_too_many_users_are_refused_before_any_download(shop, repository, used):
    record = "Package: u{0}\nVersion: 1\nArchitecture: amd64\nDepends: libdemo1\nFilename: u{0}\n\n"
    repository.publish("".join(map(record.format, range(3000))))
    result = symtool("check", "--users-from-apt", used[1])
    assert (result.status, "3,001 on amd64" in result.err, "limit is 1,000" in result.err) == (
        2,
        True,
        True,
    )
    assert not list(shop.path.glob("cache/**/*.deb"))
