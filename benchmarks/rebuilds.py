"""Real libraries built from source: a first file under other optimisation, and `hide`'s script.

usage: python benchmarks/rebuilds.py [SOURCE...]
Needs clang, cmake and ninja-build.
"""

import json
import os
import shutil
import sys
import wave
from pathlib import Path
from typing import NamedTuple

from harness import CACHE, fetch, in_scratch, lay_out, libraries, print_row, run
from releases import LIBDIR, source_of

LEVELS = ("-O0", "-O3 -flto")


class Source(NamedTuple):
    options: str = ""
    # A shell command that exercises the library: a test of its own, or a program from `users`.
    use: str = ""
    users: tuple[str, ...] = ()
    folder: str = "."
    is_cxx: bool = True


SOURCES = {
    "libjsoncpp": Source(
        "-DJSONCPP_WITH_TESTS=OFF -DBUILD_STATIC_LIBS=OFF -DBUILD_OBJECT_LIBS=OFF",
        "cmake -E capabilities | grep -q generators",
    ),
    "libonig": Source(
        "-DBUILD_TEST=OFF",
        """echo '"abc"' | jq -e 'test("^a(b|x)+c$")'""",
        ("jq", "libjq1"),
        is_cxx=False,
    ),
    "libpolyclipping": Source(folder="cpp"),
    "muparser": Source("-DENABLE_OPENMP=OFF -DENABLE_SAMPLES=OFF", "$BUILD/t_ParserTest"),
    "pugixml": Source(),
    "soundtouch": Source("", "$BUILD/soundstretch in.wav out.wav -tempo=20 -pitch=2 -bpm"),
    "yaml-cpp": Source(
        "-DYAML_CPP_BUILD_TESTS=OFF -DYAML_BUILD_SHARED_LIBS=ON",
        "echo '{a: [1, 2], b: &x c}' | $BUILD/util/parse | grep -q 'a: '",
    ),
}


def build(name, flags, link_flags=""):
    """The build folder, and the tree that it installs. Other `link_flags` only relink."""
    source = SOURCES[name]
    folder = CACHE / "rebuilds" / name / flags.replace(" ", "")
    tree = folder.with_name(f"{folder.name}-{'relinked' if link_flags else 'tree'}")
    settings = {
        "C_FLAGS": flags,
        "CXX_FLAGS": flags,
        "SHARED_LINKER_FLAGS": link_flags,
        "BUILD_TYPE": "None",
        "INSTALL_PREFIX": "/usr",
        "INSTALL_LIBDIR": LIBDIR,
    }
    options = [f"-DCMAKE_{key}={value}" for key, value in settings.items()]
    top = source_of(name, "bookworm")[0] / source.folder
    options += ["-DBUILD_SHARED_LIBS=ON", *source.options.split()]
    run("cmake", "-GNinja", f"-S{top}", f"-B{folder}", *options)
    shutil.rmtree(tree, ignore_errors=True)
    run("ninja", "-C", folder, "install", env={**os.environ, "DESTDIR": str(tree)})
    return folder, tree


def exports(tree):
    found = (path for path in tree.rglob("*.so.*") if not path.is_symlink())
    return len(run("nm", "-Dj", "--defined-only", *found).stdout.split())


def optimisation(name):
    lay_out([name], "2-1")
    first, identity = build(name, "-O2")[1], (f"-p{name}", "-v1")
    for file, flags in {"strict": (), "marked": ("--mark-optional", "--mark-private")}.items():
        run("symtool", "init", "-f", file, *identity, *flags, first)
    lines = [line for line in Path("marked").read_text().splitlines() if line.startswith(" ")]
    cells = [len(lines), sum("optional" not in line for line in lines)]
    for level in LEVELS:
        judge = ("dpkg-gensymbols", f"-p{name}", f"-P{build(name, level)[1]}", "-Oout", "-c1")
        lost = run(*judge, "-Istrict", check=False).stdout.count("\n+#MISSING")
        verdict = run(*judge, "-Imarked", check=False)
        cells += [lost, "fails" if verdict.returncode else "passes"]
    return cells


def hiding(name):
    source, (_, tree) = SOURCES[name], build(name, "-O2")
    report = run("symtool", "hide", "--format", "json", f"-p{name}", tree).stdout
    script = Path("script.map").absolute()
    script.write_text(json.loads(report)["scripts"][0]["text"])
    folder, relinked = build(name, "-O2", f"-Wl,--version-script={script}")
    with wave.open("in.wav", "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(bytes(range(256)) * 2000)
    users = [fetch(user)[1] for user in source.users]
    folders = {path.parent for top in (relinked, *users) for path in libraries(top)}
    env = {
        "BUILD": str(folder),
        "LD_BIND_NOW": "1",
        "LD_LIBRARY_PATH": ":".join(map(str, folders)),
        "PATH": ":".join([*(f"{top}/usr/bin" for top in users), os.environ["PATH"]]),
    }
    used = run("sh", "-c", source.use, env=env, check=False)
    patterns = sum(line.startswith("    ") for line in script.read_text().splitlines())
    return exports(tree), exports(relinked), patterns, "fails" if used.returncode else "runs"


def main():
    names = sys.argv[1:] or SOURCES
    levels = (cell for level in LEVELS for cell in (f"Lost at {level}", "-c1"))
    print_row("Source", "Lines", "Required", *levels, heading=True)
    for name in (name for name in names if SOURCES[name].is_cxx):
        print_row(name, *in_scratch(optimisation, name))
    print()
    print_row("Source", "Exports", "Relinked", "Patterns", "Its user", heading=True)
    for name in (name for name in names if SOURCES[name].use):
        print_row(name, *in_scratch(hiding, name))


if __name__ == "__main__":
    main()
