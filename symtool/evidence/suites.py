"""Tells from Release files which of apt's sources make up a suite, and which are missing."""

from collections.abc import Sequence
from typing import NamedTuple

from symtool.model import distribution
from symtool.model.distribution import UNKNOWN, split_suite

# Everybody who runs a release has these pockets.
_POCKETS = ("", "security", "updates")


class PackageIndex(NamedTuple):
    """One Packages file. The fields are those of `apt-get indextargets`."""

    # "" where apt has no such file: it is empty, or could not be fetched.
    filename: str
    repo_uri: str
    base_uri: str
    component: str
    # As the sources list has it. The rest is from the archive's Release file.
    release: str
    suite: str
    codename: str
    origin: str
    version: str

    @property
    def is_flat(self) -> bool:
        return not self.component

    @property
    def bases(self) -> set[str]:
        """The names of the suite that it is, or is a pocket of."""
        return {base for base, _ in self._names}

    @property
    def pocket(self) -> str:
        # Ubuntu's codenames leave it out.
        return max((pocket for _, pocket in self._names), key=len, default="")

    @property
    def distribution(self) -> str:
        """Return the distribution that it belongs to.

        The codename comes first, since what "stable" stands for changes.
        """
        if self.is_flat:
            return UNKNOWN
        is_official = self.origin in ("Debian", "Ubuntu")
        if is_official and self.version and not self.pocket:
            return distribution.of_release(self.origin, self.version)
        # Anybody's repository may call itself "stable".
        named = distribution.of_codename(split_suite(self.codename or self.release)[0])
        is_newer_than_data = named == UNKNOWN and is_official and not self.pocket
        return distribution.of_release(self.origin, "") if is_newer_than_data else named

    @property
    def _names(self) -> list[tuple[str, str]]:
        return [split_suite(name) for name in (self.release, self.suite, self.codename) if name]


class Suite:
    def __init__(self, name: str, sources: Sequence[PackageIndex]) -> None:
        """`sources` are all that apt's sources list, fetched or not. `name` may be ""."""
        self.name = name
        self.base, self.pocket = split_suite(name)
        self._sources = [index for index in sources if not index.is_flat]
        self._aliases = {self.base}.union(*(i.bases for i in self._sources if self.base in i.bases))
        # backports-sloppy adds to backports.
        self._pockets = {*_POCKETS, self.pocket, self.pocket.removesuffix("-sloppy")}
        self._own = list(filter(self.has, self._sources))
        # Whether the sources list this very pocket, and apt has something of the suite.
        self.is_present = any(i.pocket == self.pocket for i in self._own) and any(
            i.filename for i in self._own
        )

    def has(self, index: PackageIndex) -> bool:
        """Whether those who run the suite have it. Those who run experimental have unstable."""
        # With no Release file, a pocket has only the name that the sources list gives it.
        names = self._aliases if index.pocket and not index.filename else {self.base}
        return index.pocket in self._pockets and not names.isdisjoint(index.bases)

    def takes_in(self, suite: str) -> bool:
        """Whether an upload to that suite reaches those who run this one."""
        base, pocket = split_suite(suite)
        return base in self._aliases and pocket in {*self._pockets, "proposed", "proposed-updates"}

    @property
    def distribution(self) -> str:
        """Return the distribution that it belongs to.

        Its Release files or its name decide. For a private repository, the other sources do.
        """
        of_own, of_all = (
            {index.distribution for index in indexes} - {UNKNOWN}
            for indexes in (self._own, self._sources)
        )
        named = {distribution.of_suite(self.name)} - {UNKNOWN}
        chosen = of_own or named or (of_all if self.is_present else set())
        return chosen.pop() if len(chosen) == 1 else UNKNOWN

    def lacking(self, section: str, *pockets: str) -> list[str]:
        """The lines that apt's sources need, to offer that section's packages in these pockets."""
        components = [section.rpartition("/")[0] or "main"]
        if any(index.origin == "Ubuntu" for index in self._own):
            # In Ubuntu, a package's Section does not name its component.
            components.append("universe")
        lines = []
        for pocket in dict.fromkeys(pockets):
            listed = {
                index.component.rpartition("/")[2]
                for index in self._sources
                if index.pocket == pocket and not self._aliases.isdisjoint(index.bases)
            }
            # An archive need not call its components as Debian does.
            wanted = [c for c in components if c not in listed and (c != "main" or not listed)]
            if wanted:
                lines.append(f"deb {self._mirror(pocket)} {self._named(pocket)} {' '.join(wanted)}")
        return lines

    @property
    def needed_pockets(self) -> list[str]:
        """The pockets that must have been searched before a package counts as new."""
        return [self.pocket, ""] if distribution.of_suite(self.name) != UNKNOWN else [self.pocket]

    def pockets_for(self, suite: str) -> list[str]:
        """The pockets that an upload to that suite may be in."""
        if not self.takes_in(suite):
            return []
        pocket, name = split_suite(suite)[1], self.distribution
        if pocket or name in (UNKNOWN, distribution.SID):
            return [pocket]
        proposed = "proposed" if name.startswith("ubuntu") else "proposed-updates"
        return [*_POCKETS, proposed]

    @property
    def others(self) -> list[str]:
        """The releases that the sources have instead."""
        plain = (i for i in self._sources if i.filename and not i.pocket and not self.has(i))
        return sorted({i.release for i in plain if distribution.of_suite(i.release) != UNKNOWN})

    def _named(self, pocket: str) -> str:
        if pocket == self.pocket:
            return self.name
        return f"{self.base}-{pocket}" if pocket else self.base

    def _mirror(self, pocket: str) -> str:
        known = [i for i in self._sources if i.filename and i.distribution != UNKNOWN]
        ordinary = (i for i in (*self._own, *known, *self._sources) if i.pocket != "security")
        index = next(ordinary, None)
        address = index.repo_uri.rstrip("/") if index else "MIRROR"
        is_apart = pocket == "security" and index and index.origin == "Debian"
        return f"{address}-security" if is_apart else address
