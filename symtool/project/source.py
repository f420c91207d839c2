"""A source package: its control file, its changelog and each package's symbols file."""

import glob
import os
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from symtool.model import architecture, distribution
from symtool.model.names import PACKAGE, checked_package
from symtool.project import defaults
from symtool.project.named_template import named_template
from symtool.reader.template import Loader
from symtool.scanner.control import Upload, read_changelog, read_stanzas, related_packages
from symtool.system import limits, streams
from symtool.system.errors import os_errors
from symtool.system.text import decode, shared_start
from symtool.writer import generated

_SYSTEMS = ("linux", "hurd", "kfreebsd")
_MAKEFILES = ("rules", "rules.*", "rules.d/*", "*.mk")
_UDEB_FIELDS = ("package-type", "xc-package-type")
_RELATIONS = ("depends", "provides")
_TEMPLATE_NAME = r"(?:(.+)\.)?symbols(?:\.([a-z0-9-]+))?"


class Package(NamedTuple):
    name: str
    architectures: str
    depends: tuple[str, ...]
    provides: tuple[str, ...]
    # Its Breaks and Conflicts, as written.
    breaks: str = ""
    # Its Conflicts, Replaces and Provides, as written.
    conflicts: str = ""
    replaces: str = ""
    provided: str = ""
    section: str = ""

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
        """Whether a build could read it. It cannot read libfoo1.symbols.common by itself."""
        if self.package and not re.fullmatch(PACKAGE, self.package):
            return False
        return self.suffix in ("", *_SYSTEMS) or architecture.traits(self.suffix) is not None


def has_includes(path: str) -> bool:
    """Whether the file may include another. This saves parsing a large file to find out."""
    return b"#include" in streams.read_file(path, limits.TEMPLATE_BYTES)


