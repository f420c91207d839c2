"""Checks on minimum versions. None has a fix: only `symtool history` may lower a version."""

import re
from collections.abc import Iterable, Iterator

from packaging.version import InvalidVersion, Version

from symtool.linter.base import Flaw, Subject, and_others
from symtool.model import version
from symtool.reader.entry import Place, TemplateEntry, above_version
from symtool.system.groups import grouped


def _distinct(entries: Iterable[TemplateEntry]) -> Iterator[tuple[str, Place, str]]:
    live = (entry for entry in entries if not entry.spec.missing)
    for minver, uses in grouped(live, lambda entry: entry.spec.minver).items():
        yield minver, uses[0].place, and_others(len(uses))


def _uploads(subject: Subject) -> list[str]:
    """Return the changelog's versions, newest first, or none if debian/rules passes -v."""
    source = subject.source
    if not source or not source.has_changelog:
        return []
    if re.search(r"(makeshlibs|gensymbols|gencontrol)\b.*\s['\"]?-v\S", source.rules):
        return []
    return [source.version, *source.uploads[1:]]


def above_changelog(subject: Subject) -> Iterator[Flaw]:
    for current in _uploads(subject)[:1]:
        for minver, place, others in _distinct(above_version(subject.entries(), current)):
            message = f"{minver} is above the changelog's {current}, so dpkg would lower it"
            yield Flaw(message + others, place)


def missing_epoch(subject: Subject) -> Iterator[Flaw]:
    uploads = _uploads(subject)
    if not uploads or ":" not in uploads[0]:
        return
    before = [upload for upload in uploads if ":" not in upload]
    releases = {version.without_revision(upload) for upload in uploads}
    epoch = uploads[0].partition(":")[0]
    for minver, place, others in _distinct(subject.entries()):
        upstream = version.without_revision(minver)
        # A version from before the epoch is right without one.
        is_older = any(version.compare(minver, upload) <= 0 for upload in before)
        is_only_newer = f"{epoch}:{upstream}" in releases and upstream not in releases
        if ":" in minver or minver == "0" or (is_older and not is_only_newer):
            continue
        meant = f"{epoch}:{minver}"
        # So is one that no release since has reached, as when a library came from another source.
        if version.compare(meant, uploads[0]) > 0:
            continue
        too_old = (
            u for u in uploads if version.compare(minver, u) <= 0 < version.compare(meant, u)
        )
        is_current = version.without_revision(meant) == version.without_revision(uploads[0])
        if any(too_old) or is_current or not before:
            message = f"{minver} lacks the epoch, so every release since {epoch}:0 satisfies it"
            yield Flaw(f"{message}; write {meant}{others}", place)


def debian_revision(subject: Subject) -> Iterator[Flaw]:
    current = _uploads(subject)[:1]
    for minver, place, others in _distinct(subject.entries()):
        if "-" in minver and (_bars_backports(minver) or minver in current):
            upstream = version.without_revision(minver)
            message = f"no backport can satisfy {minver}; write {upstream} or {minver}~{others}"
            yield Flaw(message, place, severity="error" if minver in current else None)


def _bars_backports(minver: str) -> bool:
    """Whether the version has a Debian revision that sorts above its own backport.

    No upload has the revision 0, and a word after the hyphen is a part of upstream's version.
    """
    upstream, _, revision = minver.rpartition("-")
    if not re.match(r"[0-9]", revision) or re.match(r"0($|[+~])", revision):
        return False
    return version.compare(f"{upstream}-{revision.partition('~')[0]}~bpo", minver) < 0


def prerelease(subject: Subject) -> Iterator[Flaw]:
    past = {version.without_revision(upload) for upload in _uploads(subject)[1:]}
    for minver, place, others in _distinct(subject.entries()):
        upstream = version.without_revision(minver)
        # If it was once uploaded under that spelling, the file only tells the truth.
        if upstream not in past and (final := _final_release(upstream.rpartition(":")[2])):
            message = f"{minver} sorts above {final}; a pre-release is written with '~'"
            yield Flaw(message + others, place)


def _final_release(upstream: str) -> str | None:
    # packaging reads a lone letter, as in OpenSSL's 1.1.1c, as a pre-release too.
    if re.search(r"(?<![a-z])[abc](?![a-z0-9])", upstream):
        return None
    try:
        parsed = Version(upstream)
    except InvalidVersion:
        return None
    return parsed.base_version if parsed.is_prerelease else None
