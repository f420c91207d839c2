"""The cache holds pickles, so it is used only where no other user can have written it."""

import grp
import os
import pickle
import pwd
import zlib
from pathlib import Path

import pytest
from support import functions, symtool, write

from symtool.system.cache import Cache

OTHER_USER = 65534


class Planted:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.fixture
def home(shop, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.path / "home/cache"))
    return shop.path / "home"


@pytest.fixture
def entry(home):
    """The entry for "key", replaced by one that makes the folder `ran` when it is loaded."""
    with Cache() as cache:
        cache.store("key", "value")
    (path,) = home.glob("cache/symtool/values/*")
    return write(path, zlib.compress(f"{path.name}\n".encode() + pickle.dumps(Planted())))


def runs_planted_code():
    with Cache() as cache:
        cache.load("key")
    return Path("ran").exists()


def give_away(path, monkeypatch):
    """Only root can really do so. Anyone else poses as another user."""
    if os.geteuid() == 0:
        os.chown(path, OTHER_USER, OTHER_USER)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: OTHER_USER)


def level(entry, number):
    return [entry, *entry.parents][number]


def test_own_entry_is_loaded(entry):
    assert runs_planted_code()


@pytest.mark.parametrize("number", range(5))
def test_entry_is_not_loaded_if_another_user_owns_it_or_a_folder_above(entry, number, monkeypatch):
    give_away(level(entry, number), monkeypatch)
    assert not runs_planted_code()


@pytest.mark.parametrize("number", range(5))
def test_entry_is_not_loaded_if_all_may_write_it_or_a_folder_above(entry, number):
    level(entry, number).chmod(0o777)
    assert not runs_planted_code()


@pytest.mark.parametrize(("number", "is_loaded"), [(1, False), (2, False), (3, True)])
def test_sticky_folder_may_hold_the_cache_but_not_be_it(entry, number, is_loaded):
    level(entry, number).chmod(0o1777)
    assert runs_planted_code() == is_loaded


@pytest.mark.parametrize(("members", "is_loaded"), [([], True), (["guest"], False)])
def test_group_may_write_only_if_it_is_the_user_alone(entry, home, monkeypatch, members, is_loaded):
    user = pwd.getpwuid(os.geteuid())
    group = grp.struct_group((user.pw_name, "x", user.pw_gid, members))
    monkeypatch.setattr(grp, "getgrgid", lambda _: group)
    home.chmod(0o775)
    assert runs_planted_code() == is_loaded


def test_symlink_does_not_hide_an_open_folder(entry, home, shop):
    (shop.path / "open").mkdir()
    (shop.path / "open").chmod(0o777)
    home.symlink_to(home.rename(shop.path / "open/home"))
    assert not runs_planted_code()


def test_nothing_is_left_in_another_users_home(home, monkeypatch):
    home.mkdir()
    give_away(home, monkeypatch)
    with Cache() as cache:
        cache.store("key", "value")
        assert cache.failure
    assert not list(home.iterdir())


def test_cache_made_under_a_lax_umask_is_used_again(home):
    before = os.umask(0)
    try:
        with Cache() as cache:
            cache.store("key", "value")
    finally:
        os.umask(before)
    with Cache() as cache:
        assert cache.load("key") == "value"


@pytest.mark.parametrize("is_home_absolute", [True, False])
def test_relative_cache_home_is_ignored(shop, is_home_absolute):
    write("include/a.h", "int on(void);\n")
    env = {
        "XDG_CACHE_HOME": "relative",
        "HOME": str(shop.path / "me") if is_home_absolute else "me",
    }
    symtool("scan", "--headers=include", shop.build(functions("on")), env=env, check=True)
    assert not Path("relative").exists()
    assert Path("me/.cache/symtool").exists() == is_home_absolute
