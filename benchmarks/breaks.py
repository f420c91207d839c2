"""Planted breaks, each proved by an old program, and what symtool and abidiff say of them.

usage: python benchmarks/breaks.py [FILTER]
FILTER is a regular expression on the cases' names. Needs amd64, g++, clang and abigail-tools.
"""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import planted
from harness import print_row, run

ABIDIFF_CHANGED = 4


def build(folder, case, release, compiler):
    tree = folder / str(release)
    for part in ("usr/include", "usr/lib", "DEBIAN"):
        (tree / part).mkdir(parents=True)
    control = f"Package: libdemo1\nVersion: 1.{release}-1\nArchitecture: amd64\n"
    (tree / "DEBIAN/control").write_text(control)
    (tree / "usr/include/demo.h").write_text(planted.spelled(case.header, release) + "\n")
    code = folder / "code.c"
    code.write_text(f'#include "demo.h"\n{planted.spelled(case.code, release)}\n')
    options = ["-O2", "-g", "-shared", "-fPIC", "-Wl,-soname,libdemo.so.1"]
    run(compiler, code, f"-I{tree}/usr/include", *options, "-o", library(tree))
    return tree


def stripped(tree):
    copy = Path(shutil.copytree(tree, f"{tree}-stripped"))
    run("strip", "--strip-unneeded", library(copy))
    return copy


def library(tree):
    return tree / "usr/lib/libdemo.so.1"


def prove(name, case, folder, trees, compiler):
    code, program = folder / "program.c", folder / "program"
    text = f'#include "demo.h"\n{case.helpers}\nint main() {{ {case.program} }}\n'
    code.write_text(planted.spelled(text, 0))
    run(
        compiler,
        "-O1",
        "-fPIC",
        code,
        f"-I{trees[0]}/usr/include",
        library(trees[0]),
        "-o",
        program,
    )
    runs = (run(program, env={"LD_LIBRARY_PATH": f"{t}/usr/lib"}, check=False) for t in trees)
    if [done.returncode == 0 for done in runs] != [True, False]:
        sys.exit(f"{name}: the program does not prove a break")


def symtool_says(*builds):
    done = run("symtool", "diff", "--format", "json", *builds, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    verdict = json.loads(done.stdout)["verdict"]
    return "missed" if verdict == "safe" else verdict


def abidiff_says(*arguments):
    status = run("abidiff", "--no-added-syms", *arguments, check=False).returncode
    return "reported" if status & ABIDIFF_CHANGED else "missed"


def main(wanted=""):
    tools = ("symtool, headers", "symtool, debug information", "symtool, both", "abidiff")
    totals = {tool: Counter() for tool in tools}
    print_row("Break", *tools, heading=True)
    for compiler, cases in (("gcc", planted.C), ("g++", planted.CXX)):
        for name in filter(re.compile(wanted).search, cases):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                trees = [build(folder, cases[name], release, compiler) for release in (0, 1)]
                prove(name, cases[name], folder, trees, compiler)
                libraries = list(map(library, trees))
                sources = map(stripped, trees), libraries, trees
                said = [*(symtool_says(*builds) for builds in sources), abidiff_says(*libraries)]
            print_row(name, *said)
            for tool, verdict in zip(tools, said, strict=True):
                totals[tool][verdict] += 1
    print_row("All", *(", ".join(f"{n} {v}" for v, n in t.most_common()) for t in totals.values()))
    return bool(totals["symtool, headers"]["missed"] or totals["symtool, both"]["missed"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
