"""What the benchmarks share: Debian's own packages, kept outside the repository, and tables."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import NamedTuple

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "symtool-benchmarks"
# The commands that belong to the Python running the benchmark come first.
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
os.environ["LC_ALL"] = "C"


def run(*command, check=True, **options):
    options = {"capture_output": True, "encoding": "latin-1", **options}
    done = subprocess.run([str(word) for word in command], check=False, **options)
    if check and done.returncode:
        sys.exit(f"{' '.join(map(str, command[:6]))} failed:\n{done.stdout}{done.stderr}"[:3000])
    return done


@cache
def _apt(arch):
    """apt-get with package lists of its own, so that the machine's stay as they are."""
    state = CACHE / "apt" / arch
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    settings = {
        "APT::Architecture": arch,
        "APT::Architectures": arch,
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": state,
    }
    command = ["apt-get", *(f"-o{key}={value}" for key, value in settings.items())]
    # The security archive lacks some architectures; a missing package fails later, by name.
    run(*command, "update", check=False)
    return command


@cache
def private_apt(suite):
    """The options that point apt at another release of Debian, for amd64."""
    state = CACHE / "apt" / suite / "lists"
    (state / "partial").mkdir(parents=True, exist_ok=True)
    targets = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    archive = f"{targets.stdout.split()[0]} {suite} main"
    key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    (state.parent / "sources.list").write_text(f"deb {key} {archive}\ndeb-src {key} {archive}\n")
    settings = {
        "APT::Architecture": "amd64",
        "APT::Architectures": "amd64",
        "Dir::Cache": state,
        "Dir::Cache::pkgcache": "cache.bin",
        "Dir::Etc::SourceList": state.parent / "sources.list",
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State::Lists": state,
        "Dir::State::Status": "/dev/null",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    run("apt-get", *options, "update")
    return options


def fetch(package, arch="amd64"):
    """The package's .deb and its unpacked tree."""
    folder = CACHE / arch / package
    if not (folder / "tree").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        run(*_apt(arch), "download", package, cwd=folder)
        run("dpkg-deb", "--raw-extract", next(folder.glob("*.deb")), folder / "tree")
    return next(folder.glob("*.deb")), folder / "tree"


def version_of(deb):
    return run("dpkg-deb", "--field", deb, "Version").stdout.strip()


def libraries(tree):
    paths = [path for d in ("usr/lib", "usr/lib/*", "lib/*") for path in tree.glob(f"{d}/*.so*")]
    return sorted(p for p in paths if p.is_file() and not p.is_symlink() and p.suffix != ".py")


class Cost(NamedTuple):
    """Seconds on the clock, seconds of all processes' CPU, and the largest process in MiB."""

    wall: float
    cpu: float
    peak: int


def measure(*command, allowed=(0,)):
    """time(1) starts it, or this process's size would count as its peak."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = run("time", "--quiet", "--format=%M", "--output=peak", *command, check=False)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in allowed or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(map(str, command[:6]))} failed:\n{done.stderr[-3000:]}")
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(wall, cpu, int(Path("peak").read_text()) // 1024)


def in_scratch(job, *arguments):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work, chdir(work):
        return job(*arguments)


def lay_out(packages, version, older_changelog=b""):
    """A source package in the current directory."""
    Path("debian").mkdir(exist_ok=True)
    stanzas = "".join(f"\nPackage: {package}\nArchitecture: any\n" for package in packages)
    Path("debian/control").write_text(f"Source: bench\n{stanzas}")
    trailer = " -- symtool developers <developers@symtool.invalid>  Mon, 05 Jan 2026 12:00:00 +0000"
    top = f"bench ({version}) unstable; urgency=low\n\n  * Benchmark.\n\n{trailer}\n\n"
    Path("debian/changelog").write_bytes(top.encode() + older_changelog)


def print_row(*cells, heading=False):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if heading:
        print(f"|{'---|' * len(cells)}")
