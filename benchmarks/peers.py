"""Changed types in real upgrades, by symtool, abi-compliance-checker and abicheck.

usage: python benchmarks/peers.py [PACKAGES]
PACKAGES is a regular expression on the names in upgrades.tsv. It runs on Debian 12, and needs
abi-compliance-checker, and on the PATH abicheck (PyPI) and castxml 0.6.11 or later (conda-forge).

Each tool gets both releases' stripped libraries and headers, and an empty cache. The peers get the
include directories and defines that pkgconf gives too, which symtool finds by itself. Lost symbols
are not counted, since the truth says nothing of them.
"""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import upgrades
from harness import in_scratch, libraries, print_row, run

SECONDS = 60
SIDES = ("old", "new")


class Outcome(NamedTuple):
    # "changed", "same", or "refused" if it failed, ran out of time or said it could not tell.
    answer: str
    wall: float
    cpu: float


def status_of(*command):
    """None if it ran out of time. abi-compliance-checker's children can outlive a SIGTERM."""
    env = {**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache"), "TMPDIR": os.getcwd()}
    with open("out", "wb") as out, open("err", "wb") as err:
        words = list(map(str, command))
        process = subprocess.Popen(words, stdout=out, stderr=err, env=env, start_new_session=True)
    try:
        return process.wait(SECONDS)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        kill_strays(env["TMPDIR"])


def kill_strays(scratch):
    """A tool can start children in process groups of their own. They keep its TMPDIR."""
    mark = os.fsencode(f"\0TMPDIR={scratch}\0")
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in b"\0" + environment.read_bytes():
                os.kill(int(environment.parent.name), signal.SIGKILL)


def set_up(tree):
    """The include directories and the defines that a user of this -dev package would pass."""
    folders = [tree / "usr/include", *tree.glob("usr/include/*-linux-gnu")]
    flags = []
    for module in sorted(tree.glob("usr/**/pkgconfig/*.pc")):
        # With its relations, pkgconf gives nothing if one is not installed.
        text = module.read_text("latin-1")
        Path("alone.pc").write_text(re.sub(r"(?m)^Requires.*", "", text), "latin-1")
        required = re.findall(r"[A-Za-z][\w.+-]*", " ".join(re.findall(r"Requires\S*:(.*)", text)))
        for name in ("./alone.pc", *required):
            flags += run("pkgconf", "--cflags", name, check=False).stdout.split()
    named = [flag[2:] for flag in flags if flag.startswith("-I/")]
    folders += [Path(top + name) for top in (str(tree), "") for name in named]
    # Many a package expects its folder on the path, and has no .pc file to say so.
    folders += [] if named else sorted(tree.glob("usr/include/*/"))
    defines = [flag[2:] for flag in flags if flag.startswith("-D")]
    return list(dict.fromkeys(filter(Path.is_dir, folders))), list(dict.fromkeys(defines))


def symtool(folder, _):
    trees = (folder / f"{side}{kind}" for kind in ("", "-dev") for side in SIDES)
    if status_of("symtool", "diff", "--format=json", *trees) not in (0, 1):
        return "refused"
    report = json.loads(Path("out").read_text())
    effects = {cause["effect"] for change in report["changes"] for cause in change["causes"]}
    if effects & {"break", "undecided"}:
        return "changed"
    return "refused" if report["unchecked"] else "same"


def abi_compliance_checker(folder, settings):
    for side, (folders, defines) in zip(SIDES, settings, strict=True):
        sections = {
            "version": [side],
            "headers": [folder / f"{side}-dev/usr/include"],
            "libs": libraries(folder / side),
            "add_include_paths": folders,
            "gcc_options": ["-fPIC", *(f"-D{define}" for define in defines)],
        }
        lines = (x for tag, body in sections.items() for x in (f"<{tag}>", *body, f"</{tag}>"))
        Path(f"{side}.xml").write_text("\n".join(map(str, lines)))
    options = ("-l", "x", "-old", "old.xml", "-new", "new.xml", "-binary", "-report-path", "report")
    status = status_of("abi-compliance-checker", *options)
    summary = Path("report").read_text("latin-1")[:1000] if Path("report").exists() else ""
    if re.search(r"(type|interface)_problems_(high|medium):[1-9]", summary):
        return "changed"
    return "same" if summary and status in (0, 1) else "refused"


def abicheck(folder, settings):
    options = ["--output=json=report"]
    for side, (folders, defines) in zip(SIDES, settings, strict=True):
        # It takes one library, and the headers speak for all of a package's.
        options.append(max(libraries(folder / side), key=lambda path: path.stat().st_size))
        options.append(f"--header={side}={folder}/{side}-dev/usr/include")
        options += [f"--include={side}={path}" for path in folders]
        options += [f"--define={define}" for define in defines if side == "new"]
    if status_of("abicheck", "compare", *options) is None or not Path("report").exists():
        return "refused"
    report = json.loads(Path("report").read_text())
    if not report.get("verdict"):
        return "refused"
    breaks = (change["kind"] for change in report["changes"] if change["severity"] == "breaking")
    is_of_symbol = re.compile(r"(func|var|symbol)_(\w+_)?(removed|deleted|visibility)|soname").match
    return "same" if all(map(is_of_symbol, breaks)) else "changed"


TOOLS = {"symtool": symtool, "abi-compliance-checker": abi_compliance_checker, "abicheck": abicheck}


def outcome_of(tool, folder):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    settings = [set_up(folder / f"{side}-dev") for side in SIDES]
    before, started = spent(), time.perf_counter()
    answer = tool(folder, settings)
    return Outcome(answer, time.perf_counter() - started, spent() - before)


def main(pattern=""):
    results = {name: [] for name in TOOLS}
    print_row("Package", "GCC", *TOOLS, heading=True)
    for package, folder, truth in upgrades.fetched(pattern):
        outcomes = {name: in_scratch(outcome_of, tool, folder) for name, tool in TOOLS.items()}
        for name, outcome in outcomes.items():
            results[name].append((truth, outcome))
        print_row(package, truth, *(f"{o.answer}, {o.wall:.1f} s" for o in outcomes.values()))
    print()
    columns = ("Breaks found", "False alarms", "Refusals", "Median", "Median CPU")
    print_row("Tool", *columns, heading=True)
    for name, pairs in results.items():
        moved, same = ([o.answer for t, o in pairs if t == truth] for truth in ("moved", "same"))
        print_row(
            name,
            *(f"{answers.count('changed')} of {len(answers)}" for answers in (moved, same)),
            f"{(moved + same).count('refused')} of {len(pairs)}",
            f"{median(outcome.wall for _, outcome in pairs):.2f} s",
            f"{median(outcome.cpu for _, outcome in pairs):.2f} s",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
