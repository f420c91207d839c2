"""The packages and architectures that read a symbols file."""

from typing import NamedTuple

from symtool.model.architecture import Arches
from symtool.reader.template import Template


class Served(NamedTuple):
    """A package, the template that its builds read, and the architectures on which they do."""

    package: str
    template: Template
    architectures: Arches
    # The SONAMEs that the command has seen there: what it adds elsewhere, these lack.
    examined: frozenset[str] = frozenset()
