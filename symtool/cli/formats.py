"""Prints the result of check, diff or audit in the format that was asked for."""

import os
from collections.abc import Callable, Sequence

import symtool
from symtool.cli import output
from symtool.cli.output import Display
from symtool.report import auditing, machine, markdown
from symtool.system import process
from symtool.system.errors import os_errors
from symtool.system.text import encode


def show_comparison(
    command: str,
    result: symtool.Result,
    display: Display,
    advice: Callable[[], Sequence[str]] | None,
    errors: Sequence[symtool.SymtoolError] | None = None,
) -> None:
    """Print a result in the format that was asked for.

    `advice` is None if no input could be read. Only check goes on after `errors`.
    """
    taken = output.warn_briefly(result, display) + len(errors or ())
    for error in errors or ():
        output.complain("error", str(error), error.details)

    def page() -> str:
        return markdown.of_result(result, advice() if advice else (), display.expand)

    if display.style == "json":
        extra = {} if errors is None else {"errors": [vars(error) for error in errors]}
        output.show_json(result, **extra)
    elif display.style == "markdown":
        process.write(page(), is_escaped=True)
    elif display.style != "text":
        notes = [*map(machine.annotate_error, errors or ())]
        notes += map(machine.annotate_change, result.changes)
        notes += (machine.annotate_gap(g) for g in result.unchecked if g.asked or result.for_upload)
        notes += (machine.Annotation("warning", "symtool", t) for t in output.warnings(result))
        _show_annotations(command, display, notes, result.verdict, result.ok and not errors, page)
    elif advice:
        closing = [*advice(), display.report.verdict(result)]
        is_brief = command == "check" and bool(result.releases)
        output.show(display.report.lines(result, closing, is_brief, taken))


def show_audit(audit: symtool.Audit, display: Display) -> None:
    def page() -> str:
        return markdown.of_audit(audit, display.expand)

    if display.style == "json":
        sources = [
            {**vars(one), **{key: getattr(one.result, key) for key in output.COMPARISON_KEYS}}
            for one in audit.sources
        ]
        described = [{key: one[key] for key in one if key != "result"} for one in sources]
        content = vars(audit) | {"sources": described}
        process.write(machine.as_json(**content, verdict=audit.verdict, counts=audit.counts))
    elif display.style == "markdown":
        process.write(page(), is_escaped=True)
    elif display.style == "text":
        output.show(auditing.lines(audit, display.expand))
    else:
        # JUnit counts the cases that pass too.
        shown = auditing.listed(audit, display.expand or display.style == "junit")
        notes = [machine.annotate_source(one, auditing.summary(one)) for one in shown]
        _show_annotations("audit", display, notes, audit.verdict, audit.ok, page)


def _show_annotations(
    command: str,
    display: Display,
    notes: Sequence[machine.Annotation],
    verdict: str,
    is_ok: bool,
    page: Callable[[], str],
) -> None:
    notes = [*notes, machine.annotate_verdict(verdict, is_ok)]
    process.write(machine.annotated(display.style, f"symtool {command}", notes), is_escaped=True)
    if display.style == "github":
        _append_for_github("GITHUB_OUTPUT", lambda: f"verdict={verdict}\n")
        _append_for_github("GITHUB_STEP_SUMMARY", page)


def _append_for_github(variable: str, content: Callable[[], str]) -> None:
    """Append to the file that the variable names, if it is set.

    GitHub Actions names a file in each of these variables, and reads it when the step ends.
    """
    if path := os.environ.get(variable):
        with os_errors("write", path), open(path, "ab") as stream:
            stream.write(encode(content()))
