"""Proposals for exports that no line covers."""

from symtool.cxx import twins
from symtool.model import architecture, version
from symtool.model.architecture import Arches
from symtool.reader.entry import TemplateEntry, applies, listed_architectures
from symtool.reader.lines import Spec, Tags
from symtool.reconciler.interface import kept
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import NOWHERE, Item, spelled_elsewhere
from symtool.system.text import counted, encode, excerpt

_VOLATILE_TAGS: Tags = (("regex", None), ("optional", "volatile"))


def propose(context: Context, items: list[Item]) -> None:
    """Propose a line for each of `items`, which have none yet."""
    known_absent = _host_if_checked(context, items) if items else NOWHERE
    families = set()
    untagged = []
    for item in sorted(items, key=lambda item: encode(item.name)):
        judgements = {symbol: context.judge(symbol) for symbol in item.symbols}
        # A line that covers several symbols is noise only if all of them are.
        judgement = min(judgements.values(), key=lambda candidate: bool(candidate.tag))
        sibling = _existing_twin(context, item)
        spec = _line_for(context, item, judgement, sibling, known_absent | _spelled_otherwise(item))
        note = ""
        if judgement.family:
            spec = Spec(judgement.family, spec.minver, _VOLATILE_TAGS, '"')
        elif sibling:
            note = spelled_elsewhere(context.demangler(sibling.name))
        else:
            spec, note = context.habits.follow(item.view, spec, item.symbols)
        if context.options.mark_optional or not item.view.section:
            _keep_required(context, item, judgements)
        if not judgement.family or (item.view.template, spec.name) not in families:
            context.insert(item.view, spec)
        if judgement.family:
            families.add((item.view.template, spec.name))
        if item.view.section:
            for symbol, arches in item.symbols.items():
                context.report(
                    "arch" if sibling else "added",
                    symbol,
                    arches,
                    spec.minver,
                    judgement=judgements[symbol],
                    notes=[note],
                    absent_on=tuple(sorted(item.given - arches)),
                    file=item.view.template.path,
                    twin=item.twin,
                )
        if spec.tags == item.spelling and not item.view.is_architecture_specific:
            untagged.append(item.name)
    _warn_about_32_bit(context, untagged)


def _keep_required(context: Context, item: Item, judgements: dict[str, Judgement]) -> None:
    """Add a comment that keeps a symbol required, if its name will look incidental once lost."""
    for symbol, judgement in judgements.items():
        has_evidence = not judgement.tag and (judgement.header or judgement.reason)
        if has_evidence and context.classifier.could_pass_for_incidental(symbol):
            comment = kept.comment(context.demangler(symbol))
            context.proposals.edits.comments.append((item.view.template, comment))


def _line_for(
    context: Context,
    item: Item,
    judgement: Judgement,
    sibling: TemplateEntry | None,
    absent: Arches,
) -> Spec:
    if item.view.is_architecture_specific:
        tags: Tags = ()
    elif item.corrected and (len(item.present) == 1 or item.present == item.given):
        # The headers were wrong about it, so only a build can say where else it is.
        tags = archtags.listing(item.present)
    elif item.spelled_on and item.spelled_on.isdisjoint(absent):
        tags = archtags.predicting(item.spelled_on, item.given)
    elif absent and len(item.given) == 1:
        # One architecture is no evidence about its kind.
        tags = archtags.listing(item.present)
    else:
        tags = archtags.describe(item.present, (item.given | absent) - item.present)
    if item.corrected:
        tags = (*tags, marks.CONFIRMED)
    if sibling and sibling.is_optional and not marks.is_unbuilt(sibling):
        tags = (*tags, ("optional", dict(sibling.tags)["optional"]))
    elif context.options.marks(judgement.tag):
        tags = (*tags, ("optional", judgement.tag))
    if sibling:
        spec = Spec(item.name, sibling.spec.minver, tags, dependency=sibling.spec.dependency)
    else:
        spec = Spec(item.name, context.first_version(item.symbols), tags)
    return item.respelled(spec)


def _spelled_otherwise(item: Item) -> Arches:
    """Return the unbuilt architectures for which the file has another spelling of the item."""
    others = (*item.succeeded, *(twin.entry for twin in item.twins if twin.entry))
    seen = (entry for entry in others if not entry.spec.missing and not marks.is_unbuilt(entry))
    lists = (listed_architectures(entry.tags) for entry in seen)
    return frozenset(a for names in lists for a in names if a in architecture.KNOWN) - item.given


def _existing_twin(context: Context, item: Item) -> TemplateEntry | None:
    """Return the existing line whose minimum version the item shares, if there is one."""
    entries = [twin.entry for twin in item.twins if twin.entry and not twin.entry.spec.missing]
    entries += item.corrected
    if not entries or item.is_retyped:
        return None
    for symbol, arches in item.symbols.items():
        for old in (context.evidence.baseline(arch, context.soname) for arch in arches):
            if old and symbol not in old.exports:
                return None
    return max(entries, key=lambda entry: version.order(entry.spec.minver))


def _host_if_checked(context: Context, items: list[Item]) -> Arches:
    """Return the maintainer's architecture if it has no build, and must lack the new symbols.

    That is so if the file has a line of this upload, and so was updated there. Logs come from the
    builds that failed, so they suggest the same, unless a new symbol looks portable.
    """
    if not context.unbuilt_host:
        return NOWHERE
    current = (e for e in context.all_entries() if not context.release.predates(e.spec.minver))
    is_current = any(entry.applies(context.release.host_architecture) for entry in current)
    is_behind = not is_current and (
        not context.only_logs or any(_is_expected_on_host(context, item) for item in items)
    )
    return NOWHERE if is_behind else context.unbuilt_host


def _is_expected_on_host(context: Context, item: Item) -> bool:
    """Whether it looks like new interface, and not like a detail of some architectures."""
    if _existing_twin(context, item) or all(context.judge(symbol).tag for symbol in item.symbols):
        return False
    if item.spelled_on:
        return context.release.host_architecture in item.spelled_on or bool(item.twins)
    tags = archtags.describe(item.present, item.given - item.present)
    return "arch" not in dict(tags) and applies(tags, context.release.host_architecture)


def _warn_about_32_bit(context: Context, names: list[str]) -> None:
    if not context.release.has_32_bit or "32" in map(architecture.bits, context.arches):
        return
    demangled = dict.fromkeys(context.demangler(name) for name in names)
    risky = [name for name in demangled if "(" in name and twins.may_differ_on_32_bit(name)]
    if risky:
        context.warn(
            f"{counted(len(risky), 'new C++ symbol')} seen only on 64-bit, such as "
            f"{excerpt(risky[0])}, may be spelled differently on 32-bit; "
            "use --predict, or give an i386 or armhf build too"
        )
