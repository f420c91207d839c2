"""explain: the line that covers a symbol, its dependency, and what the evidence says."""

from collections.abc import Sequence
from dataclasses import dataclass

from symtool.commands import compare
from symtool.evidence.collector import EvidenceCollector
from symtool.model.build import Build
from symtool.model.changes import Category, Change, Declared
from symtool.project import grouping, pairing, served
from symtool.project.request import Request
from symtool.reader.lines import format_tags
from symtool.reconciler import dependency
from symtool.reconciler.evidence import Evidence, Users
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


def explain(
    request: Request,
    query: str,
    builds: Sequence[Build],
    baselines: Sequence[Build],
    users: Users,
) -> tuple[list[Explanation], Result]:
    own = [build for group in grouping.by_package(builds, request).values() for build in group]
    templates = [paired.template for build in own if (paired := pairing.pair(build, request))]
    if templates:
        result = compare.reconcile(request, builds, baselines, users)
        found = Result(result.changes, result.warnings)
    else:
        templates = [one.template for one in served.requested(request)]
        found = Result((), [warning for template in templates for warning in template.warnings()])
    old = [grouping.with_architecture(build, request) for build in baselines]
    arch = request.architecture or (own[0].architecture if own else request.host)
    index = Index(list(dict.fromkeys(templates)), [*own, *old], arch)

    def judge(hit: Hit) -> Judgement:
        """For a symbol that the comparison had nothing to say about."""
        soname = hit.section.soname
        if soname not in classifiers:
            having = [build for build in own if build.library(soname)]
            libraries = {build.architecture: build.library(soname) for build in having}
            evidence = collector.evidence_of(having) if having else Evidence(users=users)
            classifiers[soname] = Classifier(soname, libraries, evidence, index.demangler)
        return classifiers[soname].judge(hit.symbol)

    def explained(hit: Hit) -> Explanation:
        symbol, entry, soname = hit.symbol, hit.entry, hit.section.soname
        demangled = index.demangler(symbol)
        changes = tuple(
            c for c in found.changes if c.soname == soname and symbol in (c.symbol, c.demangled)
        )
        judged = _as_judged(changes[0]) if changes else judge(hit)
        importers = users.of(symbol, soname)
        package = request.package or request.package_of(hit.template) or "#PACKAGE#"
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
            builds=(*_sightings(hit, index, own, False), *_sightings(hit, index, old, True)),
            changes=changes,
            declared=judged.declared,
            header=judged.header,
            header_line=judged.header_line,
        )

    classifiers: dict[str, Classifier] = {}
    with EvidenceCollector(request, builds, baselines, users) as collector:
        explanations = list(map(explained, index.find(query)))
        warnings = dict.fromkeys([*found.warnings, *collector.gaps()])
        return explanations, Result(found.changes, list(warnings), collector.notes)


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
