"""Shows that dpkg's verdict on each build at hand is the intended one."""

from collections.abc import Iterator

from symtool.cxx.demangle import Demangler
from symtool.model import version
from symtool.reader.entry import TemplateEntry
from symtool.reader.template import Template
from symtool.reconciler.matching.matcher import Matcher, Observation
from symtool.reconciler.matching.view import Pairing, View
from symtool.system.text import excerpt
from symtool.writer.plan import Plan
from symtool.writer.proof.permissions import Allowed, Permissions, refusal

_LOST, _NEW, _UNEXPECTED = "lost", "new", "present, although its line excludes it"


def prove(plan: Plan, permissions: Permissions) -> None:
    demangler = permissions.demangler
    for package, matching in plan.builds.items():
        for soname, views in matching.views.items():
            allowed = permissions.of(package, soname)
            for before in views:
                template = plan.draft.current(before.template)
                is_unlisted = before.section is None and soname not in template.sections
                is_left = is_unlisted and (not plan.updates or None in allowed.unapplied)
                if template is before.template or is_left:
                    continue
                after = _matched(before, template, soname, demangler)
                causes = (
                    *_wrong_verdicts(plan, before, after, allowed, demangler),
                    *_wrong_versions(plan, before, after, allowed, demangler),
                )
                if causes:
                    raise refusal(f"{min(causes)}, for {package} on {before.arch}", template.path)


def _matched(before: View, template: Template, soname: str, demangler: Demangler) -> View:
    """Return the view of the same build against the edited template."""
    matcher = Matcher(template.sections.get(soname), before.arch, demangler)
    if before.library:
        seen = matcher.observe(before.library.exports)
    else:
        # A log shows some exports, and vouches for the lines that it does not call lost.
        shown = [
            symbol
            for symbol, entry in before.covered.items()
            if symbol != entry.name or entry.kind == "exact" or entry in before.misspelled
        ]
        covered, new = matcher.cover([*before.new, *shown])
        had = [entry.name_on(before.arch) for entry in before.matcher.entries if before.has(entry)]
        unmatched = [e for e in matcher.entries if e.applies(before.arch)]
        demangler.learn([*had, *(entry.name_on(before.arch) for entry in unmatched)])
        vouched, used = set(map(demangler, had)), set(covered.values())
        absent = [
            entry
            for entry in unmatched
            if entry not in used and demangler(entry.name_on(before.arch)) not in vouched
        ]
        seen = Observation(covered, new, absent)
    return View(Pairing(before.build, template), matcher, seen, before.library)


def _faults(view: View, demangler: Demangler) -> set[tuple[str, str]]:
    """Return what dpkg-gensymbols -c2 would object to, by demangled name."""

    def names(entries: set[TemplateEntry]) -> list[str]:
        return [entry.name_on(view.arch) for entry in entries if not entry.is_optional]

    faulty = {_LOST: names(view.lost), _NEW: view.new, _UNEXPECTED: names(view.unexpected)}
    demangler.learn(name for group in faulty.values() for name in group)
    return {(demangler(name), fault) for fault, group in faulty.items() for name in group}


def _wrong_verdicts(
    plan: Plan, before: View, after: View, allowed: Allowed, demangler: Demangler
) -> Iterator[str]:
    faults = _faults(after, demangler)
    earlier = _faults(before, demangler) if faults else set()
    for name, fault in faults:
        # A build of an older release may still have what the newer ones have lost.
        if fault != _LOST and "removed" in allowed.kinds.get(name, ()) and _is_older(before, plan):
            continue
        if (name, fault) not in earlier or (plan.updates and name not in allowed.unapplied):
            yield f"would have dpkg find {excerpt(name)} {fault}"


def _is_older(view: View, plan: Plan) -> bool:
    current = view.build.version
    built = (p.build.version for matching in plan.builds.values() for p in matching.pairings)
    return bool(current) and any(version.compare(current, other) < 0 for other in built if other)


def _wrong_versions(
    plan: Plan, before: View, after: View, allowed: Allowed, demangler: Demangler
) -> Iterator[str]:
    """Yield the unreported changes to the version or dependency that each export ships with."""
    for symbol, entry in after.covered.items():
        now, earlier = entry.spec, before.covered.get(symbol)
        wanted = allowed.bumped.get(symbol)
        if wanted and wanted.minver and version.compare(now.minver, wanted.minver) < 0:
            yield f"would leave {excerpt(demangler(symbol))} at {now.minver}"
        if earlier is None or earlier.spec.missing or not earlier.applies(before.arch):
            continue
        was = earlier.spec
        if (was.minver, was.dependency) != (now.minver, now.dependency):
            name = demangler(symbol)
            if version.compare(now.minver, was.minver) < 0 and not plan.may_lower_versions:
                yield f"would lower {excerpt(name)} from {was.minver} to {now.minver}"
            elif name not in allowed.kinds and earlier.name not in allowed.kinds:
                yield f"would change the dependency that {excerpt(name)} gives"
