"""convert: respells C++ entries without changing what dpkg-gensymbols ships."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from symtool.cxx import names as cxx_names
from symtool.cxx.demangle import Demangler
from symtool.model import architecture
from symtool.model.build import Build, Library, by_architecture
from symtool.planning.inputs import scanned_builds
from symtool.project import grouping, pairing, served
from symtool.project.options import Builds, File, Options, Path, Progress
from symtool.project.project import Project
from symtool.reader.entry import Place, TemplateEntry
from symtool.reader.lines import Spec, demangled_line, has_tag, mangled_line
from symtool.reader.template import Section
from symtool.reconciler.edits import Edits
from symtool.reconciler.matching.matcher import Matcher
from symtool.reconciler.matching.view import by_entry
from symtool.reconciler.proposals import archtags
from symtool.reconciler.proposals.items import can_be_demangled
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.groups import grouped
from symtool.system.text import counted
from symtool.writer.draft import Draft
from symtool.writer.plan import Plan

# Constructors, destructors and thunks: several mangled names share one demangled name.
_HAS_VARIANTS = re.compile(r"[CD][0-3][EIB]|^_ZT[hvcC]")
# For each line, its new spellings; None where it has to stay as it is.
Respelling = Iterator[tuple[TemplateEntry, tuple[Spec, ...] | None]]
# By architecture.
Libraries = Mapping[str, Library]


def convert(
    file: File | None,
    builds: Builds | None = None,
    *,
    to: Literal["c++", "mangled"],
    package: str | None = None,
    version: str | None = None,
    architecture: str | None = None,
    minver: str | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Respell C++ entries without changing what the package ships."""
    if to not in ("c++", "mangled"):
        raise SymtoolError("the spelling must be 'c++' or 'mangled'")
    return _convert(*scanned_builds(Options.of(locals()), are_needed=False), to == "c++")


def _convert(project: Project, builds: Sequence[Build], to_demangled: bool) -> Update:
    for build in builds:
        build.require_exports()
    matchings = pairing.matched(builds, project)
    if not matchings and not to_demangled:
        raise SymtoolError("mangled names can only come from a build; name a library or .deb")
    demangler = Demangler()
    wanted: dict[Place, set[tuple[Spec, ...] | None]] = defaultdict(set)
    given = served.draft_of(project, matchings).served if matchings else served.requested(project)
    draft = Draft.of(served.with_others(project, given))
    own_files = (file for file in draft.served if file.package in {g.package for g in given})
    editable = {document for file in own_files for document in file.template.documents}
    pairings = [paired for matching in matchings.values() for paired in matching.pairings]
    for template in dict.fromkeys(file.template for file in draft.served):
        built = grouping.one_per_architecture(p.build for p in pairings if p.template is template)
        # A file that no build reads has no say in which mangled names stand for a line.
        if not built and not to_demangled:
            continue
        for section in template.sections.values():
            respell = _demangled if to_demangled else _mangled
            libraries = by_architecture(built, section.soname)
            for entry, specs in respell(section, libraries, demangler):
                if entry.document in editable:
                    wanted[entry.place].add(specs)
    # A line that several files include changes only if all of them agree.
    agreed = {place: next(iter(specs)) for place, specs in wanted.items() if len(specs) == 1}
    edits = Edits({place: specs for place, specs in agreed.items() if specs is not None})
    notes = [f"{counted(len(edits.replaced), 'line')} converted"]
    if kept := len(wanted) - len(edits.replaced):
        notes.append(f"{counted(kept, 'line')} kept: converting would change what is shipped")
    written = (s for specs in edits.replaced.values() for s in specs if isinstance(s, Spec))
    warnings = []
    if any(spec.name.startswith(cxx_names.THUNK_PREFIXES) for spec in written):
        warnings.append(
            "the mangled name of a thunk holds an offset that may differ on other "
            "architectures; give 'symtool update' their builds or logs"
        )
    plan = Plan(draft.edited(edits, keep_sorted=True), builds=matchings)
    warnings += [warning for file in given for warning in file.template.warnings()]
    return Update(plan, warnings, notes)


def _demangled(section: Section, libraries: Libraries, demangler: Demangler) -> Respelling:
    entries = [e for e in section.entries if e.kind == "exact" and e.name.startswith("_Z")]
    exported = {symbol for library in libraries.values() for symbol in library.exports}
    unlisted = exported - {entry.name for entry in entries}
    demangler.learn([*(entry.name for entry in entries), *unlisted])
    # A (c++) line would take these over from the line or pattern that has them now.
    taken = {e.name for e in section.entries if e.kind == "c++"} | set(map(demangler, unlisted))
    may_hide_variants = not libraries and any(entry.is_symver_or_regex for entry in section.entries)
    for name, group in grouped(entries, lambda entry: demangler(entry.name)).items():
        first = group[0]
        is_safe = (
            name not in taken
            and can_be_demangled(first.name, name)
            and not (may_hide_variants and _HAS_VARIANTS.search(first.name))
            and not any(_is_contradicted(entry, libraries) for entry in group)
        )
        spec = demangled_line(first.spec, name)
        yield from _as_one(group, (spec,) if is_safe else None)


def _is_contradicted(entry: TemplateEntry, libraries: Libraries) -> bool:
    """Whether the builds disagree with the line, so that a (c++) line would act differently."""
    having = {arch for arch, library in libraries.items() if entry.name in library.exports}
    named = set(filter(entry.applies, libraries))
    may_be_absent = entry.is_optional or bool(entry.spec.missing)
    return not having <= named if may_be_absent else having != named


def _mangled(section: Section, libraries: Libraries, demangler: Demangler) -> Respelling:
    matches = {
        arch: by_entry(Matcher(section, arch, demangler).observe(library.exports).covered)
        for arch, library in libraries.items()
    }
    patterns = (entry for entry in section.entries if entry.kind == "c++")
    for group in grouped(patterns, lambda entry: entry.name).values():
        # Of lines with one name, the last is in force.
        entry = group[-1]
        matched = {arch: covers[entry] for arch, covers in matches.items() if entry in covers}
        symbols = sorted({symbol for names in matched.values() for symbol in names})
        # An exact line would take its symbol over even where its tags exclude it.
        others = (library for arch, library in libraries.items() if arch not in matched)
        is_taken = any(symbol in library.exports for library in others for symbol in symbols)
        if not matched or is_taken or has_tag(entry.inherited, "c++"):
            yield from _as_one(group, None)
            continue
        specs = []
        for symbol in symbols:
            spec = mangled_line(entry.spec, symbol)
            present = frozenset(arch for arch in matched if symbol in matched[arch])
            if len(present) < len(matched):
                tags = archtags.describe(present, frozenset(matches) - present)
                spec = archtags.retagged(spec, entry.inherited, tags)
            specs.append(spec)
        # Tags that fit the builds may leave out an architecture that nobody has built.
        lines = [entry.replaced_by(spec) for spec in specs]
        arches = filter(entry.applies, architecture.KNOWN)
        is_whole = all(any(line.applies(arch) for line in lines) for arch in arches)
        yield from _as_one(group[::-1], tuple(specs) if is_whole else None)


def _as_one(group: Sequence[TemplateEntry], specs: tuple[Spec, ...] | None) -> Respelling:
    """Replace the group by `specs` if all its lines say the same, and else keep it as it is."""
    first, *others = group
    alike = {(entry.document, entry.flattened._replace(name="", quote="")) for entry in group}
    if len(alike) > 1 or first.has("subst"):
        specs = None
    yield first, specs
    for other in others:
        yield other, None if specs is None else ()
