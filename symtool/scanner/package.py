"""Reads a package tree, an install prefix or a .deb."""

import posixpath
import re
from collections.abc import Iterable
from itertools import takewhile

from symtool.model.build import Build, Importer, Library, Shipped
from symtool.scanner import control, elf, files
from symtool.scanner.members import Member, members
from symtool.system import limits, streams
from symtool.system.groups import grouped
from symtool.system.text import decode

# An install prefix has its lib/ and include/ at the top.
_PREFIX = "(usr/(local/)?)?"
_INCLUDE_ROOT = re.compile(
    rf"{_PREFIX}(lib(64)?/(.+?/)?)?include(?=/)"
    # Where a header that differs between architectures is often put.
    rf"|{_PREFIX}lib/\w+-\w+-gnu\w*/[^/]+(?=/[^/]+\.h/?$)"
)
_BUILD_FILE = re.compile(rf"{_PREFIX}(lib(64)?|share)/(.*/)?(pkgconfig/[^/]+\.pc|[^/]+\.cmake)")
# Only a .pc or CMake file can lead to such a header.
_HEADER_ELSEWHERE = re.compile(r"(?!usr/share/doc/).*\.h(h|pp|xx)?")
_DEBUG = "usr/lib/debug/"
_LONGEST_CHAIN = 40


def read_package(path: str, is_tree: bool) -> Build:
    build = Build(path, "tree" if is_tree else "deb")
    libraries: dict[str, Library] = {}
    architectures = []
    links = {}
    debug_files = []
    headers, elsewhere, development_files = set(), set(), set()
    for member in members(path):
        name = member.name
        if _is_for_development(name):
            development_files.add(name)
        if _extends_loader_path(member):
            build = build._replace(extends_loader_path=True)
        elif member.link:
            links[name] = member.link
        elif name == "DEBIAN/control":
            build = control.identified(build, _content(member))
        elif name == "DEBIAN/symbols":
            build = build._replace(shipped=Shipped(member.origin, _content(member)))
        elif name == "DEBIAN/shlibs":
            build = build._replace(shlibs=decode(_content(member)))
        elif not is_tree and _is_changelog(name, build):
            build = build._replace(changelog=_content(member))
        elif name.startswith(_DEBUG):
            debug_files.append(member.origin)
        elif include_root(name):
            headers.add(posixpath.basename(name))
        elif _HEADER_ELSEWHERE.fullmatch(name):
            elsewhere.add(posixpath.basename(name))
        elif files.has_library_name(name) and not name.startswith("DEBIAN/"):
            with member.open() as stream:
                if elf.is_library_file(stream.read(files.HEAD_BYTES), member.origin):
                    with elf.opened(stream, member.origin) as file:
                        if library := file.library():
                            libraries[name] = library._replace(path=name)
                            architectures.append(file.architecture)
    public = {_resolved(name, links) for name in (*libraries, *links) if _is_public(name)}
    marked = (lib._replace(public=name in public) for name, lib in sorted(libraries.items()))
    return build._replace(
        architecture=build.architecture or next(iter(architectures), ""),
        libraries=one_per_soname(marked),
        debug_files=tuple(debug_files),
        headers=frozenset(headers or (elsewhere if development_files else ())),
        development_files=frozenset(development_files),
    )


def may_hold_headers(deb: str) -> bool:
    """Whether the .deb may hold any. Its md5sums tell that without unpacking its files."""
    for member in takewhile(lambda member: member.name.startswith("DEBIAN/"), members(deb)):
        if member.name == "DEBIAN/md5sums" and not member.link:
            names = re.findall(r"(?m)^\w+ +(?:\./)?(.*)", decode(_content(member)))
            return any(map(_is_for_development, names))
    return True


def _is_for_development(name: str) -> bool:
    return bool(include_root(name) or _BUILD_FILE.fullmatch(name))


def include_root(name: str) -> str:
    """The include directory that holds this file of a package; "" if it is no header."""
    root = _INCLUDE_ROOT.match(name)
    return root[0] if root else ""


def one_per_soname(libraries: Iterable[Library]) -> tuple[Library, ...]:
    """Return one library for each SONAME.

    A program may load any public copy, so only what all of them export can be relied on.
    """
    public_first = sorted(libraries, key=lambda library: not library.public)
    copies = grouped(public_first, lambda library: library.soname)
    return tuple(_common_part(*copies[soname]) for soname in sorted(copies))


def _common_part(first: Library, *others: Library) -> Library:
    if not others:
        return first
    public = [other.exports for other in others if other.public]
    common = {s: e for s, e in first.exports.items() if all(s in exports for exports in public)}
    partial = ((s, lib.origin) for lib in (first, *others) for s in lib.exports if s not in common)
    return first._replace(exports=common, partial=tuple(partial))


def read_importers(path: str) -> list[tuple[Importer, Library | None]]:
    """Return every ELF file in the package, and the library that it is, if it is one."""
    build, read = Build(path, "deb"), []
    for member in members(path):
        if member.name == "DEBIAN/control" and not member.link:
            build = control.identified(build, _content(member))
        elif not member.link and not member.name.startswith((_DEBUG, "DEBIAN/")):
            with member.open() as stream:
                if stream.read(len(elf.MAGIC)) == elf.MAGIC:
                    with elf.opened(stream, member.origin) as file:
                        label = str(member.origin) if member.origin.member else member.name
                        read.append((file.importer(label), file.library()))
    return [
        (importer._replace(package=build.package, version=build.version), lib)
        for importer, lib in read
    ]


def _content(member: Member) -> bytes:
    with member.open() as stream:
        return streams.read_limited(stream, limits.TEMPLATE_BYTES, str(member.origin))


def _is_changelog(name: str, build: Build) -> bool:
    """Whether the file is Debian's changelog.

    Only in a native package is changelog.gz Debian's and not upstream's.
    """
    file = "changelog.Debian.gz" if "-" in build.source_version else "changelog.gz"
    return name == f"usr/share/doc/{build.package}/{file}"


def _extends_loader_path(member: Member) -> bool:
    if member.name == "DEBIAN/postinst" and not member.link:
        return b"update-alternatives" in _content(member)
    return member.name.startswith("etc/ld.so.conf.d/")


def _is_public(name: str) -> bool:
    return files.has_library_name(name) and files.is_public_directory(posixpath.dirname(name))


def _resolved(name: str, links: dict[str, str]) -> str:
    for _ in range(_LONGEST_CHAIN):
        name = links.get(name, name)
    return name
