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
    """Return the file that a package ships or, with `template`, one with tags and patterns."""
    lines: list[str] = []
    for soname in sorted(outcomes, key=encode):
        outcome = outcomes[soname]
        for line in _preamble(soname, outcome, package):
            lines.append(f"{line if template else _filled(line, package, version)}\n")
        rows = _template_rows(outcome, matches) if template else _shipped_rows(outcome)
        # Settled names are ASCII. Latin-1 makes the others sort among them by their bytes.
        keyed = [(n if n.isascii() else encode(n).decode("latin-1"), f"{t}\n") for n, t in rows]
        ordered = sorted([*outcome.settled.items(), *keyed], key=itemgetter(0))
        lines += [text for _, text in ordered if missing or text[0] != "#"]
    return "".join(lines)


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


def _shipped_rows(outcome: Outcome) -> Iterator[tuple[str, str]]:
    arch = outcome.matcher.arch
    for entry in outcome.matcher.entries:
        if entry.kind == "exact":
            spec = outcome.state(entry)
            if applies(spec.tags, arch):
                # A (subst) symbol sorts by its placeholders.
                yield spec.name, _untagged(entry.name_on(arch), spec)
    for symbol, (_, spec) in outcome.unlisted.items():
        yield symbol, _untagged(symbol, spec)


def _template_rows(outcome: Outcome, with_matches: bool) -> Iterator[tuple[str, str]]:
    for spec in outcome.new_symbols:
        yield spec.name, str(spec)
    matches: dict[TemplateEntry | None, list[str]] = defaultdict(list)
    for symbol in sorted(outcome.unlisted, key=encode) if with_matches else ():
        pattern, spec = outcome.unlisted[symbol]
        matches[pattern].append(f"\n#MATCH:{_untagged(symbol, spec)}")
    for entry in outcome.matcher.entries:
        spec = outcome.state(entry)
        yield spec.name, str(spec) + "".join(matches.get(entry, ()))
