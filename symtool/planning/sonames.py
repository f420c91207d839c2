"""What a new SONAME asks of the packaging, and of the reverse dependencies."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from symtool.model.build import Library
from symtool.model.names import conventional_package, without_node
from symtool.project.source import Source
from symtool.reconciler.evidence import ReverseDependencies
from symtool.reconciler.proposals.comparison import Comparison
from symtool.reconciler.proposals.libraries import successors
from symtool.system.errors import os_errors
from symtool.system.text import counted, some

_NAMES_SHOWN = 40
_IMPORTS_SHOWN = 2
# What a build leaves in debian/.
_GENERATED = re.compile(r"files|changelog|.*\.(substvars|debhelper|log)|debhelper-build-stamp")


def renaming(old: str, soname: str, successor: str, source: Source) -> str:
    """Return the advice for a package that has kept its name through a change of SONAME."""
    new = conventional_package(successor)
    if new == old:
        return f"Give {old} a new name, so that it can be installed beside the previous release."
    names = re.compile(rf"(?<![\w+.-])({re.escape(old)}|{re.escape(soname)})(?![\w+-])")
    with os_errors("read", source.debian):
        listed = sorted(os.listdir(source.debian)) if old in source.packages else []
    # transition renames and edits the symbols files.
    files = [name for name in listed if os.path.isfile(source.path(name)) and "symbols" not in name]
    files = [name for name in files if not _GENERATED.fullmatch(name)]
    edited = [source.path(name) for name in files if names.search(source.text(name))]
    moved = [source.path(name) for name in files if name.startswith(f"{old}.")]
    steps = [f"Rename the package {old} to {new}" + (f" in {' '.join(edited)}" if edited else "")]
    steps += [f"rename {' '.join(moved)} likewise"] if moved else []
    return f"{'; '.join(steps)}; and build again."


def replaced(comparison: Comparison) -> Iterator[tuple[Library, Library]]:
    """Yield each public library whose SONAME has changed, with its successor."""
    for build in comparison.builds:
        both = comparison.evidence.baselines.get(build.architecture, build), build
        before, after = ({lib.soname: lib for lib in b.libraries if lib.public} for b in both)
        lost, added = sorted(before.keys() - after), sorted(after.keys() - before)
        for former, successor in successors(lost, added).items():
            yield before[former], after[successor]


def rebuilds(old: Library, new: Library, rdepends: ReverseDependencies) -> Iterator[str]:
    """Say which reverse dependencies need only a rebuild, and which import what is gone."""
    gone = set(map(without_node, old.exports)) - set(map(without_node, new.exports))
    lacking: dict[str, set[str]] = defaultdict(set)
    for importer in rdepends.linked_to(old.soname):
        imports = (name for name, _, provider in importer.imports if provider in ("", old.soname))
        lacking[importer.package or importer.label].update(gone.intersection(imports))
    if clear := sorted(name for name, symbols in lacking.items() if not symbols):
        count = counted(len(clear), "reverse dependency needs", "reverse dependencies need")
        yield f"{count} only a rebuild for {new.soname}: {some(clear, _NAMES_SHOWN, ' ')}"
    if porting := [f"{name} ({_shown(rdepends, s)})" for name, s in sorted(lacking.items()) if s]:
        count = counted(len(porting), "reverse dependency imports", "reverse dependencies import")
        yield f"{count} what {new.soname} lacks: {some(porting, _NAMES_SHOWN)}"


def _shown(rdepends: ReverseDependencies, symbols: set[str]) -> str:
    return some(sorted(set(map(rdepends.demangler, symbols))), _IMPORTS_SHOWN)
