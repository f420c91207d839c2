"""A file from one amd64 build and its headers, judged on the archive's builds for 8 architectures.

usage: python benchmarks/upload_once.py SAMPLE [PACKAGE...]
SAMPLE is a name in the first column of libraries.tsv. It runs on Debian 12, and needs what
tests/run installs and the -dev packages that benchmarks/README.md names.
"""

import json
import os
import re
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from architectures import ARCHES
from harness import CACHE, fetch, in_scratch, lay_out, private_apt, run

GUARDED = ("amd64", "armhf")


def dynamic_symbols(tree, *options):
    """From binutils, so that the measure does not rest on the code that it measures."""
    files = (path for path in tree.rglob("*") if path.is_file() and not path.is_symlink())
    elves = [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]
    listed = run("nm", "-DP", "--without-symbol-versions", *options, *elves, check=False).stdout
    return dict(line.split()[:2] for line in listed.splitlines() if " " in line)


def imported(package, users, arch):
    trees = (fetch(user, arch)[1] for user in users)
    wanted = {n for tree in trees for n, kind in dynamic_symbols(tree, "-u").items() if kind == "U"}
    return wanted & dynamic_symbols(fetch(package, arch)[1], "--defined-only").keys()


def judge(package, arch):
    """dpkg's status at -c4, and the exports whose loss would fail the build."""
    options = (f"-p{package}", f"-P{fetch(package, arch)[1]}", "-v99:1", "-Isymbols", "-c4")
    env = {**os.environ, "DEB_HOST_ARCH": arch, "DEB_BUILD_ARCH": "amd64"}
    done = run("dpkg-gensymbols", *options, f"-O{arch}", "-t", "-V", env=env, check=False)
    # An export with no line, or one that its tag excludes, shows as an addition in the diff.
    added = set(re.findall(r"(?m)^\+ (?:\([^)]*\))?(\S+)@", done.stdout))
    required, tags = set(), ""
    for line in Path(arch).read_text("latin-1").splitlines():
        if match := re.match(r"(#MATCH:)? (\([^)]*\))?(\S+)", line):
            tags = tags if match[1] else match[2] or ""
            if not re.search("optional|regex|symver", tags):
                required.add(match[3].rpartition("@")[0])
    return done.returncode, required - added


def timed(*command):
    started = time.perf_counter()
    run(*command, check=False)
    return time.perf_counter() - started


def first_file(package, dev, users, seconds):
    lay_out([package], "99:1")
    Path("debian/changelog").unlink()
    debs = [fetch(name)[0] for name in (package, dev)]
    is_on_qt = "libqt" in run("dpkg-deb", "--field", debs[0], "Depends").stdout
    flags = ("--predict", "--mark-optional", "--mark-private")
    seconds["reading", is_on_qt].append(timed("symtool", "scan", *debs))
    seconds["init", is_on_qt].append(timed("symtool", "init", "-f", "symbols", *flags, *debs))
    if not Path("symbols").exists():
        print(f"{package}: no file was written", flush=True)
        return Counter(libraries=1)
    for arch in ARCHES:
        fetch(package, arch)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = dict(zip(ARCHES, pool.map(lambda a: judge(package, a), ARCHES), strict=True))
    failing = [arch for arch in ARCHES if verdicts[arch][0] not in (0, 2, 3, 4)]
    if failing:
        print(f"{package}: -c1 fails on {' '.join(failing)}", flush=True)
    counts = Counter(libraries=1, c1=not failing, c4=not any(s for s, _ in verdicts.values()))
    for arch in GUARDED:
        names = imported(package, users[arch], arch)
        unguarded = names - verdicts[arch][1]
        counts.update({f"imported {arch}": len(names), f"unguarded {arch}": len(unguarded)})
        if unguarded:
            print(f"{package}: {len(unguarded)} unguarded on {arch}, such as {min(unguarded)}")
    return counts


def from_debian_13(package):
    folder = CACHE / "trixie" / package
    if not list(folder.glob("*.deb")):
        folder.mkdir(parents=True, exist_ok=True)
        run("apt-get", *private_apt("trixie"), "download", package, cwd=folder)
    return next(folder.glob("*.deb"))


def upgrade(package, dev, successor, users):
    old, new = fetch(package), from_debian_13(successor)
    debs = (old[0], new, fetch(dev)[0], from_debian_13(dev))
    report = json.loads(run("symtool", "diff", "--format", "json", *debs, check=False).stdout)
    removed = [change for change in report["changes"] if change["kind"] == "removed"]
    alarms = {c["symbol"].rpartition("@")[0] for c in removed if c["category"] == "interface"}
    run("dpkg-deb", "--extract", new, "new")
    lost = {change["symbol"].rpartition("@")[0] for change in removed}
    lost -= dynamic_symbols(Path("new"), "--defined-only").keys()
    used = lost & imported(package, users["amd64"], "amd64")
    kinds = dynamic_symbols(old[1], "--defined-only")
    weak = {name for name in lost - used if kinds.get(name) == "W"}
    if alarms:
        print(f"{package}: {len(alarms)} interface symbols lost, such as {min(alarms)}", flush=True)
    counts = Counter(upgrades=1, alarmed=bool(alarms), weak=len(weak), used=len(used))
    return counts + Counter(recognised=len(weak - alarms), caught=len(used & alarms))


def main():
    sample, *only = sys.argv[1:] or sys.exit(__doc__)
    total, seconds = Counter(), defaultdict(list)
    for row in Path(__file__).with_name("libraries.tsv").read_text().splitlines():
        if row.startswith(f"{sample}\t") and (not only or row.split("\t")[1] in only):
            package, dev, successor, named = row.split("\t")[1:]
            users = {"amd64": [user.removesuffix(":amd64") for user in named.split()]}
            users["armhf"] = [user for user in named.split() if ":" not in user]
            total += in_scratch(first_file, package, dev, users, seconds)
            if successor != "-":
                total += in_scratch(upgrade, package, dev, successor, users)
    print(f"pass on all 8: -c1 {total['c1']}, -c4 {total['c4']} of {total['libraries']}")
    for arch in GUARDED:
        guarded = total[f"imported {arch}"] - total[f"unguarded {arch}"]
        print(f"imports that stay required on {arch}: {guarded} of {total[f'imported {arch}']}")
    print(f"vanished weak functions recognised: {total['recognised']} of {total['weak']}")
    print(f"imported losses called interface: {total['caught']} of {total['used']}")
    print(f"upgrades with an alarm: {total['alarmed']} of {total['upgrades']}")
    for job in ("reading", "init"):
        everything, on_qt = seconds[job, False] + seconds[job, True], seconds[job, True] or [0]
        print(
            f"seconds for {job}: median {median(everything):.1f}, most {max(everything):.1f}; "
            f"on Qt, median {median(on_qt):.1f}, most {max(on_qt):.1f}"
        )


if __name__ == "__main__":
    main()
