"""Generates source packages whose symbols files are spread over includes and symlinks."""

import os
from collections import defaultdict

from support import source_package, write

ARCHES = ("amd64", "i386", "s390x")
TAGS = {
    ("amd64", "s390x"): "arch-bits=64",
    ("amd64", "i386"): "arch-endian=little",
    ("i386",): "arch-bits=32",
    ("s390x",): "arch=s390x",
    ("amd64",): "arch=amd64",
}
ROOTS = ("one", "linux", "symlink", "includes-main", "common", "common-with-header", "separate")
SHARERS = ("nobody", "library", "package")
# One declaration, whose size_t parameter the two word sizes mangle differently.
TWINS = {"_Z4sizem": ("amd64", "s390x"), "_Z4sizej": ("i386",)}


class Layout:
    """`exports` maps each package and SONAME to its symbols, and those to their architectures."""

    def __init__(self, random, root, sharer):
        self._random = random
        self._files = defaultdict(list)
        own = dict.fromkeys(("a", "b", "_Z1fi", "_Z1gv", "p_one", "p_two"), ARCHES) | TWINS
        own |= {name: random.choice(list(TAGS)) for name in ("some", "few")}
        shared = dict.fromkeys(("s_one", "s_two") if sharer != "nobody" else (), ARCHES)
        self.exports = {("libdemo1", "libdemo.so.1"): own | shared}
        self._write_roots(root, own, bool(shared))
        if shared:
            self._files["shared.inc"] = [self._line(name) for name in shared]
            package = "libdemo1" if sharer == "library" else "libother1"
            self.exports[package, "libother.so.1"] = {"other": ARCHES, **shared}
            lines = ["libother.so.1 #PACKAGE# #MINVER#", " other@Base 1.0", '#include "shared.inc"']
            for name in self._roots if sharer == "library" else ["libother1.symbols"]:
                self._files[name] += lines
        for name, lines in self._files.items():
            write(f"debian/{name}", "".join(f"{line}\n" for line in lines))
        self.packages = sorted({package for package, _ in self.exports})
        source_package(*self.packages, versions=("2.0-1", "1.5-1"))

    def _write_roots(self, root, own, has_shared):
        main, files = "libdemo1.symbols", self._files
        header = ["libdemo.so.1 libdemo1 #MINVER#"]
        common = self._common([name for name, arches in own.items() if arches == ARCHES])
        common += ['#include "shared.inc"'] if has_shared else []
        partial = {name: arches for name, arches in own.items() if arches != ARCHES}
        if root in ("one", "linux", "symlink"):
            self._roots = [f"{main}.linux" if root == "linux" else main]
            files[self._roots[0]] = header + common + self._tagged(partial)
            if root == "symlink":
                os.makedirs("debian", exist_ok=True)
                os.symlink(main, f"debian/{main}.i386")
            return
        narrow = [self._line(name) for name, arches in partial.items() if arches == ("i386",)]
        rest = {name: arches for name, arches in partial.items() if arches != ("i386",)}
        if root == "includes-main":
            # The header is repeated, since the main file may end in another library.
            files[main] = header + common + self._tagged(rest)
            files[f"{main}.i386"] = [f'#include "{main}"', *header, *narrow]
            self._roots = [main]
            return
        start = header + common
        if root != "separate":
            files[f"{main}.common"] = start if root == "common-with-header" else common
            start = [*(header if root == "common" else ()), f'#include "{main}.common"']
        files[main] = start + self._tagged(rest)
        files[f"{main}.i386"] = start + [self._line(n) for n in partial if "i386" in partial[n]]
        self._roots = [main, f"{main}.i386"]

    def _common(self, names):
        random = self._random
        has_pattern = random.random() < 0.7
        lines = [self._line(name) for name in names if not (has_pattern and name[:2] == "p_")]
        lines += [' (regex)"^p_" 1.0'] if has_pattern else []
        lines += random.sample(
            ["#MISSING: 1.1# old@Base 1.0", " (optional)rare@Base 1.0", "# A remark."],
            random.randrange(4),
        )
        if random.random() < 0.3:
            random.shuffle(lines)
        if random.random() < 0.4:
            self._files["libdemo1.symbols.inner"] = lines[2:4]
            lines[2:4] = ['#include "libdemo1.symbols.inner"']
        return lines

    def _tagged(self, partial):
        lines = []
        for name, arches in partial.items():
            if self._random.random() < 0.4:
                self._files[f"only-{name}.inc"] = [self._line(name)]
                lines.append(f'({TAGS[arches]})#include "only-{name}.inc"')
            else:
                lines.append(self._line(name, TAGS[arches]))
        return lines

    def _line(self, name, *tags):
        if name == "_Z1gv":
            return f' ({"|".join(("c++", *tags))})"g()@Base" 1.0'
        return f" ({'|'.join(tags)}){name}@Base 1.0" if tags else f" {name}@Base 1.0"
