"""The tags that tell predicted lines from built ones. Stock dpkg ignores them."""

from symtool.model import version
from symtool.model.changes import UNKNOWN_VERSION
from symtool.reader.entry import TemplateEntry, arch_tags
from symtool.reader.lines import Spec, Tag, merge_tags
from symtool.reconciler.proposals.context import Release
from symtool.reconciler.proposals.items import Item

# The name was built, and the headers say that the architectures which its tags exclude lack it.
ABSENCE: Tag = ("predicted", "absence")
# Declared for other architectures only, so nothing shows that this library defines it.
DECLARED_ONLY: Tag = ("optional", "predicted")
# A real build overruled the headers.
CONFIRMED: Tag = ("confirmed", None)


def predicted_tag(minver: str, release: Release) -> Tag:
    """Return the tag for a name that no build has shown.

    It names the release if `minver` is older.
    """
    return "predicted", release.minver if release.predates(minver) else None


def is_predicted(entry: TemplateEntry) -> bool:
    return any(map(_is_mark, entry.spec.tags))


def is_unbuilt(entry: TemplateEntry) -> bool:
    return is_predicted(entry) and ABSENCE not in entry.spec.tags


def is_confirmed(entry: TemplateEntry) -> bool:
    return entry.has(CONFIRMED[0])


def predicted_in(entry: TemplateEntry) -> str:
    """Return the release for which an unbuilt name was predicted."""
    named = dict(entry.spec.tags).get("predicted")
    return named if named and version.is_valid(named) else entry.spec.minver


def never_existed(entry: TemplateEntry, release: Release, is_replaced: bool) -> bool:
    """Whether a build that lacks the line's name shows a wrong prediction, and not a loss.

    A wrong prediction fails the upload that it was made for. One that outlived it was right.
    """
    if not is_unbuilt(entry):
        return False
    if not release.predates(predicted_in(entry)):
        return True
    if not is_replaced or release.version == UNKNOWN_VERSION:
        return is_replaced
    # The next revision may be the first to build there.
    upstream = version.without_revision
    return upstream(predicted_in(entry)) == upstream(release.version)


def is_outdated_absence(entry: TemplateEntry, release: Release) -> bool:
    """Whether an earlier release was predicted to lack it where the line does not apply."""
    is_narrow = ABSENCE in entry.spec.tags or DECLARED_ONLY in entry.spec.tags
    return is_narrow and release.minver != UNKNOWN_VERSION and release.predates(entry.spec.minver)


def unmarked(spec: Spec) -> Spec:
    return spec._replace(tags=tuple(tag for tag in spec.tags if not _is_mark(tag)))


def after_builds(spec: Spec, item: Item) -> Spec:
    """Return the line with only the marks that are still true after these builds."""
    assert item.entry
    entry, excluded = item.entry, {arch for arch in item.given if not item.entry.applies(arch)}
    if spec.minver != entry.spec.minver:
        # It is new there in this release, so the prediction for an earlier one was not wrong.
        spec = unmarked(spec)
        return spec._replace(tags=(*spec.tags, ABSENCE)) if arch_tags(spec.tags) else spec
    if excluded & item.present and (item.corrected or ABSENCE in spec.tags):
        return spec._replace(tags=merge_tags(unmarked(spec).tags, (CONFIRMED,)))
    is_confirmed_by_build = item.present if is_unbuilt(entry) else excluded
    return unmarked(spec) if is_confirmed_by_build else spec


def _is_mark(tag: Tag) -> bool:
    return tag[0] == "predicted" or tag == DECLARED_ONLY
