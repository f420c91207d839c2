"""Compares types and constants as both releases' headers show them, on any architecture."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from symtool.cxx import names
from symtool.evidence.readings import Headers, read_together
from symtool.model import types
from symtool.model.causes import Cause, TypeChanges
from symtool.model.diagnostics import Diagnostics
from symtool.model.interface import as_included
from symtool.planning.release_pair import ReleasePair
from symtool.planning.type_witnesses import TypeWitnesses
from symtool.planning.upgrade import Upgrade
from symtool.reconciler.types import building
from symtool.reconciler.types.accounting import Accounting, HeaderRelease
from symtool.reconciler.types.comparison import ChangedType
from symtool.reconciler.types.sources import HeaderComparison, HeaderTexts, Tables, has_all
from symtool.reconciler.types.summary import summarise
from symtool.scanner.headers import targets
from symtool.scanner.headers.differences import unread_differences
from symtool.scanner.headers.inline import InlineCode
from symtool.scanner.headers.written import Written
from symtool.system.cache import digest
from symtool.system.text import counted, some

_NAMES_SHOWN = 3
_Value = TypeVar("_Value")


class HeaderTypes:
    def __init__(
        self,
        headers: tuple[Headers, Headers],
        releases: ReleasePair,
        diagnostics: Diagnostics,
    ) -> None:
        """The old release's headers come first."""
        self._old, self._new = headers
        self._releases = releases
        self._demangler = releases.demangler
        self._diagnostics = diagnostics
        self._tables = cache(self._read_tables)
        self._exported = releases.exported
        self._symbols_digest = cache(self._digest_symbols)
        self._comparison = cache(self._compare)
        self._witnesses = TypeWitnesses(*headers)
        self._code: dict[str, InlineCode] = {}
        self._written = cache(_written_in)
        self._include_name = cache(self._name_as_included)
        self._have_same_inputs = partial(self._old.has_same_inputs, self._new)
        self._mentions = cache(self._mention)
        self._are_same = cache(partial(self._old.is_same_as, self._new))

    def can_read(self, arch: str) -> bool:
        return targets.has_headers(arch)

    def read(self, arches: Sequence[str]) -> None:
        """Read both releases' headers for these architectures, on all cores."""
        if wanted := [arch for arch in arches if self.can_read(arch) and not self._are_same(arch)]:
            read_together([self._old, self._new], wanted)

    def declare(self, upgrade: Upgrade, package: Sequence[Upgrade]) -> bool:
        """Whether they are its headers. `package` has it and the libraries beside it."""
        if not self.can_read(upgrade.arch):
            return False
        if self._have_same_inputs(upgrade.arch) and any(map(self._mentions, package)):
            said = "the headers, their flags and their dependencies are the same"
            self._diagnostics.note(f"{upgrade.new.soname} on {upgrade.arch}: {said}")
            return self._mentions(upgrade)
        symbols, declared = upgrade.by_name, self._kept(self._declared_by_both, upgrade.arch)
        if count := len(declared & symbols.keys()):
            share = f"{count:,} of {counted(len(symbols), 'symbol')}"
            self._diagnostics.note(
                f"{upgrade.new.soname} on {upgrade.arch}: headers give the types of {share}"
            )
        return bool(count)

    def account_for(self, upgrade: Upgrade, declare_another: bool) -> bool:
        """Whether nothing is missing, though clang saw no declaration of any of its symbols."""
        if not self.can_read(upgrade.arch):
            return False
        if self._mentions(upgrade):
            # An unread header that differs gets an entry of its own.
            readings = self._old.on(upgrade.arch), self._new.on(upgrade.arch)
            return self._are_same(upgrade.arch) or any(reading.unread for reading in readings)
        # It only serves another library of its package.
        return declare_another

    def _mention(self, upgrade: Upgrade) -> bool:
        """Whether the old headers hold the name of one of its symbols."""
        self._demangler.learn(symbols := upgrade.old.exports)
        entities = (names.entity(self._demangler(symbol)) for symbol in symbols)
        return any(entity.path and self._old.words.issuperset(entity.path) for entity in entities)

    def why_undeclared(self, arch: str) -> tuple[str, str]:
        """The reason, and the remedy."""
        if not self.can_read(arch):
            reason = "the C and C++ libraries' headers for it are not installed"
            return reason, f"run: {targets.install_command([arch])}"
        reason = "the headers that were given declare none of its symbols"
        return reason, "give the -dev or -dbgsym packages that belong to it"

    def compare(
        self, upgrade: Upgrade, with_unreached: bool, from_debug: Sequence[ChangedType] | None
    ) -> TypeChanges:
        """Compare a library on its own architecture.

        `from_debug` is None without debug information.
        """
        if self._are_same(upgrade.arch):
            return summarise((), from_debug or (), (), self._include_name)
        return self._summary(upgrade, upgrade.arch, with_unreached, from_debug)

    def predict(
        self, upgrade: Upgrade, arches: Sequence[str], with_unreached: bool, is_only_source: bool
    ) -> dict[str, TypeChanges]:
        """Compare a library on architectures that it was not built for."""
        return {
            arch: TypeChanges({})
            if self._are_same(arch)
            else self._summary(upgrade, arch, with_unreached, None if is_only_source else ())
            for arch in arches
        }

    def in_text(self, built: str, arches: Sequence[str], is_only_source: bool) -> list[Cause]:
        """Return what differs in the text of the headers for a built architecture, and in their
        flags.

        What any of the `arches` parses needs no review, since its types are compared there.
        """
        old, new = self._old.sources(built), self._new.sources(built)
        had, has = self._old.files(built).modules, self._new.files(built).modules
        causes = list(building.of_flags(had, has, self._is_mentioned))
        imported = self._releases.imported

        def accounted(*arches: str) -> list[Cause]:
            releases = [
                HeaderRelease(self._written(headers, *arches), table.constants.keys())
                for headers, table in zip((self._old, self._new), self._tables(built), strict=True)
            ]
            is_version = self._comparison(built, built, is_only_source).is_version
            declared = self._tables(built)[0].declarations
            declaring = {declared[n].file for n in declared.keys() & self._exported(built)[0]}
            wrappers = (
                releases[0].written.only_for_cxx - declaring
                if self._releases.is_c_library
                else None
            )
            return Accounting(releases[0], releases[1], is_version, wrappers, imported).causes()

        if not self._have_same_inputs(built) and Counter(old.texts.values()) != Counter(
            new.texts.values()
        ):
            parsed = [
                a for a in arches if a != built and self.can_read(a) and not self._are_same(a)
            ]
            asked = old.digest, new.digest, self._releases.is_c_library, self._releases.versions
            exported = digest(sorted(self._exported(built)[0]), sorted(imported))
            causes += self._kept(accounted, built, *parsed, by=(asked, exported))
        return list(map(self._placed, causes))

    def of_build_macros(self, upgrade: Upgrade) -> list[Cause]:
        """Return the layouts that depend on the build.

        Calls of assert() show that NDEBUG was unset.
        """
        has_assertions = upgrade.old.linkage.has_assertions and upgrade.new.linkage.has_assertions
        sources = self._new.sources(upgrade.arch)
        paths = [path for path, code in sources.texts.items() if building.tests_build_macro(code)]
        if not (paths := sorted(sources.reach(sources.headers).intersection(paths))):
            return []
        items, known = self._new.items(upgrade.arch, paths), ["NDEBUG"] * has_assertions
        return list(map(self._placed, building.of_build_macros(items, {*known, *sources.macros})))

    def dependency_types(self, upgrade: Upgrade, soname: str) -> list[str]:
        """The types of the library with that SONAME which this one's exports lead to."""
        table = self._tables(upgrade.arch)[1]
        exports = (
            table.declarations[name] for name in upgrade.by_name if name in table.declarations
        )
        foreign = [t for t in types.reached(exports) if t.is_foreign and t.name and t.file]
        files = {
            f for f in {t.file for t in foreign} if self._new.belongs_to(f, soname, upgrade.arch)
        }
        missing = self._new.on(upgrade.arch).missing
        unread = [name for name in missing if self._new.belongs_to(name, soname, upgrade.arch)]
        return (
            sorted({t.qualified for t in foreign if t.file in files}, key=lambda n: (len(n), n))
            + unread
        )

    def _is_mentioned(self, word: str) -> bool:
        return word in self._old.words or word in self._new.words

    def _placed(self, cause: Cause) -> Cause:
        return replace(cause, header=cause.header and self._include_name(cause.header))

    def skip_unread(self, package: str, arches: Sequence[str]) -> None:
        """Records the headers that could hide a change."""
        by_gap = defaultdict(list)
        for arch in (arch for arch in arches if self.can_read(arch) and not self._are_same(arch)):
            old, new = self._old.on(arch), self._new.on(arch)
            unread = unread_differences(old, new, self._may_declare_export)
            # A header that is new can hide only what has left the others.
            had = set(map(os.path.basename, old.files.names))
            are_new = had.isdisjoint(map(os.path.basename, unread))
            if unread and not (are_new and self._kept(self._has_all, arch)):
                cause, remedy = unread[min(unread)]
                reason = f"cannot read {some(sorted(unread), _NAMES_SHOWN)}: {cause}"
                by_gap[reason, remedy or "give both releases' -dbgsym packages"].append(arch)
        for (reason, remedy), affected in by_gap.items():
            self._diagnostics.skip(f"types of {package} on {' '.join(affected)}", reason, remedy)

    def _may_declare_export(self, files: Set[str], words: Set[str]) -> bool:
        return any(side.may_declare_export(files, words) for side in (self._old, self._new))

    def _summary(
        self,
        upgrade: Upgrade,
        arch: str,
        with_unreached: bool,
        from_debug: Sequence[ChangedType] | None,
    ) -> TypeChanges:
        is_only_source = from_debug is None

        def summary(arch: str, built: str) -> TypeChanges:
            comparison = self._comparison(arch, built, is_only_source)
            return comparison.summary(
                upgrade.by_name, with_unreached, self._include_name, from_debug or ()
            )

        texts = [headers.on(arch).sources.digest for headers in (self._old, self._new)]
        asked = (
            self._symbols_digest(upgrade),
            texts,
            self._releases.is_c_library,
            self._releases.versions,
            with_unreached,
            is_only_source,
        )
        if from_debug:
            changes = summary(arch, upgrade.arch)
        else:
            changes = self._kept(summary, arch, upgrade.arch, by=asked)
        return self._witnesses.settled(changes, arch)

    def _kept(self, function: Callable[..., _Value], *arches: str, by: object = None) -> _Value:
        """Call the function through the cache.

        It must depend only on the parses for these and on `by`.
        """
        parses = [headers.on(arch).parses for headers in (self._old, self._new) for arch in arches]
        clang = self._new.on(arches[0]).parser.clang
        return clang.derived(partial(function, *arches), parses, function.__name__, arches, by)

    def _declared_by_both(self, arch: str) -> set[str]:
        old, new = self._tables(arch)
        return old.declarations.keys() & new.declarations.keys()

    def _has_all(self, arch: str) -> bool:
        return has_all(*self._tables(arch))

    def _digest_symbols(self, upgrade: Upgrade) -> str:
        names, classes = self._exported(upgrade.arch)
        return digest(sorted(names), sorted(classes.items()), sorted(upgrade.by_name.items()))

    def _read_tables(self, arch: str) -> Tables:
        old, new = (
            types.joined([p.packed_types.value for p in headers.on(arch).parses if p.packed_types])
            for headers in (self._old, self._new)
        )
        return old, new

    def _compare(self, arch: str, built: str, is_only_source: bool) -> HeaderComparison:
        tables = self._tables(arch), self._tables(built)
        code = self._code_in(self._old, arch), self._code_in(self._new, arch)
        readings = self._old.on(arch), self._new.on(arch)
        texts = HeaderTexts(*readings, code, self._releases.is_c_library, self._releases.versions)
        return HeaderComparison(*tables, texts, *self._exported(built), arch, is_only_source)

    def _code_in(self, headers: Headers, arch: str) -> InlineCode:
        """Return the inline code of one release. Architectures with the same headers share it."""
        key = headers.on(arch).sources.digest
        if key not in self._code:
            self._code[key] = InlineCode(self._written(headers, arch))
        return self._code[key]

    def _name_as_included(self, file: str) -> str:
        """Return the name by which a program includes a file.

        Debug information has the paths of the build, of which only the last part counts.
        """
        for headers in (self._new, self._old):
            names = headers.on(headers.primary).files.names.values()
            namesakes = [name for name in names if os.path.basename(name) == os.path.basename(file)]
            if file in namesakes or (len(namesakes) == 1 and "/usr/include/" not in file):
                return headers.include_name(file if file in namesakes else namesakes[0])
        return as_included(file) if "/include/" in file else os.path.basename(file)


def _written_in(headers: Headers, *arches: str) -> Written:
    """Return the first architecture's text, as each of those that share it reads it."""
    readings = [headers.on(arch) for arch in arches]
    return Written([r for r in readings if r.sources.digest == readings[0].sources.digest])
