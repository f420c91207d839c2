"""Every library source of Debian 13, each symbols file set against its own amd64 package.

usage: python benchmarks/sweep.py [FILTER]
FILTER is a regular expression on source packages' names. Needs dpkg-dev and pkg-kde-tools, and
downloads 2 GB from the Debian archive that apt uses.
"""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from debian.deb822 import Deb822
from harness import CACHE, print_row, private_apt, run

SUITE = "trixie"
HOME = CACHE / "sweep" / SUITE
LARGEST_DEB = 3_000_000
PACKAGES_PER_SOURCE = 3
os.environ["DEB_HOST_ARCH"] = "amd64"


def library_sources(apt):
    sources = defaultdict(list)
    for stanza in Deb822.iter_paragraphs(run("apt-cache", *apt, "dumpavail").stdout):
        is_library = stanza.get("Section") == "libs" and stanza["Architecture"] == "amd64"
        if is_library and int(stanza["Size"]) < LARGEST_DEB:
            sources[stanza.get("Source", stanza["Package"]).split()[0]].append(stanza["Package"])
    return sources


def symbols_file(folder, package):
    candidates = (folder / f"debian/{package}.symbols{suffix}" for suffix in (".amd64", ""))
    return next(filter(Path.is_file, candidates), None)


def download(apt, source, packages):
    """The source's debian/, and the trees of those packages that have a symbols file."""
    folder = HOME / source
    if not (folder / "done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "trees").mkdir(parents=True)
        request = ("source", "--only-source", "--diff-only", source)
        run("apt-get", *apt, *request, cwd=folder, check=False)
        for tarball in folder.glob("*.debian.tar.*"):
            run("tar", "--extract", "--file", tarball, cwd=folder)
        for package in [p for p in packages if symbols_file(folder, p)][:PACKAGES_PER_SOURCE]:
            run("apt-get", *apt, "download", package, cwd=folder, check=False)
            for deb in folder.glob(f"{package}_*.deb"):
                run("dpkg-deb", "--raw-extract", deb, folder / "trees" / package)
        (folder / "done").touch()
    return sorted(filter(Path.is_dir, folder.glob("trees/*")))


class Trial:
    """One package, in a copy of its source's debian/."""

    def __init__(self, tree, folder):
        shutil.copytree(tree.parent.parent / "debian", folder / "debian", symlinks=True)
        self.folder = folder
        self.file = symbols_file(folder, tree.name)
        self.before = self.file.read_bytes()
        version = Deb822((tree / "DEBIAN/control").read_bytes())["Version"]
        self.identity = (f"-p{tree.name}", f"-v{version}")
        self.tree = tree
        self.has_unread_line = False
        self.judge = "pkgkde" if re.search(rb"subst.*\{", self.before) else "dpkg"

    def gensymbols(self, whose):
        """The status, the shipped file and the diff."""
        shipped = self.folder / "shipped"
        shipped.unlink(missing_ok=True)
        options = (*self.identity, f"-P{self.tree}", "-Oshipped", "-c4")
        done = run(f"{whose}-gensymbols", *options, cwd=self.folder, check=False)
        # Each names its own temporary file.
        diff = [line for line in done.stdout.splitlines() if not line.startswith("+++ ")]
        self.has_unread_line |= whose == self.judge and "parse line" in done.stderr
        return done.returncode, shipped.read_bytes() if shipped.exists() else None, diff

    def symtool(self, *arguments):
        done = run("symtool", *arguments, cwd=self.folder, check=False)
        return 2 if "Traceback" in done.stderr else done.returncode

    def on_build(self, *arguments):
        return self.symtool(*arguments, *self.identity, self.tree)

    def results(self):
        """Whether each test holds. There are none for a file that the judge cannot read."""
        status, shipped, diff = expected = self.gensymbols(self.judge)
        if status > 4 or shipped is None:
            return {}
        matches = not status and not diff
        # A line that the judge drops and symtool reads as it was meant shows only in the diff.
        compared = slice(2 if self.has_unread_line else 3)
        results = {
            "drop-in": self.gensymbols("symtool")[compared] == expected[compared],
            "check": self.on_build("check") <= (0 if matches else 1),
            "lint": self.symtool("lint", self.file) <= 1,
        }
        if matches:
            results["update"] = (
                self.on_build("update") <= 1 and self.file.read_bytes() == self.before
            )
            results["repair"] = self.repairs()
        return results

    def repairs(self):
        lines = self.before.splitlines()
        kept = [line for row, line in enumerate(lines) if row % 7 != 6 or line[:1] != b" "]
        self.file.write_bytes(b"\n".join([*kept, b" invented@Base 0~\n"]))
        texts = []
        for _ in range(2):
            if self.on_build("update", "--accept-removals"):
                return False
            texts.append(self.file.read_bytes())
        is_kept = Counter(kept) <= Counter(texts[0].splitlines())
        return is_kept and texts[0] == texts[1] and self.gensymbols(self.judge)[0] == 0


def try_package(tree):
    with tempfile.TemporaryDirectory() as folder:
        return Trial(tree, Path(folder)).results()


def main():
    apt = private_apt(SUITE)
    wanted = re.compile(sys.argv[1] if sys.argv[1:] else "")
    sources = {name: debs for name, debs in library_sources(apt).items() if wanted.search(name)}
    tried, passed = Counter(), Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        downloads = pool.map(lambda source: download(apt, *source), sorted(sources.items()))
        trees = [tree for unpacked in downloads for tree in unpacked]
        for tree, results in zip(trees, pool.map(try_package, trees), strict=True):
            tried.update(list(results))
            passed.update(test for test, holds in results.items() if holds)
            if failed := [test for test, holds in results.items() if not holds]:
                print(f"{tree.name}: {', '.join(failed)}", file=sys.stderr)
    print_row("Sources", *tried, heading=True)
    print_row(f"{len(sources):,}", *(f"{passed[test]:,} of {n:,}" for test, n in tried.items()))
    sys.exit(passed != tried or not tried)


if __name__ == "__main__":
    main()
