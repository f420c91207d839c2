"""A local apt archive with suites, and releases of a library to put in it."""

import hashlib
import shutil
from pathlib import Path

from support import changelog, read, run, write

CONTROL = """Source: demo

Package: {package}
Architecture: {architectures}
{more}
Package: libdemo-dev
Architecture: any
Depends: {package} (= ${{binary:Version}})
"""


class Archive:
    def __init__(self, shop, monkeypatch):
        self.shop, self.path = shop, shop.path / "archive"
        for folder in ("apt.conf.d", "sources.list.d", "preferences.d", "state/lists"):
            (shop.path / "etc" / folder).mkdir(parents=True)
        places = f'Dir::Etc "{shop.path}/etc"; Dir::State "{shop.path}/etc/state";\n'
        monkeypatch.setenv("APT_CONFIG", str(write(shop.path / "apt.conf", places)))
        monkeypatch.setenv("XDG_CACHE_HOME", str(shop.path / "cache"))

    def release(self, header, code, version, soname="libdemo.so.1", package="libdemo1", **files):
        """The stripped library's tree and the -dev package's. `files` are more of its headers."""
        development = self.package("libdemo-dev", version, Depends=files.pop("depends", package))
        for name, text in {"demo": header, **files}.items():
            write(development.path / f"usr/include/{name}.h", text)
        flags = (
            f"-I{development.path}/usr/include",
            f"-I{self.shop.path}/needed/usr/include",
            "-s",
        )
        library = self.shop.library(f'#include "demo.h"\n{code}', soname, flags=flags)
        return self.package(package, version, library), development

    def package(self, name, version, *files, path=None, **fields):
        tree = self.shop.tree(*files, package=name, version=version, path=path)
        lines = "".join(f"{key}: {text}\n" for key, text in {"Source": "demo", **fields}.items())
        write(tree.path / "DEBIAN/control", read(tree.path / "DEBIAN/control") + lines)
        return tree

    def user(self, name, version, body, release):
        library, development = release
        code = f'#include "demo.h"\nint main(void) {{ {body} }}\n'
        flags = (f"-I{development.path}/usr/include",)
        program = self.shop.program(code, library.library, flags=flags)
        return self.package(name, version, program, Source=name, Depends=library.package)

    def publish(self, *trees, suite="unstable"):
        pool = self.path / "pool" / suite
        pool.mkdir(parents=True, exist_ok=True)
        for tree in trees:
            shutil.move(self.shop.deb(tree), pool)
        listed = run("dpkg-scanpackages", f"pool/{suite}", cwd=self.path, check=True).out
        index = write(self.path / f"dists/{suite}/main/binary-amd64/Packages", listed).read_bytes()
        write(
            self.path / f"dists/{suite}/Release",
            f"Suite: {suite}\nComponents: main\nArchitectures: amd64\n"
            "Date: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n"
            f" {hashlib.sha256(index).hexdigest()} {len(index)} main/binary-amd64/Packages\n",
        )
        line = f"deb [trusted=yes] file:{self.path} {suite} main\n"
        write(self.shop.path / f"etc/sources.list.d/{suite}.list", line)


def build_here(release, architectures="amd64", more=""):
    """Make this folder the release's source package, as a build leaves it."""
    library, _ = release
    control = CONTROL.format(package=library.package, architectures=architectures, more=more)
    write("debian/control", control)
    write("debian/changelog", changelog(library.version, "1.0-1"))
    for tree in release:
        shutil.rmtree(Path("debian", tree.package), ignore_errors=True)
        shutil.copytree(tree, Path("debian", tree.package))
