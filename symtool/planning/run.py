"""The last steps of a run: from its comparisons to the result, or to the update."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from symtool.model.changes import Change
from symtool.model.upload import Assessment
from symtool.planning import fetching, loading, passes, proofs, relations, remarks, verdict
from symtool.planning.development import dropped_files
from symtool.planning.inputs import Inputs
from symtool.project import served
from symtool.project.options import Options
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.context import Proposals
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.system.text import counted
from symtool.writer import introduction
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan
from symtool.writer.settings import SettingsEdit


@dataclass(frozen=True)
class Run:
    """The comparisons, with all their evidence."""

    inputs: Inputs
    comparisons: Sequence[Comparison]
    # The changes that no comparison gives.
    changes: Sequence[Change] = ()
    # What differs from the files as they are, if that has been worked out already.
    proposals: Proposals | None = None
    witnesses: proofs.Witnesses = field(default_factory=dict)

    @property
    def matchings(self) -> dict[str, Matching]:
        """The matchings of the packages that have a symbols file."""
        return {c.release.package: c.matching for c in self.comparisons if c.has_file}


def completed(
    inputs: Inputs,
    comparisons: Sequence[Comparison],
    changes: Sequence[Change] = (),
    draft: Draft | None = None,
) -> Run:
    """Gathers the evidence that the first findings call for."""
    changes = [*changes, *dropped_files(inputs.builds, inputs.baselines, inputs.project.source)]
    if not inputs.baselines and not inputs.project.is_for_upload:
        return Run(inputs, comparisons, changes)
    proposals = _proposals(Run(inputs, comparisons), draft)
    fuller = list(comparisons)
    if inputs.project.is_for_upload:
        fuller = fetching.with_more_evidence(inputs, comparisons, proposals.changes)
    fuller = [loading.with_causes(inputs, comparison) for comparison in fuller]
    if fuller != list(comparisons):
        comparisons, proposals = fuller, _proposals(Run(inputs, fuller), draft)
    changes += relations.findings(inputs, comparisons, proposals.changes)
    witnesses: proofs.Witnesses = {}
    for comparison in comparisons:
        witnesses = {**witnesses, **proofs.of_losses(inputs, comparison, proposals.changes)}
    return Run(inputs, comparisons, changes, proposals, witnesses)


def result(run: Run) -> Result:
    return Result(*judged(run, run.proposals or _proposals(run), is_applied=False))


def update(run: Run, options: Options, settings: SettingsEdit | None = None) -> Update:
    """The edits that `options` allow."""
    project = run.inputs.project
    packages = (comparison.release.package for comparison in run.comparisons)
    allowed = {package: options.for_update(project.stored.of(package)) for package in packages}
    is_marking = any(flags.mark_optional or flags.mark_private for flags in allowed.values())
    if options.mark_existing and not is_marking:
        raise SymtoolError("--mark-existing needs --mark-optional or --mark-private")
    draft = served.draft_of(project, run.matchings)
    proposals, draft = passes.edit(run.comparisons, draft, allowed)
    if options.may_create:
        draft = introduction.added_to_new_files(draft)
    changes, warnings, notes, assessment = judged(run, proposals, is_applied=True)
    if count := draft.fewer_with_tag("predicted") if not changes else 0:
        notes.append(f"the builds confirm {counted(count, 'line')}, so the tag predicted is gone")
    may_lower = any(comparison.release.runs for comparison in run.comparisons)
    plan = Plan(
        draft, changes, run.matchings, updates=True, may_lower_versions=may_lower, settings=settings
    )
    return Update(plan, warnings, notes, assessment)


def judged(
    run: Run, proposals: Proposals, is_applied: bool
) -> tuple[list[Change], list[str], list[str], Assessment]:
    """Return all changes, the warnings, the notes that are always shown, and the verdict."""
    project, diagnostics = run.inputs.project, run.inputs.diagnostics
    changes = [remarks.with_remedy(c, project) for c in (*run.changes, *proposals.changes)]
    changes = [proofs.settled(change, run.witnesses) for change in changes]
    changes, assessment = verdict.decide(project, diagnostics, run.comparisons, changes, is_applied)
    if is_applied:
        # An edit reports what it did and what it could not do.
        changes = [change for change in changes if change.file or change.fails]
    gaps = (str(gap) for gap in assessment.unchecked if gap.asked)
    notes = [*project.notes, *remarks.rebuilds(run.comparisons)]
    notes += remarks.unverified(run.comparisons, changes, project)
    return changes, [*diagnostics.warnings, *gaps, *proposals.warnings], notes, assessment


def _proposals(run: Run, draft: Draft | None = None) -> Proposals:
    if any(comparison.prediction for comparison in run.comparisons):
        draft = draft or served.draft_of(run.inputs.project, run.matchings)
    return passes.report(run.comparisons, draft)
