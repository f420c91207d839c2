"""The output of scan and explain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from symtool.commands.explain import Explanation, Sighting
from symtool.commands.scan import JudgedExport, Listing
from symtool.system.text import counted, printable


def describe_listings(listings: Sequence[Listing]) -> list[dict[str, Any]]:
    return [
        {
            "origin": build.origin,
            "package": build.package or None,
            "version": build.version or None,
            "architecture": build.architecture or None,
            "libraries": [
                {
                    "soname": library.soname,
                    "origin": str(library.origin),
                    "public": library.public,
                    "exports": list(map(_describe_export, exports)),
                }
                for library, exports in libraries
            ],
        }
        for build, libraries in listings
    ]


def _describe_export(judged: JudgedExport) -> dict[str, Any]:
    return {
        "symbol": judged.symbol,
        "demangled": judged.demangled,
        **judged.export._asdict(),
        "category": judged.judgement.category,
        "declared": judged.judgement.declared,
        "header": judged.judgement.header,
        "header_line": judged.judgement.header_line,
    }


def listing_lines(listings: Sequence[Listing], demangle: bool) -> Iterator[str]:
    for build, libraries in listings:
        identity = " ".join(filter(None, (build.package, build.version, build.architecture)))
        for library, exports in libraries:
            count = counted(len(exports), "export" if library.public else "private export")
            yield printable(f"{library.soname} ({identity}; {count}) {library.origin}")
            for symbol, demangled, (kind, binding, size), judged in exports:
                answer = _answer(judged.declared, judged.header, judged.header_line)
                name = (demangled if demangle else symbol) + (f"  [{answer}]" if answer else "")
                yield f"  {kind:<6} {binding:<6} {size:>6} {printable(name)}"


def _answer(declared: str | None, header: str | None, line: int | None) -> str:
    return f"{declared}, {header}:{line}" if declared and header else declared or ""


def explanation_lines(explanations: Sequence[Explanation]) -> Iterator[str]:
    for explained in explanations:
        rows = [("symbol", explained.symbol if explained.symbol != explained.demangled else "")]
        rows.append(("library", explained.soname))
        if explained.text:
            rows.append(("line", f"{explained.file}:{explained.line}: {explained.text.strip()}"))
        else:
            rows.append(("line", f"none in {explained.file} covers it"))
        rows.append(("inherits", explained.inherited_tags))
        rows.append(("depends", explained.dependency or ""))
        rows.append(("category", "; ".join(filter(None, (explained.category, explained.reason)))))
        rows.append(
            ("declared", _answer(explained.declared, explained.header, explained.header_line))
        )
        rows += [
            ("baseline" if seen.is_baseline else "build", _sighting(seen))
            for seen in explained.builds
        ]
        rows.append(("used by", ", ".join(explained.users)))
        rows += [(c.kind, c.reason or " ".join(c.architectures)) for c in explained.changes]
        yield printable(explained.demangled)
        yield from (printable(f"  {label + ':':<10}{value}") for label, value in rows if value)


def _sighting(seen: Sighting) -> str:
    state = f"{seen.binding} {seen.type}, {seen.size} bytes" if seen.type else "absent"
    return f"{state} in {seen.build} ({seen.architecture})"
