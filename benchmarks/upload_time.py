"""How long `check --for-upload` takes on all architectures, with the downloads in the cache.

usage: python benchmarks/upload_time.py [PACKAGES]
PACKAGES is a regular expression on the names in uploads.tsv. Debian 13's packages are the upload.
It runs on Debian 12, whose apt gives the previous release, and needs what tests/run installs, and
time.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from statistics import median, quantiles

import upgrades
from harness import CACHE, in_scratch, measure, print_row

os.environ["XDG_CACHE_HOME"] = str(CACHE / "upload")
KEPT = CACHE / "upload/symtool"
SUMMARIES = {
    "Median": median,
    "Nine in ten": lambda times: quantiles(times, n=10, method="inclusive")[-1],
    "Worst": max,
}


def uploads(pattern):
    lines = Path(__file__).with_name("uploads.tsv").read_text().splitlines()
    for old, new, development in (line.split("\t") for line in lines if line[0] != "#"):
        if re.search(pattern, old):
            sides = (
                (new, upgrades.FOLDER / old / "new"),
                (development, upgrades.FOLDER / old / "new-dev"),
            )
            yield new, [upgrades.fetch(package, "trixie", tree) for package, tree in sides]


def downloads():
    updates = {(path, path.stat().st_mtime) for path in KEPT.glob("apt/lists/*/indexes-*")}
    return {*KEPT.glob("apt/packages/*"), *updates}


def costs(debs):
    """Of a run that finds nothing unpacked or parsed, and of the next."""
    command = ("symtool", "check", "--for-upload", "--suite=bookworm", *debs)
    while True:
        for kind in ("values", "trees"):
            shutil.rmtree(KEPT / kind, ignore_errors=True)
        before = downloads()
        both = [measure(*command, allowed=(0, 1)) for _ in range(2)]
        if downloads() <= before:
            return both


def main(pattern=""):
    print_row("Package", "First run", "CPU", "Second run", "CPU", heading=True)
    rows = []
    for package, debs in uploads(pattern):
        rows.append([seconds for cost in in_scratch(costs, debs) for seconds in cost[:2]])
        print_row(package, *(f"{seconds:.1f} s" for seconds in rows[-1]))
    for name, summary in SUMMARIES.items() if len(rows) > 1 else ():
        print_row(name, *(f"{summary(column):.1f} s" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
