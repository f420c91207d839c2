"""Formats a linker version script."""

import re
from collections.abc import Iterator, Sequence

from symtool.model.names import soname_stem
from symtool.reconciler.interface.hiding import Pattern
from symtool.reconciler.interface.script import Node
from symtool.system.text import printable

_MEANINGS = {
    "_ZTV": "vtables",
    "_ZTT": "tables of vtables",
    "_ZTC": "construction vtables",
    "_ZTI": "typeinfo",
    "_ZTS": "typeinfo names",
    "_ZTh": "thunks",
    "_ZTv": "virtual thunks",
    "_ZTc": "covariant thunks",
    "_ZGV": "guards",
    "_ZZ": "statics of functions",
}


def format_script(soname: str, nodes: Sequence[Node]) -> str:
    lines = [f"# {printable(line)}".rstrip() for line in _instructions(soname, bool(nodes[0].name))]
    for node in nodes:
        lines += ["", f"{node.name} {{".lstrip()]
        for label, patterns in (("global", node.exported), ("local", node.hidden)):
            lines += [f"  {label}:", *map(_line, patterns)] if patterns else []
        lines.append(" ".join(("}", *node.parents)) + ";")
    return "".join(f"{line}\n" for line in lines)


def _instructions(soname: str, is_versioned: bool) -> Iterator[str]:
    stem = re.sub(r"[^\w.+-]", "_", soname_stem(soname))
    path, target = f"debian/{stem}.map", stem.removeprefix("lib")
    option, variable = "--version-script", re.sub(r"\W", "_", stem)
    yield f"Linker version script for {soname}. Save it as {path}."
    yield "The linker takes one script, and it must reach this library alone: through"
    yield "LDFLAGS in debian/rules it would reach the package's programs, and can break them."
    if is_versioned:
        yield "The build has a script already. Put this text in its place, or change the"
        yield f"build's {option} option to name this file, as below."
    else:
        yield "If the build already has a script, or libtool's -export-symbols, do not add this"
        yield "one: move the lines under local: into that script, and take them out of its"
        yield "global: lines or list. Otherwise add one of these."
    yield "Make:"
    yield f"  {soname}: private LDFLAGS += -Wl,{option}={path}"
    yield "CMake:"
    yield f'  target_link_options({target} PRIVATE "LINKER:{option}=${{CMAKE_SOURCE_DIR}}/{path}")'
    yield "Meson, in library():"
    yield f"  link_args: '-Wl,{option}=' + meson.project_source_root() / '{path}'"
    yield "libtool, in Makefile.am:"
    yield f"  {variable}_la_LDFLAGS += -Wl,{option}=$(top_srcdir)/{path}"


def _line(pattern: Pattern) -> str:
    is_bare = pattern.is_glob or re.fullmatch(
        r"(?!(global|local|extern)$)[A-Za-z_]\w*", pattern.text, re.ASCII
    )
    entry = f"    {pattern.text};" if is_bare else f'    "{pattern.text}";'
    meaning = "::".join(pattern.path) or _MEANINGS.get(pattern.text[:4].rstrip("*"))
    return f"{entry:<47} # {printable(meaning)}" if meaning else entry
