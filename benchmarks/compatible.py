"""Real releases that kept their SONAME, and what symtool and abidiff say of their types.

usage: python benchmarks/compatible.py [FILTER]
FILTER is a regular expression on source packages' names. Needs amd64, clang, abigail-tools, cmake,
meson, ninja-build, libssl-dev, libutfcpp-dev and zlib1g-dev. The first run compiles for 10 minutes.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import libraries, print_row, run
from releases import SUITES, source_of, tree_of

_WEBP_TOOLS = "ANIM_UTILS CWEBP DWEBP GIF2WEBP IMG2WEBP VWEBP WEBPINFO WEBPMUX EXTRAS"
# The language, the build system, and the options that leave out all but the library.
SOURCES = {
    "brotli": ("C", "cmake", "-DBROTLI_DISABLE_TESTS=ON"),
    "freetype": (
        "C",
        "cmake",
        "-DFT_DISABLE_HARFBUZZ=ON -DFT_DISABLE_BROTLI=ON -DFT_DISABLE_BZIP2=ON",
    ),
    "json-c": ("C", "cmake", "-DBUILD_STATIC_LIBS=OFF -DBUILD_APPS=OFF -DDISABLE_WERROR=ON"),
    "lcms2": ("C", "meson", ""),
    "libmaxminddb": ("C", "cmake", ""),
    "libpng1.6": (
        "C",
        "cmake",
        "-DPNG_STATIC=OFF -DPNG_TESTS=OFF -DPNG_EXECUTABLES=OFF -DPNG_TOOLS=OFF",
    ),
    "libssh2": ("C", "cmake", "-DBUILD_EXAMPLES=OFF -DBUILD_STATIC_LIBS=OFF"),
    "libusb-1.0": ("C", "configure", "--disable-udev"),
    "libuv1": ("C", "cmake", "-DLIBUV_BUILD_TESTS=OFF"),
    "libwebp": (
        "C",
        "cmake",
        "-DWEBP_ENABLE_SIMD=OFF" + "".join(f" -DWEBP_BUILD_{t}=OFF" for t in _WEBP_TOOLS.split()),
    ),
    "nghttp2": ("C", "cmake", "-DENABLE_LIB_ONLY=ON -DENABLE_DOC=OFF"),
    "xz-utils": (
        "C",
        "configure",
        "--disable-xz --disable-xzdec --disable-lzmadec --disable-lzmainfo --disable-scripts "
        "--disable-doc --disable-nls",
    ),
    "double-conversion": ("C++", "cmake", ""),
    "imath": ("C++", "cmake", ""),
    "libde265": (
        "C++",
        "cmake",
        "-DENABLE_SDL=OFF -DENABLE_DECODER=OFF -DENABLE_ENCODER=OFF -DDISABLE_SSE=ON",
    ),
    "libebml": ("C++", "cmake", ""),
    "muparser": ("C++", "cmake", "-DENABLE_SAMPLES=OFF -DENABLE_OPENMP=OFF"),
    "pugixml": ("C++", "cmake", ""),
    "snappy": (
        "C++",
        "cmake",
        "-DSNAPPY_BUILD_TESTS=OFF -DSNAPPY_BUILD_BENCHMARKS=OFF "
        "-DCMAKE_CXX_FLAGS_NONE=-fno-semantic-interposition",
    ),
}
# A break is true if a program computes another value here with each release's headers.
PROOFS = {
    "struct FT_ColorStopIterator_": ("freetype/ftcolor.h", "sizeof(FT_ColorStopIterator)"),
    "struct FT_ColorStop_": ("freetype/ftcolor.h", "offsetof(FT_ColorStop, color)"),
    "struct _LIBSSH2_USERAUTH_KBDINT_PROMPT": (
        "libssh2.h",
        "offsetof(LIBSSH2_USERAUTH_KBDINT_PROMPT, echo)",
    ),
}


def symtool_causes(trees):
    done = run("symtool", "diff", "--format", "json", *trees, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    changes = json.loads(done.stdout)["changes"]
    return {(cause["effect"], cause["text"]) for change in changes for cause in change["causes"]}


def stripped_causes(trees):
    """What the headers alone show."""
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, suite) for suite in SUITES]
        for tree, copy in zip(trees, copies, strict=True):
            shutil.copytree(tree, copy, symlinks=True)
            run("strip", "--strip-unneeded", *libraries(copy))
        return symtool_causes(copies)


def abidiff_count(trees):
    """How many functions and variables it calls changed, given the public headers."""
    old, new = ({path.name.partition(".so")[0]: path for path in libraries(t)} for t in trees)
    command = ["abidiff", "--stat", "--hd1", trees[0] / "usr/include"]
    command += ["--hd2", trees[1] / "usr/include"]
    said = "".join(run(*command, old[n], new[n], check=False).stdout for n in old if n in new)
    return sum(map(int, re.findall(r"(\d+) Changed", said)))


def value_of(header, expression, tree):
    with tempfile.TemporaryDirectory() as scratch:
        code = f"#include <stddef.h>\n#include <stdio.h>\n#include <{header}>\n"
        code += f'int main(void) {{ printf("%zu", {expression}); }}\n'
        folders = [f"-I{path}" for path in (tree / "usr/include", *tree.glob("usr/include/*/"))]
        run("gcc", "-xc", "-", *folders, "-o", Path(scratch, "proof"), input=code)
        return run(Path(scratch, "proof")).stdout


def proof_of(text, trees):
    for name, (header, expression) in PROOFS.items():
        if text.startswith(f"{name} "):
            before, after = (value_of(header, expression, tree) for tree in trees)
            return f"{expression} was {before} and is {after}" if before != after else None
    return None


def main(wanted=""):
    counts = ("false breaks", "true breaks", "may break")
    titles = [f"{source}: {count}" for source in ("Headers", "Both") for count in counts]
    titles.append("abidiff: changed symbols")
    print_row("Source", "Language", "Releases", *titles, heading=True)
    rows, remarks = [], []
    for source in filter(re.compile(wanted).search, SOURCES):
        language, *recipe = SOURCES[source]
        trees = [tree_of(source, suite, *recipe) for suite in SUITES]
        row = []
        for causes in map(sorted, (stripped_causes(trees), symtool_causes(trees))):
            proofs = {text: proof_of(text, trees) for effect, text in causes if effect == "break"}
            undecided = [text for effect, text in causes if effect == "undecided"]
            false = sum(proof is None for proof in proofs.values())
            row += [false, len(proofs) - false, len(undecided)]
            remarks += [f"{source}: {text}: {how or 'NOT PROVED'}" for text, how in proofs.items()]
            remarks += [f"{source}: may break: {text}" for text in undecided]
        rows.append([*row, abidiff_count(trees)])
        versions = ", ".join(source_of(source, suite)[1] for suite in SUITES)
        print_row(source, language, versions, *rows[-1])
    print_row("All", "", f"{len(rows)} pairs", *map(sum, zip(*rows, strict=True)))
    print("", *dict.fromkeys(remarks), sep="\n")
    return any(row[0] or row[len(counts)] for row in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
