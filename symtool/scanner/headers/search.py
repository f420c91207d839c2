"""Finds the directory for an #include that clang could not resolve."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from symtool.scanner.headers import flags
from symtool.scanner.headers.files import HeaderFiles
from symtool.scanner.headers.providers import Providers


class Installation(NamedTuple):
    """What a programmer would have installed on one architecture."""

    files: HeaderFiles
    # The names of the packages that those with the headers depend on.
    depends: frozenset[str] = frozenset()
    # Fetches those packages, and returns folders that stand for /.
    dependencies: Callable[[], tuple[str, ...]] = tuple
    # Fetches the same for what the libraries link to, which a -dev package often fails to name.
    linked: Callable[[], Sequence[str]] = tuple


class IncludeSearch:
    def __init__(
        self, installation: Installation, sonames: Collection[str], providers: Providers
    ) -> None:
        """`sonames` are what the libraries link to."""
        self._own = defaultdict(list)
        for path in installation.files.names:
            self._own[os.path.basename(path)].append(path)
        self._installation = installation
        self._sonames = sonames
        self._linked = cache(installation.linked)
        self._providers = providers
        self.flags_for = cache(self._flags_for)

    def holder(self, include: str) -> str:
        """The one installed directory that has it, whether or not it would be taken; or ""."""
        return "".join(_only_nearest(self._providers.holders("", include)))

    def _flags_for(self, include: str) -> list[str]:
        """Return the flags that let clang find the header.

        None of them can hide a system header.
        """
        directories = (
            sorted(self._in_own(include), key=lambda path: (len(path), path))[:1]
            or self._in_fetched(self._installation.dependencies(), include)
            or _only_nearest(self._installed(include))
            or self._in_linked(include)
        )
        return [f"-idirafter{directory}" for directory in directories]

    def _in_own(self, include: str) -> Iterator[str]:
        namesakes = self._own.get(os.path.basename(include), ())
        if exact := [path for path in namesakes if path.endswith(f"/{include}")]:
            yield from (path.removesuffix(f"/{include}") for path in exact)
        else:
            # A name with ".." in it, or one that leads through a link.
            own = self._installation.files.names
            yield from (f for f in self._own_folders if os.path.realpath(f"{f}/{include}") in own)

    def _in_fetched(self, roots: Sequence[str], include: str) -> list[str]:
        """Return the header's directory in the most direct dependency that offers it."""
        for root in roots:
            holders = self._providers.holders(root, include)
            if offered := [d for d in holders if self._providers.fetched(root).offers(d, include)]:
                return _only_nearest(root + directory for directory in offered)
        return []

    def _in_linked(self, include: str) -> list[str]:
        standard = flags.standard_directories(self._linked())
        if any(os.path.isfile(d + os.path.normpath(f"/{include}")) for d in standard):
            return standard
        holders = self._in_fetched(self._linked(), include)
        return [*holders, *standard] if holders else []

    def _installed(self, include: str) -> Iterator[str]:
        """Yield the header's directories in the installed packages that this library uses."""
        for directory, package in self._providers.owners(include).items():
            provider = self._providers.installed(package)
            is_named = package.partition(":")[0] in self._installation.depends
            is_used = is_named or not provider.libraries or provider.is_linked(self._sonames)
            if is_used and provider.offers(directory, include):
                yield directory

    @cached_property
    def _own_folders(self) -> set[str]:
        return {os.path.dirname(path) for paths in self._own.values() for path in paths}


def _only_nearest(holders: Iterable[str]) -> list[str]:
    """The one that is least deep, or none where two could be meant."""
    depths = {os.path.realpath(directory): directory.count("/") for directory in holders}
    nearest = [directory for directory in depths if depths[directory] == min(depths.values())]
    return nearest if len(nearest) == 1 else []
