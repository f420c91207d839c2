"""The real upgrades of upgrades.tsv, fetched from Debian 12 and 13."""

import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from harness import CACHE, private_apt, run, version_of

FOLDER = CACHE / "upgrades"


class Upgrade(NamedTuple):
    package: str
    # It holds old.deb, old-dev.deb, new.deb and new-dev.deb, each with its tree beside it.
    folder: Path
    truth: str


def fetched(pattern=""):
    lines = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    for row in (line.split("\t") for line in lines if not line.startswith("#")):
        old, old_version, new, new_version, development, truth, _ = row
        if re.search(pattern, old):
            folder = FOLDER / old
            for side, suite, package, version in (
                ("old", "bookworm", old, old_version),
                ("new", "trixie", new, new_version),
            ):
                fetch(development, suite, folder / f"{side}-dev")
                if version_of(fetch(package, suite, folder / side)) != version:
                    print(f"{package}: the truth was found for {version}", file=sys.stderr)
            yield Upgrade(old, folder, truth)


def fetch(package, suite, tree):
    deb = tree.with_name(f"{tree.name}.deb")
    if not deb.exists():
        shutil.rmtree(tree, ignore_errors=True)
        tree.parent.mkdir(parents=True, exist_ok=True)
        run("apt-get", *private_apt(suite), "download", package, cwd=tree.parent)
        arrived = next(tree.parent.glob(f"{package}_*.deb"))
        run("dpkg-deb", "--raw-extract", arrived, tree)
        arrived.rename(deb)
    return deb
