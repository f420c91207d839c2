"""Respells lines that dpkg misses only for a slip: `>>` in (c++), or NODE@NODE in (symver)."""

import re

from symtool.cxx import names, subst
from symtool.model import dpkg
from symtool.model.names import node_of
from symtool.reader.entry import TemplateEntry
from symtool.reader.lines import Spec, has_tag, mangled_line
from symtool.reconciler.proposals.context import Context
from symtool.system.groups import grouped

_CAUSE = f"dpkg misses its (c++) line: '>>' became '> >' in {dpkg.SPACED_BRACKETS}"


def propose(context: Context) -> None:
    sightings = ((view, entry) for view in context.views for entry in view.misspelled)
    for seen in grouped(sightings, lambda sighting: sighting[1].place).values():
        entry = seen[0][1]
        exports = {tuple(sorted(view.misspelled[line])) for view, line in seen}
        symbols = min(exports)
        is_portable = len(exports) == 1 and not symbols[0].startswith(names.THUNK_PREFIXES)
        cause = _CAUSE
        if entry.kind == "symver":
            specs, form = [entry.spec._replace(name=node_of(entry.name))], "the node's name"
            cause = "dpkg misses its (symver) line, which names a symbol"
        elif is_portable and not entry.has("subst") and not has_tag(entry.inherited, "c++"):
            specs = [mangled_line(entry.spec, name) for name in symbols]
            form = "the mangled name"
        else:
            specs, form = [_either_spacing(entry)], "a regex"
        context.rewrite(entry, *specs)
        for symbol in symbols:
            context.report(
                "added",
                symbol,
                {view.arch for view, _ in seen},
                entry.spec.minver,
                entry=entry,
                notes=[f"{cause}, so {form} takes its place"],
                counterpart=entry.name,
                is_required=not entry.is_optional,
            )


def _either_spacing(entry: TemplateEntry) -> Spec:
    placeholder = f"{subst.PLACEHOLDER.pattern}|" if entry.has("subst") else ""
    literal = re.sub(
        placeholder + r"[][\\^$.|?*+(){}]",
        lambda special: special[0] if len(special[0]) > 1 else f"\\{special[0]}",
        entry.name,
    )
    pattern = re.sub(r"(?<=>) ?(?=>)", " ?", literal)
    tags = (*entry.spec.tags, ("regex", None))
    return entry.spec._replace(name=f"^{pattern}$", tags=tags, quote=entry.spec.quote or '"')
