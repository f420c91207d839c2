"""The output of scan and explain."""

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


def _describe_export(found: JudgedExport) -> dict[str, Any]:
    return {
        "symbol": found.symbol,
        "demangled": found.demangled,
        **found.export._asdict(),
        "category": found.judgement.category,
        "declared": found.judgement.declared,
        "header": found.judgement.header,
        "header_line": found.judgement.header_line,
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
    for found in explanations:
        rows = [("symbol", found.symbol if found.symbol != found.demangled else "")]
        rows.append(("library", found.soname))
        if found.text:
            rows.append(("line", f"{found.file}:{found.line}: {found.text.strip()}"))
        else:
            rows.append(("line", f"none in {found.file} covers it"))
        rows.append(("inherits", found.inherited_tags))
        rows.append(("depends", found.dependency or ""))
        rows.append(("category", "; ".join(filter(None, (found.category, found.reason)))))
        rows.append(("declared", _answer(found.declared, found.header, found.header_line)))
        rows += [
            ("baseline" if seen.is_baseline else "build", _sighting(seen)) for seen in found.builds
        ]
        rows.append(("used by", ", ".join(found.users)))
        rows += [(c.kind, c.reason or " ".join(c.architectures)) for c in found.changes]
        yield printable(found.demangled)
        yield from (printable(f"  {label + ':':<10}{value}") for label, value in rows if value)


def _sighting(seen: Sighting) -> str:
    state = f"{seen.binding} {seen.type}, {seen.size} bytes" if seen.type else "absent"
    return f"{state} in {seen.build} ({seen.architecture})"
