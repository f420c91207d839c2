"""scan, explain and lint."""

from collections.abc import Sequence
from typing import Any

import click

from symtool.cli import options, output
from symtool.project.request import Request
from symtool.report import machine
from symtool.system import process
from symtool.system.errors import SymtoolError
from symtool.system.text import printable
from symtool.writer import rewrite


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="BUILD...")
@options.flag("-C", "--demangle", help="Show C++ names demangled.")
@options.formats()
def scan(paths: Sequence[str], demangle: bool, style: str) -> int:
    """List the exports of libraries, with their type, binding and size."""
    from symtool.report import listing

    builds = options.scan(paths)
    for build in builds:
        if build.kind == "log":
            raise SymtoolError("a log lists no exports; 'symtool check' reads it", build.origin)
    if not any(build.libraries for build in builds):
        output.warn(["no shared library found in the builds"])
    if style == "json":
        process.write(machine.as_json(builds=listing.describe_builds(builds)))
    else:
        output.show(listing.scan_lines(builds, demangle))
    return 0


@click.command()
@click.argument("symbol")
@options.builds
@options.request
@options.evidence
@options.formats()
def explain(
    symbol: str,
    paths: Sequence[str],
    baseline: Sequence[str],
    used_by: Sequence[str],
    style: str,
    **asked: Any,
) -> int:
    """Show the line that covers a symbol, its dependency and the evidence."""
    from symtool.commands import explain as workflow
    from symtool.report import listing

    request = Request(**asked)
    builds, old = options.scan_if_any(paths, request), options.scan(baseline)
    explanations, found = workflow.explain(request, symbol, builds, old, used_by)
    output.warn(found.warnings)
    if style == "json":
        process.write(machine.as_json(symbols=explanations, warnings=found.warnings))
    else:
        output.show(listing.explanation_lines(explanations))
    return 0


@click.command()
@click.argument("files", nargs=-1, type=options.PATH, metavar="[FILE]...")
@click.option("-f", "--file", "named", multiple=True, type=options.PATH, help="The same as FILE.")
@click.option("--select", multiple=True, metavar="CHECK,...", help="Run only these checks.")
@click.option("--ignore", multiple=True, metavar="CHECK,...", help="Skip these checks.")
@options.flag("--fix", help="Apply safe fixes.")
@options.flag("--list", "list_checks", help="List the checks.")
@options.formats("github", "junit")
def lint(
    files: Sequence[str],
    named: Sequence[str],
    select: Sequence[str],
    ignore: Sequence[str],
    fix: bool,
    list_checks: bool,
    style: str,
) -> int:
    """Check symbols files without building. Default: all of those in debian/."""
    from symtool.linter.run import CHECKS, Linter

    if list_checks:
        output.show(f"{check.name:<31}{check.severity:<9}{check.summary}" for check in CHECKS)
        return 0
    selected, ignored = (",".join(names).replace(",", " ").split() for names in (select, ignore))
    linter = Linter([*files, *named], selected, ignored)
    fixed = linter.fix() if fix else []
    findings = linter.findings()
    rewrite.save(fixed)
    if style == "json":
        process.write(machine.as_json(findings=findings, files=[file.path for file in fixed]))
    elif style == "text":
        written = [printable(f"Wrote {file.path}.") for file in fixed]
        output.show([*written, *output.report().findings(findings)])
    else:
        annotations = list(map(machine.annotate_finding, findings))
        process.write(machine.annotated(style, "symtool lint", annotations), is_escaped=True)
    return output.NEEDS_MAINTAINER if any(found.severity == "error" for found in findings) else 0


@click.command("dh-advice", hidden=True)
@click.argument("words", nargs=-1)
def dh_advice(words: Sequence[str]) -> int:
    """Private to dh_symtool, which passes each package and its tree."""
    from symtool.debhelper.advice import before_makeshlibs

    process.write(before_makeshlibs(zip(words[::2], words[1::2], strict=False)))
    return 0


COMMANDS = (scan, explain, lint, dh_advice)
