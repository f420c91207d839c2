"""One symbols file for eight architectures: symtool beside pkgkde-symbolshelper.

usage: python benchmarks/architectures.py [PACKAGE...]
Needs pkg-kde-tools and binutils-multiarch.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import fetch, print_row, run, version_of

ARCHES = ("amd64", "i386", "arm64", "armhf", "s390x", "ppc64el", "mipsel", "mips64el")
PACKAGES = (
    *("libtinyxml2-9", "libre2-9", "libyaml-cpp0.7", "libraw20", "libexiv2-27", "libqt5core5a"),
    "libstdc++6",
)


class Trial:
    def __init__(self, package, work):
        self.package, self.work = package, work
        self.debs = {arch: fetch(package, arch)[0] for arch in ARCHES}
        self.upstream = version_of(self.debs["amd64"]).rpartition("-")[0]

    def gensymbols(self, program, arch, *options):
        """Run the judge as a build would, and return what the build log would show."""
        deb, tree = fetch(self.package, arch)
        environment = {**os.environ, "DEB_HOST_ARCH": arch, "DEB_BUILD_ARCH": "amd64"}
        command = [program, f"-p{self.package}", f"-P{tree}", f"-v{version_of(deb)}", *options]
        return run(*command, check=False, cwd=self.work, env=environment)

    def score(self, program, file, seconds):
        def statuses(arch):
            return self.gensymbols(program, arch, f"-I{file}", f"-O{arch}.out", "-c4").returncode

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(statuses, ARCHES))
        lines = [line for line in file.read_text("latin-1").splitlines() if line.startswith(" ")]
        optional = sum("optional" in line.partition(")")[0] for line in lines)
        passed = sum(status != 1 for status in results), results.count(0)
        return f"{passed[0]} / {passed[1]}", f"{len(lines):,}", f"{optional:,}", f"{seconds:.1f}"

    def timed(self, *command):
        started = time.perf_counter()
        run(*command, cwd=self.work)
        return time.perf_counter() - started

    def symtool_init(self, arches, *flags):
        file = self.work / "symtool.symbols"
        file.unlink(missing_ok=True)
        return file, self.timed("symtool", "init", "-f", file, *flags, *map(self.debs.get, arches))

    def helper_create(self, arches):
        """Its time includes the pkgkde-gensymbols runs that make its input."""
        file, started = self.work / "helper.symbols", time.perf_counter()
        inputs = [self.work / f"{self.package}_{arch}" for arch in arches]
        for arch, path in zip(arches, inputs, strict=True):
            path.unlink(missing_ok=True)
            self.gensymbols("pkgkde-gensymbols", arch, f"-O{path}", "-q", f"-v{self.upstream}")
        file.unlink(missing_ok=True)
        self.timed("pkgkde-symbolshelper", "create", "-o", file, "-v", self.upstream, *inputs)
        return file, time.perf_counter() - started

    def logs(self, program, file):
        for arch in ARCHES[1:]:
            done = self.gensymbols(program, arch, f"-I{file}", f"-O{arch}.out", "-c4")
            log = self.work / f"{arch}.build"
            start = f"dpkg-buildpackage: info: host architecture {arch}\n   dh_makeshlibs -a\n"
            end = "   dh_shlibdeps -a\n" if not done.returncode else ""
            log.write_text(start + done.stderr + done.stdout + end, "latin-1")
            yield log

    def symtool_logs(self):
        file, _ = self.symtool_init(["amd64"])
        logs = list(self.logs("dpkg-gensymbols", file))
        return file, self.timed("symtool", "update", "-f", file, *logs)

    def helper_logs(self):
        file, _ = self.helper_create(["amd64"])
        logs = list(self.logs("pkgkde-gensymbols", file))
        # batchpatch finds the file through the package's name.
        packaged = self.work / f"debian/{self.package}.symbols"
        packaged.parent.mkdir()
        file.rename(packaged)
        options = ["-v", self.upstream, "-p", self.package]
        return packaged, self.timed("pkgkde-symbolshelper", "batchpatch", *options, *logs)

    def rows(self):
        ours, theirs, two = "dpkg-gensymbols", "pkgkde-gensymbols", ARCHES[:2]
        yield (
            "8 .debs",
            *self.score(ours, *self.symtool_init(ARCHES)),
            *self.score(theirs, *self.helper_create(ARCHES)),
        )
        yield (
            "amd64, i386",
            *self.score(ours, *self.symtool_init(two, "--mark-optional")),
            *self.score(theirs, *self.helper_create(two)),
        )
        yield (
            "7 logs",
            *self.score(ours, *self.symtool_logs()),
            *self.score(theirs, *self.helper_logs()),
        )


def main():
    columns = ("pass -c1 / -c4", "lines", "optional", "seconds")
    print_row(
        "Package",
        "Input",
        "symtool: " + columns[0],
        *columns[1:],
        "helper: " + columns[0],
        *columns[1:],
        heading=True,
    )
    for package in sys.argv[1:] or PACKAGES:
        with tempfile.TemporaryDirectory() as work:
            for row in Trial(package, Path(work)).rows():
                print_row(package, *row)


if __name__ == "__main__":
    main()
