"""Judges the relations that a package gives: its shlibs version, and Replaces after a rename."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from symtool.model.build import Build
from symtool.model.changes import UNKNOWN_VERSION, Change
from symtool.model.names import without_node
from symtool.planning.inputs import Inputs
from symtool.project import grouping
from symtool.reconciler import dependency
from symtool.reconciler.proposals import libraries
from symtool.reconciler.proposals.baseline import needs_this_release
from symtool.reconciler.proposals.comparison import Comparison
from symtool.scanner.control import names_release
from symtool.scanner.members import members
from symtool.system.text import some

_NAMES_SHOWN = 2


def findings(
    inputs: Inputs, comparisons: Sequence[Comparison], changes: Sequence[Change]
) -> list[Change]:
    found = [finding for c in comparisons for finding in _weak_shlibs(c, changes)]
    # A package that breaks the old one has no comparison with it, but still shares its files.
    for builds in inputs.packages.values():
        found += (finding for build in builds for finding in _overwritten(inputs, build))
    allowed = (inputs.project.settings(finding.package).allow for finding in found)
    return list(dict.fromkeys(map(libraries.allowed, found, allowed)))


def _weak_shlibs(comparison: Comparison, changes: Sequence[Change]) -> Iterator[Change]:
    """Yield a finding where the previous release satisfies the shlibs file.

    With no symbols file, one version stands for every symbol (Policy 8.6.4).
    """
    package, minver = comparison.release.package, comparison.release.minver
    if comparison.has_file or minver == UNKNOWN_VERSION:
        return
    needing = defaultdict(set)
    for change in (c for c in changes if c.package == package and _needs_this_release(c)):
        needing[change.soname].add(without_node(change.demangled or ""))
    for build, (soname, names) in product(comparison.builds, needing.items()):
        old, field = comparison.evidence.baselines[build.architecture], _shlibs_line(build, soname)
        if field and old.version and not build.shipped and dependency.is_met_by(field, old, build):
            reason = f"its shlibs file says {field}, but {some(sorted(names), _NAMES_SHOWN)}"
            reason += f" cannot be used with {old.version}"
            own = rf"(?<![^\s,|]){re.escape(package)}(\s*\([^)]*\))?(?![^\s,|])"
            raised, count = re.subn(own, f"{package} (>= {minver})", field)
            raised = shlex.quote(raised if count else f"{package} (>= {minver})")
            remedy = f"In debian/rules, run:\n  dh_makeshlibs -p{package} -V{raised}"
            yield _finding("shlibs-version-too-low", build, soname, reason=reason, remedy=remedy)


def _needs_this_release(change: Change) -> bool:
    is_new = change.kind == "added" and change.category == "interface"
    return is_new or (change.kind == "bump" and needs_this_release(change.causes))


def _shlibs_line(build: Build, soname: str) -> str:
    """The dependency on it. A line with a type, such as udeb:, is for other packages."""
    for name, number, field in re.findall(
        r"(?m)^[ \t]*([^\s:#]+)[ \t]+(\S+)[ \t]+(.*\S)", build.shlibs
    ):
        if soname in (f"{name}.so.{number}", f"{name}-{number}.so"):
            return str(field)
    return ""


def _overwritten(inputs: Inputs, build: Build) -> Iterator[Change]:
    """Yield a finding for each old package whose files the build takes over without Replaces.

    dpkg refuses to install a file that another package has (Policy 7.6).
    """
    project, package = inputs.project, build.package
    if build.kind not in ("tree", "deb") or not (build.version or project.is_ours(package)):
        return
    for old in (old for old in inputs.baselines if old.version and old.package != package):
        if grouping.stems(old).isdisjoint(grouping.stems(build)):
            continue
        if names_release(project.overwrites(build), old.package, old.version, build.architecture):
            continue
        if old.kind in ("tree", "deb") and (shared := sorted(_files(old) & _files(build))):
            minver = project.release(package, [build], [old.version]).minver
            bound = f"<= {old.version}" if minver == UNKNOWN_VERSION else f"<< {minver}"
            lines = (f"\n  {field}: {old.package} ({bound})" for field in ("Breaks", "Replaces"))
            reason = f"it has {some(shared, 1)}, as {old.package} {old.version} does"
            remedy = f"Add to {package} in debian/control:{''.join(lines)}"
            yield _finding("replaces-missing", build, "", reason=reason, remedy=remedy)


def _files(build: Build) -> set[str]:
    return {f"/{m.name}" for m in members(build.origin) if not m.name.startswith("DEBIAN/")}


def _finding(rule: str, build: Build, soname: str, **facts: Any) -> Change:
    return Change(kind="packaging", rule=rule, package=build.package, soname=soname, **facts)
