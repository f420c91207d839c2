"""apt's package lists for one architecture, kept apart from the machine's, so without root."""

import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from symtool.scanner.control import read_stanzas
from symtool.system import limits, programs
from symtool.system.cache import digest
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode

# The machine's hooks expect root, and its other indexes are of no use here.
_CONFIGURATION = """\
#clear APT::Update;
#clear APT::Architectures;
Acquire::Languages "none";
Acquire::IndexTargets::deb-src::Sources::DefaultEnabled "false";
Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled "false";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
"""
_HELPER = "/usr/lib/apt/apt-helper"
# An archive on this machine can change from one second to the next, and is quick to read.
_LOCAL = re.compile(rb"(?m)^'(file:|copy:|\w+://(localhost|127\.|\[::1\]))")
_POCKETS = ("", "security", "updates")


class PackageIndex(NamedTuple):
    """One Packages file. The fields are those of `apt-get indextargets`."""

    filename: str
    repo_uri: str
    base_uri: str
    component: str
    # As the sources list has it, and as the archive's Release file does.
    release: str
    suite: str
    codename: str

    def belongs_to(self, suite: str) -> bool:
        """Whether users of the suite have it. Those of experimental have unstable too."""
        wanted, _, pocket = suite.partition("-")
        bases = {wanted, "unstable", "sid"} if wanted == "experimental" else {wanted}
        names = (self.suite or self.release, self.release, self.codename)
        is_pocket = names[0].partition("-")[2] in (*_POCKETS, pocket)
        return suite in names[:2] or (
            is_pocket and any(n.partition("-")[0] in bases for n in names)
        )

    @property
    def is_flat(self) -> bool:
        return not self.component


class PackageLists:
    def __init__(self, cache: str, arch: str, suite: str, on_update: Callable[[int], None]) -> None:
        """`on_update` is called with 0 before apt fetches the lists, and with 1 after."""
        self._arch, self._suite = arch, suite
        self._state = os.path.join(cache, f"{arch}-{digest(os.environ.get('APT_CONFIG', ''))[:16]}")
        settings = {
            "APT::Architecture": arch,
            "APT::Architectures::": arch,
            # A version that is only installed, such as a local build, is no release.
            "Dir::State::status": os.devnull,
            "Dir::Cache": self._state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Cache::srcpkgcache": "",
            "Dir::State::Lists": f"{self._state}/lists",
        }
        configuration = f"{self._state}/apt.conf"
        self._options = ["-q", "-c", configuration, *(f"-o{k}={v}" for k, v in settings.items())]
        # What apt said of a source that it could not read, and whether the suite may be in it.
        self.failure, self.may_be_stale = "", False
        with os_errors("write", self._state):
            os.makedirs(f"{self._state}/lists/partial", exist_ok=True)
            os.utime(self._state)
            with self._locked(fcntl.LOCK_EX):
                with open(f"{configuration}.new", "w", encoding="utf-8") as stream:
                    stream.write(_CONFIGURATION)
                os.replace(stream.name, configuration)
                self.indexes = self._current(on_update)

    def apt(self, program: str, *words: str, cwd: str | None = None) -> bytes:
        with self._locked(fcntl.LOCK_SH):
            return _output([program, *self._options, *words], cwd)

    def read(self, index: PackageIndex) -> bytes:
        with self._locked(fcntl.LOCK_SH):
            return _output([_HELPER, "cat-file", index.filename])

    def _current(self, on_update: Callable[[int], None]) -> list[PackageIndex]:
        sources = _output(["apt-get", *self._options, "update", "--print-uris"])
        stamp = f"{self._state}/indexes-{digest(sources, self._suite)[:16]}.json"
        # A damaged or missing record of the last update means another one.
        with suppress(OSError, ValueError, TypeError), open(stamp, encoding="utf-8") as stream:
            indexes = [PackageIndex(*fields) for fields in json.load(stream)]
            is_recent = 0 <= time.time() - os.path.getmtime(stamp) < limits.APT_LISTS_SECONDS
            is_whole = all(os.path.exists(index.filename) for index in indexes)
            if is_recent and is_whole and not _LOCAL.search(sources):
                return indexes
        on_update(0)
        try:
            indexes = self._updated()
        finally:
            on_update(1)
        if not self.may_be_stale:
            with open(stamp, "w", encoding="utf-8") as stream:
                json.dump(indexes, stream)
        return indexes

    def _updated(self) -> list[PackageIndex]:
        command = ["apt-get", *self._options, "update", "--error-on=any"]
        done = programs.run(command, seconds=limits.APT_SECONDS)
        indexes = self._indexes()
        if not done.returncode:
            return indexes
        self.failure = _failure(command, done.stderr, done.returncode)
        failed = re.findall(r"Failed to fetch (\S+)|repository '(.*?)'", decode(done.stderr))
        needed = [index for index in indexes if self._suite and index.belongs_to(self._suite)]
        names = {self._suite, *(index.release.partition("-")[0] for index in needed)}
        if needed and failed and not any(n in "".join(place) for n in names for place in failed):
            return indexes
        # One dead source need not stop what the machine's own apt can do.
        self._options.pop()
        self.may_be_stale = True
        if indexes := self._indexes():
            return indexes
        raise SymtoolError(self.failure)

    def _indexes(self) -> list[PackageIndex]:
        listed = _output(["apt-get", *self._options, "indextargets", "Identifier: Packages"])
        return [
            PackageIndex(*(stanza.get(f.replace("_", "-"), "") for f in PackageIndex._fields))
            for stanza in read_stanzas(listed)
            if stanza.get("architecture", "") in (self._arch, "all", "", "$(ARCHITECTURE)")
        ]

    @contextmanager
    def _locked(self, kind: int) -> Iterator[None]:
        """apt's own lock fails where this one waits."""
        with os_errors("write", self._state), open(f"{self._state}/lock", "a") as stream:
            fcntl.flock(stream, kind)
            yield


def _output(command: Sequence[str], cwd: str | None = None) -> bytes:
    done = programs.run(command, cwd=cwd, seconds=limits.APT_SECONDS)
    if done.returncode:
        raise SymtoolError(_failure(command, done.stderr, done.returncode))
    return done.stdout


def _failure(command: Sequence[str], stderr: bytes, status: int) -> str:
    lines = decode(stderr).splitlines()
    errors = [line.removeprefix("E: ") for line in lines if line.startswith("E: ")] or lines
    cause = " ".join(errors[0].split()) if errors else f"exit status {status}"
    return f"{os.path.basename(command[0])} failed: {cause}"
