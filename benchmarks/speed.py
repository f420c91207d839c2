"""Whole processes, timed beside dpkg-gensymbols and called as dh_makeshlibs calls it.

usage: python benchmarks/speed.py [FILTER]
FILTER is a regular expression on row names and "packages". Needs dpkg-dev, gcc and time.
"""

import gzip
import os
import re
import statistics
import sys
from collections import Counter
from pathlib import Path

from debian.deb822 import Deb822
from harness import (
    CACHE,
    fetch,
    in_scratch,
    lay_out,
    libraries,
    measure,
    print_row,
    private_apt,
    run,
    version_of,
)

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
PACKAGES = 204
# No run can be faster than this, which gives the column "At most".
START = (
    "import gc, os; gc.disable(); import elftools.elf.structs, debian.debian_support; os._exit(0)"
)
# As during a package build.
os.environ.update(DEB_HOST_ARCH="amd64", DEB_BUILD_ARCH="amd64")


def median(costs):
    return statistics.median(cost.wall for cost in costs), max(cost.peak for cost in costs)


def compare(name, package, is_demangled, repeats):
    deb, tree = fetch(package)
    logs = [path for path in tree.glob("usr/share/doc/*/changelog.Debian.gz") if path.exists()]
    lay_out([package], version_of(deb), gzip.decompress(logs[0].read_bytes()) if logs else b"")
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
        "start": (sys.executable, "-c", START),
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
    theirs = ["not run", "", "", ""]
    if repeats:
        seconds, peak = median(samples["dpkg"])
        ratios = (f"{seconds / time:.1f}" for time in (ours, median(samples["start"])[0]))
        theirs = [f"{seconds * 1000:,.0f} ms", f"{peak} MiB", *ratios]
    fronts = (f"{median(samples[key])[0] / ours:.1f}" for key in ("check", "update"))
    lines = len(Path(template).read_bytes().splitlines())
    print_row(name, f"{lines:,}", f"{ours * 1000:,.0f} ms", f"{memory} MiB", *theirs, *fronts)


def most_needed_debs():
    """The library packages of Debian 12 that the most others depend on."""
    folder = CACHE / f"most-needed-{PACKAGES}"
    if not (folder / "done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        apt = private_apt("bookworm")
        stanzas = list(Deb822.iter_paragraphs(run("apt-cache", *apt, "dumpavail").stdout))
        users = Counter(w.strip(",") for s in stanzas for w in s.get("Depends", "").split())
        names = [
            s["Package"] for s in stanzas if (s["Section"], s["Architecture"]) == ("libs", "amd64")
        ]
        names.sort(key=lambda name: (-users[name], name))
        run("apt-get", *apt, "download", *names[:PACKAGES], cwd=folder)
        (folder / "done").touch()
    return sorted(folder.glob("*.deb"))


def many_packages():
    debs = most_needed_debs()
    cores = len(os.sched_getaffinity(0))
    unpack = f'printf "%s\\0" "$@" | xargs -0 -n1 -P{cores} dpkg-deb --fsys-tarfile >/dev/null'
    columns = ("symtool check", "peak", "dpkg-deb --fsys-tarfile", "check / unpacking")
    print_row("Packages", "Size", *columns, heading=True)
    for some in (debs[::10], debs):
        ours, theirs = [], []
        for _ in range(3):
            ours.append(measure("symtool", "check", *some, allowed=(0, 1)))
            theirs.append(measure("sh", "-c", unpack, "sh", *some))
        (seconds, peak), (floor, _) = median(ours), median(theirs)
        size = f"{sum(deb.stat().st_size for deb in some) >> 20} MiB"
        times = (f"{seconds:.1f} s", f"{peak} MiB", f"{floor:.1f} s", f"{seconds / floor:.2f}")
        print_row(len(some), size, *times)


def main():
    wanted = re.compile(sys.argv[1] if sys.argv[1:] else "")
    columns = ("symtool-gensymbols", "peak", "dpkg-gensymbols", "peak", "Times faster")
    fronts = ("check / drop-in", "update / drop-in")
    print_row("Library", "Lines", *columns, "At most", *fronts, heading=True)
    for case in CASES:
        if wanted.search(case[0]):
            in_scratch(compare, *case)
    if wanted.search("packages"):
        print()
        in_scratch(many_packages)


if __name__ == "__main__":
    main()
