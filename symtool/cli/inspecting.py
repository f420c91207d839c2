"""The commands scan, explain, lint, hide and rules."""

import sys
from collections.abc import Sequence
from typing import Any

import click

import symtool
from symtool.cli import options, output, running
from symtool.debhelper.advice import before_makeshlibs
from symtool.linter.run import CHECKS
from symtool.report import listing, machine
from symtool.report import rules as explaining
from symtool.system import process
from symtool.system.text import printable


@click.command()
@options.some_builds
@options.flag("-C", "--demangle", help="Show C++ names demangled.")
@options.headers
@options.formats()
def scan(demangle: bool, style: str, **asked: Any) -> int:
    """List the symbols that libraries export.

    It shows the type, binding and size of each, and whether it is part of the interface.
    """
    result = running.call(symtool.classify, **asked)
    output.warn(result.warnings)
    if not any(one.libraries for one in result.listings):
        output.warn(["no shared library found in the builds"])
    if style == "json":
        builds = listing.describe_listings(result.listings)
        process.write(machine.as_json(builds=builds, warnings=result.warnings, notes=result.notes))
    else:
        lines = listing.listing_lines(result.listings, demangle)
        output.show([*lines, *output.note_lines(result.notes)])
    return 0


@click.command()
@click.argument("symbol")
@options.builds
@options.file_and_identity
@options.evidence
@options.headers
@options.formats()
def explain(style: str, **asked: Any) -> int:
    """Show all that is known about one symbol.

    That is its line in the symbols file, the dependency that a program gets by using it, and what
    the builds and headers say of it.
    """
    result = running.call(symtool.explain, **asked)
    explanations = result.symbols
    output.warn(result.warnings)
    if style == "json":
        process.write(
            machine.as_json(symbols=explanations, warnings=result.warnings, notes=result.notes)
        )
    else:
        output.show([*listing.explanation_lines(explanations), *output.note_lines(result.notes)])
    return 0


@click.command()
@click.argument("files", nargs=-1, type=options.PATH, metavar="[FILE]...")
@click.option("-f", "--file", "named", multiple=True, type=options.PATH, help="The same as FILE.")
@click.option("--select", multiple=True, metavar="CHECK,...", help="Run only these checks.")
@click.option("--ignore", multiple=True, metavar="CHECK,...", help="Skip these checks.")
@options.flag("--fix", help="Make the fixes that need no decision.")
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
    """Look for mistakes in symbols files, without a build.

    If you name no FILE, it checks all of those in debian/.
    """
    if list_checks:
        output.show(f"{check.name:<31}{check.severity:<9}{check.summary}" for check in CHECKS)
        return 0
    selected, ignored = (",".join(names).replace(",", " ").split() for names in (select, ignore))
    asked: dict[str, Any] = {"files": [*files, *named], "select": selected, "ignore": ignored}
    if fix:
        fixes = symtool.fix(**asked)
        return output.save(fixes, lambda: _show_findings(fixes.findings, style, fixes))
    findings = symtool.lint(**asked)
    _show_findings(findings, style)
    return (
        output.NEEDS_MAINTAINER if any(finding.severity == "error" for finding in findings) else 0
    )


def _show_findings(
    findings: Sequence[symtool.Finding], style: str, fixes: symtool.Fixes | None = None
) -> None:
    if style == "json":
        process.write(machine.as_json(findings=findings, files=list(fixes.files if fixes else ())))
    elif style == "text":
        written = output.written_lines(fixes) if fixes else []
        output.show([*written, *output.Display().report.lint_findings(findings)])
    else:
        annotations = list(map(machine.annotate_finding, findings))
        process.write(machine.annotated(style, "symtool lint", annotations), is_escaped=True)


@click.command()
@options.builds
@options.package
@click.option(
    "--soname", metavar="NAME", help="The library to write the script for, if there are several."
)
@options.used_by
@options.headers
@options.formats()
def hide(style: str, **asked: Any) -> int:
    """Print a linker version script that hides internal symbols."""
    result = running.call(symtool.hide, **asked)
    output.warn(result.warnings)
    if style == "json":
        content = {"scripts": result.scripts, "warnings": result.warnings, "notes": result.notes}
        process.write(machine.as_json(**content))
    else:
        process.write(result.text)
        lines = [*output.note_lines(result.notes), *map(printable, result.summary)]
        sys.stderr.writelines(f"{line}\n" for line in lines)
    return 0


@click.command()
@click.argument("name", required=False)
@options.formats()
def rules(name: str | None, style: str) -> int:
    """List the rules that name the findings, or explain one."""
    chosen = symtool.rules(name)
    if style == "json":
        process.write(machine.as_json(rules=chosen))
    else:
        output.show(explaining.listing(chosen) if name is None else explaining.explanation(*chosen))
    return 0


@click.command("dh-advice", hidden=True)
@click.argument("words", nargs=-1)
def dh_advice(words: Sequence[str]) -> int:
    """Print the advice for a package build.

    Only dh_symtool calls this. It passes the name and the tree of each package.
    """
    process.write(before_makeshlibs(zip(words[::2], words[1::2], strict=False)))
    return 0


COMMANDS = (scan, explain, lint, hide, rules, dh_advice)
