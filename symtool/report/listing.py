"""The output of scan and explain."""

from collections.abc import Iterator, Sequence
from typing import Any

from symtool.commands.explain import Explanation, Sighting
from symtool.cxx.demangle import Demangler
from symtool.model.build import Build, Library
from symtool.reconciler.interface import classify
from symtool.system.text import counted, encode, printable


def describe_builds(builds: Sequence[Build]) -> list[dict[str, Any]]:
    return [
        {
            "origin": build.origin,
            "package": build.package or None,
            "version": build.version or None,
            "architecture": build.architecture or None,
            "libraries": list(map(_describe_library, build.libraries)),
        }
        for build in builds
    ]


def _describe_library(library: Library) -> dict[str, Any]:
    demangler = Demangler()
    demangler.learn(library.exports)
    binding_tells = classify.has_vague_linkage(library)
    exports = []
    for symbol in sorted(library.exports, key=encode):
        export, demangled = library.exports[symbol], demangler(symbol)
        is_strong = binding_tells and export.binding == "GLOBAL"
        category = classify.judge(symbol, demangled, library.soname, is_strong).category
        exports.append(
            {"symbol": symbol, "demangled": demangled, **export._asdict(), "category": category}
        )
    return {
        "soname": library.soname,
        "origin": str(library.origin),
        "public": library.public,
        "exports": exports,
    }


def scan_lines(builds: Sequence[Build], demangle: bool) -> Iterator[str]:
    demangler = Demangler()
    for build in builds:
        identity = " ".join(filter(None, (build.package, build.version, build.architecture)))
        for library in build.libraries:
            demangler.learn(library.exports if demangle else ())
            count = counted(len(library.exports), "export" if library.public else "private export")
            yield printable(f"{library.soname} ({identity}; {count}) {library.origin}")
            for symbol in sorted(library.exports, key=encode):
                kind, binding, size = library.exports[symbol]
                yield f"  {kind:<6} {binding:<6} {size:>6} {printable(demangler(symbol))}"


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
