"""Builds a source package's library as Debian 12 and Debian 13 have it, with debug information."""

import os
import shutil
import sys

from harness import CACHE, private_apt, run

HOME = CACHE / "releases"
SUITES = ("bookworm", "trixie")
FLAGS = "-O1 -g"
LIBDIR = "lib/x86_64-linux-gnu"


def source_of(source, suite):
    """The upstream tarball of the suite's source package, unpacked, and its version."""
    folder = HOME / source / suite
    if not (folder / "upstream").exists():
        (folder / "unpacked").mkdir(parents=True, exist_ok=True)
        # A missing signature file is no reason to stop.
        request = ("source", "--only-source", "--tar-only", source)
        run("apt-get", *private_apt(suite), *request, cwd=folder, check=False)
        run(
            "tar",
            "--extract",
            "--strip-components=1",
            "-f",
            _tarball(folder),
            "-C",
            folder / "unpacked",
        )
        (folder / "unpacked").rename(folder / "upstream")
    return folder / "upstream", _tarball(folder).name.split("_")[1].partition(".orig")[0]


def _tarball(folder):
    tarballs = [path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc"]
    return tarballs[0] if tarballs else sys.exit(f"apt did not fetch a tarball into {folder}")


def tree_of(source, suite, system, options):
    """What upstream's build system installs, as one package's tree. It is built once."""
    tree = HOME / source / suite / "tree"
    if (tree / "DEBIAN/control").exists():
        return tree
    (top, version), build = source_of(source, suite), tree.with_name("build")
    for folder in (tree, build):
        shutil.rmtree(folder, ignore_errors=True)
    env = {**os.environ, "CFLAGS": FLAGS, "CXXFLAGS": FLAGS, "DESTDIR": str(tree)}
    for command in _commands(system, options.split(), build, tree):
        run(*command, cwd=top, env=env)
    (tree / "DEBIAN").mkdir()
    control = f"Package: {source}\nVersion: {version}-1\nArchitecture: amd64\n"
    (tree / "DEBIAN/control").write_text(control)
    shutil.rmtree(build, ignore_errors=True)
    return tree


def _commands(system, options, build, tree):
    if system == "cmake":
        common = ["-DCMAKE_INSTALL_PREFIX=/usr", f"-DCMAKE_INSTALL_LIBDIR={LIBDIR}"]
        common += ["-DCMAKE_BUILD_TYPE=None", "-DBUILD_SHARED_LIBS=ON", "-DBUILD_TESTING=OFF"]
        yield ["cmake", "-GNinja", f"-B{build}", *common, *options]
        yield ["ninja", "-C", build, "install"]
    elif system == "meson":
        common = ["--prefix=/usr", f"--libdir={LIBDIR}", "--buildtype=plain"]
        yield ["meson", "setup", *common, *options, build]
        yield ["ninja", "-C", build, "install"]
    else:
        common = ["--prefix=/usr", f"--libdir=/usr/{LIBDIR}", "--disable-static"]
        yield ["sh", "-c", "test -e configure || autoreconf --install"]
        yield ["sh", "configure", *common, *options]
        yield ["make", f"-j{os.cpu_count()}", f"DESTDIR={tree}", "install"]
