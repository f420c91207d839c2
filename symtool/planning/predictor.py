"""Works out, from the public headers, what a package exports on other architectures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from symtool.evidence.headers import HeaderReader
from symtool.model import architecture
from symtool.model.diagnostics import Diagnostics
from symtool.model.prediction import Prediction
from symtool.project.project import Project
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.proposals.comparison import Comparison
from symtool.system.errors import SymtoolError

if TYPE_CHECKING:
    from symtool.evidence.headers import Headers
    from symtool.reconciler.prediction.target_headers import TargetHeaders


class Predictor:
    def __init__(self, project: Project, headers: HeaderReader, diagnostics: Diagnostics) -> None:
        self._project = project
        self._headers = headers
        self._diagnostics = diagnostics
        self._on_progress = project.options.progress("Predicting")
        # Packages of one source share their headers.
        self._parsed: dict[tuple[int, object], TargetHeaders] = {}

    def predict(self, comparison: Comparison) -> Prediction:
        from symtool.reconciler.prediction.target_names import TargetNames
        from symtool.scanner.headers.targets import can_have_headers

        package, matching = comparison.release.package, comparison.matching
        builds = [pairing.build for pairing in matching.pairings]
        built = [build.architecture for build in builds if build.lists_exports]
        if not built and self._project.options.predict:
            raise SymtoolError(
                f"cannot predict {package} from logs, which list no exports; give a build too"
            )
        wanted = self._targets(package, [build.architecture for build in builds]) if built else []
        too_new = [arch for arch in wanted if not can_have_headers(arch)]
        if too_new and self._project.settings(package).targets:
            raise SymtoolError(f"cannot predict {too_new[0]}: this system's toolchain predates it")
        for arch in too_new:
            self._diagnostics.warn(f"{arch} was not predicted: this system's toolchain predates it")
        wanted = [arch for arch in wanted if arch not in too_new]
        if not wanted or not matching.views:
            return Prediction()
        headers = self._headers.of_builds(builds)
        assert headers, "a prediction needs them, so their absence was an error"
        targets, gaps = self._installed(package, built, wanted)
        parsed = self._parse(headers, [*built, *targets], package)
        names = TargetNames(headers.declarations.interface, parsed, targets, matching.demangler)
        predicted = {}
        for soname, views in matching.views.items():
            if libraries := {view.arch: view.library for view in views if view.library}:
                classifier = Classifier(soname, libraries, comparison.evidence, matching.demangler)
                predicted[soname] = names.of(libraries, classifier.judge)
        failed = [arch for arch in targets if parsed[arch].has_failed]
        gaps += [f"{arch} was not predicted: {min(parsed[arch].errors)}" for arch in failed]
        self._diagnostics.note(f"predicted {package} for {' '.join(targets)}")
        new_errors = _new_errors(parsed, built, [a for a in targets if a not in failed])
        self._diagnostics.warn(*gaps, *new_errors)
        self._diagnostics.is_complete &= not gaps
        return Prediction(tuple(targets), predicted)

    def _targets(self, package: str, given: Sequence[str]) -> list[str]:
        project = self._project
        named = project.settings(package).targets
        for arch in named:
            if not architecture.traits(architecture.checked(arch)):
                raise SymtoolError(f"cannot predict '{arch}': dpkg knows no such architecture")
        released = {*project.source.released_architectures} & {*project.architectures_of(package)}
        return sorted(set(named or released) - set(given))

    def _installed(
        self, package: str, built: Sequence[str], wanted: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """The targets whose C and C++ library headers are here, and a warning about the rest."""
        from symtool.scanner.headers import targets

        lacking = [arch for arch in sorted({*built, *wanted}) if not targets.has_headers(arch)]
        if not lacking:
            return list(wanted), []
        cause = f"the C and C++ libraries' headers for {' '.join(lacking)} are not installed"
        remedy = f"choose others with --target, or run: {targets.install_command(lacking)}"
        rest = [arch for arch in wanted if arch not in lacking]
        if not rest or self._project.settings(package).targets or set(built) & set(lacking):
            raise SymtoolError(f"cannot predict: {cause}; {remedy}")
        return rest, [f"not all was predicted: {cause}; {remedy}"]

    def _parse(
        self, headers: "Headers", arches: Sequence[str], package: str
    ) -> Mapping[str, "TargetHeaders"]:
        from concurrent.futures import ThreadPoolExecutor

        from symtool.reconciler.prediction.target_headers import TargetHeaders
        from symtool.scanner.headers import targets

        def parse(arch: str) -> TargetHeaders:
            source = self._project.source
            target = targets.target(arch, source.distribution, package, source.rules)
            key = (id(headers), target)
            if key not in self._parsed:
                parses = headers.header_set.parse_for(target)
                self._parsed[key] = TargetHeaders(parses, bool(target.widths.off_t))
            return self._parsed[key]

        parsed = {}
        with ThreadPoolExecutor(self._project.options.jobs) as pool:
            for arch, found in zip(arches, pool.map(parse, arches), strict=True):
                parsed[arch] = found
                if self._on_progress:
                    self._on_progress(len(parsed), len(arches))
        return parsed


def _new_errors(
    parsed: Mapping[str, "TargetHeaders"], built: Sequence[str], targets: Sequence[str]
) -> list[str]:
    known = set().union(*(parsed[arch].errors for arch in built))
    new = {arch: errors for arch in targets if (errors := parsed[arch].errors - known)}
    if not new:
        return []
    return [
        f"the headers have errors on {' '.join(new)}, so less was predicted there: "
        f"{min(min(errors) for errors in new.values())}"
    ]
