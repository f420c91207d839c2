"""Work grows no faster than its input. Calls are counted, as times would differ between runs."""

import cProfile
import pstats

import pytest
from support import HEADER, functions, source_package, write

import symtool as api


def bump_with_many_names(shop, count):
    names = [f"_ZN6K{number:05}3getEv@Base" for number in range(10 * count)]
    path = write("symbols", HEADER + "".join(f" {name} 1.0\n" for name in names))
    return lambda: api.bump(path, names[:count], version="2.0-1").files


def log_with_many_libraries(shop, count):
    listing, log = [], ["--- symbols (libdemo1_2.0-1_amd64)\n+++ x\n"]
    for library in range(count):
        lines = [f" f{library}_{number}@Base 1.0\n" for number in range(10)]
        listing += [f"libx{library:05}.so.1 libdemo1 #MINVER#\n", *lines[:5], *lines[6:]]
        log.append(f"@@ -{library * 10 + 4},6 +{library * 11 + 4},7 @@\n")
        log += [" +"[number == 5] + lines[number] for number in range(2, 9)]
    paths = write("symbols", "".join(listing)), write("log", "".join(log))
    return lambda: api.reconcile(*paths).apply().files


def additions_below_many_comments(shop, count):
    names = [f"f{number:05}" for number in range(count)]
    build = api.scan(shop.build(functions(*names, "last")))
    path = write("symbols", HEADER + "# Why.\n" * 10 * count + " last@Base 1.0\n")
    return lambda: api.reconcile(path, build).apply().files


def many_packages(shop, count):
    (build,) = api.scan(shop.build(functions("one")))
    builds = []
    for number in range(count // 4):
        name = f"libx{number}-"
        write(f"debian/{name}1.symbols", f"libx{number}.so.1 {name}1 #MINVER# \n one@Base 1.0\n")
        library = build.libraries[0]._replace(soname=f"libx{number}.so.2")
        builds.append(build._replace(package=f"{name}2", libraries=(library,)))
    source_package(*(build.package for build in builds))
    return lambda: api.fix().files and api.transition(None, builds).files


def calls(job):
    with cProfile.Profile() as profile:
        assert job()
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "scene",
    [bump_with_many_names, log_with_many_libraries, additions_below_many_comments, many_packages],
)
def test_four_times_the_input(shop, scene):
    # The first run pays for imports.
    _, usual, large = (calls(scene(shop, count)) for count in (8, 60, 240))
    assert large < 4.6 * usual
