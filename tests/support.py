"""Compiles real libraries, packs them, and runs symtool and the real dpkg-gensymbols on them."""

import atexit
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import jsonschema

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "debian-samples"
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/schema.json").read_text()))
TOOLCHAINS = {
    "amd64": ("x86_64-linux-gnu", "x86_64-linux-gnu"),
    "i386": ("i686-linux-gnu", "i386-linux-gnu"),
    "armhf": ("arm-linux-gnueabihf", "arm-linux-gnueabihf"),
    "s390x": ("s390x-linux-gnu", "s390x-linux-gnu"),
}
ARCHES = tuple(TOOLCHAINS)
# These only say why a difference in the text of the headers is harmless.
EXPLAINING = ("declaration-respelled", "declaration-removed", "version-changed")
HEADER = "libdemo.so.1 libdemo1 #MINVER#\n"


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        document = json.loads(self.out)
        SCHEMA.validate(document)
        return document


class Tree(NamedTuple):
    path: Path
    package: str
    version: str
    arch: str

    def __fspath__(self):
        return str(self.path)

    @property
    def library(self):
        return next(self.path.glob("usr/lib/*/*.so*"))


def dpkg_is_at_least(version):
    installed = run("dpkg-query", "-W", "-f", "${Version}", "dpkg").out
    return run("dpkg", "--compare-versions", installed, "ge", version).status == 0


@contextmanager
def control_file(folder):
    """dpkg-gensymbols 1.22 and later stop without a debian/control, whatever their options."""
    control = Path(folder, "debian/control")
    with ExitStack() as undo:
        if not control.parent.exists():
            undo.callback(control.parent.rmdir)
        if not control.exists():
            undo.callback(write(control, "Source: demo\n\nPackage: x1\nArchitecture: any\n").unlink)
        yield


def run(*command, env=None, check=False, **options):
    is_judge = command[0] in ("dpkg-gensymbols", "pkgkde-gensymbols", "dpkg-shlibdeps")
    with control_file(options.get("cwd", ".")) if is_judge else nullcontext():
        done = subprocess.run(
            [os.fspath(word) for word in command],
            capture_output=True,
            env={**os.environ, **(env or {})},
            timeout=900,
            check=False,
            **options,
        )
    return _result(done.returncode, done.stdout, done.stderr, check)


def _result(status, stdout, stderr, check):
    out, err = (data.decode("utf-8", "surrogateescape") for data in (stdout, stderr))
    assert "Traceback" not in err, err
    assert not (check and status), out + err
    return Result(status, out, err)


@functools.cache
def _forking():
    """The process of forking.py, and the environment that it started in."""
    command = [sys.executable, "-Xutf8", "-P", ROOT / "tests/forking.py"]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server, _start_up_variables()


def _start_up_variables():
    prefixes = ("PYTHON", "LC_", "LANG", "LD_", "PATH")
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


def symtool(*arguments, check=False, **options):
    """It gets a process of its own wherever its start could matter."""
    if (
        options
        or threading.current_thread() is not threading.main_thread()
        or os.environ.get("SYMTOOL_TEST_PROCESSES")
        or _forking()[1] != _start_up_variables()
    ):
        return run("symtool", *arguments, check=check, **options)
    server, words = _forking()[0], list(map(os.fspath, arguments))
    os.umask(umask := os.umask(0))
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        request = [words, os.getcwd(), dict(os.environ), umask, out.name, err.name]
        print(json.dumps(request), file=server.stdin, flush=True)
        return _result(int(server.stdout.readline()), out.read(), err.read(), check)


def changes(command, *arguments):
    """The exit status, and each change by (kind, symbol or SONAME)."""
    result = symtool(command, "--format", "json", *arguments)
    assert result.status != 2, result.err
    found = [change for change in result.json["changes"] if change["rule"] not in EXPLAINING]
    return result.status, {(c["kind"], c["symbol"] or c["soname"]): c for c in found}


def gensymbols(tree, template, *options, program="dpkg-gensymbols", env=None):
    """Run the judge. `out` is the diff; the shipped file is in shipped.symbols."""
    Path("shipped.symbols").unlink(missing_ok=True)
    identity = [f"-p{tree.package}", f"-P{tree.path}", f"-v{tree.version}"]
    template = [f"-I{template}"] if template else []
    env = {"DEB_HOST_ARCH": tree.arch, "DEB_BUILD_ARCH": "amd64", **(env or {})}
    return run(program, *identity, *template, "-Oshipped.symbols", "-c4", *options, env=env)


def assert_passes(template, *trees, level=4):
    for tree in trees:
        result = gensymbols(tree, template, f"-c{level}")
        assert result.status == 0, f"{tree.arch}: {result.err}{result.out}"


def shipped(tree, template):
    gensymbols(tree, template)
    return read("shipped.symbols")


def functions(*names):
    return "".join(f"int {name}(void) {{ return 0; }}\n" for name in names)


