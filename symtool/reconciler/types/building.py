"""Compares what the build decides of an interface: the flags for programs, and build macros."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from symtool.model.causes import Cause, effect_of, identify
from symtool.scanner.headers.items import HeaderItem
from symtool.scanner.headers.modules import Module
from symtool.scanner.headers.text import CONDITIONAL
from symtool.system.text import some

# Build systems set these by themselves, and programs are built without knowing of it.
_BUILD_MACRO = re.compile(r"\b(?:\w*_)?N?DEBUG\b")
# Macros and code options, but for those of dpkg-buildflags that leak into some .pc files.
_OF_INTERFACE = re.compile(r"(?!-[DU]_FORTIFY_SOURCE|-f(stack-|cf-|\w+-prefix-map|PIC))-[DUfm]")
_FLAGS_SHOWN = 3


def of_flags(
    old: Sequence[Module], new: Sequence[Module], is_mentioned: Callable[[str], bool]
) -> Iterator[Cause]:
    """Yield a cause for each .pc file or CMake target whose flags differ.

    `is_mentioned` tells whether the headers have a word.
    """
    after = {module.name: module for module in new}
    for module in (module for module in old if module.name in after):
        had, has = (
            {flag for flag in side.flags if _OF_INTERFACE.match(flag)}
            for side in (module, after[module.name])
        )
        if edits := [
            *(f"lost {f}" for f in sorted(had - has)),
            *(f"gained {f}" for f in sorted(has - had)),
        ]:
            # The C library's headers test the macros that begin with an underscore.
            macros = (flag[2:].partition("=")[0] if flag[1] in "DU" else "_" for flag in had ^ has)
            is_used = any(macro.startswith("_") or is_mentioned(macro) for macro in macros)
            rule = "flags-changed" if is_used else "unused-text-changed"
            yield Cause(
                rule=rule,
                effect=effect_of(rule),
                id=identify(rule, module.name, edits),
                subject=module.name,
                detail=some(edits, _FLAGS_SHOWN),
                is_compiled_in=is_used,
                names=(module.name,),
            )


def tests_build_macro(code: str) -> bool:
    """Whether a header's text has an #if on a build macro."""
    return "DEBUG" in code and any(_BUILD_MACRO.search(m[2]) for m in CONDITIONAL.finditer(code))


def of_build_macros(items: Iterable[HeaderItem], known: Container[str]) -> Iterator[Cause]:
    """Yield each layout that depends on a build macro, unless that macro's value is `known`."""
    for item in (item for item in items if item.kind == "class" and not item.is_template):
        tests = " ".join(c for m in item.members for c in m.conditions[len(item.conditions) :])
        macros = sorted(m for m in set(_BUILD_MACRO.findall(tests)) if m not in known)
        if macros:
            rule = "layout-depends-on-build"
            yield Cause(
                rule=rule,
                effect=effect_of(rule),
                id=identify(rule, item.name, macros),
                subject=item.name,
                detail=f"has members that depend on {' and '.join(macros)}, "
                "and nothing shows how each release was built",
                header=item.file,
                header_line=item.first,
                type_name=item.name,
            )
