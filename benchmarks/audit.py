"""The time, the peak memory and the verdicts of `symtool audit`.

usage: python benchmarks/audit.py FROM TO [OPTION...]
The options go to audit, as in --shard 1/10 or --no-predict. apt's sources must list both suites,
and the package time must be installed. The first run downloads. The second finds the downloads in
the cache, but nothing unpacked or parsed. Its JSON is kept, to read the findings.
"""

import json
import os
import shutil
import sys

from harness import CACHE, measure, print_row

FOLDER = CACHE / "audit"
os.environ["XDG_CACHE_HOME"] = str(FOLDER)
# Otherwise the second run would download again what the first had to drop.
os.environ.setdefault("SYMTOOL_CACHE_MIB", "30000")


def main(*words):
    FOLDER.mkdir(parents=True, exist_ok=True)
    os.chdir(FOLDER)
    command = ("sh", "-c", 'exec symtool audit --format=json "$@" >audit.json', "sh", *words)
    verdicts = ("breaks", "review", "unchecked", "safe")
    print_row("Run", "Time", "CPU", "Largest process", "Sources", *verdicts, heading=True)
    for name in ("Downloading", "With the downloads"):
        for kind in ("values", "trees"):
            shutil.rmtree(FOLDER / "symtool" / kind, ignore_errors=True)
        cost = measure(*command, allowed=(0, 1))
        counts = json.loads((FOLDER / "audit.json").read_text())["counts"]
        figures = f"{cost.wall:.0f} s", f"{cost.cpu:.0f} s", f"{cost.peak} MiB"
        print_row(name, *figures, sum(counts.values()), *map(counts.get, verdicts))
    print(f"\nThe findings are in {FOLDER / 'audit.json'}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
