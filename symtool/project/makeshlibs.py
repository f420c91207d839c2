"""A package as its build sees it: which libraries dh_makeshlibs passes on, and where they lie."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from symtool.model.build import Build, Library
from symtool.model.names import PACKAGE, conventional_package
from symtool.project.source import Source
from symtool.reader.template import Section, Template
from symtool.scanner.files import is_public_directory
from symtool.system.text import encode

_LANGUAGE_MODULES = re.compile(r"usr/lib/([^/]+-[^/]+/)?[^/]*(jni|python|perl|ruby)[^/]*/")
_EXCLUSION = re.compile(r"(?:(?<!\S)-X\s*|--exclude[= ])((?:\$\([^)]*\)|[^\s;])+)")
_PACKAGE_OPTION = re.compile(r"(?<!\S)(?:-p\s*|--package[= ])(\S+)")
_VARIABLE = re.compile(r"\$+(?:\([^)]*\)|\{[^}]*\}|\w+)")


def as_built(build: Build, source: Source, baselines: Sequence[Build] = ()) -> Build:
    """The build, with each library outside the loader's directories marked for what it is.

    One that dh_makeshlibs passes to dpkg-gensymbols counts as public. One that has merely been
    installed in the wrong place is misplaced. A public one that it leaves out counts as private.
    """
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


def foreign_headers(
    template: Template, package: str, source: Source
) -> Iterator[tuple[Section, str]]:
    """Those that name neither the package nor a virtual one, each with what to say."""
    provided = {name for stanza in source.packages.values() for name in stanza.provides}
    own = {"#PACKAGE#", package, *provided}
    for section in template.sections.values():
        named = re.findall(rf"(?:^|[,|])\s*(#PACKAGE#|{PACKAGE})", section.dependencies[0])
        if package in source.packages and named and own.isdisjoint(named):
            yield section, f"users of {section.soname} would depend on {named[0]}, not on {package}"


def _is_misplaced(library: Library, build: Build, source: Source) -> bool:
    """Whether the package is named after the library, and nothing shows its place to be meant."""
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
    if build.shipped:
        return _is_shipped(library, build)
    path = f"debian/{build.package}/{library.path}"
    is_excluded = any(re.search(pattern, path) for pattern in _exclusions(source.rules))
    return not is_excluded and not _LANGUAGE_MODULES.match(library.path)


def _excluded_public(build: Build, source: Source) -> set[str]:
    """Only an -X that is spelled out, in a call for this package, may take one from the check."""
    if build.package not in source.packages or build.kind == "library":
        return set()
    items = [
        item
        for options in _calls(source.rules)
        if build.package in (_PACKAGE_OPTION.findall(options) or [build.package])
        for item in _items(options)
        if item and "$" not in item
    ]
    public = {lib.soname: lib for lib in build.libraries if lib.public}
    excluded = {
        soname
        for soname, library in public.items()
        if any(item in f"debian/{build.package}/{library.path}" for item in items)
        and not _is_shipped(library, build)
    }
    # Given no library, dpkg-gensymbols searches the tree by itself.
    return excluded if excluded != public.keys() else set()


def _is_shipped(library: Library, build: Build) -> bool:
    """The package's own symbols file records what dpkg-gensymbols was given."""
    header = encode(f"\n{library.soname} ")
    return build.shipped is not None and header in b"\n" + build.shipped.data


def _exclusions(rules: str) -> Iterator[str]:
    """A regex for each -X of dh_makeshlibs, in which a variable may stand for anything."""
    for options in _calls(rules):
        for item in _items(options):
            yield ".*".join(map(re.escape, _VARIABLE.split(item)))


def _calls(rules: str) -> list[str]:
    """The options that each call gives to dh_makeshlibs itself."""
    found = re.findall(r"(?i)(?:makeshlibs|\bdh \$@)(.*)", rules)
    return [options.partition(" -- ")[0] for options in found]


def _items(options: str) -> list[str]:
    return [item.strip("\"'") for item in _EXCLUSION.findall(options)]
