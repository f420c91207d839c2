"""lint: checks symbols files without a build, and applies the safe fixes."""

import os
from collections.abc import Iterable, Sequence

from symtool.linter.base import Finding
from symtool.linter.run import WHITESPACE, Linter
from symtool.model.upload import Assessment
from symtool.project import served
from symtool.project.options import File, Options, Path, Words, document_of, flattened
from symtool.project.project import Project
from symtool.project.source import TemplateName
from symtool.reader.template import Template
from symtool.reconciler.edits import Edits
from symtool.results import Update
from symtool.writer.draft import Draft
from symtool.writer.edit import as_unix
from symtool.writer.plan import Plan
from symtool.writer.served import Served

# Fixes can meet on one line; each round applies one of them.
_ROUNDS = 5


class Fixes(Update):
    """Symbols files with the safe fixes applied, and the findings that are left in them."""

    def __init__(self, plan: Plan, findings: Sequence[Finding]) -> None:
        has_error = any(finding.severity == "error" for finding in findings)
        super().__init__(plan, _assessment=Assessment(status=int(has_error)))
        self._findings = tuple(findings)

    @property
    def findings(self) -> Sequence[Finding]:
        return list(self._findings)


def lint(
    files: File | Iterable[File] = (),
    *,
    select: Words = (),
    ignore: Words = (),
    source_dir: Path | None = None,
) -> list[Finding]:
    """Check files without a build; given none, those in debian/. Bad lines are findings."""
    linter = _linter(files, select, ignore, source_dir)
    return linter.findings(linter.templates)


def fix(
    files: File | Iterable[File] = (),
    *,
    select: Words = (),
    ignore: Words = (),
    source_dir: Path | None = None,
) -> Fixes:
    """Apply the safe fixes for what `lint` finds."""
    linter = _linter(files, select, ignore, source_dir)
    # No fix changes what an entry means, so all who read a line can have it.
    projects = {os.path.dirname(t.path): Project(Options(t.path)) for t in linter.templates}
    draft = Draft.of([_served(t, projects[os.path.dirname(t.path)]) for t in linter.templates])
    for _ in range(_ROUNDS):
        edits, respaced = Edits(), set()
        for check, _, flaw in linter.flaws([one.template for one in draft.served]):
            for place, lines in (flaw.fix or {}).items():
                edits.replaced.setdefault(place, lines)
                respaced |= {place.document.path} if check.name == WHITESPACE else set()
        if not edits.replaced:
            break
        draft = draft.edited(edits)
        documents = (
            d for one in draft.served for d in one.template.documents if d.path in respaced
        )
        draft = draft.with_texts({document: as_unix(document.text) for document in documents})
    findings = linter.findings([one.template for one in draft.served])
    return Fixes(Plan(draft, may_change_fields=True), findings)


def _linter(
    files: File | Iterable[File], select: Words, ignore: Words, source_dir: Path | None
) -> Linter:
    source = Project(Options.of(locals())).source
    documents = list(map(document_of, flattened(files)))
    return Linter(documents, flattened(select), flattened(ignore), source)


def _served(template: Template, project: Project) -> Served:
    name = TemplateName.of(template.path)
    package = project.source.owner_of(name) if name else None
    return served.as_served(project, package or "", template)
