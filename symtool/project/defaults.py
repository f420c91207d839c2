"""What dpkg-gensymbols takes from debian/ when no option says otherwise.

This is kept out of `Source`, whose imports and parsers would slow symtool-gensymbols by a quarter.
"""

import re

from symtool.model import version
from symtool.model.names import checked_package
from symtool.system import limits, streams
from symtool.system.errors import SymtoolError
from symtool.system.text import decode_file

_ENTRY_HEADER = r"^\w[-+.\w]* +\(([^() \t]+)\)[ \t]+[-+.\w][-+.\w \t]*;"


def template_names(package: str, arch: str) -> list[str]:
    """The files that dpkg-gensymbols tries, in its order."""
    endings = (f"symbols.{arch}", "symbols")
    return [f"{owner}{ending}" for ending in endings for owner in (f"{package}.", "")]


def changelog_version(path: str = "debian/changelog") -> str:
    """Return the version of the changelog's first entry.

    It avoids python-debian, which gives the previous entry if the first header is damaged.
    """
    text = decode_file(streams.read_file(path, limits.TEMPLATE_BYTES))
    for number, line in enumerate(text.split("\n", 100), 1):
        if header := re.match(_ENTRY_HEADER, line):
            return version.checked(header[1], path, number)
        if line.strip(" \t\r") and not line.startswith("#"):
            message = "expected 'PACKAGE (VERSION) DISTRIBUTION; urgency=...'"
            raise SymtoolError(message, path, number)
    raise SymtoolError("the changelog has no entry", path)


def only_package(path: str = "debian/control") -> str:
    """The source's one binary package. A udeb counts as one, as it does for dpkg."""
    control = decode_file(streams.read_file(path, limits.TEMPLATE_BYTES))
    packages = re.findall(r"(?im)^Package:[ \t]*(\S+)", control)
    if len(packages) != 1:
        fault = f"has several packages ({' '.join(packages)})" if packages else "names no package"
        raise SymtoolError(f"{path} {fault}; choose one with -p")
    return checked_package(packages[0], path)
