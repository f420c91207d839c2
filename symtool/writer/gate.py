"""The one way to write: a plan is proved on the edited text, and only then can it be saved."""

from symtool.cxx.demangle import Demangler
from symtool.system import streams
from symtool.system.errors import SymtoolError
from symtool.system.text import encode
from symtool.writer import atomic, generated, rewrite
from symtool.writer.plan import Plan
from symtool.writer.proof import builds, entries
from symtool.writer.proof.permissions import Permissions


class ProvedPlan:
    """A plan that can be saved. Making one raises unless its edits do just what it says."""

    def __init__(self, plan: Plan) -> None:
        self._draft = plan.draft
        self.rewrites = plan.draft.rewrites
        self.warnings: list[str] = []
        if self.rewrites:
            demangler = next((m.demangler for m in plan.builds.values()), None) or Demangler()
            permissions = Permissions(plan, demangler)
            builds.prove(plan, permissions)
            self.warnings += entries.prove(plan, permissions)
            self.rewrites = list(generated.with_sources(self.rewrites))
        self.rewrites += plan.settings.proved() if plan.settings else []

    def patch(self) -> str:
        return rewrite.patch(self.rewrites, self._draft.links)

    def save(self) -> None:
        if not self.rewrites:
            return
        replacements, deleted = [], []
        for document, text, path in self.rewrites:
            if document.is_packed:
                raise SymtoolError("cannot edit a file inside a .deb; name yours with -f", path)
            data = streams.repack(encode(text), document.stored, path)
            succeeds = None if document.stored is None else document.path
            if path == rewrite.DELETED:
                deleted.append(document.path)
            else:
                replacements.append(atomic.Replacement(path, data, succeeds))
        replacements += [atomic.Replacement(new, to, old) for old, new, to in self._draft.links]
        # The proof holds only while every file that it read is as it was.
        read = [d for served in self._draft.original for d in served.template.documents]
        read += [changed.document for changed in self.rewrites]
        expected = {d.path: d.stored for d in read if d.stored is not None and not d.is_packed}
        atomic.replace_all(replacements, deleted, expected)
