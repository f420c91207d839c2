"""Looks for what else may provide the symbols and libraries that a package has lost."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from symtool.model.build import Build, Export, Library, Origin
from symtool.model.changes import Change
from symtool.model.names import conventional_package
from symtool.planning.inputs import Inputs
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.proposals.comparison import Comparison
from symtool.scanner.control import related_packages
from symtool.scanner.files import is_public_directory
from symtool.scanner.inputs import read_importers
from symtool.scanner.members import members
from symtool.system.groups import grouped


def with_providers(inputs: Inputs, comparison: Comparison, changes: Sequence[Change]) -> Comparison:
    """Return the comparison with the libraries that may now provide its lost symbols.

    `changes` are the comparison's own.
    """
    lost = {change.soname for change in changes if change.rule == "library-removed"}
    if not lost and not any(change.rule == "symbol-removed" for change in changes):
        return comparison
    needed, brings = dict(comparison.evidence.needed), set(comparison.release.brings)
    for build in comparison.builds:
        old = comparison.evidence.baselines.get(build.architecture)
        if not old or not build.lists_exports:
            continue
        offered = _new_dependencies(inputs, build, old)
        libraries = {lib.soname: lib for b in offered.values() if b for lib in b.libraries}
        imported = _imported(build)
        for library in build.libraries:
            more = [libraries[soname] for soname in library.needed if soname in libraries]
            more += imported.get(library.soname, ())
            key = build.architecture, library.soname
            needed[key] = [*needed.get(key, ()), *more]
        for library in (library for library in old.libraries if library.soname in lost):
            if _has_file_named(build, library.soname):
                brings.add(library.soname)
                reason = "the loader still finds a file of that name, but it has no such SONAME"
                inputs.diagnostics.skip(
                    library.soname, reason, f"link it with -Wl,-soname,{library.soname}"
                )
            elif holder := _holder(library, offered):
                brings.add(library.soname)
                reason = f"it has moved to {holder}, which is not among the builds"
                inputs.diagnostics.skip(
                    library.soname, reason, f"give {holder} and its -dev package too"
                )
    fuller = comparison.with_evidence(replace(comparison.evidence, needed=needed))
    fuller.release = replace(comparison.release, brings=frozenset(brings))
    return fuller


def _new_dependencies(inputs: Inputs, build: Build, old: Build) -> dict[str, Build | None]:
    """Return each new dependency's build, or None for one that the archive does not have yet."""
    names = set(inputs.project.depends(build)) - {*related_packages(old.depends), *inputs.packages}
    # Only the SONAMEs tell before dh_shlibdeps has run, or if the archive has another name.
    had = {soname for library in old.libraries for soname in library.needed}
    sonames = {soname for library in build.libraries for soname in library.needed} - had
    names.update(map(conventional_package, sonames))
    return {name: inputs.collector.apt().read(build.architecture, name) for name in sorted(names)}


def _imported(build: Build) -> dict[str, list[Library]]:
    """Return what each library's versioned imports show of the libraries that it needs.

    That holds even where the upload was built against a newer one than the archive has.
    """
    shown: dict[str, list[Library]] = {}
    for importer, library in read_importers(build.origin):
        by_provider = grouped(importer.imports, lambda item: item[2])
        for soname, imports in by_provider.items():
            exports = {f"{name}@{node}": Export("NOTYPE", "GLOBAL", 0) for name, node, _ in imports}
            if library and soname:
                shown.setdefault(library.soname, []).append(
                    Library(soname, exports, Origin(soname))
                )
    return shown


def _has_file_named(build: Build, soname: str) -> bool:
    """Whether it ships an ELF file, and not just a link, where the loader looks for the SONAME."""
    for member in members(build.origin) if build.kind in ("tree", "deb") else ():
        folder, name = posixpath.split(member.name)
        if name == soname and not member.link and is_public_directory(folder):
            with member.open() as stream:
                return stream.read(4) == b"\x7fELF"
    return False


def _holder(library: Library, offered: dict[str, Build | None]) -> str | None:
    """The dependency that has all of the library, or that is named after it and cannot be seen."""
    exports = library.exports.keys() - set(internal_symbols(library.exports, None))
    for name, build in offered.items():
        copy = build.library(library.soname) if build else None
        is_named = name.removesuffix("t64") == conventional_package(library.soname)
        if (copy and exports <= copy.exports.keys()) or (not build and is_named):
            return name
    return None
