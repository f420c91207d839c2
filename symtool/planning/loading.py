"""Compares what the dynamic loader sees of two releases, beside their exports."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from symtool.model.build import Build, Importer, Library
from symtool.model.causes import Cause, TypeChanges, effect_of, identify
from symtool.model.names import conventional_package, without_node
from symtool.planning.inputs import Inputs
from symtool.planning.upgrade import Upgrade
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.libraries import successors
from symtool.scanner.control import related_packages, shuts_out
from symtool.system.text import some

_SHOWN = 3
# Every program has these, or has their functions in the C library.
_ALWAYS_LOADED = re.compile(r"(lib(c|dl|pthread|rt|util|anl|gcc_s)|ld(64|-linux.*)?)\.so.*")
# These give each symbol a version, so an import without one is not theirs.
_VERSIONED = re.compile(rf"{_ALWAYS_LOADED.pattern}|lib(m|stdc\+\+|gomp|gfortran|atomic)\.so.*")


def needs_rdepends(inputs: Inputs, comparison: Comparison) -> bool:
    """Whether a library stops loading another, on which a reverse dependency may have relied."""
    return any(loader.unloaded for loader in _loaders(inputs, comparison))


def with_causes(inputs: Inputs, comparison: Comparison) -> Comparison:
    types = dict(comparison.evidence.types)
    for loader in _loaders(inputs, comparison):
        if causes := list(loader.causes()):
            key = loader.upgrade.arch, loader.upgrade.new.soname
            types[key] = types.get(key, TypeChanges({})).with_unreached(causes)
    is_same = types == comparison.evidence.types
    return (
        comparison
        if is_same
        else comparison.with_evidence(replace(comparison.evidence, types=types))
    )


def _loaders(inputs: Inputs, comparison: Comparison) -> Iterator["_Loader"]:
    for build in comparison.builds:
        old = comparison.evidence.baselines.get(build.architecture)
        for upgrade in inputs.types.comparable([build], [old]) if old else ():
            if old and upgrade.new.public:
                yield _Loader(inputs, comparison, upgrade, (old, build))


class _Loader:
    def __init__(
        self, inputs: Inputs, comparison: Comparison, upgrade: Upgrade, builds: tuple[Build, Build]
    ) -> None:
        self._inputs, self._comparison, self.upgrade = inputs, comparison, upgrade
        self._old, self._new = builds
        old, new = upgrade.old.needed, upgrade.new.needed
        self._dropped = [soname for soname in old if soname not in new]
        self._replaced = successors(self._dropped, [soname for soname in new if soname not in old])
        self._offered = cache(self._offered_for)

    @property
    def unloaded(self) -> list[str]:
        """The libraries that it no longer needs, not even through another."""
        dropped = [soname for soname in self._dropped if not _ALWAYS_LOADED.fullmatch(soname)]
        loaded = self._loaded()[0] if dropped else {}
        return [soname for soname in dropped if soname not in loaded]

    def causes(self) -> Iterator[Cause]:
        old, new = self.upgrade.old.linkage, self.upgrade.new.linkage
        if names := self._unresolved():
            said = f"uses {some(names, _SHOWN)}, which no library that it needs defines"
            yield self._cause("symbol-undefined", said, names)
        if new.static_tls > old.static_tls:
            said = f"now needs {new.static_tls:,} bytes of static TLS, not {old.static_tls:,}"
            yield self._cause("static-tls-grew", said, new.static_tls)
        exported = set(map(without_node, self.upgrade.old.exports)) if new.bound_locally else ()
        if names := sorted((new.bound_locally - old.bound_locally).intersection(exported)):
            said = f"now uses its own copy of {some(names, _SHOWN)}"
            yield self._cause("variable-bound-locally", said, names)
        unloaded = self.unloaded
        for soname in self._dropped:
            yield self._of_dropped(soname, soname in unloaded)

    def _unresolved(self) -> list[str]:
        undefined = self.upgrade.new.linkage.undefined
        names = set(undefined - self.upgrade.old.linkage.undefined)
        # An import that it had before may have come from a library that it no longer needs.
        for soname in (s for s in self.unloaded if undefined and s not in self._replaced):
            dropped = self._library(soname, self._old)[0]
            is_known = dropped or _VERSIONED.fullmatch(soname)
            exports = map(without_node, dropped.exports if dropped else ())
            names |= undefined.intersection(exports) if is_known else undefined
        if not names:
            return []
        loaded, unknown = self._loaded()
        for library in filter(None, loaded.values()):
            names -= set(map(without_node, library.exports))
        if names and unknown and not self._needs_newer_dependency():
            self._inputs.diagnostics.skip(
                f"what {self.upgrade.new.soname} imports",
                f"it uses {some(sorted(names), _SHOWN)}, "
                f"and {some(unknown, _SHOWN)} could not be read",
                "install the packages that it depends on, or name their .debs too",
            )
        return [] if unknown else sorted(names)

    def _loaded(self) -> tuple[dict[str, Library | None], list[str]]:
        """Return all that it loads, and those of them that may not be as its build saw them."""
        loaded: dict[str, Library | None] = {}
        pending, unknown = list(self.upgrade.new.needed), []
        for soname in (soname for soname in pending if soname not in loaded):
            loaded[soname], is_current = self._library(soname, self._new)
            pending += library.needed if (library := loaded[soname]) else ()
            is_direct = soname in self.upgrade.new.needed
            unknown += [soname] * (
                is_direct and not is_current and not _VERSIONED.fullmatch(soname)
            )
        return loaded, unknown

    def _library(self, soname: str, needing: Build) -> tuple[Library | None, bool]:
        """Return a library that the build needs, and whether programs will load that one."""
        collector, arch = self._inputs.collector, self.upgrade.arch
        release = self._inputs.builds if needing is self._new else self._inputs.baselines
        own = (build.library(soname) for build in release if build.architecture == arch)
        given = (library for library in collector.rdepends.libraries if library.soname == soname)
        if library := next(filter(None, (*own, *given)), None):
            return library, True
        installed = collector.installed(soname, arch, self.upgrade.new.origin)
        # What was built here was linked to what is installed here.
        if installed and (needing.kind != "deb" or _VERSIONED.fullmatch(soname)):
            return installed, True
        is_direct = soname in (*self.upgrade.old.needed, *self.upgrade.new.needed)
        if self._inputs.project.is_for_upload and is_direct and not _VERSIONED.fullmatch(soname):
            names = (conventional_package(soname), *related_packages(needing.depends))
            for build in filter(None, map(self._offered, names)):
                if library := build.library(soname):
                    return library, not shuts_out(
                        needing.depends, {build.package: build.version}, ()
                    )
        return installed, False

    def _offered_for(self, package: str) -> Build | None:
        is_toolchain = re.fullmatch(r"libc6(\.1)?|libgcc-s1|libstdc\+\+6", package)
        is_wanted = package.startswith(("lib", "zlib")) and not is_toolchain
        return self._inputs.collector.apt().read(self.upgrade.arch, package) if is_wanted else None

    def _needs_newer_dependency(self) -> bool:
        """Whether the package needs a newer version of a dependency than the archive has.

        dpkg-shlibdeps found the symbols there, and apt will not install the package with less.
        """
        if not self._inputs.project.is_for_upload:
            return False
        archive = self._inputs.collector.apt().archive(self.upgrade.arch)
        offers = {name: archive.candidate(name) for name in related_packages(self._new.depends)}
        versions = {name: offer.version for name, offer in offers.items() if offer}
        groups = (
            g for g in self._new.depends.split(",") if not re.match(r"\s*lib(c6|stdc|gcc)", g)
        )
        return shuts_out(",".join(groups), versions, offers.keys() - versions.keys())

    def _of_dropped(self, soname: str, is_unloaded: bool) -> Cause:
        evidence, successor = self._comparison.evidence, self._replaced.get(soname)
        importers = evidence.rdepends.linked_to(self.upgrade.old.soname) if is_unloaded else []
        said = f"now needs {successor}, not {soname}" if successor else f"no longer needs {soname}"
        if successor:
            builds = self._comparison.builds
            if types := self._inputs.types.dependency_types(builds, evidence, self.upgrade, soname):
                said += f"; its interface has that library's {some(types, _SHOWN)}"
                said += ", and the headers of the two SONAMEs were not compared"
                return self._cause("dependency-soname-changed", said, soname, successor)
            both = _names(importer for importer in importers if soname in importer.needed)
            if both and self._may_bind_to(soname):
                said += f", so {some(both, _SHOWN)} would load both"
                return self._cause("dependency-soname-changed", said, soname, successor)
        if relying := self._relying(
            [importer for importer in importers if soname not in importer.needed], soname
        ):
            said += f", which {some(relying, _SHOWN)} uses without linking to it"
            return self._cause("needed-library-dropped", said, soname)
        return self._cause("dependency-changed", said, soname)

    def _may_bind_to(self, soname: str) -> bool:
        """Whether its imports could bind to the library with the old SONAME, if both are loaded."""
        library, undefined = self._library(soname, self._old)[0], self.upgrade.new.linkage.undefined
        return not library or not undefined.isdisjoint(map(without_node, library.exports))

    def _relying(self, importers: Sequence[Importer], soname: str) -> list[str]:
        if not importers:
            return []
        if not (library := self._library(soname, self._old)[0]):
            what = f"what reverse dependencies take from {soname}"
            self._inputs.diagnostics.skip(what, "that library was not found", "install it")
            return []
        names = set(map(without_node, library.exports))
        loaded = (self.upgrade.new, *filter(None, self._loaded()[0].values()))
        names -= {without_node(symbol) for other in loaded for symbol in other.exports}
        return _names(
            u for u in importers if any(n in names and not node for n, node, _ in u.imports)
        )

    def _cause(self, rule: str, detail: str, *facts: object) -> Cause:
        soname = self.upgrade.new.soname
        key = identify(rule, soname, *facts)
        return Cause(
            rule=rule,
            effect=effect_of(rule),
            id=key,
            subject=soname,
            detail=detail,
            names=(soname,),
        )


def _names(importers: Iterator[Importer]) -> list[str]:
    return sorted({importer.package or importer.label for importer in importers})
