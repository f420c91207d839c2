"""Works out which of a package's libraries dh_makeshlibs gives to dpkg-gensymbols."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from symtool.model.build import Build, Library
from symtool.model.diagnostics import Unchecked
from symtool.model.names import PACKAGE, conventional_package
from symtool.project.named_template import PACKAGE_OPTION
from symtool.project.source import Source
from symtool.reader.template import Section, Template
from symtool.scanner.files import is_public_directory
from symtool.scanner.members import members
from symtool.system.text import decode

_LANGUAGE_MODULES = re.compile(r"usr/lib/([^/]+-[^/]+/)?[^/]*(jni|python|perl|ruby)[^/]*/")
_EXCLUSION = re.compile(r"(?:(?<!\S)-X\s*|--exclude[= ])((?:\$\([^)]*\)|[^\s;])+)")
_VARIABLE = re.compile(r"\$+(?:\([^)]*\)|\{[^}]*\}|\w+)")


def as_built(
    build: Build, source: Source, baselines: Sequence[Build] = (), others: Sequence[Build] = ()
) -> Build:
    """Return the build with each library marked as public, private or misplaced.

    A library is public if dh_makeshlibs passes it to dpkg-gensymbols, wherever it lies. It is
    misplaced if it was installed in the wrong directory. `others` are the builds that symlinks may
    lead into.
    """
    build = _with_linked(build, source, others)
    excluded = _excluded_public(build, source)
    if not excluded and all(library.public for library in build.libraries):
        return build
    old = (lib for old in baselines if old.kind != "library" for lib in old.libraries)
    was_public = {library.soname for library in old if library.public}
    is_checked = any(library.public for library in build.libraries) or bool(
        source.template(build.package, build.architecture)
    )

    def marked(library: Library) -> Library:
        if library.public:
            return library._replace(public=library.soname not in excluded)
        if library.soname in was_public or _is_misplaced(library, build, source):
            return library._replace(misplaced=not build.extends_loader_path)
        return library._replace(public=is_checked and _is_passed(library, build, source))

    return build._replace(libraries=tuple(map(marked, build.libraries)))


def unchecked(build: Build, baselines: Sequence[Build]) -> Iterator[Unchecked]:
    """Yield the package's libraries that no check covers, each with the reason."""
    for soname in sorted(build.elsewhere):
        reason = f"in {build.package} it is a symlink into another package"
        yield Unchecked(soname, reason, "give that package too")
    released = {library.soname for old in baselines for library in old.libraries}
    for library in build.libraries:
        is_left_out = not library.public and is_public_directory(posixpath.dirname(library.path))
        if is_left_out and library.soname in released:
            reason = f"debian/rules keeps it out of the symbols file of {build.package}"
            yield Unchecked(library.soname, reason, "compare the releases with 'symtool diff'")


def foreign_headers(
    template: Template, package: str, source: Source
) -> Iterator[tuple[Section, str]]:
    """Yield each section whose header depends on another package, with a message on it."""
    provided = {name for stanza in source.packages.values() for name in stanza.provides}
    accepted = {"#PACKAGE#", package, *provided}
    for section in template.sections.values():
        named = re.findall(rf"(?:^|[,|])\s*(#PACKAGE#|{PACKAGE})", section.dependencies[0])
        if package in source.packages and named and accepted.isdisjoint(named):
            effect = f"programs that use {section.soname} would depend on {named[0]}"
            yield section, f"{effect}, not on {package}; change the package on this line"


def _with_linked(build: Build, source: Source, others: Sequence[Build]) -> Build:
    """Add the libraries that dpkg-gensymbols saw and debian/rules then replaced by symlinks."""
    replaced = _shipped_sonames(build) - {library.soname for library in build.libraries}
    if not replaced:
        return build
    links = {member.name: member.link for member in members(build.origin) if member.link}
    stanza = source.packages.get(build.package)
    # A tree has no control file before dh_gencontrol, and is named after its package.
    siblings = {
        other.package or os.path.basename(os.path.abspath(other.origin)): other
        for other in others
        if other.lists_exports and other.architecture == build.architecture
    }
    if stanza:
        siblings = {name: siblings[name] for name in stanza.depends if name in siblings}
    is_all_given = stanza and source.packages.keys() & stanza.depends <= siblings.keys()
    for name, target in links.items():
        directory, soname = posixpath.split(name)
        if soname in replaced and is_public_directory(directory):
            folder = posixpath.dirname(links.get(target, target))
            copies = filter(None, (sibling.library(soname) for sibling in siblings.values()))
            if copy := next((c for c in copies if posixpath.dirname(c.path) == folder), None):
                build = build._replace(libraries=(*build.libraries, copy._replace(public=True)))
            # A link that dangles within its own directory is what a deleted library leaves.
            elif folder != directory and not is_all_given:
                build = build._replace(elsewhere=build.elsewhere | {soname})
    return build


