"""Chooses architecture tags."""

from collections.abc import Iterable, Set
from functools import lru_cache

from symtool.model import architecture
from symtool.model.architecture import Arches
from symtool.reader.entry import ARCH_TAGS, applies, arch_tags, listed_architectures
from symtool.reader.lines import Spec, Tags, drop_tags, merge_tags

_GENERAL: tuple[Tags, ...] = (
    (),
    (("arch-bits", "64"),),
    (("arch-bits", "32"),),
    (("arch-endian", "little"),),
    (("arch-endian", "big"),),
)


@lru_cache(maxsize=4096)
def describe(present: Arches, absent: Arches) -> Tags:
    """Return the most general tag that includes `present` and excludes `absent`."""
    for tags in _GENERAL:
        if _fits(tags, present, absent):
            return tags
    return excluding(absent) if len(present) > len(absent) else listing(present)


def excluding(absent: Set[str]) -> Tags:
    return listing(f"!{arch}" for arch in absent)


@lru_cache(maxsize=4096)
def adjust(tags: Tags, gained: Arches, lost: Arches) -> Tags | None:
    """Change `tags` for these architectures and no others. Return None if none is left."""
    listed = listed_architectures(tags)
    named = {name.removeprefix("!") for name in listed}
    known = {*architecture.KNOWN, *filter(architecture.traits, named), *gained, *lost}
    present = frozenset({arch for arch in known if applies(tags, arch)} - lost | gained)
    absent = frozenset(known - present)
    if not present:
        return None
    edited = _edited(tags, listed, gained, lost)
    return edited if _fits(edited, present, absent) else describe(present, absent)


def predicting(predicted: Arches, given: Arches) -> Tags:
    return describe(predicted, given.union(architecture.KNOWN) - predicted)


def retagged(spec: Spec, inherited: Tags, wanted: Tags) -> Spec:
    """Return the line with the architecture tags `wanted`, whatever it inherits from an include."""
    inherited = arch_tags(inherited)
    # A tag with no value lifts the inherited one.
    lifted = tuple((name, None) for name, _ in inherited if name not in dict(wanted))
    written = (*(tag for tag in wanted if tag not in inherited), *lifted)
    stale = [name for name in ARCH_TAGS if name not in dict(written)]
    return spec._replace(tags=merge_tags(drop_tags(spec.tags, *stale), written))


def _edited(tags: Tags, listed: list[str], gained: Arches, lost: Arches) -> Tags:
    """Return the maintainer's own list with the fewest changes."""
    if all(name.startswith("!") for name in listed):
        dropped, added = {f"!{arch}" for arch in gained}, {f"!{arch}" for arch in lost}
    else:
        dropped, added = set(lost), set(gained)
    names = [name for name in listed if name not in dropped] + sorted(added - set(listed))
    if listed == sorted(listed):
        names.sort()
    return merge_tags(tags, (("arch", " ".join(names)),)) if names else drop_tags(tags, "arch")


def listing(names: Iterable[str]) -> Tags:
    return (("arch", " ".join(sorted(names))),)


def _fits(tags: Tags, present: Set[str], absent: Set[str]) -> bool:
    return all(applies(tags, a) for a in present) and not any(applies(tags, a) for a in absent)
