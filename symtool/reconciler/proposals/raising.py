"""Changes the minimum version of single symbols, whatever line covers them."""

from collections.abc import Collection, Mapping

from symtool.model import version
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import Spec, Tags, merge_tags
from symtool.reconciler.matching.view import View
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.context import Context


def set_versions(
    context: Context, view: View, entry: TemplateEntry, wanted: Mapping[str, str]
) -> None:
    sightings = context.sightings(entry, view) if entry.is_symver_or_regex else []
    covered = {v.arch: v.matches.get(line, ()) for v, line in sightings if v.library}
    line, own_lines = lines_for(entry, wanted, covered)
    if line != entry.spec:
        # Another proposal may have changed this line's tags already.
        edited = context.proposals.edits.replaced
        earlier = [s for s in edited.get(entry.place, (line,)) if isinstance(s, Spec)]
        raised = tuple(_raised(spec, entry.spec, line) for spec in earlier)
        edited.update(dict.fromkeys(context.places_of(entry), raised))
    for template in dict.fromkeys(other.template for other, _ in sightings):
        context.proposals.edits.inserted += [(template, context.soname, spec) for spec in own_lines]


def _raised(edited: Spec, before: Spec, after: Spec) -> Spec:
    gained = tuple(tag for tag in after.tags if tag not in before.tags)
    return edited._replace(minver=after.minver, tags=merge_tags(edited.tags, gained))


def lines_for(
    entry: TemplateEntry, wanted: Mapping[str, str], covered: Mapping[str, Collection[str]]
) -> tuple[Spec, list[Spec]]:
    """The entry's line and any new lines, so that each symbol in `wanted` gets its version.

    `covered` is all that the entry covers, on each architecture whose build is at hand.
    """
    spec = entry.spec
    versions = sorted(sorted(set(wanted.values())), key=version.order)
    if not entry.is_symver_or_regex:
        return spec._replace(minver=versions[-1]), []
    if covered and all(symbol in wanted for symbols in covered.values() for symbol in symbols):
        # A pattern left with nothing to match would count as lost, so it keeps the oldest.
        spec = spec._replace(minver=versions[0])
    differing = {symbol: minver for symbol, minver in wanted.items() if minver != spec.minver}
    return left_of(entry, spec, differing, covered), split_off(entry, differing, covered)


def split_off(
    pattern: TemplateEntry, minvers: Mapping[str, str], covered: Mapping[str, Collection[str]]
) -> list[Spec]:
    """Return a line for each of these symbols of a pattern, where the builds have it."""
    sets = {arch: set(symbols) for arch, symbols in covered.items() if pattern.applies(arch)}
    lines = []
    for symbol, minver in minvers.items():
        line = own_line(pattern, symbol, minver)
        present = frozenset(arch for arch, symbols in sets.items() if symbol in symbols)
        if present and (absent := frozenset(sets) - present):
            line = archtags.retagged(line, (), archtags.describe(present, absent))
        lines.append(line)
    return lines


def left_of(
    pattern: TemplateEntry,
    spec: Spec,
    taken: Collection[str],
    covered: Mapping[str, Collection[str]],
) -> Spec:
    """Return a pattern's line once some of its symbols have lines of their own.

    A regex that may have nothing left becomes optional; the new lines require more than it.
    """
    emptied = (bool(symbols) and all(s in taken for s in symbols) for symbols in covered.values())
    may_be_empty = any(emptied) if covered else bool(taken)
    if may_be_empty and pattern.kind == "generic" and not pattern.is_optional:
        return spec._replace(tags=(*spec.tags, ("optional", None)))
    return spec


def own_line(pattern: TemplateEntry, symbol: str, minver: str) -> Spec:
    """Return a line for one symbol of a pattern. It keeps the pattern's dependency and reach."""
    tags: Tags = arch_tags(pattern.tags)
    # On (symver), optional excuses a whole version node, not a symbol lost from it.
    if pattern.is_optional and pattern.kind != "symver":
        tags = (*tags, ("optional", dict(pattern.tags)["optional"]))
    return Spec(symbol, minver, tags, dependency=pattern.spec.dependency)
