"""Proposals for lines that the builds contradict: lost, returned or on other architectures."""

from symtool.cxx import names as cxx_names
from symtool.model.changes import ChangeKind
from symtool.reader.entry import TemplateEntry, arch_tags, listed_architectures
from symtool.reader.lines import Spec, Tags
from symtool.reconciler.interface import classify
from symtool.reconciler.interface.classify import Judgement
from symtool.reconciler.matching.internal import internal_symbols
from symtool.reconciler.proposals import archtags, marks
from symtool.reconciler.proposals.context import Context
from symtool.reconciler.proposals.items import NOWHERE, Item, spelled_elsewhere
from symtool.system.text import excerpt


class EntryProposal:
    def __init__(self, context: Context, item: Item, entry: TemplateEntry) -> None:
        self._context = context
        self._item = item
        self._entry = entry
        self._present = item.present & item.given
        self._lost = item.lost
        self._gained = frozenset(arch for arch in self._present if not entry.applies(arch))
        self._used_as = self._imported_symbol()
        self._judgement = self._judge()
        self._may_be_optional = context.options.marks(self._judgement.tag)

    def propose(self) -> None:
        if not self._item.is_contradicted:
            self._context.rewrite(self._entry, marks.after_builds(self._entry.spec, self._item))
        elif self._entry.spec.missing:
            self._return()
        elif self._item.is_mispredicted:
            self._withdraw()
        elif self._is_removal():
            self._remove()
        else:
            self._move()

    def _is_removal(self) -> bool:
        context, item = self._context, self._item
        if item.is_retyped and not self._entry.is_optional:
            return not (item.is_time64_change and context.release.is_renamed_for_time64)
        if self._lost and not self._entry.is_optional and self._was_released():
            return True
        if self._is_public_loss():
            return True
        if item.present:
            return item.present <= context.outdated and bool(self._lost)
        if item.twins:
            return False
        # The maintainer recorded it for this very upload, from a build that was not given.
        is_new = not context.release.predates(self._entry.spec.minver)
        return not (is_new and item.presumed)

    def _is_public_loss(self) -> bool:
        """Whether one architecture lacks a released symbol that the headers declare for all."""
        context, item, entry = self._context, self._item, self._entry
        if not self._lost or entry.is_optional or item.twins or item.spelling:
            return False
        if not context.release.predates(entry.spec.minver) or marks.is_unbuilt(entry):
            return False
        # A baseline that had it has been asked already.
        if all(context.evidence.baseline(arch, context.soname) for arch in self._lost):
            return False
        return self._judgement.declared == "public" and self._judgement.is_for_all_architectures

    def _was_released(self) -> bool:
        """Whether the previous release had it, on an architecture that now lacks it."""
        return any(
            its_entry in self._context.old_matches(view)
            for view, its_entry in self._context.sightings(self._entry, self._item.view)
            if view.arch in self._lost
        )

    def _return(self) -> None:
        """Restore a #MISSING: line, with a version above the releases that lacked the symbol."""
        release, spec = self._context.release, self._entry.spec._replace(missing="")
        if release.runs or (not self._entry.is_optional and release.predates(spec.minver)):
            symbols = self._item.view.matches[self._entry]
            spec = spec._replace(minver=self._context.first_version(symbols))
        spec = self._fitted(spec, self._entry.is_optional)
        note = f"it is back, after going missing in {self._entry.spec.missing}"
        self._report("bump", self._present, spec.minver, [note])
        self._context.rewrite(self._entry, spec)

    def _withdraw(self) -> None:
        """Narrow a wrongly predicted line to the builds that have it, or else delete it."""
        entry, is_optional = self._entry, self._entry.is_optional
        note = f"it was only predicted, and {' '.join(sorted(self._lost))} does not have it"
        self._report("arch", self._present, entry.spec.minver, [note], is_required=not is_optional)
        if self._present:
            tags = archtags.listing(self._present)
            spec = archtags.retagged(marks.unmarked(entry.spec), entry.inherited, tags)
            self._context.rewrite(entry, spec)
        else:
            self._delete()

    def _move(self) -> None:
        entry, item = self._entry, self._item
        spec, is_optional = item.respelled(entry.spec), entry.is_optional
        is_required = bool(self._lost or item.spelling) and not is_optional
        if is_required and self._may_be_optional:
            spec, is_optional = self._made_optional(spec), True
        spec = self._fitted(spec, is_optional)
        if self._gained and marks.is_outdated_absence(entry, self._context.release):
            spec = spec._replace(minver=self._context.release.minver)
        if spec != entry.spec:
            notes = self._explain_move()
            self._report("arch", self._present, spec.minver, notes, is_required=is_required)
        self._context.rewrite(entry, marks.after_builds(spec, item))
        for absorbed in item.absorbed:
            self._context.rewrite(absorbed)
        if is_required and self._judgement.category == "interface":
            self._warn_where_expected()

    def _explain_move(self) -> list[str]:
        item, notes = self._item, []
        if item.spelling:
            notes.append(f"spelled differently between architectures; becomes {item.name}")
        elif item.twins:
            notes.append(spelled_elsewhere(self._context.demangler(item.twins[0].name)))
        if self._gained:
            notes.append(f"also on {' '.join(sorted(self._gained))}")
        if item.presumed and not item.present:
            notes.append(f"assumed to exist on {' '.join(item.presumed)}, which has no build here")
        return notes

    def _warn_where_expected(self) -> None:
        host_architecture = self._context.release.host_architecture
        named = sorted(filter(self._item.is_listed_for, self._lost))
        name = excerpt(self._context.demangler(self._item.name))
        if named:
            place = f"{' '.join(named)}, which the file names for it"
        elif host_architecture in self._lost and self._context.release.predates(
            self._entry.spec.minver
        ):
            place = f"{host_architecture}, where this file was probably checked before"
        else:
            return
        advice = "that may be an ABI break, so run 'symtool check --for-upload'"
        self._context.warn(f"{name} is gone on {place}; {advice}", self._entry)

    def _fitted(self, spec: Spec, is_optional: bool) -> Spec:
        # An optional line may be absent anywhere, so narrowing it would only add noise.
        lost = NOWHERE if is_optional else self._lost
        if not lost and not self._gained:
            return spec
        wanted = self._wanted_tags(lost)
        return spec if wanted is None else archtags.retagged(spec, self._entry.inherited, wanted)

    def _wanted_tags(self, lost: frozenset[str]) -> Tags | None:
        """Return the architecture tags that fit the builds, or None if no architecture is left."""
        item = self._item
        if stated := arch_tags(self._entry.tags):
            # Several architectures of the other kind have it, so the kind was the wrong idea.
            if len(self._gained) > 1 and item.given <= item.present and "arch" not in dict(stated):
                return ()
            return archtags.adjust(stated, self._gained, lost)
        if item.spelled_on:
            return archtags.predicting(item.spelled_on, item.given)
        # One architecture is no evidence about its kind; and a plain list would drop the unseen.
        general = archtags.describe(item.present | self._context.unbuilt_host, lost)
        is_kind = len(lost) > 1 and all(name != "arch" for name, _ in general)
        return general if is_kind else archtags.excluding(lost)

    def _remove(self) -> None:
        entry, flags = self._entry, {}
        is_optional = entry.is_optional and not self._may_have_been_released()
        # No optional tag keeps programs from using what the headers declare.
        is_promised = self._judgement.declared == "public" and self._was_released()
        is_required = not is_optional or bool(self._used_as) or is_promised
        notes = self._context.circumstances(self._used_as or self._item.name)
        if is_optional:
            notes.insert(0, "tagged optional")
        elif entry.kind == "exact" and internal_symbols([entry.name], self._item.view.section):
            notes.insert(0, "dpkg ignores this toolchain name unless it is tagged allow-internal")
        if self._item.is_retyped:
            notes.insert(0, "its types changed there")
        if self._present:
            notes.insert(0, f"still on {' '.join(sorted(self._present))}")
        if self._lost and self._lost <= self._context.versioned_on.get(self._item.name, NOWHERE):
            notes = ["it gained a default version, which still serves old programs"]
            flags["was_released"] = False
            self._retire()
        elif self._may_be_optional:
            if self._is_covered_family():
                self._delete()
            elif not entry.is_optional:
                self._context.rewrite(entry, self._made_optional(entry.spec))
        elif self._context.may_remove(self._used_as or self._item.name):
            self._retire()
        else:
            flags["blocked"] = is_required
        self._report(
            "removed", self._lost, entry.spec.minver, notes, is_required=is_required, **flags
        )

    def _may_have_been_released(self) -> bool:
        """Whether the line is optional only as a prediction, and a release may have had it."""
        is_known = self._lost <= self._context.evidence.baselines.keys()
        return marks.DECLARED_ONLY in self._entry.tags and (self._was_released() or not is_known)

    def _retire(self) -> None:
        entry, context = self._entry, self._context
        if self._holds_elsewhere() and (wanted := self._wanted_tags(self._lost)) is not None:
            context.rewrite(entry, archtags.retagged(entry.spec, entry.inherited, wanted))
        elif context.options.prune or self._is_covered_family():
            self._delete()
        else:
            context.rewrite(entry, entry.spec._replace(missing=context.release.version))

    def _holds_elsewhere(self) -> bool:
        """Whether the line speaks for architectures on which nobody has seen it go."""
        item, entry = self._item, self._entry
        if item.present - self._context.outdated:
            return True
        if item.view.is_architecture_specific and entry.document is item.view.template.root:
            return False
        if (
            headers := self._context.evidence.headers
        ) and headers.imports.is_for_other_architectures(
            cxx_names.entity(self._context.demangler(item.name))
        ):
            return True
        listed = listed_architectures(entry.tags)
        if any(name not in item.given and not _is_broad(name) for name in listed):
            return True
        # A line for all of Linux, or for all architectures but some, is as good as untagged.
        is_general = len(arch_tags(entry.tags)) == bool(listed) and all(map(_is_broad, listed))
        if not is_general and len(item.given) == 1:
            return True
        return any(map(entry.applies, self._context.unbuilt_host))

    def _delete(self) -> None:
        entry, section = self._entry, self._item.view.section
        if section and section.shadows(entry):
            # Deleting it would bring the earlier line of the same name into force.
            self._context.rewrite(entry, entry.spec._replace(missing=self._context.release.version))
        else:
            self._context.rewrite(entry)

    def _is_covered_family(self) -> bool:
        return self._judgement.category == "volatile" and self._entry.kind == "exact"

    def _made_optional(self, spec: Spec) -> Spec:
        return spec._replace(tags=(*spec.tags, ("optional", self._judgement.tag)))

    def _imported_symbol(self) -> str | None:
        """Return a symbol of this line that a reverse dependency imports, if there is one."""
        context = self._context
        if not self._entry.is_symver_or_regex:
            return self._item.name if context.importers_of(self._item.name) else None
        imported = context.imported_matches(self._item.view).get(self._entry, [])
        return min(imported, default=None)

    def _judge(self) -> Judgement:
        if self._used_as:
            return self._context.judge(self._used_as)
        if self._entry.is_symver_or_regex:
            return classify.INTERFACE
        # The previous release has the mangled names behind a (c++) line, and their bindings.
        old = self._context.old_matches(self._item.view).get(self._entry)
        return self._context.judge(old[0] if old else self._item.name)

    def _report(
        self, kind: ChangeKind, arches: frozenset[str], minver: str, notes: list[str], **flags: bool
    ) -> None:
        entry = self._entry
        self._context.report(
            kind,
            entry.name_on(self._item.view.arch),
            arches,
            minver,
            entry=entry,
            judgement=self._judgement,
            notes=notes,
            absent_on=tuple(sorted(self._item.given - self._present)),
            twin=self._item.twin if kind == "arch" else None,
            **flags,
        )


def _is_broad(name: str) -> bool:
    return name.startswith("!") or name == "linux-any"
