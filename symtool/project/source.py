"""A source package: its control file, its changelog and which template is whose."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from symtool.model import architecture, version
from symtool.model.names import checked_package
from symtool.reader.template import Loader
from symtool.scanner.control import read_stanzas
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError, os_errors
from symtool.system.text import decode, shared_start

_ENTRY_HEADER = r"^\ufeff?\w[-+.\w]* +\(([^() \t]+)\)[ \t]+[-+.\w][-+.\w \t]*;"
_SYSTEMS = ("linux", "hurd", "kfreebsd")
_TEMPLATE_NAME = r"(?:(.+)\.)?symbols(?:\.([a-z0-9-]+))?"


class Package(NamedTuple):
    name: str
    architectures: str
    depends: str
    provides: str

    def builds_on(self, arch: str) -> bool:
        return architecture.in_list(arch, self.architectures)


class TemplateName(NamedTuple):
    """What a file name in debian/ says: both parts are "" where it leaves them out."""

    package: str
    suffix: str

    @classmethod
    def of(cls, path: str) -> "TemplateName | None":
        parts = re.fullmatch(_TEMPLATE_NAME, os.path.basename(path))
        return cls(*parts.groups("")) if parts else None

    @property
    def is_template(self) -> bool:
        """False for a name such as libfoo1.symbols.common, which only an include can reach."""
        return self.suffix in ("", *_SYSTEMS) or architecture.traits(self.suffix) is not None


class Source:
    """The source package whose packaging is in the directory `debian`."""

    def __init__(self, debian: str = "debian") -> None:
        self.debian = debian
        self.loader = Loader()

    @classmethod
    def around(cls, path: str) -> "Source | None":
        """The source package that a file in a debian/ directory belongs to."""
        folder = os.path.dirname(path)
        is_packaging = os.path.basename(os.path.abspath(folder)) == "debian"
        return cls(folder or ".") if is_packaging else None

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.debian, name))

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.debian)

    @cached_property
    def packages(self) -> dict[str, Package]:
        """Empty where there is no control file."""
        path = self.path("control")
        if not os.path.exists(path):
            return {}
        packages = {}
        for stanza in read_stanzas(streams.read_file(path, limits.TEMPLATE_BYTES)):
            if "package" in stanza and stanza.get("package-type") != "udeb":
                name = checked_package(stanza["package"], path)
                relations = (stanza.get(field, "") for field in ("depends", "provides"))
                packages[name] = Package(name, stanza.get("architecture", "any"), *relations)
        return packages

    @cached_property
    def _changelog(self) -> str:
        path = self.path("changelog")
        return decode(streams.read_file(path, limits.TEMPLATE_BYTES))

    @property
    def has_changelog(self) -> bool:
        return os.path.exists(self.path("changelog"))

    @cached_property
    def version(self) -> str:
        # python-debian's Changelog gives the previous entry when the first header is damaged.
        path = self.path("changelog")
        for number, line in enumerate(self._changelog.split("\n", 100), 1):
            if header := re.match(_ENTRY_HEADER, line):
                return version.checked(header[1], path, number)
            if line.strip("\ufeff \t\r") and not line.startswith("#"):
                message = "expected 'PACKAGE (VERSION) DISTRIBUTION; urgency=...'"
                raise SymtoolError(message, path, number)
        raise SymtoolError("the changelog has no entry", path)

    @cached_property
    def uploads(self) -> list[str]:
        """The versions in the changelog, newest first."""
        found = re.findall(_ENTRY_HEADER, self._changelog, re.M) if self.has_changelog else []
        return list(filter(version.is_valid, found))

    def template(self, package: str, arch: str) -> str | None:
        """The package's symbols file, found as dh_makeshlibs finds it."""
        systems = [s for s in _SYSTEMS if architecture.matches(arch, f"{s}-any")]
        names = [f"{package}.symbols.{suffix}" for suffix in (arch, *systems)]
        names.append(f"{package}.symbols")
        found = next(filter(os.path.isfile, map(self.path, names)), None)
        shared = list(filter(os.path.isfile, map(self.path, (f"symbols.{arch}", "symbols"))))
        if not found and shared and next(iter(self.packages), package) == package:
            return shared[0]
        return found

    def owner_of(self, name: TemplateName) -> str | None:
        """A file that names no package is the first one's."""
        return name.package or next(iter(self.packages), None)

    def templates(self) -> dict[str, TemplateName]:
        """Every file that dh_makeshlibs could take for a symbols file."""
        with os_errors("read", self.debian):
            paths = [self.path(name) for name in sorted(os.listdir(self.debian))]
        named = {path: TemplateName.of(path) for path in paths if os.path.isfile(path)}
        return {path: name for path, name in named.items() if name and name.is_template}

    @cached_property
    def includers(self) -> dict[str, list[str]]:
        """For the real path of each included file, the templates that reach it."""
        reached = defaultdict(list)
        for path in self.templates():
            # A broken template is its own package's problem, and is reported there.
            with suppress(SymtoolError):
                for document in self.loader.load(path).documents[1:]:
                    reached[os.path.realpath(document.path)].append(path)
        return dict(reached)

    def orphans(self) -> list[str]:
        """Symbols files named after a package that debian/control does not have."""
        if not self.packages:
            return []
        owners = {"", *self.packages}
        unowned = [path for path, name in self.templates().items() if name.package not in owners]
        return [path for path in unowned if os.path.realpath(path) not in self.includers]

    def trees(self) -> list[str]:
        """The package trees that a build has left in debian/."""
        return list(filter(os.path.isdir, map(self.path, self.packages)))

    def development_package(self, package: str) -> str | None:
        """The -dev package that goes with a library package."""
        candidates = [p for p in self.packages.values() if p.name.endswith("-dev")]
        depending = [p for p in candidates if package in re.split(r"[\s,|(:]+", p.depends)]
        ranked = depending or (candidates if len(candidates) == 1 else [])
        names = [candidate.name for candidate in ranked]
        return max(names, key=lambda n: shared_start(n, package), default=None)
