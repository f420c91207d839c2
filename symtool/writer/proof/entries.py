"""Shows that, for every package and architecture, only what is reported has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from symtool.cxx.demangle import Demangler
from symtool.model import architecture, version
from symtool.model.changes import ChangeKind
from symtool.reader.entry import TemplateEntry, applies
from symtool.reader.lines import Spec
from symtool.reader.section import Section, in_force
from symtool.reconciler.matching.matcher import Matcher
from symtool.system.errors import located
from symtool.system.text import excerpt
from symtool.writer.plan import Plan
from symtool.writer.proof.permissions import Allowed, Permissions, refusal
from symtool.writer.served import Served

_MAY_WEAKEN: frozenset[ChangeKind] = frozenset(["removed", "arch", "tag"])
_MAY_RAISE: frozenset[ChangeKind] = frozenset(["bump", "arch", "added"])


class _Terms(NamedTuple):
    """What a line in force says about its symbols."""

    minver: str
    dependency: str
    is_required: bool


def prove(plan: Plan, permissions: Permissions) -> Iterator[str]:
    """Raise on any unreported change.

    Yield a warning for each package changed along with another.
    """
    renamed = {r.document.path for r in plan.draft.rewrites if r.path != r.document.path}
    for before, after in zip(plan.draft.original, plan.draft.served, strict=True):
        if before.template is after.template:
            continue
        if len(after.template.problems) > len(before.template.problems):
            message, place = after.template.problems[-1]
            raise refusal(f"would break this file: {message}", place.file, place.line)
        paths = {document.path for document in after.template.documents[1:]}
        if gone := paths.intersection(renamed):
            raise refusal(f"would rename {min(gone)}, which this includes", after.template.path)
        # Whoever reads another package's own file gets that package's edits.
        documents = before.template.documents
        owners = {
            served.package for served in plan.draft.original if served.template.root in documents
        }
        if cause := next(_changes(plan, permissions, owners, before, after), None):
            raise refusal(f"{cause} for {before.package}", before.template.path)
        if len(owners) > 1 and not before.examined and plan.updates:
            others = " ".join(sorted(owners - {before.package}))
            message = f"{before.package} shares this file with {others}, and was not checked"
            yield located(message, after.template.path)


def _changes(
    plan: Plan, permissions: Permissions, owners: set[str], before: Served, after: Served
) -> Iterator[str]:
    is_restarted = before.package in plan.restarted
    renamed = plan.sonames if is_restarted else {}
    old = {
        renamed.get(soname, soname): section for soname, section in before.template.sections.items()
    }
    new = after.template.sections
    for soname in sorted(old.keys() | new.keys()):
        allowed = [permissions.of(package, soname) for package in owners]
        if soname not in old or soname not in new:
            kind = "library-added" if soname in new else "library-removed"
            if not any(kind in owner.library for owner in allowed):
                yield f"would {'add' if soname in new else 'drop'} {soname}"
            continue
        if not is_restarted and old[soname].dependencies != new[soname].dependencies:
            yield f"would change the dependencies of {soname}"
        if (
            not (is_restarted or plan.may_change_fields)
            and old[soname].fields != new[soname].fields
        ):
            yield f"would change the fields of {soname}"
        proof = _SectionProof(old[soname], new[soname], allowed, permissions.demangler)
        for arch in proof.distinct(before.architectures):
            for cause in proof.causes(arch, is_restarted, plan.may_lower_versions):
                yield f"{cause} on {arch}"


class _SectionProof:
    """Compares one library's lines before and after, looking only at names that differ."""

    def __init__(
        self, old: Section, new: Section, allowed: Sequence[Allowed], demangler: Demangler
    ) -> None:
        self._sections = old, new
        self._allowed = allowed
        self._demangler = demangler
        before, after = (Counter(entry.flattened for entry in s.entries) for s in (old, new))
        differing = {spec for spec, _ in before.items() ^ after.items()}
        self._varying = any("{" in e.name and e.has("subst") for s in (old, new) for e in s.entries)
        self._differing = [e for s in (old, new) for e in s.entries if e.flattened in differing]
        self._shadowing = [entry for section in (old, new) for entry in section.overrides]

    def distinct(self, arches: Iterable[str]) -> Iterable[str]:
        """Return one architecture for each way in which these lines can be read."""
        tags = {entry.tags for entry in (*self._differing, *self._shadowing)}
        names = {entry.name for entry in self._differing}
        tags |= {e.tags for s in self._sections for e in s.entries if e.tags and e.name in names}
        readings = {
            (arch if self._varying else "", *(applies(line_tags, arch) for line_tags in tags)): arch
            for arch in sorted(arches, reverse=True)
        }
        return sorted(readings.values()) if self._differing or self._shadowing else ()

    def causes(self, arch: str, is_restarted: bool, may_lower: bool) -> Iterator[str]:
        names = {entry.name_on(arch) for entry in (*self._differing, *self._shadowing)}
        self._demangler.learn(names)
        old, new = ([e for e in s.entries if e.name_on(arch) in names] for s in self._sections)
        was, now = self._live(old, arch), self._live(new, arch)
        yield from _revived(old, new, arch)
        patterns = self._patterns_of_reported(arch)
        for name in sorted(was.keys() | now.keys()):
            before, after = (_terms(side.get(name, ()), is_restarted) for side in (was, now))
            if before != after and not _is_confirmation(was.get(name, ()), before, after):
                entries = (*was.get(name, ()), *now.get(name, ()))
                kinds = self._kinds(name, entries) | patterns.get(name, set())
                if cause := _cause(excerpt(name), before, after, kinds, may_lower):
                    yield cause

    def _live(
        self, entries: Sequence[TemplateEntry], arch: str
    ) -> Mapping[str, list[TemplateEntry]]:
        """Return the lines in force by demangled name, so that a line may change its spelling."""
        named, generic, _ = in_force(entries, arch)
        live = defaultdict(list)
        for entry in (*(e for by_name in named.values() for e in by_name.values()), *generic):
            if not entry.spec.missing and entry.applies(arch):
                live[self._demangler(entry.name_on(arch))].append(entry)
        return live

    def _kinds(self, name: str, entries: Iterable[TemplateEntry]) -> set[ChangeKind]:
        names = {name}
        # A (subst) line is reported under one architecture's name for it.
        for entry in entries if self._varying else ():
            names.update(map(entry.name_on, architecture.KNOWN))
        readable = [self._demangler(spelling) for spelling in names]
        return {
            kind for owner in self._allowed for n in readable for kind in owner.kinds.get(n, ())
        }

    def _patterns_of_reported(self, arch: str) -> Mapping[str, set[ChangeKind]]:
        """Return what may change in the patterns that cover a reported symbol."""
        kinds: dict[str, set[ChangeKind]] = defaultdict(set)
        if not any(entry.is_symver_or_regex for entry in self._differing):
            return kinds
        symbols = [symbol for owner in self._allowed for symbol in owner.symbols]
        old, new = (Matcher(section, arch, self._demangler) for section in self._sections)
        for matcher in (old, new):
            for entry in matcher.cover(symbols)[0].values():
                if entry.is_symver_or_regex:
                    kinds[self._demangler(entry.name)].add("arch")
        split = (entry.name for entry in self._differing if entry.kind == "exact")
        for symbol, entry in old.cover(split)[0].items():
            if entry.is_symver_or_regex and self._demangler(entry.name) in kinds:
                kinds[self._demangler(symbol)].add("added")
        return kinds


