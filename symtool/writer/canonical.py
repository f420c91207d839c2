"""Symbols files in dpkg's own form: sorted, flattened and free of comments."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import itemgetter

from symtool.model import dpkg
from symtool.reader.entry import TemplateEntry, applies
from symtool.reader.lines import Alternative, Field, Header, Spec
from symtool.reconciler.matching.verdict import Outcome
from symtool.system.text import encode


def render(
    outcomes: Mapping[str, Outcome],
    package: str,
    version: str,
    *,
    template: bool = False,
    missing: bool = False,
    matches: bool = False,
) -> str:
    """The file that a package ships or, with `template`, one that keeps tags and patterns."""
    lines: list[str] = []
    for soname in sorted(outcomes, key=encode):
        outcome = outcomes[soname]
        preamble = _preamble(soname, outcome, package)
        lines += preamble if template else (_filled(line, package, version) for line in preamble)
        rows = _template_rows(outcome, matches) if template else _shipped_rows(outcome)
        ordered = sorted(rows, key=itemgetter(0))
        lines += [text for _, text in ordered if missing or text[0] != "#"]
    return "\n".join([*lines, ""])


def _preamble(soname: str, outcome: Outcome, package: str) -> Iterator[str]:
    section = outcome.matcher.section
    main, *alternatives = section.dependencies if section else [f"{package} #MINVER#"]
    yield str(Header(soname, main))
    for dependency in alternatives:
        yield str(Alternative(dependency))
    fields = section.fields if section else {}
    for name in sorted(fields, key=encode):
        yield str(Field(name, fields[name]))


def _filled(line: str, package: str, version: str) -> str:
    line = line.replace("#PACKAGE#", package)
    if "#CURVER#" in line and dpkg.has(dpkg.CURVER):
        return line.replace("#CURVER#", f"(= {version})")
    return line


def _untagged(name: str, spec: Spec) -> str:
    if spec.missing or spec.dependency:
        return str(spec._replace(name=name, tags=()))
    return f" {name} {spec.minver}"


def _shipped_rows(outcome: Outcome) -> Iterator[tuple[bytes, str]]:
    arch = outcome.matcher.arch
    for entry in outcome.matcher.entries:
        if entry.kind == "exact":
            spec = outcome.state(entry) if entry.tags or outcome.changed else entry.spec
            if not spec.tags:
                yield encode(spec.name), _untagged(spec.name, spec)
            elif applies(spec.tags, arch):
                # A (subst) symbol sorts by its placeholders.
                yield encode(spec.name), _untagged(entry.name_on(arch), spec)
    for symbol, (_, spec) in outcome.unlisted.items():
        yield encode(symbol), _untagged(symbol, spec)


def _template_rows(outcome: Outcome, with_matches: bool) -> Iterator[tuple[bytes, str]]:
    for spec in outcome.new_symbols:
        yield encode(spec.name), str(spec)
    matches: dict[TemplateEntry | None, list[str]] = defaultdict(list)
    for symbol in sorted(outcome.unlisted, key=encode) if with_matches else ():
        pattern, spec = outcome.unlisted[symbol]
        matches[pattern].append(f"\n#MATCH:{_untagged(symbol, spec)}")
    for entry in outcome.matcher.entries:
        spec = outcome.state(entry)
        yield encode(spec.name), str(spec) + "".join(matches.get(entry, ()))
