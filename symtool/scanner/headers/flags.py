"""Works out the include directories and defines that headers need."""

import glob
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from symtool.scanner.headers.files import HeaderFiles
from symtool.system import limits, programs, streams
from symtool.system.text import decode

# A package's other options could make clang load or write files.
_HARMLESS = re.compile(r"-[DUI][^\0\n]+|-pthread|-fopenmp")
_PKG_CONFIG_SECONDS = 10
_TRIPLET = "*-*-gnu*"
_SYSTEM_DIRECTORIES = (
    *("/usr/include/*", "/usr/include/*/*", "/usr/include/*/*/*"),
    *("/usr/lib/*/include", "/usr/lib/*/*/include", "/usr/lib/*/*/include/*"),
)
# Those of compilers and kernels, and parts of the C library that no other header should name.
_NOT_A_DEPENDENCY = re.compile(r"/(c\+\+|gcc|llvm[^/]*|clang|linux|asm[^/]*|bits|sys)(/|$)")


def initial(found: HeaderFiles) -> list[str]:
    """The headers' own directories come first, ahead of any copy that is installed."""
    multiarch = (
        path for top in found.directories for path in glob.glob(f"{glob.escape(top)}/{_TRIPLET}")
    )
    flags = [f"-I{directory}" for directory in (*found.directories, *sorted(multiarch))]
    installed, required = [], set()
    for path in found.pkg_config_files:
        cflags, modules = _read_pkg_config(path)
        installed += cflags
        required |= modules
    required -= {os.path.basename(path).removesuffix(".pc") for path in found.pkg_config_files}
    installed += [flag for module in sorted(required) for flag in _installed_cflags(module)]
    harmless = [
        f for f in installed if _HARMLESS.fullmatch(f) and f.rstrip("/") != "-I/usr/include"
    ]
    in_roots = (root + flag[2:] for flag in harmless if flag[:3] == "-I/" for root in found.roots)
    flags += [f"-I{directory}" for directory in in_roots if os.path.isdir(directory)]
    return list(dict.fromkeys([*flags, *(flag for flag in harmless if flag != "-fopenmp")]))


def _read_pkg_config(path: str) -> tuple[list[str], set[str]]:
    """Its flags, and the modules that it requires. pkg-config gives nothing if one is absent."""
    text = decode(streams.read_file(path, limits.LINE_BYTES))
    values: dict[str, str] = {}
    for name, value in re.findall(r"(?m)^[ \t]*([\w.]+[ \t]*[=:])(.*)", text):
        expanded = re.sub(r"\$\{(\w+)\}", lambda used: values.get(f"{used[1]}=", "")[:1000], value)
        values["".join(name.split()).replace("CFlags", "Cflags")] = expanded.strip()
    required = f"{values.get('Requires:', '')} {values.get('Requires.private:', '')}"
    modules = re.findall(r"[A-Za-z][\w.+-]*", re.sub(r"[<>=!]+\s*\S+", " ", required))
    return _split(values.get("Cflags:", "")), set(modules)


def _installed_cflags(module: str) -> list[str]:
    if not shutil.which("pkg-config"):
        return []
    done = programs.run(["pkg-config", "--cflags", module], seconds=_PKG_CONFIG_SECONDS)
    return _split(decode(done.stdout))


def _split(flags: str) -> list[str]:
    try:
        return shlex.split(re.sub(r"(?<!\S)(-I|-isystem)\s*", "-I", flags))
    except ValueError:
        return []


class IncludeSearch:
    """Finds the directory for an #include that clang could not resolve."""

    def __init__(self, found: HeaderFiles, needed: Iterable[str]) -> None:
        """`needed` are the SONAMEs that the libraries link to: they tell Qt 5 from Qt 6."""
        self._own = sorted(found.names)
        self._needed = " ".join(needed).lower()

    def flags_for(self, include: str) -> list[str]:
        """None of them can hide a header of the system."""
        own = [
            path.removesuffix(f"/{include}") for path in self._own if path.endswith(f"/{include}")
        ]
        if not own and (parent := self._above_own(include)):
            own = [parent]
        directory = min(own, key=len) if own else self._installed(include)
        return [f"-idirafter{directory}"] if directory else []

    def _above_own(self, include: str) -> str | None:
        """For a name with ".." in it, or one that leads through a link."""
        folders = sorted({os.path.dirname(path) for path in self._own})
        return next((f for f in folders if os.path.isfile(os.path.join(f, include))), None)

    def _installed(self, include: str) -> str | None:
        holders = [d for d in self._system_directories if os.path.isfile(f"{d}/{include}")]
        ranks = {d: self._rank(d) for d in holders if "/" in include or self._is_plausible(d)}
        best = [directory for directory in ranks if ranks[directory] == max(ranks.values())]
        # Many packages have a config.h, and none of those is the one that was meant.
        return best[0] if len(set(map(os.path.realpath, best))) == 1 else None

    def _is_plausible(self, directory: str) -> bool:
        """Deep inside an unrelated package, a windows.h is not the one that was meant."""
        related, depth = self._rank(directory)
        is_top = depth == -1 or directory.endswith("/include")
        return is_top or bool(related) or bool(re.search(r"/qt\d/", directory))

    def _rank(self, directory: str) -> tuple[int, int]:
        parts = directory.lower().split("/")[3:]
        return sum(part in self._needed for part in parts), -len(parts)

    @cached_property
    def _system_directories(self) -> Sequence[str]:
        found: Iterator[str] = (
            d for pattern in _SYSTEM_DIRECTORIES for d in glob.glob(f"{pattern}/")
        )
        return [d.rstrip("/") for d in sorted(found) if not _NOT_A_DEPENDENCY.search(d)]
