"""JSON, GitHub annotations and JUnit XML."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from symtool.commands.audit import AuditedSource
from symtool.linter.base import Finding
from symtool.model.changes import Change
from symtool.model.diagnostics import Unchecked
from symtool.system.errors import SymtoolError, located
from symtool.system.text import printable

SCHEMA = 1


class Annotation(NamedTuple):
    level: str
    title: str
    message: str
    file: str | None = None
    line: int | None = None


def as_json(**content: object) -> str:
    @cache
    def names(kind: type) -> list[str]:
        return [field.name for field in fields(kind) if field.repr]

    def record(value: Any) -> dict[str, object]:
        return {name: getattr(value, name) for name in names(value.__class__)}

    return json.dumps({"schema": SCHEMA, **content}, default=record) + "\n"


def annotate_change(change: Change) -> Annotation:
    reason = f" ({change.reason})" if change.reason else ""
    reason += f", predicted for {' '.join(change.predicted_on)}" if change.predicted_on else ""
    title = f"{change.rule}: {change.demangled or change.soname or change.package}"
    place = f" in {change.soname} on {' '.join(change.architectures)}" if change.soname else ""
    message = title + place + reason
    return Annotation(
        "error" if change.fails else "notice", title, message, change.file, change.line
    )


def annotate_gap(gap: Unchecked) -> Annotation:
    return Annotation("skipped", f"not compared: {gap.what}", f"{gap}; {gap.remedy}")


def annotate_error(error: SymtoolError) -> Annotation:
    return Annotation("error", "bad input", error.message, error.file, error.line)


def annotate_source(one: AuditedSource, summary: str) -> Annotation:
    verdict = one.result.verdict
    message = f"{verdict}: {summary}. For the full report: {one.command}"
    return Annotation("notice" if verdict == "safe" else "error", one.source, message)


def annotate_verdict(verdict: str, is_ok: bool) -> Annotation:
    """Return the annotation that carries the verdict.

    An unchecked result that exits with 0 must still not look like a pass.
    """
    level = "error" if not is_ok else "notice" if verdict == "safe" else "skipped"
    return Annotation(level, "verdict", f"Verdict: {verdict}.")


def annotate_finding(finding: Finding) -> Annotation:
    level = "notice" if finding.severity == "info" else finding.severity
    return Annotation(level, finding.check, finding.message, finding.file, finding.line)


def annotated(style: str, command: str, annotations: Sequence[Annotation]) -> str:
    return _as_github(annotations) if style == "github" else _as_junit(command, annotations)


def _as_github(annotations: Iterable[Annotation]) -> str:
    def escaped(text: object, reserved: str) -> str:
        plain = printable(str(text))
        return "".join(f"%{ord(c):02X}" if c in reserved else c for c in plain)

    lines = []
    for level, title, message, file, line in annotations:
        properties = {"file": file, "line": line, "title": title}
        listed = ",".join(f"{key}={escaped(v, '%:,')}" for key, v in properties.items() if v)
        lines.append(f"::{level.replace('skipped', 'warning')} {listed}::{escaped(message, '%')}\n")
    return "".join(lines)


def _as_junit(suite_name: str, annotations: Sequence[Annotation]) -> str:
    cases = annotations or [Annotation("notice", "nothing to report", "")]
    failures = sum(case.level == "error" for case in cases)
    counts = {"tests": str(len(cases)), "failures": str(failures)}
    counts["skipped"] = str(sum(case.level == "skipped" for case in cases))
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=suite_name)
    seen: Counter[str] = Counter()
    for level, title, message, file, line in cases:
        # GitLab keeps one case for each name.
        name = printable(f"{title} (line {line})" if line else title)
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        case = SubElement(suite, "testcase", name=name, classname=printable(file or suite_name))
        if file:
            case.set("file", printable(file))
        text = printable(located(message, file, line))
        if level == "error":
            SubElement(case, "failure", message=printable(message)).text = text
        elif level == "skipped":
            SubElement(case, "skipped", message=printable(message))
        elif message:
            SubElement(case, "system-out").text = text
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
