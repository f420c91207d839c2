"""Whole processes, timed beside dpkg-gensymbols and called as dh_makeshlibs calls it.

usage: python benchmarks/speed.py [FILTER]
FILTER is a regular expression on row names. Needs dpkg-dev, gcc and time.
"""

import gzip
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import fetch, libraries, print_row, run, version_of

# Row name, package, whether the template has (c++) lines, and how often dpkg-gensymbols is run.
CASES = (
    ("libz", "zlib1g", False, 15),
    ("libdnnl", "libdnnl2", False, 15),
    ("libstdc++", "libstdc++6", False, 9),
    ("libstdc++ as (c++) lines", "libstdc++6", True, 5),
    ("libLLVM-15", "libllvm15", False, 3),
    # dpkg-gensymbols does not finish this one in ten minutes.
    ("libLLVM-15 as (c++) lines", "libllvm15", True, 0),
)
SIZES = (125_000, 250_000, 500_000)
ARCHES = ("amd64", "i386", "arm64", "armhf", "s390x", "ppc64el", "mipsel", "mips64el")
# As during a package build.
os.environ.update(DEB_HOST_ARCH="amd64", DEB_BUILD_ARCH="amd64")


def measure(*command):
    """Seconds and peak MiB. time(1) starts it, or this process's size would count as its peak."""
    started = time.perf_counter()
    run("time", "--format=%M", "--output=peak", *command)
    return time.perf_counter() - started, int(Path("peak").read_text()) // 1024


def median(samples):
    return statistics.median(seconds for seconds, _ in samples), max(peak for _, peak in samples)


def lay_out(package, version, changelog):
    Path("debian").mkdir(exist_ok=True)
    Path("debian/control").write_text(f"Source: bench\n\nPackage: {package}\nArchitecture: any\n")
    trailer = " -- symtool developers <developers@symtool.invalid>  Mon, 05 Jan 2026 12:00:00 +0000"
    top = f"bench ({version}) unstable; urgency=low\n\n  * Benchmark.\n\n{trailer}\n\n"
    Path("debian/changelog").write_bytes(top.encode() + changelog)


def compare(name, package, is_demangled, repeats):
    deb, tree = fetch(package)
    logs = [path for path in tree.glob("usr/share/doc/*/changelog.Debian.gz") if path.exists()]
    lay_out(package, version_of(deb), gzip.decompress(logs[0].read_bytes()) if logs else b"")
    template = f"debian/{package}.symbols"
    run("symtool", "init", "--minver=1", tree)
    options = [f"-p{package}", f"-I{template}", f"-P{tree}", *(f"-e{x}" for x in libraries(tree))]
    run("dpkg-gensymbols", *options, "-Oexpected")
    if is_demangled:
        run("symtool", "convert", "--to", "c++", tree)
    commands = {
        "ours": ("symtool-gensymbols", *options, "-Oours"),
        "check": ("symtool", "check", tree),
        "update": ("symtool", "update", tree),
        "dpkg": ("dpkg-gensymbols", *options, "-Odpkg"),
    }
    samples = {key: [] for key in commands}
    # In turns, so that a busy moment slows all of them alike.
    for turn in range(max(repeats, 5)):
        for key, command in commands.items():
            if key != "dpkg" or turn < repeats:
                for output in ("ours", "dpkg"):
                    Path(output).unlink(missing_ok=True)
                samples[key].append(measure(*command))
                if Path(key).exists() and Path(key).read_bytes() != Path("expected").read_bytes():
                    sys.exit(f"{name}: the outputs differ")
    ours, memory = median(samples["ours"])
    theirs = ["not run", "", ""]
    if repeats:
        seconds, peak = median(samples["dpkg"])
        theirs = [f"{seconds * 1000:,.0f} ms", f"{peak} MiB", f"{seconds / ours:.1f}"]
    fronts = (f"{median(samples[key])[0] / ours:.1f}" for key in ("check", "update"))
    lines = len(Path(template).read_bytes().splitlines())
    print_row(name, f"{lines:,}", f"{ours * 1000:,.0f} ms", f"{memory} MiB", *theirs, *fronts)


def synthetic_tree(arch, count):
    """A fifth of its symbols take a size_t. The scanner needs no real code for the architecture."""
    size_t = "j" if arch in ("i386", "armhf", "mipsel") else "m"
    library = Path(f"lib{size_t}.so")
    if not library.exists():
        names = (f"_ZN5bench7f{n:06}E{'i' if n % 5 else size_t}" for n in range(count))
        Path("code.s").write_text("".join(f".globl {name}\n{name}:\n" for name in names))
        run(
            "gcc",
            "-shared",
            "-nostdlib",
            "-s",
            "-Wl,-soname,libbench.so.1",
            "-o",
            library,
            "code.s",
        )
    for folder in ("DEBIAN", "usr/lib"):
        Path(arch, folder).mkdir(parents=True)
    os.link(library, f"{arch}/usr/lib/libbench.so.1")
    Path(arch, "DEBIAN/control").write_text(
        f"Package: libbench1\nVersion: 2-1\nArchitecture: {arch}\n"
    )
    return arch


def grow(count):
    trees = [synthetic_tree(arch, count) for arch in ARCHES]
    lay_out("libbench1", "2-1", b"")
    results = [
        measure("symtool", "init", "--minver=1", trees[0]),
        measure("symtool-gensymbols", "-plibbench1", f"-P{trees[0]}", "-Oours", "-c4"),
        measure("symtool", "check", trees[0]),
        measure("symtool", "update", *trees),
    ]
    print_row(f"{count:,} symbols", *(f"{s:.1f} s, {peak:,} MiB" for s, peak in results))


def in_scratch(job, *arguments):
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        job(*arguments)
        os.chdir("/")


def main():
    wanted = re.compile(sys.argv[1] if sys.argv[1:] else "")
    columns = ("symtool-gensymbols", "peak", "dpkg-gensymbols", "peak", "Times faster")
    print_row("Library", "Lines", *columns, "check / drop-in", "update / drop-in", heading=True)
    for case in CASES:
        if wanted.search(case[0]):
            in_scratch(compare, *case)
    print()
    print_row(
        "Library", "init", "symtool-gensymbols", "check", "update, 8 architectures", heading=True
    )
    for count in SIZES:
        if wanted.search(f"{count:,} symbols"):
            in_scratch(grow, count)


if __name__ == "__main__":
    main()