def _terms(entries: Iterable[TemplateEntry], is_restarted: bool) -> set[_Terms]:
    return {
        _Terms("0" if is_restarted else e.spec.minver, e.spec.dependency, not e.is_optional)
        for e in entries
    }


def _is_confirmation(
    entries: Iterable[TemplateEntry], before: set[_Terms], after: set[_Terms]
) -> bool:
    """Whether a predicted line has merely become required, which needs no report."""
    was_predicted = any(("optional", "predicted") in entry.tags for entry in entries)
    return was_predicted and after == {terms._replace(is_required=True) for terms in before}


def _revived(
    old: Sequence[TemplateEntry], new: Sequence[TemplateEntry], arch: str
) -> Iterator[str]:
    """Yield a cause for each overridden line that the edit would bring into force."""
    before, after = _stacks(old, arch), _stacks(new, arch)
    for key, stack in after.items():
        earlier = before.get(key, [])
        if (
            len(stack) < len(earlier)
            and stack == earlier[: len(stack)]
            and stack[-1] != earlier[-1]
        ):
            yield f"would bring the shadowed line for {excerpt(key[1])} into force"


def _stacks(entries: Sequence[TemplateEntry], arch: str) -> Mapping[tuple[str, str], list[Spec]]:
    stacks: dict[tuple[str, str], list[Spec]] = defaultdict(list)
    for entry in entries:
        if entry.kind != "generic":
            stacks[entry.kind, entry.name_on(arch)].append(entry.flattened)
    return stacks


def _cause(
    name: str, before: set[_Terms], after: set[_Terms], kinds: set[ChangeKind], may_lower: bool
) -> str:
    if not kinds:
        return f"would change {name}, which was not asked,"
    was_required, is_required = (any(c.is_required for c in side) for side in (before, after))
    if was_required and not is_required and kinds.isdisjoint(_MAY_WEAKEN):
        return f"would stop requiring {name}"
    if before and after:
        was, now = (min((c.minver for c in side), key=version.order) for side in (before, after))
        order = version.compare(now, was)
        if order < 0 and not may_lower:
            return f"would lower {name} from {was} to {now}"
        if order > 0 and kinds.isdisjoint(_MAY_RAISE):
            return f"would raise {name} from {was} to {now}"
    return ""
