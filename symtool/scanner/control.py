"""Reads control files, relations and changelogs with python-debian."""

import logging
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from debian.changelog import Changelog
from debian.deb822 import Deb822, PkgRelation

from symtool.model import architecture, version
from symtool.model.build import Build
from symtool.model.names import checked_package
from symtool.system.errors import SymtoolError
from symtool.system.text import decode_file

# python-debian logs what it skips, which would reach the terminal unescaped.
logging.getLogger("debian.deb822").setLevel(logging.ERROR)
logging.getLogger("debian.changelog").setLevel(logging.ERROR)


class Upload(NamedTuple):
    """An entry of a changelog. `suite` is the first distribution that it names."""

    version: str
    suite: str
    changes: str
    date: str = ""
    source: str = ""


def read_stanzas(data: bytes) -> list[dict[str, str]]:
    """Return the stanzas of a control file, with field names in lower case."""
    stanzas = Deb822.iter_paragraphs(_lines(data), use_apt_pkg=False)
    return [{name.lower(): value.strip() for name, value in s.items()} for s in stanzas]


def related_packages(field: str) -> tuple[str, ...]:
    """Return the packages that a field such as Depends names, alternatives included."""
    return tuple(relation["name"] for relation in _relations(field))


def names_release(field: str, package: str, release: str, arch: str = "") -> bool:
    """Whether a field such as Breaks names this version of the package, on this architecture."""
    named = (r for r in _relations(field) if r["name"] == package and _applies(r, arch))
    return any(_is_met(relation, release) for relation in named)


def provided_versions(field: str) -> dict[str, str]:
    """Map each name in a Provides field to its version, or to ""."""
    return {r["name"]: r["version"][1] if r["version"] else "" for r in _relations(field)}


def shuts_out(field: str, installed: Mapping[str, str], absent: Collection[str]) -> bool:
    """Whether a field such as Depends cannot be met with the `installed` names and versions.

    Nothing has the `absent` names. Any other name is taken to be available.
    """

    def is_available(relation: "PkgRelation.ParsedRelation") -> bool:
        name = relation["name"]
        return _is_met(relation, installed[name]) if name in installed else name not in absent

    groups = (_relations(group) for group in field.split(","))
    return any(group and not any(map(is_available, group)) for group in groups)


def _is_met(relation: "PkgRelation.ParsedRelation", release: str) -> bool:
    if not relation["version"]:
        return True
    operator, bound = relation["version"]
    signs = {"<<": (-1,), "<=": (-1, 0), "=": (0,), ">=": (0, 1), ">>": (1,)}
    is_comparable = version.is_valid(bound) and version.is_valid(release)
    return is_comparable and version.compare(release, bound) in signs.get(operator, ())


def _applies(relation: "PkgRelation.ParsedRelation", arch: str) -> bool:
    """Whether the relation holds on this architecture, in a build with no build profile."""
    listed = " ".join(("" if a.enabled else "!") + a.arch for a in relation["arch"] or ())
    profiles = relation["restrictions"] or [[]]
    is_built = any(not any(term.enabled for term in terms) for terms in profiles)
    return is_built and (not listed or not arch or architecture.in_list(arch, listed))


def _relations(field: str) -> "list[PkgRelation.ParsedRelation]":
    # python-debian does not know substitution variables; a digit is a valid name or version.
    choices = PkgRelation.parse_relations(re.sub(r"\$\{[^{}]*\}", "0", " ".join(field.split())))
    return [relation for choice in choices for relation in choice if relation["name"].strip("0")]


def read_changelog(data: bytes) -> list[Upload]:
    """Return the entries that can be read, newest first."""
    uploads = []
    for block in Changelog(_lines(data)):
        with suppress(ValueError):
            if version.is_valid(written := str(block.version)):
                suite = (block.distributions or "").partition(" ")[0]
                changes = "\n".join(block.changes())
                uploads.append(
                    Upload(written, suite, changes, block.date or "", block.package or "")
                )
    return uploads


def _lines(data: bytes) -> list[str]:
    # python-debian encodes each line again, which fails on an escaped byte.
    return re.split(r"\r?\n", decode_file(data, "replace"))


def source_of(fields: Mapping[str, str]) -> tuple[str, str]:
    """Return the name and version of the source package that a binary package was built from."""
    name, _, rest = fields.get("source", fields["package"]).partition(" ")
    stated = rest.strip("() ")
    return name, stated if version.is_valid(stated) else re.sub(r"\+b\d+$", "", fields["version"])


def identified(build: Build, control: bytes) -> Build:
    """Return `build` with the package, version and other fields of its control file."""
    fields = next(iter(read_stanzas(control)), {})
    for name in ("package", "version", "architecture"):
        if name not in fields:
            raise SymtoolError(f"its control file has no {name.capitalize()} field", build.origin)
    package = checked_package(fields["package"], build.origin)
    source, source_version = source_of(fields)
    return build._replace(
        package=package,
        version=version.checked(fields["version"], build.origin),
        architecture=architecture.checked(fields["architecture"], build.origin),
        source=source,
        source_version=source_version,
        section=fields.get("section", ""),
        conflicts=fields.get("conflicts", ""),
        replaces=fields.get("replaces", ""),
        depends=", ".join(fields[name] for name in ("pre-depends", "depends") if name in fields),
        provides=fields.get("provides", ""),
        breaks=", ".join(fields[name] for name in ("breaks", "conflicts") if name in fields),
    )
