"""Control files: debian/control, DEBIAN/control and .changes."""

from symtool.model import architecture, version
from symtool.model.build import Build
from symtool.model.errors import SymtoolError
from symtool.model.names import checked_package


def read_stanzas(data: bytes, name: str) -> list[dict[str, str]]:
    """Field names come in lower case."""
    from debian.deb822 import Deb822

    lines = data.decode("utf-8-sig", "replace").splitlines()
    try:
        stanzas = list(Deb822.iter_paragraphs(lines, use_apt_pkg=False))
        return [{key.lower(): value for key, value in stanza.items()} for stanza in stanzas]
    except ValueError as error:
        raise SymtoolError(f"not a valid control file: {error}", name) from error


def identified(build: Build, control: bytes) -> Build:
    """`build`, with the package, version and architecture that its control file gives."""
    fields = next(iter(read_stanzas(control, build.origin)), {})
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