class Source:
    """The source package whose packaging is in the directory `debian`."""

    def __init__(self, debian: str = "debian") -> None:
        self.debian = debian
        self.loader = Loader(distribution=self._distribution_of_builds)

    @classmethod
    def around(cls, path: str) -> "Source | None":
        """The source package that a file in a debian/ directory belongs to."""
        folder = os.path.dirname(path)
        is_packaging = os.path.basename(os.path.abspath(folder)) == "debian"
        return cls(folder or ".") if is_packaging else None

    @classmethod
    def of_file(cls, path: str) -> "Source":
        # No debian/ can be below the null device.
        return cls.around(path) or cls(os.devnull)

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.debian, name))

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.debian)

    def _read(self, name: str) -> bytes:
        """Read a file in debian/. One that does not exist is empty."""
        path = self.path(name)
        return streams.read_file(path, limits.TEMPLATE_BYTES) if os.path.exists(path) else b""

    def text(self, name: str) -> str:
        return decode(self._read(name))

    @cached_property
    def _stanzas(self) -> list[dict[str, str]]:
        return read_stanzas(self._read("control"))

    @property
    def name(self) -> str:
        return self._stanzas[0].get("source", "") if self._stanzas else ""

    @cached_property
    def packages(self) -> dict[str, Package]:
        """The binary packages in debian/control, without udebs, which get no symbols file."""
        packages = {}
        for stanza in self._stanzas:
            if "package" in stanza and "udeb" not in map(stanza.get, _UDEB_FIELDS):
                name = checked_package(stanza["package"], self.path("control"))
                depends, provides = (related_packages(stanza.get(f, "")) for f in _RELATIONS)
                breaks = ", ".join(stanza[f] for f in ("breaks", "conflicts") if stanza.get(f))
                arches = stanza.get("architecture", "any")
                packages[name] = Package(
                    name,
                    arches,
                    depends,
                    provides,
                    breaks,
                    conflicts=stanza.get("conflicts", ""),
                    replaces=stanza.get("replaces", ""),
                    provided=stanza.get("provides", ""),
                    section=stanza.get("section", self._stanzas[0].get("section", "")),
                )
        return packages

    @cached_property
    def first_package(self) -> str | None:
        """The package to which debhelper gives the files that name none. It may be a udeb."""
        return next((stanza["package"] for stanza in self._stanzas if "package" in stanza), None)

    @cached_property
    def rules(self) -> str:
        """The text of debian/rules and the makefiles beside it, without comments."""
        names = (name for p in _MAKEFILES for name in glob.glob(p, root_dir=self.debian))
        text = "\n".join(self.text(name) for name in names if os.path.isfile(self.path(name)))
        return re.sub(r"(?m)^[ \t]*#.*|\\\n", "", text)

    @cached_property
    def uses_makeshlibs(self) -> bool:
        """Whether debhelper runs dpkg-gensymbols, and not debian/rules itself."""
        return "-gensymbols" not in self.rules or bool(
            re.search(r"\bdh(_makeshlibs)?\b", self.rules)
        )

    @cached_property
    def depends_on_debhelper(self) -> bool:
        fields = (
            v for s in self._stanzas[:1] for n, v in s.items() if n.startswith("build-depends")
        )
        names = (name for field in fields for name in related_packages(field))
        return self.uses_makeshlibs and any(name.startswith("debhelper") for name in names)

    @property
    def has_changelog(self) -> bool:
        return os.path.exists(self.path("changelog"))

    @cached_property
    def version(self) -> str:
        return defaults.changelog_version(self.path("changelog"))

    @cached_property
    def changelog(self) -> list[Upload]:
        """The uploads, newest first. With no changelog, the list is empty."""
        return read_changelog(self._read("changelog")) if self.has_changelog else []

    @cached_property
    def uploads(self) -> list[str]:
        """The versions in the changelog, newest first."""
        return [upload.version for upload in self.changelog]

    @cached_property
    def distribution(self) -> str:
        """The distribution that the next upload is for."""
        return distribution.of_uploads((u.version, u.suite, u.date) for u in self.changelog)

    def _distribution_of_builds(self) -> str:
        """An unknown suite must not stop a package build, which uses this system's compiler."""
        is_known = self.distribution != distribution.UNKNOWN
        return self.distribution if is_known else distribution.of_this_system()

    @property
    def released_architectures(self) -> list[str]:
        return distribution.released_architectures(self.distribution)

    def template(self, package: str, arch: str) -> str | None:
        """The symbols file that the package's build reads, even if that build has to make it."""
        usual = self.usual_template(package, arch)
        # dh_makeshlibs runs dpkg-gensymbols only for a package that has a usual file.
        if usual or not self.uses_makeshlibs:
            program = "dh_makeshlibs" if self.uses_makeshlibs else "dpkg-gensymbols"
            named = named_template(self.rules, program, package, arch)
            if named and os.path.isfile(self.path(named)):
                return self.path(named)
        return usual

    def usual_template(self, package: str, arch: str) -> str | None:
        """The file that the build reads, unless debian/rules names another with -I."""
        if self.uses_makeshlibs:
            systems = [s for s in _SYSTEMS if architecture.matches(arch, f"{s}-any")]
            names = [f"{package}.symbols.{suffix}" for suffix in (arch, *systems)]
            names.append(f"{package}.symbols")
            names += ["symbols"] if self.first_package in (None, package) else []
        else:
            names = defaults.template_names(package, arch)
        return next(filter(generated.exists, map(self.path, names)), None)

    def owner_of(self, name: TemplateName) -> str | None:
        """Return the package that a file belongs to. One that names none is the first package's."""
        return name.package or self.first_package

    def symbols_files(self) -> dict[str, TemplateName]:
        """Return every file that is named like a symbols file, whatever its ending."""
        return self._symbols_files

    @cached_property
    def _files(self) -> list[str]:
        with os_errors("read", self.debian):
            names = sorted(os.listdir(self.debian)) if self.exists else []
        return list(filter(os.path.isfile, map(self.path, names)))

    @cached_property
    def _symbols_files(self) -> dict[str, TemplateName]:
        return {path: name for path in self._files if (name := TemplateName.of(path))}

    def templates(self) -> dict[str, TemplateName]:
        """Return every file that a build could take for a symbols file."""
        return {p: name for p, name in self.originals.items() if not p.endswith(generated.SUFFIX)}

    @cached_property
    def originals(self) -> dict[str, TemplateName]:
        """The templates, and the .in files from which a build makes templates."""
        names = {path: TemplateName.of(path.removesuffix(generated.SUFFIX)) for path in self._files}
        return {path: name for path, name in names.items() if name and name.is_template}

    @cached_property
    def named_architectures(self) -> set[str]:
        """The architectures that have a symbols file of their own."""
        suffixes = {name.suffix for name in self.originals.values()}
        return {suffix for suffix in suffixes if suffix and architecture.traits(suffix)}

    @cached_property
    def includers(self) -> dict[str, list[str]]:
        """By the real path of each included file, the originals that reach it."""
        reached = defaultdict(list)
        for path in self.originals:
            for document in self.loader.load(path).documents[1:] if has_includes(path) else ():
                reached[os.path.realpath(document.path)].append(path)
        return dict(reached)

    def orphans(self) -> dict[str, str]:
        """Return symbols files named after a package that debian/control does not have, with that
        name.
        """
        return self._orphans

    @cached_property
    def _orphans(self) -> dict[str, str]:
        if not self.packages:
            return {}
        return {
            path.removesuffix(generated.SUFFIX): name.package
            for path, name in self.originals.items()
            if name.package
            and name.package not in self.packages
            and not self.has_other_use(path)
            and not self.has_other_use(path.removesuffix(generated.SUFFIX))
        }

    def has_other_use(self, path: str) -> bool:
        """Whether a file is reached by an include, a symlink or debian/rules, whatever its name."""
        real = os.path.realpath(path)
        named = re.search(rf"(?<![\w+.-]){re.escape(os.path.basename(path))}(?![\w.])", self.rules)
        return (
            real in self.includers
            or bool(named)
            or (real in self._link_targets and not os.path.islink(path))
        )

    @cached_property
    def _link_targets(self) -> set[str]:
        return {os.path.realpath(path) for path in self.templates() if os.path.islink(path)}

    def trees(self) -> list[str]:
        """The package trees that a build has left in debian/."""
        return list(filter(os.path.isdir, map(self.path, self.packages)))

    def development_package(self, package: str) -> str | None:
        """The -dev package that goes with a library package."""
        candidates = [p for p in self.packages.values() if p.name.endswith("-dev")]
        depending = [p for p in candidates if package in p.depends]
        ranked = depending or (candidates if len(candidates) == 1 else [])
        names = [candidate.name for candidate in ranked]
        return max(names, key=lambda n: shared_start(n, package), default=None)
