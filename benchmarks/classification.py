"""How often symbols that real packages import are written off, by symtool and pkg-kde-tools.

usage: python benchmarks/classification.py
Needs pkg-kde-tools and g++.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path

from harness import fetch, libraries, print_row, run

# A C++ library package, and packages that link against it.
USERS = {
    "libfmt9": ("libspdlog1.10", "waybar"),
    "libprotobuf32": ("libprotoc32", "mosh", "libgrpc++1.51"),
    "libyaml-cpp0.7": ("libopencolorio2.1", "librime1"),
    "libexiv2-27": ("exiv2", "libgexiv2-2", "libkf5kexiv2-15.0.0"),
    "libre2-9": ("libgrpc29",),
    "libtinyxml2-9": ("cppcheck", "encfs"),
    "libpoppler126": ("poppler-utils", "libpoppler-glib8", "libpoppler-qt5-1"),
    "libtag1v5-vanilla": ("libtagc0", "easytag"),
    "libicu72": ("libxml2", "icu-devtools", "libboost-locale1.74.0"),
    "libapt-pkg6.0": ("apt", "aptitude", "python3-apt"),
    "libxapian30": ("xapian-tools", "libnotmuch5", "aptitude"),
    "libboost-program-options1.74.0": ("pdns-server", "innoextract"),
    "libqt5core5a": ("libqt5gui5", "libqt5widgets5", "libqt5network5"),
    "libqt5gui5": ("libqt5widgets5", "libqt5svg5"),
    "libstdc++6": ("aptitude", "libprotobuf32", "cppcheck"),
}
TEMPLATE_HEAVY = Path(__file__).with_name("template_heavy.cpp")


def categories(build):
    (scanned,) = json.loads(run("symtool", "scan", "--format", "json", build).stdout)["builds"]
    return {e["symbol"]: e["category"] for lib in scanned["libraries"] for e in lib["exports"]}


def imports(package):
    """From binutils, so that the measure does not rest on the code that it measures."""
    found = set()
    for path in fetch(package)[1].rglob("*"):
        if path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF":
            undefined = run("nm", "-D", "--undefined-only", "-j", path, check=False).stdout.split()
            relocations = run("readelf", "-rW", path, check=False).stdout.splitlines()
            copied = [line.split()[4] for line in relocations if "_COPY " in line]
            found |= {name if "@" in name else f"{name}@Base" for name in undefined + copied}
    return found


def helper_optional(package, work):
    raw, made = work / f"{package}_amd64", work / f"{package}.symbols"
    files = (f"-e{path}" for path in libraries(fetch(package)[1]))
    run("pkgkde-gensymbols", f"-p{package}", "-v1", f"-O{raw}", "-q", *files, cwd=work)
    run("pkgkde-symbolshelper", "create", "-o", made, "-v", "1", raw, cwd=work)
    lines = made.read_text("latin-1").splitlines()
    return {line.partition(")")[2].split()[0] for line in lines if "optional=templinst" in line}


def real_imports(work):
    print_row(
        "Library",
        "Exports",
        "symtool: incidental",
        "Imported",
        "of those, incidental",
        "of those, optional=templinst",
        heading=True,
    )
    totals = Counter()
    for package, users in USERS.items():
        known = categories(fetch(package)[1])
        imported = known.keys() & set().union(*map(imports, users))
        noise = {symbol for symbol in known if known[symbol] != "interface"}
        sets = (known, noise, imported, imported & noise, imported & helper_optional(package, work))
        totals.update(dict(enumerate(map(len, sets))))
        print_row(package, *(f"{len(symbols):,}" for symbols in sets))
    shares = (f"{totals[i]:,} ({totals[i] / totals[2]:.2%})" for i in (3, 4))
    print_row("All", *(f"{totals[i]:,}" for i in range(3)), *shares)


def optimisation(work):
    print_row("From -O0 to", "Vanished", "Incidental", heading=True)
    builds = {flags: work / f"lib{n}.so" for n, flags in enumerate(("-O0", "-O2", "-O2 -flto"))}
    for flags, path in builds.items():
        run(
            "g++",
            *flags.split(),
            "-shared",
            "-fPIC",
            "-Wl,-soname,libheavy.so.1",
            "-o",
            path,
            TEMPLATE_HEAVY,
        )
    for flags in list(builds)[1:]:
        report = run(
            "symtool", "diff", "--format", "json", builds["-O0"], builds[flags], check=False
        )
        lost = [
            c["category"] for c in json.loads(report.stdout)["changes"] if c["kind"] == "removed"
        ]
        noise = lost.count("incidental")
        print_row(flags, f"{len(lost):,}", f"{noise:,} ({noise / len(lost):.1%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        real_imports(Path(scratch))
        print()
        optimisation(Path(scratch))
