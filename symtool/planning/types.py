"""Compares the types of two releases from every source at hand, and says what none showed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from symtool.cxx.demangle import Demangler
from symtool.evidence.headers import HeaderReader
from symtool.model import time64
from symtool.model.build import Build
from symtool.model.causes import TypeChanges
from symtool.model.diagnostics import Diagnostics
from symtool.model.distribution import UNKNOWN
from symtool.planning.debug_types import DebugTypes
from symtool.planning.header_types import HeaderTypes
from symtool.planning.predictor import unbuilt_architectures, why_unknown
from symtool.planning.release_pair import ReleasePair
from symtool.planning.upgrade import Upgrade
from symtool.project.grouping import has_public_library
from symtool.project.project import Project
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.types.accounting import unclaimed
from symtool.reconciler.types.summary import summarise


class TypeReader:
    def __init__(
        self,
        project: Project,
        builds: Sequence[Build],
        baselines: Sequence[Build],
        headers: HeaderReader,
        diagnostics: Diagnostics,
    ) -> None:
        self._project = project
        self._releases = baselines, builds
        self._headers = headers
        self._diagnostics = diagnostics
        self._demangler = Demangler()
        self._pair = ReleasePair(baselines, builds, self._demangler)
        # The packages of one source share their headers.
        self._header_types: dict[object, HeaderTypes] = {}

    def comparable(self, builds: Sequence[Build], previous: Sequence[Build]) -> list[Upgrade]:
        """The libraries of one package that the previous release has too."""
        return [
            Upgrade(before, library, build.architecture)
            for build in filter(has_public_library, builds)
            for old in previous
            for library in build.libraries
            if old.architecture == build.architecture and (before := old.library(library.soname))
        ]

    def compare_all(
        self, builds: Sequence[Build], upgrades: Sequence[Upgrade], evidence: Evidence
    ) -> dict[tuple[str, str], TypeChanges]:
        """Return the changes by architecture, built or not, and SONAME.

        `evidence` has all but the types.
        """
        if not upgrades:
            return {}
        shared = self._in_headers(builds, evidence)
        targets = self._targets(builds, evidence, bool(shared))
        own = [self._in_headers(builds, evidence, upgrade.new.soname) for upgrade in upgrades]
        for each in filter(None, dict.fromkeys([shared, *own])):
            each.read([*(upgrade.arch for upgrade in upgrades), *targets])
        declared = [
            bool(h and h.declare(upgrade, upgrades))
            for h, upgrade in zip(own, upgrades, strict=True)
        ]
        # What no export reaches is reported once for the package.
        first = min((upgrade.new for upgrade in upgrades), key=lambda new: not new.public).soname
        changes = {}
        for upgrade, headers, is_declared in zip(upgrades, own, declared, strict=True):
            soname, lacking = upgrade.new.soname, self._debug.lacking(upgrade)
            from_debug = None if lacking else self._debug.compare(upgrade, evidence, is_declared)
            is_shown = is_declared or (
                headers is not None and headers.account_for(upgrade, any(declared))
            )
            if is_shown or not lacking:
                self._diagnostics.covered.add(upgrade.arch)
                self._diagnostics.lacks_headers |= not is_shown and upgrade.new.public
            elif upgrade.new.public and upgrade.relied_on(evidence, self._demangler):
                self._skip(builds, upgrade, headers)
            if headers and headers.can_read(upgrade.arch):
                changes[upgrade.arch, soname] = headers.compare(
                    upgrade, soname == first, from_debug
                )
                unbuilt = [arch for arch in targets if (arch, soname) not in changes]
                predicted = headers.predict(upgrade, unbuilt, soname == first, bool(lacking))
                changes |= {(arch, soname): shown for arch, shown in predicted.items()}
                self._diagnostics.covered.update(unbuilt if is_shown else ())
            else:
                changes[upgrade.arch, soname] = summarise((), from_debug or ())
        if shared:
            without_debug = {upgrade.arch for upgrade in upgrades if self._debug.lacking(upgrade)}
            shared.skip_unread(builds[0].package, [*sorted(without_debug), *targets])
            self._skip_open_widths(builds, evidence, [*sorted(without_debug), *targets])
            firsts = [u for u in upgrades if u.new.soname == first and shared.can_read(u.arch)]
            changes |= self._with_text(shared, firsts, targets, changes)
        return changes

    def dependency_types(
        self, builds: Sequence[Build], evidence: Evidence, upgrade: Upgrade, soname: str
    ) -> list[str]:
        """The types of the library with that SONAME which this one's exports lead to."""
        headers = self._in_headers(builds, evidence, upgrade.new.soname)
        is_readable = headers and headers.can_read(upgrade.arch)
        return headers.dependency_types(upgrade, soname) if headers and is_readable else []

    def _with_text(
        self,
        headers: HeaderTypes,
        upgrades: Sequence[Upgrade],
        targets: Sequence[str],
        changes: Mapping[tuple[str, str], TypeChanges],
    ) -> Iterator[tuple[tuple[str, str], TypeChanges]]:
        """The changes of one library, with all else that differs in the package's headers."""
        of_types = list({c.id: c for shown in changes.values() for c in shown.causes}.values())
        arches = [*(upgrade.arch for upgrade in upgrades), *targets]
        for upgrade in upgrades:
            is_only_source = bool(self._debug.lacking(upgrade))
            causes = unclaimed(headers.in_text(upgrade.arch, arches, is_only_source), of_types)
            causes += headers.of_build_macros(upgrade) if is_only_source else ()
            for arch in (upgrade.arch, *(targets if upgrade is upgrades[0] else ())):
                key = arch, upgrade.new.soname
                yield key, changes[key].with_unreached(causes)

    @cached_property
    def _debug(self) -> DebugTypes:
        return DebugTypes(self._releases, self._demangler, self._diagnostics)

    def _in_headers(
        self, builds: Sequence[Build], evidence: Evidence, soname: str = ""
    ) -> HeaderTypes | None:
        """Return the comparer for that library's own flags, or else for those of the
        whole package.
        """
        new, old = self._headers.of_both(builds, list(evidence.baselines.values()))
        if not old or not new:
            return None
        old, new = old.for_library(soname), new.for_library(soname)
        if (old, new) not in self._header_types:
            self._header_types[old, new] = HeaderTypes((old, new), self._pair, self._diagnostics)
        return self._header_types[old, new]

    def _targets(self, builds: Sequence[Build], evidence: Evidence, has_headers: bool) -> list[str]:
        """The architectures to compare that were not built."""
        project, package = self._project, builds[0].package
        if not project.settings(package).predict:
            return []
        built = [build.architecture for build in builds if build.lists_exports]
        chosen = unbuilt_architectures(project, package, built, self._diagnostics)
        is_renamed = any(time64.is_rename(b.package, package) for b in evidence.baselines.values())
        if widened := [a for a in chosen if is_renamed and time64.is_widened_by_default(a)]:
            self._diagnostics.note(
                f"on {' '.join(widened)}, the name {package} keeps old programs from loading it"
            )
            chosen = [arch for arch in chosen if arch not in widened]
        if chosen and not has_headers:
            what = f"types of {package} on {' '.join(chosen)}"
            self._diagnostics.skip(what, *self._headers.why_lacking(builds))
        return chosen if has_headers else []

    def _skip_open_widths(
        self, builds: Sequence[Build], evidence: Evidence, arches: Sequence[str]
    ) -> None:
        """Records where the headers use time_t or off_t, and nothing shows if its width changed."""
        previous = list(evidence.baselines.values())
        finders = self._headers.widths(builds, False), self._headers.widths(previous, True)
        doubts = {arch: finders[0].in_doubt(arch) | finders[1].in_doubt(arch) for arch in arches}
        declarations = evidence.old_headers
        if not declarations or not any(doubts.values()):
            return
        used = time64.types_behind(declarations.interface.vocabulary.words)
        if affected := [arch for arch in arches if doubts[arch] & used]:
            names = " and ".join(sorted(used & frozenset().union(*doubts.values())))
            reason = f"debian/rules sets the width of {names}, and no build shows if that is new"
            remedy = "give both releases' packages for those architectures, with their -dbgsym"
            if self._project.distribution == UNKNOWN:
                reason, remedy = why_unknown(self._project)
            what = f"types of {builds[0].package} on {' '.join(affected)}"
            self._diagnostics.skip(what, reason, remedy)

    def _skip(self, builds: Sequence[Build], upgrade: Upgrade, headers: HeaderTypes | None) -> None:
        if headers:
            reason, remedy = headers.why_undeclared(upgrade.arch)
        else:
            reason, remedy = self._headers.why_lacking(builds)
            reason += f", and {self._debug.lacking(upgrade)}"
        self._diagnostics.skip(f"types of {upgrade.new.soname} on {upgrade.arch}", reason, remedy)
