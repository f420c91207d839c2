"""One release's headers, read once for each architecture that is asked for."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from symtool.cxx import names
from symtool.cxx.demangle import Demangler
from symtool.model.build import Library
from symtool.model.diagnostics import Diagnostics
from symtool.model.interface import CONVERSION, Interface, QualifiedName, Unread, as_included
from symtool.model.names import soname_stem
from symtool.project.options import Options
from symtool.reconciler.interface.declarations import Declarations
from symtool.scanner.headers import flags, modules, probing, reading, targets, text
from symtool.scanner.headers.cached import CachedClang
from symtool.scanner.headers.differences import are_same
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.interface import interface_of
from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.providers import Providers
from symtool.scanner.headers.search import IncludeSearch, Installation
from symtool.scanner.headers.sources import Sources
from symtool.scanner.headers.targets import Target
from symtool.scanner.headers.units import Parser, Reading
from symtool.system import workers
from symtool.system.errors import SymtoolError
from symtool.system.text import some


class Setting(NamedTuple):
    """All else that decides how a release's headers are read."""

    clang: CachedClang
    providers: Providers
    target: Callable[[str], Target]
    cflags: Sequence[str]
    libraries: Sequence[Library]
    # The symbols that the headers will be asked about.
    exports: frozenset[str]
    is_baseline: bool
    with_types: bool
    # Whether other architectures are read for their symbols too, and not only for their types.
    with_symbols: bool = True
    # The flags of the package's other libraries, which are not to be used.
    without: frozenset[str] = frozenset()


