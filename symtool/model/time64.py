"""The move to a 64-bit time_t on 32-bit architectures: where it applies, and the t64 rename."""

import re
from collections.abc import Collection, Sequence, Set
from typing import NamedTuple

from symtool.model import architecture
from symtool.model.distribution import DISTRIBUTIONS, SID, UNKNOWN

SUFFIX = "t64"
# The C library's types that each width changes, and the macros that tell headers of it.
OFF_T_NAMES = frozenset(
    [
        *("off_t", "ino_t", "blkcnt_t", "fsblkcnt_t", "fsfilcnt_t", "rlim_t", "fpos_t"),
        *("_FILE_OFFSET_BITS", "__USE_FILE_OFFSET64"),
    ]
)
TIME_T_NAMES = frozenset(["time_t", "suseconds_t", "_TIME_BITS", "__USE_TIME_BITS64"])
# The C library's functions that go by another name where each type is 64 bits wide.
_OFF_T_FUNCTIONS = frozenset(
    [
        *("open", "openat", "creat", "fopen", "freopen", "tmpfile", "mkstemp", "mkostemp"),
        *("lseek", "fseeko", "ftello", "fgetpos", "fsetpos", "pread", "pwrite", "mmap"),
        *("truncate", "ftruncate", "posix_fadvise", "posix_fallocate", "sendfile", "lockf"),
        *("stat", "fstat", "lstat", "fstatat", "statfs", "statvfs", "readdir", "scandir"),
        *("getrlimit", "setrlimit", "__xstat", "__fxstat", "__lxstat"),
    ]
)
_TIME_T_FUNCTIONS = frozenset(
    [
        *("time", "gettimeofday", "clock_gettime", "nanosleep", "select", "difftime", "mktime"),
        *("localtime", "localtime_r", "gmtime", "gmtime_r", "ctime", "timegm", "utime", "utimes"),
        *("pthread_cond_timedwait", "sem_timedwait", "setsockopt", "ioctl"),
        *("stat", "fstat", "lstat", "stat64", "fstat64", "lstat64"),
    ]
)
# Make's conditionals, and the lines that set dpkg-buildflags' features.
_RULE = re.compile(r"(?m)^[ \t]*(?:(ifn?eq|ifn?def)\b|(endif)\b|.*\bDEB_BUILD_MAINT_OPTIONS\b(.*))")


class Widths(NamedTuple):
    """Whether dpkg-buildflags makes each type 64 bits wide. None where only a build can tell."""

    time_t: bool | None
    off_t: bool | None


def is_renamed(package: str) -> bool:
    return package.endswith(SUFFIX)


def is_rename(old: str, new: str) -> bool:
    return is_renamed(new) and not is_renamed(old)


def is_renamed_now(package: str, earlier_changes: Sequence[str]) -> bool:
    """Whether this upload does the rename, going by the changelog's earlier entries."""
    mentions = (re.search(rf"{SUFFIX}\b|64-bit time_t", changes) for changes in earlier_changes)
    return is_renamed(package) and bool(earlier_changes) and not any(mentions)


def is_widened_by_default(arch: str) -> bool:
    """Whether the transition to 64-bit time_t widened it there. i386 keeps its 32 bits."""
    return architecture.bits(arch) == "32" and not architecture.matches(arch, "any-i386")


def widths(arch: str, distribution: str, package: str = "", rules: str = "") -> Widths:
    """Return whether a package's time_t and off_t have 64 bits.

    `rules` is the text of debian/rules. Where dpkg leaves off_t alone, upstream decides it.
    """
    if architecture.bits(arch) == "64" or arch == "x32":
        return Widths(True, True)
    if distribution == UNKNOWN:
        return Widths(None, None)
    # A t64 package is built after the transition, whatever its changelog says.
    is_after = DISTRIBUTIONS[distribution].has_time64 or is_renamed(package)
    time_t: bool | None = False
    if is_after and arch != "hurd-i386":
        time_t = _feature(rules, "abi", "time64", is_widened_by_default(arch))
    if "_TIME_BITS" in rules:
        # They set it by hand, in some way that only make can follow.
        return Widths(None, None)
    has_lfs = _feature(rules, "future|abi" if is_after else "future", "lfs", False)
    return Widths(time_t, time_t or has_lfs or None)


def is_set_in(rules: str) -> bool:
    """Whether debian/rules has a say in either width."""
    return any(widths(arch, SID, rules=rules) != widths(arch, SID) for arch in ("armhf", "i386"))


def shown_by(imports: Collection[str]) -> Widths:
    """The widths that a 32-bit library was built with, where what it imports shows them."""
    # A library may call the wide function by its own name, but never the narrow one.
    time_t = off_t = None
    if not _TIME_T_FUNCTIONS.isdisjoint(imports):
        time_t = False
    elif any(name.endswith("_time64") or _is_wide_time_function(name) for name in imports):
        time_t = True
    if not _OFF_T_FUNCTIONS.isdisjoint(imports):
        # The C library allows no wide time_t with a narrow off_t.
        time_t = off_t = False
    elif time_t or any(name.removesuffix("64") in _OFF_T_FUNCTIONS for name in imports):
        off_t = True
    return Widths(time_t, off_t)


def types_behind(words: Set[str]) -> frozenset[str]:
    """Return which of time_t and off_t can shape the types of headers that have these words."""
    names = {
        "time_t": TIME_T_NAMES | {"timeval", "timespec", "itimerspec", "utimbuf", "rusage", "stat"},
        "off_t": OFF_T_NAMES | {"stat", "statfs", "statvfs", "dirent", "rlimit", "flock"},
    }
    return frozenset(name for name in names if not names[name].isdisjoint(words))


def _is_wide_time_function(name: str) -> bool:
    """Whether it is named like __time64 or __localtime64_r."""
    return name.startswith("__") and name[2:].replace("64", "", 1) in _TIME_T_FUNCTIONS - {name[2:]}


def _feature(rules: str, area: str, name: str, default: bool) -> bool | None:
    """The last setting wins. One under a condition of make's may or may not apply."""
    is_on: bool | None = default
    depth = 0
    for opening, closing, options in _RULE.findall(rules):
        depth += bool(opening) - bool(closing)
        for features in re.findall(rf"\b(?:{area})=(\S+)", options):
            for sign in re.findall(rf"([+-])(?:{name}|all)\b", features):
                is_conditional = depth > 0 or "$(if" in options
                is_on = None if is_conditional and is_on != (sign == "+") else sign == "+"
    return is_on
