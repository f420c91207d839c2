"""Works out which reverse dependencies a finding reaches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from symtool.model import version
from symtool.model.build import Importer
from symtool.model.changes import Change
from symtool.model.names import without_node
from symtool.model.upload import Affected
from symtool.reconciler.evidence import ReverseDependencies


def importers_of(change: Change, rdepends: ReverseDependencies) -> list[Importer]:
    """Return the programs that import its symbol, or need the library that is gone."""
    is_gone = change.kind == "library-removed" and change.was_released
    return rdepends.linked_to(change.soname) if is_gone else rdepends.labelled(change.users)


def name(importer: Importer) -> str:
    return f"{importer.package} {importer.version}" if importer.version else importer.label


def uninstallable(rdepends: Mapping[str, ReverseDependencies]) -> tuple[str, ...]:
    dependents = (dependent for each in rdepends.values() for dependent in each.dependents)
    return tuple(sorted({d.package for d in dependents if not d.is_installable}))


def packages(
    changes: Sequence[Change], rdepends: Mapping[str, ReverseDependencies]
) -> Iterator[Affected]:
    """Yield each affected package, with the highest version that it has on any architecture."""
    for library, known in sorted(rdepends.items()):
        own = [change for change in changes if change.package == library]
        imports: dict[str, set[str]] = defaultdict(set)
        for change in (change for change in own if change.outcome == "breaks"):
            for importer in importers_of(change, known):
                imports[importer.package or importer.label].add(
                    without_node(change.demangled or "")
                )
        versions: dict[str, set[str]] = defaultdict(set)
        for importer in (importer for importer in known.importers if importer.version):
            versions[importer.package].add(importer.version)
        for dependent in known.dependents:
            versions[dependent.package].update(release for _, release in dependent.builds)
        for package in sorted(imports.keys() | _not_ruled_out(own, known)):
            newest = version.highest(versions[package]) if versions[package] else ""
            symbols = tuple(sorted(imports.get(package, set()) - {""}))
            yield Affected(package, newest, symbols, library, is_certain=package in imports)


def _not_ruled_out(changes: Sequence[Change], rdepends: ReverseDependencies) -> set[str]:
    """Return the packages that may have a change compiled in, and those that may use dlopen."""
    grave = [c for c in changes if c.outcome == "breaks" or c.rule == "removal-not-cleared"]
    compiled_in = {
        change.soname
        for change in grave
        if any(c.is_compiled_in and c.effect == "break" and not c.accepted for c in change.causes)
    }
    linked = {u.package or u.label for soname in compiled_in for u in rdepends.linked_to(soname)}
    is_open = any(change.fails and not change.accepted for change in grave)
    return linked | {dependent.package for dependent in rdepends.silent if is_open}
