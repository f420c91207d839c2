"""How long `check --for-upload` takes on all architectures, with the downloads in the cache.

usage: python benchmarks/upload_time.py [FOLDER...]
Each FOLDER holds new.deb and new-dev.deb; the default is Debian 13's side of upgrades.tsv. It runs
on Debian 12, whose apt gives the previous release, and needs what tests/run installs, and time.
"""

import os
import shutil
import sys
from pathlib import Path
from statistics import median

import upgrades
from harness import CACHE, in_scratch, measure, print_row

os.environ["XDG_CACHE_HOME"] = str(CACHE / "upload")


def costs(folder):
    """Of a run that finds nothing unpacked or parsed, and of the next."""
    debs = (folder / "new.deb", folder / "new-dev.deb")
    command = ("symtool", "check", "--for-upload", "--suite=bookworm", *debs)
    measure(*command, "--target=i386", allowed=(0, 1))
    for kept in ("values", "trees"):
        shutil.rmtree(CACHE / "upload/symtool" / kept)
    return [measure(*command, allowed=(0, 1)) for _ in range(2)]


def main(*given):
    folders = [Path(folder).resolve() for folder in given] or [u.folder for u in upgrades.fetched()]
    print_row("Package", "First run", "CPU", "Second run", "CPU", heading=True)
    rows = []
    for folder in folders:
        rows.append([seconds for cost in in_scratch(costs, folder) for seconds in cost[:2]])
        print_row(folder.name, *(f"{seconds:.1f} s" for seconds in rows[-1]))
    for name, summary in (("Median", median), ("Worst", max)):
        print_row(name, *(f"{summary(column):.1f} s" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
