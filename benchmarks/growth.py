"""Every command along each of its inputs, at the usual size and at ten times that.

usage: python benchmarks/growth.py [INPUTS [COMMANDS [SCALE]]]
INPUTS and COMMANDS are regular expressions on their names, and SCALE multiplies the usual size.
Needs gcc, clang and time. Exits 1 if some cost grows faster than its input.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from harness import in_scratch, lay_out, measure, print_row, run

# Ten times the input, with room for sorting, caches and noise.
LINEAR = 14
ARCHES = """
    amd64 i386 arm64 armel armhf s390x ppc64el riscv64 mipsel mips64el loong64 alpha hppa m68k
    powerpc ppc64 sh4 sparc64 x32 hurd-i386
""".split()  # noqa: SIM905
NARROW = {"i386", "armel", "armhf", "mipsel", "hppa", "m68k", "powerpc", "sh4", "x32", "hurd-i386"}
os.environ.update(DEB_HOST_ARCH="amd64", DEB_BUILD_ARCH="amd64")


class Shape(NamedTuple):
    """A source package. `symbols` is for each library, and `libraries` for each package."""

    symbols: int = 2000
    patterns: int = 0
    comments: int = 0
    includes: int = 0
    libraries: int = 1
    packages: int = 1
    architectures: int = 1
    # The places where a library has gained a symbol; at every other one it has lost one too.
    hunks: int = 0
    headers: int = 0
    users: int = 0
    # In a header that differs between the releases. `members` is for each type.
    types: int = 0
    members: int = 4
    macros: int = 0


# The usual size, and the shape at a size. Lines that need symbols bring their own.
INPUTS = {
    "symbols": (5000, lambda n: Shape(symbols=n)),
    "patterns": (200, lambda n: Shape(symbols=5 * n, patterns=n)),
    "comments": (2000, lambda n: Shape(symbols=n, comments=n)),
    "includes": (20, lambda n: Shape(symbols=50 * n, includes=n)),
    "libraries": (20, lambda n: Shape(symbols=100, libraries=n)),
    "packages": (10, lambda n: Shape(symbols=100, packages=n)),
    "architectures": (2, lambda n: Shape(architectures=min(n, len(ARCHES)))),
    "hunks": (200, lambda n: Shape(symbols=10 * n, hunks=n)),
    "headers": (50, lambda n: Shape(symbols=20 * n, headers=n)),
    "users": (50, lambda n: Shape(users=n)),
    "types": (500, lambda n: Shape(symbols=100, headers=1, types=n)),
    "members": (500, lambda n: Shape(symbols=100, headers=1, types=2, members=n)),
    "macros": (1000, lambda n: Shape(symbols=100, headers=1, types=1, macros=n)),
}


def function(number, library, arch="amd64"):
    """A fifth take a size_t. The scanner needs no real code for the architecture."""
    argument = "i" if number % 5 else "j" if arch in NARROW else "m"
    return f"_ZN6l{library:05}8f{number:07}E{argument}"


def link(path, soname, text, *needed):
    path.parent.mkdir(parents=True, exist_ok=True)
    run("as", "-o", "code.o", input=text)
    run("ld", "-shared", "-s", "-soname", soname, "-o", path, "code.o", *needed)


class Source:
    """Three releases: `old`, which the files describe, `new`, and `next` with new SONAMEs."""

    def __init__(self, shape):
        self.shape = shape
        self.arches = ARCHES[: shape.architectures]
        self.packages = [f"libbench{p:04}-1" for p in range(shape.packages)]
        self.listed = range(0, 2 * shape.symbols, 2)
        places = self.listed[1 :: shape.symbols // shape.hunks if shape.hunks else 50]
        self.built = sorted({*self.listed, *(n + 1 for n in places)} - set(places[::2]))
        self.trees = {"old": [], "new": [], "next": []}
        lay_out(self.packages, "2-1")
        for index, package in enumerate(self.packages):
            libraries = range(index * shape.libraries, (index + 1) * shape.libraries)
            self.write_template(package, libraries)
            for arch in self.arches:
                self.build("old", package, "1-1", arch, libraries, self.listed)
                self.build("new", package, "2-1", arch, libraries, self.built)
                self.build("next", package[:-1] + "2", "2-1", arch, libraries, self.built)
        self.write_logs()
        self.write_headers()
        self.write_types()
        self.write_users()
        shutil.copytree("debian", "pristine")

    def build(self, release, package, version, arch, libraries, numbers):
        tree = Path(release, arch, package)
        for library in libraries:
            names = (function(number, library, arch) for number in numbers)
            text = "".join(f".globl {name}\n.type {name},@function\n{name}:\n" for name in names)
            soname = f"libl{library:05}.so.{package[-1]}"
            link(tree / "usr/lib" / soname, soname, text)
        (tree / "DEBIAN").mkdir()
        fields = f"Package: {package}\nVersion: {version}\nArchitecture: {arch}\n"
        (tree / "DEBIAN/control").write_text(fields)
        self.trees[release].append(tree)

    def write_template(self, package, libraries):
        shape, lines = self.shape, []
        for library in libraries:
            entries = [f" {function(number, library)}@Base 1\n" for number in self.listed]
            for row, number in enumerate(self.listed[: 5 * shape.patterns : 5]):
                entries[5 * row] = f' (regex)"^{function(number, library)[:-1]}.@Base$" 1\n'
            # Half are among the symbols, and half in one block.
            for row in range(shape.comments // 2):
                entries[row] = f"# Why {row} is here.\n{entries[row]}"
                entries[-1] = f"# Note {row}.\n{entries[-1]}"
            if shape.includes:
                for part in range(shape.includes):
                    Path(f"debian/part{part}").write_text(
                        "".join(entries[50 * part : 50 * part + 50])
                    )
                entries = [f'#include "part{part}"\n' for part in range(shape.includes)]
            # The spaces give lint something to fix.
            lines += [f"libl{library:05}.so.1 {package} #MINVER#  \n", *entries]
        Path(f"debian/{package}.symbols").write_text("".join(lines))

    def write_logs(self):
        for tree in self.trees["new"]:
            arch = tree.parent.name
            options = (f"-p{tree.name}", f"-P{tree}", f"-a{arch}", "-Oshipped", "-c0")
            Path("shipped").unlink(missing_ok=True)
            done = run("symtool-gensymbols", *options)
            with open(f"{arch}.log", "a") as log:
                log.write(done.stderr + done.stdout)

    def write_headers(self):
        Path("include").mkdir()
        count, every = self.shape.headers or 1, self.shape.libraries * self.shape.packages
        for header in range(count):
            # The last tenth of the functions stay undeclared.
            declared = self.built[: len(self.built) * 9 // 10][header::count]
            body = "".join(
                f"void f{n:07}({'int' if n % 5 else '__SIZE_TYPE__'});\n" for n in declared
            )
            spaces = (f"namespace l{library:05} {{\n{body}}}\n" for library in range(every))
            Path(f"include/h{header}.hpp").write_text("#pragma once\n" + "".join(spaces))

    def write_types(self):
        """Every tenth type gains a member at its start, and every tenth macro another value."""
        shutil.copytree("include", "old-include")
        for folder, is_new in (("old-include", False), ("include", True)):
            members = "".join(f"int m{number}; " for number in range(self.shape.members))
            lines = []
            for number in range(self.shape.types):
                gained = "long gained; " if is_new and number % 10 == 0 else ""
                lines.append(f"struct s{number} {{ {gained}{members}struct s{number // 2} *up; }};")
                lines.append(f"inline int use{number}(s{number} *s) {{ return s->m0; }}")
            for number in range(self.shape.macros):
                value = 2 * number + (is_new and number % 10 == 0)
                lines.append(f"#define BENCH{number // 50}_CODE_{number} {value}")
            Path(folder, "types.hpp").write_text("\n".join([*lines, ""]))

    def write_users(self):
        library = next(self.trees["old"][0].glob("usr/lib/*"))
        for user in range(self.shape.users):
            imports = "".join(f".quad {function(n, 0)}\n" for n in self.listed[user % 10 :: 10])
            link(Path(f"users/libuser{user}.so"), f"libuser{user}.so", f".data\n{imports}", library)

    def commands(self):
        old, new, following = self.trees.values()
        logs = [f"{arch}.log" for arch in self.arches]
        headers = ["--headers", "include"] if self.shape.headers else []
        users = ["--used-by", "users"] if self.shape.users else []
        evidence = [*headers, *users]
        baselines = [f"--baseline={tree}" for tree in old]
        first = self.packages[0]
        names = [f"{function(number, 0)}@Base" for number in self.listed[2::10]]
        accept = "--accept-removals"
        with_evidence = {
            "check": ["check", *evidence, *new],
            "check --baseline": ["check", *evidence, *baselines, *new],
            "update": ["update", accept, *evidence, *new],
            "diff": ["diff", *evidence, old[0], new[0]],
            "explain": ["explain", *evidence, names[0], *new],
            "hide": ["hide", "--headers=include", "--soname=libl00000.so.1", *users, *new],
        }
        with_headers = {
            "init": ["init", *headers, *new],
            "scan": ["scan", *headers, *new],
            "transition": ["transition", *headers, *following],
        }
        others = {
            "check LOG": ["check", *logs],
            "update LOG": ["update", accept, *logs],
            "bump": ["bump", *names],
            "tag": ["tag", "optional", *names],
            "history": ["history", accept, *old, *new],
            "convert": ["convert", "--to=c++", *old],
            "lint": ["lint"],
            "lint --fix": ["lint", "--fix"],
        }
        if self.shape.types:
            both = ["--baseline-headers=old-include", *headers]
            chosen = {
                "check --baseline": ["check", *both, *baselines, *new],
                "diff": ["diff", *both, old[0], new[0]],
                "diff --predict": ["diff", "--target=i386", *both, old[0], new[0]],
            }
        elif users:
            chosen = with_evidence
        elif headers:
            predict = ["update", accept, "--target=i386", *headers, *new]
            chosen = with_evidence | with_headers | {"update --predict": predict}
        else:
            chosen = with_evidence | with_headers | others
        commands = {name: ["symtool", *words] for name, words in chosen.items()}
        drop_in = ["symtool-gensymbols", f"-p{first}", f"-P{new[0]}", "-Oshipped"]
        return commands if evidence else {"symtool-gensymbols": drop_in, **commands}

    def prepare(self, command):
        Path("shipped").unlink(missing_ok=True)
        os.environ["XDG_CACHE_HOME"] = os.path.abspath(f"cache for {command}")
        shutil.rmtree("debian")
        shutil.copytree("pristine", "debian")
        if command == "init":
            for path in Path("debian").glob("*.symbols"):
                path.unlink()
        elif command == "transition":
            lay_out([package[:-1] + "2" for package in self.packages], "2-1")


def costs(shape, wanted):
    source, measured = Source(shape), {}
    for name, command in source.commands().items():
        if re.search(wanted, name):
            source.prepare(name)
            measured[name] = measure(*command, allowed=(0, 1))
    return measured


def main(inputs="", commands="", scale="1"):
    factors = {}
    print_row("Input", "Usual size", "Slowest command", "Usual", "Ten times", heading=True)
    for name, (size, shape) in INPUTS.items():
        if re.search(inputs, name):
            size *= int(scale)
            usual, large = (in_scratch(costs, shape(n), commands) for n in (size, 10 * size))
            if not large:
                continue
            factors[name] = {
                c: (large[c].cpu / usual[c].cpu, large[c].peak / usual[c].peak) for c in large
            }
            slowest = max(large, key=lambda command: large[command].cpu)
            both = (
                f"{cost[slowest].cpu:.2f} s, {cost[slowest].peak} MiB" for cost in (usual, large)
            )
            print_row(name, f"{size:,}", f"`{slowest}`", *both)
    print()
    print_row("Time, memory", *factors, heading=True)
    for command in dict.fromkeys(
        command for by_command in factors.values() for command in by_command
    ):
        cells = (by_command.get(command) for by_command in factors.values())
        print_row(f"`{command}`", *("{:.1f}, {:.1f}".format(*c) if c else "" for c in cells))
    sys.exit(
        any(max(pair) > LINEAR for by_command in factors.values() for pair in by_command.values())
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
