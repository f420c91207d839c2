"""Finds the name that takes a lost one's place on the same architecture, and says what that means.

The lost name may have been a wrong prediction, may never have been checked there, or may have
been released there. Only the last is an ABI break.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from symtool.cxx import names as cxx_names
from symtool.cxx import twins
from symtool.model import version
from symtool.model.architecture import Arches
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reconciler.proposals import marks
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import Item
from symtool.system.groups import grouped


class Retyping(NamedTuple):
    """A function that has other integer types on an architecture than its line says."""

    arch: str
    # Both demangled.
    old: str
    new: str


class _Replacement(NamedTuple):
    lost: Item
    entry: TemplateEntry
    names: Retyping
    # None for a line that an earlier run added.
    successor: Item | None


@lru_cache(maxsize=1 << 16)
def function_of(demangled: str) -> str:
    """Return a key that a function's overloads and twins share, or "" for anything else."""
    return twins.skeleton(cxx_names.split(demangled).name) if "(" in demangled else ""


def link(context: Context, items: list[Item]) -> None:
    replacements = list(_replacements(context, items))
    replaced = {replacement.lost for replacement in replacements}
    for item in items:
        if item.entry and item.lost and not item.entry.spec.missing:
            item.is_mispredicted = marks.never_existed(
                item.entry, context.release, item in replaced
            )
    for lost, entry, _, successor in replacements:
        if lost.is_mispredicted and successor:
            successor.corrected += (entry,)
    retyped = [
        r
        for r in replacements
        if not r.lost.is_mispredicted
        and not cxx_names.is_thunk(r.names.old)
        and context.release.predates(r.entry.spec.minver)
        and twins.skeleton(r.names.old) == twins.skeleton(r.names.new)
    ]
    checked = checked_architectures(context, context.arches, [r.names for r in retyped])
    for lost, entry, (arch, old, new), successor in retyped:
        if lost.is_listed_for(arch) or was_built_there(context, entry, arch, checked):
            lost.is_retyped = True
            lost.is_time64_change = twins.is_time64_change(old, new, arch)
            if successor and not successor.entry:
                successor.is_retyped = True
                successor.succeeded += (entry,)


def _replacements(context: Context, items: list[Item]) -> Iterator[_Replacement]:
    lost = [item for item in items if item.lost and function_of(context.demangler(item.name))]
    for view in context.views if lost else ():
        gained = {
            item.name: item
            for item in items
            if view.arch in item.present and not (item.entry and item.entry.applies(view.arch))
        }
        recent = [
            entry.name_on(view.arch)
            for entry in view.matcher.entries
            if view.has(entry) and not context.release.predates(entry.spec.minver)
        ]
        context.demangler.learn(recent)
        candidates = dict.fromkeys([*gained, *recent])
        by_function = grouped(candidates, lambda name: function_of(context.demangler(name)))
        for item in lost:
            old = context.demangler(item.name)
            if item.entry and view.arch in item.lost and not item.entry.spec.missing:
                for name in by_function.get(function_of(old), ()):
                    names = Retyping(view.arch, old, context.demangler(name))
                    yield _Replacement(item, item.entry, names, gained.get(name))


def checked_architectures(context: Context, arches: Arches, retyped: list[Retyping]) -> set[str]:
    """Return the architectures on which the old untagged lines are taken to have been right."""
    host = context.release.host_architecture
    # time_t alone changes under a file that was right. Any other twin shows that it never was.
    unchecked = {arch for arch, old, new in retyped if not twins.is_time64_change(old, new, arch)}
    tagged = [
        entry
        for section in (context.sections if unchecked else ())
        for entry in section.entries
        if entry.tags and context.release.predates(entry.spec.minver) and not entry.applies(host)
    ]
    singled_out = {arch for arch in unchecked if any(entry.applies(arch) for entry in tagged)}
    # What is long long on i386 too is int64_t.
    on_i386 = {new for arch, _, new in retyped if arch == "i386"}
    unchecked |= {arch for arch, _, new in retyped if new in on_i386}
    return set(arches - unchecked) | singled_out | {host}


def was_built_there(context: Context, entry: TemplateEntry, arch: str, checked: set[str]) -> bool:
    release = context.release
    if arch_tags(entry.tags):
        return True
    was_uploaded = any(
        version.compare(entry.spec.minver, upload) <= 0 and release.predates(upload)
        for upload in release.uploads
    )
    return was_uploaded and arch in checked
