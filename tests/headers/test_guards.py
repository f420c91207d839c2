"""What a compiled program imports is never made optional or private, and never hidden."""

import os
import random
import re
from pathlib import Path

import pytest
from support import read, run, write
from ways import IN_C, IN_CXX, NOISE

import symtool

DEFINES = ("-DBUILT", "-DWIDTH=16", "-DKIND=wide", "-Iinclude", "-w")
# GCC sees all of the header in each.
SETTINGS = {
    "plain": "{}\n",
    "guarded": "#ifndef $_H\n#define $_H\n{}\n#endif\n",
    "switched": "#ifdef BUILT\n{}\n#endif\n",
    "skipped": "#if BUILT > 0\n{}\n#endif\n",
    "unreadable": "#ifdef __clang__\nint broken = (\n#endif\n{}\n",
}
# These keep other ways' symbols required too, and would hide a fault there.
FAR_REACHING = ("extern operator", "extern by a pasted name")
BUILDS = {"-O0": ("-O0",), "-O2": ("-O2",), "lto": ("-O2", "-flto"), "c++14": ("-std=gnu++14",)}


class Demo:
    """A library with a header for each way, and a program that uses them all."""

    def __init__(self, ways, is_cxx, flags, noise=()):
        """`ways` are pairs of a way and the setting of its header."""
        self._compiler = ("g++", "-xc++") if is_cxx else ("gcc", "-xc")
        write("include/anchor.h", "int anchor(void);\n")
        start = ["#include <typeinfo>"] if is_cxx else []
        start += ['#include "anchor.h"', "static volatile int sink;"]
        code, uses = ["int anchor(void) { return 0; }"], []
        for number, (way, setting) in enumerate([*ways, *((way, "plain") for way in noise)]):
            word = "nw"[number < len(ways)] + chr(97 + number // 26) + chr(97 + number % 26)
            first, *others = way[0].split("//: ")
            for header in (f"$.h\n{SETTINGS[setting].format(first)}", *others):
                name, _, text = header.replace("$", word).partition("\n")
                write(f"include/{name}", f"{text}\n")
            start.append(f'#include "{word}.h"')
            code.append(way[1].replace("$", word))
            uses.append(f"{{ {way[2].replace('$', word)} }}")
        emitted = f"int emit_noise() {{ {' '.join(uses[len(ways) :])} return 0; }}"
        self._code = write("library", "\n".join([*start, *code, emitted]))
        self._flags = (*DEFINES, *flags, "-DLIBRARY", "-shared", "-fPIC")
        self.exports = self.link()
        client = write("client", "\n".join([*start, "int main() {", *uses[: len(ways)], "}"]))
        standard = ["-std=gnu++14"] * is_cxx
        run(*self._compiler, client, *DEFINES, *standard, "-c", "-o", "client.o", check=True)
        self.imports = names_in("client.o", "-u") & self.exports

    def link(self, *flags):
        output = ("-Wl,-soname,libdemo.so.1", "-o", "libdemo.so.1")
        run(*self._compiler, self._code, *self._flags, *flags, *output, check=True)
        return names_in("libdemo.so.1", "-D", "--defined-only")

    def weakened(self):
        library = Path("libdemo.so.1")
        flags = {"mark_optional": True, "mark_private": True, "version": "1.0"}
        symtool.init("symbols", library, headers="include", package="libdemo1", **flags).save()
        return set(re.findall(r"\(optional[^)]*\)\"?([^@]+)@", read("symbols")))

    def hidden(self):
        script = write("script", symtool.hide(Path("libdemo.so.1"), headers="include").text)
        return self.exports - self.link(f"-Wl,--version-script={script}")


def names_in(path, *options):
    return set(run("nm", "--format=just-symbols", *options, path, check=True).out.split())


def assert_guarded(demo, count):
    words = {word for name in demo.imports for word in re.findall(r"w[a-z]{2}", name)}
    assert len(words) >= count, "each way must lead to an import"
    assert sorted(demo.imports & demo.weakened()) == []
    assert sorted(demo.imports & demo.hidden()) == []


@pytest.mark.parametrize("setting", ["plain", "switched", "skipped"])
@pytest.mark.parametrize(("is_cxx", "build"), [(False, "-O2"), (True, "-O0"), (True, "lto")])
def test_every_way_of_declaring_an_import(shop, is_cxx, build, setting):
    named = IN_CXX if is_cxx else IN_C
    ways = [(way, setting) for name, way in named.items() if name not in FAR_REACHING]
    assert_guarded(Demo(ways, is_cxx, BUILDS[build]), len(ways) - 2)


@pytest.mark.parametrize("name", FAR_REACHING)
def test_the_ways_that_put_others_in_doubt(shop, name):
    assert_guarded(Demo([(IN_CXX[name], "plain")], True, ()), 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYMTOOL_TEST_SEEDS", "6"))))
def test_generated_libraries(shop, seed):
    """A few ways at a time, so that the doubt which one raises does not cover for another."""
    chance, is_cxx = random.Random(seed), seed % 3 > 0
    chosen = chance.sample(list((IN_CXX if is_cxx else IN_C).values()), 8)
    ways = [(way, chance.choice(list(SETTINGS))) for way in chosen]
    build = BUILDS[chance.choice(list(BUILDS))] if is_cxx else ()
    noise = chance.sample(list(NOISE.values()), 3) if is_cxx else ()
    assert_guarded(Demo(ways, is_cxx, build, noise), 6)


def test_noise_is_recognised_beside_pasting_and_modes(shop):
    beside = ("pasted class", "header-only file", "extern by name")
    demo = Demo([(IN_CXX[name], "guarded") for name in beside], True, ("-O0",), NOISE.values())
    noise = {name for name in demo.exports if re.search(r"\dna[a-z]", name)}
    assert len(noise) > len(NOISE)
    assert noise <= demo.weakened()
