"""Compares two releases where no symbols file describes a library, through one made in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from symtool.model.build import Build
from symtool.model.changes import Change, UpdateOptions
from symtool.reader.document import Document
from symtool.reader.lines import Header, Line, Spec
from symtool.reader.template import Loader, Template
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.matching.package import Matching
from symtool.reconciler.matching.view import Pairing
from symtool.reconciler.proposals import libraries
from symtool.reconciler.proposals.comparison import Comparison
from symtool.writer.edit import format_line


def exposed(build: Build) -> Build:
    """A package with only private libraries offers them some other way, as through alternatives."""
    if any(library.public for library in build.libraries):
        return build
    return build._replace(libraries=tuple(lib._replace(public=True) for lib in build.libraries))


def matching(
    builds: Sequence[Build], previous: Mapping[str, Build], sonames: Collection[str] | None = None
) -> Matching:
    """Each new build against a list of its old one's exports; with `sonames`, of those alone."""

    def narrowed(build: Build) -> Build:
        kept = (lib for lib in build.libraries if sonames is None or lib.soname in sonames)
        return build._replace(libraries=tuple(kept))

    pairs = [
        (previous[b.architecture], b)
        for b in builds
        if b.architecture in previous and b.lists_exports
    ]
    return Matching([Pairing(narrowed(new), _listing(narrowed(old)), True) for old, new in pairs])


def changes(comparison: Comparison) -> Iterator[Change]:
    """With no file to record a removal in, one id stands for all that a library has lost."""
    proposed = list(map(_without_file, comparison.propose(UpdateOptions()).changes))
    lost = defaultdict(list)
    for change in proposed:
        if change.kind == "removed" and change.fails:
            lost[change.soname].append(change)
        else:
            yield change
    for losses in lost.values():
        yield from libraries.acceptable(losses, comparison.release)


def _listing(build: Build) -> Template:
    lines: list[Line] = []
    for library in build.libraries:
        if library.public:
            listed = library.exports.keys() - set(internal_symbols(library.exports, None))
            lines.append(Header(library.soname, f"{build.package or '#PACKAGE#'} #MINVER#"))
            lines += [Spec(symbol, "0") for symbol in listed]
    text = "".join(f"{format_line(line)}\n" for line in lines)
    return Loader().resolve(Document(build.origin, text))


def _without_file(change: Change) -> Change:
    minver = change.minver if change.kind in ("added", "bump") else None
    # The loss of what is not interface fails only a symbols file.
    is_relied_on = change.blocked and (change.category == "interface" or bool(change.users))
    fails = change.fails and (is_relied_on or change.kind != "removed")
    return replace(change, file=None, line=None, minver=minver, fails=fails, blocked=fails)
