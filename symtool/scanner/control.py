"""Control files: debian/control, DEBIAN/control and .changes."""

import re

from symtool.model import architecture, version
from symtool.model.build import Build
from symtool.model.names import checked_package
from symtool.system.errors import SymtoolError

_FIELD = re.compile(r"^([^\s:]+)[ \t]*:(.*(?:\n[ \t].*)*+)", re.M)


def read_stanzas(data: bytes) -> list[dict[str, str]]:
    """Field names come in lower case. Importing debian.deb822 would add a quarter to a check."""
    text = re.sub(r"(?m)^#.*\n?|\r", "", data.decode("utf-8-sig", "replace"))
    stanzas = (_FIELD.findall(stanza) for stanza in re.split(r"\n[ \t]*\n", text))
    return [{name.lower(): value.strip() for name, value in fields} for fields in stanzas if fields]


def identified(build: Build, control: bytes) -> Build:
    """`build`, with the package, version and architecture that its control file gives."""
    fields = next(iter(read_stanzas(control)), {})
    for name in ("package", "version", "architecture"):
        if name not in fields:
            raise SymtoolError(f"its control file has no {name.capitalize()} field", build.origin)
    package = checked_package(fields["package"], build.origin)
    return build._replace(
        package=package,
        version=version.checked(fields["version"], build.origin),
        architecture=architecture.checked(fields["architecture"], build.origin),
        source=fields.get("source", package).partition(" ")[0],
    )
