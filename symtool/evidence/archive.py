"""What the user's apt sources offer for one architecture, fetched without root into a cache."""

import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from symtool.model.diagnostics import Diagnostics
from symtool.model.names import PACKAGE
from symtool.project.options import Options
from symtool.scanner.control import read_stanzas
from symtool.system import limits, programs
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, encode

# The machine's hooks expect root, and its other indexes are of no use here.
_CONFIGURATION = """\
#clear APT::Update;
#clear APT::Architectures;
Acquire::Languages "none";
Acquire::IndexTargets::deb-src::Sources::DefaultEnabled "false";
Acquire::IndexTargets::deb::Contents-deb::DefaultEnabled "false";
Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
"""
_BATCH = 10


class Offer(NamedTuple):
    """One version of a binary package."""

    package: str
    version: str
    architecture: str
    source: str
    size: int
    # Its Pre-Depends, Depends, Recommends and Suggests, as written.
    relations: str
    provides: frozenset[str]
    digest: str

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


class Archive:
    def __init__(self, arch: str, options: Options, diagnostics: Diagnostics) -> None:
        self.arch = arch
        self._diagnostics = diagnostics
        self._on_progress = options.on_progress or (lambda task, done, total: None)
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._cache = os.path.abspath(os.path.join(home, "symtool", "apt"))

    def candidates(self, mentioning: str) -> list[Offer]:
        """The version that apt would install, of each package whose record holds that text."""
        wanted = encode(mentioning)
        return _offers(b"\n\n".join(record for record in self._records if wanted in record))

    def versions(self, package: str) -> list[Offer]:
        """Every version of a package, the newest first."""
        # apt takes a name that it does not know for a pattern.
        listed = self._apt("apt-cache", "show", package, may_fail=True)
        return [offer for offer in _offers(listed) if offer.package == package]

    def origin(self, offer: Offer) -> tuple[str, str]:
        """The address that it comes from, and SUITE/COMPONENT there."""
        for line in decode(self._apt("apt-cache", "madison", offer.package)).splitlines():
            _, version, place = (part.strip() for part in line.split("|", 2))
            if version == offer.version and len(words := place.split()) > 1:
                return words[0], words[1]
        return "", ""

    def download(self, offers: Sequence[Offer]) -> list[str]:
        """The path of each one's .deb."""
        missing = [offer for offer in offers if not self._is_cached(offer)]
        for start in range(0, len(missing), _BATCH):
            self._on_progress(f"Downloading for {self.arch}", start, len(missing))
            self._download(missing[start : start + _BATCH])
        if missing:
            self._on_progress(f"Downloading for {self.arch}", len(missing), len(missing))
        return list(map(self._path, offers))

    def _download(self, offers: Sequence[Offer]) -> None:
        with (
            os_errors("write", self._cache),
            tempfile.TemporaryDirectory(dir=self._cache) as scratch,
        ):
            self._apt(
                "apt-get", "download", *(f"{o.package}={o.version}" for o in offers), cwd=scratch
            )
            arrived = {name.partition("_")[0]: name for name in os.listdir(scratch)}
            for offer in offers:
                if offer.package not in arrived:
                    raise SymtoolError(f"apt did not download {offer}")
                os.makedirs(os.path.dirname(self._path(offer)), exist_ok=True)
                os.replace(os.path.join(scratch, arrived[offer.package]), self._path(offer))

    def _path(self, offer: Offer) -> str:
        # Two repositories can hold different files under one name and version.
        name = f"{offer.package}_{offer.version.rpartition(':')[2]}_{offer.architecture}.deb"
        return os.path.join(self._cache, "packages", offer.digest, name.replace("/", "_"))

    def _is_cached(self, offer: Offer) -> bool:
        path = self._path(offer)
        return os.path.isfile(path) and os.path.getsize(path) == offer.size

    @cached_property
    def _records(self) -> list[bytes]:
        return self._apt("apt-cache", "dumpavail").split(b"\n\n")

    @cached_property
    def _options(self) -> list[str]:
        """For package lists of our own, which need no root and can be of any architecture."""
        key = f"{self.arch}-{_digest(os.environ.get('APT_CONFIG', ''))}"
        state = os.path.join(self._cache, "lists", key)
        configuration = os.path.join(state, "apt.conf")
        with os_errors("write", state):
            os.makedirs(os.path.join(state, "lists", "partial"), exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=state, delete=False) as stream:
                stream.write(_CONFIGURATION)
            os.replace(stream.name, configuration)
        settings = {
            "APT::Architecture": self.arch,
            "APT::Architectures::": self.arch,
            # A version that is only installed, such as a local build, is no release.
            "Dir::State::status": os.devnull,
            "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Cache::srcpkgcache": "",
        }
        common = ["-q", "-c", configuration, *(f"-o{k}={v}" for k, v in settings.items())]
        own = [*common, f"-oDir::State::Lists={state}/lists"]
        self._on_progress(f"Reading apt's sources for {self.arch}", 0, 1)
        try:
            _run(["apt-get", *own, "update", "--error-on=any"])
        except SymtoolError as failure:
            # One dead source need not stop what the machine's own apt can do.
            if not _run(["apt-get", *common, "indextargets", f"Architecture: {self.arch}"]):
                raise
            self._diagnostics.warn(
                f"{failure}; the lists of this machine's last 'apt update' serve"
            )
            return common
        finally:
            self._on_progress(f"Reading apt's sources for {self.arch}", 1, 1)
        return own

    def _apt(
        self, program: str, *words: str, cwd: str | None = None, may_fail: bool = False
    ) -> bytes:
        command = [program, *self._options, *words]
        return _run(command, cwd, may_fail)


def _run(command: Sequence[str], cwd: str | None = None, may_fail: bool = False) -> bytes:
    done = programs.run(command, cwd=cwd, seconds=limits.APT_SECONDS)
    if done.returncode and not may_fail:
        lines = decode(done.stderr).splitlines()
        errors = [line.removeprefix("E: ") for line in lines if line.startswith("E: ")] or lines
        cause = " ".join(errors[0].split()) if errors else f"exit status {done.returncode}"
        raise SymtoolError(f"{command[0]} failed: {cause}")
    return done.stdout


def _digest(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()[:16]


def _offers(records: bytes) -> list[Offer]:
    relations = ("pre-depends", "depends", "recommends", "suggests")
    return [
        Offer(
            fields["package"],
            fields["version"],
            fields.get("architecture", "all"),
            fields.get("source", fields["package"]).partition(" ")[0],
            int(fields["size"]) if fields.get("size", "").isdecimal() else 0,
            ", ".join(fields[name] for name in relations if name in fields),
            frozenset(re.findall(rf"(?:^|,)\s*({PACKAGE})", fields.get("provides", ""))),
            _digest(fields.get("sha256") or repr(fields)),
        )
        for fields in read_stanzas(records)
        if re.fullmatch(PACKAGE, fields.get("package", "")) and "version" in fields
    ]
