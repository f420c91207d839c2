"""convert: respells C++ entries without changing what dpkg-gensymbols ships."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from symtool.model.build import Build
from symtool.model.errors import SymtoolError
from symtool.model.text import counted
from symtool.reader.entry import Entry, Place
from symtool.reader.lines import CPP, Spec, drop_tags, has_tag
from symtool.reader.template import Section, Template
from symtool.reconciler import archtags, cxx
from symtool.reconciler.changes import Edits
from symtool.reconciler.items import can_be_demangled, quote_for
from symtool.reconciler.matcher import Matcher
from symtool.reconciler.view import by_entry
from symtool.scanner.demangle import Demangler
from symtool.workflows import grouping, pairing
from symtool.workflows.request import Request
from symtool.workflows.results import Findings, Update
from symtool.writer import edit, rewrite

# Constructors, destructors and thunks: several mangled names share one demangled name.
_HAS_VARIANTS = re.compile(r"[CD][0-3][EIB]|^_ZT[hvcC]")
# For each line, its new spellings; None where it has to stay as it is.
Respelling = Iterator[tuple[Entry, tuple[Spec, ...] | None]]


def convert(request: Request, builds: Sequence[Build], to_demangled: bool) -> Update:
    served: dict[Template, list[Build]] = defaultdict(list)
    for own in grouping.by_package(builds, request).values():
        for build in grouping.one_per_architecture(own):
            if build.kind == "log":
                raise SymtoolError("a log lists no exports, so it cannot guide this", build.origin)
            if paired := pairing.pair(build, request):
                served[paired.template].append(build)
    if not served and not to_demangled:
        raise SymtoolError("mangled names can only come from a build; name a library or .deb")
    demangler = Demangler()
    wanted: dict[Place, set[tuple[Spec, ...] | None]] = defaultdict(set)
    for template in served or request.templates():
        for section in template.sections.values():
            respell = _demangled if to_demangled else _mangled
            for entry, specs in respell(section, served.get(template, []), demangler):
                wanted[entry.place].add(specs)
    # A line that several files include changes only if all of them agree.
    agreed = {place: next(iter(specs)) for place, specs in wanted.items() if len(specs) == 1}
    edits = Edits({place: specs for place, specs in agreed.items() if specs is not None})
    notes = [f"{counted(len(edits.replaced), 'line')} converted"]
    if kept := len(wanted) - len(edits.replaced):
        notes.append(f"{counted(kept, 'line')} kept: converting would change what is shipped")
    thunks = (s for specs in edits.replaced.values() for s in specs if isinstance(s, Spec))
    warnings = []
    if any(spec.name.startswith(cxx.THUNK_PREFIXES) for spec in thunks):
        warnings.append("mangled thunks hold offsets that may differ on architectures not given")
    texts = edit.apply(edits, keep_sorted=True)
    return Update(Findings((), warnings, notes), rewrite.rewrites(texts))


def _demangled(section: Section, builds: Sequence[Build], demangler: Demangler) -> Respelling:
    entries = [e for e in section.entries if e.kind == "exact" and e.name.startswith("_Z")]
    libraries = list(filter(None, (build.library(section.soname) for build in builds)))
    unlisted = {s for library in libraries for s in library.exports} - {e.name for e in entries}
    demangler.learn([*(entry.name for entry in entries), *unlisted])
    # A (c++) line would take these over from the line or pattern that has them now.
    taken = {e.name for e in section.entries if e.kind == "c++"} | set(map(demangler, unlisted))
    may_hide_variants = not libraries and any(entry.is_wide for entry in section.entries)
    groups = defaultdict(list)
    for entry in entries:
        groups[demangler(entry.name)].append(entry)
    for name, (first, *others) in groups.items():
        alike = {(e.document, e.flattened._replace(name="", quote="")) for e in (first, *others)}
        is_safe = (
            len(alike) == 1
            and name not in taken
            and can_be_demangled(first.name, name)
            and not first.has("subst")
            and not (may_hide_variants and _HAS_VARIANTS.search(first.name))
        )
        spec = first.spec._replace(name=name, tags=(*CPP, *first.spec.tags), quote=quote_for(name))
        yield first, (spec,) if is_safe else None
        for other in others:
            yield other, () if is_safe else None


def _mangled(section: Section, builds: Sequence[Build], demangler: Demangler) -> Respelling:
    matches = {}
    for build in builds:
        if library := build.library(section.soname):
            seen = Matcher(section, build.architecture, demangler).observe(library.exports)
            matches[build.architecture] = by_entry(seen.covered)
    for entry in section.entries:
        if entry.kind != "c++":
            continue
        found = {arch: own[entry] for arch, own in matches.items() if entry in own}
        if not found or has_tag(entry.inherited, "c++") or entry.has("subst"):
            yield entry, None
            continue
        specs = []
        for symbol in sorted({symbol for symbols in found.values() for symbol in symbols}):
            spec = entry.spec._replace(
                name=symbol, tags=drop_tags(entry.spec.tags, "c++"), quote=""
            )
            present = frozenset(arch for arch in found if symbol in found[arch])
            if len(present) < len(found):
                tags = archtags.describe(present, frozenset(matches) - present)
                spec = archtags.retagged(spec, entry.inherited, tags)
            specs.append(spec)
        yield entry, tuple(specs)
