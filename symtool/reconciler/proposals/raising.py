"""Changes the minimum version of single symbols, whatever line covers them."""

from collections.abc import Collection, Mapping

from symtool.model import version
from symtool.reader.entry import Entry, arch_tags
from symtool.reader.lines import Spec, Tags
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.context import Context


def set_versions(context: Context, view: View, entry: Entry, wanted: Mapping[str, str]) -> None:
    line, own_lines = lines_for(entry, wanted, view.matches.get(entry, ()))
    if line != entry.spec:
        # Another proposal may have changed this line's tags already.
        edited = context.proposals.edits.replaced
        earlier = [s for s in edited.get(entry.place, (line,)) if isinstance(s, Spec)]
        raised = tuple(spec._replace(minver=line.minver) for spec in earlier)
        edited.update(dict.fromkeys(context.places_of(entry), raised))
    libraries = {v.arch: v.library for v in context.views if v.template is view.template}
    for own in own_lines:
        has = {arch: own.name in lib.exports for arch, lib in libraries.items() if lib}
        absent = frozenset(arch for arch in has if not has[arch])
        tags = archtags.describe(frozenset(has) - absent, absent)
        context.insert(view, archtags.retagged(own, (), tags) if absent else own)


def lines_for(
    entry: Entry, wanted: Mapping[str, str], covered: Collection[str] | None
) -> tuple[Spec, list[Spec]]:
    """The entry's line and any new lines, so that each symbol in `wanted` gets its version.

    `covered` is all that the entry covers, if that is known.
    """
    spec = entry.spec
    versions = sorted(sorted(set(wanted.values())), key=version.order)
    if not entry.is_symver_or_regex:
        return spec._replace(minver=versions[-1]), []
    if covered is not None and set(covered) <= wanted.keys():
        # A pattern left with nothing to match would count as lost, so it keeps the oldest.
        spec = spec._replace(minver=versions[0])
    own = [own_line(entry, symbol, minver) for symbol, minver in wanted.items()]
    return spec, [line for line in own if line.minver != spec.minver]


def own_line(pattern: Entry, symbol: str, minver: str) -> Spec:
    """A line for one symbol of a pattern. It keeps the pattern's dependency and reach."""
    tags: Tags = arch_tags(pattern.tags)
    # On (symver), optional excuses a whole version node, not a symbol lost from it.
    if pattern.is_optional and pattern.kind != "symver":
        tags = (*tags, ("optional", dict(pattern.tags)["optional"]))
    return Spec(symbol, minver, tags, dependency=pattern.spec.dependency)
