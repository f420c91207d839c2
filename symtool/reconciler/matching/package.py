"""One package's builds, each matched against its template once."""

from collections.abc import Sequence

from symtool.cxx.demangle import Demangler
from symtool.reader.template import Section
from symtool.reconciler.matching.view import Pairing, View, views_of


class Matching:
    """The matches of one package's builds. They decide what costly evidence is gathered."""

    def __init__(self, pairings: Sequence[Pairing]) -> None:
        self.pairings = sorted(pairings, key=lambda pairing: pairing.build.architecture)
        self.demangler = Demangler()
        # By SONAME, one for each architecture.
        self.views: dict[str, list[View]] = {}
        # The sections whose library is gone, each with the builds that lack it.
        self.lost: dict[Section, list[Pairing]] = {}
        for pairing in self.pairings:
            by_soname, lost_sonames = views_of(pairing, self.demangler)
            for soname, view in by_soname.items():
                self.views.setdefault(soname, []).append(view)
            for soname in sorted(lost_sonames):
                self.lost.setdefault(pairing.template.sections[soname], []).append(pairing)

    @property
    def lost_sonames(self) -> set[str]:
        return {section.soname for section in self.lost}

    @property
    def has_differences(self) -> bool:
        """Whether some symbol is new, lost, or present where its line says otherwise."""
        views = (view for of_soname in self.views.values() for view in of_soname)
        return any(view.new or view.lost or view.unexpected or view.misspelled for view in views)
