"""bump: raises the minimum version of symbols whose behaviour changed."""

from collections import defaultdict
from collections.abc import Sequence

from symtool.model import version
from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.project import pairing
from symtool.project.request import Request
from symtool.reader.entry import Entry
from symtool.reconciler.edits import Edits
from symtool.reconciler.matching.lookup import Hit, Index
from symtool.reconciler.proposals import raising
from symtool.results import Result, Update
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt
from symtool.writer import edit, rewrite


def bump(request: Request, queries: Sequence[str], builds: Sequence[Build]) -> Update:
    templates = request.templates()
    index = Index(templates, builds, request.architecture or request.host)
    by_entry: dict[Entry, dict[str, Hit]] = defaultdict(dict)
    for query in queries:
        listed = [hit for hit in index.find(query) if hit.entry and not hit.entry.spec.missing]
        if not listed:
            raise SymtoolError(f"{excerpt(query)} has no entry that is not #MISSING")
        for hit in listed:
            assert hit.entry
            by_entry[hit.entry][hit.symbol] = hit
    edits, changes, warnings, notes = Edits(), {}, [], []
    for entry, hits in by_entry.items():
        template, section, first, *_ = next(iter(hits.values()))
        package = request.package or request.package_of(template) or ""
        # A tree in debian/ may be left from an earlier build, so the changelog comes first.
        minver = request.release(package, () if request.source.has_changelog else builds).minver
        if not _is_raise(entry, index.demangler(first), minver):
            notes.append(f"{index.demangler(first)} is already at {minver}")
            continue
        line, own = raising.lines_for(entry, dict.fromkeys(hits, minver), index.covered.get(entry))
        for place in section.places_of(entry) if line != entry.spec else ():
            edits.replace(place, line)
        edits.inserted += [(template, section, spec) for spec in own]
        for symbol, hit in hits.items():
            if hit.is_assumed:
                warnings.append(f"no build shows that {excerpt(symbol)} exists; check its spelling")
            changes[entry.place, symbol] = Change(
                kind="bump",
                package=package,
                soname=section.soname,
                symbol=symbol,
                demangled=index.demangler(symbol),
                minver=minver,
                reason=f"was {entry.spec.minver}" + ("; it gets a line of its own" if own else ""),
                file=entry.place.file,
                line=entry.place.line,
            )
    texts = edit.apply(edits, pairing.shared_includes(templates, request))
    return Update(Result(changes.values(), warnings, notes), rewrite.rewrites(texts))


def _is_raise(entry: Entry, name: str, minver: str) -> bool:
    if minver == UNKNOWN_VERSION:
        raise SymtoolError("no version to bump to; give one with -v or --minver")
    difference = version.compare(minver, entry.spec.minver)
    if difference < 0:
        message = f"{excerpt(name)} is at {entry.spec.minver}; refusing to lower it to {minver}"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return difference > 0
