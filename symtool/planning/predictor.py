"""Reads a package's headers for the architectures that were not built."""

from collections.abc import Mapping, Sequence

from symtool.evidence.headers import HeaderReader
from symtool.evidence.readings import Headers
from symtool.model import distribution
from symtool.model.diagnostics import Diagnostics
from symtool.model.prediction import Portability, Prediction, TargetHeaders
from symtool.project.project import Project
from symtool.reconciler.prediction.target_headers import target_headers
from symtool.reconciler.proposals.comparison import Comparison
from symtool.scanner.headers import portability, targets
from symtool.system.errors import SymtoolError


def unbuilt_architectures(
    project: Project, package: str, built: Sequence[str], diagnostics: Diagnostics
) -> list[str]:
    """Return the architectures to read the headers for. An unknown suite gets none."""
    named = project.settings(package).targets
    if project.distribution != distribution.UNKNOWN:
        return targets.choose(named, _released(project, package), built, diagnostics)
    if set(named or _released(project, package)).difference(built):
        reason, remedy = why_unknown(project)
        if not project.is_for_upload:
            raise SymtoolError(f"cannot predict: {reason}; {remedy}")
        diagnostics.skip("the other architectures", reason, remedy)
    return []


def why_unknown(project: Project) -> tuple[str, str]:
    """The reason that the suite's rules are not known, and the remedy."""
    reason = f"it is not known how packages are built for {project.suite}"
    if not distribution.has_data():
        return reason, "install the package distro-info-data"
    if project.is_for_upload:
        return reason, "list in apt's sources the one Debian or Ubuntu release that it is based on"
    return reason, "name the Debian or Ubuntu release that it is based on with --suite"


def _released(project: Project, package: str) -> set[str]:
    return {*project.source.released_architectures} & {*project.architectures_of(package)}


class Predictor:
    def __init__(self, project: Project, headers: HeaderReader, diagnostics: Diagnostics) -> None:
        self._project = project
        self._headers = headers
        self._diagnostics = diagnostics
        # Packages of one source share their headers.
        self._portability: dict[Headers, Portability] = {}

    def predict(self, comparison: Comparison) -> Prediction:
        package = comparison.release.package
        builds = [pairing.build for pairing in comparison.matching.pairings]
        built = [build.architecture for build in builds if build.lists_exports]
        if not built and self._project.options.predict:
            raise SymtoolError(
                f"cannot predict {package} from logs, which list no exports; give a build too"
            )
        targets = self._targets(package, [build.architecture for build in builds]) if built else []
        if not targets or not comparison.matching.views:
            return Prediction()
        headers = self._headers.of_builds(builds)
        note = f"predicted {package} for {' '.join(targets)}"
        self._diagnostics.note(note if headers else f"{note}, from its names alone")
        if headers is None:
            return Prediction(tuple(targets))
        readings = headers.on_each([*built, *targets])
        parsed = {arch: target_headers(reading) for arch, reading in readings.items()}
        self._report_errors(package, parsed, built)
        if headers not in self._portability:
            self._portability[headers] = portability.examine(
                readings[built[0]], readings[targets[0]]
            )
        return Prediction(tuple(targets), parsed, self._portability[headers])

    def _targets(self, package: str, given: Sequence[str]) -> list[str]:
        project, named = self._project, self._project.settings(package).targets
        released = _released(project, package)
        chosen = unbuilt_architectures(project, package, given, self._diagnostics)
        if project.is_for_upload:
            return chosen
        # With no verdict to name what was left out, the exit status has to tell.
        left_out = sorted(set(named or released) - {*given, *chosen})
        lacking = list(filter(targets.can_have_headers, left_out))
        if lacking and (named or not chosen):
            raise SymtoolError(
                f"cannot predict: the C and C++ libraries' headers for {' '.join(lacking)} are not "
                "installed; choose others with --target, or run: "
                + targets.install_command(lacking)
            )
        if left_out and named:
            raise SymtoolError(f"cannot predict {left_out[0]}: this system's toolchain predates it")
        if too_new := " ".join(arch for arch in left_out if arch not in lacking):
            self._diagnostics.warn(
                f"{too_new} was not predicted: this system's toolchain predates it"
            )
        self._diagnostics.is_complete &= not lacking
        return chosen

    def _report_errors(
        self, package: str, parsed: Mapping[str, TargetHeaders], built: Sequence[str]
    ) -> None:
        known = {error for arch in built for error in parsed[arch].errors}
        new = {}
        for arch, headers in parsed.items():
            if headers.has_failed and arch not in built:
                remedy = "give a build for it, or leave it out with --target"
                self._diagnostics.skip(
                    f"symbols of {package} on {arch}", min(headers.errors), remedy
                )
                self._diagnostics.is_complete = False
            elif errors := headers.errors.keys() - known:
                new[arch] = min(errors)
        if new:
            self._diagnostics.warn(
                f"the headers have errors on {' '.join(new)}, so less was predicted there: "
                f"{min(new.values())}"
            )