def _is_misplaced(library: Library, build: Build, source: Source) -> bool:
    """Whether the package is named after the library, and nothing names its directory."""
    usual_name = re.escape(conventional_package(library.soname))
    if not re.fullmatch(rf"{usual_name}(t64|v5|[a-z])?", build.package):
        return False
    directory = posixpath.dirname(library.path)
    name = posixpath.basename(directory)
    # A prefix given twice, as in usr/lib/usr/lib, ends as a public directory does.
    if is_public_directory(name) or is_public_directory(f"lib/{name}"):
        return True
    if build.package not in source.packages:
        return not _is_shipped(library, build)
    packaging = (source.rules, *(source.text(f"{build.package}.{n}") for n in ("install", "dirs")))
    return not any(f"/{name}" in text for text in packaging)


def _is_passed(library: Library, build: Build, source: Source) -> bool:
    if build.package not in source.packages or not source.depends_on_debhelper:
        return False
    if build.shipped or _is_replaced(source.rules):
        return _is_shipped(library, build)
    path = f"debian/{build.package}/{library.path}"
    is_excluded = any(re.search(pattern, path) for pattern in _exclusions(source.rules))
    return not is_excluded and not _LANGUAGE_MODULES.match(library.path)


def _excluded_public(build: Build, source: Source) -> set[str]:
    """Return the public libraries that debian/rules keeps out of the symbols file.

    Only an -X without a variable, in a call for this package, counts. Where a script replaces
    dh_makeshlibs, the file that it made decides.
    """
    if build.package not in source.packages or build.kind == "library":
        return set()
    items = [
        item
        for options in _calls(source.rules)
        if build.package in (PACKAGE_OPTION.findall(options) or [build.package])
        for item in _items(options)
        if item and "$" not in item
    ]
    public = {lib.soname: lib for lib in build.libraries if lib.public}
    is_recorded = build.shipped is not None and _is_replaced(source.rules)
    excluded = {
        soname
        for soname, library in public.items()
        if is_recorded or any(item in f"debian/{build.package}/{library.path}" for item in items)
        if not _is_shipped(library, build)
    }
    # Given no library, dpkg-gensymbols searches the tree by itself.
    return excluded if excluded != public.keys() else set()


def _is_shipped(library: Library, build: Build) -> bool:
    return library.soname in _shipped_sonames(build)


def _shipped_sonames(build: Build) -> frozenset[str]:
    """Return the SONAMEs in the built package's own symbols file."""
    return _headers_in(build.shipped.data) if build.shipped else frozenset()


@lru_cache(maxsize=1)
def _headers_in(shipped: bytes) -> frozenset[str]:
    return frozenset(map(decode, re.findall(rb"\n([^\s|*#]\S*) ", b"\n" + shipped)))


def _is_replaced(rules: str) -> bool:
    """Whether debian/rules overrides dh_makeshlibs and never runs it."""
    return "override_dh_makeshlibs" in rules and not re.search(r"\bdh_makeshlibs\b", rules)


def _exclusions(rules: str) -> Iterator[str]:
    """Yield a regex for each -X of dh_makeshlibs, in which a variable matches anything."""
    for options in _calls(rules):
        for item in _items(options):
            yield ".*".join(map(re.escape, _VARIABLE.split(item)))


def _calls(rules: str) -> list[str]:
    """Return the options that each call gives to dh_makeshlibs itself."""
    calls = re.findall(r"(?i)(?:makeshlibs|\bdh \$@)(.*)", rules)
    return [options.partition(" -- ")[0] for options in calls]


def _items(options: str) -> list[str]:
    return [item.strip("\"'") for item in _EXCLUSION.findall(options)]