class Headers:
    def __init__(
        self,
        installations: Mapping[str, Installation],
        setting: Setting,
        options: Options,
        diagnostics: Diagnostics,
    ) -> None:
        """The first of the `installations` serves every architecture that has none."""
        self.primary = next(iter(installations))
        self.options = options
        self.libraries = setting.libraries
        self._installations = installations
        self._setting = setting
        self._diagnostics = diagnostics
        self._unmet: Sequence[str] = ()
        self._readings: workers.Once[Reading] = workers.Once()
        self._sources: workers.Once[Sources] = workers.Once()
        self.has_same_inputs = cache(self._has_same_inputs)
        self._variants = {frozenset[str](): self}

    def for_library(self, soname: str) -> "Headers":
        """Return the headers with only the flags that this library's programs are given."""
        defines = modules.defines_of_others(self._installations[self.primary].files.modules, soname)
        without = frozenset(flag for flag in defines if flag[2:].partition("=")[0] in self.words)
        if without not in self._variants:
            self._variants[without] = self._with(without=without)
        return self._variants[without]

    @property
    def words(self) -> set[str]:
        return self.sources(self.primary).words

    def files(self, arch: str) -> HeaderFiles:
        """Return the files that serve that architecture."""
        primary = self._installations[self.primary].files
        own = self._installations[arch].files if arch in self._installations else primary
        return primary if own is primary else _named_like(own, primary)

    def sources(self, arch: str) -> Sources:
        """Return their text, for which clang is not needed. It is thread-safe."""
        arch, store = self._serving(arch), self._setting.clang.store
        return self._sources.get(arch, lambda: Sources(self.files(arch).names, store))

    def items(self, arch: str, paths: Iterable[str]) -> list[HeaderItem]:
        """Return the macros and declarations in some of them, by real path."""
        names = self.files(arch).names
        return self._setting.clang.items({path: names[path] for path in paths})

    def fetch_dependencies(self) -> None:
        """Do this before any thread starts, since unpacking starts copies of this process."""
        for installation in self._installations.values():
            installation.dependencies()

    def belongs_to(self, header: str, soname: str, arch: str) -> bool:
        """Whether a dependency's header may be that library's. `header` is a path, if it exists."""
        stem = soname_stem(soname).removesuffix("-")
        if stem.removeprefix("lib").lower() in as_included(header).lower():
            return True
        roots = self.on(arch).parser.dependencies
        owner = self._setting.providers.of_header(header, roots) if header[0] == "/" else None
        stems = (soname_stem(os.path.basename(path)) for path in (owner.libraries if owner else ()))
        return stem in (other.removesuffix("-") for other in stems)

    def on(self, arch: str) -> Reading:
        """Return the reading for that architecture. It is thread-safe."""
        return self._readings.get(arch, lambda: self._read(arch))

    def has_read(self, arch: str) -> bool:
        return arch in self._readings

    def on_each(self, arches: Sequence[str]) -> dict[str, Reading]:
        """Return the readings that predict those architectures' symbols."""
        read_together([self._with_symbols], arches)
        return {arch: self._with_symbols.on(arch) for arch in arches}

    @cached_property
    def _with_symbols(self) -> "Headers":
        return self if self._setting.with_symbols else self._with(with_symbols=True)

    def _with(self, **changes: Any) -> "Headers":
        setting = self._setting._replace(**changes)
        return Headers(self._installations, setting, self.options, self._diagnostics)

    def _has_same_inputs(self, new: "Headers", arch: str) -> bool:
        """Whether clang would get the same text, flags and dependencies for the new release."""
        had, has = (
            {symbol for library in side.libraries for symbol in library.exports}
            for side in (self, new)
        )
        # A lost C++ name may show that the library was built with other macros.
        is_built_alike = not any(symbol.startswith("_Z") for symbol in had - has)
        is_readable = not self.files(arch).failures and not new.files(arch).failures
        return is_built_alike and is_readable and self._inputs(arch) == new._inputs(arch)

    def is_same_as(self, new: "Headers", arch: str) -> bool:
        """Whether both would show the same there. It parses for no unbuilt architecture."""
        if self.has_same_inputs(new, arch):
            return True
        read_together([self, new])
        readings = (side.on(side._serving(arch)) for side in (self, new))
        return self._setting.target(arch) == new._setting.target(arch) and are_same(*readings)

    def _serving(self, arch: str) -> str:
        return arch if arch in self._installations else self.primary

    def _inputs(self, arch: str) -> object:
        files, setting = self.files(arch), self._setting
        prints = {files.placeless(p): each for p, each in self.sources(arch).fingerprints.items()}
        given = [m._replace(flags=tuple(map(files.placeless, m.flags))) for m in files.modules]
        needed = {soname for library in setting.libraries for soname in library.needed}
        depends = self._installations[self._serving(arch)].depends
        return setting.target(arch), prints, given, setting.cflags, depends, needed

    def may_declare_export(self, files: Set[str], words: Set[str]) -> bool:
        """Whether these headers, which hold these words and which clang could not read, may."""
        declared, undeclared = self._export_places
        return not declared.isdisjoint(files) or any(map(set(words).issuperset, undeclared))

    @cached_property
    def surface_names(self) -> set[str]:
        """The file names that programs get with the exports' headers. Unread headers count too."""
        primary, declaring = self.on(self.primary), self._export_places[0]
        sources, names = primary.sources, primary.files.names
        paths = {path for path in names if names[path] in declaring} | primary.causes.keys()
        umbrellas = (p for p in sources.including(paths) if ";" not in sources.texts.get(p, ""))
        return set(map(os.path.basename, sources.reach([*paths, *umbrellas])))

    @cached_property
    def _export_places(self) -> tuple[set[str], list[list[str]]]:
        """The files that declare an export, and the words of each export that none declares."""
        exported, parses = self._export_names[1], self.on(self.primary).parses
        keys = [declaration.key for parse in parses for declaration in parse.declarations]
        keys += [record.key for parse in parses for record in parse.records if record.is_defined]
        undeclared = exported - {key.path for key in keys}
        files = {key.header for key in keys if key.path in exported}
        own = (path for path in undeclared if path[0] not in names.STANDARD_NAMESPACES)
        return files, [text.words(" ".join(path).replace(CONVERSION, "")) for path in own]

    def include_name(self, file: str) -> str:
        """The name under which a program includes the file that declares a type or symbol."""
        parser = self.on(self.primary).parser
        return parser.included(parser.files.path_of(file))

    @cached_property
    def declarations(self) -> Declarations:
        probe = cache(lambda header, uses: probing.carried(self.on(self.primary), header, uses))
        return Declarations(self._interface, probe, cache(self.include_name))

    def _interface(self) -> Interface:
        primary = self.on(self.primary)
        inputs = primary.sources.digest, primary.causes, primary.missing
        interface = self._setting.clang.derived(
            partial(interface_of, primary), [primary.parses], "interface", *inputs
        )
        total = len(interface.read) + len(interface.unread)
        count = f"{len(interface.read):,} of {total:,}" if interface.unread else f"{total:,}"
        whose = " of the previous release" if self._setting.is_baseline else ""
        self._diagnostics.note(f"read {count} public header{'' if total == 1 else 's'}{whose}")
        # Where types are compared, the verdict names those that matter.
        if interface.unread and not self._setting.with_types:
            self._warn_about(interface.unread)
        return interface

    def _read(self, arch: str) -> Reading:
        if not targets.has_headers(arch):
            raise SymtoolError(
                f"cannot read headers for {arch} without its C and C++ libraries' headers; "
                f"run: {targets.install_command([arch])}"
            )
        setting, target = self._setting, self._setting.target(arch)
        if arch not in self._installations:
            return self.on(self.primary).repeated_for(target, setting.with_symbols)
        installation = self._installations[arch]
        files, dependencies = self.files(arch), installation.dependencies()
        initial, self._unmet = flags.initial(files, dependencies)
        for name, cause in files.failures.items():
            # A macro in it could decide a layout.
            if setting.with_types:
                self._diagnostics.skip(
                    f"types under the flags of {name}", cause, "let pkgconf read it"
                )
            else:
                self._diagnostics.warn(f"the flags in {name} are not used: {cause}")
        wanted, exported = self._export_names
        options = (*(flag for flag in initial if flag not in setting.without), *setting.cflags)
        parser = Parser(
            setting.clang, files, target, options, wanted, dependencies, setting.with_types
        )
        sonames = {soname for library in setting.libraries for soname in library.needed}
        search = IncludeSearch(installation, sonames, setting.providers)
        return reading.read(parser, self.sources(arch), search, setting.libraries, exported)

    @cached_property
    def _export_names(self) -> tuple[frozenset[str], set[QualifiedName]]:
        demangled = Demangler().learn(self._setting.exports)
        exports = sorted(demangled.get(symbol, symbol) for symbol in self._setting.exports)
        return self._setting.clang.store.kept(partial(_names_in, exports), "exports", exports)

    def _warn_about(self, unread: Mapping[str, Unread]) -> None:
        cause = Counter(unread.values()).most_common(1)[0][0]
        headers = [header for header in unread if unread[header] == cause]
        warning = f"cannot read {some(headers, 1)}: {'; '.join(filter(None, cause))}"
        if self._unmet:
            warning += f"; pkgconf lacks {some(self._unmet, 5)}, which the .pc files require"
        if others := [header for header in unread if unread[header] != cause]:
            warning += f"; for other causes, {some(others, 2)}"
        self._diagnostics.warn(warning)


