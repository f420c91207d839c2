"""Keeps a package's headers from reaching the other files of this machine.

clang gets a virtual file system that holds the include directories and nothing else. To #include,
#embed and __has_include alike, any other file does not exist.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from symtool.scanner.headers.job import Job

# Where clang looks unasked, for headers and for the newest GCC.
DEFAULT_DIRECTORIES = ("/usr/local/include", "/usr/include", "/usr/lib/gcc", "/usr/lib/gcc-cross")
PATH_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
# libclang finds GCC's headers through /lib, and the virtual file system takes ".." by the letter.
_ALIASES = {"/include": "/usr/include", "/lib/gcc": "/usr/lib/gcc"}
_PATH_FLAG = re.compile(
    r"-I|-i(system|dirafter|quote|nclude|macros)|-resource-dir=|--sysroot=|(?!-)"
)


def named_by(job: Job) -> set[str]:
    """The directories and files that its options and the environment name."""
    named = [flag[option.end() :] for flag in job.flags if (option := _PATH_FLAG.match(flag))]
    for variable in filter(os.environ.get, PATH_VARIABLES):
        named += [part or "." for part in os.environ[variable].split(":")]
    # The language is the only other word without a dash.
    paths = (path for path in named if path not in ("c", "c++") and os.path.exists(path))
    return {*DEFAULT_DIRECTORIES, *map(os.path.abspath, paths)}


def is_within(path: str, tops: Iterable[str]) -> bool:
    """Whether the path is in one of the folders, going by its name alone."""
    return f"{path}/".startswith(tuple(os.path.join(top, "") for top in tops))


def is_system_directory(path: str) -> bool:
    """Whether it is one in which this machine keeps headers, and so one that a package may name."""
    return bool(re.match(r"/usr/(.+/)?include/", f"{os.path.realpath(path)}/")) and path[0] == "/"


def confined(job: Job, scratch: str) -> Job:
    """The same job, seeing only its include directories and `scratch`, where a file is written."""
    named = {path for path in named_by(job) if not is_within(path, job.packaged)}
    trusted = {scratch, *job.dependencies, *named, *map(os.path.realpath, named)}
    shown = {path: path for path in (*trusted, *job.own, *_without_escapes(job.packaged, trusted))}
    # clang takes the current directory's name from $PWD.
    if (here := os.environ.get("PWD", "")) != (real := os.getcwd()) == os.path.realpath(here):
        shown |= {here + path[len(real) :]: path for path in named if is_within(path, [real])}
    folders = {path for path in shown if os.path.isdir(shown[path])}
    roots = [
        {
            "name": name,
            "type": "directory-remap" if os.path.isdir(path) else "file",
            "external-contents": path,
        }
        for name, path in sorted((shown | _ALIASES).items())
        if os.path.exists(path) and folders.isdisjoint(_parents(name))
    ]
    overlay = {"version": 0, "fallthrough": False, "roots": roots}
    with open(f"{scratch}/visible.json", "w", encoding="utf-8", errors="surrogateescape") as file:
        json.dump(overlay, file, ensure_ascii=False)
    return job._replace(flags=(*job.flags, "-ivfsoverlay", file.name))


def _without_escapes(tops: Sequence[str], trusted: Collection[str]) -> Sequence[str]:
    """The folders themselves, or their files one by one if a link leads out of them."""
    allowed = (*tops, *trusted)
    paths = [
        os.path.join(folder, name)
        for top in tops
        for folder, folders, files in os.walk(top)
        for name in (*folders, *files)
    ]
    escapes = {
        p for p in filter(os.path.islink, paths) if not is_within(os.path.realpath(p), allowed)
    }
    if not any(map(os.path.exists, escapes)):
        return tops
    return [name for top in tops for name in _files_under(top, allowed)]


def _files_under(path: str, allowed: Sequence[str]) -> Iterator[str]:
    """Yield the files below the path that lie in the allowed folders.

    It follows one link to a folder at most, which ends any cycle.
    """
    if not is_within(os.path.realpath(path), allowed):
        return
    if os.path.isfile(path):
        yield path
    elif os.access(path, os.R_OK) and os.path.isdir(path):
        is_linked = os.path.dirname(path) != os.path.realpath(os.path.dirname(path))
        for name in () if is_linked and os.path.islink(path) else os.listdir(path):
            yield from _files_under(os.path.join(path, name), allowed)


def _parents(path: str) -> Iterator[str]:
    while path != (path := os.path.dirname(path)):
        yield path
