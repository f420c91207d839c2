"""Keeps a private copy of apt's package lists for one architecture, which needs no root."""

import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from symtool.evidence.suites import PackageIndex, Suite
from symtool.scanner.control import read_stanzas
from symtool.system import limits, programs
from symtool.system.cache import digest
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode

# The machine's hooks expect root, and its other indexes are of no use here.
_CONFIGURATION = """\
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Architecture-Variants;
Acquire::Languages "none";
Acquire::IndexTargets::deb-src::Sources::DefaultEnabled "false";
Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled "false";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
"""
_HELPER = "/usr/lib/apt/apt-helper"
# An archive on this machine can change from one second to the next, and is quick to read.
_LOCAL = re.compile(rb"(?m)^'(file:|copy:|\w+://(localhost|127\.|\[::1\]))")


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
                # All that the sources list, and those of them that apt has a file for.
                self.sources = self._current(on_update)
        self.indexes = [index for index in self.sources if index.filename]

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
            is_whole = all(os.path.exists(index.filename) for index in indexes if index.filename)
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
        # These lists are only a cache, and an empty one would take a new codename too.
        words = ("update", "--error-on=any", "--allow-releaseinfo-change")
        command = ["apt-get", *self._options, *words]
        done = programs.run(command, seconds=limits.APT_SECONDS, LC_ALL="C")
        sources = self._sources()
        if not done.returncode:
            return sources
        self.failure = _failure(command, done.stderr, done.returncode)
        suite, errors = Suite(self._suite, sources), decode(done.stderr)
        failed = [index for index in sources if _is_named_in(errors, index)]
        if suite.is_present and failed and not any(i.is_flat or suite.has(i) for i in failed):
            return sources
        # One dead source need not stop what the machine's own apt can do.
        self._options.pop()
        self.may_be_stale = True
        sources = self._sources()
        if not any(index.filename for index in sources):
            raise SymtoolError(self.failure)
        return sources

    def _sources(self) -> list[PackageIndex]:
        fetched = self._targets()
        known = {(index.base_uri, index.component) for index in fetched}
        listed = (index._replace(filename="") for index in self._targets("--no-release-info"))
        others = (index for index in listed if (index.base_uri, index.component) not in known)
        return [*fetched, *dict.fromkeys(others)]

    def _targets(self, *options: str) -> list[PackageIndex]:
        command = ["apt-get", *self._options, "indextargets", *options, "Identifier: Packages"]
        return [
            PackageIndex(*(stanza.get(f.replace("_", "-"), "") for f in PackageIndex._fields))
            for stanza in read_stanzas(_output(command))
            if stanza.get("architecture", "") in (self._arch, "all", "", "$(ARCHITECTURE)")
        ]

    @contextmanager
    def _locked(self, kind: int) -> Iterator[None]:
        """Hold a lock on the lists. It waits for another run, whereas apt's own would fail."""
        with os_errors("write", self._state), open(f"{self._state}/lock", "a") as stream:
            fcntl.flock(stream, kind)
            yield


def _is_named_in(errors: str, index: PackageIndex) -> bool:
    """Whether apt's errors name the source, by its address without any password and its suite."""
    site = index.repo_uri.rpartition("@")[2].rstrip("/").rpartition(":")[2].lstrip("/")
    if index.is_flat:
        return site in errors
    return f"/dists/{index.release}/" in errors or f"{site} {index.release} " in errors


def _output(command: Sequence[str], cwd: str | None = None) -> bytes:
    done = programs.run(command, cwd=cwd, seconds=limits.APT_SECONDS, LC_ALL="C")
    if done.returncode:
        raise SymtoolError(_failure(command, done.stderr, done.returncode))
    return done.stdout


def _failure(command: Sequence[str], stderr: bytes, status: int) -> str:
    lines = decode(stderr).splitlines()
    errors = [line.removeprefix("E: ") for line in lines if line.startswith("E: ")] or lines
    cause = " ".join(errors[0].split()) if errors else f"exit status {status}"
    return f"{os.path.basename(command[0])} failed: {cause}"
