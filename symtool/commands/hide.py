"""hide: writes a linker version script that exports only what other programs can need."""

import dataclasses
from dataclasses import dataclass

from symtool.model.build import by_architecture
from symtool.planning.inputs import gathered, scanned_builds
from symtool.project import grouping
from symtool.project.options import Builds, Options, Path, Paths, Progress
from symtool.project.project import Project
from symtool.reconciler.evidence import ReverseDependencies
from symtool.reconciler.interface.script import ScriptPlan
from symtool.scanner import inputs
from symtool.system.errors import SymtoolError
from symtool.system.text import counted
from symtool.writer.version_script import format_script


@dataclass(frozen=True)
class VersionScript:
    soname: str
    package: str
    text: str
    # How many symbols the library exports now, and those of them that the script hides.
    exports: int
    hidden: tuple[str, ...]


@dataclass(frozen=True)
class Hiding:
    """A version script for each library."""

    scripts: tuple[VersionScript, ...]
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if len(self.scripts) > 1:
            sonames = " ".join(script.soname for script in self.scripts)
            raise SymtoolError(f"a script serves one library; choose with --soname from {sonames}")
        return self.scripts[0].text

    @property
    def summary(self) -> list[str]:
        lines = [
            f"{s.soname}: the script hides {len(s.hidden):,} of {counted(s.exports, 'export')}, "
            f"and keeps {s.exports - len(s.hidden):,}."
            for s in self.scripts
        ]
        if any(script.hidden for script in self.scripts):
            lines.append(
                "Hiding a released symbol is a removal. Give its reverse dependencies with "
                "--used-by to keep what they import. Then build with the script, and run "
                "'symtool update --accept-removals'."
            )
        return lines


def hide(
    builds: Builds | None = None,
    *,
    package: str | None = None,
    soname: str | None = None,
    used_by: Paths = (),
    headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Hiding:
    """Return, for each library, a linker version script that exports only its interface."""
    project, scanned = scanned_builds(Options.of(locals(), require_headers=True), are_needed=True)
    for build in scanned:
        build.require_exports()
    # The package's own programs and libraries import symbols too.
    paths = dict.fromkeys([*(build.origin for build in scanned), *project.source.trees()])
    importers = [importer for path in paths for importer, _ in inputs.read_importers(path)]
    scripts = []
    with gathered(Project(dataclasses.replace(project.options, builds=scanned))) as given:
        given.diagnostics.note(*project.notes)
        rdepends = ReverseDependencies(
            [*given.collector.rdepends.importers, *importers], given.collector.rdepends.libraries
        )
        for name, built in given.packages.items():
            built = grouping.one_per_architecture(built)
            public = {lib.soname for build in built for lib in build.libraries if lib.public}
            for chosen in sorted(public & {soname} if soname else public):
                evidence = dataclasses.replace(
                    given.collector.evidence_of(built), rdepends=rdepends
                )
                plan = ScriptPlan(chosen, by_architecture(built, chosen), evidence)
                text, hidden = format_script(chosen, plan.nodes), tuple(plan.hidden)
                scripts.append(VersionScript(chosen, name, text, len(plan.exports), hidden))
                given.diagnostics.warn(*plan.warnings)
    if not scripts:
        raise SymtoolError(f"no public library {soname or 'found'} in the builds")
    warnings, notes = (
        dict.fromkeys(t) for t in (given.diagnostics.warnings, given.diagnostics.notes)
    )
    return Hiding(tuple(scripts), tuple(warnings), tuple(notes))