def read_together(releases: Sequence[Headers], arches: Sequence[str] = ()) -> None:
    """Read these releases on all cores, so that `Headers.on` then answers at once."""
    firsts = [(headers, headers.primary) for headers in releases]
    pairs = list(dict.fromkeys([*firsts, *((h, arch) for arch in arches for h in releases)]))
    if not (pairs := [(headers, arch) for headers, arch in pairs if not headers.has_read(arch)]):
        return
    for headers in releases:
        headers.fetch_dependencies()
    options = releases[0].options
    on_progress = options.progress("Reading headers")
    workers.in_threads(lambda pair: pair[0].on(pair[1]), pairs, options.jobs, on_progress)


def _names_in(exports: Sequence[str]) -> tuple[frozenset[str], set[QualifiedName]]:
    """Return their words, and what each one names."""
    return frozenset(text.words(" ".join(exports))), {names.entity(name).path for name in exports}


def _named_like(files: HeaderFiles, primary: HeaderFiles) -> HeaderFiles:
    """Give a header one name on every architecture, so that its declarations can be matched."""

    def portable(path: str) -> str:
        return re.sub(r"/\w+-\w+-gnu\w*/", "/", path.rpartition("/usr/")[2])

    shared = {portable(path): name for path, name in primary.names.items()}
    renamed = {path: shared.get(portable(path), name) for path, name in files.names.items()}
    is_clear = len(set(renamed.values())) == len(renamed)
    return files._replace(names=renamed) if is_clear else files