def named(*names):
    """C source for functions with any bytes in their names."""
    lines = []
    for number, name in enumerate(names):
        spelled = "".join(f"\\{byte:03o}" for byte in name.encode("utf-8", "surrogateescape"))
        lines.append(f'int f{number}(void) __asm__("\\"{spelled}\\"");\n{functions(f"f{number}")}')
    return "".join(lines)


def read(path):
    return Path(path).read_bytes().decode("utf-8", "surrogateescape")


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text)
    return path


def changelog(*versions):
    trailer = " -- symtool developers <developers@symtool.invalid>  Mon, 05 Jan 2026 12:00:00 +0000"
    entries = (f"demo ({v}) unstable; urgency=low\n\n  * Change.\n\n{trailer}\n" for v in versions)
    return "\n".join(entries)


def source_package(*packages, versions=("1.2-1",), architecture="any"):
    stanzas = "".join(f"\nPackage: {name}\nArchitecture: {architecture}\n" for name in packages)
    write("debian/control", f"Source: demo\n{stanzas}")
    write("debian/changelog", changelog(*versions))


class Workshop:
    def __init__(self, path, cache, monkeypatch=None):
        self.monkeypatch = monkeypatch
        self.path = path
        self._cache = cache
        self._count = 0

    def library(
        self, source, soname="libdemo.so.1", arch="amd64", cxx=False, flags=(), versions=None
    ):
        """Compile once for each recipe. `versions` is a linker version script."""
        recipe = repr((source, soname, arch, cxx, flags, versions)).encode()
        folder = self._cache / hashlib.sha256(recipe).hexdigest()[:16]
        library = folder / soname
        if not library.exists():
            code = write(folder / ("code.cpp" if cxx else "code.c"), source)
            script = [f"-Wl,--version-script={write(folder / 'map', versions)}"] if versions else []
            compiler = f"{TOOLCHAINS[arch][0]}-{'g++' if cxx else 'gcc'}"
            options = ["-O2", "-shared", "-fPIC", f"-Wl,-soname,{soname}", *script, *flags]
            run(compiler, "-o", library, code, *options, check=True)
        return library

    def program(self, source, library, cxx=False, flags=()):
        self._count += 1
        code = write(self.path / f"player{self._count}.{'cpp' if cxx else 'c'}", source)
        program = code.with_suffix("")
        run("g++" if cxx else "gcc", "-O2", "-o", program, code, library, *flags, check=True)
        return program

    def tree(self, *libraries, package="libdemo1", version="1.2-1", arch="amd64", path=None):
        self._count += 1
        path = self.path / (path or f"tree{self._count}")
        folder = path / "usr/lib" / TOOLCHAINS[arch][1]
        folder.mkdir(parents=True)
        for library in libraries:
            shutil.copy(library, folder)
        fields = f"Package: {package}\nVersion: {version}\nArchitecture: {arch}\n"
        write(path / "DEBIAN/control", f"{fields}Maintainer: m\nDescription: d\n")
        return Tree(path, package, version, arch)

    def build(self, source, version="1.2-1", arch="amd64", package="libdemo1", **recipe):
        library = self.library(source, arch=arch, **recipe)
        return self.tree(library, package=package, version=version, arch=arch)

    def deb(self, tree, compression="gzip"):
        deb = self.path / f"{tree.package}_{tree.version}_{tree.arch}.deb"
        run("dpkg-deb", f"-Z{compression}", "--root-owner-group", "-b", tree, deb, check=True)
        return deb

    def log(self, tree, template):
        """What a build of this tree would print."""
        result = gensymbols(tree, template)
        info = "dpkg-buildpackage: info:"
        start = f"{info} source version {tree.version}\n{info} host architecture {tree.arch}\n"
        end = (
            "dh_makeshlibs: error: failing due to earlier errors"
            if result.status
            else "   dh_shlibdeps"
        )
        text = f"{start}   dh_makeshlibs -a\n{result.err}{result.out}{end}\n"
        return write(self.path / f"{tree.package}_{tree.arch}.build", text)

    def sample_build(self, name, arch="amd64", flags=()):
        """A sample's library, as its package would hold it."""
        folder, (project, release) = SAMPLES / name, name.split("-")
        code = next(folder.glob("*.c*"))
        major = release[0]
        recipe = {"soname": f"{project}.so.{major}", "cxx": code.suffix == ".cpp"}
        flags = (f"-I{folder}", "-g", *flags)
        return self.build(read(code), f"{release}-1", arch, project + major, flags=flags, **recipe)

    def enter_sample(self, name):
        """Make the current directory a copy of a sample source package."""
        os.chdir(shutil.copytree(SAMPLES / name, self.path / name))

    def enter_built_sample(self, name):
        """The same, as a build leaves it when dh_makeshlibs fails."""
        self.enter_sample(name)
        tree = self.sample_build(name)
        path = shutil.copytree(tree.path, Path("debian", tree.package).absolute())
        (path / "DEBIAN/control").unlink()
        return tree._replace(path=path)
