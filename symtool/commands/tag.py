"""tag: adds a tag to entries, or takes it off."""

import re

from symtool.linter.syntax import tag_typo
from symtool.model import architecture
from symtool.planning.inputs import scanned_builds
from symtool.planning.selection import Selected, Selection
from symtool.project.options import Builds, File, Options, Path, Progress, Words, flattened
from symtool.reader.entry import ARCH_TAG_VALUES, ARCH_TAGS
from symtool.reader.lines import Spec, Tag, Tags, format_tags, merge_tags
from symtool.reconciler.proposals import raising
from symtool.results import Update
from symtool.system.errors import SymtoolError
from symtool.system.text import excerpt

_TAG = re.compile(r"([^\s()|=]+)(?:=([^()|=]+))?")
# These say how the name on the line is read.
_SPELLINGS = ("c++", "regex", "symver", "subst")


def tag(
    file: File | None,
    tag: str,
    symbols: Words,
    builds: Builds | None = None,
    *,
    remove: bool = False,
    package: str | None = None,
    architecture: str | None = None,
    source_dir: Path | None = None,
    jobs: int = 1,
    on_progress: Progress | None = None,
) -> Update:
    """Add a tag to the entries of symbols or, with `remove`, take it off."""
    selection = Selection(*scanned_builds(Options.of(locals()), are_needed=False))
    wanted = _parsed(tag, remove)
    if not remove and (typo := tag_typo(wanted[0])):
        selection.warnings.append(typo)
    # Twins differ in just their architectures.
    for selected in selection.find(flattened(symbols), with_twins=wanted[0] not in ARCH_TAGS):
        entry, shown = selected.entry, format_tags((wanted,))
        if _changed(entry.tags, wanted, remove) == entry.tags:
            state = "has no" if remove else "already has"
            selection.notes.append(f"{selection.demangler(selected.symbols[0])} {state} {shown}")
            continue
        if entry.is_symver_or_regex:
            minvers = dict.fromkeys(selected.symbols, entry.spec.minver)
            split = raising.split_off(entry, minvers, selected.covered)
            lines = [line._replace(tags=_changed(line.tags, wanted, remove)) for line in split]
            selection.edit(
                selected, raising.left_of(entry, entry.spec, minvers, selected.covered), lines
            )
        else:
            selection.edit(selected, _retagged(selected, wanted, remove))
        reason = f"{'loses' if remove else 'gains'} {shown}"
        selection.report(selected, "tag", entry.spec.minver, reason)
    return selection.update()


def _parsed(text: str, remove: bool) -> Tag:
    bare = text.strip().removeprefix("(").removesuffix(")")
    parts = _TAG.fullmatch(bare) if bare.isprintable() else None
    if not parts:
        raise SymtoolError(f"{excerpt(text)} is not one tag, such as optional or optional=private")
    name, value = parts[1], parts[2]
    if name in _SPELLINGS:
        raise SymtoolError(f"({name}) changes how dpkg reads the name; use 'symtool convert'")
    if name in ARCH_TAG_VALUES and not remove and value not in ARCH_TAG_VALUES[name]:
        raise SymtoolError(f"{name} must be {' or '.join(ARCH_TAG_VALUES[name])}")
    listed = architecture.split_list(value or "")
    if name == "arch" and not remove:
        unknown = [arch for arch in listed if not architecture.is_known(arch.removeprefix("!"))]
        if unknown or not listed:
            raise SymtoolError(f"{excerpt(' '.join(unknown))} is not a Debian architecture")
    return name, value


def _changed(tags: Tags, wanted: Tag, remove: bool) -> Tags:
    """Return the tags with `wanted` added or removed. Without a value, it matches any value."""
    name, value = wanted
    matching = [tag for tag in tags if tag[0] == name and value in (None, tag[1])]
    if remove:
        return tuple(tag for tag in tags if tag not in matching)
    return tags if matching else merge_tags(tags, (wanted,))


def _retagged(selected: Selected, wanted: Tag, remove: bool) -> Spec:
    entry = selected.entry
    if remove and wanted[0] in dict(entry.inherited):
        cause = f"{excerpt(entry.name)} gets ({wanted[0]}) from an #include"
        message = f"{cause}; move the line out of the included file"
        raise SymtoolError(message, entry.place.file, entry.place.line)
    return entry.spec._replace(tags=_changed(entry.spec.tags, wanted, remove))
