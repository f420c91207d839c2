"""What a package's .pc and CMake files tell programs about each library."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symtool.scanner.headers import pkgconf
from symtool.scanner.headers.macros import reachable
from symtool.scanner.headers.text import decoded
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError

# CMake writes these files itself, always in this form.
_TARGET = re.compile(r"^set_target_properties\((\S+) PROPERTIES\n((?:  .*\n)*)", re.MULTILINE)
_PROPERTY = re.compile(r'^  (\w+) "(.*)"$', re.MULTILINE)


class Module(NamedTuple):
    """A .pc file, or a target that CMake imports."""

    name: str
    flags: tuple[str, ...]
    # The libraries that it links to, each as its file name up to ".so".
    libraries: frozenset[str]
    requires: frozenset[str] = frozenset()


def in_files(paths: Sequence[str]) -> tuple[list[Module], dict[str, str]]:
    """Return the modules, and by the name of each .pc file that cannot be read, the cause."""
    modules, failures = list(_targets(path for path in paths if path.endswith(".cmake"))), {}
    for path in (path for path in paths if path.endswith(".pc")):
        try:
            flags, required = pkgconf.read(path)
        except SymtoolError as error:
            failures[os.path.basename(path)] = error.message
            continue
        linked = frozenset(f"lib{flag[2:]}" for flag in flags if flag.startswith("-l"))
        own = tuple(flag for flag in flags if not flag.startswith("-l"))
        needed = frozenset(f"{name}.pc" for name in required)
        modules.append(Module(os.path.basename(path), own, linked, needed))
    return modules, failures


def in_use(modules: Sequence[Module]) -> list[Module]:
    """Return the modules whose flags the headers are read with: CMake's if there is no .pc file."""
    of_pkg_config = [module for module in modules if module.name.endswith(".pc")]
    return of_pkg_config or [module for module in modules if module.libraries]


def defines_of_others(modules: Sequence[Module], soname: str) -> set[str]:
    """The -D options that only the programs of other libraries are given."""
    by_name = {module.name: module for module in in_use(modules)}
    linking = [m for m in by_name.values() if soname.partition(".so")[0] in m.libraries]
    # A module for a second library may link to this one too.
    fewest = min((len(module.libraries) for module in linking), default=0)
    own = reachable(
        (module.name for module in linking if len(module.libraries) == fewest),
        lambda name: by_name[name].requires & by_name.keys(),
    )
    flags = {name: set(module.flags) for name, module in by_name.items()}
    others = set().union(*(flags[name] for name in flags if own and by_name[name].libraries))
    return {flag for flag in others.difference(*map(flags.__getitem__, own)) if flag[:2] == "-D"}


def _targets(paths: Iterable[str]) -> Iterator[Module]:
    properties: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for path in paths:
        content = decoded(streams.read_file(path, limits.HEADER_BYTES))
        for name, listed in _TARGET.findall(content):
            for key, value in _PROPERTY.findall(listed):
                values = value.replace("${_IMPORT_PREFIX}", "/usr").replace('\\"', '"').split(";")
                key = "SONAME" if key.startswith("IMPORTED_SONAME") else key
                # Only CMake can work out a generator expression.
                properties[name][key] = [value for value in values if not {"$", ">"} & set(value)]
    for name, given in sorted(properties.items()):
        flags = [f"-D{macro}" for macro in given.get("INTERFACE_COMPILE_DEFINITIONS", ())]
        flags += (f"-I{folder}" for folder in given.get("INTERFACE_INCLUDE_DIRECTORIES", ()))
        linked = frozenset(soname.partition(".so")[0] for soname in given.get("SONAME", ()))
        yield Module(name, tuple(flags), linked)
