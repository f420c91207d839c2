"""Collects each package's comparison, and what is worth saying beside them."""

import dataclasses
from collections.abc import Collection, Sequence

from symtool.evidence.collector import EvidenceCollector
from symtool.evidence.prediction import Predictor
from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import Change
from symtool.model.names import conventional_development_package
from symtool.planning.passes import Compared
from symtool.planning.reconciliation import Reconciliation
from symtool.project import pairing
from symtool.project.request import Request
from symtool.reader.template import Template
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Release
from symtool.results import Result
from symtool.system.errors import located

NO_LIBRARY = "no public shared library found in the builds"


class Comparisons:
    def __init__(self, request: Request, collector: EvidenceCollector) -> None:
        self.request = request
        self.collector = collector
        self.compared: list[Compared] = []
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self._predictor = Predictor(request, collector, request.progress("Predicting"))

    def add(self, release: Release, matching: Matching, evidence: Evidence) -> None:
        templates = list(dict.fromkeys(paired.template for paired in matching.pairings))
        self.warnings += [warning for template in templates for warning in template.warnings()]
        fields = (s.fields for template in templates for s in template.sections.values())
        if named := next(filter(None, (f.get("Build-Depends-Package") for f in fields)), None):
            release = dataclasses.replace(release, development_package=named)
        comparison = Comparison(release, matching, evidence)
        prediction = None
        if self.request.settings(release.package).predict:
            prediction = self._predictor.predict(comparison)
            self.warnings += prediction.warnings
            self.notes += prediction.notes
        self.compared.append(Compared(comparison, prediction))
        self._note_gaps(release.package, matching, templates)

    def start_file(self, release: Release, builds: Sequence[Build], dev: str | None = None) -> None:
        template = pairing.blank(release.package, self.request)
        if not (dev := dev or release.development_package):
            dev = conventional_development_package(release.package)
            self.warnings.append(located(f"Build-Depends-Package is a guess: {dev}", template.path))
        matching = Matching([Pairing(build, template) for build in builds])
        release = dataclasses.replace(release, development_package=dev)
        self.add(release, matching, self.collector.evidence_for(matching))

    def note_unbuilt(self, built: Collection[str]) -> None:
        """Say which of the source package's other files no build speaks for."""
        request, packages = self.request, self.request.source.packages
        if request.file is None and not request.package and not packages.keys().isdisjoint(built):
            others = (p for p in packages.values() if p.name not in built)
            names = [p.name for p in others if request.file_for(p.name, request.host)]
            self.notes += [f"{' '.join(names)}: not given, so not checked"] if names else []

    def aside(self) -> Result:
        warnings = [*self.warnings, *self.collector.gaps()]
        return Result(self.changes, warnings, [*self.notes, *self.collector.notes])

    def reconciliation(self, is_complete: bool = True) -> Reconciliation:
        return Reconciliation(self.request, self.compared, self.aside(), is_complete)

    def _note_gaps(self, package: str, matching: Matching, templates: Sequence[Template]) -> None:
        builds = [paired.build for paired in matching.pairings]
        if any(build.kind == "library" for build in builds):
            listed = {soname for template in templates for soname in template.sections}
            if unseen := listed - matching.views.keys() - matching.lost_sonames:
                self.notes.append(f"{' '.join(sorted(unseen))}: not given, so not checked")
        if len({version.without_revision(build.version) for build in builds if build.version}) > 1:
            self.warnings.append(f"the builds of {package} are of different upstream versions")
