"""Minimum versions from a series of past releases."""

from collections import defaultdict
from collections.abc import Sequence

from symtool.model import version
from symtool.model.build import Build
from symtool.reconciler.proposals import raising
from symtool.reconciler.proposals.context import Context, Presence


def newest(builds: Sequence[Build]) -> list[Build]:
    """Return the latest build for each architecture."""
    ordered = sorted(builds, key=lambda build: version.order(build.version))
    return list({build.architecture: build for build in ordered}.values())


def runs(builds: Sequence[Build]) -> dict[str, dict[str, Presence]]:
    """Return by SONAME and symbol since which release each current symbol has always been there."""
    ordered = sorted(builds, key=lambda build: version.order(build.version))
    releases = list(dict.fromkeys(build.version for build in ordered))
    # A symbol's run starts after the last release in which an architecture that has it lacked it.
    starts: dict[str, dict[str, int]] = defaultdict(dict)
    for latest in newest(builds):
        earlier = [build for build in ordered if build.architecture == latest.architecture]
        for library in latest.libraries:
            known = starts[library.soname]
            for symbol in library.exports:
                known.setdefault(symbol, 0)
            for build in earlier:
                old, after = build.library(library.soname), releases.index(build.version) + 1
                for symbol in library.exports.keys() - (old.exports.keys() if old else set()):
                    known[symbol] = max(known[symbol], after)
    by_start = [
        Presence(version.minimum_version(release, releases[:i]), releases[i - 1] if i else None)
        for i, release in enumerate(releases)
    ]
    return {
        soname: {symbol: by_start[start] for symbol, start in symbols.items()}
        for soname, symbols in starts.items()
    }


def propose(context: Context) -> None:
    known = context.release.runs.get(context.soname, {})
    context.demangler.learn(known)
    done = set()
    for view in context.views:
        for entry, symbols in view.matches.items():
            if entry.spec.missing or entry.place in done:
                continue
            done.add(entry.place)
            minver = entry.spec.minver
            wanted = {symbol: _corrected(minver, known[symbol]) for symbol in symbols}
            if not entry.is_symver_or_regex:
                wanted = dict.fromkeys(wanted, version.highest(wanted.values()))
            changed = [symbol for symbol in symbols if wanted[symbol] != minver]
            for symbol in changed:
                if version.compare(minver, wanted[symbol]) < 0:
                    note = f"{minver} is too low: {known[symbol].lacking} does not have it"
                else:
                    note = f"{minver} is needlessly high: it has been there since {wanted[symbol]}"
                context.report(
                    "bump", symbol, context.arches, wanted[symbol], entry=entry, notes=[note]
                )
            if changed:
                raising.set_versions(context, view, entry, wanted)


def _corrected(minver: str, run: Presence) -> str:
    """Return the version that the releases prove. One that they leave possible stays."""
    is_too_low = run.lacking is not None and version.compare(minver, run.lacking) <= 0
    return run.first if is_too_low or version.compare(minver, run.first) > 0 else minver
