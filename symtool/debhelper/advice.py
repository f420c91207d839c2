"""What the addon adds to a build log. It never changes the build's verdict."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from symtool.commands.check import reconciled
from symtool.commands.transition import transition
from symtool.model import version
from symtool.model.build import Build, Library
from symtool.model.changes import Change
from symtool.project import grouping, makeshlibs, pairing
from symtool.project.options import Options
from symtool.project.project import Project
from symtool.reader.template import Template
from symtool.reconciler.matching.verdict import Verdict
from symtool.report import advice, text
from symtool.results import Update
from symtool.scanner.package import one_per_soname, read_package
from symtool.system.errors import SymtoolError, located
from symtool.system.text import excerpt, printable


def after_gensymbols(verdict: Verdict, build: Build, libraries: Sequence[Library]) -> str:
    """Return the report and the command that updates the file, to print below dpkg's diff."""
    template = verdict.template
    assert template
    path = template.path
    try:
        # These are the libraries that dpkg was given, private ones included.
        build = build._replace(libraries=one_per_soname(libraries))
        options = Options(
            template.root, [build], build.package, keeps_cache=False, source_dir=os.curdir
        )
        project = Project(options, verdict)
        result = reconciled(project)
        is_usual = project.file_for(build.package, build.architecture) == path
    except SymtoolError as error:
        return _prefixed([printable(f"warning: no report: {error}")])
    hidden = [_hidden_loss(c, build) for c in result.changes if _is_hidden_loss(c, build)]
    said = {*template.warnings(), *_foreign_headers(template, build.package, project)}
    warnings = [warning for warning in result.warnings if warning not in said]
    lines = [printable(f"warning: {warning}") for warning in (*warnings, *hidden)]
    if result.changes:
        arguments = [build.origin] if is_usual else ["-f", path, build.origin]

        def attempt(command: str, flags: advice.Flags) -> Update:
            if command == "transition":
                return transition(
                    path,
                    build,
                    package=build.package,
                    source_dir=os.curdir,
                    for_upload=False,
                    predict=False,
                )
            return result.apply(**flags)

        def words(command: str, flags: advice.Flags) -> list[str]:
            return [command, *(f"--{flag.replace('_', '-')}" for flag in flags), *arguments]

        commands = advice.Commands("update", attempt, words)
        lines += text.Report().lines(result, advice.next_steps(result, commands, is_done=False))
    return _prefixed(lines)


def before_makeshlibs(trees: Iterable[tuple[str, str]]) -> str:
    """Return warnings on what dpkg-gensymbols never sees. `trees` are packages and their paths."""
    project = Project(Options())
    warnings = [
        f"{path} is named after no package in debian/control, so it is not used; "
        "after a SONAME change, run 'symtool transition'"
        for path in project.source.orphans()
    ]
    for package, tree in trees:
        if path := project.file_for(package, project.host):
            # The drop-in reports a file that cannot be read.
            with suppress(SymtoolError):
                warnings += _foreign_headers(project.load(path), package, project)
        else:
            build = read_package(tree, is_tree=True)
            if grouping.has_public_library(build) and not pairing.orphan_for([build], project):
                sonames = " ".join(lib.soname for lib in build.libraries if lib.public)
                warnings.append(f"{package} has {sonames} but no symbols file; run 'symtool init'")
    return _prefixed(printable(f"warning: {warning}") for warning in warnings)


def _foreign_headers(template: Template, package: str, project: Project) -> list[str]:
    foreign = makeshlibs.foreign_headers(template, package, project.source)
    return [located(message, s.header.file, s.header.line) for s, message in foreign]


def _is_hidden_loss(change: Change, build: Build) -> bool:
    is_loss = change.kind == "removed" and change.fails
    return is_loss and version.compare(change.minver or "0", build.version) >= 0


def _hidden_loss(change: Change, build: Build) -> str:
    return (
        f"{excerpt(change.demangled or '')} is gone, but dpkg passes it and still ships its line, "
        f"because its minimum version {change.minver} is not below {build.version}"
    )


def _prefixed(lines: Iterable[str]) -> str:
    """Join the lines, each with a prefix so that none can be taken for a part of the diff."""
    return "".join(f"symtool: {line}".rstrip() + "\n" for line in lines)
