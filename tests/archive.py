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

    def source(self, name, version, header, code, **fields):
        """The trees of libNAME1 and libNAME-dev, which the source package NAME builds."""
        fields["Source"] = name
        development = self.package(f"lib{name}-dev", version, Depends=f"lib{name}1", **fields)
        write(development.path / f"usr/include/{name}.h", header)
        library = self.shop.library(f"{header}\n{code}", f"lib{name}.so.1", flags=("-s",))
        return self.package(f"lib{name}1", version, library, **fields), development

    def user(self, name, version, body, release):
        library, development = release
        code = f'#include "demo.h"\nint main(void) {{ {body} }}\n'
        flags = (f"-I{development.path}/usr/include",)
        program = self.shop.program(code, library.library, flags=flags)
        return self.package(name, version, program, Source=name, Depends=library.package)

    def publish(self, *trees, suite="unstable", component="main", **fields):
        """`fields` are more of the Release file's. apt's sources gain the suite and component."""
        pool = self.path / "pool" / suite / component
        pool.mkdir(parents=True, exist_ok=True)
        for tree in trees:
            shutil.move(self.shop.deb(tree), pool)
        top = self.path / "dists" / suite
        arches = sorted({"amd64", *(tree.arch for tree in trees)} - {"all"})
        for arch in arches:
            listing = ("dpkg-scanpackages", "--arch", arch, pool.relative_to(self.path))
            listed = run(*listing, cwd=self.path, check=True).out
            write(top / component / f"binary-{arch}/Packages", listed)
        indexes = {p.relative_to(top): p.read_bytes() for p in top.glob("*/*/Packages")}
        components = " ".join(sorted({path.parts[0] for path in indexes}))
        fields = {"Suite": suite, "Date": "Mon, 01 Jan 2024 00:00:00 UTC", **fields}
        fields |= {"Components": components, "Architectures": " ".join(arches)}
        lines = [*(f"{key}: {text}" for key, text in fields.items()), "SHA256:"]
        lines += (f" {hashlib.sha256(d).hexdigest()} {len(d)} {p}" for p, d in indexes.items())
        write(top / "Release", "\n".join([*lines, ""]))
        line = f"deb [trusted=yes] file:{self.path} {suite} {components}\n"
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
