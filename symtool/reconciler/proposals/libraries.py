"""Proposals for whole libraries that came or went."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symtool.model.build import Build
from symtool.model.causes import identify
from symtool.model.changes import Change, UpdateOptions
from symtool.model.names import soname_stem
from symtool.model.rules import RULES
from symtool.model.settings import Allowance
from symtool.reader.entry import Place
from symtool.reader.lines import Comment, Field, Header, Line
from symtool.reader.syntax import BOM
from symtool.reader.template import Section
from symtool.reconciler.matching.view import Pairing, View
from symtool.reconciler.proposals import allowances
from symtool.reconciler.proposals.context import Proposals, Release
from symtool.reconciler.types import former_ids
from symtool.system.text import counted, shared_start

TRANSITION_HINT = "'symtool transition' carries the file over"
MOVE_HINT = "'symtool transition' moves its lines"


def successors(lost: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    """Return each lost SONAME that a new one has replaced."""
    by_stem = defaultdict(list)
    for soname in added:
        by_stem[soname_stem(soname)].append(soname)
    related = ((old, new) for old in lost for new in by_stem[soname_stem(old)])
    pairs: dict[str, str] = {}
    # libfoo-8.so.0 and libfoo-16.so.0 share a stem, so the closest names pair first.
    for old, new in sorted(related, key=lambda pair: -shared_start(*pair)):
        if old not in pairs and new not in pairs.values():
            pairs[old] = new
    return pairs


def preamble(soname: str, release: Release) -> tuple[Line, ...]:
    lines: list[Line] = [Header(soname, f"{release.package} #MINVER#")]
    if release.development_package:
        lines.append(Field("Build-Depends-Package", release.development_package))
    return tuple(lines)


def change(rule: str, package: str, soname: str, arches: Iterable[str], **facts: Any) -> Change:
    """Return a finding about a whole library."""
    return Change(
        kind="library-added" if rule in ("library-added", "file-misnamed") else "library-removed",
        rule=rule,
        package=package,
        soname=soname,
        architectures=tuple(sorted(arches)),
        was_released=RULES[rule].outcome == "breaks",
        **facts,
    )


def added(release: Release, soname: str, views: Sequence[View], replaces: str | None) -> Change:
    sightings = Counter(symbol for view in views for symbol in view.new)
    reason = counted(len(sightings), "symbol")
    if partial := sum(count < len(views) for count in sightings.values()):
        reason += f", of which {partial:,} differ between architectures"
    if replaces:
        reason = f"it replaces {replaces}; {TRANSITION_HINT}"
    elif former := release.moves.get(soname):
        reason = f"it has moved from {former}; {MOVE_HINT}"
    return change(
        "library-added",
        release.package,
        soname,
        (view.arch for view in views),
        reason=reason,
        file=views[0].template.path or None,
        counterpart=replaces,
        blocked=bool(replaces) or soname in release.moves,
    )


def propose_removal(
    proposals: Proposals,
    release: Release,
    options: UpdateOptions,
    section: Section,
    losers: Sequence[Pairing],
    keepers: Sequence[View],
    successor: str | None,
) -> None:
    misplaced = losers[0].build.library(section.soname)
    heir = release.moves.get(section.soname)
    if heir:
        reason = f"it has moved to {heir}; {MOVE_HINT}"
    elif successor:
        reason = f"the SONAME is now {successor}; {TRANSITION_HINT}"
    elif keepers:
        where = " ".join(sorted(view.arch for view in keepers))
        reason = f"still on {where}; a header takes no tags, so use a file per architecture"
    elif misplaced:
        reason = f"it is at /{misplaced.path}, where the loader does not look"
    else:
        reason = "no library in the build has this SONAME"
    is_applied = options.accept_removals and not (heir or successor or keepers or misplaced)
    proposals.changes.append(
        change(
            "library-misplaced" if misplaced else "library-missing",
            release.package,
            section.soname,
            (pairing.build.architecture for pairing in losers),
            reason=reason,
            file=section.header.file,
            line=section.header.line,
            counterpart=successor,
            blocked=not is_applied,
        )
    )
    for place in _own_lines(section) if is_applied else ():
        # A header cannot be marked #MISSING:, so the library stays on record as a comment.
        kept = Comment("#" + place.document.texts[place.row].rstrip("\r\n").lstrip(BOM))
        proposals.edits.replace(place, *(() if options.prune else (kept,)))


def with_abandoned(
    changes: Sequence[Change],
    release: Release,
    builds: Sequence[Build],
    previous: Mapping[str, Build],
    has_file: bool,
) -> list[Change]:
    """Return the changes, with a finding for each SONAME that the package has dropped.

    A package that keeps its name must keep its SONAMEs, whatever its symbols file says.
    """
    abandoned: dict[str, list[Build]] = defaultdict(list)
    for build in builds:
        old = previous.get(build.architecture)
        # A bare library says nothing of its package's others, unless it is all that there is.
        is_alone = not has_file and old and not any(old.library(b.soname) for b in build.libraries)
        if (
            old
            and old.package in release.takes_over
            and (build.kind in ("tree", "deb") or is_alone)
        ):
            for library in old.libraries:
                is_kept = build.library(library.soname) or library.soname in release.brings
                if library.public and not is_kept:
                    abandoned[library.soname].append(build)
    listed = {c.soname: c for c in changes if c.kind == "library-removed" and c.soname in abandoned}
    result = [other for other in changes if other is not listed.get(other.soname)]
    for soname, lacking in abandoned.items():
        built = [library.soname for library in lacking[0].libraries if library.public]
        successor = successors([soname], built).get(soname)
        cause = f"the SONAME is now {successor}" if successor else "no library has this SONAME"
        filed = listed.get(soname)
        is_same = previous[lacking[0].architecture].package == release.package
        gone = change(
            "soname-changed" if successor else "library-removed",
            release.package,
            soname,
            (build.architecture for build in lacking),
            reason=f"{cause}, but the package {'keeps' if is_same else 'provides'} its old name",
            file=filed and filed.file,
            line=filed and filed.line,
            counterpart=successor,
            blocked=True,
        )
        (gone,) = identified([allowed(gone, release.allowed)], release)
        # Once that is accepted, the file may still have to follow.
        result.append(filed if filed and gone.accepted else gone)
    return result


def allowed(finding: Change, tables: Sequence[Allowance]) -> Change:
    """Return the finding with the [[allow]] that covers it.

    Its `symbol` glob matches the SONAME.
    """
    names = allowances.names() | {"symbol": [finding.soname]}
    reason = allowances.reason(tables, [finding.rule], names)
    return replace(finding, accepted=reason, is_allowed=True) if reason else finding


def identified(
    losses: Sequence[Change], release: Release, others: Sequence[Change] = ()
) -> list[Change]:
    """Return one library's losses, under the one id by which debian/symtool.toml can
    accept them.
    """
    soname, symbols = losses[0].soname, {loss.symbol or "" for loss in losses}
    key = identify("symbol-removed" if all(symbols) else "library-removed", soname, sorted(symbols))
    harmless = (other.symbol or "" for other in others if other.kind == "removed")
    keys = {key, *former_ids.of_losses(soname, symbols, harmless)}
    reason = next(
        (a.reason for a in release.accepted if a.library == soname and a.id in keys), None
    )
    return [replace(loss, id=key, accepted=loss.accepted or reason) for loss in losses]


def _own_lines(section: Section) -> list[Place]:
    """The lines to drop. An included file may serve others, so only its include line goes."""
    places = [*section.preamble, *section.includes, *(entry.place for entry in section.entries)]
    return [place for place in places if place.document not in section.included]
