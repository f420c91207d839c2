"""explain: shows the line that covers a symbol, its dependency, and what the builds say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from symtool.model.build import Build, by_architecture
from symtool.model.changes import Category, Change, Declared
from symtool.planning import packages, run
from symtool.planning.inputs import Inputs, gathered
from symtool.project import pairing, served
from symtool.project.options import Builds, File, Options, Path, Paths, Progress
from symtool.project.project import Project
from symtool.reader.lines import format_tags
from symtool.reconciler import dependency
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.classifier import Classifier
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.lookup import Hit, Index
from symtool.results import Result


@dataclass(frozen=True)
class Sighting:
    """What one build exports; `type` is None where it lacks the symbol."""

    build: str
    architecture: str
    is_baseline: bool
    type: str | None = None
    binding: str | None = None
    size: int | None = None


@dataclass(frozen=True)
class Explanation:
    symbol: str
    demangled: str
    soname: str
    file: str
    line: int | None
    text: str | None
    inherited_tags: str
    minver: str | None
    dependency: str | None
    category: Category
    reason: str
    users: tuple[str, ...]
    builds: tuple[Sighting, ...]
    changes: tuple[Change, ...]
    declared: Declared | None = None
    header: str | None = None
    header_line: int | None = None


class Explained(Result):
    """The symbols that `explain` found."""

    def __init__(self, symbols: Sequence[Explanation], result: Result) -> None:
        super().__init__(
            (c for s in symbols for c in s.changes),
            result.warnings,
            result.notes,
            result._assessment,
        )
        self._symbols = tuple(symbols)

    @property
    def symbols(self) -> Sequence[Explanation]:
        return list(self._symbols)


def explain(
    file: File | None,
    symbol: str,
    builds: Builds | None = None,
    *,
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    suite: str | None = None,
    baseline: Builds = (),
    used_by: Paths = (),
    baseline_from_apt: bool = False,
    users_from_apt: bool = False,
    headers: Paths = (),
    baseline_headers: Paths = (),
    cflags: str = "",
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Explained:
    """Return the line that covers a symbol, its dependency, and what the builds say of it."""
    with gathered(Project(Options.of(locals())), needs_builds=False) as inputs:
        return _explain(inputs, symbol)


def _explain(inputs: Inputs, query: str) -> Explained:
    project, rdepends, old = inputs.project, inputs.collector.rdepends, inputs.baselines
    built = [build for group in inputs.packages.values() for build in group]
    templates = [paired.template for build in built if (paired := pairing.pair(build, project))]
    compared = packages.compared(inputs) if templates else run.Run(inputs, ())
    if not templates:
        templates = [file.template for file in served.requested(project)]
        inputs.diagnostics.warn(*(text for template in templates for text in template.warnings()))
    result = run.result(compared)
    arch = project.options.architecture or (built[0].architecture if built else project.host)
    index = Index(list(dict.fromkeys(templates)), [*built, *old], arch)

    @cache
    def classifier(soname: str) -> Classifier:
        """Return a classifier for the symbols of which the comparison said nothing."""
        having = [build for build in built if build.library(soname)]
        evidence = inputs.collector.evidence_of(having) if having else Evidence(rdepends=rdepends)
        return Classifier(soname, by_architecture(having, soname), evidence, index.demangler)

    def explained(hit: Hit) -> Explanation:
        symbol, entry, soname = hit.symbol, hit.entry, hit.section.soname
        demangled = index.demangler(symbol)
        changes = tuple(
            c for c in result.changes if c.soname == soname and symbol in (c.symbol, c.demangled)
        )
        judged = _as_judged(changes[0]) if changes else classifier(soname).judge(symbol)
        importers = rdepends.of(symbol, soname)
        package = project.options.package or project.package_of(hit.template) or "#PACKAGE#"
        is_live = entry is not None and not entry.spec.missing
        return Explanation(
            symbol=symbol,
            demangled=demangled,
            soname=soname,
            file=entry.place.file if entry else hit.template.path,
            line=entry.place.line if entry else None,
            text=str(entry.spec) if entry else None,
            inherited_tags=format_tags(entry.inherited) if entry else "",
            minver=entry.spec.minver if entry else None,
            dependency=dependency.implied(hit.section, [entry], package, arch)
            if entry and is_live
            else None,
            category=judged.category,
            # The other rows say as much.
            reason="" if changes or importers else judged.reason,
            users=importers,
            builds=(*_sightings(hit, index, built, False), *_sightings(hit, index, old, True)),
            changes=changes,
            declared=judged.declared,
            header=judged.header,
            header_line=judged.header_line,
        )

    return Explained(list(map(explained, index.find(query))), result)


def _as_judged(change: Change) -> Judgement:
    place = change.declared, change.header, change.header_line
    return Judgement(change.category, change.category_reason, "", "", *place)


def _sightings(hit: Hit, index: Index, builds: Sequence[Build], is_old: bool) -> list[Sighting]:
    sightings = []
    for build in builds:
        if library := build.library(hit.section.soname):
            export = library.exports.get(hit.symbol)
            if not export and hit.entry and hit.entry.kind == "c++":
                named = (s for s in library.exports if index.demangler(s) == hit.symbol)
                export = library.exports.get(next(named, ""))
            sightings.append(Sighting(build.origin, build.architecture, is_old, *(export or ())))
    return sightings
