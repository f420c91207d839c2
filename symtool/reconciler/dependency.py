"""The dependency that using some symbols implies, as dpkg-shlibdeps works it out."""

from collections import defaultdict
from collections.abc import Iterable

from symtool.model import version
from symtool.model.build import Build
from symtool.reader.entry import TemplateEntry
from symtool.reader.template import Section
from symtool.scanner.control import provided_versions, shuts_out
from symtool.system.errors import SymtoolError


def implied(section: Section, used: Iterable[TemplateEntry], package: str, arch: str) -> str:
    minvers: dict[int, list[str]] = defaultdict(list)
    # Linking at all needs the oldest version that the main dependency knows.
    listed = (e for e in section.entries if not e.spec.missing and e.applies(arch))
    plain = {entry.spec.minver for entry in listed if not entry.spec.dependency}
    minvers[0].append(min(sorted(plain), key=version.order, default="0"))
    for entry in used:
        number = int(entry.spec.dependency or 0)
        if number >= len(section.dependencies):
            message = f"no '|' line has the dependency id {number}; add one, or remove the id"
            raise SymtoolError(message, entry.place.file, entry.place.line)
        minvers[number].append(entry.spec.minver)
    parts = []
    for number, versions in sorted(minvers.items()):
        highest = version.highest(versions)
        text = section.dependencies[number].replace("#PACKAGE#", package)
        text = text.replace("#MINVER#", f"(>= {highest})" if highest != "0" else "")
        parts += [" ".join(part.split()) for part in text.split(",")]
    return ", ".join(dict.fromkeys(parts))


def is_met_by(field: str, old: Build, new: Build) -> bool:
    """Whether `old` satisfies a dependency that programs get by building against `new`."""
    installed = provided_versions(old.provides) | {old.package or new.package: old.version}
    return not shuts_out(field, installed, {new.package, *provided_versions(new.provides)})
