"""Tags the entries that are already listed, and that the builds agree with, as optional."""

from collections.abc import Set

from symtool.reader.entry import TemplateEntry
from symtool.reconciler.proposals.context import Context


def propose(context: Context, decided: Set[TemplateEntry | None]) -> None:
    """Tag the incidental entries as optional, except the `decided` ones that others handle."""
    done = {entry.place for entry in decided if entry} | context.proposals.edits.replaced.keys()
    for view in context.views:
        context.demangler.learn(view.covered)
        for entry, symbols in view.matches.items():
            if entry.place in done or entry.is_optional or entry.is_symver_or_regex:
                continue
            done.add(entry.place)
            # A line that covers several symbols is noise only if all of them are.
            reasons = [context.judge(symbol).tag for symbol in symbols]
            if all(map(context.options.marks, reasons)):
                tags = (*entry.spec.tags, ("optional", reasons[0]))
                context.rewrite(entry, entry.spec._replace(tags=tags))
                context.report("tag", symbols[0], context.arches, entry.spec.minver, entry=entry)
