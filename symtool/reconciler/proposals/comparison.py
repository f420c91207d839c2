"""The maintainer's reading of the observations: what changed, and how the file should follow."""

from copy import copy
from dataclasses import replace

from symtool.model import time64
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION, Change, UpdateOptions
from symtool.model.prediction import Prediction
from symtool.reader.document import Document
from symtool.reader.entry import above_version
from symtool.reconciler.evidence import Evidence
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.proposals import (
    additions,
    baseline,
    counterparts,
    history,
    libraries,
    marking,
    nodes,
    spelling,
    unlisted,
)
from symtool.reconciler.proposals.context import Context, Proposals, Release
from symtool.reconciler.proposals.entries import EntryProposal
from symtool.reconciler.proposals.gathering import gather
from symtool.system.errors import located
from symtool.system.text import counted, excerpt


class Comparison:
    """One package's builds against its templates, with the evidence. Proposals follow from it."""

    def __init__(self, release: Release, matching: Matching, evidence: Evidence) -> None:
        if previous := [old.package for old in evidence.baselines.values() if old.package]:
            # The previous release's name is surer than the changelog.
            is_renamed = all(time64.is_rename(old, release.package) for old in previous)
            release = replace(release, is_renamed_for_time64=is_renamed)
        self.release = release
        self.matching = matching
        self.evidence = evidence
        self._judgements: dict[str, dict[str, Judgement]] = {}
        self.prediction: Prediction | None = None

    def with_evidence(self, evidence: Evidence) -> "Comparison":
        """Return a copy that has more evidence.

        The judgements are kept, so the headers and the baselines must be the same.
        """
        if evidence is self.evidence:
            return self
        other = copy(self)
        other.evidence = evidence
        return other

    @property
    def builds(self) -> list[Build]:
        return [pairing.build for pairing in self.matching.pairings]

    @property
    def has_file(self) -> bool:
        return any(pairing.template.path for pairing in self.matching.pairings)

    @property
    def has_new_private_symbol(self) -> bool:
        """Whether a new symbol is private, among those that `propose` has judged so far."""
        new = ((s, new) for s, views in self.matching.views.items() for v in views for new in v.new)
        judged = (self._judgements.get(soname, {}).get(symbol) for soname, symbol in new)
        return any(judgement and judgement.declared == "private" for judgement in judged)

    @property
    def successors(self) -> dict[str, str]:
        """Return each SONAME in the file that the builds have replaced by another."""
        added = [soname for soname, views in self.matching.views.items() if not views[0].section]
        return libraries.successors(sorted(self.matching.lost_sonames), added)

    def propose(self, options: UpdateOptions) -> Proposals:
        proposals = Proposals()
        successors = self.successors
        for section, losers in self.matching.lost.items():
            keepers = [
                v for v in self.matching.views.get(section.soname, ()) if v.section is section
            ]
            successor = successors.get(section.soname)
            part = Proposals()
            libraries.propose_removal(
                part,
                self.release,
                options.for_library(section.soname),
                section,
                losers,
                keepers,
                successor,
            )
            self._include(proposals, part, section.soname)
        predecessors = {new: old for old, new in successors.items()}
        for soname, views in sorted(self.matching.views.items()):
            new, is_edited = [view for view in views if view.section is None], self.has_file
            replaces = predecessors.get(soname)
            if new and (is_edited or not any(self.evidence.baseline(v.arch, soname) for v in new)):
                proposals.changes.append(libraries.added(self.release, soname, new, replaces))
            if new and (replaces or soname in self.release.moves):
                views, is_edited = new, False
            for template in dict.fromkeys(view.template for view in new) if is_edited else ():
                proposals.edits.sections.append(
                    (template, libraries.preamble(soname, self.release))
                )
                proposals.warnings += self._not_everywhere(soname, template.root)
            context = Context(
                soname,
                views,
                self.release,
                self.evidence,
                options.for_library(soname),
                self.matching.demangler,
                Proposals(),
                self._judgements.setdefault(soname, {}),
            )
            _propose(context, is_edited)
            if not self.has_file:
                unlisted.propose_additions(context)
            self._include(proposals, context.proposals, soname)
        proposals.changes = libraries.with_abandoned(
            proposals.changes, self.release, self.builds, self.evidence.baselines, self.has_file
        )
        return proposals

    def _not_everywhere(self, soname: str, root: Document) -> list[str]:
        served = {
            p.build.architecture for p in self.matching.pairings if root in p.template.documents
        }
        lacking = " ".join(sorted(served - {view.arch for view in self.matching.views[soname]}))
        message = f"{soname} is not built on {lacking}, where dpkg-gensymbols -c3 will miss it"
        return [located(message, root.path)] if lacking else []

    def _include(self, proposals: Proposals, part: Proposals, soname: str) -> None:
        # One id stands for all that the library has lost.
        losses, others = list[Change](), list[Change]()
        for change in counterparts.link(part.changes):
            is_loss = change.kind == "removed" and change.blocked
            (losses if is_loss and (change.was_released or not change.file) else others).append(
                change
            )
        proposals.changes += others + (
            losses and libraries.identified(losses, self.release, others)
        )
        proposals.edits.include(part.edits, (self.release.package, soname))
        proposals.warnings += part.warnings


def _propose(context: Context, is_edited: bool) -> None:
    """Propose one library's changes. If `is_edited`, its lines are brought up to the builds."""
    if is_edited:
        spelling.propose(context)
        gathered = nodes.propose(context, gather(context))
        for item in gathered:
            if item.entry:
                EntryProposal(context, item, item.entry).propose()
        additions.propose(context, [item for item in gathered if not item.entry])
        if context.options.mark_existing:
            marking.propose(context, {item.entry for item in gathered})
    if context.evidence.baselines or context.evidence.rdepends.importers:
        unlisted.propose(context)
        baseline.propose(context)
    if context.release.runs and is_edited:
        history.propose(context)
    else:
        _warn_about_future_versions(context)


def _warn_about_future_versions(context: Context) -> None:
    """Warn of minimum versions above this release's.

    dpkg lowers these in silence, which ships a dependency that the file does not ask for.
    """
    current = context.release.version
    if current == UNKNOWN_VERSION:
        return
    for section in context.sections:
        if ahead := above_version(section.entries, current):
            context.warn(
                f"{counted(len(ahead), 'minimum version')} above the package's {current}, such as "
                f"{ahead[0].spec.minver} for {excerpt(ahead[0].name)}; dpkg-gensymbols lowers "
                "them in the package, and symtool leaves the file as it is",
                ahead[0],
            )
